"""What every reference offers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.geometry.integration import Integral, integrate
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import jets_in
from pinnsweep.records.estimate import Estimate
from pinnsweep.records.reference import DEFAULT_GOAL, Accuracy
from pinnsweep.solution.base import Solution
from pinnsweep.solution.norms import norm, relative_norms

_CRUDER = "cruder."


class Unsuited(InputError):
    """This solver cannot give this problem's solution. The message is the cause, as in "it needs a box"."""


class Reference(Solution):
    """`arrays` is all that is stored of it. Some give its error: a cruder solution's, `gap_factor` and `floor`."""

    has_fields = True
    has_derivatives = True
    """Accurate ones, that is. Finite differences stand in for the rest."""
    overview_points = 4096
    """On which its error is summed up."""
    description = ""
    notes: tuple[str, ...] = ()
    replaced: frozenset[str] = frozenset()
    """The keys of conditions that it does not meet as written. Its notes say so."""

    def __init__(self, problem: Problem, arrays: dict[str, np.ndarray]) -> None:
        self.problem, self.arrays = problem, arrays

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        """Refuse, quickly and before any training, a problem or training region that this cannot serve."""

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        """`goal` is the error to aim for, over each field's variation. Not every kind can be refined."""
        raise NotImplementedError

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Of the unknown constants, if it knows them."""
        names = list(self.problem.unknowns)
        return {
            name: Estimate(float(value), float(error), tuple(other for other, tie in zip(names, ties) if tie))
            for name, (value, error, *ties) in zip(names, self.arrays.get("estimates", ()))
        }

    def constants(self, load: float) -> dict[str, float]:
        return {name: each.value for name, each in self.estimates.items()}

    def own_points(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For data: the only points [n, coordinates] at which it is known, and the fields there."""
        return None

    @classmethod
    def known_quantities(cls, problem: Problem) -> list[str]:
        plain = {
            name: not any(any(jet.orders) for jet in jets_in(each.expression))
            for name, each in problem.quantities.items()
        }
        return [name for name in plain if cls.has_derivatives or plain[name]]

    def integrals(self, training: Region) -> dict[str, Integral]:
        """Each quantity that it can give, per load."""
        results: dict[str, Integral] = {}
        for group in self.problem.quantity_groups(self.known_quantities(self.problem)):
            found = np.array([self._integrals(group, training, load) for load in self.problem.loads])
            results |= {each.name: Integral(*curves) for each, curves in zip(group, found.T)}
        return results

    def _integrals(self, group: list[Statement], training: Region, load: float) -> Integral:
        problem, expressions = self.problem, [each.expression for each in group]
        # With a closed form put in, a test on a field becomes a breakpoint too.
        formulas = [with_fields(each, problem.exact) for each in expressions]
        region = group[0].region(training, load, *problem.formulas, *formulas)

        def at_level(level: int) -> tuple[np.ndarray, np.ndarray]:
            points, weights = region.quadrature(level)
            return self.evaluate(expressions, points, load), weights

        return integrate(region, at_level)

    def checked_by(self, cruder: Self, factor: float = 1.0) -> Self:
        """This solution, whose error is taken to be `factor` times its gap to a cruder one."""
        more = {_CRUDER + name: each for name, each in cruder.arrays.items()}
        return self._with(more | {"gap_factor": np.array([factor])})

    def worse_by(self, factor: float) -> Self:
        return self._with({"gap_factor": factor * self.arrays["gap_factor"]})

    def no_better_than(self, share: float) -> Self:
        """With an error of at least this share of each field's range."""
        return self._with({"floor": share * np.ptp(self._overview[2], axis=1)})

    def _with(self, arrays: dict[str, np.ndarray]) -> Self:
        new = type(self)(self.problem, self.arrays | arrays)
        new.description, new.notes, new.replaced = self.description, self.notes, self.replaced
        return new

    @cached_property
    def cruder(self) -> Self | None:
        arrays = {name.removeprefix(_CRUDER): each for name, each in self.arrays.items() if name.startswith(_CRUDER)}
        return type(self)(self.problem, arrays) if arrays else None

    def uncertainty(self, points: np.ndarray, load: float) -> np.ndarray:
        """Its estimated error [fields, points]."""
        fields = len(self.problem.fields)
        floor = np.broadcast_to(self.arrays.get("floor", np.zeros(fields))[:, None], (fields, len(points)))
        if not self.cruder:
            return floor
        gap = self.arrays["gap_factor"] * np.abs(self.fields(points, load) - self.cruder.fields(points, load))
        return np.maximum(floor, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))

    def noise(self, points: np.ndarray, load: float) -> np.ndarray:
        """How much it may vary where the solution does not."""
        return self.uncertainty(points, load)

    @classmethod
    def overview_rule(cls, problem: Problem, load: float) -> tuple[np.ndarray, np.ndarray]:
        return problem.pieces_of(problem.domain, load).survey(
            max(512, cls.overview_points // (1 + len(problem.loads) // 4))
        )

    @cached_property
    def _overview(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._overview_at(self.problem.loads[-1])

    def _overview_at(self, load: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some points, their weights, and the fields there."""
        if own := self.own_points():
            return own[0], np.full(len(own[0]), 1 / len(own[0])), own[1]
        points, weights = self.overview_rule(self.problem, load)
        return points, weights, self.fields(points, load)

    @property
    def least_error(self) -> float:
        """`floor`, as a share of the fields' size."""
        if "floor" not in self.arrays:
            return 0.0
        _, weights, values = self._overview
        return float(self.arrays["floor"].max() / (norm(values, weights)[np.argmax(self.arrays["floor"])] or 1))

    @cached_property
    def accuracy(self) -> Accuracy:
        """At the worst load."""
        if not self.cruder and "floor" not in self.arrays:
            return Accuracy(0.0, 0.0)
        return Accuracy(*np.max([self._errors_at(load) for load in set(self.problem.loads)], axis=0).tolist())

    def _errors_at(self, load: float) -> tuple[float, float]:
        points, weights, values = self._overview_at(load)
        errors, sizes = self.uncertainty(points, load), norm(values, weights)
        # A field that is zero but for this error is measured against the others, or against its size at the last load.
        is_zero = sizes <= 2 * norm(errors, weights)
        if is_zero.all() and load != self.problem.loads[-1]:
            errors_there, (_, shares, last) = norm(errors, weights), self._overview
            return float(errors_there.max() / (norm(last, shares).max() or 1)), float(errors.max())
        values = np.where(~is_zero[:, None] | (len(values) == 1), values, 0)
        return float(relative_norms(errors, values, weights).max()), float(errors.max())


def packed(estimates: Mapping[str, Estimate]) -> np.ndarray:
    return np.array([[e.value, e.std_error, *(name in e.confounded for name in estimates)] for e in estimates.values()])
