"""Cells that cover a solid, or its boundary, in many axes. Balls are sampled directly: they fill little of a box."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.geometry import charts, solids
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.exact import faces_across
from pinnsweep.geometry.membership import inside, on_edges
from pinnsweep.geometry.shapes import MAX_EXACT_AXES, Ball, Difference, Polygon, Shape, Solid, Union
from pinnsweep.geometry.view import View

_Cover = list[tuple[Cells, Solid]]
"""Cells, each with the solid that it fills."""


def interior(view: View) -> list[Cells]:
    cover, found = _cover(view, view.solid, view.window), []
    for index, (cells, _) in enumerate(cover):
        uncovered = solids.subtracted(view.solid, (earlier for _, earlier in cover[:index]))
        found.append(_keeping(view, cells, partial(inside, uncovered)))
    return found


def face(view: View, chosen: list[Shape]) -> list[Cells]:
    return [_keeping(view, cells, partial(on_edges, chosen, slack=view.body.slack)) for cells in interior(view)]


def boundary(view: View, chosen: list[Shape]) -> list[Cells]:
    if any(isinstance(shape, Polygon) for shape in solids.shapes_in(view.solid)):
        raise InputError(f"with a polygon, the shapes may name at most {MAX_EXACT_AXES} coordinates")
    on_wall = partial(view.body.on_boundary, shapes=chosen)
    balls = [shape for shape in solids.shapes_in(view.solid) if isinstance(shape, Ball)]
    distinct = {(frozenset(zip(ball.axes, ball.centre)), ball.radius): ball for ball in balls}
    spheres = [_round(view, charts.sphere, ball, view.window) for ball in distinct.values()]
    sides = [[_keeping(view, replace(each, factor=each.factor / _unit(each)), on_wall)] for each in spheres]
    sides += [face(each, chosen) for axis in view.axes for each in faces_across(view, axis)]
    return [replace(cells, part=cells.part + index) for index, side in enumerate(sides) for cells in side]


def _unit(cells: Cells) -> float:
    return cells.units[cells.chart_axes[0]]


def _keeping(view: View, cells: Cells, test: Callable[[np.ndarray], np.ndarray]) -> Cells:
    """With one more test, of points in the body's units."""

    def keep(points: np.ndarray) -> np.ndarray:
        own, (low, high) = points / view.body.units, view.window.T
        found = ((own >= low) & (own <= high)).all(axis=1) & test(own)
        return found & cells.keep(points) if cells.keep else found

    return replace(cells, keep=keep)


def _round(view: View, chart: Callable[[int], charts.Chart], ball: Ball, box: np.ndarray) -> Cells:
    return view.cells(chart(len(ball.axes)), ball.axes, np.array([[*ball.centre, ball.radius]]), box[None])


def _cover(view: View, solid: Solid, box: np.ndarray) -> _Cover:
    """The least of the covers that the solid's own shapes offer."""
    box = solids.common(box, solids.bounds(solid, len(box)))
    if (np.diff(box[view.free]) <= view.body.tolerance).any():
        return []
    options: list[_Cover] = [[(view.boxes(box[None]), solids.block(zip(view.free, box[view.free])))]]
    if isinstance(solid, Ball):
        sides = solids.block((axis, box[axis]) for axis in view.free if axis not in solid.axes)
        options.append([(_round(view, charts.ball, solid, box), solids.intersected([solid, sides]))])
    elif isinstance(solid, Union):
        options.append([each for part in solid.parts for each in _cover(view, part, box)])
    elif not isinstance(solid, Shape):
        options += [
            _cover(view, part, box) for part in ([solid.whole] if isinstance(solid, Difference) else solid.parts)
        ]
    return min(options, key=lambda cover: sum(cells.measures.sum() for cells, _ in cover))
