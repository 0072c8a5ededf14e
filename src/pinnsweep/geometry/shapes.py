"""Balls, blocks and polygons, and the solids made of them. Each is unbounded along the axes that it does not name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.geometry import strokes

MAX_SHAPES = 1000
MAX_CORNERS = 10_000
"""Of all polygons together."""
MAX_SHAPES_3D = 100
MAX_CORNERS_3D = 200
"""These two hold where the shapes name three axes or more."""
MAX_EXACT_AXES = 3
"""In more, the rules are quasi-random and there are no polygons."""


@dataclass(frozen=True)
class Ball:
    axes: tuple[int, ...]
    centre: tuple[float, ...]
    radius: float

    def __post_init__(self) -> None:
        _store(self, axes=_axes(self.axes), centre=_numbers(self.centre), radius=_numbers([self.radius])[0])
        if self.radius <= 0:
            raise InputError(f"the radius must be positive, not {self.radius:g}")


@dataclass(frozen=True)
class Block:
    axes: tuple[int, ...]
    intervals: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        _store(self, axes=_axes(self.axes), intervals=tuple(map(_numbers, self.intervals)))
        for low, high in self.intervals:
            if low >= high:
                raise InputError(f"the interval [{low:g}, {high:g}] must run from low to high")


@dataclass(frozen=True)
class Polygon:
    axes: tuple[int, ...]
    corners: tuple[tuple[float, float], ...]
    """Counter-clockwise and without repeats, however they were given."""

    def __post_init__(self) -> None:
        if len(self.axes) != 2:
            raise InputError(f"a polygon has corners in two coordinates, not {len(self.axes)}")
        _store(self, axes=_axes(self.axes), corners=_simple(tuple(map(_numbers, self.corners))))


@dataclass(frozen=True)
class Union:
    parts: tuple["Solid", ...]


@dataclass(frozen=True)
class Intersection:
    parts: tuple["Solid", ...]


@dataclass(frozen=True)
class Difference:
    whole: "Solid"
    removed: tuple["Solid", ...]


Shape = Ball | Block | Polygon
Solid = Shape | Union | Intersection | Difference
NOTHING, EVERYTHING = Union(()), Intersection(())


def _store(shape: Shape, **values: Any) -> None:
    for name, value in values.items():
        object.__setattr__(shape, name, value)


def _axes(axes: Iterable[int]) -> tuple[int, ...]:
    return tuple(map(int, axes))


def _numbers(values: Iterable[float]) -> tuple[float, ...]:
    """Plain floats without a negative zero, so that equal shapes print alike."""
    numbers = tuple(float(value) + 0.0 for value in values)
    if not all(abs(number) < np.inf for number in numbers):
        raise InputError("its numbers must be finite")
    return numbers


def _simple(given: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if len(set(given)) < 3:
        raise InputError(f"a polygon needs at least three distinct corners, not {len(set(given))}")
    points = np.array(given)
    spans = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), np.inf)
    tolerance = 1e-12 + 4 * (np.spacing(np.abs(points).max(axis=0)) / spans).max()
    sides = strokes.loop((points - points[0]) / spans)
    kept = np.flatnonzero(strokes.length(sides) > 8 * tolerance)
    sides = sides[kept]
    swept = strokes.cross(sides[:, strokes.ORIGIN], sides[:, strokes.STEP])
    if np.abs(swept).max(initial=0) <= tolerance:
        raise InputError("the polygon has no area: its corners lie on one line")
    if crossed := _crossed(sides, tolerance):
        first, second = (_side_name(given, kept[side]) for side in crossed)
        raise InputError(f"the polygon crosses itself: {first} meets {second}")
    return tuple(given[index] for index in (kept if swept.sum() > 0 else kept[::-1]))


def _crossed(sides: np.ndarray, tolerance: float) -> tuple[int, int] | None:
    first, second = strokes.neighbours(sides, tolerance)
    apart = (second - first > 1) & (second - first < len(sides) - 1)
    first, second = first[apart], second[apart]
    pairs = strokes.contacts(sides[first], sides[second], tolerance)[0]
    return min(zip(first[pairs], second[pairs]), default=None)


def _side_name(corners: tuple[tuple[float, ...], ...], index: int) -> str:
    start, end = (f"({x:g}, {y:g})" for x, y in (corners[index], corners[(index + 1) % len(corners)]))
    return f"edge {index + 1} from {start} to {end}"
