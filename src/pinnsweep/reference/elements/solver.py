"""The reference by finite elements."""

from collections.abc import Sequence
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from pinnsweep.geometry.region import Region
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Index
from pinnsweep.reference.elements.balances import without_fluxes
from pinnsweep.reference.elements.polynomials import Simplices, monomials
from pinnsweep.reference.elements.statement import RegionStatement
from pinnsweep.reference.elements.switches import curved_tests
from pinnsweep.reference.galerkin.solver import Galerkin, by_rows
from pinnsweep.reference.galerkin.unknowns import Unknowns
from pinnsweep.reference.refinement import Budget

if TYPE_CHECKING:
    from pinnsweep.reference.galerkin.levels import Grid


class Elements(Galerkin):
    @classmethod
    def unknowns(cls, problem: Problem) -> Unknowns:
        return without_fluxes(problem)

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        RegionStatement(cls.unknowns(problem))

    @classmethod
    def first_grid(cls, unknowns: Unknowns, budget: Budget) -> "Grid":
        from pinnsweep.reference.elements.grid import MeshGrid

        return MeshGrid.first(RegionStatement(unknowns), budget)

    @cached_property
    def _simplices(self) -> Simplices:
        return Simplices(self.arrays["corners"])

    @property
    def modes_per_element(self) -> int:
        return comb(int(self.arrays["degree"][0]) + self.arrays["corners"].shape[2], self.arrays["corners"].shape[2])

    def design(self, points: np.ndarray, orders: Index) -> sparse.csr_array:
        unknowns, (centre, units), simplices = self.unknowns(self.problem), self.arrays["frame"], self._simplices
        scaled, count = (points[:, unknowns.space] - centre) / units, self.modes_per_element
        sides = on_points(curved_tests(unknowns), points) > 0
        elements = simplices.locate(scaled, (self.arrays["sides"], sides))
        values = monomials(simplices.local(elements, scaled), int(self.arrays["degree"][0]), orders)
        values /= simplices.sizes[elements, None] ** sum(orders) * np.prod(units**orders)
        return by_rows(elements[:, None] * count + np.arange(count), values, len(simplices.sizes) * count)
