"""The terms of the loss on a training region, in the network's outputs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.region import Region
from pinnsweep.objective.integrals import defining, with_outputs
from pinnsweep.objective.moved_faces import fluxes, kept_energies, moved, of_reference, stand_ins
from pinnsweep.problem.ansatz import Composed
from pinnsweep.problem.calculus import partial, rebuilt, with_fields
from pinnsweep.problem.evaluate import points_at
from pinnsweep.problem.functions import ELEMENTARY, Power, Select, absolute
from pinnsweep.problem.integrals import pooled
from pinnsweep.problem.measurements import restricted
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import OUTPUT, REFERENCE, Jet, jets_in, nodes
from pinnsweep.problem.unknowns import unknowns_in

MAX_PARTS = 20_000
"""Distinct ones in a term, with the ansatz put in and differentiated."""

Role = Literal["equation", "condition", "energy", "constraint", "data"]
"""An interface's terms are conditions."""
ReferenceValues = Callable[[Jet, np.ndarray, float], np.ndarray]
"""The reference's value of a jet, at points [n, coordinates] and a load."""


@dataclass(frozen=True, kw_only=True)
class Term(Statement):
    """An expression in the network's outputs, the region on which it counts, and how."""

    role: Role
    """An energy is integrated, and a constraint's mean is squared. The others are squared and averaged."""
    training: Region

    def where(self, load: float, *formulas: sp.Expr) -> Region:
        return self.region(self.training, load, *formulas)

    @property
    def unknowns(self) -> list[Jet]:
        return [jet for jet in jets_in(self.expression) if jet.kind == OUTPUT]

    @property
    def is_trained(self) -> bool:
        return bool(self.unknowns or unknowns_in(self.expression))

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
            values[jet.symbol] = reference(jet, points if anywhere else points_at(jet.place, points, load), load)
    return values


@lru_cache(maxsize=64)
def loss_terms(problem: Problem, region: Region) -> tuple[Term, ...]:
    def term(statement: Statement, role: Role) -> Term:
        with under(statement.key):
            expression = with_fields(with_outputs(problem, statement.expression), problem.ansatz)
            found = Term(statement.key, expression, statement.on, role=role, training=region)
            if len(nodes([expression])) > MAX_PARTS:
                raise InputError(f"with the ansatz put in, it has over {MAX_PARTS:,} distinct parts")
            if not found.is_trained and statement.key != "train_on":
                raise InputError("with the ansatz put in, it has no finite value, or the network has no part in it")
        return found

    terms = [term(each.saying(_continued(each.expression)), "equation") for each in problem.equations]
    terms += [term(each, "energy") for each in kept_energies(problem, region)]
    terms += [term(Statement("train_on", work), "energy") for work in fluxes(problem, region)]
    for statement, has_moved in _conditions(problem, region):
        if jets_in(condition := statement.expression) and not Composed(problem, statement, region).is_pinned:
            terms.append(
                term(statement.saying(condition - of_reference(condition) if has_moved else condition), "condition")
            )
    terms += [term(each, "condition") for interface in problem.interfaces for each in interface.needed]
    for statement in problem.constraints:
        whole = pooled(statement, problem.domain)
        terms.append(term(whole, "constraint") if whole else term(statement, "condition"))
    for statement, is_pooled in defining(problem):
        pointwise: Role = "equation" if statement.is_interior and problem.equations else "condition"
        terms.append(term(statement, "constraint" if is_pooled else pointwise))
    for series in restricted(problem.data, region):
        terms.append(term(Statement(series.key, series.expression - series.symbol, series), "data"))
    distinct: dict[object, Term] = {}
    for i, each in enumerate(terms):
        if each.is_trained and not all(each.bare_region(region, load).is_empty for load in problem.loads):
            distinct.setdefault((each.expression, each.on) if each.role == "condition" else i, each)
    return tuple(distinct.values())


def _conditions(problem: Problem, region: Region) -> Iterator[tuple[Statement, bool]]:
    """As they stand on the training region, and whether each takes its values from the reference there."""
    for statement in problem.conditions:
        if miss := Composed(problem, statement, problem.domain).miss:
            raise InputError(
                f"{statement.key}: the ansatz breaks this condition by {miss:.3g}, whatever the network does"
            )
        there = moved(statement.expression, region)
        jets, time = jets_in(there), problem.structure.time
        is_late = time and any(jet.site[time.axis] not in (None, time.start) for jet in jets)
        if is_late and there != statement.expression and jets_in(*(partial(there, jet.symbol) for jet in jets)):
            # A nonlinear initial condition may have other roots at a later time.
            yield from ((statement.saying(jet.symbol), True) for jet in jets)
        else:
            yield statement.saying(there), there != statement.expression
    for jet in stand_ins(problem, region):
        yield Statement("train_on", jet.symbol), True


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
