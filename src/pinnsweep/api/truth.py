"""A problem's reference, as its user meets it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pinnsweep.api.given import GIVEN, given
from pinnsweep.api.process import own_threads
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError
from pinnsweep.plan.goal import reference_goal
from pinnsweep.plan.inspection import checked_problem
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.records.reference import DEFAULT_GOAL, ReferenceRecord
from pinnsweep.reference import build_reference, checked_kind, record_of, restored
from pinnsweep.reference.base import Reference
from pinnsweep.solution.query import Query


class Truth:
    def __init__(self, reference: Reference, record: ReferenceRecord) -> None:
        self.reference, self._record, self.problem = reference, record, reference.problem
        self.coordinates, self.fields = self.problem.coordinates, self.problem.fields
        self.kind, self.description, self.notes = record.kind, record.description, record.notes
        self.error = record.accuracy.relative
        """The estimated relative L2 error."""
        self.unknowns = {name: each.value for name, each in record.estimates.items()}
        self.std_errors = {name: each.std_error for name, each in record.estimates.items()}

    def __reduce__(self) -> tuple[object, ...]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return truth_of, (self.problem.source, self.reference.arrays, self._record)

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}({', '.join(self.coordinates)})" for field in self.fields)
        return f"<Truth {fields}: {self.description}" + (f", estimated error {self.error:.1e}>" if self.error else ">")

    def evaluate(self, expression: str, /, **coordinates: ArrayLike) -> np.ndarray:
        """As a model's `evaluate`, and NaN outside the region."""
        if not self.reference.has_fields:
            raise InputError(f"this reference is {self.description}; it has `quantities`, and no fields")
        return Query(self.problem, expression, coordinates, "nothing was solved").answer(self._inside)

    def _inside(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> np.ndarray:
        values, inside = np.full((len(expressions), len(points)), np.nan), np.isfinite(points).all(axis=1)
        inside[inside] = self.problem.domain.contains(points[inside])
        if inside.any():
            values[:, inside] = self.reference.evaluate(expressions, points[inside], load)
        return values

    @cached_property
    def quantities(self) -> dict[str, float | np.ndarray]:
        """Those of the problem's that it can give. With a load, each is an array over the loads."""
        found = self.reference.integrals(self.problem.domain)
        return {name: each.value if self.problem.load_name else float(each.value[0]) for name, each in found.items()}


def truth_of(source: ProblemConfig, arrays: dict[str, np.ndarray], record: ReferenceRecord) -> Truth:
    return Truth(restored(parse_problem(source), arrays, record), record)


def solved(problem: Problem, goal: float | None) -> Truth:
    """As a job would read it back, so that what trains on it gets the same bits."""
    kind, reference = build_reference(problem, goal or DEFAULT_GOAL)
    record = record_of(kind, reference)
    return Truth(restored(problem, reference.arrays, record), record)


def solve_reference(problem: str | Mapping[str, object], tolerance: float | None = None) -> Truth:
    """The reference of a built-in problem, or of a dict in the config's language, as a study would build it.

    `tolerance` is that study's: a solver that can be refined aims at a hundredth of it, or less.
    """
    config = given(problem) if tolerance is None else given(problem, tolerance=tolerance)
    study = config.studies[GIVEN]
    checked = checked_problem(config.problems[study.problem[0]])
    if (first := checked_kind(checked, [checked.domain])) == "none":
        raise InputError("reference: `none` leaves nothing to solve; leave the key out")
    with own_threads():
        return solved(checked, reference_goal(study, first))
