"""Ragged ranges and overlapping intervals, without loops or tables of all pairs."""

import numpy as np


def expand(starts: np.ndarray | int, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every integer of every range, after the index of its range."""
    counts = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]


def within(lows: np.ndarray, highs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices of intervals, and of the values with low <= value < high."""
    order = np.argsort(values)
    intervals, ranks = expand(np.searchsorted(values[order], lows), np.searchsorted(values[order], highs))
    return intervals, order[ranks]


def overlapping(lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of boxes [n, axes] that meet, the lower index first."""
    order = np.argsort(lows[:, 0])
    ranks = expand(np.arange(len(order)) + 1, np.searchsorted(lows[order, 0], highs[order, 0], "right"))
    first, second = order[ranks[0]], order[ranks[1]]
    for low, high in zip(lows.T[1:], highs.T[1:]):
        meet = (low[first] <= high[second]) & (low[second] <= high[first])
        first, second = first[meet], second[meet]
    return np.minimum(first, second), np.maximum(first, second)


def distinct(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Sorted, with the least of each run that only rounding tells apart."""
    values = np.sort(values, axis=None)
    return values[np.diff(values, prepend=-np.inf) > tolerance]


def between(values: np.ndarray, interval: np.ndarray, tolerance: float) -> np.ndarray:
    """The ends of the pieces into which the values cut an interval."""
    low, high = interval
    inner = values[(values > low + tolerance) & (values < high - tolerance)]
    return np.concatenate([[low], distinct(inner, tolerance), [high]])
