"""Puts a numerical solution back into the problem as it was written.

Refinement shows that a solver converges, and not that it solved this problem. What it misread or left out, such as
a condition too many, leaves a residual that stays as the grid is refined.
"""

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.ansatz import Composed
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import switch_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import axes_in, coordinate, jets_in
from pinnsweep.reference.base import Reference, Unsuited, norm
from pinnsweep.reference.posed import all_conditions, onto_faces

MOST_MISS = 1e-2
"""How far off a condition may be, as a rounded value is. It counts as error."""
_STAYS = 10
"""A residual is not the grid's if it is this many times its change from the cruder solution."""


def systematic_miss(solution: Reference) -> float:
    """The largest, as a share of its terms' size. Conditions that the solver says it has replaced are left out."""
    problem, worst = solution.problem, 0.0
    for statement in (*problem.equations, *all_conditions(problem)):
        if statement.key in solution.replaced:
            continue
        for load in dict.fromkeys((problem.loads[0], problem.loads[-1])):
            if (miss := _miss(solution, statement, load)) > MOST_MISS:
                raise Unsuited(f"its solution misses {problem.quoted(statement.key)}, by {miss:.0%}")
            worst = max(worst, miss)
    return max([worst, *(_ansatz_miss(solution, field) for field in problem.ansatz)])


def _ansatz_miss(solution: Reference, field: int) -> float:
    """An ansatz may decide values where no solver looks for them: on part of a wall or, in an energy, inside."""
    problem, formula, load = solution.problem, solution.problem.ansatz[field], solution.problem.loads[-1]
    if formula.is_Symbol or not solution.cruder:
        return 0.0
    value = substitute(formula, {jet.symbol: sp.S.Zero for jet in jets_in(formula)})
    points = onto_faces(problem, problem.boundary.whole.within(problem.domain).survey(1024).points)
    points = points[
        Composed(problem, Statement("ansatz", problem.field(field).symbol), problem.domain).pinned_at(points, load)
    ]
    if problem.energies:
        points = np.vstack([points, _zeros(problem, partial(formula, jets_in(formula)[0].symbol), load)])
    misses = np.abs(solution.evaluate([problem.field(field).symbol - value], points, load)[0])
    misses = np.nan_to_num(np.where(misses > _STAYS * solution.uncertainty(points, load)[field], misses, 0))
    size = max(
        np.ptp(solution.fields(problem.domain.survey().points, load)[field]), 1e-4 * field_scales(problem).sizes[field]
    )
    if misses.max(initial=0) > MOST_MISS * size:
        raise Unsuited(
            f"its solution misses the ansatz at {problem.place_name(points[misses.argmax()])}; state that condition"
        )
    return float(misses.max(initial=0) / size)


def _zeros(problem: Problem, factor: sp.Expr, load: float) -> np.ndarray:
    """Where it changes sign, or turns at zero."""
    tests = [factor, *(partial(factor, coordinate(axis)) for axis in axes_in(factor))]
    found = [points for test in tests for points in switch_points(test, problem.domain, load).values()]
    points = np.vstack([problem.domain.survey().points, *found])
    sizes = np.abs(on_points([factor], points, load)[0])
    return points[sizes < 1e-12 * np.nanmax(sizes)]


def _miss(solution: Reference, statement: Statement, load: float) -> float:
    problem, expression, jets = solution.problem, statement.expression, jets_in(statement.expression)
    points, weights = statement.region(problem.domain, load, *problem.formulas).survey(1024)
    if not len(points) or not solution.cruder:
        return 0.0
    residual, *slopes = solution.evaluate([expression, *(partial(expression, j.symbol) for j in jets)], points, load)
    change = residual - solution.cruder.evaluate([expression], points, load)[0]
    # Only where it says something: a condition may hold on a small part of its face.
    weights = np.where(np.isfinite(change) & np.any(slopes, axis=0), weights, 0)
    miss, change, *responses = np.abs(np.nan_to_num([residual, change, *slopes])) @ weights
    if miss <= _STAYS * change:
        return 0.0
    inside, shares = problem.pieces_of(problem.domain, load).survey(1024)
    plain = [problem.field(jet.component, jet.orders).symbol for jet in jets]
    values, fields = solution.evaluate(plain, inside, load), solution.fields(inside, load)
    # A derivative that is zero throughout is still no smaller than its field's range over the domain.
    ranges = np.maximum(np.ptp(fields, axis=1), 1e-4 * field_scales(problem).sizes)
    least = [ranges[jet.component] / np.prod(problem.domain.lengths**jet.orders) for jet in jets]
    sizes = np.maximum([any(jet.orders) for jet in jets] * norm(values, shares, 1), least)
    return float(miss / (responses @ sizes))
