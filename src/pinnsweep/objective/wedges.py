"""Where materials meet in a corner, a scalar field goes as r^p f(angle), with p no whole number.

In each wedge f is a sinusoid, and f and k f' pass unchanged into the next.
With the right p, a full turn brings them back.
"""

import math
from functools import reduce
from itertools import combinations

import numpy as np
import sympy as sp

from pinnsweep.objective.segments import line_of
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import ELEMENTARY, Atan2, Select, number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import along, coordinate, jets_in

_POWERS = np.linspace(0.0203, 1.6, 317)
"""Among which roots are bracketed. Higher ones are smooth enough for the network."""


def wedge_modes(problem: Problem, axes: list[int]) -> list[sp.Expr]:
    """For one field, with an isotropic coefficient, in a plane."""
    if len(axes) != 2 or len(problem.fields) > 1:
        return []
    lines = list(filter(None, (line_of(problem, each.test, *axes) for each in problem.interfaces if each.order == 1)))
    length, rays = problem.domain.lengths[axes].max(), dict[tuple[float, ...], set[float]]()
    for (a, m), (b, n) in combinations(lines, 2):
        if abs(np.linalg.det([m, n])) > 1e-9:
            vertex = tuple(np.round(np.linalg.solve([m, n], [a @ m, b @ n]) / length, 13) * length)
            angles = [math.atan2(s * x, -s * y) % math.tau for x, y in (m, n) for s in (-1, 1)]
            rays.setdefault(vertex, set()).update(round(angle, 13) for angle in angles)
    if not rays:
        return []
    starts = [np.array(sorted(angles)) for angles in rays.values()]
    middles = np.concatenate([each + np.diff(each, append=each[0] + math.tau) / 2 for each in starts])
    counts, points = list(map(len, starts)), np.tile(problem.domain.centre, (len(middles), 1))
    points[:, axes] = np.repeat([*rays], counts, axis=0) + 1e-7 * length * np.c_[np.cos(middles), np.sin(middles)]
    found = []
    for vertex, own, k in zip(rays, starts, np.split(_coefficients(problem, axes, points), np.cumsum(counts))):
        if k.all() and len(changes := np.flatnonzero(np.abs(k / np.roll(k, 1) - 1) > 1e-3)):
            x, y = ((coordinate(axis) - number(at)) / number(length) for axis, at in zip(axes, vertex))
            found += _modes(x, y, own[changes], k[changes] / k.max())
    return found


def _coefficients(problem: Problem, axes: list[int], points: np.ndarray) -> np.ndarray:
    """0 outside the region, and where the material is not isotropic."""
    expression, formulas = problem.governing[0].expression, []
    for axis in axes:
        jet = problem.field(0, along(axis, problem.dimensions, 2 if problem.equations else 1)).symbol
        formulas.append(partial(expression, jet) if problem.equations else partial(partial(expression, jet), jet))
    state = {jet.symbol: np.float64(1) for jet in jets_in(*formulas)}
    one, other = np.abs(on_points(formulas, points, problem.largest_load, state))
    return np.where(problem.domain.contains(points) & np.isclose(one, other, rtol=1e-6, atol=0), one, 0)


def _modes(x: sp.Expr, y: sp.Expr, starts: np.ndarray, k: np.ndarray) -> list[sp.Expr]:
    from scipy.optimize import brentq

    widths = np.diff(starts, append=starts[0] + math.tau)

    def steps(power: float) -> list[np.ndarray]:
        """Across each wedge, for (f, k f' / p)."""
        cos, sin = np.cos(power * widths), np.sin(power * widths)
        return [np.array([[c, s / each], [-s * each, c]]) for c, s, each in zip(cos, sin, k)]

    def turn(power: float) -> np.ndarray:
        return reduce(lambda done, step: step @ done, steps(power))

    def miss(power: float) -> float:
        return np.trace(turn(power)) - 2

    cos, sin = number(math.cos(starts[0])), number(math.sin(starts[0]))
    angle, found = math.pi + Atan2(sin * x - cos * y, -cos * x - sin * y), []
    for i in np.flatnonzero(np.diff(np.sign([miss(power) for power in _POWERS]))):
        power = brentq(miss, *_POWERS[i : i + 2], xtol=1e-14)
        state, shape = np.linalg.svd(turn(power) - np.eye(2))[2][-1], sp.S.Zero
        for start, each, step in zip(starts - starts[0], k, steps(power)):
            phase = number(power) * (angle - number(start))
            own = number(state[0]) * ELEMENTARY["cos"](phase) + number(state[1] / each) * ELEMENTARY["sin"](phase)
            state, shape = step @ state, Select(angle - number(start), own, shape) if start else own
        found.append((x**2 + y**2) ** number(power / 2) * shape)
    return found
