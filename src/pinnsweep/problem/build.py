"""From a `problems` entry to a Problem, key by key."""

import re
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from pinnsweep.config.schema import LoadRange, ProblemConfig
from pinnsweep.errors import InputError, excerpt, suggestion, under
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.functions import number
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.symbols import FIELD, LOAD, OUTPUT, Site, coordinate, free_axes, jets_in, plain_jet, sites_in
from pinnsweep.problem.syntax import PRIME, is_name, names_in, spelled

MAX_OUTPUTS = 32


def parse_problem(source: ProblemConfig) -> Problem:
    """Errors name keys below the `problems` entry."""
    scope = _scope(source)
    fields = tuple(source.fields)
    equations = _statements(scope, source.equations, "equations")
    conditions = [_on_sites(statement, scope) for statement in _statements(scope, source.conditions, "conditions")]
    energies = []
    if source.energy is not None:
        with under("energy"):
            energies.append(Statement("energy", scope.scalar(source.energy)))
    for i, text in enumerate(source.boundary_energy):
        with under(key := f"boundary_energy[{i}]"):
            statement = Statement(key, scope.scalar(text))
        energies.append(_on_sites(statement, scope))
    for key, expression in equations + energies[:1]:
        with under(key):
            _require_interior(expression, scope)
    if (time := source.time) is not None and time not in scope.coordinates:
        raise InputError(f"time: {excerpt(time)} is no coordinate; {suggestion(time, scope.coordinates)}")
    return Problem(
        source=source,
        scope=scope,
        fields=fields,
        equations=tuple(equations),
        energies=tuple(energies),
        conditions=tuple(conditions),
        ansatz=_ansatz(scope, fields, source.ansatz),
        exact=_formulas(scope, fields, source.exact, "exact"),
        quantities=_quantities(scope, source.quantities),
        published=_published(scope, source.published),
        loads=tuple(scope.loads),
    )


def _scope(source: ProblemConfig) -> Scope:
    scope = Scope()
    owner: dict[str, str] = {}
    for key in ("domain", "fields", "constants", "definitions", "load"):
        for name in getattr(source, key):
            if not is_name(name):
                raise InputError(f"{key}: {excerpt(name)} is not a name; use letters, digits and _")
            if name in owner and (owner[name], key) != ("constants", "load"):
                raise InputError(f"{key}: '{name}' is already a name under `{owner[name]}`")
            owner[name] = key
    scope.names |= dict.fromkeys(source.load, LOAD)
    constants = {name: text for name, text in source.constants.items() if name not in scope.names}
    _define(scope, constants, "constants")
    scope.loads = _loads(scope, source.load)
    domain = []
    for name in source.coordinates:
        with under(f"domain.{name}"):
            domain.append(scope.interval(source.domain[name]))
    scope.coordinates, scope.domain = list(source.coordinates), tuple(domain)
    scope.names |= {name: coordinate(axis) for axis, name in enumerate(scope.coordinates)}
    scope.names |= {name: plain_jet(FIELD, i, len(domain)).symbol for i, name in enumerate(source.fields)}
    _define(scope, source.definitions, "definitions")
    for name, key in owner.items():
        shadowed = scope.derivative_name(name)
        if shadowed and shadowed[0] in source.fields:
            raise InputError(f"{key}: '{name}' already means a derivative of {shadowed[0]}; rename it")
    return scope


def _define(scope: Scope, texts: Mapping[str, str], key: str) -> None:
    """Add names in the order that their uses require, whatever the order in the file."""
    needs = {}
    for name, text in texts.items():
        with under(f"{key}.{name}"):
            used = {spelled(word, [*texts, *scope.names]).rstrip(PRIME) for word in names_in(text)}
        needs[name] = sorted((used | {word.rpartition("_")[0] for word in used - {*texts, *scope.names}}) & set(texts))
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"{key}: defined in a circle: {' -> '.join(error.args[1])}") from None
    for name in order:
        with under(f"{key}.{name}"):
            scope.names[name] = scope.value(texts[name])


def _statements(scope: Scope, texts: list[str], key: str) -> list[Statement]:
    statements = []
    for i, text in enumerate(texts):
        with under(f"{key}[{i}]"):
            statements += [Statement(f"{key}[{i}]", residual) for residual in scope.residuals(text)]
    return statements


def _require_interior(expression: sp.Expr, scope: Scope) -> None:
    if not (sites := sites_in(expression)):
        raise InputError("no field appears in it")
    if sites != ((None,) * len(scope.domain),):
        raise InputError("it fixes an argument of a field, which only `conditions` may do; is a * missing?")


def _on_sites(statement: Statement, scope: Scope) -> Statement:
    """Check that a condition lives on one set of free coordinates."""
    key, expression = statement
    sites: tuple[Site, ...] = sites_in(expression)
    if not sites:
        raise InputError(f"{key}: no field appears in it")
    if any(len(free_axes(site)) == len(site) for site in sites):
        example = ", ".join([f"{scope.domain[0][0]:g}", *scope.coordinates[1:]])
        raise InputError(f"{key}: every field in it needs an argument fixed, as in u({example})")
    if len({tuple(free_axes(site)) for site in sites}) > 1:
        raise InputError(f"{key}: its fields must all fix the same coordinates")
    for axis, values in enumerate(zip(*sites)):
        if values[0] is not None and expression.has(coordinate(axis)):
            if len(set(values)) > 1:
                raise InputError(f"{key}: {scope.coordinates[axis]} has two values here; write the number")
            with under(key):
                expression = substitute(expression, {coordinate(axis): number(values[0])})
    if not jets_in(expression):
        raise InputError(f"{key}: where it is taken, it has no finite value or no field is left in it")
    return Statement(key, expression)


def _formulas(scope: Scope, fields: tuple[str, ...], texts: Mapping[str, str], key: str) -> dict[int, sp.Expr]:
    formulas = {}
    for name, text in texts.items():
        with under(f"{key}.{name}"):
            if name not in fields:
                raise InputError(f"not a field; {suggestion(name, fields)}")
            formulas[fields.index(name)] = formula = scope.scalar(text)
            if any(jet.kind == FIELD for jet in jets_in(formula)):
                raise InputError("a field cannot appear in it")
    return dict(sorted(formulas.items()))


def _ansatz(scope: Scope, fields: tuple[str, ...], texts: Mapping[str, str]) -> dict[int, sp.Expr]:
    outputs = [plain_jet(OUTPUT, i, len(scope.domain)).symbol for i in range(MAX_OUTPUTS)]
    names = {"N": outputs[0]} if len(fields) == 1 else {}
    names |= {f"N{i + 1}": symbol for i, symbol in enumerate(outputs)}
    ansatz = _formulas(replace(scope, names=names | scope.names), fields, texts, "ansatz")
    for field, formula in ansatz.items():
        if sites_in(formula) != ((None,) * len(scope.domain),):
            hidden = [name for name in scope.names if re.fullmatch(r"N\d*", name)]
            note = f" (your own {hidden[0]} hides that output)" if hidden else ""
            raise InputError(f"ansatz.{fields[field]}: it must use an output N1, N2, ... with no arguments{note}")
    used = {jet.component for jet in jets_in(*ansatz.values())}
    spare = (i for i in range(MAX_OUTPUTS) if i not in used)
    ansatz = {field: ansatz[field] if field in ansatz else outputs[next(spare)] for field in range(len(fields))}
    used = {jet.component for jet in jets_in(*ansatz.values())}
    if gaps := set(range(max(used))) - used:
        raise InputError(f"ansatz: N{min(gaps) + 1} is never used; number the outputs from N1 without gaps")
    return ansatz


def _quantities(scope: Scope, texts: Mapping[str, str]) -> dict[str, sp.Expr]:
    quantities = {}
    for name, text in texts.items():
        with under(key := f"quantities.{name}"):
            expression = scope.scalar(text)
        on_face = any(value is not None for site in sites_in(expression) for value in site)
        quantities[name] = _on_sites(Statement(key, expression), scope).expression if on_face else expression
    return quantities


def _published(scope: Scope, texts: Mapping[str, str]) -> dict[str, sp.Expr]:
    curves = {}
    for name, text in texts.items():
        with under(f"published.{name}"):
            curves[name] = scope.scalar(text)
            if curves[name].free_symbols - {LOAD}:
                raise InputError("it may depend on the load and on constants only")
    return curves


def _loads(scope: Scope, load: Mapping[str, LoadRange | list[str]]) -> tuple[float, ...]:
    for name, values in load.items():
        with under(f"load.{name}"):
            if isinstance(values, list):
                return tuple(map(scope.constant, values))
            first, last, steps = scope.constant(values.first), scope.constant(values.to), values.steps
            return tuple(float(f"{first + (last - first) * i / (steps - 1):.15g}") for i in range(steps))
    return (0.0,)
