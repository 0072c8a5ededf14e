"""Substitutes a supposed solution into the problem."""

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, excerpt
from pinnsweep.problem.calculus import at_site, differentiate, partial, with_fields
from pinnsweep.problem.jumps import jumps
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.symbols import Jet, along, face, jets_in, on_site, probe, sites_in
from pinnsweep.problem.wellposed import differentiated, pinned_by_ansatz
from pinnsweep.reference.base import Reference


def require_solution(solution: Reference, key: str) -> None:
    problem = solution.problem
    inside = probe(problem.domain, count=256)
    pinned = [Statement("the ansatz", jet.symbol - value) for jet, value in pinned_by_ansatz(problem).items()]
    for load in {problem.loads[0], problem.loads[-1]}:
        if not np.isfinite(solution.fields(inside, load)).all():
            raise InputError(f"{key}: it has no finite value in part of the domain")
        for statement in [*problem.equations, *problem.conditions, *pinned, *_stationarity(problem)]:
            expression = statement.expression
            jets = jets_in(expression)
            points = on_site(inside, jets[0].site) if jets else inside
            misses = np.abs(solution.evaluate([expression], points, load)[0])
            slopes = solution.evaluate([partial(expression, jet.symbol) for jet in jets], points, load)
            with np.errstate(invalid="ignore"):
                failed = misses > np.array([_slack(solution, j, inside, load) for j in jets]) @ np.abs(slopes)
            if failed.any():
                worst = int(np.argmax(np.where(failed, misses, 0)))
                raise InputError(
                    f"{key}: it does not satisfy {quoted(problem, statement.key)}: "
                    f"off by {misses[worst]:.3g} at {problem.place_name(points[worst])}"
                )


def _slack(solution: Reference, jet: Jet, inside: np.ndarray, load: float) -> float:
    """How far off a jet may be: a share of its size in the whole domain, since at a face it may be 0, and rounding."""
    values, lengths = solution.jet(jet, inside, load), np.diff(solution.problem.domain)[:, 0]
    size = np.abs(values if any(jet.orders) else values - values.mean()).mean()  # An offset earns no slack.
    rounding = 1e-11 * np.abs(solution.fields(inside, load)[jet.component]).mean() / np.prod(lengths**jet.orders)
    by_differences = any(jet.orders) and not solution.has_derivatives
    return (1e-2 if by_differences else 1e-7) * size + rounding


def quoted(problem: Problem, key: str) -> str:
    name, bracket, index = key.rstrip("]").partition("[")
    return f"{key}, {excerpt(problem.source[name][int(index)])}" if bracket else key


def require_regular(solution: Reference) -> None:
    """What substitution at scattered points cannot see in a closed form: poles, jumps and kinks."""
    problem, load = solution.problem, solution.problem.loads[-1]
    points, (low, high) = probe(problem.domain, count=4096), np.array(problem.domain).T
    peaks: list[float] = []
    offsets = 2 * (points - low) / (high - low) - 1
    for zoom in range(1, 5):
        sizes = np.nan_to_num(np.abs(solution.fields(points, load)), posinf=1e300).max(axis=0)
        peak, peaks = points[np.argmax(sizes)], [*peaks, sizes.max()]
        points = np.clip(peak + offsets * (high - low) / 100**zoom, low + 1e-12 * (high - low), high)
    if peaks[3] > 100 * peaks[1] > 0:
        raise InputError(f"exact: it has a pole near {problem.place_name(peak)}; shorten the domain")
    stated = sites_in(*(statement.expression for statement in problem.conditions + problem.energies))
    for name, axis, expression in _must_be_continuous(problem):
        for at in jumps(with_fields(expression, problem.exact), axis, problem.domain, load):
            loaded = any(
                abs(at - (site[axis] or 0)) < 1e-8 * (high - low)[axis] for site in stated if site[axis] is not None
            )
            if not (loaded and problem.energies and name.startswith("the flux")):
                where = f"{problem.coordinates[axis]} = {round(at, 12):.6g}"
                raise InputError(f"exact: {name} jumps at {where}, so it does not solve the problem there")


def _must_be_continuous(problem: Problem) -> list[tuple[str, int, sp.Expr]]:
    """Whatever the problem differentiates: a name, the axis, and the expression."""
    found = [(problem.derivative_name(j.component, j.orders), axis, j.symbol) for j, axis in differentiated(problem)]
    if problem.energies and all(sum(jet.orders) <= 1 for jet in jets_in(problem.energies[0].expression)):
        for field, name in enumerate(problem.fields):
            found += [(f"the flux of {name}", axis, _flux(problem, field, axis)) for axis in range(problem.dimensions)]
    return found


def _flux(problem: Problem, field: int, axis: int) -> sp.Expr:
    return partial(problem.energies[0].expression, problem.field(field, along(axis, problem.dimensions)).symbol)


def _stationarity(problem: Problem) -> list[Statement]:
    """An energy's Euler-Lagrange equations and, where it is of first order, its natural conditions."""
    if not problem.energies:
        return []
    energy, statements = problem.energies[0].expression, []
    for field, name in enumerate(problem.fields):
        jets = [jet for jet in jets_in(energy) if jet.component == field]
        # A field that is a square, say, is bounded, and may rest on its bound.
        if any(jets_in(partial(problem.ansatz[field], jet.symbol)) for jet in jets_in(problem.ansatz[field])):
            continue
        terms = [(-1) ** sum(jet.orders) * differentiate(partial(energy, jet.symbol), jet.orders) for jet in jets]
        statements.append(Statement(f"the energy's Euler-Lagrange equation for {name}", sp.Add(*terms)))
        if all(sum(jet.orders) <= 1 for jet in jets):
            statements += _natural(problem, field)
    return statements


def _natural(problem: Problem, field: int) -> list[Statement]:
    """On each free face, and each loaded plane inside, the flux balances the load."""
    held = [*jets_in(*(each.expression for each in problem.conditions)), *pinned_by_ansatz(problem)]
    loads, statements = sp.Add(*(each.expression for each in problem.energies[1:])), []
    for axis, (low, high) in enumerate(problem.domain):
        flux, gap = _flux(problem, field, axis), 1e-11 * (high - low)
        for at in sorted({low, high, *(x for site in sites_in(loads) if (x := site[axis]) is not None)}):
            value = problem.field(field)._replace(site=face(axis, at, problem.dimensions))
            if all((jet.component, jet.site) != (field, value.site) for jet in held):
                before, after = (at_site(flux, face(axis, at + d, problem.dimensions)) for d in (-gap, gap))
                balance = int(at > low) * before - int(at < high) * after + partial(loads, value.symbol)
                where = f"{problem.fields[field]} at {problem.coordinates[axis]} = {at:g}"
                statements.append(Statement(f"the energy's natural condition for {where}", balance))
    return statements
