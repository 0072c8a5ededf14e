"""What an energy's minimiser satisfies: Euler-Lagrange equations, natural conditions and balance on interfaces."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import face
from pinnsweep.problem.calculus import at_site, differentiate, partial, substitute, unplaced
from pinnsweep.problem.functions import Select, absolute
from pinnsweep.problem.interfaces import Across, balances, surfaces_in
from pinnsweep.problem.model import Problem
from pinnsweep.problem.sheets import Sheet
from pinnsweep.problem.statement import Statement, indicator
from pinnsweep.problem.symbols import Jet, along, axes_in, coordinate, jets_in, normal


def stationarity(problem: Problem) -> list[Statement]:
    """None where a constraint adds a multiplier that the problem does not name."""
    found, is_free = [], problem.unknowns or not problem.constraints
    for field, name in enumerate(problem.fields) if problem.energies and is_free else ():
        if (free := _off_its_bounds(problem, field)) is None:
            continue
        equation = _euler(problem.energies[0].expression, field)
        own = [Statement(f"the energy's Euler-Lagrange equation for {name}", equation)]
        own += [*_on_edges(problem, field)] if _is_shaped(problem) else [*_on_planes(problem, field)]
        found += own if free == 1 else [own[0].saying(free * equation)]
        found += _on_interfaces(problem, field) if free == 1 else []
    return found


def _off_its_bounds(problem: Problem, field: int) -> sp.Expr | None:
    """Zero where the field rests on a bound that its ansatz sets, as a square does at 0. None if that is unknown."""
    formula = problem.ansatz[field]
    outputs = [jet.symbol for jet in jets_in(formula)]
    if not any(jets_in(partial(formula, output)) for output in outputs):
        return sp.S.One
    if len(outputs) > 1:
        return None
    at = {n: substitute(formula, {outputs[0]: sp.Integer(n)}) for n in (0, -(10**6), -(10**7), 10**6, 10**7)}
    bounds = [at[n] for n in (-(10**6), 10**6) if at[n] == at[10 * n] and not at[n].has(sp.nan)]
    if substitute(partial(formula, outputs[0]), {outputs[0]: sp.S.Zero}) == 0:
        bounds.append(at[0])
    return sp.Mul(*(problem.field(field).symbol - bound for bound in bounds)) if bounds else None


def _slopes(integrand: sp.Expr, field: int) -> list[tuple[Jet, sp.Expr]]:
    return [(jet, partial(integrand, jet.symbol)) for jet in jets_in(integrand) if jet.component == field]


def _euler(integrand: sp.Expr, field: int, axis: int = 0, above: int = 0) -> sp.Expr:
    """The variational derivative; with `above`, what multiplies a face's derivative of one order less along `axis`."""
    terms = []
    for jet, slope in _slopes(integrand, field):
        orders = tuple(n - above if i == axis else n for i, n in enumerate(jet.orders))
        if min(orders) >= 0:
            terms.append((-1) ** sum(orders) * differentiate(slope, orders))
    return sp.Add(*terms)


def _is_shaped(problem: Problem) -> bool:
    return problem.domain.solid is not None or any(each.on for each in problem.conditions + problem.energies)


def _unless(coefficient: sp.Expr) -> sp.Expr:
    """1 where a condition with this coefficient says nothing."""
    return sp.S.Zero if jets_in(coefficient) else Select(absolute(coefficient), 0, 1)


def _on_planes(problem: Problem, field: int) -> Iterator[Statement]:
    """On each face, and each loaded plane inside, whatever is free to vary does no work."""
    loads = sp.Add(*(each.expression for each in problem.energies[1:]))
    work: dict[Jet, sp.Expr] = {}
    for axis in range(problem.dimensions):
        (low, high), highest = problem.domain.interval(axis), problem.structure.orders[field, axis]
        gap = max(1e-11 * (high - low), 4 * np.spacing(max(abs(low), abs(high))))
        for at, order in product(sorted({low, high, *_loaded(problem, axis)}), range(highest)):
            site = face(axis, at, problem.dimensions)
            flux = _euler(problem.energies[0].expression, field, axis, order + 1)
            before, after = (at_site(flux, face(axis, float(at + d), problem.dimensions)) for d in (-gap, gap))
            applied = [
                (-1) ** (sum(jet.orders) - order)
                * differentiate(slope, (*jet.orders[:axis], 0, *jet.orders[axis + 1 :]))
                for jet, slope in _slopes(loads, field)
                if jet.site == site and jet.orders[axis] == order
            ]
            jet = problem.field(field, along(axis, problem.dimensions, order))._replace(site=site)
            work[jet] = sp.Add(before if at > low else 0, -after if at < high else 0, *applied)
    conditions = [each.expression for each in problem.conditions]
    for jet in (jet for jet in work if jet not in problem.structure.pinned):
        holding = [each for each in conditions if jet in jets_in(each)]
        balance = work[jet] * sp.Mul(*(_unless(partial(each, jet.symbol)) for each in holding))
        pair = jets_in(holding[0]) if len(holding) == 1 else []
        # Two that must move together, as periodic ends do, share one balance.
        if (
            len(pair) == 2
            and jet == pair[0]
            and pair[1] in work
            and pair[1] not in problem.structure.pinned
            and sum(pair[1] in jets_in(each) for each in conditions) == 1
        ):
            balance = partial(holding[0], pair[1].symbol) * work[jet] - partial(holding[0], jet.symbol) * work[pair[1]]
        if balance != 0:
            (axis,) = (axis for axis, at in enumerate(jet.site) if at is not None)
            where = f"{problem.derivative_name(field, jet.orders)} at {problem.coordinates[axis]} = {jet.site[axis]:g}"
            yield Statement(f"the energy's natural condition for {where}", balance)


def _loaded(problem: Problem, axis: int) -> set[float]:
    return {at for each in problem.energies[1:] for site in each.sites if (at := site[axis]) is not None}


def _on_edges(problem: Problem, field: int) -> Iterator[Statement]:
    """For an energy of first order: wherever the field is free on the boundary, the flux balances the load."""
    slopes, boundary = _slopes(problem.energies[0].expression, field), problem.boundary
    stated = problem.conditions + problem.energies[1:]
    if any(sum(jet.orders) > 1 for jet, _ in slopes) or any(len(each.sites) > 1 for each in stated):
        return

    def on(statement: Statement) -> sp.Expr:
        return indicator(statement.bare_region(problem.domain))

    value = problem.field(field).symbol
    balance = sp.Add(*(normal(jet.orders.index(1)) * slope for jet, slope in slopes if any(jet.orders)))
    balance += sp.Add(*(on(each) * _euler(unplaced(each.expression), field) for each in problem.energies[1:]))
    for each in problem.conditions:
        if (slope := partial(unplaced(each.expression), value)) != 0:
            balance *= Select(on(each), _unless(slope), 1)
    balance *= sp.Add(*(partial(problem.ansatz[field], jet.symbol) ** 2 for jet in jets_in(problem.ansatz[field])))
    key = f"the energy's natural condition for {problem.fields[field]}"
    yield Statement(key, boundary.with_normal(balance, boundary.whole), boundary.whole)


def _on_interfaces(problem: Problem, field: int) -> list[Statement]:
    """Where the energy or the formula switches, the Euler-Lagrange equation must hold no delta."""
    energy, sheets, found = problem.energies[0].expression, [], []
    for jet, slope in _slopes(energy, field):
        axes = [axis for axis, order in enumerate(jet.orders) for _ in range(order)]
        for done in range(len(axes)):
            inner = differentiate(slope, tuple(axes[:done].count(axis) for axis in range(problem.dimensions)))
            sheets.append(Sheet(sp.Integer((-1) ** len(axes)), inner, tuple(axes[done:])))
    is_simple = problem.dimensions == 1 or all(len(sheet.axes) == 1 for sheet in sheets)
    for test in surfaces_in([energy, *problem.exact.values()]) if is_simple else ():
        key = f"the continuity of the flux of {problem.fields[field]}"
        for statement in balances(Across(problem, test, []), key, sheets):
            found.append(statement.saying(statement.expression * _away_from_loads(problem, test)))
    return found


def _away_from_loads(problem: Problem, test: sp.Expr) -> sp.Expr:
    """0 on a plane that carries a load or a support, where the flux may jump."""
    factors = []
    for axis in axes_in(test):
        held = {at for each in problem.conditions for site in each.sites if (at := site[axis]) is not None}
        near = 1e-8 * problem.domain.lengths[axis]
        factors += [Select(absolute(coordinate(axis) - at) - near, 1, 0) for at in _loaded(problem, axis) | held]
    return sp.Mul(*factors)
