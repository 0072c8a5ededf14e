"""Anderson's acceleration of an iteration x <- x + f(x): the mix of past iterates whose corrections cancel best."""

import numpy as np
from scipy.linalg.lapack import dposv

RIDGE = 1e-13


class Anderson:
    def __init__(self, most: int, size: int) -> None:
        self._ends, self._directions = np.empty((2, most, size))
        self._cosines, self._inverse_lengths, self._count = np.eye(most) * (1 + RIDGE), np.empty(most), 0

    def next(self, point: np.ndarray, correction: np.ndarray) -> np.ndarray:
        last = self._count
        self._count = count = last + 1
        self._ends[last] = point + correction
        self._inverse_lengths[last] = inverse = 1 / np.sqrt(correction @ correction)
        self._directions[last] = direction = correction * inverse
        self._cosines[:last, last] = self._directions[:last] @ direction
        shares = dposv(self._cosines[:count, :count], self._inverse_lengths[:count])[1] * self._inverse_lengths[:count]
        return shares @ self._ends[:count] / shares.sum()
