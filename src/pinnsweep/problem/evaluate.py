"""One walk that evaluates expressions on NumPy arrays, tensors or the kernel's vectors."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import on_site
from pinnsweep.problem.functions import Group, Positional, Select, numpy_function
from pinnsweep.problem.symbols import LOAD, Jet, Place, coordinate, nodes, typical_value

Library = Callable[[str], Callable[..., Any]]
"""Finds a function by name: an elementary one, or `sqrt`, `pow`, `atan2` or `where`."""


def evaluate(
    expressions: Sequence[sp.Expr], values: Mapping[sp.Symbol, Any], library: Library = numpy_function
) -> list[Any]:
    """Shared subexpressions are computed once. Constants come back as floats."""
    steps, results = _schedule(tuple(expressions))
    known: list[Any] = []
    for operation, detail, operands in steps:
        args = [known[i] for i in operands]
        if operation == "number":
            known.append(detail)
        elif operation == "symbol":
            known.append(values[detail])
        elif operation == "stand-in":
            known.append(values.get(*detail))
        elif operation == "fold":
            known.append(reduce(detail, args))
        elif operation == "power":
            known.append(_power(args[0], detail, library))
        elif operation == "select":
            known.append(library("where")(args[0] > 0, args[1], args[2]))
        elif operation == "position":
            known.append(detail(*(getattr(each, "value", each) for each in args)))
        else:
            known.append(library(detail)(*args))
    return [known[i] for i in results]


@lru_cache(maxsize=1024)
def _schedule(expressions: tuple[sp.Expr, ...]) -> tuple[list[tuple[str, Any, list[int]]], list[int]]:
    position = {node: i for i, node in enumerate(nodes(expressions))}
    steps = [(*_operation(node), [position[child] for child in node.args]) for node in position]
    return steps, [position[expression] for expression in expressions]


def _operation(node: sp.Expr) -> tuple[str, Any]:
    if node.is_Symbol:
        typical = typical_value(node)
        return ("symbol", node) if typical is None else ("stand-in", (node, np.float64(typical)))
    if not node.args:
        return "number", float(node) if node.is_Number else np.nan
    if node.is_Add or node.is_Mul:
        return "fold", operator.add if node.is_Add else operator.mul
    if node.is_Pow and node.base.is_Number and node.exp.is_Number:  # SymPy keeps roots such as sqrt(2).
        return "number", float(node) if node.base > 0 else np.nan
    if node.is_Pow:
        simple = node.exp.is_Number and (2 * float(node.exp)).is_integer()
        return ("power", float(node.exp)) if simple else ("call", "pow")
    if isinstance(node, Group):
        return "fold", operator.add
    if isinstance(node, Positional):
        return "position", node.values
    if isinstance(node, Select):
        return "select", None
    return "call", getattr(node, "library_name", type(node).__name__)


def _power(base: Any, exponent: float, library: Library) -> Any:
    """Whole and half powers, by squaring."""
    if exponent < 0:
        return 1.0 / _power(base, -exponent, library)
    if not exponent.is_integer():
        return _power(library("sqrt")(base), 2 * exponent, library)
    if exponent <= 1:
        return base if exponent else 1.0
    half = _power(base, exponent // 2, library)
    return half * half * base if exponent % 2 else half * half


def on_points(
    expressions: Sequence[sp.Expr],
    points: np.ndarray,
    load: float | np.ndarray = 0.0,
    jets: Mapping[sp.Symbol, Any] | None = None,
) -> np.ndarray:
    """Values [expressions, n] at points [n, coordinates]; NaN where there is none."""
    values = {coordinate(axis): column for axis, column in enumerate(points.T)}
    result = np.empty((len(expressions), len(points)))
    with np.errstate(all="ignore"):
        for row, value in zip(result, evaluate(expressions, {**values, LOAD: np.float64(load), **(jets or {})})):
            row[:] = value
    return result


def arbitrary(jets: Iterable[Jet], count: int | None = None) -> dict[sp.Symbol, np.ndarray]:
    """Values that make no formula special, for so many points or for all alike."""
    random = np.random.default_rng(0)
    return {jet.symbol: np.asarray(random.uniform(0.5, 1, count)) for jet in jets}


def points_at(place: Place, points: np.ndarray, load: float) -> np.ndarray:
    points = on_site(points, place.site)
    return points + on_points(place.shift, points, load).T if place.shift else points
