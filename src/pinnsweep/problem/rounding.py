"""Values with a bound on their rounding error, so that "is it zero?" needs no threshold in the user's units."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.functions import numpy_function
from pinnsweep.problem.symbols import LOAD, coordinate

UNIT = 16 * np.finfo(float).eps
"""The relative error of each number that enters: constants have been through some arithmetic already."""


@dataclass(frozen=True)
class Rounded:
    value: Any
    error: Any
    __array_ufunc__ = None

    @classmethod
    def of(cls, value: Any) -> "Rounded":
        return value if isinstance(value, cls) else cls(value, UNIT * np.abs(value))

    @property
    def is_zero(self) -> np.ndarray:
        return (np.abs(self.value) <= self.error) & np.isfinite(self.value)

    def __getitem__(self, index: Any) -> "Rounded":
        return Rounded(self.value[index], self.error[index])

    def __add__(self, other: Any) -> "Rounded":
        other = Rounded.of(other)
        return Rounded(self.value + other.value, self.error + other.error)

    def __mul__(self, other: Any) -> "Rounded":
        other = Rounded.of(other)
        error = np.abs(self.value) * other.error + self.error * (np.abs(other.value) + other.error)
        return Rounded(self.value * other.value, error)

    __radd__, __rmul__ = __add__, __mul__

    def __rtruediv__(self, other: Any) -> "Rounded":
        return _applied(np.divide, other, self)

    def __gt__(self, other: float) -> np.ndarray:
        return self.value > other


def where(condition: np.ndarray, then: Any, otherwise: Any) -> Rounded:
    then, otherwise = Rounded.of(then), Rounded.of(otherwise)
    return Rounded(np.where(condition, then.value, otherwise.value), np.where(condition, then.error, otherwise.error))


def _applied(function: Callable[..., Any], *arguments: Any) -> Rounded:
    """The error is how far the result moves with each argument's. A slope would be infinite at a root's foot."""
    given = [Rounded.of(each) for each in arguments]
    values = [each.value for each in given]
    result = function(*values)
    error = UNIT * np.abs(result)
    for i, each in enumerate(given):
        moved = [function(*values[:i], each.value + step, *values[i + 1 :]) for step in (each.error, -each.error)]
        error = error + np.nan_to_num(np.fmax(*(np.abs(other - result) for other in moved)), nan=0, posinf=0)
    return Rounded(result, error)


def _library(name: str) -> Callable[..., Rounded]:
    return where if name == "where" else lambda *arguments: _applied(numpy_function(name), *arguments)


def rounded_on_points(
    expressions: Sequence[sp.Expr], points: np.ndarray, load: float, others: Mapping[sp.Symbol, Any] | None = None
) -> Rounded:
    """As `on_points`: [expressions, n]."""
    given = {coordinate(axis): column for axis, column in enumerate(points.T)} | {LOAD: np.float64(load)}
    known = {symbol: Rounded.of(value) for symbol, value in {**given, **(others or {})}.items()}
    values, errors = np.empty((2, len(expressions), len(points)))
    with np.errstate(all="ignore"):
        for i, result in enumerate(map(Rounded.of, evaluate(expressions, known, _library))):
            values[i], errors[i] = result.value, result.error
    return Rounded(values, errors)
