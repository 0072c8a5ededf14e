"""Inputs for what is sharp at the start: where diffusing data jump or bend, and a stiff system's first moments."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Ball
from pinnsweep.geometry.sites import face
from pinnsweep.objective.balance import field_balance, field_scales
from pinnsweep.problem.calculus import partial, slope_along, unplaced, with_fields
from pinnsweep.problem.conditions import given_at_start, side_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import ELEMENTARY, absolute, number
from pinnsweep.problem.jumps import jumps
from pinnsweep.problem.model import Problem
from pinnsweep.problem.solids import squared_distance
from pinnsweep.problem.statement import Edge
from pinnsweep.problem.structure import Time
from pinnsweep.problem.symbols import along, coordinate, jets_in

STIFF = 300
"""The fastest rate of decay, times the duration, from which time gets a logarithmic input."""
MISMATCH = 1e-6
"""Of the data's own size: less is taken for rounded constants."""
MOST_PLANES = 8
"""Along one axis. More places are those of a curve."""


class Front(NamedTuple):
    distance: sp.Expr
    """Signed, and smooth."""
    points: np.ndarray
    axis: int
    """One that crosses it."""
    order: int
    """0 where the value jumps, and 1 where the slope does."""
    factor: sp.Expr = sp.S.One


def fronts(problem: Problem, region: Region, periodic: tuple[int, ...]) -> list[sp.Expr]:
    start = problem.start_in(region)
    if not start or start != problem.structure.time:
        return []
    since, duration = coordinate(start.axis) - number(start.start), region.lengths[start.axis]
    # At the start itself, its slope must be the one inside.
    elapsed = absolute(-since if start.start == region.interval(start.axis)[0] else since)
    found = []
    if (rate := float(f"{field_balance(problem).decay:.2g}")) * duration > STIFF:
        found.append(ELEMENTARY["log"](1 + number(rate) * elapsed))
    orders, at_start = problem.structure.orders, region.at(face(*start, problem.dimensions))
    initial = given_at_start(problem, start.axis, start.start, orders[:, start.axis].tolist())
    values = {field: formula for (field, order), formula in initial.items() if orders[field, start.axis] == 1}
    for field, formula in values.items():
        axes = [axis for axis in at_start.axes if orders[field, axis] == 2]
        places = [
            *(front for axis in axes for front in _in_the_data(problem, at_start, formula, axis)),
            *(front for axis in axes if axis in periodic for front in _on_the_seam(problem, at_start, formula, axis)),
            *_on_walls(problem, at_start, values, field, [axis for axis in axes if axis not in periodic]),
        ]
        for front in places:
            if diffusivity := _diffusivity(problem, start, field, front):
                # A trace of width, so that the start itself has values.
                found.append(_spread(_repeated(front, region, periodic), diffusivity * (elapsed + 1e-24 * duration)))
    return list(dict.fromkeys(found))


def _spread(front: Front, age: sp.Expr) -> sp.Expr:
    """The heat equation's solution from sign(s), or from |s|. `age` is the diffusivity times the time."""
    width = (4 * age) ** sp.S.Half
    step = ELEMENTARY["erf"](front.distance / width)
    if front.order == 0:
        return front.factor * step
    return front.distance * step + width * ELEMENTARY["exp"](-((front.distance / width) ** 2)) / math.sqrt(math.pi)


def _repeated(front: Front, region: Region, periodic: tuple[int, ...]) -> Front:
    """Round a periodic axis the distance changes sign in each period, and so must the factor on an odd profile."""
    if front.axis not in periodic:
        return front
    rate = number(math.pi / region.lengths[front.axis])
    angle = rate * front.distance
    return front._replace(distance=ELEMENTARY["sin"](angle) / rate, factor=ELEMENTARY["cos"](angle))


def _in_the_data(problem: Problem, at_start: Region, formula: sp.Expr, axis: int) -> Iterator[Front]:
    for order, changing in enumerate((formula, slope_along(formula, axis))):
        for _, points in jumps(changing, axis, at_start, problem.loads[-1:]):
            places = np.array([float(f"{each:.14g}") for each in points[:, axis]])
            for place in np.unique(places) if len(np.unique(places)) <= MOST_PLANES else ():
                yield Front(coordinate(axis) - number(place), points[places == place], axis, order)


def _on_the_seam(problem: Problem, at_start: Region, formula: sp.Expr, axis: int) -> Iterator[Front]:
    inside, ends = at_start.survey().points, at_start.interval(axis)
    sides = [np.where(np.arange(problem.dimensions) == axis, end, inside) for end in ends]
    for order, changing in enumerate((formula, slope_along(formula, axis))):
        anywhere, low, high = (on_points([changing], points, problem.loads[-1])[0] for points in (inside, *sides))
        if (np.abs(high - low) > MISMATCH * np.abs(anywhere).max()).any():
            yield Front(coordinate(axis) - number(ends[0]), sides[0], axis, order)


def _on_walls(
    problem: Problem, at_start: Region, values: dict[int, sp.Expr], field: int, axes: list[int]
) -> Iterator[Front]:
    """Where the initial values break a condition on a face or a round wall."""
    load, scales = problem.loads[-1], field_scales(problem)
    for condition in side_conditions(problem):
        jets = jets_in(expression := unplaced(condition.expression))
        if len(condition.sites) > 1 or {jet.component for jet in jets} != {field}:
            continue
        own = condition.bare_region(at_start)
        walls = [
            (coordinate(axis) - number(end), axis, at_start.at(face(axis, end, problem.dimensions)))
            for axis in axes
            for end in problem.domain.interval(axis)
            if end in at_start.interval(axis)
        ]
        for ball in condition.on.shapes if isinstance(condition.on, Edge) else ():
            if isinstance(ball, Ball) and set(ball.axes) <= set(axes):
                distance = (squared_distance(ball) - number(ball.radius**2)) / number(2 * ball.radius)
                walls.append((distance, ball.axes[0], own.on([ball])))
        parts = [with_fields(each, values) for each in (expression, *(partial(expression, j.symbol) for j in jets))]
        sizes = scales.sizes[field] * np.array([np.prod(scales.wavenumbers**jet.orders) for jet in jets])
        for distance, axis, wall in walls:
            points = wall.survey(64).points
            points = points[own.contains(points)]
            missed, *slopes = np.abs(on_points(parts, points, load))
            if (broken := missed > MISMATCH * (sizes @ np.array(slopes))).any():
                yield Front(distance, points[broken], axis, min(1, max(sum(jet.orders) for jet in jets)))


def _diffusivity(problem: Problem, start: Time, field: int, front: Front) -> float:
    """Across the front, at the fields' usual values; 0 where nothing diffuses."""
    rate = problem.field(field, along(start.axis, problem.dimensions))
    bend = problem.field(field, along(front.axis, problem.dimensions, 2))
    points = front.points + 1e-9 * problem.domain.inward(front.points)
    for equation in (each.expression for each in problem.equations if {rate, bend} <= {*jets_in(each.expression)}):
        levels = field_scales(problem).levels
        state = {j.symbol: np.float64(0 if any(j.orders) else levels[j.component]) for j in jets_in(equation)}
        slopes = on_points([partial(equation, jet.symbol) for jet in (rate, bend)], points, problem.loads[-1], state)
        with np.errstate(all="ignore"):
            found = abs(float(np.median(slopes[1] / slopes[0])))
        return found if math.isfinite(found) else 0.0
    return 0.0
