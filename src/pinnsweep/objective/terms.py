"""The terms of the loss on a training box, in the network's outputs."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.region import Box, Site
from pinnsweep.objective.moved_faces import REFERENCE, fluxes, kept_energies, moved, moves, of_reference, stand_ins
from pinnsweep.problem.ansatz import Composed
from pinnsweep.problem.calculus import rebuilt, with_fields
from pinnsweep.problem.functions import ELEMENTARY, Power, Select, absolute
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import OUTPUT, Jet, jets_in, nodes, on_site, sites_in

MAX_PARTS = 20_000
"""Distinct ones in a term, with the ansatz put in and differentiated."""

ReferenceValues = Callable[[Jet, np.ndarray, float], np.ndarray]
"""The reference's value of a jet, at points [n, coordinates] and a load."""


class Term(NamedTuple):
    key: str
    role: str
    """`equation` and `condition` are squared and averaged; `energy` is integrated."""
    expression: sp.Expr

    @property
    def unknowns(self) -> list[Jet]:
        return [jet for jet in jets_in(self.expression) if jet.kind == OUTPUT]

    @property
    def sites(self) -> tuple[Site, ...]:
        return sites_in(*(jet.symbol for jet in self.unknowns))

    @property
    def needs_reference(self) -> bool:
        return any(jet.kind == REFERENCE for jet in jets_in(self.expression))


def reference_jets(
    expression: sp.Expr, points: np.ndarray, load: float, reference: ReferenceValues | None, anywhere: bool = False
) -> dict[sp.Symbol, np.ndarray]:
    """Each at its own site or, with `anywhere`, at the points as they are."""
    values = {}
    for jet in jets_in(expression):
        if jet.kind == REFERENCE:
            assert reference is not None
            values[jet.symbol] = reference(jet, points if anywhere else on_site(points, jet.site), load)
    return values


@lru_cache(maxsize=64)
def loss_terms(problem: Problem, box: Box) -> tuple[Term, ...]:
    def term(key: str, role: str, expression: sp.Expr) -> Term:
        with under(key):
            found = Term(key, role, with_fields(expression, problem.ansatz))
            if len(nodes([found.expression])) > MAX_PARTS:
                raise InputError(f"with the ansatz put in, it has over {MAX_PARTS:,} distinct parts")
            if not found.unknowns and key != "train_on":
                raise InputError("with the ansatz put in, it has no finite value, or the network has no part in it")
        return found

    terms = [term(key, "equation", _continued(residual)) for key, residual in problem.equations]
    terms += [term(key, "energy", energy) for key, energy in kept_energies(problem, box)]
    terms += [term("train_on", "energy", work) for work in fluxes(problem, box)]
    conditions = []
    for key, condition in problem.conditions:
        if miss := Composed(problem, condition, problem.domain).miss:
            raise InputError(f"{key}: the ansatz breaks this condition by {miss:.3g}, whatever the network does")
        conditions.append((key, moved(condition, box), moves(condition, box)))
    conditions += [("train_on", jet.symbol, True) for jet in stand_ins(problem, box)]
    for key, condition, has_moved in conditions:
        if jets_in(condition) and not Composed(problem, condition, box).is_pinned:
            terms.append(term(key, "condition", condition - of_reference(condition) if has_moved else condition))
    distinct: dict[sp.Expr | int, Term] = {}
    for i, each in enumerate(terms):
        distinct.setdefault(each.expression if each.role == "condition" else i, each)
    return tuple(each for each in distinct.values() if each.unknowns)


def needs_positive(node: sp.Expr) -> bool:
    """Whether it is a root or a logarithm of the fields, which has no value for a negative argument."""
    is_root = (node.is_Pow and not float(node.exp).is_integer()) or isinstance(node, Power)
    return bool((is_root or isinstance(node, ELEMENTARY["log"])) and jets_in(node.args[0]))


def _continued(residual: sp.Expr) -> sp.Expr:
    """Continue roots (as odd functions) and logarithms (as even ones) of the fields to negative arguments.

    A solution near zero, as of y' = -y^1.5, would otherwise put a wall of NaN beside each iterate.
    """

    def replace(node: sp.Expr, args: tuple[sp.Expr, ...]) -> sp.Expr | None:
        if not needs_positive(node):
            return None
        sign = -1 if len(args) == 2 else 1
        if isinstance(node, Power) and not jets_in(args[1]):  # At a load that makes it whole, it has a value already.
            turn = math.pi * args[1]
            sign = Select(ELEMENTARY["sin"](turn) ** 2 - 1e-24, -1, ELEMENTARY["cos"](turn))
        return Select(args[0], 1, sign) * node.func(absolute(args[0]), *args[1:])

    return rebuilt(residual, replace)
