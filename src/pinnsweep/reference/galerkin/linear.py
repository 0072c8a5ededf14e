"""Direct solves, by SciPy, that units and penalties do not upset."""

import warnings
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, splu

from pinnsweep.reference.refinement import Budget, Exhausted

MOST_ENTRIES = 20_000_000
_NUDGE, _MOST_SWEEPS = 1e-9, 4
SINGULAR = 1e15
"""By how much a solve may magnify a random vector, once rows and columns are of size one."""


class Failed(Exception):
    """On this grid, for the cause given. A finer one may do."""


class Singular(Failed):
    pass


class Factors:
    def __init__(self, matrix: sparse.sparray, budget: Budget, accuracy: float = 1e-13) -> None:
        """`accuracy` is the residual that a solve may leave."""
        if matrix.nnz > MOST_ENTRIES:
            raise Exhausted
        self.matrix, self.budget, count = sparse.csc_array(matrix, copy=True), budget, matrix.shape[0]
        if not np.isfinite(self.matrix.data).all():
            raise Failed("the equations have no finite slope at the values that it tried")
        budget.spend(5e-8 * matrix.nnz)
        self.rows, self.columns = _equilibrate(self.matrix)
        self._probe, self._sweeps, before = np.random.default_rng(0).uniform(0, 1, count), 0, budget.spent
        try:
            if count < 100 or matrix.nnz > 0.25 * count**2:
                self._dense()
            elif not self._without_pivots(accuracy):
                budget.spend(20 * (budget.spent - before))
                self._use(_sparse_factors(self.matrix, budget, 1e-3))
        except (RuntimeError, linalg.LinAlgWarning):
            raise Singular from None

    def _dense(self) -> None:
        count, words = len(self.rows), self.matrix.dtype.itemsize / 8
        self.budget.spend(2e-4 + (1e-8 * count**2 + 2e-11 * count**3) * words)
        with warnings.catch_warnings(action="error", category=linalg.LinAlgWarning):
            factors = linalg.lu_factor(self.matrix.toarray(), overwrite_a=True, check_finite=False)
        self._solve, self._entries = partial(linalg.lu_solve, factors, check_finite=False), count**2 / 3

    def _use(self, factors: SuperLU) -> None:
        self._solve, self._entries = factors.solve, factors.nnz

    def _without_pivots(self, accuracy: float) -> bool:
        """Pivots off the diagonal would fill the factors tenfold. Its zeros are nudged, and sweeps make up for that."""
        nudges = sparse.diags_array(_NUDGE * (np.abs(self.matrix.diagonal()) < _NUDGE))
        self._use(_sparse_factors(sparse.csc_array(self.matrix + nudges), self.budget, 0))
        # One vector has a solution of size one; the other has none if the matrix is singular.
        wanted = np.column_stack([self.matrix @ self._probe, self._probe])
        found = self._solve(wanted)
        for self._sweeps in range(_MOST_SWEEPS + 1):
            misses = wanted - self.matrix @ found
            if (np.abs(misses).max(axis=0) < [accuracy, 1e-2]).all():
                return True
            found += self._solve(misses)
        self._sweeps = 0
        return False

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        self.budget.spend((1 + self._sweeps) * (1e-5 + 1.5e-10 * self._entries * self.matrix.dtype.itemsize))
        wanted = self.rows * vector
        found = self._solve(wanted)
        for _ in range(self._sweeps):
            found += self._solve(wanted - self.matrix @ found)
        return self.columns * found

    def require_regular(self) -> None:
        if not np.abs(self._solve(self._probe)).max() < SINGULAR:
            raise Singular


def _sparse_factors(matrix: sparse.csc_array, budget: Budget, threshold: float) -> SuperLU:
    factors = splu(matrix, "MMD_AT_PLUS_A", threshold, options={"SymmetricMode": True})
    budget.spend(5e-4 + factors.nnz * (4e-8 + 1e-10 * factors.nnz / matrix.shape[0]) * matrix.dtype.itemsize / 8)
    return factors


def _equilibrate(matrix: sparse.csc_array) -> tuple[np.ndarray, np.ndarray]:
    """In place, by Ruiz's iteration. Returns the factors on the rows and on the columns."""
    sizes, (rows, columns) = abs(matrix), np.ones((2, matrix.shape[0]))
    for _ in range(5):
        sums = np.array([rows * (sizes @ columns), columns * (rows @ sizes)])
        rows, columns = [rows, columns] / np.sqrt(np.where(sums > 0, sums, 1))
    matrix.data *= rows[matrix.indices] * np.repeat(columns, np.diff(matrix.indptr))
    return rows, columns


def is_definite(matrix: sparse.sparray, budget: Budget) -> bool:
    """By the signs of its pivots, which are those of its eigenvalues."""
    try:
        factors = _sparse_factors(sparse.csc_array(matrix), budget, 0)
    except RuntimeError:
        return False
    return bool((factors.U.diagonal() > 0).all() and (factors.perm_r == factors.perm_c).all())


def independent_rows(matrix: sparse.csr_array, budget: Budget) -> np.ndarray:
    """Conditions repeat each other where their faces meet."""
    sizes = abs(matrix)
    groups = connected_components(sizes @ sizes.T, directed=False)[1]
    alone = np.bincount(groups)[groups] == 1
    found = [np.flatnonzero(alone & (sizes.sum(axis=1) > 0))]
    for rows in (np.flatnonzero(groups == group) for group in np.unique(groups[~alone])):
        own = matrix[rows]
        columns = np.unique(own.indices)
        budget.spend(3e-4 + 4e-10 * len(rows) ** 2 * len(columns))
        dense = own[:, columns].toarray()
        upper, order = linalg.qr(dense.T / np.linalg.norm(dense, axis=1), mode="r", pivoting=True)
        found.append(rows[order[: (np.abs(upper.diagonal()) > 1e-9).sum()]])
    return np.sort(np.concatenate(found))
