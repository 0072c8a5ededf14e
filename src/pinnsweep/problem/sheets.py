"""Derivatives in the sense of distributions: the classical one, and a marker for the delta that a jump would add."""

from typing import NamedTuple

import sympy as sp

from pinnsweep.problem.calculus import partial, substitute, total_derivative
from pinnsweep.problem.symbols import nodes


class Sheet(NamedTuple):
    """The delta that an expression holds if `inner` jumped: `factor` times `inner`, differentiated along `axes`."""

    factor: sp.Expr
    inner: sp.Expr
    axes: tuple[int, ...]


class Sheets:
    """Differentiates for a scope, and remembers what its markers stand for."""

    def __init__(self) -> None:
        self._markers: dict[sp.Symbol, tuple[sp.Expr, tuple[int, ...]]] = {}

    def _marker(self, inner: sp.Expr, axes: tuple[int, ...]) -> sp.Symbol:
        self._markers[symbol := sp.Symbol(f"sheet{len(self._markers)}")] = inner, axes
        return symbol

    def classical(self, expression: sp.Expr) -> sp.Expr:
        return substitute(expression, dict.fromkeys(self._markers, sp.S.Zero))

    def of(self, expression: sp.Expr) -> tuple[Sheet, ...]:
        """To first order in the markers."""
        own = [node for node in nodes([expression]) if node in self._markers]
        return tuple(Sheet(self.classical(partial(expression, each)), *self._markers[each]) for each in own)

    def derivative(self, expression: sp.Expr, axis: int) -> sp.Expr:
        # A factor's own derivative would only add a multiple of a jump that the higher sheet makes zero.
        higher = [factor * self._marker(inner, (*axes, axis)) for factor, inner, axes in self.of(expression)]
        classical = self.classical(expression)
        own = 0 if classical.is_Number else self._marker(classical, (axis,))
        return sp.Add(total_derivative(classical, axis), own, *higher)
