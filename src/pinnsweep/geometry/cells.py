"""Pieces of a region that are each an image of the unit cube. All rules on shapes are made on these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import charts, samplers
from pinnsweep.geometry.cuts import Cuts
from pinnsweep.geometry.quadrature import gauss_panels
from pinnsweep.geometry.ranges import expand

_TRIALS = 2**15


class Drawn(NamedTuple):
    points: np.ndarray
    weights: np.ndarray
    """In any unit; zero for a point that does not count."""
    parts: np.ndarray


@dataclass(frozen=True, eq=False)
class Cells:
    """Each is a chart's image in some axes, times intervals along the straight axes, at fixed values of the rest."""

    boxes: np.ndarray
    """[cells, coordinates, 2]: those intervals and fixed values, and bounds on the chart's axes."""
    straight: tuple[int, ...]
    units: np.ndarray
    """Per coordinate: the length that is 1 to the chart."""
    chart: charts.Chart
    chart_axes: tuple[int, ...]
    table: np.ndarray
    """The chart's row for each cell."""
    factor: np.ndarray
    """Turns the Jacobian into true measure. In a stack of sections, it holds the section's thickness."""
    claim: np.ndarray
    """How much of a whole piece each cell stands for: less than 1 in a stack of sections."""
    part: np.ndarray
    """On a boundary: which side of which shape."""
    keep: Callable[[np.ndarray], np.ndarray] | None = None
    """In many axes the cells only cover the region, and this says which points count."""

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def parameters(self) -> int:
        return self.chart.parameters + len(self.straight)

    def rows(self, index: np.ndarray) -> "Cells":
        names = ("boxes", "table", "factor", "claim", "part")
        return replace(self, **{name: getattr(self, name)[index] for name in names})

    def moved_by(self, parameter: int) -> tuple[int, ...]:
        """The axes along which a parameter moves a point."""
        if parameter >= self.chart.parameters:
            return (self.straight[parameter - self.chart.parameters],)
        return self.chart_axes[parameter:] if self.chart is charts.TRAPEZOID else self.chart_axes

    def place(self, index: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the measure per unit of parameter there."""
        low, high, own = self.boxes[index, :, 0], self.boxes[index, :, 1], self.chart.parameters
        curved, density = self.chart.place(self.table[index], unit[:, :own])
        points, widths = low.copy(), (high - low)[:, self.straight]
        points[:, self.chart_axes] = curved * self.units[list(self.chart_axes)]
        points[:, self.straight] += widths * unit[:, own:]
        density = density * self.factor[index] * widths.prod(axis=1)
        if self.keep:
            return points, np.where(self.keep(points), density, 0)
        return np.clip(points, low, high), density

    def drawn(self, index: np.ndarray, unit: np.ndarray, weights: np.ndarray) -> Drawn:
        """From a rule in the parameters."""
        points, density = self.place(index, unit)
        return Drawn(points, weights * density, self.part[index])

    def at(self, *unit: float) -> tuple[np.ndarray, np.ndarray]:
        """`place` in every cell. The last value given holds for the remaining parameters."""
        row = [*unit, *unit[-1:] * self.parameters][: self.parameters]
        return self.place(np.arange(len(self)), np.tile(row, (len(self), 1)))

    @cached_property
    def middles(self) -> np.ndarray:
        return self.at(0.5)[0]

    @cached_property
    def acceptance(self) -> np.ndarray:
        """The share of each cell that counts."""
        if not self.keep:
            return np.ones(len(self))
        trials = max(256, _TRIALS // len(self))
        unit = samplers.scattered("sobol", trials, self.parameters, np.random.default_rng(0))
        return np.array([np.mean(self.place(np.full(trials, cell), unit)[1] > 0) for cell in range(len(self))])

    @cached_property
    def measures(self) -> np.ndarray:
        if self.chart is not charts.TRAPEZOID:
            return replace(self, keep=None).at(0.5)[1] * self.acceptance
        nodes, weights = gauss_panels(np.array([0.0, 1.0]), 14)
        return weights @ np.array([self.at(node)[1] for node in nodes])

    @cached_property
    def reaches(self) -> np.ndarray:
        """[cells, parameters, coordinates]: how far each parameter moves a point along each axis, at most."""
        found = np.zeros((len(self), self.parameters, self.boxes.shape[1]))
        for parameter in range(self.parameters):
            for rest in (0, 0.5, 1) if self.chart is charts.TRAPEZOID and parameter < 2 else (0.5,):
                path = [self.at(*[rest] * parameter, t, rest)[0] for t in (0, 0.5, 1)]
                found[:, parameter] = np.maximum(found[:, parameter], np.abs(np.diff(path, axis=0)).sum(axis=0))
        return found

    def divided(self, cuts: Cuts) -> "Cells":
        """At the cuts' edges along the straight axes."""
        cells = self
        for axis in (axis for axis in self.straight if axis in cuts.edges):
            edges = np.concatenate([[-np.inf], cuts.edges[axis], [np.inf]])
            low, high = cells.boxes[:, axis, 0], cells.boxes[:, axis, 1]
            index, piece = expand(np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high))
            cells = cells.rows(index)
            cells.boxes[:, axis] = np.clip(edges[piece[:, None] + [0, 1]], low[index, None], high[index, None])
        return cells
