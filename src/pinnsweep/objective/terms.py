"""The terms of the loss on a training box, in the network's outputs."""

from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.objective.quadrature import probe
from pinnsweep.problem.calculus import at_site, partial, substitute, with_fields
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.symbols import Box, Site, free_axes, jets_in, sites_in

REFERENCE = "r"
"""The kind of a jet of the reference solution: data to the loss, not an unknown."""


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


def loss_terms(problem: Problem, box: Box) -> list[Term]:
    def term(statement: Statement, role: str) -> Term:
        return Term(statement.key, role, with_fields(statement.expression, problem.ansatz))

    terms = [term(statement, "equation") for statement in problem.equations]
    terms += [term(each, "energy") for each in problem.energies if not _moves(each.expression, box)]
    for statement in problem.conditions + tuple(_cut_faces(problem, box)):
        condition = term(statement, "condition")
        if not _met_by_ansatz(problem, statement, condition) or _moves(statement.expression, box):
            moved = term(Statement(statement.key, _on_box(statement.expression, box)), "condition")
            if all(moved.expression != other.expression for other in terms) and _depends(moved, box):
                terms.append(moved)
    return terms


def initial_face(terms: list[Term], box: Box) -> tuple[int, float] | None:
    """The axis that is like time, because all conditions on it are at one value, and that value."""
    sites = [site for term in terms if term.role == "condition" for site in term.sites]
    for axis in reversed(range(len(box))):
        values = {value for site in sites if (value := site[axis]) is not None}
        if len(values) == 1 and terms[0].role == "equation":
            return axis, values.pop()
    return None


def _clamped(site: Site, box: Box) -> Site:
    return tuple(None if value is None else min(max(value, low), high) for value, (low, high) in zip(site, box))


def _moves(expression: sp.Expr, box: Box) -> bool:
    return any(_clamped(site, box) != site for site in sites_in(expression))


def _on_box(condition: sp.Expr, box: Box) -> sp.Expr:
    """A condition whose face has moved holds on the new face, with the reference's values."""
    if not _moves(condition, box):
        return condition
    moved = {jet.symbol: jet._replace(site=_clamped(jet.site, box)) for jet in jets_in(condition)}
    ours = substitute(condition, {symbol: jet.symbol for symbol, jet in moved.items()})
    theirs = substitute(condition, {symbol: jet._replace(kind=REFERENCE).symbol for symbol, jet in moved.items()})
    return ours - theirs


def _cut_faces(problem: Problem, box: Box) -> list[Statement]:
    """Stand-ins for the conditions that a moved face carried without stating them.

    An energy has natural conditions on every face, and an ansatz may pin a field there.
    """
    statements = []
    for axis, (old, new) in enumerate(zip(problem.domain, box)):
        for bound in set(old) - set(new):
            site = tuple(bound if other == axis else None for other in range(problem.dimensions))
            for field, formula in problem.ansatz.items():
                value = problem.field(field)._replace(site=site).symbol
                pinned = not _depends(Term("", "condition", at_site(formula, site)), problem.domain)
                stated = any(condition.expression.has(value) for condition in problem.conditions)
                if (problem.energies or pinned) and not stated:
                    statements.append(Statement("train_on", value))
    return sorted(statements, key=str)


def _sampled(expressions: list[sp.Expr], term: Term, box: Box, load: float | None = None) -> np.ndarray:
    random = np.random.default_rng(0)
    site = term.sites[0] if term.sites else None
    points = probe(box, site if site and free_axes(site) else None, 64)
    jets = {jet.symbol: random.uniform(0.5, 1, 64) for jet in jets_in(term.expression)}
    return on_points(expressions, points, random.uniform(0.5, 1) if load is None else load, jets)


def _depends(term: Term, box: Box) -> bool:
    """Whether the network can change the term, beyond the rounding in a factor like sin(pi)."""
    slopes = [partial(term.expression, jet.symbol) for jet in jets_in(term.expression) if jet.kind != REFERENCE]
    return not np.all(np.abs(_sampled(slopes, term, box)) < 1e-14)


def _met_by_ansatz(problem: Problem, statement: Statement, condition: Term) -> bool:
    if statement.key == "train_on" or "ansatz" not in problem.source or _depends(condition, problem.domain):
        return False
    # Measured against the ansatz's own size, so that units do not matter.
    formulas = [problem.ansatz[jet.component] for jet in jets_in(statement.expression)]
    for load in problem.loads:
        miss = np.abs(_sampled([condition.expression], condition, problem.domain, load)).max()
        size = max(np.abs(_sampled([f], Term("", "", f), problem.domain, load)).max() for f in formulas)
        if not miss <= 1e-9 * size:
            raise InputError(
                f"{statement.key}: the ansatz breaks this condition by {miss:.3g}, whatever the network does"
            )
    return True
