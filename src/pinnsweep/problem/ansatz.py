"""What an ansatz decides, whatever the network does."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.geometry.sites import face
from pinnsweep.problem.calculus import partial, substitute, with_fields
from pinnsweep.problem.evaluate import arbitrary
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.rounding import rounded_on_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.substitution import beyond_slack, closed_form
from pinnsweep.problem.symbols import FIELD, Jet, along, jets_in

if TYPE_CHECKING:
    from pinnsweep.problem.model import Problem

_OUTPUT_SIZES = (1, -1, 1e-9, 1e-3, -1e-3, 1e3)
"""The outputs have no known units, and a function of them may be flat over most of its range."""


class Composed:
    """A condition with the ansatz put in. Fixed coordinates stay symbols, so that their rounding can be told from 0."""

    def __init__(self, problem: "Problem", statement: Statement, domain: Region) -> None:
        self.problem, self.statement, self.condition, self.domain = problem, statement, statement.expression, domain
        self.fixed: dict[sp.Symbol, float] = {}
        self.expression = self._composed(self.condition)
        self.slopes = [partial(self.expression, jet.symbol) for jet in jets_in(self.expression)]

    def _composed(self, expression: sp.Expr) -> sp.Expr:
        def fixed(value: float) -> sp.Symbol:
            self.fixed[symbol := sp.Symbol(f"fixed {value!r}")] = np.float64(value)
            return symbol

        return with_fields(expression, self.problem.ansatz, fixed)

    def _state(self, size: float, count: int, *expressions: sp.Expr) -> dict[sp.Symbol, np.ndarray | float]:
        return {symbol: size * each for symbol, each in arbitrary(jets_in(*expressions), count).items()} | self.fixed

    def _pinned(self, loads: list[float]) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Per load: points, and at which of them the network cannot change the condition's residual."""
        for load in loads:
            points = self.statement.region(self.domain, load, *self.problem.ansatz.values()).probes()
            yield load, points, self.pinned_at(points, load)

    def pinned_at(self, points: np.ndarray, load: float) -> np.ndarray:
        moves, known = np.zeros((2, len(points)), bool)
        for size in _OUTPUT_SIZES:
            slopes = rounded_on_points(self.slopes, points, load, self._state(size, len(points), self.expression))
            moves |= (~slopes.is_zero & ~np.isnan(slopes.value)).any(axis=0)
            known |= ~np.isnan(slopes.value).any(axis=0)
            if moves.all():
                break
        return known & ~moves

    @property
    def is_pinned(self) -> bool:
        """Whether the network can change it nowhere, at no load."""
        return all(pinned.all() for _, _, pinned in self._pinned(loads_for(self.slopes, self.problem.loads)))

    @property
    def miss(self) -> float:
        """The most by which it fails where the network cannot change it."""
        problem, worst = self.problem, 0.0
        parts = [self.expression, *(self._composed(partial(self.condition, j.symbol)) for j in jets_in(self.condition))]
        # The terms that hold no output are all that is known of the solution's size.
        lifts = {i: sp.Add(*(t for t in sp.Add.make_args(f) if not jets_in(t))) for i, f in problem.ansatz.items()}
        for load, points, pinned in self._pinned(loads_for(parts, problem.loads)):
            if pinned.any():
                found = rounded_on_points(parts, points[pinned], load, self._state(1, pinned.sum(), *parts))
                lift = closed_form(lifts, problem.domain)
                worst = np.nanmax(
                    beyond_slack(problem, self.statement, found, lift, points[pinned], load), initial=worst
                )
        return float(worst)


def pinned_by_ansatz(problem: "Problem", orders: np.ndarray) -> dict[Jet, sp.Expr]:
    """The fields and normal derivatives, below `orders` [fields, axes], whose value on a face the ansatz decides."""
    pinned = {}
    for (field, formula), axis in product(problem.ansatz.items(), range(problem.dimensions)):
        if formula.is_Symbol:
            continue
        for end, order in product(problem.domain.interval(axis), range(max(1, orders[field, axis]))):
            jet = Jet(FIELD, field, along(axis, problem.dimensions, order), face(axis, end, problem.dimensions))
            if (
                not problem.domain.at(jet.site).is_empty
                and Composed(problem, Statement("ansatz", jet.symbol), problem.domain).is_pinned
            ):
                value = with_fields(jet.symbol, problem.ansatz)
                # Any outputs give the same, but for rounding, unless the formula has no value at them.
                at_zero, at_one = (substitute(value, {j.symbol: sp.Integer(n) for j in jets_in(value)}) for n in (0, 1))
                pinned[jet] = at_one if at_zero.has(sp.nan, sp.zoo) else at_zero
    return pinned
