"""Values at an integrator's own steps, and local polynomials between them. A time that repeats is a breakpoint."""

import numpy as np

from pinnsweep.reference.lagrange import lagrange_weights

WINDOW = 8
"""The steps that one polynomial passes through."""


def windows(times: np.ndarray, at: np.ndarray, order: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """For each of `at`: its window's first step, and the weights [n, WINDOW] that give the derivative of that order."""
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(times) == 0) + 1, [len(times)]])
    before = np.clip(np.searchsorted(times, at) - 1, 0, len(times) - 2)
    piece = np.searchsorted(bounds, before, "right") - 1
    first = np.clip(before - (WINDOW // 2 - 1), bounds[piece], bounds[piece + 1] - WINDOW)
    return first, lagrange_weights(times, first, WINDOW, at, order)


def thinned(steps: np.ndarray, values: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The steps to keep of one piece, so that the others' values [steps, entries] follow to within `allowed`."""
    times, kept = np.abs(steps), np.arange(len(steps))
    if times[-1] - times[-2] < 0.3 * (times[-2] - times[-3]):  # A last step that was cut short would magnify noise.
        kept = np.delete(kept, -2)
    while len(kept) > 6 * WINDOW:
        doubtful, sure = kept[1:-1:2], np.union1d(kept[::2], kept[-1:])
        first, weights = windows(times[sure], times[doubtful])
        guesses = sum(weights[:, k : k + 1] * values[sure[first + k]] for k in range(WINDOW))
        needed = doubtful[(np.abs(guesses - values[doubtful]) > allowed).any(axis=1)]
        if len(needed) > 0.8 * len(doubtful):
            break
        kept = np.union1d(sure, needed)
    return kept
