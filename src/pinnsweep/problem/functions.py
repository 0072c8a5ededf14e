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
        with np.errstate(all="ignore"):
            return number(float(numpy_function(cls.__name__)(float(argument))))


class Select(sp.Function):
    """Select(g, a, b) is a where g > 0, else b. Every piecewise form reduces to it."""

    @classmethod
    def eval(cls, test: sp.Expr, then: sp.Expr, otherwise: sp.Expr) -> sp.Expr | None:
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
    "atanh": lambda x: 1 / (1 - x**2),
    "exp": lambda x: ELEMENTARY["exp"](x),
    "log": lambda x: 1 / x,
    "erf": lambda x: 2 / math.sqrt(math.pi) * ELEMENTARY["exp"](-(x**2)),
    "erfc": lambda x: -2 / math.sqrt(math.pi) * ELEMENTARY["exp"](-(x**2)),
}
ELEMENTARY: dict[str, Any] = {name: type(name, (Elementary,), {}) for name in SLOPES}

SCALAR_FUNCTIONS: dict[str, tuple[int, Callable[..., sp.Expr]]] = {
    **{name: (1, function) for name, function in ELEMENTARY.items()},
    **{f"arc{name}": (1, ELEMENTARY[f"a{name}"]) for name in ("sin", "cos", "tan")},
    "ln": (1, ELEMENTARY["log"]),
    "sqrt": (1, lambda x: x**sp.S.Half),
    "sech": (1, lambda x: 1 / ELEMENTARY["cosh"](x)),
    "abs": (1, lambda x: Select(x, x, -x)),
    "sign": (1, lambda x: Select(x, 1, Select(-x, -1, 0))),
    "heaviside": (1, lambda x: Select(x, 1, 0)),
    "max": (2, lambda a, b: Select(a - b, a, b)),
    "min": (2, lambda a, b: Select(a - b, b, a)),
    "where": (3, Select),
}
"""By name: the number of arguments, and what builds the call."""
