"""Dense linear algebra in blocks of columns, which threads can work on at once.

A threaded BLAS would round differently for each count of threads. Here a block always meets the same calls.
Matrices are column-major, and the calls go through SciPy's Cython API, which takes views and lets go of the GIL.
"""

import ctypes
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pinnsweep.threads import spread

COLUMNS = 128
REFLECTED = 32
"""Columns that a QR factorisation reflects at once."""


def blocks(size: int) -> list[slice]:
    count = -(-size // COLUMNS)
    return [slice(size * i // count, size * (i + 1) // count) for i in range(count)]


@cache
def _routine(name: str) -> Callable[..., None]:
    from numba.extending import get_cython_function_address

    library = "blas" if name in ("dgemm", "dsyrk", "dtrsm") else "lapack"
    return ctypes.CFUNCTYPE(None)(get_cython_function_address(f"scipy.linalg.cython_{library}", name))


def _call(name: str, *arguments: Any) -> None:
    """A matrix stands for itself and its leading dimension."""
    passed: list[Any] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            passed.append(ctypes.c_void_p(each.ctypes.data))
            if each.ndim == 2:
                passed.append(ctypes.byref(ctypes.c_int(max(len(each), each.strides[1] // each.itemsize))))
        elif isinstance(each, bytes):
            passed.append(each)
        else:
            passed.append(ctypes.byref((ctypes.c_double if isinstance(each, float) else ctypes.c_int)(each)))
    _routine(name)(*passed)


def _in_turn(size: int, update: Callable[[slice, slice], None], finish: Callable[[slice], None]) -> None:
    """Each block is updated by every earlier one, as soon as that is finished, and then is finished itself."""
    pieces = [(own, threading.Event()) for own in blocks(size)]

    def work(index: int) -> None:
        own, finished = pieces[index]
        try:
            for earlier, is_ready in pieces[:index]:
                is_ready.wait()
                update(own, earlier)
            finish(own)
        finally:
            finished.set()

    spread(work, range(len(pieces)))


def add_product(left: np.ndarray, right: np.ndarray, total: np.ndarray) -> None:
    """Adds left.T @ right to the upper triangle of `total`."""

    def work(own: slice) -> None:
        width, above = own.stop - own.start, own.start if right is left else own.stop
        _call("dgemm", b"T", b"N", above, width, len(left), 1.0, left, right[:, own], 1.0, total[:, own])
        if right is left:
            _call("dsyrk", b"U", b"T", width, len(left), 1.0, left[:, own], 1.0, total[own, own])

    spread(work, blocks(len(total))[::-1])  # The longest first.


def subtract_product(left: np.ndarray, right: np.ndarray, total: np.ndarray) -> None:
    _call("dgemm", b"N", b"N", *total.shape, len(right), -1.0, left, right, 1.0, total)


def cholesky(matrix: np.ndarray) -> bool:
    """In place, on the upper triangle. False where it is not positive definite."""
    failures = np.zeros(len(matrix), np.intc)

    def update(own: slice, earlier: slice) -> None:
        block = matrix[earlier, own]
        _call("dgemm", b"T", b"N", *block.shape, earlier.start, -1.0, matrix[:, earlier], matrix[:, own], 1.0, block)
        _call("dtrsm", b"L", b"U", b"T", b"N", *block.shape, 1.0, matrix[earlier, earlier], block)

    def finish(own: slice) -> None:
        block = matrix[own, own]
        _call("dsyrk", b"U", b"T", len(block), own.start, -1.0, matrix[:, own], 1.0, block)
        _call("dpotrf", b"U", len(block), block, failures[own])

    _in_turn(len(matrix), update, finish)
    return not failures.any()


def reflect(factor: np.ndarray, rows: np.ndarray) -> None:
    """Makes `factor` the triangle of the QR factorisation of itself on top of `rows`, which are overwritten."""
    triangles, status = np.empty((REFLECTED, len(factor)), order="F"), np.zeros(1, np.intc)

    def update(own: slice, earlier: slice) -> None:
        block = factor[earlier, own]
        sizes = len(rows), block.shape[1], len(block), 0, REFLECTED
        reflections = rows[:, earlier], triangles[:, earlier]
        _call("dtpmqrt", b"L", b"T", *sizes, *reflections, block, rows[:, own], np.empty(REFLECTED * COLUMNS), status)

    def finish(own: slice) -> None:
        sizes, work = (len(rows), own.stop - own.start, 0, REFLECTED), np.empty(REFLECTED * COLUMNS)
        _call("dtpqrt", *sizes, factor[own, own], rows[:, own], triangles[:, own], work, status)

    _in_turn(len(factor), update, finish)
