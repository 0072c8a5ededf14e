"""Dense linear algebra on the CPU, straight on BLAS and LAPACK: the matrices are often tiny."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pinnsweep.engine.kernel import blocked
from pinnsweep.engine.kernel.blocked import REFLECTED
from pinnsweep.threads import spread

BLOCKED = 4 * blocked.COLUMNS
"""The size from which a system is worth several threads."""


def _by_rows(count: int, work: Callable[[slice], np.ndarray]) -> np.ndarray:
    return np.concatenate(spread(work, blocked.blocks(count))) if count >= BLOCKED else work(slice(None))


class LapackAlgebra:
    """BLAS reads a row-major array, without a copy, as its transpose."""

    def __init__(self) -> None:
        from scipy.linalg import blas, lapack  # Only second-order methods pay for the import.

        self.blas, self.lapack = blas, lapack

    def product(self, left: np.ndarray, right: np.ndarray, total: Any = None) -> np.ndarray:
        if len(left) >= BLOCKED:
            total = np.zeros((len(left), len(left)), order="F") if total is None else total
            columns = np.asfortranarray(left.T)
            blocked.add_product(columns, columns if right is left else np.asfortranarray(right.T), total)
            return total
        summed = {} if total is None else {"beta": 1.0, "c": total, "overwrite_c": True}
        if right is left:
            return self.blas.dsyrk(1.0, left.T, trans=True, **summed)
        return self.blas.dgemm(1.0, left.T, right.T, trans_a=True, **summed)

    def times(self, left: np.ndarray, values: np.ndarray) -> np.ndarray:
        return _by_rows(len(left), lambda some: np.dot(left[some], values))

    def diagonal(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _by_rows(len(left), lambda some: np.vecdot(left[some], right[some]))

    def factor(self, matrix: np.ndarray, damping: float) -> np.ndarray | None:
        damped = matrix.copy(order="F")
        damped.reshape(-1, order="F")[:: len(matrix) + 1] += damping
        if len(matrix) >= BLOCKED:
            return damped if blocked.cholesky(damped) else None
        factor, failed = self.lapack.dpotrf(damped, clean=False, overwrite_a=True)
        return None if failed else factor

    def split(self, left: np.ndarray, chosen: np.ndarray, overwrite: bool) -> tuple[np.ndarray, np.ndarray]:
        columns = left[chosen[: left.shape[1]]].T
        reflections, triangle, _ = self.lapack.dgeqrt(columns.shape[1], columns, overwrite_a=True)
        basis = self.lapack.dgemqrt(reflections, triangle, np.eye(*columns.T.shape).T, overwrite_c=True)[0]
        rest = left if overwrite else np.empty(left.shape)

        def work(some: slice) -> np.ndarray:
            rest[some], part = left[some], left[some] @ basis
            blocked.subtract_product(basis, part.T, rest[some].T)
            return part

        return _by_rows(len(left), work), rest

    def extended(self, factor: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
        rows = np.asfortranarray(np.hstack(parts).T)
        if len(factor) >= BLOCKED:
            blocked.reflect(factor, rows)
            return factor
        return self.lapack.dtpqrt(0, min(REFLECTED, len(factor)), factor, rows, True, True)[0]

    def solve(self, factor: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return self.blas.dtrsv(factor, self.blas.dtrsv(factor, vector, trans=1))

    def empty(self, shape: tuple[int, ...]) -> np.ndarray:
        return np.empty(shape)

    def to_numpy(self, array: np.ndarray) -> np.ndarray:
        return array

    from_numpy = to_numpy
