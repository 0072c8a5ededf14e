"""Finds where expressions jump."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.problem.breakpoints import crossings, cut, flips, switch_tests
from pinnsweep.problem.calculus import slope_along
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.functions import Select
from pinnsweep.problem.rounding import Rounded, rounded_on_points
from pinnsweep.problem.symbols import LOAD, axes_in, depends_on, jets_in, nodes

TYPED_DIGITS = 1e-6
"""A smaller jump, as a share of the values around it, is put down to constants that were typed to a few digits."""
_OFFSETS = (1e-13, 1e-9, 1e-2)
_BRANCHED = ("tan", "atan", "asin", "acos")


def loads_for(expressions: Sequence[sp.Expr], loads: Sequence[float]) -> list[float]:
    """Those at which the expressions differ."""
    return list(dict.fromkeys(loads)) if depends_on(expressions, LOAD) else [loads[-1]]


def switch_points(
    test: sp.Expr, region: Region, load: float, around: Sequence[sp.Expr] = (), count: int = 64, seed: int = 0
) -> dict[int, np.ndarray]:
    """By axis: points [n, coordinates] within the region at which a test on the coordinates flips along that axis.

    They lie on about `count` lines, which pass through every piece of the formulas `around` too.
    """
    frame, found = cut(region.frame, [Select(test, 1, 0), *around], load), {}
    count = min(max(count, 4 * frame.pieces), 2048) if frame.dimensions > 1 else 1
    lines = frame.scatter(np.random.default_rng(seed).random((count, frame.dimensions))).points
    for axis in (axes := axes_in(test)):
        at = crossings(test, axis, frame.interval(axis), load, lines[: 1 if len(axes) == 1 else None], len(axes) == 1)
        points = np.repeat(lines, at.shape[1], axis=0)
        points[:, axis] = np.broadcast_to(at, (len(lines), at.shape[1])).ravel()
        found[axis] = _within(points[~np.isnan(points[:, axis])], axis, region)
    return found


def _within(points: np.ndarray, axis: int, region: Region) -> np.ndarray:
    """Those that have the region on every side."""
    sides = [side for each in {axis, *region.axes} for side in beside(points, each, region, 1e-8)]
    return points[np.all([region.contains(side) for side in sides], axis=0)]


def beside(points: np.ndarray, axis: int, region: Region, share: float) -> list[np.ndarray]:
    """The points moved back and forth along `axis`, by a share of the domain or by what rounding can tell."""
    step = np.maximum(share * region.lengths[axis], 8 * np.spacing(np.abs(points[:, axis])))
    return [points + sign * step[:, None] * np.eye(points.shape[1])[axis] for sign in (-1, 1)]


def _sides(
    expression: sp.Expr, points: np.ndarray, axis: int, region: Region, load: float, shares: Sequence[float]
) -> list[list[Rounded]]:
    moved = [region.nearest(side) for share in shares for side in beside(points, axis, region, share)]
    values = rounded_on_points([expression], np.concatenate(moved), load, arbitrary(jets_in(expression)))[0]
    sides = [values[i * len(points) : (i + 1) * len(points)] for i in range(len(moved))]
    return [sides[i : i + 2] for i in range(0, len(sides), 2)]


def jumps_at(expression: sp.Expr, points: np.ndarray, axis: int, region: Region, load: float) -> np.ndarray:
    """Per point: whether the expression jumps there along `axis`."""
    return _apart(_sides(expression, points, axis, region, load, _OFFSETS))


def _apart(pairs: list[list[Rounded]]) -> np.ndarray:
    """From the values on both sides at three distances, the least first: does their gap stay as the sides close in?"""
    with np.errstate(all="ignore"):
        nearest, near, _ = (after + -1.0 * before for before, after in pairs)
        size = np.fmax.reduce([np.abs(side.value) for pair in pairs for side in pair])
        gap = np.abs(nearest.value)
        return (gap > nearest.error) & (gap > np.abs(near.value) / 2) & (gap > TYPED_DIGITS * size)


def flips_at(test: sp.Expr, points: np.ndarray, axis: int, region: Region, load: float, share: float) -> np.ndarray:
    before, after = (on_points([test], side, load)[0] > 0 for side in beside(points, axis, region, share))
    return before != after


def jumps(expression: sp.Expr, axis: int, region: Region, loads: Sequence[float]) -> Iterator[tuple[float, np.ndarray]]:
    """Per load at which there are any: points [n, coordinates] where the expression is not continuous along `axis`."""
    tests = [test for test in switch_tests([expression]) if axis in axes_in(test) and not jets_in(test)]
    for load in loads_for([expression], loads):
        found = [switch_points(test, region, load, [expression])[axis] for test in tests]
        found = [points[jumps_at(expression, points, axis, region, load)] for points in found]
        if len(points := np.concatenate([*found, hidden_jumps(expression, axis, region, load)])):
            yield load, points


def hidden_jumps(expression: sp.Expr, axis: int, region: Region, load: float) -> np.ndarray:
    """Those that no test announces, as in atan(tan(x)) or x/sqrt(x^2): where the slope does not explain the rise."""
    branched = [
        node
        for node in nodes([expression])
        if type(node).__name__ in _BRANCHED or (node.is_Pow and not node.exp.is_Integer)
    ]
    if not any(axis in axes_in(node) and not jets_in(node) for node in branched):
        return np.zeros((0, len(region.lengths)))
    frame, state = region.frame, arbitrary(jets_in(expression))
    formulas = [expression, slope_along(expression, axis)]
    lines = frame.survey().points[: 1 if frame.dimensions == 1 else 12]

    def defects(at: np.ndarray) -> np.ndarray:
        points = np.repeat(lines, at[0].size, axis=0)
        points[:, axis] = at.ravel()
        values, slopes = on_points(formulas, points, load, state).reshape(2, *at.shape)
        with np.errstate(all="ignore"):
            return np.nan_to_num(np.abs(np.diff(values) - np.diff(at) * (slopes[..., 1:] + slopes[..., :-1]) / 2))

    low, high = frame.interval(axis)
    grid = low + (high - low) * (np.arange(1024) + 0.382) / 1023.8
    worst = np.argsort(defects(np.tile(grid, (len(lines), 1))))[:, -6:]
    left, right = grid[worst], grid[worst + 1]
    for _ in range(12):
        at = left[..., None] + (right - left)[..., None] * np.linspace(0, 1, 14)
        best = defects(at).argmax(axis=-1)[..., None]
        left, right = (np.take_along_axis(at, best + i, -1)[..., 0] for i in (0, 1))
    points = np.repeat(lines, left.shape[1], axis=0)
    points[:, axis] = left.ravel()
    points = _within(points, axis, region)
    closest, *pairs = _sides(expression, points, axis, region, load, (1e-13, 1e-7, 1e-5, 1e-2))
    with np.errstate(all="ignore"):
        least, small, large = (after + -1.0 * before for before, after in (closest, *pairs[:2]))
        is_layer = np.abs(least.value) + least.error < np.abs(small.value) / 2
        found = _apart(pairs) & ~is_layer & (np.abs(small.value) < 2 * np.abs(large.value))
    for test in switch_tests([expression]):
        if not jets_in(test):
            found &= ~flips_at(test, points, axis, region, load, 1e-7)
    return points[found]


def jumps_with_a_field(expression: sp.Expr, region: Region, load: float) -> bool:
    """Whether it jumps as some field passes a threshold, as sign(u) does and abs(u) does not."""
    points = region.survey().points[:16]
    state = arbitrary(jets_in(expression), len(points))
    sizes = 10.0 ** np.arange(-30, 30, 0.25)
    grid = np.tile(np.concatenate([-sizes[::-1], sizes]), (len(points), 1))

    def along(test: sp.Expr, symbol: sp.Symbol) -> bool:
        def known(rows: np.ndarray, values: np.ndarray) -> dict[sp.Symbol, np.ndarray]:
            return {other: each[rows] for other, each in state.items()} | {symbol: values}

        found = flips(lambda rows, x: on_points([test], points[rows], load, known(rows, x))[0] > 0, grid)
        rows, at = np.nonzero(np.isfinite(found))[0], found[np.isfinite(found)]
        steps = [share * np.maximum(np.abs(at), sizes[0]) * np.array([[-1], [1]]) for share in _OFFSETS]
        pairs = [
            [rounded_on_points([expression], points[rows], load, known(rows, x))[0] for x in at + s] for s in steps
        ]
        return bool(_apart(pairs).any())

    return any(along(test, jet.symbol) for test in switch_tests([expression]) for jet in jets_in(test))
