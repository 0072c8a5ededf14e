"""References on a box, in Legendre polynomials of high degree on each element."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from pinnsweep.geometry.region import Region
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Index
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.galerkin.solver import Galerkin, by_rows
from pinnsweep.reference.galerkin.unknowns import Unknowns
from pinnsweep.reference.refinement import Budget
from pinnsweep.reference.spectral.axis import Axis
from pinnsweep.reference.spectral.statement import BoxStatement

if TYPE_CHECKING:
    from pinnsweep.reference.galerkin.levels import Grid


class Spectral(Galerkin):
    is_steady = True

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        if (problem.structure.time is None) != cls.is_steady:
            raise Unsuited("it needs a steady problem" if cls.is_steady else "it needs initial conditions at one time")
        BoxStatement(Unknowns.of(problem))

    @classmethod
    def first_grid(cls, unknowns: Unknowns, budget: Budget) -> "Grid":
        from pinnsweep.reference.spectral.grid import BoxGrid

        return BoxGrid.first(BoxStatement(unknowns), budget)

    @cached_property
    def _axes(self) -> dict[int, Axis]:
        space, degree = Unknowns.of(self.problem).space, int(self.arrays["degree"][0])
        return {axis: Axis(self.arrays[f"edges.{i}"], degree) for i, axis in enumerate(space)}

    @property
    def modes_per_element(self) -> int:
        return int(self.arrays["degree"][0] + 1) ** len(self._axes)

    def design(self, points: np.ndarray, orders: Index) -> sparse.csr_array:
        columns, values, width = np.zeros((len(points), 1), np.int32), np.ones((len(points), 1)), 1
        for (axis, own), order in zip(self._axes.items(), orders):
            places, factors = own.local(points[:, axis], order)
            columns = (columns[:, :, None] * own.modes + places[:, None].astype(np.int32)).reshape(len(points), -1)
            values, width = (values[:, :, None] * factors[:, None]).reshape(len(points), -1), width * own.modes
        return by_rows(columns, values, width)


class Lines(Spectral):
    is_steady = False
    cheap_seconds = 8.0
