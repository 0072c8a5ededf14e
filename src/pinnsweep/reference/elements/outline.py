"""The region and the interfaces in it, as a shape of Open CASCADE's in coordinates of size one."""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from netgen import occ

from pinnsweep.geometry import solids
from pinnsweep.geometry.shapes import Ball, Block, Difference, Polygon, Shape, Solid, Union
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.interfaces import surfaces_in
from pinnsweep.problem.jumps import switch_points
from pinnsweep.problem.solids import MAX_INSIDE_CORNERS, inside
from pinnsweep.problem.statement import Edge
from pinnsweep.problem.symbols import axes_in, coordinate
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements.switches import switches
from pinnsweep.reference.galerkin.unknowns import Unknowns

MOST_ASPECT = 8
"""A longer domain is squeezed to this, so that its elements stretch with it."""
_FAR = 2.0
"""The domain lies within 1/2 of the origin."""
_TRACE = 400


class Outline:
    def __init__(self, unknowns: Unknowns) -> None:
        problem = self.problem = unknowns.problem
        self.space, domain = unknowns.space, problem.domain
        self.balls = [each for each in solids.shapes_in(problem.boundary.solid) if isinstance(each, Ball)]
        self.centre, lengths = domain.centre[self.space], domain.lengths[self.space]
        self.units = np.minimum(lengths.max(), MOST_ASPECT * lengths)
        tools = list(self._interfaces(switches(unknowns)))
        for shape in (each for each in (*self.balls, *tools) if isinstance(each, Ball)):
            own = np.isin(self.space, shape.axes)
            self.units[own] = self.units[own].max()
        body = self._solid(problem.boundary.solid if domain.solid else self._frame)
        # A condition may end where its shape does, in the middle of a straight wall.
        named = {
            s for each in problem.conditions + problem.energies if isinstance(each.on, Edge) for s in each.on.shapes
        }
        flat = [self._solid(each) for each in sorted(named, key=repr) if not isinstance(each, Ball)]
        parts = [self._solid(each) if isinstance(each, Shape) else each() for each in tools]
        parts = [each for each in parts if each.vertices]
        parts += [occ.Compound(each.edges if len(self.space) == 2 else each.faces) for each in flat]
        self.shape = occ.Glue([body, *(each * body for each in parts)])
        self.periodic = [self.space.index(axis) for axis in unknowns.periodic]
        for axis in self.periodic:
            self._join(axis)

    def _join(self, axis: int) -> None:
        """So that the two ends get the same mesh, and share their unknowns."""
        length = self.problem.domain.lengths[self.space[axis]] / self.units[axis]
        walls = self.shape.edges if len(self.space) == 2 else self.shape.faces
        low, high = (
            occ.ListOfShapes([w for w in walls if abs(w.center[axis] - end) < 1e-9])
            for end in (-length / 2, length / 2)
        )
        shift = occ.Translation(occ.Vec(*length * np.eye(3)[axis]))
        if (
            not low.Identify(high, f"axis {axis}", occ.IdentificationType.PERIODIC, shift)
            == len(set(low))
            == len(set(high))
        ):
            raise Unsuited("it needs a periodic region whose ends are alike")

    def is_joined(self, scaled: np.ndarray) -> bool:
        halves = self.problem.domain.lengths[self.space] / self.units / 2
        return bool((np.abs(np.abs(scaled) - halves)[self.periodic] < 1e-9).any())

    @property
    def _frame(self) -> Block:
        return Block(tuple(self.space), tuple(map(self.problem.domain.interval, self.space)))

    def scaled(self, points: np.ndarray) -> np.ndarray:
        return (points[:, self.space] - self.centre) / self.units

    def placed(self, scaled: np.ndarray) -> np.ndarray:
        points = np.tile(self.problem.domain.centre, (len(scaled), 1))
        points[:, self.space] = self.centre + self.units * scaled
        return points

    def _own(self, axes: tuple[int, ...], values: Any) -> np.ndarray:
        """Scaled, with the axes last."""
        places = [self.space.index(axis) for axis in axes]
        return (np.array(values) - self.centre[places]) / self.units[places]

    def _solid(self, solid: Solid) -> Any:
        if isinstance(solid, Difference):
            return self._solid(solid.whole) - occ.Fuse([*map(self._solid, solid.removed)])
        if not isinstance(solid, Shape):
            return reduce(add if isinstance(solid, Union) else mul, map(self._solid, solid.parts))
        if isinstance(solid, Ball) and len(solid.axes) == 1:
            return self._solid(solids.ball(dict(zip(solid.axes, solid.centre)), solid.radius))
        places = [self.space.index(axis) for axis in solid.axes]
        low, high = np.full((2, 3), [[-_FAR], [_FAR]]) * (np.arange(3) < len(self.space))
        if isinstance(solid, Block):
            low[places], high[places] = self._own(solid.axes, np.transpose(solid.intervals)).clip(-_FAR, _FAR)
            if len(self.space) == 3:
                return occ.Box(tuple(low), tuple(high))
            return occ.MoveTo(*low[:2]).Rectangle(*(high - low)[:2]).Face()
        if isinstance(solid, Ball):
            low[places], radius = self._own(solid.axes, solid.centre), solid.radius / self.units[places[0]]
            if len(places) == 3:
                return occ.Sphere(tuple(low), radius)
            if len(self.space) == 2:
                return occ.Circle(tuple(low[:2]), radius).Face()
            return occ.Cylinder(tuple(low), tuple(np.eye(3)[3 - sum(places)]), radius, 2 * _FAR)
        corners = np.tile(low, (len(solid.corners), 1))
        corners[:, places] = self._own(solid.axes, solid.corners)
        ends = [occ.Pnt(*each) for each in corners]
        face = occ.Face(occ.Wire([*map(occ.Segment, ends, ends[1:] + ends[:1])]))
        return face if len(self.space) == 2 else occ.Prism(face, occ.Vec(*2 * _FAR * np.eye(3)[3 - sum(places)]))

    def _interfaces(self, tests: list[sp.Expr]) -> Iterator[Any]:
        """Shapes, or what makes a cutting tool once the units are settled. Elements may straddle any other switch."""
        problem, frame = self.problem, self.problem.scope.frame
        for shape in problem.scope.shapes.values():
            # A shape's tests run on beyond its corners, where nothing switches.
            if (
                isinstance(shape, Polygon)
                and len(shape.corners) <= MAX_INSIDE_CORNERS
                and set(shape.axes) <= set(self.space)
            ):
                own = surfaces_in([inside(shape, frame)])
                if all(each in tests or -each in tests for each in own):
                    tests = [each for each in tests if each not in own and -each not in own]
                    yield shape
        for test in tests:
            yield from self._surface(test)

    def _surface(self, test: sp.Expr) -> Iterator[Any]:
        axes, domain = axes_in(test), self.problem.domain
        if len(axes) == 1:
            low, high = domain.interval(axes[0])
            for at in np.unique(switch_points(test, domain.frame, 0)[axes[0]][:, axes[0]]):
                yield Block(tuple(axes), ((2 * low - high, at),))
            return
        slopes = [partial(test, coordinate(axis)) for axis in axes]
        bends = [partial(slope, coordinate(axis)) for slope in slopes for axis in axes]
        value, *gradient = on_points([test, *slopes], domain.centre[None])[:, 0]
        if all(bend == 0 for bend in bends):
            yield lambda: self._half(
                value, np.array([dict(zip(axes, gradient)).get(a, 0) for a in self.space]) * self.units
            )
        elif bends[0].is_Number and bends == [bends[0] * int(a == b) for a in axes for b in axes]:
            offset = -np.array(gradient) / float(bends[0])
            if (squared := offset @ offset - 2 * value / float(bends[0])) > 0:
                yield Ball(tuple(axes), tuple(domain.centre[axes] + offset), squared**0.5)
        elif len(self.space) == 2:
            yield lambda: self._traced(test, slopes)

    def _half(self, value: float, gradient: np.ndarray) -> Any:
        direction = gradient / np.linalg.norm(gradient)
        foot = -np.clip(value / np.linalg.norm(gradient), -_FAR, _FAR) * direction
        if len(foot) == 3:
            return occ.Cylinder(tuple(foot), tuple(direction), _FAR, 2 * _FAR)
        start = foot + _FAR * direction[::-1] * [1, -1]
        return occ.MoveTo(*start).Direction(*direction).Rectangle(2 * _FAR, 2 * _FAR).Face()

    def _traced(self, test: sp.Expr, slopes: list[sp.Expr]) -> Any:
        """Splines through points of the contour, which Newton's method has put on it."""
        from contourpy import contour_generator

        halves = 0.51 * self.problem.domain.lengths[self.space] / self.units
        grid = np.meshgrid(*(np.linspace(-half, half, 2 * _TRACE) for half in halves))
        values = on_points([test], self.placed(np.stack(grid, -1).reshape(-1, 2)))[0].reshape(grid[0].shape)
        curves = []
        for line in map(np.asarray, contour_generator(grid[0], grid[1], np.ma.masked_invalid(values)).lines(0)):
            walked = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
            points = np.column_stack([np.interp(np.linspace(0, walked[-1], _TRACE), walked, each) for each in line.T])
            for _ in range(4):
                miss, *gradient = on_points([test, *slopes], self.placed(points))
                steps = np.array(gradient).T * self.units
                points -= np.nan_to_num(steps * (miss / (steps**2).sum(axis=1))[:, None])
            is_closed = bool((line[0] == line[-1]).all())
            ends = [occ.Pnt(*each, 0) for each in points[: len(points) - is_closed]]
            curves.append(occ.SplineInterpolation(ends, periodic=is_closed, tol=1e-12))
        return occ.Compound(curves)
