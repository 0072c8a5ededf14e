"""Checks a problem, and sums up what planning needs to know of it."""

from collections.abc import Iterable, Sequence

import sympy as sp

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.vocabulary import FEATURES
from pinnsweep.errors import InputError, under
from pinnsweep.files import digest
from pinnsweep.geometry.region import Region
from pinnsweep.objective.checks import require_finite
from pinnsweep.objective.counts import default_points
from pinnsweep.objective.features import features
from pinnsweep.objective.forms import make_form
from pinnsweep.objective.terms import loss_terms
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.conditions import why_unchained
from pinnsweep.problem.measurements import restricted
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import nodes, places_in
from pinnsweep.problem.wellposed import require_determined
from pinnsweep.records.facts import Facts
from pinnsweep.reference import checked_kind, reference_class
from pinnsweep.reference.base import Reference

MOST_REACH_DIMENSIONS = 4


def checked_problem(source: ProblemConfig) -> Problem:
    """Errors name keys below the `problems` entry."""
    problem = parse_problem(source)
    require_determined(problem)
    require_finite(problem)
    return problem


def inspect(
    name: str, source: ProblemConfig, content: str | None, train_on: Sequence[tuple[str, dict[str, list[str]]]]
) -> tuple[list[Facts], Reference | None]:
    """Facts for each study's `train_on` and, where the reference is a data file, what was read from it."""
    with under(f"problems.{name}", "."):
        problem = checked_problem(source)
    regions = []
    for study, intervals in train_on:
        with under(f"studies.{study}.train_on"):
            regions.append(problem.narrowed(intervals))
    with under(f"problems.{name}", "."):
        kind = checked_kind(problem, regions)
        data = reference_class(kind).solve(problem) if kind == "data" else None
    for (study, _), region in zip(train_on, regions):
        with under(f"studies.{study}.train_on"):
            if region != problem.domain and (problem.constraints or problem.carried_integrals):
                raise InputError("an integral or a constraint would say something else on a part of the domain")
            if problem.data and not restricted(problem.data, region):
                raise InputError("none of the measurements lies in it")
            if kind == "none":
                if any(term.needs_reference for term in loss_terms(problem, region)):
                    raise InputError(
                        f"it moves a face, which takes its values from the reference, and {name} has `reference: none`"
                    )
            elif region != problem.domain and not reference_class(kind).has_fields:
                raise InputError(f"the reference of {name} has no fields to compare with outside")
            elif region != problem.domain and problem.dimensions > MOST_REACH_DIMENSIONS:
                raise InputError(f"reach is measured in up to {MOST_REACH_DIMENSIONS} coordinates")
    data_points = len(own[0]) if data and (own := data.own_points()) else 0
    return [_facts(problem, region, kind, data_points, content) for region in regions], data


def _fingerprint(expressions: Iterable[sp.Expr]) -> list[str]:
    """The same for formulas that differ only in spacing, in names of constants or in 2 against 2.0."""
    expressions = list(expressions)
    known: dict[sp.Expr, str] = {}
    for node in nodes(expressions):
        label = repr(float(node)) if node.is_Number else node.name if node.is_Symbol else type(node).__name__
        parts = [known[child] for child in node.args]
        known[node] = digest([label, sorted(parts) if node.is_Add or node.is_Mul else parts])
    return [known[expression] for expression in expressions]


def _loss_identity(problem: Problem, region: Region) -> str:
    terms = loss_terms(problem, region)
    formulas = _fingerprint(
        [*(term.expression for term in terms), *problem.ansatz.values(), *features(problem, region, "auto").formulas]
    )
    places = [(term.role, repr(term.on)) for term in terms]
    names = problem.coordinates, problem.fields, problem.load_name, *problem.unknowns
    return digest([names, region.window, repr(region.solid), problem.loads, problem.start_in(region), places, formulas])


def _facts(problem: Problem, region: Region, kind: str, data_points: int, content: str | None) -> Facts:
    terms = loss_terms(problem, region)
    inside = [term for term in terms if term.role == "equation"] or terms[:1]
    form, _ = make_form([term.expression for term in inside], places_in(inside[0].expression), bool(problem.energies))
    chosen = problem.source.reference
    options = chosen.model_dump(exclude_defaults=True, exclude={"file", "error"}) if chosen else {}
    whole = _loss_identity(problem, problem.domain)
    return Facts(
        coordinates=problem.coordinates,
        fields=problem.fields,
        domain=problem.domain.window,
        box=region.window,
        volume=region.size,
        outputs=problem.outputs,
        features={kind: len(features(problem, region, kind).formulas) for kind in FEATURES},
        periodic=features(problem, region, "auto").periodic,
        unchained=why_unchained(problem, region),
        energy=bool(problem.energies),
        loads=len(problem.loads),
        channels=form.channels.size,
        sites=form.sites,
        rows=len(form.factors[0].values),
        points=default_points(problem, region),
        has_curves=bool({*problem.quantities_within(region)} & {*reference_class(kind).known_quantities(problem)}),
        reference_kind=kind,
        has_fields=reference_class(kind).has_fields,
        has_derivatives=reference_class(kind).has_derivatives,
        needs_reference=any(term.needs_reference for term in terms),
        loss=_loss_identity(problem, region),
        solution=digest(
            [
                kind,
                options,
                _fingerprint(problem.exact.values()) or whole,
                *([problem.true_values, whole] if problem.source.is_inverse else []),
            ]
        ),
        whole_loss=whole,
        data_points=data_points,
        content=content,
        unknowns=len(problem.unknowns),
        measurements=sum(len(each.values) for each in restricted(problem.data, region)),
        constants={
            name: float(value)
            for name in problem.source.constants
            if getattr(value := problem.scope.names[name], "is_Number", False)
        },
    )
