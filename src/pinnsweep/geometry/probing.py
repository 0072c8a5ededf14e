"""Points on which to check a formula in a region with shapes."""

import numpy as np

from pinnsweep.geometry.box import NEAR, BoxRegion
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.layout import Layout

_MOST_CELLS = 2**13


def probes(layout: Layout, window: BoxRegion, spread: np.ndarray) -> np.ndarray:
    """Besides `spread`: in every cell, and ever closer to the cells' sides and to the cuts, but on none of them."""
    batches, random = layout.cells(), np.random.default_rng(1)
    repeats = 2 * max(1, 256 // sum(map(len, batches)))
    found = [spread, *(_in_cells(layout, cells, repeats, random) for cells in batches)]
    if layout.cuts.landmarks or layout.cuts.curves:
        marked = window.probes()
        if layout.chosen is None:
            found.append(marked[layout.well_inside(marked)])
        for axis in sorted(set(window.axes).difference(layout.body.axes)):
            found.append(spread[random.integers(len(spread), size=len(marked))])
            found[-1][:, axis] = marked[:, axis]
    return np.concatenate(found)


def _in_cells(layout: Layout, cells: Cells, repeats: int, random: np.random.Generator) -> np.ndarray:
    """One point well inside each cell, and `repeats` near its sides and corners."""
    chosen = random.permutation(len(cells))[:_MOST_CELLS]
    index = np.tile(chosen, 1 + repeats)
    unit = random.uniform(0.05, 0.95, (len(index), cells.parameters))
    # Any closer, and rounding would put a point on the next part.
    closest = 4 * layout.body.slack
    lengths = (cells.reaches[index] / cells.units)[..., layout.body.axes].max(axis=2)
    least = np.where(lengths > 0, closest / np.maximum(lengths, closest / 0.3), 0)
    near = np.maximum(random.choice(NEAR[:9], unit.shape), least)
    # Where a circle turns, the distance from the end goes as the parameter's square.
    near[:, 0] = np.where(cells.chart.bend(cells.table[index]) > 0, np.sqrt(near[:, 0]), near[:, 0])
    moved = random.random(unit.shape) < 0.6
    moved[: len(chosen)] = False
    unit = np.where(moved, np.where(random.random(unit.shape) < 0.5, near, 1 - near), unit)
    points, density = cells.place(index, unit)
    return points[density > 0]
