"""A solid in units of its own size, where one tolerance fits all axes: its closure, its boundary and its normals.

The set operations are regularised by never asking whether a point on an edge is inside, only the points beside it.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from pinnsweep.geometry import solids
from pinnsweep.geometry.box import SLACK
from pinnsweep.geometry.membership import Touches, inside, on_edges, touches
from pinnsweep.geometry.shapes import Ball, Shape, Solid, Union

_DIRECTIONS = 32


class Body:
    """Its methods take points in its own units."""

    def __init__(self, solid: Solid, coordinates: int) -> None:
        self.axes = solids.named_axes(solid)
        box = _finite_bounds(solid, coordinates, self.axes)
        # Powers of two, so that a point on a face is on it to the bit.
        self.units = 2.0 ** np.round(np.log2(np.diff(box)[:, 0]))
        balls = {shape.axes for shape in solids.shapes_in(solid) if isinstance(shape, Ball)}
        for axes in [*balls] * len(balls):
            self.units[list(axes)] = self.units[list(axes)].max()
        self.box = box / self.units[:, None]
        self.tolerance = 1e-12 + 4 * float(np.spacing(np.abs(self.box).max()))
        self.slack = max(SLACK, 8 * self.tolerance)
        self.solid = self.adopt(solid)
        self.reach = solids.bounds(self.solid, coordinates)
        signs = dict(solids.signed_shapes(self.solid))
        self.shapes, self.signs = list(signs), np.array(list(signs.values()))
        self._radii = np.array([shape.radius if isinstance(shape, Ball) else 0 for shape in self.shapes])
        self._directions = _unit(np.random.default_rng(0).normal(size=(_DIRECTIONS, coordinates)))

    def adopt(self, solid: Solid) -> Solid:
        return solids.mapped(solid, partial(solids.shrunk, units=self.units))

    def contains(self, points: np.ndarray) -> np.ndarray:
        found, near = inside(self.solid, points), touches(self.shapes, points, self.slack)
        found[near.point] = self._surroundings(points, near)[0][near.point]
        return found

    def on_boundary(self, points: np.ndarray, shapes: Sequence[Shape]) -> np.ndarray:
        material, void = self._surroundings(points, touches(self.shapes, points, self.slack))
        return material & void & on_edges(shapes, points, self.slack)

    def normals(self, points: np.ndarray) -> np.ndarray:
        """Not of unit length. Far from every wall they point along the diagonal."""
        normals, rows = np.zeros(points.shape), np.arange(len(points))
        normals[:, self.axes] = 1
        for slack in (self.slack, 1e-6, 1e-3):
            near = touches(self.shapes, points[rows], slack)
            behind, ahead = self.either_side(points[rows], near)
            # In the tip of a cusp neither side shows material.
            signs = np.where(behind == ahead, self.signs[near.shape], np.where(behind, 1, -1))
            order = np.lexsort([np.abs(near.offset), behind == ahead])
            placed, best = np.unique(near.point[order], return_index=True)
            normals[rows[placed]] = (signs[:, None] * near.normal)[order[best]]
            rows = np.delete(rows, placed)
            if not len(rows):
                break
        return normals

    def either_side(self, points: np.ndarray, near: Touches) -> np.ndarray:
        """[2, touches]: whether there is material just behind each side, and just ahead of it."""
        return self._across(points[near.point] - near.offset[:, None] * near.normal, near.normal)

    def _across(self, feet: np.ndarray, normals: np.ndarray) -> np.ndarray:
        # Askew, so that from a corner the step does not run along the other side.
        step = 4 * self.tolerance * (normals + 0.4 * self._directions[0])
        return inside(self.solid, np.concatenate([feet - step, feet + step])).reshape(2, -1)

    def _surroundings(self, points: np.ndarray, near: Touches) -> tuple[np.ndarray, np.ndarray]:
        """Per point on a shape's edge: whether there is material beside it, and whether there is void."""
        material, void = np.zeros((2, len(points)), bool)

        def note(rows: np.ndarray, filled: np.ndarray) -> None:
            material[rows[filled.any(axis=0)]] = True
            void[rows[~filled.all(axis=0)]] = True

        note(near.point, self.either_side(points, near))
        in_doubt = (np.bincount(near.point, minlength=len(points)) > 1) & ~(material & void)
        if in_doubt.any():
            corners = Touches(*(column[in_doubt[near.point]] for column in near))
            note(np.flatnonzero(in_doubt), self._round_corners(points, corners)[:, in_doubt])
            curved = Touches(*(column[self._radii[corners.shape] > 0] for column in corners))
            note(curved.point, self._along_cusps(points, curved))
        return material, void

    def _round_corners(self, points: np.ndarray, near: Touches) -> np.ndarray:
        """Material along each corner's bisector, for a sharp one, and in many other directions."""
        outward, (rows, owner) = np.zeros(points.shape), np.unique(near.point, return_inverse=True)
        np.add.at(outward, near.point, self.signs[near.shape, None] * near.normal)
        # The direction that leaves all the sides equally fast, in the sense of least squares.
        gram = np.tile(1e-9 * np.eye(points.shape[1]), (len(rows), 1, 1))
        np.add.at(gram, owner, near.normal[:, :, None] * near.normal[:, None, :])
        bisectors = _unit(_unit(np.linalg.solve(gram, outward[rows, :, None])[..., 0]) + 1e-5 * self._directions[0])
        steps = [bisectors, -bisectors, *self._directions]
        filled = np.zeros((len(steps), len(points)), bool)
        around = np.concatenate([points[rows] + 8 * self.slack * step for step in steps])
        filled[:, rows] = inside(self.solid, around).reshape(len(steps), -1)
        return filled

    def _along_cusps(self, points: np.ndarray, near: Touches) -> np.ndarray:
        """Material a little further along a ball, where the gap to what it touches has opened."""
        radii = self._radii[near.shape, None]
        centres = points[near.point] - (radii + near.offset[:, None]) * near.normal
        named = np.zeros(near.normal.shape, bool)
        for index in np.unique(near.shape):
            named[np.ix_(near.shape == index, self.shapes[index].axes)] = True
        sway = np.where(named, 16 * np.sqrt(self.tolerance / radii), 0)
        turned = [_unit(near.normal + sway * direction) for direction in self._directions[:8]]
        return np.concatenate([self._across(centres + radii * normals, normals) for normals in turned])


@lru_cache(maxsize=64)
def body_of(solid: Solid, coordinates: int) -> Body:
    return Body(solid, coordinates)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny)


def _finite_bounds(solid: Solid, coordinates: int, axes: list[int]) -> np.ndarray:
    """The solid's own where it has them, else its shapes'; [0, 1] along the other axes."""
    box, own = np.tile([0.0, 1.0], (coordinates, 1)), solids.bounds(solid, coordinates)
    for axis in axes:
        if 0 < own[axis, 1] - own[axis, 0] < np.inf:
            box[axis] = own[axis]
        else:
            naming = tuple(shape for shape in solids.shapes_in(solid) if axis in shape.axes)
            box[axis] = solids.bounds(Union(naming), coordinates)[axis]
    return box
