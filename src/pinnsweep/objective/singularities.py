"""Points of a plane boundary at which the gradient is infinite: inner corners, and where a held edge ends."""

import math
from collections.abc import Iterator

import numpy as np

from pinnsweep.geometry.region import Corner, Region
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in

WEAKEST = 0.87
"""A power of the distance above this is too nearly smooth to count."""
_LOOKS = 1024
"""Per diagonal of the domain, at which straight edges are searched."""


def singularities(problem: Problem, region: Region, axes: list[int]) -> list[tuple[Corner, float]]:
    """Each with the power of the distance that the solution goes as. `axes` are those in which it is elliptic."""
    found = []
    for corner in (each for each in region.corners() if set(each.axes) <= set(axes)):
        angles = corner.start + np.array([0, corner.opening])
        step = 1e-5 * region.lengths[list(corner.axes)].min() * np.column_stack([np.cos(angles), np.sin(angles)])
        one, other = _held(problem, corner.axes, corner.point + step).T
        found += [(corner, math.pi / corner.opening)] + [(corner, math.pi / corner.opening / 2)] * any(one != other)
    if len(axes) == 2:
        found += [(end, 0.5) for end in _ends_of_held_edges(problem, (axes[0], axes[1]))]
    return [(corner, power) for corner, power in found if power < WEAKEST]


def _held(problem: Problem, axes: tuple[int, int], places: np.ndarray) -> np.ndarray:
    """[fields, places]: whether a condition prescribes the field's value at places on the boundary in a plane."""
    points = np.tile(problem.domain.centre, (len(places), 1))
    points[:, axes] = places
    held = np.zeros((len(problem.fields), len(points)), bool)
    for condition in problem.conditions:
        if len(jets := jets_in(condition.expression)) == 1 and not any((jet := jets[0]).orders):
            slope = partial(condition.expression, jet.symbol)
            acts = on_points([slope], points, problem.loads[-1], {jet.symbol: np.ones(len(points))})[0] != 0
            acts[acts] = condition.bare_region(problem.domain).contains(points[acts])
            held[jet.component] |= acts
    return held


def _ends_of_held_edges(problem: Problem, axes: tuple[int, int]) -> Iterator[Corner]:
    """Along straight walls."""
    domain = problem.domain
    diagonal = np.linalg.norm(domain.lengths[list(axes)])
    for line in domain.outline(axes[0], axes[1], domain.centre):
        spans = np.diff(line, axis=0)
        counts = (_LOOKS * np.linalg.norm(spans, axis=1) / diagonal).astype(int)
        for start, span, count in zip(line[:-1][counts > 16], spans[counts > 16], counts[counts > 16]):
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
