"""The least box that holds a region."""

import numpy as np

from pinnsweep.geometry import charts, planar, solids, stretches, strokes
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.layout import Layout


def extent(layout: Layout) -> np.ndarray:
    """Exact where the shapes name two axes. In more it may be too wide, but never too narrow."""
    boxes = np.concatenate([_boxes(cells) for cells in layout.cells()])
    box = np.column_stack([boxes[..., 0].min(axis=0), boxes[..., 1].max(axis=0)])
    units = layout.body.units[:, None]
    window = layout.view.window * units
    if layout.stack:
        # The sections stop short of the extremes. Each of those is at a stop of a sweep along its own axis.
        for axis in layout.stack.axes:
            stops, margin = layout.stack.stops(axis) * units[axis], layout.body.slack * units[axis]
            low = stops[max(np.searchsorted(stops, box[axis, 0] + margin)[0] - 1, 0)]
            box[axis] = low, stops[min(np.searchsorted(stops, box[axis, 1] - margin)[0], len(stops) - 1)]
    box = solids.common(box, window)
    return np.where(np.abs(box - window) <= 8 * layout.body.tolerance * np.minimum(units, np.diff(window)), window, box)


def _boxes(cells: Cells) -> np.ndarray:
    boxes, axes = cells.boxes.copy(), list(cells.chart_axes)
    if cells.chart is charts.STROKE:
        own = np.dstack(strokes.extents(cells.table))
    elif cells.chart is charts.TRAPEZOID:
        left, right = (stretches.place(cells.table[:, planar.STRETCH], end)[0] for end in (0, 1))
        bottom, top = (
            np.array([strokes.height(side, x) for x in (left, right, np.clip(side[:, 0], left, right))])
            for side in (cells.table[:, planar.BOTTOM], cells.table[:, planar.TOP])
        )
        own = np.dstack([np.column_stack([left, bottom.min(axis=0)]), np.column_stack([right, top.max(axis=0)])])
    elif axes:
        own = cells.table[:, :-1, None] + cells.table[:, -1:, None] * [-1, 1]
    else:
        return boxes
    boxes[:, axes] = own * cells.units[axes, None]
    return boxes
