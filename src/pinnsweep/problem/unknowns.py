"""Unknown constants, and the maps to them from the weights that are trained."""

import math
from typing import NamedTuple, Self

import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.functions import ELEMENTARY, number
from pinnsweep.problem.symbols import nodes, stand_in, standing_for

OFF_THE_BOUND = 1e-3
"""How far inside a start on a bound is moved, as a share of the range or of the bound."""


class Unknown(NamedTuple):
    place: int
    """Of its weight, which is 0 at the start."""
    start: float
    low: float = -math.inf
    high: float = math.inf

    def checked(self) -> Self:
        _, start, low, high = self
        if not low < high:
            raise InputError(f"`min`, {low:g}, must be less than `max`, {high:g}")
        if not low <= start <= high:
            raise InputError(f"its start, {start:g}, is outside its bounds [{low:g}, {high:g}]")
        step = OFF_THE_BOUND * (high - low if high - low < math.inf else abs(start) or 1)
        return self._replace(start=start + step * ((start == low) - (start == high)))

    @property
    def symbol(self) -> sp.Symbol:
        # Checks see a value near the start but unlike it: two layers that start alike still have an interface.
        return stand_in(repr(self), self, self.value(0.05 + 0.05 * (0.618 * self.place % 1)))

    @property
    def weight(self) -> sp.Symbol:
        return weight_symbol(self.place)

    def formula(self, weight: sp.Expr) -> sp.Expr:
        """Far from the start, a step in the weight is a factor. Only an unbounded one can change its sign."""
        _, start, low, high = self
        if high - low < math.inf:
            odds = number((high - start) / (start - low)) * ELEMENTARY["exp"](-weight)
            return number(low) + number(high - low) / (1 + odds)
        for bound, sign in ((low, 1), (high, -1)):
            if math.isfinite(bound):
                return number(bound) + number(start - bound) * ELEMENTARY["exp"](sign * weight)
        size = abs(start) or 1
        return number(size) * ELEMENTARY["sinh"](weight + number(math.asinh(start / size)))

    def value(self, weight: float) -> float:
        return float(self.formula(sp.Float(weight))) if math.isfinite(weight) else math.nan

    def slope(self, weight: float) -> float:
        return float(substitute(partial(self.formula(self.weight), self.weight), {self.weight: sp.Float(weight)}))


def weight_symbol(place: int) -> sp.Symbol:
    return sp.Symbol(f"weight{place}")


def unknowns_in(*expressions: sp.Expr) -> list[Unknown]:
    return sorted(each for each in map(standing_for, nodes(expressions)) if isinstance(each, Unknown))


def in_weights(expression: sp.Expr) -> sp.Expr:
    return substitute(expression, {each.symbol: each.formula(each.weight) for each in unknowns_in(expression)})


def at_starts(expression: sp.Expr) -> sp.Expr:
    return substitute(expression, {each.symbol: number(each.start) for each in unknowns_in(expression)})
