"""Direct solves, by SciPy, that units and penalties do not upset."""

import warnings

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from pinnsweep.reference.refinement import Budget, Exhausted

MOST_ENTRIES = 20_000_000
SINGULAR = 1e13
"""By how much a solve may magnify a random vector, once rows and columns are of size one."""


class Failed(Exception):
    """On this grid, for the cause given. A finer one may do."""


class Singular(Failed):
    pass


class Factors:
    def __init__(self, matrix: sparse.sparray, budget: Budget, pivoting: bool = True) -> None:
        if matrix.nnz > MOST_ENTRIES:
            raise Exhausted
        matrix, self.budget, count = sparse.csc_array(matrix, copy=True), budget, matrix.shape[0]
        if not np.isfinite(matrix.data).all():
            raise Failed("the equations have no finite slope at the values that it tried")
        self.rows, self.columns = _equilibrate(matrix)
        try:
            if pivoting and (count < 100 or matrix.nnz > 0.25 * count**2):
                budget.spend(2e-4 + (3e-8 * count**2 + 2e-11 * count**3) * matrix.dtype.itemsize / 8)
                with warnings.catch_warnings(action="error", category=linalg.LinAlgWarning):
                    dense = linalg.lu_factor(matrix.toarray(), overwrite_a=True, check_finite=False)
                self._solve, self.entries = lambda vector: linalg.lu_solve(dense, vector, check_finite=False), count**2
            else:
                # The matrices are symmetric in structure, and pivots off the diagonal would fill them.
                options = {"diag_pivot_thresh": 1e-3 * pivoting, "options": {"SymmetricMode": True}}
                self.sparse = splu(matrix, "MMD_AT_PLUS_A", **options)
                self._solve, self.entries = self.sparse.solve, self.sparse.nnz
                budget.spend(3e-4 + self.entries * (4e-8 + 1e-10 * self.entries / count) * matrix.dtype.itemsize / 8)
        except (RuntimeError, linalg.LinAlgWarning):
            raise Singular from None
        self._seconds = 1e-5 + 1.3e-9 * self.entries * matrix.dtype.itemsize / 8

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        self.budget.spend(self._seconds)
        return self.columns * self._solve(self.rows * vector)

    def require_regular(self) -> None:
        found = self._solve(np.random.default_rng(0).uniform(0, 1, len(self.rows)))
        if not np.abs(found).max() < SINGULAR:
            raise Singular


def _equilibrate(matrix: sparse.csc_array) -> tuple[np.ndarray, np.ndarray]:
    """In place, by Ruiz's iteration. Returns the factors on the rows and on the columns."""
    count = matrix.shape[0]
    places = matrix.indices, np.repeat(np.arange(count), np.diff(matrix.indptr))
    factors, squares = np.ones((2, count)), np.abs(matrix.data) ** 2
    for _ in range(4):
        sums = np.array([np.bincount(each, squares, count) for each in places])
        steps = np.where(sums > 0, sums, 1) ** -0.5
        factors *= np.sqrt(steps)
        squares *= steps[0][places[0]] * steps[1][places[1]]
    matrix.data *= factors[0][places[0]] * factors[1][places[1]]
    return factors[0], factors[1]


def is_definite(matrix: sparse.sparray, budget: Budget) -> bool:
    """By the signs of its pivots, which are those of its eigenvalues."""
    try:
        factors = Factors(matrix, budget, pivoting=False).sparse
    except Failed:
        return False
    return bool((factors.U.diagonal() > 0).all() and (factors.perm_r == factors.perm_c).all())


def independent_rows(matrix: sparse.csr_array) -> np.ndarray:
    """Conditions repeat each other where their faces meet."""
    dense = matrix[:, np.unique(matrix.indices)].toarray()
    if not dense.size:
        return np.zeros(0, int)
    sizes = np.linalg.norm(dense, axis=1, keepdims=True)
    upper, order = linalg.qr((dense / np.where(sizes > 0, sizes, 1)).T, mode="r", pivoting=True)
    return np.sort(order[: (np.abs(upper.diagonal()) > 1e-9).sum()])
