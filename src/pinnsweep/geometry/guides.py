"""Blocks that are no part of a solid, but whose faces divide its cells: at the cuts, and round small holes."""

from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import solids
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.cuts import Cuts
from pinnsweep.geometry.ranges import between
from pinnsweep.geometry.shapes import Shape
from pinnsweep.geometry.view import View

_MOST_CUT_PIECES = 4096
"""Past this, the cuts' edges along the shapes' axes are thinned out."""
_RING_RATIO = 4.0


class SmallHole(NamedTuple):
    """Far smaller than the room round it, so that a field there varies on the scale of the distance to it."""

    axes: tuple[int, ...]
    centre: np.ndarray
    rings: list[Shape]
    """Ever wider blocks about it."""


def along_cuts(view: View, cuts: Cuts, axes: list[int]) -> list[Shape]:
    """In one axis there are none: the cells are straight, and are divided later."""
    cut, guides = [axis for axis in axes if axis in cuts.edges and len(axes) > 1], []
    for axis in cut:
        ends = between(cuts.edges[axis] / view.body.units[axis], view.window[axis], view.body.tolerance)
        inner = ends[1 : -1 : int(np.ceil(len(ends) / _MOST_CUT_PIECES ** (1 / len(cut))))]
        guides += [solids.block([(axis, pair)]) for pair in zip(inner[::2], [*inner[1::2], ends[-1] + 1])]
    return solids.shapes_in(*guides)


def small_holes(view: View) -> list[SmallHole]:
    holes = [shape for shape, sign in solids.signed_shapes(view.solid) if sign < 0 and len(shape.axes) > 1]
    boxes = np.reshape([solids.bounds(hole, len(view.window)) for hole in holes], (-1, len(view.window), 2))
    found = []
    for index, hole in enumerate(holes):
        own, rings = list(hole.axes), []
        centre, half = boxes[index, own].mean(axis=1), np.ptp(boxes[index, own], axis=1).max() / 2
        gaps = np.maximum(boxes[:, own, 0] - centre, centre - boxes[:, own, 1]).max(axis=1)
        room = min(np.min(gaps, where=gaps > half, initial=np.inf) / 2, np.ptp(view.window[own], axis=1).max() / 3)
        while (half := _RING_RATIO * half) < room:
            rings.append(solids.block(zip(own, centre[:, None] + [-half, half])))
        if rings:
            found.append(SmallHole(hole.axes, centre, solids.shapes_in(*rings)))
    return found


def lengths_over_distance(cells: Cells, holes: list[SmallHole]) -> np.ndarray:
    """[cells, parameters]: a cell's length against the distance from its middle to the nearest small hole."""
    ratios = np.zeros((len(cells), cells.parameters))
    for axes in {hole.axes for hole in holes}:
        from scipy.spatial import KDTree  # Slow to import, and most regions have no small hole.

        centres = KDTree([hole.centre for hole in holes if hole.axes == axes])
        distances = centres.query((cells.middles / cells.units)[:, axes])[0][:, None]
        lengths = np.linalg.norm((cells.reaches / cells.units)[..., axes], axis=2)
        ratios = np.maximum(ratios, lengths / np.maximum(distances, lengths / _RING_RATIO + np.finfo(float).tiny))
    return ratios
