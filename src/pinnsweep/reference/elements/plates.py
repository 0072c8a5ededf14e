"""Fourth order on elements that are merely continuous: the interior penalty method holds their slopes together."""

from collections.abc import Sequence

import sympy as sp

from pinnsweep.problem.calculus import partial
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import Index, along, jets_in, normal
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements.balances import balances, order_in_space
from pinnsweep.reference.elements.walls import FIRM, SPACING, Wall
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns

MEAN, JUMP = "mean", "jump"
"""Places between elements: of what the expression is on both sides, against the test function's jump."""


def _normals(unknowns: Unknowns, orders: Index) -> sp.Expr:
    return sp.Mul(*(normal(axis) ** order for axis, order in zip(unknowns.space, orders)))


def _bending_moment(unknowns: Unknowns, field: int) -> tuple[sp.Expr, sp.Expr]:
    """About a facet; and its response to the field's curvature across that."""
    moment = sp.Add(*(each * _normals(unknowns, orders) for orders, each in balances(unknowns)[field].moments.items()))
    own = [jet for jet in jets_in(moment) if jet.component == field and sum(unknowns.in_space(jet)) == 2]
    return moment, sp.Add(*(partial(moment, jet.symbol) * _normals(unknowns, unknowns.in_space(jet)) for jet in own))


def _against_slope(unknowns: Unknowns, field: int, expression: sp.Expr, where: object = None) -> list[Piece]:
    count = len(unknowns.space)
    return [Piece(field, along(i, count), normal(axis) * expression, where) for i, axis in enumerate(unknowns.space)]


def facet_pieces(unknowns: Unknowns, field: int) -> list[Piece]:
    problem, (moment, rigidity) = unknowns.problem, _bending_moment(unknowns, field)
    slope = sp.Add(*(normal(a) * problem.field(field, along(a, problem.dimensions)).symbol for a in unknowns.space))
    springs = _against_slope(unknowns, field, FIRM * rigidity / SPACING * slope, JUMP)
    return [*_against_slope(unknowns, field, -moment, MEAN), *springs]


def rim_pieces(wall: Wall, field: int, conditions: Sequence[Statement]) -> list[Piece]:
    """Of the conditions on the field's value, and on its slope or else its curvature."""
    unknowns, by_order = wall.unknowns, dict[int, sp.Expr]()
    for expression in (each.expression for each in conditions):
        order = order_in_space(unknowns, expression)
        if wall.size([response := wall.response(expression, field, order)]):
            by_order.setdefault(order, expression / response)
    if unknowns.problem.equations and not (0 in by_order and by_order.keys() & {1, 2}):
        name = unknowns.problem.fields[field]
        raise Unsuited(
            f"it needs {name} and its slope or its curvature on every wall; for a free edge, give the `energy`"
        )
    (moment, rigidity), found = _bending_moment(unknowns, field), []
    if 0 in by_order:
        found.append(wall.spring(field, rigidity / SPACING**3, by_order[0]))
    if 1 in by_order:
        found += _against_slope(unknowns, field, FIRM * rigidity / SPACING * by_order[1] - moment)
    elif 2 in by_order and unknowns.problem.equations:
        found += _against_slope(unknowns, field, rigidity * by_order[2] - moment)
    return found
