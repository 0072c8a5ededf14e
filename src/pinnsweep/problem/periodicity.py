"""Axes along which the solution repeats."""

from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import Jet, jets_in, sites_in


def rise(condition: sp.Expr, ends: tuple[float, float], axis: int) -> tuple[Jet, sp.Expr] | None:
    """If the condition compares one derivative at an axis's two ends: that at the lower, and by how much it rises."""
    jets = sorted(jets_in(condition), key=lambda jet: jet.site[axis] or 0)
    if len(jets) != 2 or jets[0][:3] != jets[1][:3] or tuple(jet.site[axis] for jet in jets) != ends:
        return None
    slope, left = partial(condition, jets[0].symbol), substitute(condition, {jets[1].symbol: jets[0].symbol})
    if left == 0:
        return jets[0], left
    return (jets[0], left / slope) if slope.is_Number and not jets_in(left) else None


def is_periodic(problem: Problem, region: Region, axis: int) -> bool:
    """Whether the solution, continued past the axis's ends, solves the same smooth problem."""
    ends, structure = problem.domain.interval(axis), problem.structure
    along = conditions_along(problem, structure.pinned, axis)
    joining = [each.expression for each in problem.conditions if len({site[axis] for site in each.sites}) > 1]
    pairs = [found[0] for each in joining if each in along and (found := rise(each, ends, axis)) and found[1] == 0]
    if not pairs or len(pairs) < len(joining) or region.interval(axis) != ends:
        return False
    orders, index = structure.orders[:, axis], structure.indices[axis]
    matched = {(jet.component, jet.orders[axis]) for jet in pairs}
    paired = {field for field, order in matched if order == 0}
    if problem.energies:  # What is not matched has a natural condition of its own.
        is_closed = matched >= {(field, n) for field, order in enumerate(orders.tolist()) for n in range(order)}
    else:  # Beside another condition, the pairs must be all that the equations take. A pressure follows the velocity.
        is_complete = len(pairs) >= (index.freedom if index else orders.sum())
        is_closed = paired >= {*np.flatnonzero(orders == orders.max())} and (is_complete or len(pairs) == len(along))
    others = [
        each.expression for each in problem.conditions if {j.component for j in jets_in(each.expression)} - paired
    ]
    held = {(jet.component, jet.site[axis]) for jet in jets_in(*others)}
    if (
        not is_closed
        or any(each in along for each in others)
        or any((f, ends[1]) in held for f, at in held if at == ends[0])
    ):
        return False
    if any(site[axis] in ends for each in problem.energies for site in sites_in(each.expression)):
        return False
    stated = [each.expression for each in (*problem.equations, *problem.energies)] + [*problem.ansatz.values()]
    return repeats(stated + others, problem, axis)


def repeats(formulas: list[sp.Expr], problem: Problem, axis: int) -> bool:
    """Whether each takes the same values a whole length further along the axis, and a whole length back."""
    points = problem.pieces_of(problem.domain, problem.loads[-1]).survey().points
    state = arbitrary(jets_in(*formulas), len(points))
    period = problem.domain.lengths * (np.arange(problem.dimensions) == axis)
    # With the fields at zero too, since a large coefficient would hide a forcing.
    for load, values in product(loads_for(formulas, problem.loads), (state, {s: 0 * v for s, v in state.items()})):
        found = [on_points(formulas, points + turns * period, load, values) for turns in (0, 1, -1)]
        here, *moved = np.nan_to_num(found, posinf=0, neginf=0)
        if not np.all(np.abs(moved - here) <= 1e-10 * np.abs(here).max(axis=1, keepdims=True)):
            return False
    return True
