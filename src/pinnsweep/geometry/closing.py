"""The divergence theorem as a rule: the mean of a derivative over a region, from values on its boundary."""

import numpy as np

from pinnsweep.geometry import solids
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Intersection


def closing_rules(region: Region, inside: Rule) -> list[Rule]:
    """Per axis, points and signed weights. On a box they end the lines of `inside`, so each line is held by itself."""
    if region.solid is not None:
        solid = Intersection((region.solid, solids.block(enumerate(region.bounds))))
        boundary = Region(region.bounds, region.cuts, solid).on(solids.shapes_in(solid))
        points, weights = boundary.quadrature(-1)
        return [Rule(points, weights * n * boundary.size / region.size) for n in boundary.normals(points).T]
    rules = []
    for axis, (low, high) in enumerate(region.bounds):
        is_axis = np.arange(len(region.bounds)) == axis
        face, owner = np.unique(np.where(is_axis, low, inside.points), axis=0, return_inverse=True)
        weights = np.bincount(owner.ravel(), inside.weights) / (high - low)
        rules.append(Rule(np.vstack([face, np.where(is_axis, high, face)]), np.append(-weights, weights)))
    return rules
