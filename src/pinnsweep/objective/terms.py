"""The terms of the loss on a training box, in the network's outputs."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import substitute, with_fields
from pinnsweep.problem.functions import ELEMENTARY, Select
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.symbols import Box, Jet, Site, clamped, face, jets_in, nodes, on_site, sites_in
from pinnsweep.problem.wellposed import ansatz_miss, pinned_by_ansatz

REFERENCE = "r"
"""The kind of a jet of the reference solution: data to the loss, not an unknown."""

ReferenceValues = Callable[[Jet, np.ndarray, float], np.ndarray]
"""The reference's value of a jet, at points [n, coordinates] and a load."""


class Term(NamedTuple):
    key: str
    role: str
    """`equation` and `condition` are squared and averaged; `energy` is integrated."""
    expression: sp.Expr

    @property
    def sites(self) -> tuple[Site, ...]:
        return sites_in(self.expression)

    @property
    def needs_reference(self) -> bool:
        return any(jet.kind == REFERENCE for jet in jets_in(self.expression))


def reference_jets(
    expression: sp.Expr, points: np.ndarray, load: float, reference: ReferenceValues | None
) -> dict[sp.Symbol, np.ndarray]:
    values = {}
    for jet in jets_in(expression):
        if jet.kind == REFERENCE:
            assert reference is not None
            values[jet.symbol] = reference(jet, on_site(points, jet.site), load)
    return values


def loss_terms(problem: Problem, box: Box) -> list[Term]:
    def term(statement: Statement, role: str) -> Term:
        return Term(statement.key, role, with_fields(statement.expression, problem.ansatz))

    terms = [term(Statement(key, _continued(residual)), "equation") for key, residual in problem.equations]
    terms += [term(each, "energy") for each in problem.energies if not _moves(each.expression, box)]
    for statement in problem.conditions + tuple(_cut_faces(problem, box)):
        moves = _moves(statement.expression, box)
        miss = None if statement.key == "train_on" else ansatz_miss(problem, statement.expression)
        if miss:
            raise InputError(
                f"{statement.key}: the ansatz breaks this condition by {miss:.3g}, whatever the network does"
            )
        condition = _on_box(statement.expression, box)
        if (ansatz_miss(problem, condition) if moves else miss) is None:
            new = term(Statement(statement.key, condition), "condition")
            terms += [new] * all(new.expression != other.expression for other in terms)
    return terms


def _continued(residual: sp.Expr) -> sp.Expr:
    """Continue roots (as odd functions) and logarithms (as even ones) of the fields to negative arguments.

    A solution near zero, as of y' = -y^1.5, would otherwise put a wall of NaN beside each iterate.
    """
    known: dict[sp.Expr, sp.Expr] = {}
    for node in nodes([residual]):
        args = [known[child] for child in node.args]
        if node.is_Pow and not node.exp.is_Integer and jets_in(node):
            known[node] = Select(args[0], 1, -1) * Select(args[0], args[0], -args[0]) ** args[1]
        elif isinstance(node, ELEMENTARY["log"]) and jets_in(node):
            known[node] = node.func(Select(args[0], args[0], -args[0]))
        else:
            known[node] = node.func(*args) if args else node
    return known[residual]


def initial_face(terms: list[Term], box: Box) -> tuple[int, float] | None:
    """The axis that is like time, because all conditions on it are at one value, and that value."""
    sites = [site for term in terms if term.role == "condition" for site in term.sites]
    for axis in reversed(range(len(box))):
        values = {value for site in sites if (value := site[axis]) is not None}
        if len(values) == 1 and terms[0].role == "equation":
            return axis, values.pop()
    return None


def _moves(expression: sp.Expr, box: Box) -> bool:
    return any(clamped(site, box) != site for site in sites_in(expression))


def _on_box(condition: sp.Expr, box: Box) -> sp.Expr:
    """A condition whose face has moved holds on the new face, with the reference's values."""
    if not _moves(condition, box):
        return condition
    moved = {jet.symbol: jet._replace(site=clamped(jet.site, box)) for jet in jets_in(condition)}
    ours = substitute(condition, {symbol: jet.symbol for symbol, jet in moved.items()})
    theirs = substitute(condition, {symbol: jet._replace(kind=REFERENCE).symbol for symbol, jet in moved.items()})
    return ours - theirs


def _cut_faces(problem: Problem, box: Box) -> list[Statement]:
    """Stand-ins for the conditions that a moved face carried without stating them.

    An energy has natural conditions on every face, and an ansatz may pin a field there.
    """
    statements, pinned = [], pinned_by_ansatz(problem)
    for axis, (old, new) in enumerate(zip(problem.domain, box)):
        for bound, field in product(set(old) - set(new), problem.ansatz):
            jet = problem.field(field)._replace(site=face(axis, bound, problem.dimensions))
            stated = any(condition.expression.has(jet.symbol) for condition in problem.conditions)
            if (problem.energies or jet in pinned) and not stated:
                statements.append(Statement("train_on", jet.symbol))
    return sorted(statements, key=str)
