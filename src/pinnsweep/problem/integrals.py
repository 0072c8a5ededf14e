"""Integrals in equations and conditions: their values for a given solution."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from pinnsweep.geometry.quadrature import gauss_panels
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import Integrated, axes_in, coordinate, integrals_in, sites_in

if TYPE_CHECKING:
    from pinnsweep.problem.model import Problem

PANELS, ORDER = 16, 12
BATCH = 2**20
"""Nodes evaluated at once."""


def as_one_number(integral: Integrated, domain: Region) -> Statement | None:
    """Where it is the same at every point: its integrand, on a region over which it is taken whole."""
    integrand, axis, low, high = integral
    if axis is None:
        return Statement("", integrand)
    own = free_axes(sites[0]) if (sites := sites_in(integrand)) else domain.axes
    if high is None or own != [axis] or set(axes_in(integrand)) - {axis}:
        return None
    (first, last), x = sorted((low, high)), coordinate(axis)
    if first > domain.interval(axis)[0]:
        integrand = Select(x - number(first), integrand, 0)
    if last < domain.interval(axis)[1]:
        integrand = Select(number(last) - x, integrand, 0)
    return Statement("", integrand if low < high else -integrand)


def pooled(constraint: Statement, domain: Region) -> Statement | None:
    """As one integrand whose mean must vanish, if it is a sum of integrals over one region."""
    expression, integrals = constraint.expression, integrals_in(constraint.expression)
    parts = [part for each in integrals if (part := as_one_number(each, domain))]
    slopes = [partial(expression, each.symbol) for each in integrals]
    if len(parts) < len(integrals) or integrals_in(*slopes) or axes_in(expression):
        return None
    if len({part.sites for part in parts}) != 1 or not parts[0].sites:
        return None
    size, rest = number(parts[0].bare_region(domain).size), {each.symbol: sp.S.Zero for each in integrals}
    terms = (size * slope * part.expression for slope, part in zip(slopes, parts))
    return constraint.saying(sp.Add(*terms, substitute(expression, rest)))


def integral_values(
    problem: "Problem",
    integral: Integrated,
    points: np.ndarray,
    load: float,
    values: Callable[[sp.Expr, np.ndarray], np.ndarray],
) -> np.ndarray:
    """[2, n]: the integral at each point, and that of its integrand's size, by a solution's `values` at points."""
    domain, axis = problem.domain, integral.axis
    if whole := as_one_number(integral, domain):
        region = whole.region(domain, load, *problem.formulas)
        nodes, weights = region.quadrature()
        found = values(whole.expression, nodes)
        return np.repeat(region.size * np.array([found, np.abs(found)]) @ weights[:, None], len(points), axis=1)
    assert axis is not None
    pieces = cut(domain, [integral.integrand, *problem.formulas], load).cuts.pieces(axis, *domain.interval(axis))
    edges, parts = np.union1d(pieces, np.linspace(*domain.interval(axis), PANELS + 1)), []
    for some in np.array_split(points, 1 + len(points) * len(edges) * ORDER // BATCH):
        ends = some[:, [axis]] if integral.high is None else np.full((len(some), 1), integral.high)
        along, weights = gauss_panels(np.clip(edges, np.fmin(ends, integral.low), np.fmax(ends, integral.low)), ORDER)
        nodes = np.repeat(some, along.shape[1], axis=0)
        nodes[:, axis] = along.ravel()
        found = np.where(weights > 0, values(integral.integrand, nodes).reshape(along.shape), 0) * weights
        parts.append([np.sign(ends[:, 0] - integral.low) * found.sum(axis=1), np.abs(found).sum(axis=1)])
    return np.hstack(parts)
