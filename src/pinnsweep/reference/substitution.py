"""Substitutes a supposed solution into the problem."""

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, excerpt
from pinnsweep.objective.quadrature import probe
from pinnsweep.problem.calculus import at_site, differentiate, partial
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.symbols import Jet, along, jets_in, on_site
from pinnsweep.reference.base import Reference


def require_solution(solution: Reference, key: str, tolerance: float) -> None:
    problem = solution.problem
    inside = probe(problem.domain, count=256)
    for load in {problem.loads[0], problem.loads[-1]}:
        if not np.isfinite(solution.fields(inside, load)).all():
            raise InputError(f"{key}: it has no finite value in part of the domain")
        for statement in [*problem.equations, *problem.conditions, *_stationarity(problem)]:
            expression = statement.expression
            jets = jets_in(expression)
            points = on_site(inside, jets[0].site) if jets else inside
            misses = np.abs(solution.evaluate([expression], points, load)[0])
            # The yardstick is how much each jet contributes anywhere in the domain: at a face, all may be 0.
            slopes = solution.evaluate([partial(expression, jet.symbol) for jet in jets], points, load)
            anywhere = [jet._replace(site=(None,) * problem.dimensions) for jet in jets]
            sizes = np.abs(solution.evaluate([jet.symbol for jet in anywhere], inside, load)).mean(axis=1)
            floors = [_rounding(solution, jet, inside, load) for jet in anywhere]
            with np.errstate(invalid="ignore"):
                failed = misses > (tolerance * sizes + floors) @ np.abs(slopes)
            if failed.any():
                worst = int(np.argmax(np.where(failed, misses, 0)))
                where = ", ".join(f"{name} = {value:.4g}" for name, value in zip(problem.coordinates, points[worst]))
                raise InputError(
                    f"{key}: it does not satisfy {_quoted(problem, statement.key)}: "
                    f"off by {misses[worst]:.3g} at {where}"
                )


def _rounding(solution: Reference, jet: Jet, points: np.ndarray, load: float) -> float:
    """What rounding leaves of a derivative that is zero."""
    lengths = np.diff(solution.problem.domain)[:, 0]
    return 1e-11 * np.abs(solution.fields(points, load)[jet.component]).mean() / np.prod(lengths**jet.orders)


def _quoted(problem: Problem, key: str) -> str:
    name, bracket, index = key.rstrip("]").partition("[")
    return f"{key}, {excerpt(problem.source[name][int(index)])}" if bracket else key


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
    energy, statements = problem.energies[0].expression, []
    held = {jet.site for each in problem.conditions for jet in jets_in(each.expression) if jet.component == field}
    for axis, bounds in enumerate(problem.domain):
        flux = partial(energy, problem.field(field, along(axis, problem.dimensions)).symbol)
        for sign, bound in zip((-1, 1), bounds):
            site = tuple(bound if other == axis else None for other in range(problem.dimensions))
            value = problem.field(field)._replace(site=site).symbol
            if site not in held and problem.ansatz[field].is_Symbol:
                balance = sign * at_site(flux, site) + sum(partial(e.expression, value) for e in problem.energies[1:])
                face = f"{problem.coordinates[axis]} = {bound:g}"
                statements.append(
                    Statement(f"the energy's natural condition for {problem.fields[field]} at {face}", balance)
                )
    return statements
