"""numba, set up for the optimizers' loops."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from pinnsweep.cache import cache_folder, compiling
from pinnsweep.engine.kernel.runtime import LOSS
from pinnsweep.files import source_digest

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
inner = numba.njit(**_OPTIONS, _nrt=False)
"""For functions that compiled code calls. They allocate nothing, so they count no references."""


def entry(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on the first call, through the cache, one job at a time."""
    dispatcher = numba.njit(**_OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if dispatcher.overloads:  # `signatures` would hash their types on every call.
            return dispatcher(*arguments)
        # numba would not notice an edit to a function in another file, so the folder names them all.
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(cache_folder() / "optimizers" / source_digest("optimizers"))
        with suppress(RuntimeError):  # Nowhere to write.
            dispatcher.enable_caching()
        numba.config.CACHE_DIR = theirs
        with compiling(function.__module__):
            dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return dispatcher(*arguments)

    return call


@intrinsic
def kernel_loss(typing: Any, address: Any, tables: Any, weights: Any, gradient: Any, step: Any) -> Any:
    """Call `KernelEngine.loss_address`. It fills `gradient` and returns the loss. `values_call` has the same form."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = [context.make_array(signature.args[i])(context, builder, values[i]).data for i in (2, 3)]
        arguments = [builder.inttoptr(values[1], LOSS.args[0]), *(builder.bitcast(a, LOSS.args[1]) for a in arrays)]
        return builder.call(builder.inttoptr(values[0], ir.PointerType(LOSS)), [*arguments, values[4]])

    return numba.float64(numba.int64, numba.int64, weights, gradient, numba.int64), generate


# A sum has a loop of its own. Beside a store, whether it is vectorised, and so its rounding,
# would depend on where the arrays happen to lie.
@numba.njit(**_OPTIONS | {"fastmath": {"contract", "reassoc"}})
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] += factor * source[i]


@inner
def set_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = factor * source[i]


@inner
def solve_factored(lower: np.ndarray, vector: np.ndarray) -> None:
    """In place, with the matrix lower @ lower.T."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(vector[:i], lower[i])) / lower[i, i]
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= lower[i, i]
        add_scaled(vector, -vector[i], lower[i, :i])
