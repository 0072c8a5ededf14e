"""From a `problems` entry to a Problem, key by key."""

import re
from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.geometry.sites import fixes_any
from pinnsweep.problem.boundary import Boundary
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.clauses import all_clauses, clauses
from pinnsweep.problem.functions import Positional
from pinnsweep.problem.model import Problem
from pinnsweep.problem.names import make_scope, require_names
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.solids import solid_tokens
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.stationarity import stationarity
from pinnsweep.problem.structure import TIME_NAMES
from pinnsweep.problem.symbols import (
    FIELD,
    LOAD,
    MAX_ORDER,
    OUTPUT,
    axes_in,
    integrals_in,
    jets_in,
    nodes,
    pinning,
    plain_jet,
    sites_in,
)
from pinnsweep.problem.unknowns import unknowns_in

MAX_OUTPUTS = 32


def parse_problem(source: ProblemConfig) -> Problem:
    """Errors name keys below the `problems` entry."""
    require_names(source)
    model = parse_model(source)
    scope, boundary = model.scope, model.boundary
    exact = {name: text for name, text in source.exact.items() if name not in source.unknowns}
    conditions = _conditions(boundary, source)
    problem = replace(
        model,
        equations=_equations(boundary, source),
        energies=_energies(boundary, source),
        conditions=tuple(each for each in conditions if jets_in(each.expression)),
        constraints=tuple(each for each in conditions if not jets_in(each.expression)),
        exact=_formulas(boundary, scope, source.fields, exact, "exact"),
        true_values={name: _true_value(scope, name, text) for name, text in source.exact.items() if name not in exact},
        quantities=_quantities(boundary, source.quantities),
        published=_published(scope, source.published),
    )
    for statement in (*problem.energies, *problem.quantities.values()):
        with under(statement.key):
            _pointwise(statement.expression, "; it is integrated as it is")
    return _stationary(problem) if problem.energies and source.is_inverse else problem


def _stationary(problem: Problem) -> Problem:
    """The least energy is no guide to its constants, nor to a fit. So its Euler-Lagrange equations are trained."""
    found = stationarity(problem)
    if any(sum(jet.orders) > MAX_ORDER for jet in jets_in(*(each.expression for each in found))):
        raise InputError(f"energy: with `unknowns` or `data`, its derivatives go up to order {MAX_ORDER // 2}")
    found = [each for each in found if jets_in(each.expression)]
    equations, natural = (tuple(each for each in found if each.is_interior == kind) for kind in (True, False))
    return replace(
        problem, equations=equations, conditions=problem.conditions + natural, energies=(), variational=problem
    )


def _true_value(scope: Scope, name: str, text: str) -> float:
    with under(f"exact.{name}"):
        return scope.constant(text)


def _pointwise(expression: sp.Expr, remark: str = "") -> sp.Expr:
    if integrals_in(expression):
        raise InputError(f"`integral` stands in equations and conditions only{remark}")
    return expression


def parse_model(source: ProblemConfig) -> Problem:
    """What evaluating a network takes. A checkpoint opens even if today's checks would refuse its equations."""
    scope = make_scope(source)
    boundary = Boundary(scope, source.region, _time_axis(source, scope))
    return Problem(source, scope, boundary, tuple(source.fields), _ansatz(boundary, source))


def _time_axis(source: ProblemConfig, scope: Scope) -> int | None:
    """The coordinate along which the boundary runs unchanged. One that the region's shapes name is never that."""
    names, used = source.coordinates, scope.shapes.keys() & solid_tokens(source.region or "")
    free = [name for i, name in enumerate(names) if all(i not in scope.shapes[each].axes for each in used)]
    named = [name for name in ([source.time] if source.time else TIME_NAMES[:2]) if name in free]
    if named or len(names) == 1:
        return names.index(named[0]) if len(names) > 1 else None
    has_parts = False
    for i, text in enumerate(source.conditions):
        with under(f"conditions[{i}]"):
            has_parts |= any(where.on for where in all_clauses(text))
    if not has_parts:
        return None
    # The conditions with fixed arguments show it, as they would on a box.
    boundary = Boundary(scope, None, None)
    plain = Problem(source, scope, boundary, tuple(source.fields), _ansatz(boundary, source))
    plain = replace(
        plain,
        equations=_equations(boundary, source),
        conditions=tuple(each for each in _conditions(boundary, source, False) if jets_in(each.expression)),
    )
    time = plain.structure.time if plain.equations else None
    return time.axis if time and names[time.axis] in free else None


def _equations(boundary: Boundary, source: ProblemConfig) -> tuple[Statement, ...]:
    found = []
    for i, text in enumerate(source.equations):
        with under(key := f"equations[{i}]"):
            if any(where.on or where.where for where in all_clauses(text)):
                raise InputError("an equation holds in the whole region; for a material, use `if` or inside(...)")
            found += [Statement(key, _interior(boundary, each)) for each in boundary.scope.residuals(text)]
    return tuple(found)


def _energies(boundary: Boundary, source: ProblemConfig) -> tuple[Statement, ...]:
    if source.energy is None:
        return ()
    with under("energy"):
        found = [Statement("energy", _interior(boundary, boundary.scope.scalar(source.energy)))]
    for i, text in enumerate(source.boundary_energy):
        with under(key := f"boundary_energy[{i}]"):
            where = clauses(text)
            found += boundary.energies(key, _with_fields(boundary.scope.scalar(where.body)), where)
    return tuple(found)


def _conditions(boundary: Boundary, source: ProblemConfig, on_parts: bool = True) -> tuple[Statement, ...]:
    found = []
    for i, text in enumerate(source.conditions):
        with under(key := f"conditions[{i}]"):
            for where in all_clauses(text):
                for residual in boundary.scope.residuals(where.body) if on_parts or not where.on else ():
                    if jets_in(residual) or not (integrals_in(residual) or unknowns_in(residual)):
                        found += boundary.conditions(key, _with_fields(residual), where)
                    elif where.on or where.where:
                        raise InputError("`on` and `for` go with a field; restrict an integrand with `if`")
                    else:
                        found.append(Statement(key, boundary.interior(residual)))
    return tuple(found)


def _with_fields(expression: sp.Expr) -> sp.Expr:
    if not jets_in(expression):
        raise InputError("no field appears in it")
    return expression


def _interior(boundary: Boundary, expression: sp.Expr) -> sp.Expr:
    if any(map(fixes_any, sites_in(expression))):
        raise InputError("it fixes an argument of a field, which only `conditions` may do; is a * missing?")
    return _with_fields(boundary.interior(expression))


def _formulas(
    boundary: Boundary, scope: Scope, fields: list[str], texts: Mapping[str, str], key: str
) -> dict[int, sp.Expr]:
    formulas = {}
    for name, text in texts.items():
        with under(f"{key}.{name}"):
            if name not in fields:
                raise InputError(f"not a field; {suggestion(name, fields)}")
            formulas[fields.index(name)] = formula = _pointwise(boundary.interior(scope.scalar(text)))
            if any(jet.kind == FIELD for jet in jets_in(formula)):
                raise InputError("a field cannot appear in it")
    return dict(sorted(formulas.items()))


def _ansatz(boundary: Boundary, source: ProblemConfig) -> dict[int, sp.Expr]:
    scope, fields = boundary.scope, source.fields
    outputs = [plain_jet(OUTPUT, i, boundary.dimensions).symbol for i in range(MAX_OUTPUTS)]
    names = {"N": outputs[0]} if len(fields) == 1 else {}
    names |= {f"N{i + 1}": symbol for i, symbol in enumerate(outputs)}
    ansatz = _formulas(boundary, replace(scope, names=names | scope.names), fields, source.ansatz, "ansatz")
    for field, formula in ansatz.items():
        if not jets_in(formula) or any(map(fixes_any, sites_in(formula))):
            hidden = [name for name in scope.names if re.fullmatch(r"N\d*", name)]
            note = f" (your own {hidden[0]} hides that output)" if hidden else ""
            raise InputError(f"ansatz.{fields[field]}: it must use an output N1, N2, ... with no arguments{note}")
    used = {jet.component for jet in jets_in(*ansatz.values())}
    spare = (i for i in range(MAX_OUTPUTS) if i not in used)
    ansatz = {field: ansatz[field] if field in ansatz else outputs[next(spare)] for field in range(len(fields))}
    used = {jet.component for jet in jets_in(*ansatz.values())}
    if gaps := set(range(max(used))) - used:
        raise InputError(f"ansatz: N{min(gaps) + 1} is never used; number the outputs from N1 without gaps")
    return {field: _of_its_arguments(boundary, fields[field], formula) for field, formula in ansatz.items()}


def _of_its_arguments(boundary: Boundary, name: str, formula: sp.Expr) -> sp.Expr:
    """Along the other coordinates, a field takes its outputs in the middle."""
    scope, domain = boundary.scope, boundary.scope.frame
    others = {axis: domain.centre[axis] for axis in domain.axes if axis not in scope.arguments.get(name, domain.axes)}
    for axis in (axis for axis in axes_in(formula) if axis in others):
        raise InputError(f"ansatz.{name}: {name} does not depend on {scope.coordinates[axis]}")
    if any(isinstance(node, Positional) for node in nodes([formula])):
        raise InputError(f"ansatz.{name}: a table cannot stand in it; state a condition instead")
    shift = pinning(others, domain.dimensions) if others else ()
    return substitute(formula, {jet.symbol: jet._replace(shift=shift).symbol for jet in jets_in(formula)})


def _quantities(boundary: Boundary, texts: Mapping[str, str]) -> dict[str, Statement]:
    quantities = {}
    for name, text in texts.items():
        with under(key := f"quantities.{name}"):
            where = clauses(text)
            quantities[name] = boundary.quantity(key, boundary.scope.scalar(where.body), where)
    return quantities


def _published(scope: Scope, texts: Mapping[str, str]) -> dict[str, sp.Expr]:
    curves = {}
    for name, text in texts.items():
        with under(f"published.{name}"):
            curves[name] = scope.scalar(text)
            if curves[name].free_symbols - {LOAD}:
                raise InputError("it may depend on the load and on constants only")
    return curves
