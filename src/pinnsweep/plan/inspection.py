"""Checks a problem, and sums up what planning needs to know of it."""

from collections.abc import Iterable, Sequence

import sympy as sp

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError, under
from pinnsweep.files import digest
from pinnsweep.geometry.region import Region
from pinnsweep.objective.checks import require_finite
from pinnsweep.objective.forms import make_form
from pinnsweep.objective.loss import default_points
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, nodes
from pinnsweep.problem.wellposed import require_determined
from pinnsweep.records.facts import Facts
from pinnsweep.reference import reference_class, reference_kind
from pinnsweep.reference.base import Reference

MOST_REACH_DIMENSIONS = 4


def inspect(
    name: str, source: ProblemConfig, content: str | None, train_on: Sequence[tuple[str, dict[str, list[str]]]]
) -> tuple[list[Facts], Reference | None]:
    """Facts for each study's `train_on` and, where the reference is a data file, what was read from it."""
    try:
        problem = parse_problem(source)
        require_determined(problem)
        require_finite(problem)
    except InputError as error:
        raise InputError(f"problems.{name}.{error}") from None
    boxes = []
    for study, intervals in train_on:
        with under(f"studies.{study}.train_on"):
            boxes.append(problem.sub_box(intervals))
    kind = reference_kind(problem)
    try:
        reference_class(kind).check(problem, boxes)
        data = reference_class(kind).solve(problem) if kind == "file" else None
    except InputError as error:
        raise InputError(f"problems.{name}.{error}") from None
    for (study, _), box in zip(train_on, boxes):
        with under(f"studies.{study}.train_on"):
            if box != problem.domain and not reference_class(kind).has_fields:
                raise InputError(f"the reference of {name} has no fields to compare with outside")
            if box != problem.domain and problem.dimensions > MOST_REACH_DIMENSIONS:
                raise InputError(f"reach is measured in up to {MOST_REACH_DIMENSIONS} coordinates")
    data_points = len(own[0]) if data and (own := data.own_points()) else 0
    return [_facts(problem, box, kind, data_points, content) for box in boxes], data


def _fingerprint(expressions: Iterable[sp.Expr]) -> list[str]:
    """The same for formulas that differ only in spacing, in names of constants or in 2 against 2.0."""
    expressions = list(expressions)
    known: dict[sp.Expr, str] = {}
    for node in nodes(expressions):
        label = repr(float(node)) if node.is_Number else node.name if node.is_Symbol else type(node).__name__
        parts = [known[child] for child in node.args]
        known[node] = digest([label, sorted(parts) if node.is_Add or node.is_Mul else parts])
    return [known[expression] for expression in expressions]


def _loss_identity(problem: Problem, box: Box) -> str:
    terms = loss_terms(problem, box)
    formulas = _fingerprint([*(term.expression for term in terms), *problem.ansatz.values()])
    names = problem.coordinates, problem.fields, problem.load_name
    return digest([names, box, problem.loads, [term.role for term in terms], formulas])


def _facts(problem: Problem, box: Box, kind: str, data_points: int, content: str | None) -> Facts:
    terms = loss_terms(problem, box)
    inside = [term for term in terms if term.role == "equation"] or terms[:1]
    form, _ = make_form([term.expression for term in inside], inside[0].sites, bool(problem.energies))
    chosen = problem.source.reference
    options = chosen.model_dump(exclude_defaults=True, exclude={"file", "error"}) if chosen else {}
    whole = _loss_identity(problem, problem.domain)
    return Facts(
        coordinates=problem.coordinates,
        fields=problem.fields,
        domain=problem.domain,
        box=box,
        volume=Region(box).size,
        outputs=problem.outputs,
        energy=bool(problem.energies),
        loads=len(problem.loads),
        channels=form.channels.size,
        rows=len(form.factors[0].values),
        points=default_points(problem, box),
        has_curves=bool({*problem.quantities_within(box)} & {*reference_class(kind).known_quantities(problem)}),
        reference_kind=kind,
        has_fields=reference_class(kind).has_fields,
        has_derivatives=reference_class(kind).has_derivatives,
        needs_reference=any(term.needs_reference for term in terms),
        loss=_loss_identity(problem, box),
        solution=digest([kind, options, _fingerprint(problem.exact.values()) or whole]),
        whole_loss=whole,
        data_points=data_points,
        content=content,
    )
