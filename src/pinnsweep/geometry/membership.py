"""Which points lie in a solid, and on which sides of its shapes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import solids, strokes
from pinnsweep.geometry.ranges import within
from pinnsweep.geometry.shapes import Ball, Block, Difference, Intersection, Polygon, Shape, Solid, Union

_FEW = 8
"""With more shapes, it pays to sort the points and give each shape only those beside it."""
_CHUNK = 4096
"""Points at a time, since each may face thousands of a polygon's sides."""


class Touches(NamedTuple):
    """A row for each side of a shape that a point is on."""

    point: np.ndarray
    side: np.ndarray
    offset: np.ndarray
    """From the side, along the normal."""
    normal: np.ndarray
    """Out of the shape."""
    shape: np.ndarray


def inside(solid: Solid, points: np.ndarray) -> np.ndarray:
    """Either answer may come for a point on a shape's edge."""
    if isinstance(solid, Difference):
        return inside(solid.whole, points) & ~inside(Union(solid.removed), points)
    if isinstance(solid, Intersection):
        found = np.ones(len(points), bool)
        for part in solid.parts:
            found &= inside(part, points)
        return found
    if isinstance(solid, Union):
        found = np.zeros(len(points), bool)
        for part, rows in zip(solid.parts, _beside(solid.parts, points, 0)):
            found[rows] |= inside(part, points[rows])
        return found
    own = points[:, solid.axes]
    if isinstance(solid, Ball):
        return ((own - solid.centre) ** 2).sum(axis=1) < solid.radius**2
    if isinstance(solid, Block):
        low, high = np.array(solid.intervals).T
        return ((own > low) & (own < high)).all(axis=1)
    return _in_polygon(solid, own)


def may_hold(solid: Solid, points: np.ndarray, slack: float, benefit: bool = True) -> np.ndarray:
    """As `inside`, but a point on a shape's edge gets the benefit of the doubt: no point of the closure is missed."""
    if isinstance(solid, Shape):
        return np.where(on_edges([solid], points, slack), benefit, inside(solid, points))
    if isinstance(solid, Difference):
        removed = may_hold(Union(solid.removed), points, slack, not benefit)
        return may_hold(solid.whole, points, slack, benefit) & ~removed
    held = np.reshape([may_hold(part, points, slack, benefit) for part in solid.parts], (len(solid.parts), len(points)))
    return held.sum(axis=0) >= (1 if isinstance(solid, Union) else len(held))


def touches(shapes: Sequence[Shape], points: np.ndarray, slack: float) -> Touches:
    none = np.zeros(0, int)
    found = [Touches(none, none, np.zeros(0), np.zeros((0, points.shape[1])), none)]
    for index, (shape, rows) in enumerate(zip(shapes, _beside(shapes, points, slack))):
        if len(rows):
            point, side, offset, own = _on_sides(shape, points[rows][:, shape.axes], slack)
            normal = np.zeros((len(point), points.shape[1]))
            normal[:, shape.axes] = own
            found.append(Touches(rows[point], side, offset, normal, np.full(len(point), index)))
    return Touches(*map(np.concatenate, zip(*found)))


def on_edges(shapes: Sequence[Shape], points: np.ndarray, slack: float) -> np.ndarray:
    return np.bincount(touches(shapes, points, slack).point, minlength=len(points)) > 0


def _beside(parts: Sequence[Solid], points: np.ndarray, slack: float) -> Iterator[np.ndarray]:
    """For each part, the rows of the points that may be in it."""
    every, sorted_along = np.arange(len(points)), {}
    for part in parts:
        if len(parts) <= _FEW or not isinstance(part, Shape):
            yield every
            continue
        axis, (low, high) = part.axes[0], solids.intervals(part)[0]
        if axis not in sorted_along:
            order = np.argsort(points[:, axis])
            sorted_along[axis] = order, points[order, axis]
        order, values = sorted_along[axis]
        yield order[values.searchsorted(low - slack) : values.searchsorted(high + slack, "right")]


def _in_polygon(polygon: Polygon, points: np.ndarray) -> np.ndarray:
    corners = np.array(polygon.corners)
    sides = strokes.loop(corners)
    left, right = np.sort([corners[:, 0], np.roll(corners[:, 0], -1)], axis=0)
    found = np.zeros(len(points), bool)
    for start in range(0, len(points), _CHUNK):
        x, y = points[start : start + _CHUNK].T
        side, point = within(left, right, x)
        below = strokes.height(sides[side], x[point]) < y[point]
        found[start : start + _CHUNK] = np.bincount(point[below], minlength=len(x)) % 2
    return found


def _on_sides(shape: Shape, points: np.ndarray, slack: float) -> tuple[np.ndarray, ...]:
    if isinstance(shape, Ball):
        spokes = points - shape.centre
        distances = np.sqrt((spokes**2).sum(axis=1))
        point = np.flatnonzero((np.abs(distances - shape.radius) <= slack) & (distances > 0))
        return point, np.zeros_like(point), distances[point] - shape.radius, spokes[point] / distances[point, None]
    if isinstance(shape, Block):
        offsets = (points[:, :, None] - shape.intervals) * [-1, 1]
        point, axis, end = np.nonzero((offsets >= -slack) & (offsets <= slack).all(axis=(1, 2), keepdims=True))
        return point, 2 * axis + end, offsets[point, axis, end], np.eye(len(shape.axes))[axis] * (2 * end[:, None] - 1)
    sides = strokes.loop(np.array(shape.corners))
    low, high = strokes.extents(sides)
    pairs = []
    for start in range(0, len(points), _CHUNK):
        side, point = within(low[:, 0] - slack, high[:, 0] + slack, points[start : start + _CHUNK, 0])
        y = points[start + point, 1]
        level = (y >= low[side, 1] - slack) & (y <= high[side, 1] + slack)
        side, point = side[level], start + point[level]
        near = strokes.nearest(sides[side], points[point])[1] <= slack
        pairs.append([side[near], point[near]])
    side, point = np.hstack(pairs)
    normal = -strokes.left_of(strokes.tangent(sides[side], 0))
    return point, side, ((points[point] - sides[side, strokes.ORIGIN]) * normal).sum(axis=1), normal
