"""Finds where a boundary has fewer conditions than its equations take.

The solutions that a bare hole or gap lets in are singular, and in many coordinates they are of high degree. Among the
polynomials that can be afforded, such a problem would seem to have one solution.
"""

import numpy as np

from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import along
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.polynomial.basis import Basis, Polynomial
from pinnsweep.reference.posed import distinct_loads, is_degenerate, onto_faces, slopes_at


def require_conditions_on_walls(problem: Problem) -> None:
    """Half the order across the wall, rounded down, except along time and where the equations degenerate."""
    structure, domain = problem.structure, problem.domain
    halves = np.array([index.freedom // 2 if index else 0 for index in structure.indices])
    halves[[structure.time.axis] if structure.time else []] = 0
    for load in distinct_loads(problem):
        walls = cut(problem.boundary.whole.within(domain), [each.expression for each in problem.conditions], load)
        points = onto_faces(problem, walls.survey(2048).points)
        normals = walls.normals(points)
        across = np.abs(normals).argmax(axis=1)
        given = _stated(problem, points, load) + _pinned(problem, points, across, load)
        for i in np.flatnonzero((given < halves[across]) & ~is_degenerate(problem, points, load))[:1]:
            raise Unsuited(
                f"it needs {halves[across[i]]} condition(s) on the boundary at {problem.place_name(points[i])}, "
                f"and finds {given[i]}"
            )
        _require_values_unless_convex(problem, points, normals, load)


def _require_values_unless_convex(problem: Problem, points: np.ndarray, normals: np.ndarray, load: float) -> None:
    """A flow may circle a hole, and parts that do not touch may each have a level. No polynomial can do either."""
    structure, some = problem.structure, slice(None, None, 1 + len(points) // 256)
    beyond = np.einsum("ik,ijk->ij", normals[some], points - points[some, None]).max(axis=1)
    if np.all(beyond < 1e-6 * np.abs(normals[some]) @ problem.domain.lengths):
        return
    if structure.time and problem.dimensions > 1 and structure.orders[:, structure.time.axis].all():
        return
    if structure.orders.min() < 2 or not _stated(problem, points, load, highest=0).all():
        raise Unsuited("it needs a convex region, or else equations of second order with values on every wall")


def _stated(problem: Problem, points: np.ndarray, load: float, highest: float = np.inf) -> np.ndarray:
    """How many conditions hold at each point. Only those count that have a derivative of at most that order."""
    count = np.zeros(len(points), int)
    for term in (each for each in loss_terms(problem, problem.domain) if each.role == "condition"):
        regions = [term.bare_region(problem.domain, load), *map(problem.domain.at, term.sites[1:])]
        slopes = slopes_at(term, points, load)[[sum(jet.orders) <= highest for jet in term.unknowns]]
        count += np.any([each.contains(points) for each in regions], axis=0) & slopes.any(axis=0)
    return count


def _pinned(problem: Problem, points: np.ndarray, across: np.ndarray, load: float) -> np.ndarray:
    """How many of the fields and their derivatives across the wall are the same for any two sets of outputs."""
    count, inside = np.zeros(len(points), int), problem.domain.survey(64).points
    shape = 2, len(problem.loads), problem.outputs, Basis(problem.domain, 3, True).size
    one, other = (
        Polynomial(problem, {"degree": np.array([3]), "coefficients": each})
        for each in np.random.default_rng(0).uniform(0, 1, shape)
    )
    for (field, axis), highest in np.ndenumerate(problem.structure.orders * bool(problem.source.ansatz)):
        for jet in (problem.field(field, along(axis, problem.dimensions, order)) for order in range(highest)):
            there, within = (np.abs(one.jet(jet, at, load) - other.jet(jet, at, load)) for at in (points, inside))
            count += (across == axis) & (there <= 1e-9 * within.max())
    return count
