"""A closed form, once it is shown to solve the problem."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, Jet
from pinnsweep.reference.base import Reference
from pinnsweep.reference.substitution import require_regular, require_solution


class Exact(Reference):
    description = "the exact solution"

    @classmethod
    def check(cls, problem: Problem, boxes: Sequence[Box]) -> None:
        if missing := [name for i, name in enumerate(problem.fields) if i not in problem.exact]:
            raise InputError(f"exact: {missing[0]} is missing; give every field, or leave `exact` out")
        require_solution(cls.solve(problem), "exact")
        require_regular(cls.solve(problem))

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        return cls(problem, {})

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return on_points([differentiate(self.problem.exact[jet.component], jet.orders)], points, load)[0]
