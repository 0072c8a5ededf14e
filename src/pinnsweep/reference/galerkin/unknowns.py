"""The fields as a discretisation sees them: of size one, each with its own equation."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import differentiate, partial, substitute
from pinnsweep.problem.functions import number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Index, Jet, along, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.posed import Evolution


@dataclass(frozen=True)
class Piece:
    """One integral of a weak form: `expression` times a derivative of a test function."""

    row: int
    """The field whose test functions these are or, from the count of fields on, a constraint."""
    test: Index
    expression: sp.Expr
    where: object = None
    """In the discretisation's own terms. None is the whole region."""
    raises: int = 0
    """How often it must be differentiated in time to hold a rate of change."""

    def saying(self, expression: sp.Expr) -> Self:
        return replace(self, expression=expression)


@dataclass(frozen=True, eq=False)
class Unknowns:
    problem: Problem
    evolution: Evolution | None

    @staticmethod
    @lru_cache(maxsize=8)
    def of(problem: Problem) -> "Unknowns":
        if problem.equations and len(problem.equations) != len(problem.fields):
            raise Unsuited("it needs one equation per field")
        if problem.energies and not _is_plain(problem):
            raise Unsuited("it needs an energy whose ansatz only imposes conditions")
        return Unknowns(problem, Evolution.of(problem) if problem.structure.time else None)

    @property
    def space(self) -> list[int]:
        return self.evolution.space if self.evolution else list(range(self.problem.dimensions))

    @property
    def orders(self) -> list[int]:
        """Per field, its highest derivative in time."""
        return self.evolution.orders if self.evolution else [0] * len(self.problem.fields)

    def in_time(self, jet: Jet) -> int:
        return jet.orders[self.evolution.axis] if self.evolution else 0

    def in_space(self, jet: Jet) -> Index:
        return tuple(jet.orders[axis] for axis in self.space)

    def raises_for(self, condition: sp.Expr) -> int:
        raises = min(self.orders[jet.component] - self.in_time(jet) for jet in jets_in(condition))
        if raises < 0:
            raise Unsuited("it needs conditions of no higher order in time than the equations")
        return raises

    def raised(self, expression: sp.Expr, times: int) -> sp.Expr:
        if not self.evolution:
            return expression
        return differentiate(expression, along(self.evolution.axis, self.problem.dimensions, times))

    def scaled(self, expression: sp.Expr) -> sp.Expr:
        """In unknowns of size one about zero, so that an offset such as 300 K costs no digits."""
        levels, sizes, _ = field_scales(self.problem)
        values = {
            jet.symbol: number(sizes[jet.component]) * jet.symbol
            + (0 if any(jet.orders) else number(levels[jet.component]))
            for jet in jets_in(expression)
        }
        return substitute(expression, values)

    @cached_property
    def equations(self) -> list[int]:
        """Per field, the equation that it is tested with: the one in which it is differentiated most."""
        from scipy.optimize import linear_sum_assignment

        scores = np.zeros((len(self.problem.fields), len(self.problem.equations)))
        for column, statement in zip(scores.T, self.problem.equations):
            for jet in jets_in(statement.expression):
                in_space = self.in_space(jet)
                column[jet.component] = max(
                    column[jet.component], 1 + 100 * self.in_time(jet) + 3 * sum(in_space) ** 2 + max(in_space)
                )
        return linear_sum_assignment(scores, maximize=True)[1].tolist()

    def raises_of(self, field: int) -> int:
        return self.evolution.raises[self.equations[field]] if self.evolution else 0

    @cached_property
    def pressures(self) -> list[int]:
        """Fields that only hold the others to a constraint on their slopes. They need a lower degree to be stable."""
        found = []
        for field, equation in enumerate(self.equations):
            jets = jets_in(self.problem.equations[equation].expression)
            is_own = any(jet.component == field and any(jet.orders) for jet in jets)
            is_constraint = max(sum(self.in_space(jet)) for jet in jets) == 1 and len({j.component for j in jets}) > 1
            if is_constraint and not is_own and self.problem.structure.orders[field].max() == 1:
                found += [field] if len({self.in_space(jet) for jet in jets if any(jet.orders)}) > 1 else []
        return found


def _is_plain(problem: Problem) -> bool:
    """Whether each field is free to take any value: linear in an output of its own."""
    outputs = [jets_in(formula) for formula in problem.ansatz.values()]
    return len({own[0].component for own in outputs}) == len(outputs) and all(
        len(own) == 1 and not any(own[0].orders) and not jets_in(partial(formula, own[0].symbol))
        for own, formula in zip(outputs, problem.ansatz.values())
    )
