"""Puts a numerical solution back into the problem as it was written.

Refinement shows that a solver converges, and not that it solved this problem. What it misread or left out, such as
a condition too many, leaves a residual that stays as the grid is refined.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.breakpoints import flips
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.conditions import all_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import switch_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement, Surface
from pinnsweep.problem.stationarity import stationarity
from pinnsweep.problem.symbols import Jet, axes_in, coordinate, jets_in
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.posed import ansatz_on_walls, is_decided, onto_faces, thresholds
from pinnsweep.solution.norms import norm

MOST_MISS = 1e-2
"""How far off a condition may be, as a rounded value is. It counts as error."""
WORST_THRESHOLD_MISS = 0.1
_LINES, _APPROACH = 16, 0.01 * 1.5 ** -np.arange(50)
_STAYS = 10
"""A residual is not the grid's if it is this many times its change from the cruder solution."""


def systematic_miss(solution: Reference) -> float:
    """The largest, as a share of its terms' size. What the solver says it has replaced is left out."""
    problem, worst = solution.problem, 0.0
    across = [each for interface in problem.interfaces for each in interface.conditions]
    stated = (*problem.equations, *across, *stationarity(problem), *all_conditions(problem))
    for statement in (each for each in stated if each.key not in solution.replaced):
        for load in dict.fromkeys((problem.loads[0], problem.loads[-1])):
            rule = statement.region(problem.domain, load, *problem.formulas).survey(1024)
            if (miss := _miss(solution, statement, *rule, load)) > MOST_MISS:
                place = " on an interface" if isinstance(statement.on, Surface) else ""
                raise Unsuited(f"its solution misses {problem.quoted(statement.key)}{place}, by {miss:.0%}")
            worst = max(worst, miss)
    return max(worst, _ansatz_miss(solution), _threshold_miss(solution))


def _threshold_miss(solution: Reference) -> float:
    """Every grid may step over what acts only in a narrow range of the fields, such as a latent heat."""
    problem, load, worst = solution.problem, solution.problem.loads[-1], 0.0
    for statement in (each for each in problem.equations if each.key not in solution.replaced):
        for test, axis in product(thresholds([statement.expression]), problem.domain.axes):
            points, weights = _around_roots(solution, test, axis, load)
            if (miss := _miss(solution, statement, points, weights, load, stays=0)) > WORST_THRESHOLD_MISS:
                raise Unsuited(f"its solution misses {problem.quoted(statement.key)} where a field passes a threshold")
            worst = max(worst, miss)
    return worst


def _around_roots(solution: Reference, test: sp.Expr, axis: int, load: float) -> tuple[np.ndarray, np.ndarray]:
    """Points that close in on each root along some lines, with their shares of the region."""
    domain = solution.problem.domain
    lines = domain.survey().points[:_LINES]

    def placed(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        return np.where(np.arange(lines.shape[1]) == axis, at[:, None], lines[rows])

    grid = np.tile(np.linspace(*domain.interval(axis), 129), (len(lines), 1))
    roots = flips(lambda rows, at: solution.evaluate([test], placed(rows, at), load)[0] > 0, grid)
    rows, offsets = np.nonzero(np.isfinite(roots))[0], np.concatenate([-_APPROACH, _APPROACH[::-1]])
    at = roots[np.isfinite(roots)][:, None] + domain.lengths[axis] * offsets
    points, weights = placed(np.repeat(rows, len(offsets)), at.ravel()), np.tile(np.gradient(offsets), len(rows))
    inside = domain.contains(points)
    return points[inside], weights[inside] / len(lines)


def _ansatz_miss(solution: Reference) -> float:
    """An ansatz may decide values where no solver looks for them: on part of a wall or, in an energy, inside."""
    problem, load, worst = solution.problem, solution.problem.loads[-1], 0.0
    for statement in ansatz_on_walls(problem):
        points = onto_faces(
            problem, statement.region(problem.domain, load, *problem.ansatz.values()).survey(1024).points
        )
        points, (jet, *_) = points[is_decided(problem, statement, points, load)], jets_in(statement.expression)
        formula = problem.ansatz[jet.component]
        inner = _zeros(problem, partial(formula, jets_in(formula)[0].symbol), load) if problem.energies else points[:0]
        for own in (points, inner[:0] if any(jet.orders) else inner):
            if (miss := _miss(solution, statement, own, np.full(len(own), 1 / max(len(own), 1)), load)) > MOST_MISS:
                raise Unsuited(f"its solution misses what the ansatz decides near {problem.place_name(own[0])}")
            worst = max(worst, miss)
    return worst


def _zeros(problem: Problem, factor: sp.Expr, load: float) -> np.ndarray:
    """Where it changes sign, or turns at zero."""
    tests = [factor, *(partial(factor, coordinate(axis)) for axis in axes_in(factor))]
    found = [points for test in tests for points in switch_points(test, problem.domain, load).values()]
    points = np.vstack([problem.domain.survey().points, *found])
    sizes = np.abs(on_points([factor], points, load)[0])
    return points[sizes < 1e-12 * np.nanmax(sizes)]


def _miss(
    solution: Reference,
    statement: Statement,
    points: np.ndarray,
    weights: np.ndarray,
    load: float,
    stays: float = _STAYS,
) -> float:
    problem, expression, jets = solution.problem, statement.expression, jets_in(statement.expression)
    if not len(points) or not solution.cruder or not jets:
        return 0.0
    residual, *slopes = solution.evaluate([expression, *(partial(expression, j.symbol) for j in jets)], points, load)
    change = residual - solution.cruder.evaluate([expression], points, load)[0]
    # Only where it says something: a condition may hold on a small part of its face.
    weights = np.where(np.isfinite(change) & np.any(slopes, axis=0), weights, 0)
    miss, change, *responses = np.abs(np.nan_to_num([residual, change, *slopes])) @ weights
    if miss <= stays * change:
        return 0.0
    inside, shares = problem.pieces_of(problem.domain, load).survey(1024)
    plain = [problem.field(jet.component, jet.orders).symbol for jet in jets]
    values, least = solution.evaluate(plain, inside, load), least_sizes(solution, jets, inside, load)
    sizes = np.maximum([any(jet.orders) for jet in jets] * norm(values, shares, 1), least)
    if not stays:  # The points are where the terms are at their sharpest, and not of their usual size.
        everywhere = np.abs(solution.evaluate([partial(expression, jet.symbol) for jet in jets], inside, load))
        responses = np.median(everywhere, axis=1).tolist()
    return float(miss / (responses @ sizes))


def least_sizes(solution: Reference, jets: Sequence[Jet], points: np.ndarray, load: float) -> np.ndarray:
    """Even a derivative that is zero throughout counts as its field's range, over the domain's lengths."""
    problem = solution.problem
    ranges = np.maximum(np.ptp(solution.fields(points, load), axis=1), 1e-4 * field_scales(problem).sizes)
    return np.array([ranges[jet.component] / np.prod(problem.domain.lengths**jet.orders) for jet in jets])
