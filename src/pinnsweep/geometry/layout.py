"""From a window, a solid and its cuts to the cells that make up a region."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from pinnsweep.geometry import covering, solids, strokes
from pinnsweep.geometry.body import Body, body_of
from pinnsweep.geometry.box import Box
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.cuts import Cuts
from pinnsweep.geometry.exact import Stations, Tiling
from pinnsweep.geometry.guides import SmallHole, along_cuts, small_holes
from pinnsweep.geometry.membership import touches
from pinnsweep.geometry.shapes import EVERYTHING, MAX_EXACT_AXES, NOTHING, Shape, Solid, Union
from pinnsweep.geometry.view import View

_MOST_PARTS_PER_SHAPE = 64
"""A polygon with more sides has them in groups."""


class Layout:
    def __init__(self, bounds: Box, cuts: Cuts, solid: Solid, edge: tuple[Shape, ...] | None) -> None:
        self.body, self.cuts = body_of(solid, len(bounds)), cuts
        self.chosen = None if edge is None else solids.shapes_in(self.body.adopt(Union(edge)))
        self.view = window_view(self.body, bounds)
        self.dimensions = len(self.view.free)
        self.stack: Tiling | None = None
        self._fixed = fixed_values(self.view)
        self._made: dict[Stations, list[Cells]] = {}
        self._source: Callable[[Stations], list[Cells]] = lambda stations: []
        self.small_holes: list[SmallHole] = []
        self.is_whole_window = False
        if set(self.view.free).isdisjoint(self.body.axes):
            self._lay_point()
        elif self.chosen is None:
            self._lay_interior()
        else:
            self._lay_boundary(self.chosen)

    def cells(self, stations: Stations | None = None) -> list[Cells]:
        stations = stations if stations and self.stack else Stations()
        if stations not in self._made:
            divided = [cells.divided(self.cuts) for cells in self._source(stations) if len(cells)]
            filled = [cells if cells.measures.all() else cells.rows(cells.measures > 0) for cells in divided]
            self._made[stations] = [cells for cells in filled if len(cells)]
        return self._made[stations]

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whatever the window."""
        own = points / self.body.units
        return self.body.contains(own) if self.chosen is None else self.body.on_boundary(own, self.chosen)

    def well_inside(self, points: np.ndarray) -> np.ndarray:
        """In the region, and on no wall but those that its slice lies in."""
        near = touches(self.body.shapes, points / self.body.units, self.body.slack)
        found = self.contains(points)
        found[near.point[near.normal[:, self.view.free].any(axis=1)]] = False
        return found

    @cached_property
    def size(self) -> float:
        return float(sum(cells.measures.sum() for cells in self.cells()))

    @cached_property
    def spans(self) -> np.ndarray:
        """Per coordinate, the length against which a cell is long or short."""
        return np.where(np.diff(self.view.window) > 0, np.diff(self.view.window), 1)[:, 0] * self.body.units

    def _lay_point(self) -> None:
        """A point in the shapes' axes: no limit of sections would find the one at which a ball turns."""
        self.is_whole_window = bool(self.contains(self.view.window[None, :, 0] * self.body.units)[0])

    def _lay_interior(self) -> None:
        view = self.view.closure(self._fixed)
        view = replace(view, solid=solids.seen_in(view.solid, view.window, -self.body.tolerance))
        if view.solid == NOTHING or _is_sliver(self.view):
            return
        self.is_whole_window = view.solid == EVERYTHING and not self.view.narrowed
        if len(view.axes) > MAX_EXACT_AXES:
            self._source = lambda stations: covering.interior(view)
        else:
            self.small_holes = small_holes(view)
            rings = [ring for hole in self.small_holes for ring in hole.rings]
            tiling = Tiling(replace(view, guides=(*rings, *along_cuts(view, self.cuts, view.axes))))
            self._source, self.stack = tiling.interior, tiling if tiling.is_stack else None

    def _lay_boundary(self, chosen: list[Shape]) -> None:
        """In a slice: the faces that lie in it if there are any, and else the walls that it crosses."""
        if _is_sliver(self.view):
            self.dimensions -= 1
            return
        strangers = tuple(sorted(set(chosen).difference(self.body.shapes), key=repr))
        # Even a shape that drops out of a section must divide its walls, since it may be flush with a part of one.
        view = replace(self.view, guides=(*self.body.shapes, *strangers))
        if (face := view.face(self._fixed)).solid != NOTHING:
            self._lay_walls(face, chosen, flat=True)
            if self.cells():
                return
            self._made.clear()
        self.dimensions -= 1
        self._lay_walls(view.closure(self._fixed), chosen, flat=False)

    def _lay_walls(self, view: View, chosen: list[Shape], flat: bool) -> None:
        axes = solids.named_axes(view.solid, *view.guides)
        self.stack = None
        if len(axes) > MAX_EXACT_AXES:
            self._source = lambda stations: (covering.face if flat else covering.boundary)(view, chosen)
            return
        guides = (*view.guides, *along_cuts(view, self.cuts, axes))
        tiling = _shared_tiling(self.body, tuple(map(tuple, view.window)), view.solid, guides)
        self.stack = tiling if tiling.is_stack else None
        make = tiling.interior if flat else tiling.boundary
        self._source = lambda stations: [_on_shapes(view, cells, chosen) for cells in make(stations) if len(cells)]


@lru_cache(maxsize=64)
def _shared_tiling(body: Body, window: Box, solid: Solid, guides: tuple[Shape, ...]) -> Tiling:
    """One for all the parts of a boundary."""
    return Tiling(View(body, np.array(window), solid, guides))


def window_view(body: Body, bounds: Box) -> View:
    """Narrowed to the solid's bounds, so that a small solid in a wide window is not short of points."""
    window = np.array(bounds, float) / body.units[:, None]
    narrow = solids.common(window, body.reach)
    # What only rounding narrows, or what would vanish, stays as it is.
    moved = (np.abs(narrow - window) > body.tolerance) & (np.diff(narrow) > 8 * body.tolerance)
    return View(body, np.where(moved, narrow, window), body.solid, narrowed=bool(moved.any()))


def fixed_values(view: View) -> dict[int, float]:
    return {axis: view.window[axis, 0] for axis in view.body.axes if axis not in view.free}


def _is_sliver(view: View) -> bool:
    return any(np.ptp(view.window[axis]) <= 8 * view.body.tolerance for axis in view.free if axis in view.body.axes)


def _on_shapes(view: View, cells: Cells, chosen: list[Shape]) -> Cells:
    """The cells on the chosen shapes' edges, with their parts and their true measure."""
    near = touches(chosen, cells.middles / cells.units, 8 * view.body.tolerance)
    is_stroke = cells.chart.parameters < len(cells.chart_axes)
    in_plane = np.linalg.norm(near.normal[:, cells.chart_axes], axis=1)
    order = np.argsort(in_plane < 1e-9, kind="stable")  # A face that the slice lies in gives no slope.
    index, first = np.unique(near.point[order], return_index=True)
    best, cells = order[first], cells.rows(index)
    sides = np.array([len(getattr(shape, "corners", ())) for shape in chosen], int)[near.shape[best]]
    side = near.side[best] * _MOST_PARTS_PER_SHAPE // np.maximum(sides, _MOST_PARTS_PER_SHAPE)
    cells = replace(cells, part=near.shape[best] * _MOST_PARTS_PER_SHAPE + side)
    if not is_stroke:
        return cells
    normals = near.normal[best]
    level = in_plane[best] < 1e-9
    normals[np.ix_(level, cells.chart_axes)] = strokes.left_of(strokes.tangent(cells.table[level], 0.5))
    slope = np.linalg.norm((normals / cells.units)[:, view.free], axis=1) / np.where(level, 1, in_plane[best])
    return replace(cells, factor=cells.factor * slope)
