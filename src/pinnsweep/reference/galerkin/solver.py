"""A solution as a polynomial on each element, at each of some times."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Index, Jet
from pinnsweep.reference.galerkin.history import WINDOW, windows
from pinnsweep.reference.galerkin.unknowns import Unknowns
from pinnsweep.reference.refinement import Budget, Refined
from pinnsweep.solution.chunks import chunks

if TYPE_CHECKING:
    from pinnsweep.reference.galerkin.levels import Grid

_CHUNK = 2**21
"""Entries of one design matrix."""


class Galerkin(Refined):
    """Per load, `arrays` holds the times, and the modes [fields, modes, times] of the scaled fields."""

    seconds = 10.0

    @classmethod
    def unknowns(cls, problem: Problem) -> Unknowns:
        return Unknowns.of(problem)

    @classmethod
    def first_grid(cls, unknowns: Unknowns, budget: Budget) -> "Grid":
        raise NotImplementedError

    def design(self, points: np.ndarray, orders: Index) -> sparse.csr_array:
        """From modes to a derivative in space at points [n, coordinates]."""
        raise NotImplementedError

    @property
    def modes_per_element(self) -> int:
        raise NotImplementedError

    @classmethod
    def levels(cls, problem: Problem, budget: Budget) -> Iterator[Self]:
        from pinnsweep.reference.galerkin.levels import solutions  # A job that only evaluates is spared its imports.

        return solutions(cls, problem, budget)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        if (formula := self.unknowns(self.problem).defined.get(jet.component)) is not None:
            return self.evaluate([differentiate(formula, jet.orders)], points, load)[0]
        offset = differentiate(self.unknowns(self.problem).offsets[jet.component], jet.orders)
        size = field_scales(self.problem).sizes[jet.component]
        return on_points([offset], points, load)[0] + size * self.scaled(jet, load, points)

    def scaled(self, jet: Jet, load: float, points: np.ndarray) -> np.ndarray:
        unknowns, step = self.unknowns(self.problem), self.problem.loads.index(load)
        modes, values = self.arrays[f"modes.{step}"][jet.component], np.empty(len(points))
        order, count = np.arange(len(points)), max(1, _CHUNK // self.modes_per_element)
        if unknowns.evolution:
            order = np.argsort(points[:, unknowns.evolution.axis])
        for chosen in (order[some] for some in chunks(len(order), count)):
            design = self.design(points[chosen], unknowns.in_space(jet))
            if not unknowns.evolution:
                values[chosen] = design @ modes[:, 0]
                continue
            times = points[chosen, unknowns.evolution.axis]
            first, weights = windows(self.arrays[f"times.{step}"], times, unknowns.in_time(jet))
            for each, start, size in zip(*np.unique(first, return_index=True, return_counts=True)):
                rows = slice(start, start + size)
                values[chosen[rows]] = (design[rows] @ modes[:, each : each + WINDOW] * weights[rows]).sum(axis=1)
        return values


def by_rows(columns: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix with as many entries in each row."""
    starts = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), width))
