"""Cells that tile a solid, or its boundary, in up to three axes. In three they are a stack of plane sections."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import charts, solids, stretches, sweep
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.membership import inside, may_hold
from pinnsweep.geometry.planar import Plane
from pinnsweep.geometry.quadrature import MEASURING_TILT, ragged_gauss
from pinnsweep.geometry.ranges import between, distinct
from pinnsweep.geometry.shapes import NOTHING, Block
from pinnsweep.geometry.view import View


class Stations(NamedTuple):
    """Where a stack has its sections."""

    scale: float = 1.0
    """Of their count, against that for measuring."""
    total: int | None = None
    """In all, in place of `scale`."""
    tilt: float = MEASURING_TILT


class Tiling:
    def __init__(self, view: View) -> None:
        self.view, self.axes = view, solids.named_axes(view.solid, *view.guides)
        self._tolerance = view.body.tolerance
        self._shapes = solids.shapes_in(view.solid, *view.guides)
        self.is_stack = len(self.axes) == 3
        if self.is_stack:
            # Along a prism the sections are all alike.
            shaped = [shape for shape in self._shapes if not isinstance(shape, Block)]
            first = min(self.axes, key=lambda axis: sum(axis in shape.axes for shape in shaped))
            self.axes.sort(key=lambda axis: axis != first)
        self._planes: dict[tuple, Plane] = {}

    def interior(self, stations: Stations) -> list[Cells]:
        if self.is_stack:
            return [self._stack(stations, charts.TRAPEZOID)]
        if len(self.axes) == 2:
            return [self.view.cells(charts.TRAPEZOID, self.axes, self._plane(self.view).trapezoids)]
        boxes = self.view.window[None].copy()
        for axis in self.axes:
            ends = between(solids.levels(self._shapes, axis), self.view.window[axis], self._tolerance)
            boxes = np.repeat(boxes, len(ends) - 1, axis=0)
            boxes[:, axis] = np.column_stack([ends[:-1], ends[1:]])
        return [self.view.boxes(boxes[inside(self.view.solid, boxes.mean(axis=2))])]

    def boundary(self, stations: Stations) -> list[Cells]:
        """Their factors still lack the wall's slope against the chart's plane."""
        if len(self.axes) == 2:
            return [self.view.cells(charts.STROKE, self.axes, self._plane(self.view).boundary)]
        walls = [self._stack(stations, charts.STROKE)] if self.is_stack else []
        return walls + self._faces

    @cached_property
    def _faces(self) -> list[Cells]:
        """Those across the first axis."""
        faces = [face for axis in self.axes[:1] for face in faces_across(self.view, axis)]
        return [cells for face in faces for cells in Tiling(face).interior(Stations())]

    def _plane(self, view: View) -> Plane:
        key = view.solid, view.guides
        if key not in self._planes:
            self._planes[key] = Plane(view.solid, view.guides, self.axes[-2:], view.window, self._tolerance)
        return self._planes[key]

    @cached_property
    def _slabs(self) -> np.ndarray:
        return self._sweep(self.axes[0])[1]

    def stops(self, axis: int) -> np.ndarray:
        """Where the sections across any axis of a stack change."""
        return self._sweep(axis)[0]

    def _sweep(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        axes = sorted(self.axes, key=lambda each: each != axis)

        def matters(points: np.ndarray) -> np.ndarray:
            full = np.tile(self.view.window[:, 0], (len(points), 1))
            full[:, axes] = points
            return may_hold(self.view.solid, full, self.view.body.slack)

        return sweep.slabs(self._shapes, axes, self.view.window, self._tolerance, matters)

    def _stack(self, stations: Stations, chart: charts.Chart) -> Cells:
        axis, slabs = self.axes[0], self._slabs
        shares = (stretches.place(slabs, 1)[0] - stretches.place(slabs, 0)[0]) / np.ptp(self.view.window[axis])
        # A thin slab adds little to an integral, and as little to its error.
        curved = np.maximum(9 + np.log10(np.maximum(shares, 1e-12)), 2) + 4 * stretches.bend(slabs)
        wanted = 16 * shares + np.where(slabs[:, stretches.CURVED], curved, 4)
        scale = stations.total / wanted.sum() if stations.total else stations.scale
        slab, unit, weights = ragged_gauss(np.maximum(np.round(scale * wanted), 2).astype(int), 24, stations.tilt)
        values, rates = stretches.place(slabs[slab], unit)
        planes = [self._plane(self.view.closure({axis: value})) for value in values]
        tables = [plane.trapezoids if chart is charts.TRAPEZOID else plane.boundary for plane in planes]
        station = np.repeat(np.arange(len(tables)), list(map(len, tables)))
        boxes = np.tile(self.view.window, (len(station), 1, 1))
        boxes[:, axis] = values[station, None]
        cells = self.view.cells(chart, self.axes[1:], np.vstack(tables), boxes)
        thickness = weights * rates * self.view.body.units[axis]
        return replace(cells, factor=cells.factor * thickness[station], claim=weights[station])


def faces_across(view: View, axis: int) -> list[View]:
    """The planes across an axis that may hold a flat part of the boundary."""
    (low, high), tolerance = view.window[axis], view.body.tolerance
    levels = distinct(solids.levels(solids.shapes_in(view.solid), axis), tolerance)
    levels = levels[(levels >= low - tolerance) & (levels <= high + tolerance)]
    faces = [view.face({axis: level}) for level in np.clip(levels, low, high)]
    return [face for face in faces if face.solid != NOTHING]
