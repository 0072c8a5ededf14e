"""Puts a numerical solution back into the problem as it was written.

Refinement shows that a solver converges, and not that it solved this problem. What it misread or left out, such as
a condition too many, leaves a residual that stays as the grid is refined.
"""

import numpy as np

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import jets_in
from pinnsweep.reference.base import Reference, Unsuited, norm
from pinnsweep.reference.posed import all_conditions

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
    return worst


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
