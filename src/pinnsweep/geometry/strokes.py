"""Segments and circular arcs in a plane, as the rows of one table.

The row (x, y, dx, dy, radius, angle, turn) is the path (x, y) + t (dx, dy) + radius (cos, sin)(angle + t turn) for t
in [0, 1]. A segment has no radius. An arc has no (dx, dy), and stays in the upper or the lower half of its circle.
"""

import numpy as np

from pinnsweep.geometry.ranges import overlapping

ORIGIN, STEP, RADIUS, ANGLE, TURN = slice(0, 2), slice(2, 4), 4, 5, 6
NO_STROKES = np.zeros((0, 7))


def segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.hstack([starts, ends - starts, np.zeros((len(starts), 3))])


def loop(corners: np.ndarray) -> np.ndarray:
    return segments(corners, np.roll(corners, -1, axis=0))


def rectangle(intervals: np.ndarray) -> np.ndarray:
    (left, right), (bottom, top) = intervals
    return loop(np.array([[left, bottom], [right, bottom], [right, top], [left, top]]))


def circle(x: float, y: float, radius: float) -> np.ndarray:
    return np.array([[x, y, 0, 0, radius, angle, np.pi] for angle in (0, np.pi)])


def point(strokes: np.ndarray, t: np.ndarray | float) -> np.ndarray:
    x, y, dx, dy, radius, angle, turn = strokes.T
    angle = angle + t * turn
    return np.column_stack([x + t * dx + radius * np.cos(angle), y + t * dy + radius * np.sin(angle)])


def length(strokes: np.ndarray) -> np.ndarray:
    return np.hypot(*strokes[:, STEP].T) + strokes[:, RADIUS] * np.abs(strokes[:, TURN])


def tangent(strokes: np.ndarray, t: np.ndarray | float) -> np.ndarray:
    _, _, dx, dy, radius, angle, turn = strokes.T
    angle, speed = angle + t * turn, radius * turn
    return np.column_stack([dx - speed * np.sin(angle), dy + speed * np.cos(angle)]) / length(strokes)[:, None]


def left_of(directions: np.ndarray) -> np.ndarray:
    return directions[..., ::-1] * [-1, 1]


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def height(strokes: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The y at which each stroke passes x = `at`."""
    x, y, dx, dy, radius, angle, turn = strokes.T
    rise = np.sqrt(np.maximum((radius - (at - x)) * (radius + (at - x)), 0))
    along = np.clip((at - x) / np.where(dx == 0, 1, dx), 0, 1)
    return y + dy * along + np.copysign(rise, np.pi - angle - turn / 2)


def part(strokes: np.ndarray, start: np.ndarray | float, end: np.ndarray | float) -> np.ndarray:
    """Each stroke between two values of t; backwards if they descend."""
    x, y, dx, dy, radius, angle, turn = strokes.T
    share = end - start
    moved = [x + start * dx, y + start * dy, share * dx, share * dy, radius, angle + start * turn, share * turn]
    return np.column_stack(moved)


def extents(strokes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high corner of each stroke's bounding box."""
    angle, turn = strokes[:, ANGLE], strokes[:, TURN]
    summit = np.where(angle + turn / 2 < np.pi, 0.5, 1.5) * np.pi
    marks = [point(strokes, t) for t in (0, 1, np.clip((summit - angle) / np.where(turn == 0, 1, turn), 0, 1))]
    return np.min(marks, axis=0), np.max(marks, axis=0)


def nearest(strokes: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The t at which each stroke is nearest to its point, and the distance."""
    (x, y), (_, _, dx, dy, radius, angle, turn) = (points - strokes[:, ORIGIN]).T, strokes.T
    from_middle = (np.arctan2(y, x) - angle - turn / 2 + np.pi) % (2 * np.pi) - np.pi
    with np.errstate(all="ignore"):
        t = np.clip(np.where(radius > 0, 0.5 + from_middle / turn, (x * dx + y * dy) / (dx**2 + dy**2)), 0, 1)
    return t, np.hypot(*(point(strokes, t) - points).T)


def meetings(first: np.ndarray, second: np.ndarray, tolerance: float) -> np.ndarray:
    """Where the whole lines and circles of paired strokes meet: [2, n, 2], NaN where they do not."""
    swap = ((first[:, RADIUS] > 0) & (second[:, RADIUS] == 0))[:, None]
    first, second = np.where(swap, second, first), np.where(swap, first, second)
    own, other, apart = first[:, RADIUS], second[:, RADIUS], second[:, ORIGIN] - first[:, ORIGIN]
    with np.errstate(all="ignore"):
        distance = np.hypot(*apart.T)
        heading = np.where(own[:, None] > 0, apart, first[:, STEP])
        heading = heading / np.hypot(*heading.T)[:, None]
        offset, slant = cross(heading, apart), cross(heading, second[:, STEP])
        crossing = np.where(np.abs(slant) > 1e-13 * length(second), cross(apart, second[:, STEP]) / slant, np.nan)
        radical = np.where(distance > tolerance, (distance + (own - other) * (own + other) / distance) / 2, np.nan)
        along = np.where(own > 0, radical, np.where(other > 0, (heading * apart).sum(axis=1), crossing))
        lens = np.minimum(own + other - distance, distance - np.abs(own - other))
        depth = np.where(own > 0, lens, np.where(other > 0, other - np.abs(offset), 0))
        square = np.where(own > 0, (own - along) * (own + along), (other - offset) * (other + offset))
        # Shapes that touch meet in one point, whichever way the rounding went.
        half = np.where(depth > tolerance, np.sqrt(np.abs(square)), np.where(depth < -tolerance, np.nan, 0))
        middle = first[:, ORIGIN] + along[:, None] * heading
        chord = half[:, None] * np.where(own[:, None] > 0, left_of(heading), heading)
    return np.array([middle - chord, middle + chord])


def contacts(first: np.ndarray, second: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where paired strokes cross, touch or begin to coincide: the pair's index, and the t on each."""
    ends = [point(each, t) for each in (first, second) for t in (0, 1)]
    points = np.concatenate([*meetings(first, second, tolerance), *ends])
    pairs = np.tile(np.arange(len(first)), 6)
    (own, own_gap), (other, other_gap) = nearest(first[pairs], points), nearest(second[pairs], points)
    on_both = (own_gap <= 2 * tolerance) & (other_gap <= 2 * tolerance)
    return pairs[on_both], own[on_both], other[on_both]


def neighbours(strokes: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    low, high = extents(strokes)
    return overlapping(low - tolerance, high + tolerance)


def split(strokes: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Pieces that meet only at their ends, or else coincide; and the stroke that each comes from."""
    first, second = neighbours(strokes, tolerance)
    pairs, own, other = contacts(strokes[first], strokes[second], tolerance)
    every = np.arange(len(strokes))
    owners = np.concatenate([every, every, first[pairs], second[pairs]])
    t = np.concatenate([np.zeros(len(every)), np.ones(len(every)), own, other])
    order = np.lexsort([t, owners])
    owners, t = owners[order], t[order]
    kept = np.flatnonzero((np.diff(owners) == 0) & (np.diff(t) * length(strokes)[owners[1:]] > 2 * tolerance))
    return part(strokes[owners[kept]], t[kept], t[kept + 1]), owners[kept]
