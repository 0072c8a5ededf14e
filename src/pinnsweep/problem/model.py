"""A problem, parsed."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import sympy as sp

from pinnsweep.errors import InputError, excerpt, suggestion, under
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.functions import number
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.symbols import (
    FIELD,
    LOAD,
    OUTPUT,
    Box,
    Index,
    Jet,
    Site,
    clamped,
    coordinate,
    free_axes,
    jets_in,
    plain_jet,
    sites_in,
)
from pinnsweep.problem.syntax import PRIME, names_in

MAX_OUTPUTS = 32


class Statement(NamedTuple):
    """An expression, and the config key that it came from."""

    key: str
    expression: sp.Expr


@dataclass(frozen=True, eq=False)
class Problem:
    source: Mapping[str, Any]
    scope: Scope
    fields: tuple[str, ...]
    equations: tuple[Statement, ...]
    energies: tuple[Statement, ...]
    """The integrand on the domain, then those on faces."""
    conditions: tuple[Statement, ...]
    ansatz: dict[int, sp.Expr]
    """Every field in terms of the network's outputs."""
    exact: dict[int, sp.Expr]
    quantities: dict[str, sp.Expr]
    published: dict[str, sp.Expr]
    """Curves of quantities against the load, to draw beside the reference's."""
    loads: tuple[float, ...]
    """A problem without load steps has the single load 0."""

    @property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(self.scope.coordinates)

    @property
    def domain(self) -> Box:
        return self.scope.domain

    @property
    def dimensions(self) -> int:
        return len(self.domain)

    @property
    def outputs(self) -> int:
        return 1 + max(jet.component for jet in jets_in(*self.ansatz.values()))

    @property
    def load_name(self) -> str | None:
        return next(iter(self.source.get("load", ())), None)

    def field(self, field: int, orders: Index | None = None) -> Jet:
        jet = plain_jet(FIELD, field, self.dimensions)
        return jet._replace(orders=orders) if orders else jet

    @property
    def field_symbols(self) -> list[sp.Symbol]:
        return [self.field(field).symbol for field in range(len(self.fields))]

    def derivative_name(self, field: int, orders: Index) -> str:
        suffix = "".join(name * order for name, order in zip(self.coordinates, orders))
        return f"{self.fields[field]}_{suffix}" if suffix else self.fields[field]

    def place_name(self, point: Iterable[float]) -> str:
        return ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.coordinates, point))

    def quantities_within(self, box: Box) -> list[str]:
        """Those that are not taken on a face outside `box`."""
        return [name for name, each in self.quantities.items() if all(clamped(s, box) == s for s in sites_in(each))]

    def sub_box(self, intervals: Mapping[str, Any]) -> Box:
        """The domain, narrowed along the coordinates that `intervals` names."""
        box = list(self.domain)
        for name, bounds in intervals.items():
            if name not in self.coordinates:
                raise InputError(f"unknown coordinate {excerpt(name)}; {suggestion(name, self.coordinates)}")
            axis = self.coordinates.index(name)
            (low, high), (start, end) = self.domain[axis], _interval(self.scope, bounds)
            slack = 1e-12 * (high - low)
            if start < low - slack or end > high + slack:
                raise InputError(f"{name} in [{start:g}, {end:g}] is outside the domain [{low:g}, {high:g}]")
            box[axis] = (low if start < low + slack else start, high if end > high - slack else end)
        return tuple(box)


def parse_problem(source: Mapping[str, Any]) -> Problem:
    """`source` is a validated `problems` entry. Errors name keys below it."""
    scope = _scope(source)
    fields = tuple(source["fields"])
    equations = _statements(scope, source, "equations")
    conditions = [_on_sites(statement, scope) for statement in _statements(scope, source, "conditions")]
    energies = []
    if "energy" in source:
        with under("energy"):
            energies.append(Statement("energy", scope.scalar(source["energy"])))
    for i, text in enumerate(source.get("boundary_energy", ())):
        with under(key := f"boundary_energy[{i}]"):
            statement = Statement(key, scope.scalar(text))
        energies.append(_on_sites(statement, scope))
    for key, expression in equations + energies[:1]:
        with under(key):
            _require_interior(expression, scope)
    return Problem(
        source=source,
        scope=scope,
        fields=fields,
        equations=tuple(equations),
        energies=tuple(energies),
        conditions=tuple(conditions),
        ansatz=_ansatz(scope, fields, source.get("ansatz", {})),
        exact=_formulas(scope, fields, source.get("exact", {}), "exact"),
        quantities=_quantities(scope, source.get("quantities", {})),
        published=_published(scope, source.get("published", {})),
        loads=_loads(scope, source.get("load", {})),
    )


def _scope(source: Mapping[str, Any]) -> Scope:
    scope = Scope()
    owner: dict[str, str] = {}
    for key in ("domain", "fields", "constants", "definitions", "load"):
        for name in source.get(key, ()):
            if not name.isidentifier() or PRIME in name or unicodedata.normalize("NFKC", name) != name:
                raise InputError(f"{key}: {excerpt(name)} is not a name; use letters, digits and _")
            if name in owner and (owner[name], key) != ("constants", "load"):
                raise InputError(f"{key}: '{name}' is already a name under `{owner[name]}`")
            owner[name] = key
    scope.names |= dict.fromkeys(source.get("load", ()), LOAD)
    constants = {name: text for name, text in source.get("constants", {}).items() if name not in scope.names}
    _define(scope, constants, "constants")
    domain = []
    for name in source["coordinates"]:
        with under(f"domain.{name}"):
            domain.append(_interval(scope, source["domain"][name]))
    scope.coordinates, scope.domain = source["coordinates"], tuple(domain)
    scope.names |= {name: coordinate(axis) for axis, name in enumerate(scope.coordinates)}
    scope.names |= {name: plain_jet(FIELD, i, len(domain)).symbol for i, name in enumerate(source["fields"])}
    _define(scope, source.get("definitions", {}), "definitions")
    for name, key in owner.items():
        shadowed = scope.derivative_name(name)
        if shadowed and shadowed[0] in source["fields"]:
            raise InputError(f"{key}: '{name}' already means a derivative of {shadowed[0]}; rename it")
    return scope


def _define(scope: Scope, texts: Mapping[str, str], key: str) -> None:
    """Add names in the order that their uses require, whatever the order in the file."""
    needs = {}
    for name, text in texts.items():
        with under(f"{key}.{name}"):
            used = {word.rstrip(PRIME) for word in names_in(text)}
        needs[name] = sorted((used | {word.rpartition("_")[0] for word in used - {*texts, *scope.names}}) & set(texts))
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"{key}: defined in a circle: {' -> '.join(error.args[1])}") from None
    for name in order:
        with under(f"{key}.{name}"):
            scope.names[name] = scope.value(texts[name])


def _interval(scope: Scope, bounds: Any) -> tuple[float, float]:
    low, high = map(scope.constant, bounds)
    if not low < high:
        raise InputError(f"[{low:g}, {high:g}] is empty; the lower bound comes first")
    return low, high


def _statements(scope: Scope, source: Mapping[str, Any], key: str) -> list[Statement]:
    statements = []
    for i, text in enumerate(source.get(key, ())):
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
    ansatz = _formulas(Scope(scope.coordinates, scope.domain, names | scope.names), fields, texts, "ansatz")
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


def _loads(scope: Scope, load: Mapping[str, Any]) -> tuple[float, ...]:
    for name, values in load.items():
        with under(f"load.{name}"):
            if isinstance(values, list):
                return tuple(map(scope.constant, values))
            first, last, steps = scope.constant(values["from"]), scope.constant(values["to"]), values["steps"]
            return tuple(float(f"{first + (last - first) * i / (steps - 1):.15g}") for i in range(steps))
    return (0.0,)
