"""Integrals on rules that are refined until two agree."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry.region import Region

AGREEMENT = 1e-5


class Integral(NamedTuple):
    """Arrays with an entry per integrand, or per load."""

    value: np.ndarray
    error: np.ndarray
    """The difference between the last two rules."""
    magnitude: np.ndarray
    """The integral of the absolute value."""


def integrate(region: Region, at_level: Callable[[int], tuple[np.ndarray, np.ndarray]]) -> Integral:
    """at_level(n) gives the integrands [integrands, points] on `region.quadrature(n)`, and that rule's weights."""
    # In one dimension a fine start is cheap, and finds a crack that two coarse rules would both miss.
    first, *finer = range(0, 4) if region.dimensions == 1 else range(-1, 2)
    with np.errstate(all="ignore"):
        value = np.matmul(*at_level(first))
        for level in finer:
            coarse, (values, weights) = value, at_level(level)
            value, magnitude = values @ weights, np.abs(values) @ weights
            if not (np.abs(value - coarse) > AGREEMENT * magnitude).any():
                break
        return Integral(value * region.size, np.abs(value - coarse) * region.size, magnitude * region.size)
