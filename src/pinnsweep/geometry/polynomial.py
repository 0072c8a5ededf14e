"""A rule for integrands that are polynomials of high degree."""

import numpy as np

from pinnsweep.geometry.quadrature import Rule, gauss_panels, product
from pinnsweep.geometry.region import Region


def exact_for(region: Region, nodes: int) -> Rule:
    """With so many Gauss nodes along each piece of a box. Any other region gets its coarse measuring rule."""
    if region.solid is not None:
        return region.quadrature(0 if region.dimensions < 2 else -1)
    free, weights = product([gauss_panels(region.cuts.pieces(a, *region.interval(a)), nodes) for a in region.axes])
    points = region.place(np.zeros_like(free))
    points[:, region.axes] = free
    return Rule(points, weights / weights.sum())
