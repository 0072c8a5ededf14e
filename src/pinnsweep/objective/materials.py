"""How much flatter a field is in one material than in another, where a flux passes from one to the other."""

from functools import lru_cache

import sympy as sp

from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.calculus import at_site, partial, shifted, slope_along
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Select, absolute, number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, axes_in, jets_in

MOST_FLATTENING = 1000
"""Beyond it the terms' weights would lie too far apart for the optimizers."""


def flattening(problem: Problem, jet: Jet, load: float) -> sp.Expr:
    """The coefficient where the jet is, over the least one; 1 for a derivative that the interfaces leave continuous."""
    coefficient, axes, order = _coefficient(problem, jet.component, load)
    if sum(jet.orders[axis] for axis in axes) < order:
        return sp.S.One
    return at_site(shifted(coefficient, jet.shift) if jet.shift else coefficient, jet.site)


@lru_cache(maxsize=64)
def _coefficient(problem: Problem, component: int, load: float) -> tuple[sp.Expr, list[int], int]:
    """The piecewise constant factor on a field's highest derivative, its axes, and the lowest order that it affects."""
    orders = [interface.order for interface in problem.interfaces if interface.carries_flux]
    for equation in problem.equations if orders else ():
        jets = jets_in(equation.expression)
        highest = max(sum(jet.orders) for jet in jets)
        for jet in (each for each in jets if each.component == component and sum(each.orders) == highest):
            factors = sp.Mul.make_args(partial(equation.expression, jet.symbol))
            size = absolute(sp.Mul(*filter(_is_constant_in_pieces, factors)))
            values = on_points([size], cut(problem.domain, [size], load).survey().points, load)[0]
            if 0 < values.min() < values.max():
                axes = [axis for axis, order in enumerate(problem.structure.orders[component]) if order == highest]
                ratio = size / number(float(values.min()))
                return Select(ratio - MOST_FLATTENING, MOST_FLATTENING, ratio), axes, max(1, min(orders))
    return sp.S.One, [], 1


def _is_constant_in_pieces(factor: sp.Expr) -> bool:
    if jets_in(factor) or not switch_tests([factor]):
        return False
    return all(slope_along(factor, axis) == 0 for axis in axes_in(factor))
