"""Derivatives and substitutions, in time linear in the number of distinct subexpressions."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import sympy as sp

from pinnsweep.geometry.sites import Site
from pinnsweep.problem.functions import ELEMENTARY, SLOPES, Atan2, Group, Positional, Power, Select, number
from pinnsweep.problem.symbols import (
    FIELD,
    Index,
    Integrated,
    coordinate,
    integrals_in,
    jet_of,
    jets_in,
    nodes,
    standing_for,
)

LONG_PRODUCT = 4
"""With more factors that vary, the product rule goes by halves. One by one, its terms would number n^order."""


def derivative(expression: sp.Expr, of_symbol: Callable[[sp.Symbol], sp.Expr | int], strict: bool = True) -> sp.Expr:
    """The chain rule, given the derivative of each symbol."""
    known: dict[sp.Expr, sp.Expr] = {}
    for node in nodes([expression]):
        slopes = [known[child] for child in node.args]
        if node.is_Symbol:
            known[node] = sp.S.Zero + of_symbol(node)
        elif all(slope is sp.S.Zero for slope in slopes):
            known[node] = sp.S.Zero
        else:
            if strict and isinstance(node, Positional):
                for argument in (i for i, slope in enumerate(slopes) if slope != 0):
                    node.require_slope(argument)
            known[node] = _chain(node, slopes)
    return known[expression]


def _chain(node: sp.Expr, slopes: list[sp.Expr]) -> sp.Expr:
    args = node.args
    if node.is_Add:
        return sp.Add(*slopes)
    if node.is_Mul:
        return _product_rule(args, slopes)
    if node.is_Pow or isinstance(node, Power):
        base, exponent = args
        through_base = exponent * node.func(base, exponent - 1) * slopes[0] if slopes[0] != 0 else 0
        return through_base if slopes[1] == 0 else through_base + node * ELEMENTARY["log"](base) * slopes[1]
    if isinstance(node, Select):
        return Select(args[0], slopes[1], slopes[2])
    if isinstance(node, Positional):
        return sp.Add(*(node.slope(i) * slope for i, slope in enumerate(slopes) if slope != 0))
    if isinstance(node, Group):
        return Group(slopes[0])
    if isinstance(node, Atan2):
        return (args[1] * slopes[0] - args[0] * slopes[1]) / (args[0] ** 2 + args[1] ** 2)
    return SLOPES[type(node).__name__](args[0]) * slopes[0]


def _product_rule(factors: Sequence[sp.Expr], slopes: Sequence[sp.Expr]) -> sp.Expr:
    if sum(slope != 0 for slope in slopes) > LONG_PRODUCT:
        halves = slice(len(factors) // 2), slice(len(factors) // 2, None)
        slopes = [Group(_product_rule(factors[half], slopes[half])) for half in halves]
        factors = [Group(sp.Mul(*factors[half])) for half in halves]
    return sp.Add(*(sp.Mul(*factors[:i], s, *factors[i + 1 :]) for i, s in enumerate(slopes) if s != 0))


@lru_cache(maxsize=4096)
def partial(expression: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return derivative(expression, lambda other: int(other == symbol))


@lru_cache(maxsize=4096)
def slope_along(expression: sp.Expr, axis: int) -> sp.Expr:
    """For a look at a formula, with its fields held. Unlike a derivative, it takes a table that has none."""
    return derivative(expression, lambda symbol: int(symbol == coordinate(axis)), strict=False)


def total_derivative(expression: sp.Expr, axis: int) -> sp.Expr:
    """d/dx along one coordinate, on which the jets depend too."""

    def of_symbol(symbol: sp.Symbol) -> sp.Expr | int:
        jet = jet_of(symbol)
        if isinstance(integral := standing_for(symbol), Integrated):
            if integral.axis in (None, axis):
                return integral.integrand if integral.axis == axis and integral.high is None else 0
            return integral._replace(integrand=total_derivative(integral.integrand, axis)).symbol
        if jet is None:
            return int(symbol == coordinate(axis))
        if jet.site[axis] is not None or jet.is_pinned(axis):
            return 0
        return jet._replace(orders=tuple(n + (i == axis) for i, n in enumerate(jet.orders))).symbol

    return derivative(expression, of_symbol)


@lru_cache(maxsize=1024)
def differentiate(expression: sp.Expr, orders: Index) -> sp.Expr:
    for axis, order in enumerate(orders):
        for _ in range(order):
            expression = total_derivative(expression, axis)
    return expression


def rebuilt(expression: sp.Expr, replace: Callable[[sp.Expr, tuple[sp.Expr, ...]], sp.Expr | None]) -> sp.Expr:
    """From the leaves up. replace(node, its new arguments) gives what stands for a node, or None to keep it."""
    known: dict[sp.Expr, sp.Expr] = {}
    for node in nodes([expression]):
        args = tuple(known[child] for child in node.args)
        if (new := replace(node, args)) is None:
            new = node if all(a is b for a, b in zip(args, node.args)) else node.func(*args)
        known[node] = new
    return sp.S.Zero + known[expression]


def substitute(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    return rebuilt(expression, lambda node, _: values.get(node))


def at_site(expression: sp.Expr, site: Site, fixed: Callable[[float], sp.Expr] = number) -> sp.Expr:
    """Fix the coordinates that `site` fixes. `fixed` gives what stands for each value."""
    values = {coordinate(axis): fixed(value) for axis, value in enumerate(site) if value is not None}
    for jet in jets_in(expression):
        merged = tuple(new if old is None else old for old, new in zip(jet.site, site))
        values[jet.symbol] = jet._replace(site=merged).symbol
    for each in (each for each in integrals_in(expression) if each.axis is not None):
        others = tuple(None if axis == each.axis else value for axis, value in enumerate(site))
        high = site[each.axis] if each.high is None and each.axis is not None else each.high
        values[each.symbol] = each._replace(integrand=at_site(each.integrand, others), high=high).symbol
    return substitute(expression, values)


def unplaced(expression: sp.Expr) -> sp.Expr:
    """With the fields taken at the point itself, wherever their arguments put them."""
    values = {jet.symbol: jet._replace(site=(None,) * len(jet.site)).symbol for jet in jets_in(expression)}
    return substitute(expression, values)


def shifted(expression: sp.Expr, shift: tuple[sp.Expr, ...]) -> sp.Expr:
    """Taken a step away from each point."""
    if not shift:
        return expression
    values = {coordinate(axis): coordinate(axis) + step for axis, step in enumerate(shift)}
    for jet in jets_in(expression):
        own = tuple(jet.shift[axis] if jet.is_pinned(axis) else step for axis, step in enumerate(shift))
        values[jet.symbol] = jet._replace(shift=own).symbol
    return substitute(expression, values)


def with_fields(
    expression: sp.Expr, fields: Mapping[int, sp.Expr], fixed: Callable[[float], sp.Expr] = number
) -> sp.Expr:
    """Replace fields, and their derivatives, by formulas: an ansatz or an exact solution."""
    values = {
        jet.symbol: at_site(shifted(differentiate(fields[jet.component], jet.orders), jet.shift), jet.site, fixed)
        for jet in jets_in(expression)
        if jet.kind == FIELD and jet.component in fields
    }
    return substitute(expression, values)
