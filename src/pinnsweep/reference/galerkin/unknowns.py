"""The fields as a discretisation sees them: of size one, each with its own equation."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import free_axes
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import differentiate, partial, with_fields
from pinnsweep.problem.conditions import side_conditions
from pinnsweep.problem.functions import number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.periodicity import rise
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import LOAD, Index, Jet, along, coordinate, jets_in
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
    spread: int | None = None
    """For a constraint that only sets a level: the field on all of whose equation its multiplier acts evenly."""

    def saying(self, expression: sp.Expr) -> Self:
        return replace(self, expression=expression)


@dataclass(frozen=True, eq=False)
class Unknowns:
    problem: Problem
    evolution: Evolution | None
    residuals: dict[int, sp.Expr]
    """The equations to solve, by their place in the problem."""
    defined: dict[int, sp.Expr]
    """The fields that are not solved for, in terms of the others."""

    @staticmethod
    @lru_cache(maxsize=8)
    def of(problem: Problem) -> "Unknowns":
        if problem.equations and len(problem.equations) != len(problem.fields):
            raise Unsuited("it needs one equation per field")
        if problem.energies and not _is_plain(problem):
            raise Unsuited("it needs an energy whose ansatz only imposes conditions")
        residuals = dict(enumerate(each.expression for each in problem.equations))
        return Unknowns(problem, Evolution.of(problem) if problem.structure.time else None, residuals, {})

    @property
    def fields(self) -> list[int]:
        return [field for field in range(len(self.problem.fields)) if field not in self.defined]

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
        symbols = zip(self.offsets, field_scales(self.problem).sizes, self.problem.field_symbols)
        return with_fields(expression, dict(enumerate(offset + number(size) * u for offset, size, u in symbols)))

    @cached_property
    def offsets(self) -> list[sp.Expr]:
        """Per field, its level; and the even rise that leaves it periodic, where it rises from end to end."""
        domain, found = self.problem.domain, [*map(number, field_scales(self.problem).levels)]
        for axis, rises in self.periodic.items():
            for field, step in rises.items():
                found[field] += step * (coordinate(axis) - number(domain.centre[axis])) / number(domain.lengths[axis])
        return found

    @cached_property
    def equations(self) -> dict[int, int]:
        """By field, the equation that it is tested with: the one in which it is differentiated most."""
        from scipy.optimize import linear_sum_assignment

        scores = np.zeros((len(self.problem.fields), len(self.residuals)))
        for column, residual in zip(scores.T, self.residuals.values()):
            for jet in jets_in(residual):
                score = 1 + 100 * self.in_time(jet) + 3 * sum(self.in_space(jet)) ** 2 + max(self.in_space(jet))
                column[jet.component] = max(column[jet.component], score)
        columns = linear_sum_assignment(scores[self.fields], maximize=True)[1]
        return {field: list(self.residuals)[column] for field, column in zip(self.fields, columns)}

    def raises_of(self, field: int) -> int:
        return self.evolution.raises[self.equations[field]] if self.evolution else 0

    def conditions_along(self, axis: int) -> list[Statement]:
        others = [other for other in range(self.problem.dimensions) if other != axis]
        return [each for each in side_conditions(self.problem) if free_axes(each.sites[0]) == others and not each.on]

    @cached_property
    def periodic(self) -> dict[int, dict[int, sp.Expr]]:
        """By axis, each field's rise, if conditions only say that the ends are alike. All derivatives then are."""
        return {axis: rises for axis in self.space if (rises := self._rises(axis))}

    def _rises(self, axis: int) -> dict[int, sp.Expr]:
        rises: dict[int, sp.Expr] = {}
        for expression in (each.expression for each in self.conditions_along(axis)):
            if not (found := rise(expression, self.problem.domain.interval(axis), axis)):
                return {}
            jet, amount = found
            if amount.free_symbols - {LOAD} or (amount != 0 and any(jet.orders)):
                return {}
            rises |= {} if any(jet.orders) else {jet.component: amount}
        varying = {field for field in self.fields if self.problem.structure.orders[field, axis]}
        return rises if varying - set(self.pressures) <= rises.keys() else {}

    @cached_property
    def conditions(self) -> list[Statement]:
        """Those that hold at all times, less what periodic functions meet by themselves."""
        met = {each for axis in self.periodic for each in self.conditions_along(axis)}
        return [each for each in side_conditions(self.problem) if each not in met]

    @cached_property
    def pressures(self) -> list[int]:
        """Fields whose equation is the divergence of others. They need a lower degree to be stable."""
        found, everywhere = [], jets_in(*self.residuals.values())
        for field, equation in self.equations.items():
            slopes = [jet for jet in jets_in(self.residuals[equation]) if any(jet.orders)]
            if (
                all(jet.component != field and sum(jet.orders) == 1 for jet in slopes)
                and len({(jet.component, jet.orders) for jet in slopes}) >= len(self.space) > 1
                and max((sum(jet.orders) for jet in everywhere if jet.component == field), default=0) == 1
            ):
                found.append(field)
        return found


def _is_plain(problem: Problem) -> bool:
    """Whether each field is free to take any value: linear in an output of its own."""
    outputs = [jets_in(formula) for formula in problem.ansatz.values()]
    return len({own[0].component for own in outputs}) == len(outputs) and all(
        len(own) == 1 and not any(own[0].orders) and not jets_in(partial(formula, own[0].symbol))
        for own, formula in zip(outputs, problem.ansatz.values())
    )
