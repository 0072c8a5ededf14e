"""What the boundary looks like in a plane: its outline and its re-entrant corners."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import solids, strokes
from pinnsweep.geometry.body import Body
from pinnsweep.geometry.box import Box
from pinnsweep.geometry.layout import fixed_values, window_view
from pinnsweep.geometry.planar import Plane
from pinnsweep.geometry.ranges import expand, overlapping
from pinnsweep.geometry.shapes import Shape

_POINTS_PER_HALF_TURN = 90


class Corner(NamedTuple):
    axes: tuple[int, int]
    point: tuple[float, float]
    start: float
    """The angle at which the material's sector begins, counter-clockwise from the first axis; in [0, 2π)."""
    opening: float
    """The sector's angle in radians."""
    clear: bool
    """Whether the ray that bisects the missing sector never meets the solid."""


def outline(body: Body, bounds: Box, axes: tuple[int, int], edge: list[Shape] | None) -> list[np.ndarray]:
    """Polylines with the material on their left. Only `axes` are free in the bounds."""
    view = window_view(body, bounds)
    view = view.closure(fixed_values(view))
    window, origin, units = view.window.copy(), np.zeros(2), body.units[list(axes)]
    for index, axis in enumerate(axes):
        if axis not in body.axes:  # The body has no unit for it.
            origin[index], units[index], window[axis] = window[axis, 0], np.ptp(window[axis]), (0, 1)
    pieces = Plane(view.solid, (), axes, window, body.tolerance).boundary
    if edge is not None:
        middles = np.tile(window[:, 0], (len(pieces), 1))
        middles[:, axes] = strokes.point(pieces, 0.5)
        pieces = pieces[body.on_boundary(middles, edge)]
    return [origin + units * _polyline(pieces[chain]) for chain in _chains(pieces, body.tolerance)]


@lru_cache(maxsize=64)
def corners(body: Body, bounds: Box) -> tuple[Corner, ...]:
    """Of the whole solid. A third axis may do no more than bound a prism."""
    whole = np.where(np.isfinite(body.reach), body.reach, np.array(bounds) / body.units[:, None])
    if (np.diff(whole[body.axes]) <= 0).any():
        return ()
    solid = solids.seen_in(body.solid, whole, -body.tolerance)
    axes = solids.named_axes(solid)
    if len(axes) != 2:
        return ()
    for axis in set(body.axes).difference(axes):
        whole[axis] = whole[axis].mean()
    view = window_view(body, tuple(map(tuple, whole * body.units[:, None])))
    pieces = Plane(view.closure(fixed_values(view)).solid, (), axes, whole, body.tolerance).boundary
    units, found = body.units[axes], []
    before, after = _joints(pieces, body.tolerance)
    start, opening = _sectors(pieces, before, after, units)
    middles, reach = strokes.point(pieces, 0.5), strokes.length(pieces) / 2 + body.slack
    for index in np.flatnonzero(opening > np.pi + 1e-6):
        point, angle = strokes.point(pieces[after[[index]]], 0)[0], start[index] + opening[index] / 2 + np.pi
        heading = np.array([np.cos(angle), np.sin(angle)]) / units
        heading /= np.hypot(*heading)
        beside = pieces[np.abs(strokes.cross(heading, middles - point)) <= reach]
        ray = strokes.segments(point[None], point[None] + 2 * np.hypot(*np.diff(whole[axes])[:, 0]) * heading)
        hits = strokes.contacts(np.repeat(ray, len(beside), axis=0), beside, body.tolerance)[1]
        x, y = (point * units).tolist()
        clear = not (hits > body.slack).any()
        found.append(Corner((axes[0], axes[1]), (x, y), float(start[index]), float(opening[index]), clear))
    return tuple(sorted(found))


def _sectors(
    pieces: np.ndarray, before: np.ndarray, after: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The angle at which the material begins at each joint, and how far it goes round."""
    out, back = strokes.tangent(pieces[after], 0) * units, -strokes.tangent(pieces[before], 1) * units
    start = _wrapped(np.arctan2(out[:, 1], out[:, 0]))
    return start, _wrapped(np.arctan2(back[:, 1], back[:, 0]) - start, 1e-5)


def _wrapped(angles: np.ndarray, rounding: float = 1e-12) -> np.ndarray:
    """To [0, 2π), where almost a full turn is none: a cusp."""
    return np.maximum((angles + rounding) % (2 * np.pi) - rounding, 0)


def _joints(pieces: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of pieces that follow each other round the same material."""
    ends = np.vstack([strokes.point(pieces, 1), strokes.point(pieces, 0)])
    before, after = overlapping(ends - 8 * tolerance, ends + 8 * tolerance)
    joined = (before < len(pieces)) & (after >= len(pieces))
    before, after = before[joined], after[joined] - len(pieces)
    order = np.argsort(_sectors(pieces, before, after, np.ones(2))[1])
    narrowest = order[np.unique(after[order], return_index=True)[1]]
    return before[narrowest], after[narrowest]


def _chains(pieces: np.ndarray, tolerance: float) -> list[list[int]]:
    following = dict(zip(*_joints(pieces, tolerance)))
    left, chains = set(range(len(pieces))), []
    for piece in [*sorted(left.difference(following.values())), *range(len(pieces))]:
        chain = []
        while piece in left:
            left.remove(piece)
            chain.append(piece)
            piece = following.get(piece, -1)
        if chain:
            chains.append(chain)
    return chains


def _polyline(pieces: np.ndarray) -> np.ndarray:
    steps = 1 + (_POINTS_PER_HALF_TURN * np.abs(pieces[:, strokes.TURN]) / np.pi).astype(int)
    piece, step = expand(0, steps)
    return np.vstack([strokes.point(pieces[piece], step / steps[piece]), strokes.point(pieces[-1:], 1)])
