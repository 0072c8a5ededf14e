"""Substitutes a supposed solution into the problem."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import at_site, differentiate, partial, with_fields
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import number
from pinnsweep.problem.jumps import jumps, loads_for
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.substitution import Jets, misses
from pinnsweep.problem.symbols import along, face, jets_in, sites_in
from pinnsweep.problem.wellposed import differentiated


def require_solution(problem: Problem, solution: Jets, equations: Sequence[Statement], key: str) -> None:
    """It must satisfy `equations`, the conditions and the ansatz, at every load, in every piece and near each face."""
    pinned = [Statement("the ansatz", jet.symbol - value) for jet, value in problem.structure.pinned.items()]
    statements = [*equations, *problem.conditions, *(each for each in pinned if jets_in(each.expression))]
    for load in loads_for([*(each.expression for each in statements), *problem.exact.values()], problem.loads):
        inside = problem.region(problem.domain, load).probes()
        for field, name in enumerate(problem.fields):
            if not (finite := np.isfinite(solution(problem.field(field), inside, load).value)).all():
                place = problem.place_name(inside[np.argmin(finite)]) + problem.load_phrase(load)
                raise InputError(f"{key}: {name} has no finite value at {place}")
        for statement in statements:
            site = next(iter(sites_in(statement.expression)), (None,) * problem.dimensions)
            on_face = site.count(None) < len(site)
            points = problem.region(problem.domain, load, at=site).probes() if on_face else inside
            found = misses(problem, statement.expression, solution, points, load)
            # A derivative may overflow at a few points, where the solution is as good as constant.
            if (found > 0).any() or np.isnan(found).mean() > 0.5:
                worst = int(np.argmax(np.nan_to_num(found)))
                cause = f"off by {found[worst]:.3g}" if found[worst] > 0 else "it has no finite value"
                raise InputError(
                    f"{key}: it does not satisfy {problem.quoted(statement.key)}: "
                    f"{cause} at {problem.place_name(points[worst])}{problem.load_phrase(load)}"
                )


def require_regular(problem: Problem) -> None:
    """What substitution cannot see in a closed form: poles, jumps and kinks."""
    for formula in problem.exact.values():
        for load in loads_for([formula], problem.loads):
            _require_no_pole(problem, formula, load)
    stated = sites_in(*(statement.expression for statement in problem.conditions + problem.energies))
    survey = Region(problem.domain).survey().points
    for name, axis, expression in _must_be_continuous(problem):
        formula, (low, high) = with_fields(expression, problem.exact), problem.domain[axis]
        if name in problem.fields:  # Beside an offset, a jump would look small.
            formula -= number(np.median(on_points([formula], survey, problem.loads[-1])))
        for at in jumps(formula, axis, problem.domain, problem.loads):
            loaded = any(abs(at - (s[axis] or 0)) < 1e-8 * (high - low) for s in stated if s[axis] is not None)
            if not (loaded and problem.energies and name.startswith("the flux")):
                where = f"{problem.coordinates[axis]} = {at:.6g}"
                raise InputError(f"exact: {name} jumps at {where}, so it does not solve the problem there")


def _require_no_pole(problem: Problem, formula: sp.Expr, load: float) -> None:
    """Close in on the largest value. At a pole it goes on growing; at a narrow peak it levels off."""
    region, (low, high) = problem.region(problem.domain, load), np.array(problem.domain).T
    points = region.survey(4096).points
    offsets = 2 * np.random.default_rng(0).random((1024, len(low))) - 1
    level, peaks = np.nanmedian(on_points([formula], points, load)), []
    for zoom in range(1, 7):
        sizes = np.nan_to_num(np.abs(on_points([formula], points, load)[0] - level), posinf=1e300)
        peak = points[np.argmax(sizes)]
        peaks.append(sizes.max())
        margin = 1e-14 * (high - low) + np.spacing(np.maximum(np.abs(low), np.abs(high)))
        points = np.clip(np.vstack([peak, peak + offsets * (high - low) / 100**zoom]), low + margin, high - margin)
    if peaks[-1] > 100 * peaks[1] > 1e-8 * abs(level) and (peaks[-1] > 10 * peaks[-4] or peaks[-1] == 1e300):
        raise InputError(f"exact: it has a pole near {problem.place_name(peak)}; shorten the domain")


def _must_be_continuous(problem: Problem) -> list[tuple[str, int, sp.Expr]]:
    """Whatever the problem differentiates: a name, the axis, and the expression."""
    found = [(problem.derivative_name(j.component, j.orders), axis, j.symbol) for j, axis in differentiated(problem)]
    if problem.energies and all(sum(jet.orders) <= 1 for jet in jets_in(problem.energies[0].expression)):
        for field, name in enumerate(problem.fields):
            found += [(f"the flux of {name}", axis, _flux(problem, field, axis)) for axis in range(problem.dimensions)]
    return found


def _flux(problem: Problem, field: int, axis: int) -> sp.Expr:
    return partial(problem.energies[0].expression, problem.field(field, along(axis, problem.dimensions)).symbol)


def stationarity(problem: Problem) -> list[Statement]:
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
    held = [*jets_in(*(each.expression for each in problem.conditions)), *problem.structure.pinned]
    loads, statements = sp.Add(*(each.expression for each in problem.energies[1:])), []
    for axis, (low, high) in enumerate(problem.domain):
        flux, gap = _flux(problem, field, axis), max(1e-11 * (high - low), 4 * np.spacing(max(abs(low), abs(high))))
        for at in sorted({low, high, *(x for site in sites_in(loads) if (x := site[axis]) is not None)}):
            value = problem.field(field)._replace(site=face(axis, at, problem.dimensions))
            if all((jet.component, jet.site) != (field, value.site) for jet in held):
                before, after = (at_site(flux, face(axis, float(at + d), problem.dimensions)) for d in (-gap, gap))
                balance = (before if at > low else 0) - (after if at < high else 0) + partial(loads, value.symbol)
                where = f"{problem.fields[field]} at {problem.coordinates[axis]} = {at:g}"
                statements.append(Statement(f"the energy's natural condition for {where}", balance))
    return statements
