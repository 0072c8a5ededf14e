"""A solid in a plane, exactly: its boundary as strokes, and its inside as trapezoids with curved tops and bottoms."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pinnsweep.geometry import solids, stretches, strokes
from pinnsweep.geometry.membership import inside
from pinnsweep.geometry.ranges import distinct, expand, overlapping
from pinnsweep.geometry.shapes import Ball, Polygon, Shape, Solid

BOTTOM, TOP, STRETCH = slice(0, 7), slice(7, 14), slice(14, 19)
"""The columns of a table of trapezoids."""


class Plane:
    """No stroke or trapezoid crosses the edge of a guide. The solid and the guides name no other axes."""

    def __init__(
        self, solid: Solid, guides: Sequence[Shape], axes: Sequence[int], window: np.ndarray, tolerance: float
    ) -> None:
        self._axes, self._window, self._tolerance = list(axes), window[list(axes)], tolerance
        drawn = [strokes.rectangle(self._window), *map(self._outline, guides)]
        dividers = sum(map(len, drawn))
        others = solids.shapes_in(*guides, solid)[len(set(guides)) :]
        pieces, owners = strokes.split(np.vstack([*drawn, *map(self._outline, others)]), tolerance)
        middles = strokes.point(pieces, 0.5)
        kept = self._in_window(middles, 2 * tolerance)
        repeats = overlapping(middles - 2 * tolerance, middles + 2 * tolerance)[1]
        kept[repeats] = False
        self._pieces, middles, self._divides = pieces[kept], middles[kept], owners[kept] < dividers
        step = 4 * tolerance * strokes.left_of(strokes.tangent(self._pieces, 0.5))
        beside = np.zeros((2 * len(middles), len(window)))
        beside[:, self._axes] = np.vstack([middles + step, middles - step])
        self._solid_beside = inside(solid, beside).reshape(2, -1)
        self._filled_beside = self._solid_beside & self._in_window(beside[:, self._axes], 0).reshape(2, -1)

    @cached_property
    def boundary(self) -> np.ndarray:
        """With the material on the left."""
        left, right = self._solid_beside
        return strokes.part(self._pieces, right.astype(float), left.astype(float))[left != right]

    @cached_property
    def trapezoids(self) -> np.ndarray:
        left, right = self._filled_beside
        walls = (left != right) | (left & self._divides)
        pieces, left, right = self._pieces[walls], left[walls], right[walls]
        ends = np.array([strokes.point(pieces, t)[:, 0] for t in (0, 1)])
        stops = distinct(ends, 4 * self._tolerance)
        first, last = np.searchsorted(stops, ends, "right") - 1
        above, below = np.where(first < last, left, right), np.where(first < last, right, left)
        piece, slab = expand(np.minimum(first, last), np.maximum(first, last))
        order = np.lexsort([strokes.height(pieces[piece], (stops[slab] + stops[slab + 1]) / 2), slab])
        piece, slab = piece[order], slab[order]
        filled = np.flatnonzero((slab[:-1] == slab[1:]) & above[piece[:-1]] & below[piece[1:]])
        bottom, top, start, end = _runs(piece[filled], piece[filled + 1], slab[filled])
        turning = np.hstack([_turning_points(pieces[bottom]), _turning_points(pieces[top])])
        along, owners = stretches.graded(stops[start], stops[end], turning, 8 * self._tolerance)
        return np.hstack([pieces[bottom[owners]], pieces[top[owners]], along])

    def _in_window(self, points: np.ndarray, margin: float) -> np.ndarray:
        low, high = self._window.T
        return ((points > low - margin) & (points < high + margin)).all(axis=1)

    def _outline(self, shape: Shape) -> np.ndarray:
        order = slice(None, None, 1 if shape.axes[0] == self._axes[0] else -1)
        if isinstance(shape, Ball):
            x, y = shape.centre[order]
            return strokes.circle(x, y, shape.radius)
        if isinstance(shape, Polygon):
            return strokes.loop(np.array(shape.corners)[:, order])
        own = solids.bounds(shape, max(self._axes) + 1)[self._axes]
        box = solids.common(own, self._window + np.array([-1, 1]))
        return strokes.rectangle(box) if (np.diff(box) > 0).all() else strokes.NO_STROKES


def _runs(bottom: np.ndarray, top: np.ndarray, slab: np.ndarray) -> tuple[np.ndarray, ...]:
    """Neighbouring slabs between the same two strokes, joined: else the count would grow as the holes' square."""
    order = np.lexsort([slab, top, bottom])
    bottom, top, slab = bottom[order], top[order], slab[order]
    starts = np.ones(len(slab), bool)
    starts[1:] = (np.diff(bottom) != 0) | (np.diff(top) != 0) | (np.diff(slab) != 1)
    return bottom[starts], top[starts], slab[starts], slab[np.roll(starts, -1)] + 1


def _turning_points(pieces: np.ndarray) -> np.ndarray:
    radii = np.where(pieces[:, strokes.RADIUS] > 0, pieces[:, strokes.RADIUS], np.nan)
    return pieces[:, :1] + radii[:, None] * [-1, 1]
