"""Where a term holds: a box, the part of it in a solid, a slice of that, or a part of its boundary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from pinnsweep.geometry import contours, solids
from pinnsweep.geometry.body import Body, body_of
from pinnsweep.geometry.box import Box, BoxRegion
from pinnsweep.geometry.contours import Corner
from pinnsweep.geometry.cuts import NO_CUTS, Cuts
from pinnsweep.geometry.extent import extent
from pinnsweep.geometry.focus import Focused
from pinnsweep.geometry.layout import Layout
from pinnsweep.geometry.membership import Touches, touches
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.shaped import ShapedRegion
from pinnsweep.geometry.shapes import EVERYTHING, Ball, Shape, Solid, Union
from pinnsweep.geometry.sites import Site


@dataclass(frozen=True)
class Region:
    """All rules have weights that sum to one, and no points if the region is empty."""

    bounds: Box
    """The window. A coordinate that is fixed has equal bounds."""
    cuts: Cuts = NO_CUTS
    solid: Solid | None = None
    edge: tuple[Shape, ...] | None = None
    """If given, the region is the part of the solid's boundary that lies on these shapes' edges."""

    def at(self, site: Site) -> "Region":
        return replace(self, bounds=tuple(own if x is None else (x, x) for own, x in zip(self.bounds, site)))

    def on(self, shapes: Sequence[Shape]) -> "Region":
        return replace(self, edge=tuple(shapes))

    def of(self, solid: Solid | None) -> "Region":
        return replace(self, solid=solid)

    def within(self, window: Box) -> "Region":
        return replace(self, bounds=window)

    def between(self, axis: int, low: float, high: float) -> "Region":
        return self.within((*self.bounds[:axis], (low, high), *self.bounds[axis + 1 :]))

    def knowing(self, cuts: Cuts) -> "Region":
        return replace(self, cuts=cuts)

    @property
    def window(self) -> Box:
        """What settings and tables hold of it."""
        return self.bounds

    @property
    def frame(self) -> "Region":
        """The whole window, with no holes."""
        return Region(self.bounds)

    def interval(self, axis: int) -> tuple[float, float]:
        return self.bounds[axis]

    @property
    def centre(self) -> np.ndarray:
        """The window's."""
        return self.place(np.full((1, len(self.axes)), 0.5))[0]

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The closest points of the window."""
        return np.clip(points, *np.array(self.bounds).T)

    def distance(self, points: np.ndarray) -> np.ndarray:
        """To the window; 0 in it."""
        return np.linalg.norm(points - self.nearest(points), axis=-1)

    def clamped(self, site: Site) -> Site:
        """The closest site in the window."""
        return tuple(None if x is None else min(max(x, low), high) for x, (low, high) in zip(site, self.bounds))

    def inward(self, points: np.ndarray) -> np.ndarray:
        """Steps as long as the window: off the faces that each point lies on, or else towards the middle."""
        on_face = (points[..., None] == np.array(self.bounds)).any(axis=-1)
        moving = np.where(on_face.any(axis=1, keepdims=True), on_face, True)
        return np.where(moving, np.where(points < self.centre, 1, -1) * self.lengths, 0)

    @property
    def axes(self) -> list[int]:
        """Those that run free in the window."""
        return self._window.axes

    @property
    def lengths(self) -> np.ndarray:
        """The window's."""
        return self._window.lengths

    def place(self, unit: np.ndarray) -> np.ndarray:
        """Points of the unit cube, mapped to the window's free coordinates."""
        return self._window.place(unit)

    @property
    def dimensions(self) -> int:
        return self._rules.dimensions

    @property
    def size(self) -> float:
        return self._rules.size

    @property
    def is_empty(self) -> bool:
        return isinstance(self._rules, ShapedRegion) and not self.size

    @property
    def pieces(self) -> int:
        """How many places each need points of their own: between the cuts, at holes, and on a boundary's parts."""
        return self._rules.pieces

    @property
    def extent(self) -> Box:
        """The bounding intervals of the region itself; the window's if it is empty."""
        rules = self._rules
        return _extent(rules.layout) if isinstance(rules, ShapedRegion) and rules.size else self.bounds

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Rounding in a user's linspace does not count as leaving."""
        found, rules = self._window.contains(points), self._rules
        if isinstance(rules, ShapedRegion):
            return found & rules.layout.contains(np.reshape(points, (-1, len(self.bounds)))).reshape(found.shape)
        return found

    def sample(self, sampler: str, count: int, random: np.random.Generator, even: bool = False) -> Rule:
        """For training. With `even`, each part of a boundary has the same weight, whatever its measure."""
        return self._rules.sample(sampler, count, random, even)

    def focused(self, focus: np.ndarray, count: int, random: np.random.Generator, even: bool = False) -> Focused:
        """A sample whose points gather as `focus` says."""
        if not self.dimensions or self.is_empty:
            return Focused(self.sample("lhs", count, random, even), np.zeros(0))
        return self._rules.focused(focus, count, random, even)

    def scatter(self, unit: np.ndarray) -> Rule:
        """Points of the unit cube [n, dimensions], moved so that each piece gets its share however narrow it is."""
        return self._rules.scatter(unit)

    def survey(self, count: int = 512) -> Rule:
        """Fixed scattered points, for a rough look at a function's size."""
        return self._rules.survey(count)

    def probes(self) -> np.ndarray:
        """Points in every piece, and ever closer to the boundary and each landmark, but on none of them."""
        return self._rules.probes()

    def quadrature(self, level: int = 0) -> Rule:
        """For measuring: it shares no point with any training sample. Each level has more points."""
        return self._rules.quadrature(level)

    def quadrature_outside(self, box: Box) -> Rule:
        """On the rest of the region."""
        rules = self._rules
        if isinstance(rules, BoxRegion):
            return rules.quadrature_outside(box)
        points, weights = _divided_at(self, box).quadrature()
        outside = ~BoxRegion(box).contains(points)
        return Rule(points[outside], weights[outside] / weights[outside].sum())

    def normals(self, points: np.ndarray) -> np.ndarray:
        """The solid's outward unit normal at points on its boundary. Without a solid, the window's."""
        solid = self.solid or solids.block((axis, self.bounds[axis]) for axis in self.axes)
        body = body_of(solid, len(self.bounds))
        normals = body.normals(points / body.units) / body.units
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), np.finfo(float).tiny)

    def misses(self, shape: Shape) -> bool:
        """Whether the shape lies wholly outside the window."""
        (low, high), (start, end) = solids.intervals(shape).T, np.array(self.bounds)[list(shape.axes)].T
        return not np.all((start <= low) & (high <= end)) and self.of(shape).is_empty

    def off_the_boundary(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Those whose edge is no part of the solid's boundary. One look at all of them settles most."""
        met = set(_touches(self._body, shapes, self.on(shapes).survey().points).shape.tolist())
        return [shape for i, shape in enumerate(shapes) if i not in met and self.on([shape]).is_empty]

    def holes(self) -> tuple[Ball, ...]:
        """The balls that are cut out, have some edge on the boundary, and have their centre outside the solid."""
        return _holes(Region(self.bounds, solid=self.solid))

    def corners(self) -> tuple[Corner, ...]:
        """The solid's re-entrant corners in the window, where its shapes name two axes."""
        found = contours.corners(self._body, self.bounds)
        return tuple(
            each
            for each in found
            if BoxRegion(tuple(self.bounds[axis] for axis in each.axes)).contains(np.array(each.point))
        )

    def outline(self, axis: int, other: int, at: Sequence[float] | np.ndarray) -> list[np.ndarray]:
        """Polylines [n, 2] of the boundary in the plane of two axes through a point, with the material on the left."""
        plane = self.at(tuple(None if each in (axis, other) else float(x) for each, x in enumerate(at)))
        edge = None if self.edge is None else solids.shapes_in(self._body.adopt(Union(self.edge)))
        body = self._body if self.solid else self.of(solids.block((a, self.bounds[a]) for a in (axis, other)))._body
        return contours.outline(body, plane.bounds, (axis, other), edge)

    @property
    def _window(self) -> BoxRegion:
        return BoxRegion(self.bounds, self.cuts)

    @property
    def _body(self) -> Body:
        return body_of(self.solid or EVERYTHING, len(self.bounds))

    @property
    def _rules(self) -> BoxRegion | ShapedRegion:
        return self._window if self.solid is None and self.edge is None else _analysed(self)


@lru_cache(maxsize=2048)
def _analysed(region: Region) -> BoxRegion | ShapedRegion:
    layout = Layout(region.bounds, region.cuts, region.solid or EVERYTHING, region.edge)
    return region._window if layout.is_whole_window else ShapedRegion(region._window, layout)


@lru_cache(maxsize=64)
def _extent(layout: Layout) -> Box:
    return tuple((low, high) for low, high in extent(layout).tolist())


@lru_cache(maxsize=64)
def _divided_at(region: Region, box: Box) -> Region:
    """With the box's faces among its cuts, so that each cell is in the box or outside it."""
    edges = dict(region.cuts.edges)
    for axis in region.axes:
        if inner := [end for end in box[axis] if region.bounds[axis][0] < end < region.bounds[axis][1]]:
            edges[axis] = np.union1d(edges.get(axis, []), inner)
    return replace(region, cuts=replace(region.cuts, edges=edges))


def _touches(body: Body, shapes: Sequence[Shape], points: np.ndarray) -> Touches:
    return touches([solids.shapes_in(body.adopt(shape))[0] for shape in shapes], points / body.units, body.slack)


@lru_cache(maxsize=64)
def _holes(region: Region) -> tuple[Ball, ...]:
    signed = solids.signed_shapes(region.solid or EVERYTHING)
    balls = list({shape: None for shape, sign in signed if sign < 0 and isinstance(shape, Ball)})
    if not balls:
        return ()
    body, points = region._body, region.on(balls).probes()
    near = _touches(body, balls, points)
    walled, first = np.unique(near.shape, return_index=True)
    centres = points[near.point[first]]
    for centre, index in zip(centres, walled):
        centre[list(balls[index].axes)] = balls[index].centre
    return tuple(balls[index] for index in walled[~body.contains(centres / body.units)])
