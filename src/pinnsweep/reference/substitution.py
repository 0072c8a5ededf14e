"""Substitutes a supposed solution into the problem."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.interfaces import surfaces_in
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.rounding import rounded_on_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.substitution import Jets, misses
from pinnsweep.problem.symbols import axes_in, jets_in, nodes
from pinnsweep.problem.wellposed import stray_jumps


def require_solution(problem: Problem, solution: Jets, equations: Sequence[Statement], key: str) -> None:
    """It must satisfy `equations`, the conditions and the ansatz, at every load, in every piece and near each face."""
    pinned = [Statement("the ansatz", jet.symbol - value) for jet, value in problem.structure.pinned.items()]
    across = [
        Statement(f"the interface condition of {each.key}".replace("[", " ").rstrip("]"), each.expression, each.on)
        for interface in problem.interfaces
        for each in interface.conditions
    ]
    statements = [
        *equations,
        *problem.conditions,
        *problem.constraints,
        *across,
        *(each for each in pinned if jets_in(each.expression)),
    ]
    for load in loads_for([*(each.expression for each in statements), *problem.exact.values()], problem.loads):
        inside = _on_one_side(problem, problem.pieces_of(problem.domain, load).probes(), load)
        for field, name in enumerate(problem.fields):
            if not (finite := np.isfinite(solution(problem.field(field), inside, load).value)).all():
                place = problem.place_name(inside[np.argmin(finite)]) + problem.load_phrase(load)
                raise InputError(f"{key}: {name} has no finite value at {place}")
        for statement in statements:
            points = (
                inside if statement.is_interior else statement.region(problem.domain, load, *problem.formulas).probes()
            )
            found = misses(problem, statement, solution, points, load) if len(points) else np.zeros(1)
            # A derivative may overflow at a few points, where the solution is as good as constant.
            if (found > 0).any() or np.isnan(found).mean() > 0.5:
                worst = int(np.argmax(np.nan_to_num(found)))
                cause = f"off by {found[worst]:.3g}" if found[worst] > 0 else "it has no finite value"
                raise InputError(
                    f"{key}: it does not satisfy {problem.quoted(statement.key)}: "
                    f"{cause} at {problem.place_name(points[worst])}{problem.load_phrase(load)}"
                )


def _on_one_side(problem: Problem, points: np.ndarray, load: float) -> np.ndarray:
    """Without those that rounding may put on either side of a curve that is written in two ways."""
    curves = [test for test in surfaces_in([*problem.formulas]) if len(axes_in(test)) > 1]
    return points[~rounded_on_points(curves, points, load).is_zero.any(axis=0)] if len(curves) > 1 else points


def require_regular(problem: Problem) -> None:
    """What substitution cannot see in a closed form: poles, jumps and kinks."""
    for formula in filter(_may_have_a_pole, problem.exact.values()):
        for load in loads_for([formula], problem.loads):
            _require_no_pole(problem, formula, load)
    for name, place in stray_jumps(problem, problem.exact):
        raise InputError(f"exact: {name} jumps at {place}, so it does not solve the problem there")


def _may_have_a_pole(formula: sp.Expr) -> bool:
    unbounded = ("tan", "log", "atanh", "Power")
    return any(type(node).__name__ in unbounded or (node.is_Pow and node.exp < 0) for node in nodes([formula]))


def _require_no_pole(problem: Problem, formula: sp.Expr, load: float) -> None:
    """Close in on the largest value. At a pole it goes on growing; at a narrow peak it levels off."""
    domain, offsets = problem.domain, 2 * np.random.default_rng(0).random((1024, problem.dimensions)) - 1
    region = problem.pieces_of(domain, load)
    points = region.survey(4096).points
    level, peaks = np.nanmedian(on_points([formula], points, load)), []
    for zoom in range(1, 7):
        sizes = np.nan_to_num(np.abs(on_points([formula], points, load)[0] - level), posinf=1e300)
        peak = points[np.argmax(sizes)]
        peaks.append(sizes.max())
        points = np.vstack([peak, peak + offsets * domain.lengths / 100**zoom])
        points = points[domain.contains(points) & (domain.distance(points) == 0)]
    steps = np.diff(peaks)
    is_steep = peaks[-1] > 100 * peaks[1] > 1e-8 * abs(level) and peaks[-1] > 10 * peaks[-4]
    # A logarithm grows by as much at each step. On the boundary that may be meant, as at a corner.
    is_slow = steps[2:].sum() > max(0.2 * peaks[0], 0.5 * steps[:2].sum()) and steps[-2:].sum() > 0.1 * steps.sum()
    around = peak + 1e-6 * offsets * domain.lengths
    if is_steep or (is_slow and domain.contains(around).all() and problem.structure.orders.any()):
        raise InputError(f"exact: it has a pole near {problem.place_name(peak)}; leave that place out of the domain")
