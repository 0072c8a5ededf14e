"""Solids as trees: their shapes, their bounds, and the simpler solids that they are in a window or on a plane."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pinnsweep.geometry.shapes import (
    EVERYTHING,
    NOTHING,
    Ball,
    Block,
    Difference,
    Intersection,
    Polygon,
    Shape,
    Solid,
    Union,
)


def signed_shapes(solid: Solid, sign: int = 1) -> Iterator[tuple[Shape, int]]:
    """Each shape, with -1 if it takes material away."""
    if isinstance(solid, Shape):
        yield solid, sign
    elif isinstance(solid, Difference):
        yield from signed_shapes(solid.whole, sign)
        yield from signed_shapes(Union(solid.removed), -sign)
    else:
        for part in solid.parts:
            yield from signed_shapes(part, sign)


def shapes_in(*solids: Solid) -> list[Shape]:
    return list(dict(signed_shapes(Union(solids))))


def named_axes(*solids: Solid) -> list[int]:
    return sorted({axis for shape, _ in signed_shapes(Union(solids)) for axis in shape.axes})


def intervals(shape: Shape) -> np.ndarray:
    """The shape's bounds along its own axes."""
    if isinstance(shape, Ball):
        return np.array([(middle - shape.radius, middle + shape.radius) for middle in shape.centre])
    if isinstance(shape, Block):
        return np.array(shape.intervals)
    return np.array([(min(values), max(values)) for values in zip(*shape.corners)])


def levels(shapes: Iterable[Shape], axis: int) -> np.ndarray:
    """The values along an axis at which the shapes begin, end or have a corner."""
    found = [np.zeros(0)]
    for shape in shapes:
        if axis in shape.axes:
            values = np.transpose(shape.corners) if isinstance(shape, Polygon) else intervals(shape)
            found.append(values[shape.axes.index(axis)])
    return np.concatenate(found)


def bounds(solid: Solid, coordinates: int) -> np.ndarray:
    """A box [coordinates, 2] that holds the solid; not always the least."""
    if isinstance(solid, Shape):
        box = np.full((coordinates, 2), [-np.inf, np.inf])
        box[list(solid.axes)] = intervals(solid)
        return box
    if isinstance(solid, Difference):
        return bounds(solid.whole, coordinates)
    lows, highs = np.reshape([bounds(part, coordinates) for part in solid.parts], (-1, coordinates, 2)).T
    if isinstance(solid, Union):
        return np.column_stack([lows.min(axis=1, initial=np.inf), highs.max(axis=1, initial=-np.inf)])
    return np.column_stack([lows.max(axis=1, initial=-np.inf), highs.min(axis=1, initial=np.inf)])


def common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two boxes. Its bounds are out of order where they do not meet."""
    return np.column_stack([np.maximum(first[:, 0], second[:, 0]), np.minimum(first[:, 1], second[:, 1])])


def united(parts: Iterable[Solid]) -> Solid:
    kept = dict.fromkeys(part for part in parts if part != NOTHING)
    return EVERYTHING if EVERYTHING in kept else next(iter(kept)) if len(kept) == 1 else Union(tuple(kept))


def intersected(parts: Iterable[Solid]) -> Solid:
    kept = dict.fromkeys(part for part in parts if part != EVERYTHING)
    return NOTHING if NOTHING in kept else next(iter(kept)) if len(kept) == 1 else Intersection(tuple(kept))


def subtracted(whole: Solid, removed: Iterable[Solid]) -> Solid:
    kept = tuple(part for part in removed if part != NOTHING)
    if whole == NOTHING or EVERYTHING in kept or whole in kept:
        return NOTHING
    return Difference(whole, kept) if kept else whole


def mapped(solid: Solid, change: Callable[[Shape], Solid]) -> Solid:
    if isinstance(solid, Shape):
        return change(solid)
    if isinstance(solid, Difference):
        return subtracted(mapped(solid.whole, change), (mapped(part, change) for part in solid.removed))
    return (united if isinstance(solid, Union) else intersected)(mapped(part, change) for part in solid.parts)


def block(sides: Iterable[tuple[int, Iterable[float]]]) -> Solid:
    """From (axis, interval) pairs, of which there may be none."""
    by_axis = {axis: (low, high) for axis, (low, high) in sides}
    if any(low >= high for low, high in by_axis.values()):
        return NOTHING
    return Block(tuple(by_axis), tuple(by_axis.values())) if by_axis else EVERYTHING


def ball(centre: dict[int, float], radius: float) -> Solid:
    """In one axis it is a block, which spares every other function that case."""
    if len(centre) > 1:
        return Ball(tuple(centre), tuple(centre.values()), radius)
    return block((axis, (middle - radius, middle + radius)) for axis, middle in centre.items())


def shrunk(shape: Shape, units: np.ndarray) -> Solid:
    """In units that are equal along a ball's axes."""
    own = units[list(shape.axes)]
    if isinstance(shape, Ball):
        return ball(dict(zip(shape.axes, shape.centre / own)), shape.radius / own[0])
    if isinstance(shape, Block):
        return block(zip(shape.axes, shape.intervals / own[:, None]))
    polygon = copy.copy(shape)  # It stays simple, and need not be checked again.
    object.__setattr__(polygon, "corners", tuple(map(tuple, (shape.corners / own).tolist())))
    return polygon


def seen_in(solid: Solid, window: np.ndarray, margin: float) -> Solid:
    """Without what has no edge in the window, widened by `margin`."""
    wider = window + np.array([-margin, margin])

    def seen(shape: Shape) -> Solid:
        (low, high), (start, end) = intervals(shape).T, wider[list(shape.axes)].T
        if ((low >= end) | (high <= start)).any():
            return NOTHING
        if isinstance(shape, Block):
            return block(itertools.compress(zip(shape.axes, shape.intervals), (low > start) | (high < end)))
        return shape

    return mapped(solid, seen)


def section(solid: Solid, axis: int, value: float, nudge: float) -> Solid:
    """The limit of the sections as they near `value` from the side of `nudge`, which is as large as rounding."""

    def cut(shape: Shape) -> Solid:
        if axis not in shape.axes:
            return shape
        if isinstance(shape, Polygon):
            return _chords(shape, axis, value, nudge)
        if isinstance(shape, Block):
            sides = dict(zip(shape.axes, shape.intervals))
            low, high = sides.pop(axis)
            return block(sides.items()) if low < value + nudge < high else NOTHING
        centre = dict(zip(shape.axes, shape.centre))
        offset = abs(value - centre.pop(axis))
        if offset >= shape.radius - abs(nudge):
            return NOTHING
        return ball(centre, np.sqrt((shape.radius - offset) * (shape.radius + offset)))

    return mapped(solid, cut)


def sections(solid: Solid, fixed: dict[int, float], tolerance: float) -> list[Solid]:
    """The distinct limits from every side of a slice."""
    found = [solid]
    for axis, value in fixed.items():
        found = list({section(each, axis, value, nudge): None for each in found for nudge in (-tolerance, tolerance)})
    return found


def _chords(polygon: Polygon, axis: int, value: float, nudge: float) -> Solid:
    across = polygon.axes.index(axis)
    starts = np.array(polygon.corners)[:, [across, 1 - across]]
    ends = np.roll(starts, -1, axis=0)
    crosses = (starts[:, 0] < value + nudge) != (ends[:, 0] < value + nudge)
    (x, y), (dx, dy) = starts[crosses].T, (ends - starts)[crosses].T
    chords = np.sort(y + dy * np.clip((value - x) / dx, 0, 1)).reshape(-1, 2)
    return united(block([(polygon.axes[1 - across], chord)]) for chord in chords)
