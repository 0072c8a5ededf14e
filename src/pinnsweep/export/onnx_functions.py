"""The functions that ONNX Runtime lacks in float64, from those that it has. Each keeps its relative accuracy."""

import math
from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import Any

import numpy as np
from scipy.special import erfcx

from pinnsweep.export.trace import Operand, Variable, where

HUGE = 1e150
"""Its square is still finite."""
_PI = (3.141592651605606, 1.9841871583270443e-09, 1.034036596358821e-18)
"""In pieces, all but the last so short that their product with a count of turns is exact."""


def _polynomial(x: Variable, coefficients: Iterable[float]) -> Any:
    """From the constant term up."""
    return reduce(lambda total, each: total * x + each, [*coefficients][::-1])  # type: ignore[arg-type, return-value]


def _odd(function: Callable[[Variable], Variable]) -> Callable[[Variable], Variable]:
    return lambda x: where(x < 0.0, -1.0, 1.0) * function(x.apply("abs"))


def _sine(x: Variable, half_turns: float = 0.0) -> Variable:
    """sin(x + half_turns pi). The runtime's own sine loses its last digits, and its sign, beside a zero."""
    if x.width:  # A neuron needs no more.
        return (x + half_turns * math.pi).apply("sin")
    count = (x / math.pi + half_turns).apply("round")
    parity = (count - 2.0 * (count / 2.0).apply("round")).apply("abs")
    for piece in _PI:
        x = x - (count - half_turns) * piece
    return (1.0 - 2.0 * parity) * x.apply("sin")


def _cosine(x: Variable) -> Variable:
    return _sine(x, 0.5)


def _atan2(y: Operand, x: Operand) -> Variable:
    trace = next(each.trace for each in (y, x) if isinstance(each, Variable))
    rise, run = trace.step("abs", y), trace.step("abs", x)
    is_steep = rise > run
    slope = where(is_steep, run / rise, where(rise + run < math.ulp(0), 0.0, rise / run))
    for _ in range(2):  # Each halves the angle.
        slope = slope / (1.0 + (1.0 + slope * slope).apply("sqrt"))
    angle = 4.0 * slope * _polynomial(slope * slope, ((-1) ** k / (2 * k + 1) for k in range(12)))
    angle = where(is_steep, math.pi / 2 - angle, angle)

    def is_negative(value: Operand) -> Variable:
        """Also for minus zero."""
        return trace.step("/", 1.0, value) + value < 0.0

    return where(is_negative(y), -1.0, 1.0) * where(is_negative(x), math.pi - angle, angle)


def _other_leg(x: Variable) -> Variable:
    return ((1.0 - x) * (1.0 + x)).apply("sqrt")


def _cosh(x: Variable) -> Variable:
    root = (x.apply("abs") / 2.0).apply("exp")
    return 0.5 * root * root + 0.5 / root / root


def _log1p(x: Variable) -> Variable:
    """With the part of x that 1 + x rounds away."""
    total = 1.0 + x
    return total.apply("log") + where(x > HUGE, 0.0, (x - (total - 1.0)) / total)


def _asinh(x: Variable) -> Variable:
    return where(x > HUGE, x.apply("log") + math.log(2), _log1p(x + x * x / (1.0 + (1.0 + x * x).apply("sqrt"))))


def _acosh(x: Variable) -> Variable:
    return _asinh((x - 1.0).apply("sqrt") * (x + 1.0).apply("sqrt"))


@cache
def _tail() -> list[float]:
    """(1 + x) exp(x^2) erfc(x) for x >= 0, as a polynomial in (x - 4) / (x + 4)."""

    def scaled(t: Any) -> Any:
        x = 4 * (1 + t) / (1 - t)
        return (1 + x) * erfcx(x)

    return np.polynomial.chebyshev.cheb2poly(np.polynomial.chebyshev.chebinterpolate(scaled, 22)).tolist()


def _erfc(x: Variable) -> Variable:
    size = x.apply("abs")
    tail = (-size * size).apply("exp") * _polynomial(1.0 - 8.0 / (size + 4.0), _tail()) / (1.0 + size)
    return where(size < 1.0, 1.0 - _small_erf(x), where(x < 0.0, 2.0 - tail, tail))


def _small_erf(x: Variable) -> Variable:
    series = (2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(18))
    return x * _polynomial(x * x, series)


COMPOSED: dict[str, Callable[..., Variable]] = {
    "sin": _sine,
    "cos": _cosine,
    "tan": lambda x: _sine(x) / _cosine(x),
    "atan2": _atan2,
    "atan": lambda x: _atan2(x, 1.0),
    "asin": lambda x: _atan2(x, _other_leg(x)),
    "acos": lambda x: _atan2(_other_leg(x), x),
    "sinh": lambda x: x.apply("tanh") * _cosh(x),
    "cosh": _cosh,
    "asinh": _odd(_asinh),
    "acosh": _acosh,
    "atanh": _odd(lambda x: 0.5 * _log1p(2.0 * x / (1.0 - x))),
    "erf": _odd(lambda x: where(x < 1.0, _small_erf(x), 1.0 - _erfc(x))),
    "erfc": _erfc,
}
