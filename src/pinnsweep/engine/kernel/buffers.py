"""Memory for the generated code."""

import math

import numpy as np


def aligned(shape: tuple[int, ...], precision: str) -> np.ndarray:
    """A vector that straddles two cache lines costs two loads."""
    size = math.prod(shape) * np.dtype(precision).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(precision).reshape(shape)
