"""A table's values and derivatives between its nodes, by cubics that do not overshoot at a jump."""

from collections.abc import Sequence

import numpy as np

from pinnsweep.reference.lagrange import lagrange_weights
from pinnsweep.solution.chunks import chunks

_ROUGH, _CHUNK = 0.01, 8192


def interpolate(
    table: np.ndarray, lines: Sequence[np.ndarray], points: np.ndarray, orders: Sequence[int]
) -> np.ndarray:
    """`lines`, the points' columns and `orders` follow the table's axes."""
    windows = np.lib.stride_tricks.sliding_window_view(table, [4] * table.ndim)
    firsts = [np.clip(np.searchsorted(line, at) - 2, 0, len(line) - 4) for line, at in zip(lines, points.T)]
    weights = [lagrange_weights(line, first, 4, at, n) for line, first, at, n in zip(lines, firsts, points.T, orders)]
    between = np.all([(line[0] <= at) & (at <= line[-1]) for line, at in zip(lines, points.T)], axis=0)
    found, spread = np.empty(len(points)), np.ptp(table[:: len(table) // 4])
    for some in chunks(len(points), _CHUNK):
        values = near = windows[tuple(first[some] for first in firsts)].reshape(-1, 4**table.ndim)
        for each in weights:
            values = np.einsum("nij,ni->nj", values.reshape(len(near), 4, -1), each[some])
        found[some] = values[:, 0]
        if not any(orders):
            low, high = (columns := near.T.copy()).min(axis=0), columns.max(axis=0)
            # Near zero, even a small undershoot could make a depth negative.
            is_rough = between[some] & (high - low > _ROUGH * np.minimum(spread, np.abs(high)))
            found[some] = np.where(is_rough, np.clip(found[some], low, high), found[some])
    return found
