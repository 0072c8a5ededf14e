"""By how much a supposed solution misses an equation or a condition, judged by the terms' size at each point."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import differentiate, partial
from pinnsweep.problem.evaluate import on_points, points_at
from pinnsweep.problem.integrals import integral_values
from pinnsweep.problem.rounding import Rounded, rounded_on_points, where
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import Jet, integrals_in, jets_in

if TYPE_CHECKING:
    from pinnsweep.problem.model import Problem

TOLERANCE = 1e-7
"""Of the terms' size. It lets a constant be typed to eight digits."""
NEIGHBOURHOOD = 0.01
_APPROACH = 10.0 ** -np.arange(2, 15)

Jets = Callable[[Jet, np.ndarray, float], Rounded]
"""A solution's value of a jet, at points [n, coordinates] and a load."""


def closed_form(formulas: Mapping[int, sp.Expr], domain: Region) -> Jets:
    """Where a formula has no value, as sin(r)/r has none at 0, its limit from inside stands in."""

    def values(jet: Jet, points: np.ndarray, load: float) -> Rounded:
        formula = differentiate(formulas[jet.component], jet.orders)
        found = rounded_on_points([formula], points, load)[0]
        if (missing := ~np.isfinite(found.value)).any():
            limit = _limit(formula, points[missing], load, domain)
            found.value[missing], found.error[missing] = limit.value, limit.error
        return found

    return values


def _limit(formula: sp.Expr, points: np.ndarray, load: float, domain: Region) -> Rounded:
    """The value at the closest approach that rounding has not spoilt. NaN where the values do not settle."""
    path = [rounded_on_points([formula], points + share * domain.inward(points), load)[0] for share in _APPROACH]
    size = np.nanquantile(np.abs(np.append(on_points([formula], domain.survey().points, load), 0)), 0.9)
    best, settled, last = Rounded(*np.full((2, len(points)), np.nan)), np.zeros(len(points), bool), 0
    with np.errstate(all="ignore"):
        for before, here in zip(path, path[1:]):
            change, scale = np.abs(here.value - before.value), size + np.abs(here.value)
            clean = (here.error <= np.fmax(TOLERANCE * scale, change / 100)) | np.isnan(best.value)
            clean &= here.error <= 1e-3 * scale
            best = where(clean, Rounded(here.value, here.error + change), best)
            settled, last = np.where(clean, (change <= 1e-2 * scale) | (change < last / 2), settled), change
    return where(settled, best, np.nan)


def misses(problem: "Problem", statement: Statement, solution: Jets, points: np.ndarray, load: float) -> np.ndarray:
    """Per point: 0 where the expression is as near zero as can be asked, and NaN where it has no value."""
    expression, jets = statement.expression, jets_in(statement.expression)
    known = _known(problem, expression, solution, points, load)
    found = rounded_on_points([expression, *(partial(expression, jet.symbol) for jet in jets)], points, load, known)
    return beyond_slack(problem, statement, found, solution, points, load)


def _known(
    problem: "Problem", expression: sp.Expr, solution: Jets, points: np.ndarray, load: float
) -> dict[sp.Symbol, Rounded]:
    def values(integrand: sp.Expr, nodes: np.ndarray) -> np.ndarray:
        return rounded_on_points([integrand], nodes, load, _known(problem, integrand, solution, nodes, load)).value[0]

    known = {jet.symbol: solution(jet, points_at(jet.place, points, load), load) for jet in jets_in(expression)}
    for integral in integrals_in(expression):
        value, size = integral_values(problem, integral, points, load, values)
        known[integral.symbol] = Rounded(value, 10 * TOLERANCE * size)
    return known


def beyond_slack(
    problem: "Problem", statement: Statement, found: Rounded, solution: Jets, points: np.ndarray, load: float
) -> np.ndarray:
    """`found` holds the expression, then its slope by each of its jets. `solution` tells how large those are."""
    jets, miss = jets_in(statement.expression), np.abs(found.value[0])
    doubtful = np.flatnonzero(miss > found.error[0])
    result = np.where(np.isnan(miss) | np.isinf(miss), np.nan, 0)
    if len(doubtful):
        at, slack = points[doubtful], found.error[0, doubtful]
        data = on_points([statement.expression], at, load, {jet.symbol: np.float64(0) for jet in jets})[0]
        for jet, slope in zip(jets, found.value[1:, doubtful]):
            is_far = (data == 0) & (not statement.is_interior)
            there = points_at(jet.place, at, load)
            allowed = TOLERANCE * _size(problem, jet, solution, there, load, is_far)
            if jet.shift:  # It is taken beside an interface, and changes on the way there.
                allowed += np.abs(solution(jet, at + 100 * (there - at), load).value - solution(jet, there, load).value)
            slack = slack + np.nan_to_num(allowed * np.abs(slope), nan=0, posinf=0)
        result[doubtful] = np.where(miss[doubtful] > slack, miss[doubtful], 0)
    return result


def _size(
    problem: "Problem", jet: Jet, solution: Jets, points: np.ndarray, load: float, is_far: np.ndarray
) -> np.ndarray:
    """How large a jet is around each point, but no more than in the whole domain. An offset earns nothing."""
    domain, time = problem.domain, problem.structure.time
    everywhere = solution(jet, problem.pieces_of(domain, load).survey().points, load).value
    everywhere = everywhere[np.isfinite(everywhere)] if np.isfinite(everywhere).any() else np.zeros(1)
    overall = np.abs(everywhere if any(jet.orders) else everywhere - everywhere.mean()).mean()
    here, changes = solution(jet, points, load).value, []
    for step in NEIGHBOURHOOD * np.vstack([np.diag(domain.lengths), -np.diag(domain.lengths)]):
        changes.append(np.abs(solution(jet, domain.nearest(points + step), load).value - here))
    local = np.nan_to_num(np.fmax.reduce(changes)) / NEIGHBOURHOOD + np.abs(here)
    if time and jet.site[time.axis] is not None:
        # What is off at the start may grow as the solution does, and that growth earns nothing.
        local = np.full(len(points), np.nanmax(local, initial=overall / _growth(problem, solution, load)))
    else:
        # A zero at a far bound stands for a zero at infinity, and is only met against the solution's bulk.
        local = np.where(is_far, overall, local)
    return np.minimum(local, overall)


def _growth(problem: "Problem", solution: Jets, load: float) -> float:
    """The most by which the equations' terms without a derivative in space may magnify a change at the start."""
    assert problem.structure.time
    axis, start = problem.structure.time
    points, rate = problem.pieces_of(problem.domain, load).survey().points, 0.0
    for equation in (each.expression for each in problem.equations):
        known = {jet.symbol: solution(jet, points, load).value for jet in jets_in(equation)}
        jets = [jet for jet in jets_in(equation) if sum(jet.orders) == jet.orders[axis]]
        slopes = dict(zip(jets, on_points([partial(equation, jet.symbol) for jet in jets], points, load, known)))
        lead = max(jets, key=lambda jet: jet.orders[axis], default=None)
        for jet in (jet for jet in jets if lead and jet.orders[axis] < lead.orders[axis]):
            assert lead
            with np.errstate(all="ignore"):
                ratio = -slopes[jet] / slopes[lead]
            # Only a field's own term, forward in time, is sure to damp when its sign says so.
            is_signed = jet.component == lead.component and start == problem.domain.interval(axis)[0]
            largest = np.nanmax(ratio if is_signed and lead.orders[axis] <= 2 else np.abs(ratio), initial=0)
            rate = max(rate, largest ** (1 / (lead.orders[axis] - jet.orders[axis])))
    return float(np.exp(min(rate * problem.domain.lengths[axis], 700)))
