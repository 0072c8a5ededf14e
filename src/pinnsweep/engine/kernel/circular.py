"""The kernel's sine and cosine for arrays. NumPy takes these two a number at a time, which is ten times slower."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from pinnsweep.engine.kernel.compiler import Target, address, host_target
from pinnsweep.engine.kernel.elementary import Elementary
from pinnsweep.engine.kernel.vectors import ADDRESS, INT, VOID, Code
from pinnsweep.problem.functions import numpy_function

_NAMES = "sin", "cos"
_IN_PLACE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)


def quick_function(name: str) -> Callable[..., Any]:
    """A library for columns of float64. It differs from NumPy's by rounding."""
    return partial(_applied, name) if name in _NAMES else numpy_function(name)


def write_circular(module: ir.Module, target: Target) -> None:
    for name in _NAMES:
        code = Code(module, f"each_{name}", ir.FunctionType(VOID, [ADDRESS, INT]), target.vector)
        vectors = code.arguments[0].pointer(code.vector)
        with code.loop(code.arguments[1]) as v:
            vectors[v] = Elementary(code)(name)(vectors[v])
        code.finish()


def _applied(name: str, x: Any) -> Any:
    if not np.ndim(x):
        return numpy_function(name)(x)
    target, count = host_target("float64"), len(x)
    values = np.empty(count + -count % target.lanes)
    values[:count], values[count:] = x, 0
    _IN_PLACE(address(f"each_{name}", write_circular, target))(values.ctypes.data, len(values) // target.lanes)
    return values[:count]
