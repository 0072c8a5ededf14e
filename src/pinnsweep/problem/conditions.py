"""A problem's conditions by what they say: all of them, those that hold at all times, and the initial values."""

from functools import lru_cache

import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.sites import face
from pinnsweep.problem.calculus import at_site, differentiate, partial, substitute, unplaced
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import Jet, along, jets_in


@lru_cache(maxsize=16)
def all_conditions(problem: Problem) -> tuple[Statement, ...]:
    """Those stated, then those that the ansatz imposes on faces."""
    imposed = [Statement("ansatz", jet.symbol - value) for jet, value in problem.structure.pinned.items()]
    return (*problem.conditions, *(each for each in imposed if len(jets_in(each.expression)) == 1))


def side_conditions(problem: Problem) -> list[Statement]:
    """Those that hold at all times, or all if there is no time."""
    time = problem.structure.time
    return [each for each in all_conditions(problem) if not time or all(s[time.axis] is None for s in each.sites)]


def given_at_start(problem: Problem, axis: int, start: float, orders: list[int]) -> dict[tuple[int, int], sp.Expr]:
    """By field and order in time, as far as the conditions give them. Several may share the domain between them."""
    site = face(axis, start, problem.dimensions)
    conditions = [unplaced(c.expression) for c in all_conditions(problem) if c.sites == (site,) and not c.on]
    wanted = [(field, n) for field, order in enumerate(orders) for n in range(order)]
    known: dict[tuple[int, int], sp.Expr] = {}

    def in_space(jet: Jet) -> sp.Expr:
        formula = known.get((jet.component, jet.orders[axis]))
        spatial = tuple(0 if each == axis else order for each, order in enumerate(jet.orders))
        return jet.symbol if formula is None else differentiate(formula, spatial)

    for field, n in wanted * len(wanted):
        jet = problem.field(field, along(axis, problem.dimensions, n))
        if (field, n) not in known:
            rest = (substitute(each, {j.symbol: in_space(j) for j in jets_in(each)}) for each in conditions)
            if (formula := _solved_for(jet, [each for each in rest if jets_in(each) == [jet]])) is not None:
                known[field, n] = at_site(formula, site)
    return known


def _solved_for(jet: Jet, conditions: list[sp.Expr]) -> sp.Expr | None:
    slopes = [partial(each, jet.symbol) for each in conditions]
    linear = [(a, substitute(c, {jet.symbol: sp.S.Zero})) for a, c in zip(slopes, conditions) if not jets_in(a)]
    for slope, offset in linear:
        if slope.is_Number:
            return -offset / slope
    return -sp.Add(*(a * b for a, b in linear)) / sp.Add(*(a**2 for a, _ in linear)) if linear else None


def why_unchained(problem: Problem, region: Region) -> str | None:
    """Why the state at one time does not carry all that the conditions say; None if it does."""
    if not problem.is_classical:
        return "it has data, unknowns, integrals or fields of fewer coordinates, which tie all times together"
    if not (time := problem.structure.time):
        return "it has no time, along which all its conditions are at one value"
    name, start = problem.coordinates[time.axis], problem.start_in(region)
    for each in problem.conditions:
        if {site[time.axis] for site in each.sites} - {None, time.start}:
            return f"{problem.quoted(each.key)}, is not at the start of {name}"
    if start and start.start not in region.interval(time.axis):
        return f"its initial conditions are not at an end of {name}"
    return None
