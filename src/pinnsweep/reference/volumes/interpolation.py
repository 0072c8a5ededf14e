"""A table's values and derivatives between its nodes, by cubics that do not overshoot at a jump."""

from collections.abc import Sequence
from itertools import combinations
from math import factorial, prod

import numpy as np

_ROUGH, _CHUNK = 0.01, 8192


def interpolate(
    table: np.ndarray, lines: Sequence[np.ndarray], points: np.ndarray, orders: Sequence[int]
) -> np.ndarray:
    """`lines`, the points' columns and `orders` follow the table's axes."""
    windows = np.lib.stride_tricks.sliding_window_view(table, [4] * table.ndim)
    firsts, weights = zip(*map(_weights, lines, points.T, orders))
    between = np.all([(line[0] <= at) & (at <= line[-1]) for line, at in zip(lines, points.T)], axis=0)
    found, spread = np.empty(len(points)), np.ptp(table[:: len(table) // 4])
    for start in range(0, len(points), _CHUNK):
        some = slice(start, start + _CHUNK)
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


def _weights(line: np.ndarray, at: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Per point: the first of its four nodes, and Lagrange's weights for that derivative."""
    first = np.clip(np.searchsorted(line, at) - 2, 0, len(line) - 4)
    nodes, weights = [line[first + k] for k in range(4)], np.zeros((len(at), 4))
    distances = [at - node for node in nodes]
    for k in range(4 * (order < 4)):
        others = [j for j in range(4) if j != k]
        terms = (prod(distances[j] for j in kept) for kept in combinations(others, 3 - order))
        weights[:, k] = factorial(order) * sum(terms) / prod(nodes[k] - nodes[j] for j in others)
    return first, weights
