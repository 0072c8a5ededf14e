"""The roots of many functions on [0, 1] at once."""

from collections.abc import Callable

import numpy as np

_SCAN = np.concatenate([[0, 1e-6], np.arange(1, 24) / 24, [1 - 1e-6, 1]])
"""The steps beside the ends show a dip in the first or the last interval."""


def sign_changes(values: Callable[[np.ndarray, np.ndarray], np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the t at which values(rows, t) changes sign, even if it does so only in a narrow dip."""
    from scipy.optimize import elementwise  # Slow to import, and most regions never come here.

    if not count:
        return np.zeros(0, int), np.zeros(0)
    with np.errstate(all="ignore"):
        scan = values(np.repeat(np.arange(count), len(_SCAN)), np.tile(_SCAN, count)).reshape(count, -1)
        flips = ((scan[:, :-1] > 0) != (scan[:, 1:] > 0)) & ~np.isnan(scan[:, :-1] + scan[:, 1:])
        rows, step = np.nonzero(flips)
        left, right = _SCAN[step], _SCAN[step + 1]
        size = np.abs(scan)
        lowest = (size[:, 1:-1] < (1 - 1e-9) * size[:, :-2]) & (size[:, 1:-1] <= size[:, 2:])
        deep = size[:, 1:-1] < 0.9 * np.maximum(size[:, :-2], size[:, 2:])
        dips, step = np.nonzero(lowest & deep & ~flips[:, :-1] & ~flips[:, 1:])
        if len(dips):
            least = elementwise.find_minimum(
                lambda t, rows, sign: sign * values(rows.astype(int), t),
                (_SCAN[step], _SCAN[step + 1], _SCAN[step + 2]),
                args=(dips, np.sign(scan[dips, step + 1])),
                maxiter=40,
            )
            through = least.f_x < 0
            rows = np.concatenate([rows, dips[through], dips[through]])
            left = np.concatenate([left, _SCAN[step[through]], least.x[through]])
            right = np.concatenate([right, least.x[through], _SCAN[step[through] + 2]])
        if not len(rows):
            return rows, left
        found = elementwise.find_root(
            lambda t, rows: values(rows.astype(int), t), (left, right), args=(rows,), tolerances={"xatol": 1e-14}
        ).x
    return rows[np.isfinite(found)], found[np.isfinite(found)]
