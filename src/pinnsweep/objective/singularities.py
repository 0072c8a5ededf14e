"""Points of a plane boundary at which the gradient is infinite: inner corners, and where a held value ends or jumps."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pinnsweep.geometry.region import Corner, Region
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in

WEAKEST = 0.87
"""A power of the distance above this is too nearly smooth to count."""
TAPER_RADIUS = 0.25
"""As a share of the domain's shorter side."""
_LOOKS = 1024
"""Per diagonal of the domain, at which straight edges are searched."""


def elliptic_axes(problem: Problem) -> list[int]:
    return np.flatnonzero(problem.structure.orders.max(axis=0) >= (1 if problem.energies else 2)).tolist()


@lru_cache(maxsize=64)
def singularities(problem: Problem, region: Region) -> list[tuple[Corner, float]]:
    """Each with the power of the distance that the solution goes as: 0 at a jump."""
    axes, found = elliptic_axes(problem), []
    for corner in (each for each in region.corners() if set(each.axes) <= set(axes)):
        angles = corner.start + np.array([0, corner.opening])
        step = 1e-5 * region.lengths[list(corner.axes)].min() * np.column_stack([np.cos(angles), np.sin(angles)])
        one, other = _held(problem, corner.axes, corner.point + step).T
        found.append((corner, math.pi / corner.opening))
        if any(one != other):  # Held on one side only.
            found.append((corner, math.pi / corner.opening / 2))
    if len(axes) == 2:
        found += [(end, 0.5) for end in _ends_of_held_edges(problem, (axes[0], axes[1]))]
        if problem.equations and not (problem.structure.time and problem.structure.time.axis in axes):
            found += [(jump, 0.0) for jump in _jumps_of_held_values(problem, (axes[0], axes[1]))]
    return [(corner, power) for corner, power in found if power < WEAKEST]


def taper(problem: Problem, region: Region) -> Callable[[np.ndarray], np.ndarray] | None:
    """A weight that vanishes as the squared distance at each of them, where no residual has a finite mean square."""
    if not (corners := [corner for corner, _ in singularities(problem, region)]):
        return None
    from scipy.spatial import KDTree

    planes = {corner.axes for corner in corners}
    trees = {axes: KDTree([each.point for each in corners if each.axes == axes]) for axes in sorted(planes)}
    radius = TAPER_RADIUS * min(problem.domain.lengths[list(axes)].min() for axes in planes)

    def weights(points: np.ndarray) -> np.ndarray:
        squares = np.min([tree.query(points[:, axes])[0] for axes, tree in trees.items()], axis=0) ** 2
        return squares / (squares + radius**2)

    return weights


def _held(problem: Problem, axes: tuple[int, int], places: np.ndarray) -> np.ndarray:
    return ~np.isnan(_held_values(problem, axes, places))


def _held_values(problem: Problem, axes: tuple[int, int], places: np.ndarray) -> np.ndarray:
    """[fields, places]: what the conditions prescribe at places on the boundary in a plane, or NaN."""
    points = np.tile(problem.domain.centre, (len(places), 1))
    points[:, axes] = places
    held = np.full((len(problem.fields), len(points)), np.nan)
    for condition in problem.conditions:
        if len(jets := jets_in(condition.expression)) == 1 and not any((jet := jets[0]).orders):
            formulas = [condition.expression, partial(condition.expression, jet.symbol)]
            miss, slope = on_points(formulas, points, problem.loads[-1], {jet.symbol: np.ones(len(points))})
            acts = slope != 0
            acts[acts] = condition.bare_region(problem.domain).contains(points[acts])
            held[jet.component, acts] = np.nan_to_num(1 - miss[acts] / slope[acts])
    return held


def _jumps_of_held_values(problem: Problem, axes: tuple[int, int]) -> Iterator[Corner]:
    """Where straight walls meet, and where a condition switches along one."""
    domain, load = problem.domain, problem.loads[-1]
    regions = [each.region(domain, load) for each in problem.conditions]
    marks = [np.concatenate([[], *(each.cuts.edges.get(axis, []) for each in regions)]) for axis in axes]
    walls = []
    for start, span, _ in _straight_walls(domain, axes):
        with np.errstate(all="ignore"):
            shares = np.concatenate([(at - origin) / step for at, origin, step in zip(marks, start, span)])
        shares = np.unique(np.round([0, 1, *shares[(shares > 0) & (shares < 1)]], 13))
        walls += [(start + low * span, (high - low) * span) for low, high in pairwise(shares)]
    if not walls:
        return
    (starts, spans), size = np.array(walls).swapaxes(0, 1), domain.lengths[list(axes)].max()
    begins, middles, ends = (_held_values(problem, axes, starts + share * spans) for share in (1e-7, 0.5, 1 - 1e-7))
    ranges = np.nan_to_num(np.fmax.reduce(values := np.hstack([begins, middles, ends]), 1) - np.fmin.reduce(values, 1))
    least = np.maximum(1e-3 * ranges, 1e-6 * field_scales(problem).sizes)
    arriving = {tuple(np.round((start + span) / size, 9)): i for i, (start, span) in enumerate(walls)}
    for after, (start, span) in enumerate(walls):
        before = arriving.get(tuple(np.round(start / size, 9)))
        if before is not None and (np.abs(begins[:, after] - ends[:, before]) > least).any():
            angle, (x, y) = math.atan2(span[1], span[0]), (float(f"{each:.12g}") for each in start)
            opening = (math.atan2(-spans[before, 1], -spans[before, 0]) - angle) % (2 * math.pi)
            yield Corner(axes, (x, y), angle, opening, not domain.solid)


def _straight_walls(domain: Region, axes: tuple[int, int]) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Each one's start, its span, and at how many places to look."""
    diagonal = np.linalg.norm(domain.lengths[list(axes)])
    for line in domain.outline(axes[0], axes[1], domain.centre):
        spans = np.diff(line, axis=0)
        counts = (_LOOKS * np.linalg.norm(spans, axis=1) / diagonal).astype(int)
        yield from zip(line[:-1][counts > 16], spans[counts > 16], counts[counts > 16].tolist())


def _ends_of_held_edges(problem: Problem, axes: tuple[int, int]) -> Iterator[Corner]:
    domain = problem.domain
    for start, span, count in _straight_walls(domain, axes):
        places = start + (np.arange(count)[:, None] + 0.5) / count * span
        held = _held(problem, axes, places)
        for i in np.flatnonzero((held[:, 1:] != held[:, :-1]).any(axis=0)):
            ends = places[i : i + 2]
            for _ in range(4):
                between = np.linspace(ends[0], ends[1], 512)
                last = np.flatnonzero((_held(problem, axes, between[:-1]) == held[:, [i]]).all(axis=0))[-1]
                ends = between[last : last + 2]
            x, y = (float(f"{each:.12g}") for each in ends[0])
            yield Corner(axes, (x, y), math.atan2(span[1], span[0]), math.pi, not domain.solid)
