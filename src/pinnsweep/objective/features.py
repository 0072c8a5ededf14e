"""Inputs beside the coordinates, or in their place. They come from the problem, never from its solution."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Corner, Region
from pinnsweep.geometry.shapes import Ball
from pinnsweep.objective import waves
from pinnsweep.objective.fronts import fronts
from pinnsweep.objective.segments import side_potentials
from pinnsweep.objective.singularities import elliptic_axes, singularities
from pinnsweep.objective.wedges import wedge_modes
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.calculus import slope_along
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import ELEMENTARY, Atan2, Positional, Select, number
from pinnsweep.problem.interfaces import Interface
from pinnsweep.problem.jumps import switch_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.periodicity import is_periodic, repeats
from pinnsweep.problem.solids import squared_distance
from pinnsweep.problem.symbols import LOAD, axes_in, coordinate, depends_on, nodes
from pinnsweep.problem.unknowns import at_starts

MOST_OF_A_KIND = 8
"""More kinks, holes or corners share this many inputs."""


class Inputs(NamedTuple):
    formulas: tuple[sp.Expr, ...] = ()
    """Each runs from about -1 to 1 on the region."""
    periodic: tuple[int, ...] = ()
    """Coordinates that reach the network through the formulas alone, so that it meets their pairs of conditions."""


@lru_cache(maxsize=64)
def features(problem: Problem, region: Region, kind: str) -> Inputs:
    if kind == "none":
        return Inputs()
    local = _local(problem, region)
    periodic = tuple(
        axis
        for axis in range(problem.dimensions)
        if is_periodic(problem, region, axis) and repeats(list(local), problem, axis)
    )
    found = [waves.turning(axis, 1, region) for axis in periodic]
    if kind == "fourier" or problem.dimensions > 1:  # On a line, a plain network forms many waves at little cost.
        found += waves.in_the_data(problem, region)
    if kind == "fourier":
        found += waves.octaves(problem, region, periodic)
    load, starts = problem.largest_load, _shared(fronts(problem, region, periodic))
    points = region.probes() if starts else np.zeros(0)
    starts = [_normalised(each, points, load) for each in starts]
    starts = [each for each in starts if all(repeats([each], problem, axis) for axis in periodic)]
    harmonics = waves.pairs(waves.distinct(waves.fitting(found, region, periodic)), region)
    return Inputs(tuple(map(at_starts, (*local, *starts, *harmonics))), periodic)


@lru_cache(maxsize=64)
def _local(problem: Problem, region: Region) -> tuple[sp.Expr, ...]:
    """For what a smooth network cannot form: kinks, and fields near holes and corners."""
    load, elliptic = problem.largest_load, elliptic_axes(problem)
    kinks = _shared(
        [
            kink
            for interface in problem.interfaces
            for kink in side_potentials(problem, interface, elliptic) or _kinks(interface, region, problem.loads)
        ]
    )
    holes = [_hole(ball) for ball in region.holes() if len(ball.axes) > 1 and set(ball.axes) <= set(elliptic)]
    singular = singularities(problem, region)
    corners = [_corner(corner, power, problem.domain) for corner, power in singular if power]
    angles = [_polar(corner, problem.domain)[1] for corner, power in singular if not power]
    others = [
        *_shared(holes),
        *_shared(angles),
        *_shared(wedge_modes(problem, elliptic)),
        *(each for kind in zip(*corners) for each in _shared(list(kind))),
    ]
    if not kinks and not others:
        return ()
    points = cut(region, kinks, load).survey(2048).points
    # Two kinks close together differ by little, and that difference is what the network needs.
    basis = [sp.S.One, *(_normalised(coordinate(axis), points, load) for axis in range(problem.dimensions))]
    for kink in kinks:
        *known, own = on_points([*basis, kink], points, load)
        shares = np.linalg.lstsq(np.array(known).T, own)[0]
        if np.ptp(own - shares @ known) > 1e-9 * np.ptp(own):
            rest = kink - sp.Add(*(number(float(f"{share:.12g}")) * each for share, each in zip(shares, basis)))
            basis.append(_normalised(rest, points, load))
    return (*basis[1 + problem.dimensions :], *(_normalised(each, points, load) for each in others))


def _shared(formulas: list[sp.Expr]) -> list[sp.Expr]:
    formulas = list(dict.fromkeys(formulas))
    return [sp.Add(*formulas[i::MOST_OF_A_KIND]) for i in range(min(len(formulas), MOST_OF_A_KIND))]


def _normalised(formula: sp.Expr, points: np.ndarray, load: float) -> sp.Expr:
    values = on_points([formula], points, load)[0]
    half = float(f"{np.ptp(values) / 2:.3g}")
    return (formula - number(half * round((values.min() + values.max()) / 2 / half, 2))) / number(half)


def _kinks(interface: Interface, region: Region, loads: tuple[float, ...]) -> list[sp.Expr]:
    """Zero on one side, and on the other a power of a smooth measure of the distance. A curve adds a smooth one."""
    test, order = interface.test, interface.order
    moving = depends_on([test], LOAD)
    places = [switch_points(test, region, load) for load in (loads if moving else loads[-1:])]
    if not any(len(points) for by_axis in places for points in by_axis.values()):
        return []
    (axis, *more), load = axes_in(test), max(loads, key=abs)
    if not more and not moving:
        levels = [coordinate(axis) - number(at) for at in np.unique(places[0][axis][:, axis])]
    elif any(isinstance(node, Select | Atan2 | Positional) for node in nodes([test])):
        return []  # No condition would hold its own kinks in check, and a checkpoint's features hold no table.
    else:
        levels = [_without_root(test)]
    found = []
    for level in levels:
        points, weights = cut(region, [Select(level, 1, 0)], load).survey()
        values = on_points([level], points, load)[0]
        side = 1 if (values > 0) @ weights <= 0.5 else -1  # The smaller one, on which it stays local.
        scaled = side * level / number(float(f"{max(side * values) if max(side * values) > 0 else 1:.3g}"))
        if any(axes_in(slope_along(level, each)) for each in axes_in(level)):
            # Outside, as round a hole. An input that is zero there would let the network hide a sink at the centre.
            found.append(Select(side * level, 0, ELEMENTARY["log"](1 + Select(side * level, 0, -scaled)) ** order))
            found.append(ELEMENTARY["asinh"](1 - scaled))
        else:
            found.append(Select(side * level, scaled**order, 0))
    return found


def _without_root(test: sp.Expr) -> sp.Expr:
    """sqrt(x^2 + y^2) - r has a cone at its centre, and x^2 + y^2 - r^2 has the same zeros without one."""
    constant, rest = test.as_coeff_Add()
    factor, root = rest.as_coeff_Mul()
    return root.base - (constant / factor) ** 2 if root.is_Pow and root.exp == sp.S.Half else test


def _hole(ball: Ball) -> sp.Expr:
    """The field of a source at its centre."""
    square = squared_distance(ball) / number(ball.radius**2)
    return ELEMENTARY["log"](square) if len(ball.axes) == 2 else square ** sp.Rational(2 - len(ball.axes), 2)


def _corner(corner: Corner, power: float, domain: Region) -> tuple[sp.Expr, sp.Expr]:
    """The two harmonic functions that go as r^power."""
    square, angle = _polar(corner, domain)
    size, angle = square ** number(power / 2), number(power) * angle
    return size * ELEMENTARY["cos"](angle), size * ELEMENTARY["sin"](angle)


def _polar(corner: Corner, domain: Region) -> tuple[sp.Expr, sp.Expr]:
    """The squared distance, and the angle. Its branch cut lies in the sector that is missing."""
    middle, length = corner.start + corner.opening / 2, number(float(domain.lengths[list(corner.axes)].max()))
    cos, sin = number(math.cos(middle)), number(math.sin(middle))
    x, y = ((coordinate(axis) - number(at)) / length for axis, at in zip(corner.axes, corner.point))
    real, imaginary = cos * x + sin * y, cos * y - sin * x
    if not corner.clear:  # z / (z + d) is negative only on the d nearest the corner.
        depth = number(_clear_depth(corner, middle, domain)) / length
        square = (real + depth) ** 2 + imaginary**2
        real, imaginary = (real * (real + depth) + imaginary**2) / square, imaginary * depth / square
    return real**2 + imaginary**2, Atan2(imaginary, real)


def _clear_depth(corner: Corner, middle: float, domain: Region) -> float:
    """Half the way from a corner across the hole that it belongs to."""
    axes = list(corner.axes)
    distances = np.linalg.norm(domain.lengths[axes]) * np.geomspace(1e-7, 1, 2000)
    points = np.tile(domain.centre, (len(distances), 1))
    points[:, axes] = corner.point - distances[:, None] * [math.cos(middle), math.sin(middle)]
    return float(distances[np.argmax(np.append(domain.contains(points)[:-1], True))] / 2)
