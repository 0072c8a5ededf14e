"""A user's request for values: an expression, and coordinates and a load by their names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pinnsweep.errors import InputError, suggestion
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import nodes
from pinnsweep.problem.syntax import spelled

CHUNK = 32_768
"""Points evaluated at once: few enough to stay in cache, whatever the request."""


def load_step(problem: Problem, load: Any, lacking: str) -> int:
    """The last, unless a load is given. `lacking` starts the message for one that the problem does not have."""
    if load is None:
        return -1
    matches = np.flatnonzero(np.isclose(problem.loads, float(load), rtol=1e-9, atol=0))
    if not len(matches):
        known = ", ".join(f"{each:g}" for each in problem.loads)
        raise InputError(f"{lacking} at the load {load}; there is one at {known}")
    return int(matches[-1])


class Query:
    def __init__(self, problem: Problem, expression: str, given: Mapping[str, ArrayLike], lacking: str) -> None:
        given, names = {spelled(name, problem.scope.names): value for name, value in given.items()}, problem.coordinates
        self.step = load_step(problem, given.pop(problem.load_name or "", None), lacking)
        self.load = problem.loads[self.step]
        if unknown := set(given) - set(names):
            raise InputError(f"unknown coordinate '{min(unknown)}'; {suggestion(min(unknown), names)}")
        self._expression = problem.formula(expression)
        needed = problem.coordinates_of(self._expression)
        if missing := [name for name in needed if name not in given]:
            raise InputError(f"give a value for {' and '.join(missing)}")
        arrays = np.broadcast_arrays(
            *(np.asarray(given.get(n, x), float) for n, x in zip(names, problem.domain.centre))
        )
        self.points, self._shape = np.stack([array.ravel() for array in arrays]).T, arrays[0].shape
        parts = {*nodes([self._expression])}
        for table in (each for each in problem.scope.tables.values() if each.expression in parts):
            if (outside := ~table.covers(self.points) & np.isfinite(self.points).all(axis=1)).any():
                raise table.refusal(self.points[outside.argmax()], names)

    def answer(self, evaluate: Callable[[Sequence[sp.Expr], np.ndarray, float], np.ndarray]) -> np.ndarray:
        """In the shape to which the coordinates broadcast. `evaluate` is as a `Solution`'s."""
        values = np.empty(len(self.points))
        for start in range(0, len(values), CHUNK):
            some = slice(start, start + CHUNK)
            values[some] = evaluate([self._expression], self.points[some], self.load)[0]
        return values.reshape(self._shape)
