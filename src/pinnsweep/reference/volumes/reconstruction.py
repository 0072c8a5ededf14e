"""Values between cells, along the second axis of arrays [fields, cells, ...]."""

import numpy as np

GHOSTS = 3


def minmod(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The one nearer to zero, or zero if their signs differ."""
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), 0))


def either_side(padded: np.ndarray) -> np.ndarray:
    """[fields, 2, edges, ...]: each edge seen from below and from above, by WENO-Z interpolation of fifth order."""
    rises = padded[:, 1:] - padded[:, :-1]
    bends = rises[:, 1:] - rises[:, :-1]
    b, c, before, after = rises[:, 1:-2], rises[:, 2:-1], bends[:, :-2], bends[:, 2:]
    squares = 13 / 3 * bends * bends + 1e-100
    low, high, middle = 2 * b + before, 2 * c - after, b + c
    roughness = low * low + squares[:, :-2], middle * middle + squares[:, 1:-1], high * high + squares[:, 2:]
    contrast = np.abs(roughness[0] - roughness[2])
    w0, w1, w2 = (1 + contrast / each for each in roughness)
    w1 *= 10
    far0, far2, centres = 5 * w0, 5 * w2, padded[:, 2:-2]
    upper = (w0 * (2 * low + before) + w1 * (middle + 2 * c) + far2 * (high + 2 * c)) / (8 * (w0 + w1 + far2))
    lower = (w2 * (2 * high - after) + w1 * (middle + 2 * b) + far0 * (low + 2 * b)) / (8 * (w2 + w1 + far0))
    sides = np.empty((len(padded), 2, centres.shape[1] - 1, *padded.shape[2:]))
    np.add(centres[:, :-1], upper[:, :-1], out=sides[:, 0])
    np.subtract(centres[:, 1:], lower[:, 1:], out=sides[:, 1])
    return sides


def curvature(padded: np.ndarray) -> np.ndarray:
    """The second difference at the edges, limited so that it vanishes beside a jump."""
    rises = padded[:, 2:-1] - padded[:, 1:-2]
    bends = rises[:, 1:] - rises[:, :-1]
    return minmod(2 * minmod(bends[:, :-1], bends[:, 1:]), (bends[:, :-1] + bends[:, 1:]) / 2)
