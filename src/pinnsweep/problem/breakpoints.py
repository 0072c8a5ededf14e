"""Finds where expressions switch or turn sharply, from their parts rather than by hoping to hit the place.

A part can only hide something near a root or an extreme of a test, a power's base or a function's argument.
Those are found from the inside out, each on a grid that holds the places found for its own parts.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import islice, product

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.cuts import NO_CUTS, Curve, Cuts
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import slope_along, substitute
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Atan2, Elementary, Positional, Power, Select, number
from pinnsweep.problem.symbols import LOAD, axes_in, coordinate, jet_of, nodes

MAX_BREAKPOINTS = 2000
"""Along one coordinate."""
_SCAN, _CURVE_SCAN, _LINES = 8192, 64, 32
STEEP = ("exp", "tanh", "erf", "erfc", "cosh", "sinh", "atan", "asinh")
_LADDER = 3.0 ** -np.arange(5, 27)
"""Distances, as shares of the interval, at which a layer is thin enough to need edges of its own."""

Marks = dict[int, np.ndarray]


def cut(region: Region, expressions: Iterable[sp.Expr], load: float) -> Region:
    """The region, knowing the breakpoints of the expressions."""
    parts, loaded = _watched(tuple(expressions))
    return region.knowing(_cuts(parts, region.frame, load if loaded else 0.0) if parts else NO_CUTS)


def switch_tests(expressions: Iterable[sp.Expr]) -> list[sp.Expr]:
    """What the expressions switch on, as it turns positive."""
    return list({node.args[0]: None for node in nodes(expressions) if isinstance(node, Select | Atan2)})


def flips(holds: Callable[[np.ndarray, np.ndarray], np.ndarray], grid: np.ndarray) -> np.ndarray:
    """Where holds(rows, values) changes along each sorted row of `grid`: [rows, most], padded with NaN."""
    found = holds(np.repeat(np.arange(len(grid)), grid.shape[1]), grid.ravel()).reshape(grid.shape)
    rows, columns = np.nonzero(found[:, :-1] != found[:, 1:])
    left, right, first = grid[rows, columns], grid[rows, columns + 1], found[rows, columns]
    for _ in range(56 if len(rows) else 0):
        middle = (left + right) / 2
        as_left = holds(rows, middle) == first
        left, right = np.where(as_left, middle, left), np.where(as_left, right, middle)
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    result = np.full((len(grid), places.max(initial=-1) + 1), np.nan)
    result[rows, places] = np.where(first, right, left)
    return result


def roots(test: sp.Expr, axis: int, lines: np.ndarray, load: float, grid: np.ndarray) -> np.ndarray:
    """Where `test` changes sign on each line along `axis`, within the span of `grid`: [lines, most]."""

    def values(expressions: list[sp.Expr], rows: np.ndarray | slice, at: np.ndarray | float) -> np.ndarray:
        points = lines[rows].copy()
        points[:, axis] = at
        return on_points(expressions, points, load)

    slope = slope_along(test, axis)
    if _is_quadratic(test, axis):
        # About its extreme, where a small disc's roots would otherwise be lost in rounding.
        offset, rise, bend = values([test, slope, slope_along(slope, axis)], slice(None), 0.0)
        with np.errstate(all="ignore"):
            if slope_along(slope, axis) == 0:
                found = (-offset / rise)[:, None]
            else:
                half = np.sqrt(-2 * values([test], slice(None), -rise / bend)[0] / bend)
                found = (-rise / bend)[:, None] + np.where(half > 0, half, np.nan)[:, None] * [-1, 1]
        return np.where((found >= grid.min()) & (found <= grid.max()), found, np.nan)
    return flips(lambda rows, at: values([test], rows, at)[0] > 0, np.broadcast_to(grid, (len(lines), grid.shape[-1])))


@lru_cache(maxsize=4096)
def _is_quadratic(test: sp.Expr, axis: int) -> bool:
    """Along the axis, or linear there."""
    bend = slope_along(slope_along(test, axis), axis)
    return axis not in axes_in(bend) and (bend == 0 or bend.is_Number) and not switch_tests([test])


def crossings(
    test: sp.Expr, axis: int, interval: tuple[float, float], load: float, lines: np.ndarray, fine: bool = False
) -> np.ndarray:
    """As `roots`, on a grid that holds the roots and extremes of the test's parts on each line."""
    if _is_quadratic(test, axis):
        return roots(test, axis, lines, load, np.array(interval))
    grid = np.tile(
        np.linspace(*interval, (max(_SCAN // len(lines), 256) if fine else _CURVE_SCAN) + 1), (len(lines), 1)
    )
    inner = [_argument(part) for part in _watched((test,))[0] if axis in axes_in(_argument(part))]
    for each in dict.fromkeys([*inner, slope_along(test, axis)]):
        found = np.nan_to_num(roots(each, axis, lines, load, grid), nan=interval[1])
        grid = np.sort(np.hstack([grid, found, _beside(grid, found)]), axis=1)
    return roots(test, axis, lines, load, grid)


def _beside(grid: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Just to either side of each root, since an outer test may hold only between two of them."""
    step = np.maximum(1e-13 * (grid[:, -1:] - grid[:, :1]), 4 * np.spacing(np.abs(found)))
    return np.clip(np.hstack([found - step, found + step]), grid[:, :1], grid[:, -1:])


def _argument(part: sp.Expr) -> sp.Expr:
    return part.args[0]


@lru_cache(maxsize=256)
def _watched(expressions: tuple[sp.Expr, ...]) -> tuple[tuple[sp.Expr, ...], bool]:
    """The parts whose argument depends on coordinates but on no field, inner ones first; and whether on the load."""
    symbols: dict[sp.Expr, frozenset[sp.Symbol]] = {}
    parts, stepped = [], set[sp.Expr]()
    for node in nodes(expressions):
        # What is constant in pieces, as a truth value is, changes only where the tests inside it do.
        if (node.is_Number or node.args) and stepped.issuperset(node.args[isinstance(node, Select) :]):
            stepped.add(node)
        symbols[node] = frozenset([node] if node.is_Symbol else []).union(*(symbols[child] for child in node.args))
        smooth = type(node).__name__ in ("sin", "cos")
        if not smooth and (node.is_Pow or isinstance(node, Select | Atan2 | Power | Elementary)):
            own = symbols[_argument(node)]
            if own - {LOAD} and not any(map(jet_of, own)) and _argument(node) not in stepped:
                parts.append(node)
        elif isinstance(node, Positional) and node.knots:
            parts.append(node)
    return tuple(parts), any(LOAD in symbols[_argument(part)] for part in parts)


@lru_cache(maxsize=256)
def _cuts(parts: tuple[sp.Expr, ...], frame: Region, load: float) -> Cuts:
    free, marks, curves = frame.axes, dict[sp.Expr, Marks](), dict[sp.Expr, Curve]()
    edges: dict[int, list[np.ndarray]] = {axis: [] for axis in free}
    for part in parts:
        if isinstance(part, Positional):
            for axis, (argument, knots) in product(free, zip(part.args, part.knots)):
                if argument == coordinate(axis):
                    edges[axis].append(knots)
            continue
        argument = _argument(part)
        inner = nodes([argument])
        axes = [axis for axis in free if coordinate(axis) in inner]
        own = {axis: _joined(marks[node].get(axis, []) for node in inner if node in marks) for axis in axes}
        extreme, reach = _tilted_extreme(argument, axes, frame, load)
        for axis in axes:
            own[axis] = _joined([own[axis], extreme[:, axis]])
        for axis in axes:
            grid = np.linspace(*frame.interval(axis), _SCAN + 1 if len(axes) == 1 else 257)
            turns = roots(
                slope_along(argument, axis), axis, _lines(own, axis, frame), load, np.union1d(grid, own[axis])
            )
            own[axis] = _joined([own[axis], turns])
        marks[part] = {}
        for axis in axes:
            lines, extents = _lines(own, axis, frame), extreme[:, axis] + [[-1], [1]] * reach[:, axis]
            found = _joined([crossings(argument, axis, frame.interval(axis), load, lines, fine=True), extents])
            marks[part][axis] = _joined([own[axis], found])
            if isinstance(part, Select | Atan2):
                edges[axis].append(found)
            else:
                edges[axis].append(_layers(part, axis, lines, marks[part][axis], frame.interval(axis), load))
        if len(axes) > 1 and isinstance(part, Select | Atan2):
            curves |= _curves(argument, axes, own, frame, load)
    distinct = {axis: _distinct(_joined(found), *frame.interval(axis)) for axis, found in edges.items()}
    if max(map(len, distinct.values()), default=0) > MAX_BREAKPOINTS:
        raise InputError(f"it has more than {MAX_BREAKPOINTS:,} breakpoints along one coordinate")
    landmarks = {axis: _joined([distinct[axis], *(each.get(axis, []) for each in marks.values())]) for axis in free}
    return Cuts({axis: found for axis, found in distinct.items() if len(found)}, landmarks, tuple(curves.values()))


def _tilted_extreme(formula: sp.Expr, axes: list[int], frame: Region, load: float) -> tuple[np.ndarray, np.ndarray]:
    """Where Newton's method finds one that no search along the axes would; and how far from it the formula is zero."""
    none = np.zeros((0, len(frame.lengths)))
    bends = [slope_along(slope_along(formula, a), b) for a in axes for b in axes]
    if all(bend == 0 for i, bend in enumerate(bends) if i % (len(axes) + 1)):
        return none, none
    point, scales = frame.centre[None] + 0.01 * frame.lengths, frame.lengths[axes]
    for _ in range(20):
        value, *rest = on_points([formula, *(slope_along(formula, axis) for axis in axes), *bends], point, load)[:, 0]
        hessian = np.reshape(rest[len(axes) :], (len(axes), -1)) * np.outer(scales, scales)
        if not np.isfinite(rest).all() or np.linalg.cond(hessian) > 1e12:
            return none, none
        step = np.linalg.solve(hessian, rest[: len(axes)] * scales)
        point[0, axes] -= step * scales
        if np.abs(step).max() < 1e-13:
            reach = np.full_like(point, np.nan)
            with np.errstate(all="ignore"):
                reach[0, axes] = scales * np.sqrt(-2 * value * np.diag(np.linalg.inv(hessian)))
            return point, reach
    return none, none


def _curves(test: sp.Expr, axes: list[int], marks: Marks, frame: Region, load: float) -> dict[sp.Expr, Curve]:
    """A test's own and, in three coordinates, its outline as seen along the last: on faces, and where it turns back."""
    found = {test: _curve(test, axes, frame, load)}
    for at in (*frame.interval(axes[-1]), *marks[axes[-1]][:2]) if len(axes) == 3 else ():
        outline = substitute(test, {coordinate(axes[-1]): number(at)})
        found[outline] = _curve(outline, axes[:-1], frame, load)
    return found


def _curve(test: sp.Expr, axes: list[int], frame: Region, load: float) -> Curve:
    return Curve(
        tuple(axes), partial(crossings, test, axes[-1], frame.interval(axes[-1]), load), partial(_values, test, load)
    )


def _values(test: sp.Expr, load: float, points: np.ndarray) -> np.ndarray:
    return on_points([test], points, load)[0]


def _joined(arrays: Iterable[np.ndarray | list[float]]) -> np.ndarray:
    values = np.concatenate([np.zeros(0), *map(np.ravel, arrays)])
    return np.unique(values[np.isfinite(values)])


def _distinct(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Without those that only rounding tells from a neighbour or an end."""
    least = max(1e-14 * (high - low), 8 * np.spacing(max(abs(low), abs(high))))
    return values[(np.diff(values, prepend=low) > least) & (values > low + least) & (values < high - least)]


def _lines(marks: Marks, axis: int, frame: Region) -> np.ndarray:
    """Lines along `axis` on which a curve ends or turns back: on faces, and through the other axes' marks."""
    choices = [
        [*frame.nearest(marks[other][:_LINES, None])[:, other], *frame.interval(other)]
        if other in marks and other != axis
        else frame.interval(other)[:1]
        for other in range(len(frame.lengths))
    ]
    return np.array(list(islice(product(*choices), 4 * _LINES)), float)


def _layers(
    part: sp.Expr, axis: int, lines: np.ndarray, marks: np.ndarray, interval: tuple[float, float], load: float
) -> np.ndarray:
    """Edges that close in on each place where a smooth part changes within a very short distance."""
    peaked = bool(part.is_Pow and part.exp < 0)
    if not peaked and type(part).__name__ not in STEEP:
        return np.zeros(0)
    centres, steps = np.append(marks[:MAX_BREAKPOINTS], interval), (interval[1] - interval[0]) * _LADDER
    at = centres[:, None] + np.concatenate([[0], steps, -steps])
    points = np.repeat(lines, at.size, axis=0)
    points[:, axis] = np.tile(np.clip(at.ravel(), *interval), len(lines))
    values = on_points([_argument(part)], points, load)[0].reshape(len(lines), *at.shape)
    with np.errstate(all="ignore"):
        if peaked:
            values = np.log(np.abs(values))
        change, middle = np.abs(values[..., 1:] - values[..., :1]), values[..., :1]
        # A layer has a middle: it is neither a singularity, nor far out on a function's flat tail.
        alive = np.isfinite(middle) & (peaked | (np.abs(middle) < 40)) & (change[..., -1:] < 1) & np.isfinite(change)
        thin = ((change >= 1) & alive).any(axis=(0, 2))
        return at[:, 1:][thin[:, None] & ((change >= 0.1) & alive).any(axis=0)]
