"""Where the functions on a region switch or turn sharply, so that no rule steps over a narrow piece."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Curve(NamedTuple):
    """A switch that involves several coordinates."""

    axes: tuple[int, ...]
    crossings: Callable[[np.ndarray], np.ndarray]
    """Per point [n, coordinates]: where the line through it along the last of `axes` switches. NaN pads the rows."""
    values: Callable[[np.ndarray], np.ndarray]
    """Per point: the test, whose sign switches. It finds the switch along a wall that follows no axis."""


@dataclass(frozen=True, eq=False)
class Cuts:
    edges: dict[int, np.ndarray] = field(default_factory=dict)
    """By axis: sorted values between which the functions are smooth, but for the curves."""
    landmarks: dict[int, np.ndarray] = field(default_factory=dict)
    """By axis: the edges, and other values near which something may hide, such as a denominator's least."""
    curves: tuple[Curve, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.edges or self.curves)

    def pieces(self, axis: int, low: float, high: float) -> np.ndarray:
        """The ends of the pieces of an interval."""
        edges = self.edges.get(axis, np.zeros(0))
        return np.concatenate([[low], edges[(edges > low) & (edges < high)], [high]])

    def split(self, axis: int, edges: np.ndarray, points: np.ndarray) -> np.ndarray:
        """`edges` with the curves' crossings on each point's line: [n, edges], or one row where there are none."""
        crossings = [curve.crossings(points) for curve in self.curves if curve.axes[-1] == axis]
        if not crossings:
            return edges[None]
        inner = np.clip(np.nan_to_num(np.hstack(crossings), nan=edges[-1]), edges[0], edges[-1])
        return np.sort(np.hstack([np.tile(edges, (len(points), 1)), inner]), axis=1)


NO_CUTS = Cuts()
