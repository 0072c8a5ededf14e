"""A user's request for values: an expression, and coordinates and a load by their names."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import integrals_in, nodes
from pinnsweep.problem.syntax import spelled
from pinnsweep.problem.tables import Tabulated
from pinnsweep.solution.chunks import chunks, stacked
from pinnsweep.threads import allowed_threads, on_threads, spread

UNTRAINED = "no network was trained"


def load_step(problem: Problem, load: Any, lacking: str) -> int:
    """The last, unless a load is given. `lacking` starts the message for one that the problem does not have."""
    if load is None:
        return -1
    if not problem.load_name:
        raise InputError("load: this problem has none")
    if (value := _numbers(problem.load_name, load)).size != 1:
        raise InputError(f"{problem.load_name}: give one load at a time")
    matches = [step for step, each in enumerate(problem.loads) if math.isclose(each, value.item(), rel_tol=1e-9)]
    if not matches:
        known = ", ".join(f"{each:g}" for each in problem.loads)
        raise InputError(f"{lacking} at the load {load}; there is one at {known}")
    return matches[-1]


def _numbers(name: str, value: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: give a number or an array of numbers, not {excerpt(value)}") from None


def _broadcast(arrays: Mapping[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = " and ".join(f"{name} {each.shape}" for name, each in arrays.items() if each.ndim)
        raise InputError(f"the shapes of {shapes} do not broadcast; for a grid, pass one as x[:, None]") from None


class _Parsed(NamedTuple):
    expression: sp.Expr
    needed: list[str]
    tables: list[Tabulated]
    centre: list[float]
    """It stands for the coordinates that are not needed."""


@lru_cache(maxsize=256)
def _parsed(problem: Problem, text: str) -> _Parsed:
    expression = problem.formula(text)
    parts = {*nodes([expression])}
    tables = [each for each in problem.scope.tables.values() if each.expression in parts]
    return _Parsed(expression, problem.coordinates_of(expression), tables, problem.domain.centre.tolist())


class Query:
    def __init__(self, problem: Problem, expression: str, given: Mapping[str, ArrayLike], lacking: str) -> None:
        given, names = {spelled(name, problem.scope.names): value for name, value in given.items()}, problem.coordinates
        self.step = load_step(problem, given.pop(problem.load_name or "", None), lacking)
        self.load = problem.loads[self.step]
        if unknown := set(given) - set(names):
            raise InputError(f"unknown coordinate '{min(unknown)}'; {suggestion(min(unknown), names)}")
        self._expression, needed, tables, centre = _parsed(problem, expression)
        if missing := [name for name in needed if name not in given]:
            raise InputError(f"give a value for {' and '.join(missing)}")
        arrays = _broadcast({name: _numbers(name, given.get(name, x)) for name, x in zip(names, centre)})
        self.columns, self._shape = [array.reshape(-1) for array in arrays], arrays[0].shape
        """One per coordinate. They are the caller's own memory where its layout allows."""
        for table in tables:
            for points in (stacked(self.columns, some) for some in chunks(arrays[0].size)):
                if (outside := ~table.covers(points) & np.isfinite(points).all(axis=1)).any():
                    raise table.refusal(points[outside.argmax()], names)

    def answer(
        self, evaluate: Callable[[Sequence[sp.Expr], np.ndarray, float], np.ndarray], threaded: bool = False
    ) -> np.ndarray:
        """In the shape to which the coordinates broadcast. `evaluate` is as a `Solution`'s.

        The chunks are the same for any count of threads, and so is the result.
        """
        values, parts = np.empty(len(self.columns[0])), chunks(len(self.columns[0]))

        def fill(some: slice) -> None:
            values[some] = evaluate([self._expression], stacked(self.columns, some), self.load)[0]

        # An integral's nodes take too much memory to hold them for many chunks at once.
        if threaded and len(parts) > 1 and not integrals_in(self._expression):
            with on_threads(allowed_threads()):
                spread(fill, parts)
        else:
            for some in parts:
                fill(some)
        return values.reshape(self._shape)
