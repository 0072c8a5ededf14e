"""By how much a supposed solution misses an equation or a condition, judged by the terms' size at each point."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import differentiate, partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.rounding import Rounded, rounded_on_points, where
from pinnsweep.problem.symbols import Jet, jets_in, on_site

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
    low, high = np.array(domain.bounds).T
    on_face = (points == low) | (points == high)
    moving = np.where(on_face.any(axis=1, keepdims=True), on_face, True)
    steps = moving * np.where(points < (low + high) / 2, 1, -1) * domain.lengths
    path = [rounded_on_points([formula], points + share * steps, load)[0] for share in _APPROACH]
    size = np.nanmedian(np.abs(np.append(on_points([formula], domain.survey().points, load), 0)))
    best, settled = Rounded(*np.full((2, len(points)), np.nan)), np.zeros(len(points), bool)
    with np.errstate(all="ignore"):
        for before, here in zip(path, path[1:]):
            change, scale = np.abs(here.value - before.value), size + np.abs(here.value)
            clean = (here.error <= TOLERANCE * scale) | np.isnan(best.value)
            best = where(clean, Rounded(here.value, here.error + change), best)
            settled = np.where(clean, change <= 1e-2 * scale, settled)
    return where(settled, best, np.nan)


def misses(problem: "Problem", expression: sp.Expr, solution: Jets, points: np.ndarray, load: float) -> np.ndarray:
    """Per point: 0 where the expression is as near zero as can be asked, and NaN where it has no value."""
    jets = jets_in(expression)
    known = {jet.symbol: solution(jet, on_site(points, jet.site), load) for jet in jets}
    found = rounded_on_points([expression, *(partial(expression, jet.symbol) for jet in jets)], points, load, known)
    return beyond_slack(problem, expression, found, solution, points, load)


def beyond_slack(
    problem: "Problem", expression: sp.Expr, found: Rounded, solution: Jets, points: np.ndarray, load: float
) -> np.ndarray:
    """`found` holds the expression, then its slope by each of its jets. `solution` tells how large those are."""
    jets, miss = jets_in(expression), np.abs(found.value[0])
    doubtful = np.flatnonzero(miss > found.error[0])
    result = np.where(np.isnan(miss) | np.isinf(miss), np.nan, 0)
    if len(doubtful):
        at, slack = points[doubtful], found.error[0, doubtful]
        data = on_points([expression], at, load, {jet.symbol: np.float64(0) for jet in jets})[0]
        for jet, slope in zip(jets, found.value[1:, doubtful]):
            size = _size(problem, jet, solution, on_site(at, jet.site), load, data == 0)
            slack = slack + np.nan_to_num(TOLERANCE * size * np.abs(slope), nan=0, posinf=0)
        result[doubtful] = np.where(miss[doubtful] > slack, miss[doubtful], 0)
    return result


def _size(
    problem: "Problem", jet: Jet, solution: Jets, points: np.ndarray, load: float, no_data: np.ndarray
) -> np.ndarray:
    """How large a jet is around each point, but no more than in the whole domain. An offset earns nothing."""
    domain, time = Region(problem.domain), problem.structure.time
    everywhere = solution(jet, domain.survey().points, load).value
    everywhere = everywhere[np.isfinite(everywhere)] if np.isfinite(everywhere).any() else np.zeros(1)
    overall = np.abs(everywhere if any(jet.orders) else everywhere - everywhere.mean()).mean()
    here, changes = solution(jet, points, load).value, []
    for step in NEIGHBOURHOOD * np.vstack([np.diag(domain.lengths), -np.diag(domain.lengths)]):
        changes.append(np.abs(solution(jet, np.clip(points + step, *np.array(domain.bounds).T), load).value - here))
    nearby = np.nan_to_num(np.fmax.reduce(changes)) / NEIGHBOURHOOD
    if time and jet.site[time.axis] is not None:
        # What is off at the start may grow with the solution, so the size that it reaches later earns nothing.
        local = np.full(len(points), np.nanmax(nearby + np.abs(here), initial=0))
    else:
        # A zero at a far bound stands for a zero at infinity, and is only met against the solution's bulk.
        local = np.where(no_data & any(value is not None for value in jet.site), overall, nearby + np.abs(here))
    return np.minimum(local, overall)
