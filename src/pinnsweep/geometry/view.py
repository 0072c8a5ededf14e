"""A solid as seen through a window, and the cells made there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pinnsweep.geometry import charts, solids
from pinnsweep.geometry.body import Body
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.shapes import Shape, Solid


@dataclass(frozen=True, eq=False)
class View:
    """All in the body's units."""

    body: Body
    window: np.ndarray
    solid: Solid
    """The body's, a section of it, or a face. It names no axis that the window fixes."""
    guides: tuple[Shape, ...] = ()
    """Shapes whose edges no cell may cross."""
    narrowed: bool = False
    """Whether the window is smaller than the one that was asked for."""

    @property
    def free(self) -> list[int]:
        return [axis for axis, (low, high) in enumerate(self.window) if low < high]

    @property
    def axes(self) -> list[int]:
        """The free axes along which the solid varies."""
        return solids.named_axes(self.solid)

    def closure(self, fixed: dict[int, float]) -> "View":
        """The slice, as far as there is material on any side of it."""
        return self._sliced(fixed, solids.united(self._sides(fixed)), self.guides)

    def face(self, fixed: dict[int, float]) -> "View":
        """The slice, as far as it is boundary. Its cells each lie on one shape."""
        sides = self._sides(fixed)
        face = solids.subtracted(solids.united(sides), [solids.intersected(sides)])
        return self._sliced(fixed, face, solids.shapes_in(*self.guides, self.solid))

    def cells(
        self, chart: charts.Chart, axes: Sequence[int], table: np.ndarray, boxes: np.ndarray | None = None
    ) -> Cells:
        """The chart's images, straight along the other axes as far as the boxes, or else the window, reach."""
        units, ones = self.body.units, np.ones(len(table))
        boxes = np.tile(self.window, (len(table), 1, 1)) if boxes is None else boxes
        straight = tuple(axis for axis in self.free if axis not in axes and np.diff(boxes[:, axis]).any())
        factor, parts = ones * units[list(axes)].prod(), np.zeros(len(table), int)
        return Cells(boxes * units[:, None], straight, units, chart, tuple(axes), table, factor, ones, parts)

    def boxes(self, boxes: np.ndarray) -> Cells:
        return self.cells(charts.FLAT, (), np.zeros((len(boxes), 0)), boxes)

    def _sides(self, fixed: dict[int, float]) -> list[Solid]:
        return solids.sections(self.solid, fixed, self.body.tolerance)

    def _sliced(self, fixed: dict[int, float], solid: Solid, guides: Sequence[Shape]) -> "View":
        window = self.window.copy()
        for axis, value in fixed.items():
            window[axis] = value
        cut = [each for guide in guides for each in solids.sections(guide, fixed, self.body.tolerance)]
        return replace(self, window=window, solid=solid, guides=tuple(solids.shapes_in(*cut)))
