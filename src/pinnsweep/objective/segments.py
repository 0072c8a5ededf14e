"""The sides of a source in a plane: straight interfaces across which something jumps on a part of their line only."""

from functools import lru_cache
from itertools import groupby

import numpy as np
import sympy as sp

from pinnsweep.problem.calculus import slope_along
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.functions import ELEMENTARY, Atan2, number
from pinnsweep.problem.interfaces import Interface
from pinnsweep.problem.jumps import TYPED_DIGITS
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import axes_in, coordinate, jets_in


def side_potentials(problem: Problem, interface: Interface, axes: list[int]) -> list[sp.Expr]:
    """Per side, a formula with the interface's kink on that side alone. None if it jumps along the whole line."""
    if len(axes) != 2 or interface.order < 2 or (line := line_of(problem, interface.test, *axes)) is None:
        return []
    (origin, normal), domain = line, problem.domain
    tangent, diagonal = np.array([-normal[1], normal[0]]), float(np.linalg.norm(domain.lengths[axes]))
    others = filter(None, (line_of(problem, each.test, *axes) for each in problem.interfaces))
    crossings = [(at - origin) @ n / (tangent @ n) for at, n in others if abs(tangent @ n) > 1e-9]
    walls = [(at - origin[i]) / tangent[i] for i in (0, 1) if tangent[i] for at in domain.interval(axes[i])]
    ends = np.unique(np.clip([*crossings, *walls], -diagonal, diagonal))
    ends = ends[np.diff(ends, prepend=-np.inf) > 1e-8 * diagonal]
    middles = np.tile(domain.centre, (len(ends) - 1, 1))
    middles[:, axes] = origin + np.outer((ends[1:] + ends[:-1]) / 2, tangent)
    step = np.zeros(problem.dimensions)
    step[axes] = 1e-9 * diagonal * normal
    signs, inside = _jump_signs(problem, middles, step), domain.contains(middles)
    if signs[inside].all():
        return []
    x, y = (coordinate(axis) - number(at) for axis, at in zip(axes, origin))
    along, across = ((number(a) * x + number(b) * y) / number(diagonal) for a, b in (tangent, normal))
    found = []
    for sign, run in groupby(range(len(signs)), lambda i: signs[i] * inside[i]):
        if sign:
            pieces = list(run)
            first, last = ends[[pieces[0], pieces[-1] + 1]] / diagonal
            potential = _single_layer(along - number(first), along - number(last), across)
            found.append(int(sign) * across ** (interface.order - 1) * potential)
    return found


@lru_cache(maxsize=256)
def line_of(problem: Problem, test: sp.Expr, *axes: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Its point nearest the domain's centre, and its unit normal."""
    slopes = [slope_along(test, axis) for axis in axes]
    if test.free_symbols != set(map(coordinate, axes_in(test))) or not set(axes_in(test)) <= set(axes):
        return None
    if not all(slope.is_Number for slope in slopes) or not any(slopes):
        return None
    gradient, centre = np.array(slopes, float), problem.domain.centre
    origin = centre[list(axes)] - on_points([test], centre[None])[0, 0] * gradient / (gradient @ gradient)
    return origin, gradient / np.linalg.norm(gradient)


def _jump_signs(problem: Problem, points: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Of the equations or the energy, for some state of the fields; 0 where they are continuous."""
    formulas = [each.expression for each in problem.governing]
    state = arbitrary(jets_in(*formulas))
    before, after = (on_points(formulas, points + s * step, problem.largest_load, state) for s in (-1, 1))
    jumps = np.where(np.abs(after - before) > TYPED_DIGITS * (np.abs(after) + np.abs(before)), after - before, 0)
    return np.sign(jumps.sum(axis=0))


def _single_layer(first: sp.Expr, last: sp.Expr, across: sp.Expr) -> sp.Expr:
    """The integral of log r along a segment, from the distances along it to its ends and the one across it."""
    one, other = (each * ELEMENTARY["log"](each**2 + across**2 + 1e-40) / 2 for each in (first, last))
    return one - other + across * Atan2(across * (first - last), across**2 + first * last)
