"""A closed form, once it is shown to solve the problem."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.stationarity import stationarity
from pinnsweep.problem.substitution import Jets, closed_form
from pinnsweep.problem.symbols import Jet
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference
from pinnsweep.reference.substitution import require_regular, require_solution


class Exact(Reference):
    description = "the exact solution"

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        if missing := [name for i, name in enumerate(problem.fields) if i not in problem.exact]:
            raise InputError(f"exact: {missing[0]} is missing; give every field, or leave `exact` out")
        solution = cls.solve(problem)._closed_form
        require_solution(problem, solution, [*problem.equations, *stationarity(problem)], "exact")
        require_regular(problem)

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        return cls(problem, {})

    @cached_property
    def _closed_form(self) -> Jets:
        return closed_form(self.problem.exact, self.problem.domain)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        values = on_points([differentiate(self.problem.exact[jet.component], jet.orders)], points, load)[0]
        if (missing := ~np.isfinite(values)).any():
            values[missing] = self._closed_form(jet, points[missing], load).value
        return values

    def noise(self, points: np.ndarray, load: float) -> np.ndarray:
        return (
            np.array([self._closed_form(self.problem.field(i), points, load).error for i in self.problem.exact]) / 100
        )
