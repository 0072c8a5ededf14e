"""Equations and energies as balances: div(div(moments)) + div(flux) + source = 0."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import differentiate, partial, substitute, total_derivative, with_fields
from pinnsweep.problem.interfaces import equation_sheets
from pinnsweep.problem.jumps import jumps
from pinnsweep.problem.model import Problem
from pinnsweep.problem.rounding import rounded_on_points
from pinnsweep.problem.sheets import Sheet
from pinnsweep.problem.symbols import Index, along, axes_in, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.galerkin.unknowns import Unknowns


class Balance(NamedTuple):
    flux: list[sp.Expr]
    """Per axis in space."""
    source: sp.Expr
    moments: dict[Index, sp.Expr]
    """By the second derivative that is taken of each. Only a problem of fourth order has any."""


def order_in_space(unknowns: Unknowns, *expressions: sp.Expr) -> int:
    return max((sum(unknowns.in_space(jet)) for jet in jets_in(*expressions)), default=0)


@lru_cache(maxsize=8)
def without_fluxes(problem: Problem) -> Unknowns:
    """A flux or a stress that is a field of its own is put into the other equations. As an unknown it is unstable."""
    unknowns = Unknowns.of(problem)
    while found := _definition(unknowns):
        equation, new = found
        residuals = {i: with_fields(each, new) for i, each in unknowns.residuals.items() if i != equation}
        defined = {field: with_fields(each, new) for field, each in unknowns.defined.items()} | new
        unknowns = replace(unknowns, residuals=residuals, defined=defined)
    return unknowns


def _definition(unknowns: Unknowns) -> tuple[int, dict[int, sp.Expr]] | None:
    """The equation with the fewest slopes comes first: a divergence may hold a plain field too."""
    slopes = {i: [jet for jet in jets_in(each) if any(jet.orders)] for i, each in unknowns.residuals.items()}
    for i, field in product(sorted(slopes, key=lambda i: len(slopes[i])), unknowns.fields):
        residual, symbol = unknowns.residuals[i], unknowns.problem.field(field).symbol
        is_plain = all(sum(j.orders) == 1 and j.component != field and not unknowns.in_time(j) for j in slopes[i])
        if slopes[i] and is_plain and not unknowns.orders[field] and unknowns.problem.structure.orders[field].max() < 2:
            factor = partial(residual, symbol)
            if factor != 0 and symbol not in {jet.symbol for jet in jets_in(factor)}:
                return i, {field: -substitute(residual, {symbol: sp.S.Zero}) / factor}
    return None


@lru_cache(maxsize=8)
def balances(unknowns: Unknowns) -> dict[int, Balance]:
    """By field."""
    problem = unknowns.problem
    if order_in_space(unknowns, *(each.expression for each in problem.energies)) > 2:
        raise Unsuited("it needs an energy of at most second order")
    if problem.energies:
        found = {field: _of_energy(problem, field) for field in unknowns.fields}
    else:
        sheets = equation_sheets(problem)
        found = {
            field: _of_higher_order(unknowns, i)
            if order_in_space(unknowns, unknowns.residuals[i]) > 2
            else _of_equation(unknowns, i, sheets[i])
            for field, i in unknowns.equations.items()
        }
    for moment in (each for balance in found.values() for each in balance.moments.values()):
        slopes = [partial(moment, jet.symbol) for jet in jets_in(moment)]
        varies = unknowns.evolution and unknowns.evolution.axis in axes_in(moment)
        if jets_in(*slopes) or varies or substitute(moment, {j.symbol: sp.S.Zero for j in jets_in(moment)}) != 0:
            raise Unsuited("it needs terms of fourth order that are linear, with fixed coefficients")
    return found


def bending(unknowns: Unknowns) -> list[int]:
    """The fields of fourth order."""
    return [field for field, balance in balances(unknowns).items() if balance.moments]


def _of_energy(problem: Problem, field: int) -> Balance:
    energy, own = problem.energies[0].expression, problem.field(field)
    slopes = [own._replace(orders=along(axis, problem.dimensions)) for axis in range(problem.dimensions)]
    bends = [jet for jet in jets_in(energy) if jet.component == field and sum(jet.orders) == 2]
    moments = {jet.orders: partial(energy, jet.symbol) for jet in bends}
    return Balance([-partial(energy, jet.symbol) for jet in slopes], partial(energy, own.symbol), moments)


def _of_higher_order(unknowns: Unknowns, index: int) -> Balance:
    """Each high derivative is shared evenly among the ways to take two, and then one, outside."""
    residual, taken = unknowns.residuals[index], list[dict[Index, sp.Expr]]()
    for order in (4, 3):
        parts: dict[Index, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for jet in (jet for jet in jets_in(residual) if sum(unknowns.in_space(jet)) == order):
            axes = [axis for axis in unknowns.space for _ in range(jet.orders[axis])]
            for outside in (ways := list(combinations(axes, order - 2))):
                outer = tuple(map(outside.count, range(len(jet.orders))))
                inner = jet._replace(orders=tuple(a - b for a, b in zip(jet.orders, outer)))
                parts[outer] += partial(residual, jet.symbol) * inner.symbol / len(ways)
        residual = _pruned(unknowns.problem, residual - sp.Add(*map(differentiate, parts.values(), parts)))
        taken.append({tuple(outer[axis] for axis in unknowns.space): each for outer, each in parts.items()})
    moments, flux = taken
    if not moments or order_in_space(unknowns, residual, *flux.values()) > 2:
        raise Unsuited("it needs equations of first, second or fourth order, linear in their higher derivatives")
    count = len(unknowns.space)
    return Balance([flux.get(along(axis, count), sp.S.Zero) for axis in range(count)], residual, moments)


def _of_equation(unknowns: Unknowns, index: int, sheets: tuple[Sheet, ...]) -> Balance:
    """The flux is what the user put inside a derivative, so that is what stays continuous between materials."""
    problem, residual, parts = unknowns.problem, unknowns.residuals[index], []
    for factor, inner, axes in sheets:
        across = [axis for axis in axes if axis in unknowns.space]
        inner = unknowns.raised(with_fields(inner, unknowns.defined), len(axes) - len(across))
        has_pressure = any(jet.component in unknowns.pressures for jet in jets_in(inner))
        if len(across) == 1 and (order_in_space(unknowns, inner) or has_pressure or switch_tests([inner])):
            parts.append((across[0], with_fields(factor, unknowns.defined), inner))
    # In u_t = k*(u_xx + u_yy) it is the slope that stays continuous, as the equation over k shows.
    divisor = next((factor for _, factor, _ in parts if _jumps(unknowns, factor)), sp.S.One)
    if any(_jumps(unknowns, factor / divisor) for _, factor, _ in parts):
        raise Unsuited(f"it cannot write {problem.quoted(problem.equations[index].key)} as the divergence of a flux")
    flux = [sp.Add(*(factor / divisor * inner for own, factor, inner in parts if own == a)) for a in unknowns.space]
    if order_in_space(unknowns, *flux) > 1:
        raise Unsuited("it needs equations that are linear in their second derivatives")
    divergence = sp.Add(*map(total_derivative, flux, unknowns.space))
    return Balance(flux, _pruned(problem, residual / divisor - divergence), {})


def _jumps(unknowns: Unknowns, factor: sp.Expr) -> bool:
    problem = unknowns.problem
    return bool(switch_tests([factor])) and any(
        any(jumps(factor, axis, problem.domain, problem.loads[-1:])) for axis in unknowns.space
    )


def _pruned(problem: Problem, expression: sp.Expr) -> sp.Expr:
    """Without the derivatives that cancel in it, which SymPy does not see."""
    jets, load, random = jets_in(expression), max(problem.loads, key=abs), np.random.default_rng(0)
    points = problem.pieces_of(problem.domain, load).survey().points
    state = {jet.symbol: random.uniform(0.5, 1, len(points)) for jet in jets}
    slopes = rounded_on_points([partial(expression, jet.symbol) for jet in jets], points, load, state)
    gone = (slopes.is_zero | np.isnan(slopes.value)).all(axis=1) & slopes.is_zero.any(axis=1)
    # One that only a threshold on the fields switches off at this state must stay.
    gone &= ~(slopes.error == 0).all(axis=1) | (not any(map(jets_in, switch_tests([expression]))))
    return substitute(expression, {jet.symbol: sp.S.Zero for jet, is_gone in zip(jets, gone) if is_gone})
