"""Takes a test that switches on a wall from the region's side of it."""

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import partial, rebuilt, slope_along
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.symbols import LOAD, axes_in, depends_on, jets_in

_ON_THE_WALL = 1e-9
"""As a share of a test's change over the domain."""


def from_inside(expression: sp.Expr, wall: Region, is_condition: bool) -> sp.Expr:
    """A condition's data that switch on a straight wall, as `1 if y >= 1 else 0` may, are left as written."""
    coefficients = switch_tests([partial(expression, jet.symbol) for jet in jets_in(expression)])
    offsets = {}
    for test in switch_tests([expression]):
        slopes = [slope_along(test, axis) for axis in range(len(wall.lengths))]
        is_data = is_condition and test not in coefficients and not any(map(axes_in, slopes))
        if not (is_data or jets_in(test) or depends_on([test], LOAD)) and any(slope != 0 for slope in slopes):
            offsets[test] = _offset(test, slopes, wall)

    def replace(node: sp.Expr, args: tuple[sp.Expr, ...]) -> sp.Expr | None:
        offset = offsets.get(node.args[0]) if isinstance(node, Select) else None
        return Select(args[0] + number(offset), *args[1:]) if offset else None

    return rebuilt(expression, replace)


def _offset(test: sp.Expr, slopes: list[sp.Expr], wall: Region) -> float:
    """A little of the sign that the test has just inside; 0 unless it vanishes along some of the wall."""
    points = wall.survey().points
    values, *gradient = on_points([test, *slopes], points)
    least = _ON_THE_WALL * wall.lengths @ np.abs(gradient)
    if not (on := np.abs(values) < least).any():
        return 0
    inward = -(np.array(gradient).T * wall.normals(points)).sum(axis=1)[on]
    if (inward > 0).any() and (inward < 0).any():
        raise InputError("a test in it switches on walls that face both ways; take each shape's edge by itself")
    return float(np.sign(inward.sum()) * least[on].max())
