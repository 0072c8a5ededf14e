"""Derivatives and substitutions, in time linear in the number of distinct subexpressions."""

from collections.abc import Callable, Mapping

import sympy as sp

from pinnsweep.problem.functions import ELEMENTARY, SLOPES, Select, number
from pinnsweep.problem.symbols import FIELD, Index, Site, coordinate, jet_of, jets_in, nodes


def derivative(expression: sp.Expr, of_symbol: Callable[[sp.Symbol], sp.Expr | int]) -> sp.Expr:
    """The chain rule, given the derivative of each symbol."""
    known: dict[sp.Expr, sp.Expr] = {}
    for node in nodes([expression]):
        slopes = [known[child] for child in node.args]
        if node.is_Symbol:
            known[node] = sp.S.Zero + of_symbol(node)
        elif all(slope == 0 for slope in slopes):
            known[node] = sp.S.Zero
        else:
            known[node] = _chain(node, slopes)
    return known[expression]


def _chain(node: sp.Expr, slopes: list[sp.Expr]) -> sp.Expr:
    args = node.args
    if node.is_Add:
        return sp.Add(*slopes)
    if node.is_Mul:
        return sp.Add(*(sp.Mul(*args[:i], s, *args[i + 1 :]) for i, s in enumerate(slopes) if s != 0))
    if node.is_Pow:
        base, exponent = args
        through_base = exponent * base ** (exponent - 1) * slopes[0]
        return through_base if slopes[1] == 0 else through_base + node * ELEMENTARY["log"](base) * slopes[1]
    if isinstance(node, Select):
        return Select(args[0], slopes[1], slopes[2])
    return SLOPES[type(node).__name__](args[0]) * slopes[0]


def partial(expression: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return derivative(expression, lambda other: int(other == symbol))


def total_derivative(expression: sp.Expr, axis: int) -> sp.Expr:
    """d/dx along one coordinate, on which the jets depend too."""

    def of_symbol(symbol: sp.Symbol) -> sp.Expr | int:
        jet = jet_of(symbol)
        if jet is None:
            return int(symbol == coordinate(axis))
        if jet.site[axis] is not None:
            return 0
        return jet._replace(orders=tuple(n + (i == axis) for i, n in enumerate(jet.orders))).symbol

    return derivative(expression, of_symbol)


def differentiate(expression: sp.Expr, orders: Index) -> sp.Expr:
    for axis, order in enumerate(orders):
        for _ in range(order):
            expression = total_derivative(expression, axis)
    return expression


def substitute(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    known = dict(values)
    for node in nodes([expression]):
        if node not in known:
            args = tuple(known[child] for child in node.args)
            known[node] = node if args == node.args else node.func(*args)
    return sp.S.Zero + known[expression]


def at_site(expression: sp.Expr, site: Site) -> sp.Expr:
    """Fix the coordinates that `site` fixes."""
    values = {coordinate(axis): number(value) for axis, value in enumerate(site) if value is not None}
    for jet in jets_in(expression):
        merged = tuple(new if old is None else old for old, new in zip(jet.site, site))
        values[jet.symbol] = jet._replace(site=merged).symbol
    return substitute(expression, values)


def with_fields(expression: sp.Expr, fields: Mapping[int, sp.Expr]) -> sp.Expr:
    """Replace fields, and their derivatives, by formulas: an ansatz or an exact solution."""
    values = {
        jet.symbol: at_site(differentiate(fields[jet.component], jet.orders), jet.site)
        for jet in jets_in(expression)
        if jet.kind == FIELD and jet.component in fields
    }
    return substitute(expression, values)
