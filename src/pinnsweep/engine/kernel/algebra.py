"""Dense linear algebra on the CPU, straight on BLAS and LAPACK: the matrices are often tiny."""

from typing import Any

import numpy as np

BLOCK = 32
"""Columns that a QR factorisation reflects at once."""


class LapackAlgebra:
    """BLAS reads a row-major array, without a copy, as its transpose."""

    def __init__(self) -> None:
        from scipy.linalg import blas, lapack  # Only second-order methods pay for the import.

        self.blas, self.lapack = blas, lapack

    def product(self, left: np.ndarray, right: np.ndarray, total: Any = None) -> np.ndarray:
        summed = {} if total is None else {"beta": 1.0, "c": total, "overwrite_c": True}
        if right is left:
            return self.blas.dsyrk(1.0, left.T, trans=True, **summed)
        return self.blas.dgemm(1.0, left.T, right.T, trans_a=True, **summed)

    def diagonal(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.vecdot(left, right)

    def factor(self, matrix: np.ndarray, damping: float) -> np.ndarray | None:
        damped = matrix.copy(order="F")
        damped.reshape(-1, order="F")[:: len(matrix) + 1] += damping
        factor, failed = self.lapack.dpotrf(damped, clean=False, overwrite_a=True)
        return None if failed else factor

    def extended(self, factor: np.ndarray, left: np.ndarray) -> np.ndarray:
        return self.lapack.dtpqrt(0, min(BLOCK, len(factor)), factor, left.T, overwrite_a=True)[0]

    def damped(self, factor: np.ndarray, damping: float) -> np.ndarray:
        size = len(factor)
        return self.lapack.dtpqrt(size, min(BLOCK, size), factor, np.sqrt(damping) * np.eye(size).T, True, True)[0]

    def solve(self, factor: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return self.blas.dtrsv(factor, self.blas.dtrsv(factor, vector, trans=1))

    def empty(self, shape: tuple[int, ...]) -> np.ndarray:
        return np.empty(shape)

    def to_numpy(self, array: np.ndarray) -> np.ndarray:
        return array

    from_numpy = to_numpy
