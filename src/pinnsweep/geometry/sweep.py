"""Where a plane that sweeps through a solid in three axes meets a change: between those, its section is smooth.

Each surface cuts the plane in a line or a circle. The section changes where a surface begins or ends, where two
touch (the roots of a quartic), and where three meet in a point.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import solids, stretches, strokes
from pinnsweep.geometry.ranges import between, overlapping
from pinnsweep.geometry.roots import sign_changes
from pinnsweep.geometry.shapes import Ball, Polygon, Shape


class _Surfaces(NamedTuple):
    """At x: the circle about `origin` whose radius is the half chord h; or else the line through
    origin + (slope (x - middle) + branch h) normal. Here h² = radius² - curving (x - middle)²."""

    box: np.ndarray
    origin: np.ndarray
    normal: np.ndarray
    middle: np.ndarray
    slope: np.ndarray
    radius: np.ndarray
    curving: np.ndarray
    branch: np.ndarray

    def rows(self, index: np.ndarray | int) -> "_Surfaces":
        return _Surfaces(*(column[index] for column in self))

    def at(self, x: np.ndarray) -> np.ndarray:
        half = np.sqrt(np.maximum(self.radius**2 - self.curving * (x - self.middle) ** 2, 0))
        origin = self.origin + (self.slope * (x - self.middle) + self.branch * half)[:, None] * self.normal
        radius = np.where(self.normal.any(axis=1), 0, np.maximum(half, 1e-100))
        return np.column_stack([origin, strokes.left_of(self.normal), radius, np.zeros((len(x), 2))])


def slabs(
    shapes: Sequence[Shape],
    axes: Sequence[int],
    window: np.ndarray,
    tolerance: float,
    matters: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The changes along the first of three axes, and stretches between them.

    matters(points [n, 3]) is false where there is no material near.
    """
    box = window[list(axes)]
    frame = solids.shapes_in(solids.block(zip(axes, box)))
    rows = [row for shape in [*frame, *shapes] for row in _surfaces(shape, list(axes), box, tolerance)]
    surfaces = _Surfaces(*(np.array(column, float) for column in zip(*rows)))
    pairs = np.column_stack(overlapping(surfaces.box[..., 0], surfaces.box[..., 1]))

    def seen(pair: np.ndarray, x: np.ndarray, slack: float) -> np.ndarray:
        """Whether the pair of surfaces meet at x in a point that counts."""
        points = _meetings(surfaces, pair, x, slack)
        found = _in_boxes(surfaces, pair, points, slack)
        found[found] = matters(points[found])
        return found[0] | found[1]

    touching = np.reshape([_touching(surfaces.rows(i), surfaces.rows(j)) for i, j in pairs], (-1, 4))
    parallel = _parallel(surfaces, pairs)
    pair, root = np.nonzero(np.abs(touching.imag) < 1e-7)
    x = touching.real[pair, root]
    spans = _shared_spans(surfaces, pairs[pair])
    counts = np.where(parallel[pair], (x >= spans[:, 0]) & (x <= spans[:, 1]), seen(pairs[pair], x, 1e3 * tolerance))
    corners = _triple_points(surfaces, pairs[~parallel], touching[~parallel], tolerance)
    ends = solids.levels(shapes, axes[0])
    stops = between(np.concatenate([ends, x[counts], corners[matters(corners), 0]]), box[0], 16 * tolerance)

    middles = (stops[:-1] + stops[1:]) / 2
    slab, pair = np.nonzero(np.tile(np.isfinite(touching).any(axis=1) & ~parallel, (len(middles), 1)))
    active = np.zeros((len(middles), len(pairs), 1), bool)
    active[slab, pair, 0] = seen(pairs[pair], middles[slab], tolerance)
    balls = surfaces.rows(np.flatnonzero(surfaces.curving))
    poles = balls.middle[:, None] + balls.radius[:, None] * [-1, 1]
    spanning = (np.abs(middles[:, None] - balls.middle) < balls.radius)[..., None]
    singular = [
        np.where(used, x, np.nan).reshape(len(middles), -1) for used, x in ((active, touching), (spanning, poles))
    ]
    along, owners = stretches.graded(stops[:-1], stops[1:], np.hstack(singular), 32 * tolerance)
    return stops, along[np.lexsort([along[:, stretches.START], owners])]


def _surfaces(shape: Shape, axes: list[int], window: np.ndarray, tolerance: float) -> Iterator[tuple]:
    """Rows of `_Surfaces`, for all but the faces that lie in the sweeping plane."""
    own = [axes.index(axis) for axis in shape.axes]

    def spread(values: Sequence[float] | np.ndarray) -> np.ndarray:
        full = np.zeros(3)
        full[own] = values
        return full

    def rows(intervals: np.ndarray, point: np.ndarray, normal: np.ndarray, *rest: float) -> Iterator[tuple]:
        box = window.copy()
        box[own] = solids.common(intervals, window[own])
        box += [-8 * tolerance, 8 * tolerance]
        if (np.diff(box) > 0).all():
            yield box, point[1:], normal, point[0], *rest

    def flat(intervals: np.ndarray, normal: np.ndarray, point: np.ndarray) -> Iterator[tuple]:
        if (size := np.hypot(*normal[1:])) > 1e-12 * abs(normal[0]):
            yield from rows(intervals, point, normal[1:] / size, -normal[0] / size, 0, 0, 0)

    if isinstance(shape, Ball):
        lines = len(own) == 2 and 0 in own
        normal = spread(np.ones(2))[1:] if lines else np.zeros(2)
        for branch in (-1, 1) if lines else (0,):
            yield from rows(solids.intervals(shape), spread(shape.centre), normal, 0, shape.radius, 0 in own, branch)
    elif isinstance(shape, Polygon):
        for start, end in zip(np.array(shape.corners), np.roll(shape.corners, -1, axis=0)):
            yield from flat(np.sort([start, end], axis=0).T, spread(strokes.left_of(end - start)), spread(start))
    else:
        for index, end in np.ndindex(len(own), 2):
            face = solids.intervals(shape)
            face[index] = face[index, end]
            yield from flat(face, np.eye(3)[own[index]], spread(face[:, 0]))


def _parallel(surfaces: _Surfaces, pairs: np.ndarray) -> np.ndarray:
    """Parallel lines and concentric circles: they meet all at once, or not at all."""
    (first, second), origins = surfaces.normal[pairs.T], surfaces.origin[pairs.T]
    lines = first.any(axis=1) & second.any(axis=1) & (np.abs(strokes.cross(first, second)) < 1e-12)
    return lines | (~first.any(axis=1) & ~second.any(axis=1) & (np.hypot(*(origins[0] - origins[1]).T) < 1e-12))


def _touching(first: _Surfaces, second: _Surfaces) -> np.ndarray:
    """Four x, complex or NaN: where the gap between two surfaces' origins is the sum or difference of their h."""
    found = np.full(4, np.nan, complex)
    normal = first.normal if first.normal.any() else second.normal
    if abs(strokes.cross(normal, second.normal)) > 1e-12:
        return found
    # Polynomials about a ball's middle, where they are best conditioned.
    about = first.middle if first.curving else second.middle
    squares, gap = [], np.zeros(2)
    for sign, each in ((1, first), (-1, second)):
        shift = about - each.middle
        squares.append(np.array([0, 0, each.radius**2]) - each.curving * np.array([1, 2 * shift, shift**2]))
        gap += sign * each.slope * (each.normal @ normal) * np.array([1, shift])
    apart = first.origin - second.origin
    gap[1] += apart @ normal if normal.any() else np.hypot(*apart)
    gap_square = np.convolve(gap, gap)
    if not first.radius and not second.radius:
        polynomial = gap
    elif not first.radius or not second.radius:
        polynomial = squares[0] + squares[1] - gap_square
    elif abs(gap[1]) < 1e-12:
        polynomial = squares[0] - squares[1]
    else:
        inner = gap_square + squares[0] - squares[1]
        polynomial = np.convolve(inner, inner) - 4 * np.convolve(gap_square, squares[0])
    roots = np.roots(np.where(np.abs(polynomial) > 1e-14 * np.abs(polynomial).max(), polynomial, 0))
    # Rounding splits a double root by its own square root, but leaves the mean.
    twins = np.abs(roots[:, None] - roots) < 1e-7
    found[: len(roots)] = about + twins @ roots / twins.sum(axis=1)
    return found


def _shared_spans(surfaces: _Surfaces, groups: np.ndarray) -> np.ndarray:
    spans = surfaces.box[groups, 0]
    return np.column_stack([spans[..., 0].max(axis=1), spans[..., 1].min(axis=1)])


def _meetings(surfaces: _Surfaces, groups: np.ndarray, x: np.ndarray, slack: float) -> np.ndarray:
    """Of each group's first two surfaces: [2, n, 3]."""
    points = strokes.meetings(surfaces.rows(groups[:, 0]).at(x), surfaces.rows(groups[:, 1]).at(x), slack)
    return np.dstack([np.tile(x, (2, 1)), points])


def _in_boxes(surfaces: _Surfaces, groups: np.ndarray, points: np.ndarray, slack: float) -> np.ndarray:
    boxes, points = surfaces.box[groups], points[..., None, :]
    return ((points >= boxes[..., 0] - slack) & (points <= boxes[..., 1] + slack)).all(axis=(-1, -2))


def _triple_points(surfaces: _Surfaces, pairs: np.ndarray, touching: np.ndarray, tolerance: float) -> np.ndarray:
    """Found along the line in which two surfaces meet, as it passes through a third."""
    low, high = surfaces.box[..., 0], surfaces.box[..., 1]
    meet = np.asarray(((low[:, None] <= high) & (low <= high[:, None])).all(axis=2))
    pair, third = np.nonzero(meet[pairs[:, 0]] & meet[pairs[:, 1]] & (np.arange(len(meet)) > pairs[:, 1:]))
    triples = np.column_stack([pairs[pair], third])
    spans = _shared_spans(surfaces, triples)
    turns = np.where(np.abs(touching.imag) < 1e-7, touching.real, np.inf)[pair]
    ends = np.sort(np.hstack([spans, np.clip(turns, spans[:, :1], spans[:, 1:])]), axis=1)
    moving = ((surfaces.slope != 0) | (surfaces.curving != 0))[triples].any(axis=1)
    triple, piece, branch = np.nonzero(np.dstack([(np.diff(ends) > 32 * tolerance) & moving[:, None]] * 2))
    triples, start, width = triples[triple], ends[triple, piece], np.diff(ends)[triple, piece]

    def points(rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        x = start[rows] + width[rows] * np.sin(np.pi / 2 * t) ** 2
        return _meetings(surfaces, triples[rows], x, tolerance)[branch[rows], np.arange(len(rows))]

    def offsets(rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        at = points(rows, t)
        other = surfaces.rows(triples[rows, 2]).at(at[:, 0])
        spokes, radius = at[:, 1:] - other[:, strokes.ORIGIN], other[:, strokes.RADIUS]
        offset = np.where(radius > 0, np.hypot(*spokes.T) - radius, strokes.cross(other[:, strokes.STEP], spokes))
        return offset - tolerance / 4  # Else rounding alone flips the sign along a third that holds the whole line.

    rows, t = sign_changes(offsets, len(triples))
    found = points(rows, t)
    return found[_in_boxes(surfaces, triples[rows], found, 8 * tolerance)]
