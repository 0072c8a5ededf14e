"""Terms as the engines need them: all that does not depend on the network is moved into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.objective.chain_rule import Channels, closure
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.functions import Select
from pinnsweep.problem.symbols import OUTPUT, Index, Jet, Place, below, jet_of, jets_in, nodes
from pinnsweep.problem.unknowns import in_weights, unknowns_in, weight_symbol

SAMPLES = 64
CONSTANT = -1


class Slot(NamedTuple):
    """One number that the network gives per point."""

    site: int
    """Or CONSTANT, where `output` is the place of an unknown constant's weight."""
    output: int
    channel: int


def slot_symbol(position: int) -> sp.Symbol:
    return sp.Symbol(f"slot{position}")


def column_symbol(position: int) -> sp.Symbol:
    return sp.Symbol(f"column{position}")


@dataclass(frozen=True)
class Form:
    """Pointwise values in slots and columns. Their squares are summed, unless it is an energy."""

    energy: bool
    channels: Channels
    mixture: tuple[float, ...]
    sites: int
    slots: tuple[Slot, ...]
    columns: int
    values: tuple[sp.Expr, ...]
    pool: int = 0
    """If not 0, its one value is summed, and that sum is squared. The number tells like constraints apart."""

    @property
    def is_summed(self) -> bool:
        return self.energy or bool(self.pool)

    def rows(self, points: int) -> int:
        """Of the Jacobian."""
        return 1 if self.pool else len(self.factors[0].values) * points

    @cached_property
    def symbols(self) -> list[sp.Symbol]:
        return [*map(slot_symbol, range(len(self.slots))), *map(column_symbol, range(self.columns))]

    @cached_property
    def partials(self) -> tuple[sp.Expr, ...]:
        """Of each value by each slot, value by value."""
        return tuple(partial(value, slot) for value in self.values for slot in self.symbols[: len(self.slots)])

    @cached_property
    def is_linear(self) -> bool:
        return not {*nodes(self.partials)} & {*self.symbols[: len(self.slots)]}

    @cached_property
    def without_mixture(self) -> "Form":
        """The shares are run-time values, so they are no part of a kernel's name."""
        return replace(self, mixture=(), pool=min(self.pool, 1))

    @cached_property
    def factors(self) -> tuple["Form", ...]:
        """Residual forms A and B such that the loss has gradient 2 A'^T B and curvature 2 A'^T B'.

        A sum of squares has A = B, given once. For an energy this is the generalised Gauss-Newton
        matrix: the integrand's Hessian in the slots, with the network linearised.
        """
        if not self.energy:
            return (self,)
        slots, halves = tuple(self.symbols[: len(self.slots)]), tuple(each / 2 for each in self.partials)
        return replace(self, energy=False, values=slots), replace(self, energy=False, values=halves)


def make_form(written: Sequence[sp.Expr], places: Sequence[Place], energy: bool) -> tuple[Form, list[sp.Expr]]:
    """The form of some expressions, and the formula of each of its columns."""
    expressions = list(map(in_weights, written))
    jets = [jet for jet in jets_in(*expressions) if jet.kind == OUTPUT]
    mixture = _mixture(expressions, jets)
    plain = closure([(0,) * len(places[0].site), *(jet.orders for jet in jets)])
    channels = Channels(tuple(orders for orders in plain if orders not in mixture), tuple(mixture))
    position = {orders: i for i, orders in enumerate([*channels.plain, *channels.mixed[:1]])}
    slot_of = {j: Slot(places.index(j.place), j.component, position[j.orders]) for j in jets if j.orders in position}
    constants = [Slot(CONSTANT, each.place, 0) for each in unknowns_in(*written)]
    slots = constants + (sorted(slot_of.values()) or [Slot(0, 0, 0)])  # A pass needs one, even if nothing reads it.
    # The mixture's first member has share 1, so it can stand for the whole.
    names = {jet.symbol: slot_symbol(slots.index(slot_of[jet])) if jet in slot_of else sp.S.Zero for jet in jets}
    names |= {weight_symbol(each.output): slot_symbol(i) for i, each in enumerate(constants)}
    values, columns = _hoist([substitute(each, names) for each in expressions], set(names.values()) - {0})
    return Form(energy, channels, tuple(mixture.values()), len(places), tuple(slots), len(columns), values), columns


def _mixture(expressions: Sequence[sp.Expr], jets: list[Jet]) -> dict[Index, float]:
    """Shares of the highest derivatives, where they enter through one fixed combination only."""
    orders = {jet.orders for jet in jets}
    highest = sorted(i for i in orders if not any(i != other and i in below(other) for other in orders))
    if len(highest) < 2 or any(isinstance(node, Select) for node in nodes(expressions)):
        return {}
    carriers = dict.fromkeys(jet._replace(orders=highest[0]) for jet in jets)
    slopes = [
        partial(expression, carrier._replace(orders=index).symbol)
        for index in highest
        for expression in expressions
        for carrier in carriers
    ]
    # With each function an unknown of its own, the slopes are polynomials. Only for those do a few
    # samples, of all magnitudes, prove an identity: exp(-x^2) looks constant almost everywhere.
    opaque = [n for n in nodes(slopes) if n.is_Function or (n.is_Pow and not (n.exp.is_Integer and n.exp > 0))]
    unknowns = {node: sp.Symbol(f"opaque{i}") for i, node in enumerate(opaque)}
    slopes, random = [substitute(slope, unknowns) for slope in slopes], np.random.default_rng(0)
    state = {node: 10 ** random.uniform(-15, 15, SAMPLES) for node in nodes(slopes) if node.is_Symbol}
    with np.errstate(all="ignore"):
        table = np.array([np.broadcast_to(v, SAMPLES) for v in evaluate(slopes, state)]).reshape(len(highest), -1)
        shares = table[:, np.argmax(np.abs(table[0]))] / table[0, np.argmax(np.abs(table[0]))]
        constant = np.isfinite(table).all() and np.allclose(table, shares[:, None] * table[0], rtol=1e-13, atol=0)
    return dict(zip(highest, shares.tolist())) if constant else {}


def _hoist(expressions: list[sp.Expr], slots: set[sp.Symbol]) -> tuple[tuple[sp.Expr, ...], list[sp.Expr]]:
    """Measured numbers become columns too, so that a changed constant needs no new kernel."""
    columns: dict[sp.Expr, sp.Symbol] = {}
    live: dict[sp.Expr, sp.Expr] = {}

    def column(formula: sp.Expr) -> sp.Expr:
        if formula.is_Rational and abs(formula.p) <= 4 and formula.q <= 4:
            return formula
        return columns.setdefault(formula, column_symbol(len(columns)))

    for node in nodes(expressions):
        moving = [live[child] for child in node.args if child in live]
        if node in slots:
            live[node] = node
        elif moving and (node.is_Add or node.is_Mul):
            live[node] = node.func(column(node.func(*(c for c in node.args if c not in live))), *moving)
        elif moving and node.is_Pow and node.exp.is_Number:
            live[node] = moving[0] ** node.exp
        elif moving:
            live[node] = node.func(*(live[child] if child in live else column(child) for child in node.args))
    assert not any(jet_of(node) for node in nodes(live.values()))
    values = tuple(live[each] if each in live else column(each) for each in expressions)
    return values, list(columns)
