"""`reference: none`. Nothing is known of the solution, so nothing is judged."""

from typing import Self

from pinnsweep.problem.model import Problem
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference


class Absent(Reference):
    has_fields = False
    has_derivatives = False
    description = "none, so no error is measured"

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        return cls(problem, {})

    @classmethod
    def known_quantities(cls, problem: Problem) -> list[str]:
        return []
