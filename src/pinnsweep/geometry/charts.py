"""Maps from the unit cube onto curved pieces. Each takes a table with a row per point."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import planar, stretches, strokes


class Chart(NamedTuple):
    parameters: int
    place: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    """(table, unit) gives the points and the map's Jacobian."""
    bend: Callable[[np.ndarray], np.ndarray] = lambda table: np.zeros(len(table))
    """Along the first parameter, in half turns."""


def _on_trapezoids(table: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, rate = stretches.place(table[:, planar.STRETCH], unit[:, 0])
    bottom = strokes.height(table[:, planar.BOTTOM], x)
    rise = np.maximum(strokes.height(table[:, planar.TOP], x) - bottom, 0)
    return np.column_stack([x, bottom + unit[:, 1] * rise]), rate * rise


FLAT = Chart(0, lambda table, unit: (unit, np.ones(len(unit))))
STROKE = Chart(
    1,
    lambda table, unit: (strokes.point(table, unit[:, 0]), strokes.length(table)),
    lambda table: np.abs(table[:, strokes.TURN]) / np.pi,
)
TRAPEZOID = Chart(2, _on_trapezoids, lambda table: stretches.bend(table[:, planar.STRETCH]))


def ball_volume(dimensions: int) -> float:
    return math.pi ** (dimensions / 2) / math.gamma(dimensions / 2 + 1)


def ball(dimensions: int) -> Chart:
    """For rows of (centre..., radius)."""
    return _round(dimensions, _in_unit_ball, ball_volume(dimensions))


def sphere(dimensions: int) -> Chart:
    """The surface of `ball(dimensions)`."""
    return _round(dimensions - 1, _on_unit_sphere, dimensions * ball_volume(dimensions))


def _round(parameters: int, spread: Callable[[np.ndarray], np.ndarray], measure: float) -> Chart:
    def place(table: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return table[:, :-1] + table[:, -1:] * spread(unit), measure * table[:, -1] ** parameters

    return Chart(parameters, place)


def _in_unit_ball(unit: np.ndarray) -> np.ndarray:
    if unit.shape[1] < 2:
        return 2 * unit - 1
    return unit[:, :1] ** (1 / unit.shape[1]) * _on_unit_sphere(unit[:, 1:])


def _on_unit_sphere(unit: np.ndarray) -> np.ndarray:
    """After Archimedes: all but two coordinates of an even point on a sphere are an even point in a ball."""
    rest, angle = _in_unit_ball(unit[:, 1:]), 2 * np.pi * unit[:, 0]
    radius = np.sqrt(np.maximum(1 - (rest**2).sum(axis=1), 0))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), rest])
