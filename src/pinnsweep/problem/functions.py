"""The functions of the language, each with its derivative.

They are opaque to SymPy: its own functions query assumptions on construction, which takes
time exponential in the nesting.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError

MAX_EXPONENT = 1000


def number(value: float) -> sp.Expr:
    """One form per value, so that 2 and 2.0 give the same problem."""
    if not math.isfinite(value):
        raise InputError("a part of this has no finite real value")
    return sp.Integer(int(value)) if value == int(value) and abs(value) < 2**31 else sp.Float(value)


def numpy_function(name: str) -> Callable[..., Any]:
    if hasattr(np, name):
        return getattr(np, name)
    import scipy.special

    return getattr(scipy.special, name)


class Elementary(sp.Function):
    """A function of one argument, named as in the C library."""

    @classmethod
    def eval(cls, argument: sp.Expr) -> sp.Expr | None:
        if not argument.is_Number:
            return None
        value = _folded(cls.__name__, argument)
        # sin(pi) is 0. Its rounding would pass for a very small quantity in the user's units.
        if cls.__name__ in ("sin", "cos", "tan") and value is not sp.nan and abs(value) < 5e-16 * abs(argument):
            return sp.S.Zero
        return value


def _folded(name: str, *arguments: sp.Expr) -> sp.Expr:
    """NaN where there is no value: it may stand in a branch that is not taken."""
    with np.errstate(all="ignore"):
        value = float(numpy_function(name)(*map(float, arguments)))
    return number(value) if math.isfinite(value) else sp.nan


class Power(sp.Function):
    """A power whose exponent varies. Unlike exp(n log u), it has a value for a negative base and a whole n."""

    library_name = "pow"

    @classmethod
    def eval(cls, base: sp.Expr, exponent: sp.Expr) -> sp.Expr | None:
        if exponent.is_Number:
            return _folded("pow", base, exponent) if base.is_Number else base**exponent
        return None


class Atan2(sp.Function):
    """Atan2(y, x), which may jump where y changes sign."""

    library_name = "atan2"

    @classmethod
    def eval(cls, y: sp.Expr, x: sp.Expr) -> sp.Expr | None:
        return _folded("atan2", y, x) if y.is_Number and x.is_Number else None


class Positional(sp.Function):
    """A function of coordinates that is known by its `values` alone, such as a normal or a table."""

    values: Callable[..., np.ndarray]
    knots: tuple[np.ndarray, ...] = ()
    """Per argument, where it kinks or jumps."""

    def slope(self, argument: int) -> sp.Expr:
        """Between the knots; 0 where none is known."""
        return sp.S.Zero

    def require_slope(self, argument: int) -> None:
        """Refuses where `slope` is not the whole derivative."""

    @classmethod
    def eval(cls, *point: sp.Expr) -> sp.Expr | None:
        return number(float(cls.values(*map(float, point)))) if all(each.is_Number for each in point) else None


class Group(sp.Function):
    """Brackets that SymPy does not open, so that the derivatives of a long product share their parts."""

    @classmethod
    def eval(cls, inner: sp.Expr) -> sp.Expr | None:
        return inner if not inner.args or isinstance(inner, Group) else None


class Select(sp.Function):
    """Select(g, a, b) is a where g > 0, else b. Every piecewise form reduces to it."""

    @classmethod
    def eval(cls, test: sp.Expr, then: sp.Expr, otherwise: sp.Expr) -> sp.Expr | None:
        if test is sp.nan:
            return sp.nan
        if test.is_Number:
            return then if test > 0 else otherwise
        return then if then == otherwise else None


SLOPES: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    "sin": lambda x: ELEMENTARY["cos"](x),
    "cos": lambda x: -ELEMENTARY["sin"](x),
    "tan": lambda x: 1 + ELEMENTARY["tan"](x) ** 2,
    "asin": lambda x: (1 - x**2) ** -sp.S.Half,
    "acos": lambda x: -((1 - x**2) ** -sp.S.Half),
    "atan": lambda x: 1 / (1 + x**2),
    "sinh": lambda x: ELEMENTARY["cosh"](x),
    "cosh": lambda x: ELEMENTARY["sinh"](x),
    "tanh": lambda x: 1 - ELEMENTARY["tanh"](x) ** 2,
    "asinh": lambda x: (1 + x**2) ** -sp.S.Half,
    "acosh": lambda x: (x**2 - 1) ** -sp.S.Half,
    "atanh": lambda x: 1 / (1 - x**2),
    "exp": lambda x: ELEMENTARY["exp"](x),
    "log": lambda x: 1 / x,
    "erf": lambda x: 2 / math.sqrt(math.pi) * ELEMENTARY["exp"](-(x**2)),
    "erfc": lambda x: -2 / math.sqrt(math.pi) * ELEMENTARY["exp"](-(x**2)),
}
ELEMENTARY: dict[str, type] = {name: type(name, (Elementary,), {}) for name in SLOPES}


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if not exponent.is_Number:
        positive = base.is_Number and base > 0
        return ELEMENTARY["exp"](exponent * ELEMENTARY["log"](base)) if positive else Power(base, exponent)
    if base.is_Number:
        try:
            return number(math.pow(float(base), float(exponent)))
        except (OverflowError, ValueError):
            raise InputError("a power or a quotient here has no finite real value") from None
    if abs(exponent) > MAX_EXPONENT:
        raise InputError(f"an exponent is larger than {MAX_EXPONENT}")
    return base**exponent


def absolute(x: sp.Expr) -> sp.Expr:
    return Select(x, x, -x)


def _reciprocal(name: str) -> Callable[[sp.Expr], sp.Expr]:
    return lambda x: 1 / ELEMENTARY[name](x)


_RECIPROCALS = {"sec": "cos", "csc": "sin", "sech": "cosh", "csch": "sinh", "coth": "tanh"}

SCALAR_FUNCTIONS: dict[str, tuple[int, Callable[..., sp.Expr]]] = {
    **{name: (1, function) for name, function in ELEMENTARY.items()},
    **{f"arc{name[1:]}": (1, function) for name, function in ELEMENTARY.items() if name[0] == "a"},
    **{name: (1, _reciprocal(other)) for name, other in _RECIPROCALS.items()},
    **dict.fromkeys(("atan2", "arctan2"), (2, Atan2)),
    "cot": (1, lambda x: ELEMENTARY["cos"](x) / ELEMENTARY["sin"](x)),
    "ln": (1, ELEMENTARY["log"]),
    "log10": (1, lambda x: ELEMENTARY["log"](x) / math.log(10)),
    "log2": (1, lambda x: ELEMENTARY["log"](x) / math.log(2)),
    "sqrt": (1, lambda x: x**sp.S.Half),
    "cbrt": (1, lambda x: Select(x, 1, -1) * absolute(x) ** sp.Rational(1, 3)),
    "hypot": (2, lambda a, b: (a**2 + b**2) ** sp.S.Half),
    "pow": (2, power),
    "abs": (1, absolute),
    "sign": (1, lambda x: Select(x, 1, Select(-x, -1, 0))),
    "heaviside": (1, lambda x: Select(x, 1, 0)),
    "max": (2, lambda a, b: Select(a - b, a, b)),
    "min": (2, lambda a, b: Select(a - b, b, a)),
    "where": (3, Select),
}
"""By name: the number of arguments, and what builds the call."""
