"""Many points, a few at a time."""

from collections.abc import Sequence

import numpy as np

CHUNK = 2**15
"""Few enough to stay in cache, with all that their formulas need on the way."""


def chunks(count: int, size: int = CHUNK) -> list[slice]:
    if count > CHUNK:
        # Until it has once freed a large block, glibc hands each chunk's memory back to the system. Faulting it in
        # again takes several times as long as the arithmetic.
        np.empty(2**21)
    return [slice(start, start + size) for start in range(0, count, size)]


def stacked(columns: Sequence[np.ndarray], some: slice) -> np.ndarray:
    """Points [n, coordinates], stored coordinate by coordinate: NumPy is slow along a short last axis."""
    return np.array([column[some] for column in columns]).T
