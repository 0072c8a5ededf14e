"""From a problem's names to its scope: constants, coordinates, shapes, fields and definitions."""

import math
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from pinnsweep.config.schema import LoadRange, ProblemConfig
from pinnsweep.errors import InputError, excerpt, suggestion, under
from pinnsweep.geometry.region import Region
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.sheets import Sheets
from pinnsweep.problem.solids import make_shape, require_few
from pinnsweep.problem.symbols import FIELD, LOAD, coordinate, plain_jet
from pinnsweep.problem.syntax import PRIME, is_name, names_in, spelled
from pinnsweep.problem.tables import tabulated
from pinnsweep.problem.unknowns import Unknown

_NAMING = ("domain", "fields", "constants", "unknowns", "tables", "definitions", "load")


def require_names(source: ProblemConfig) -> None:
    owner: dict[str, str] = {}
    for key in (*_NAMING, "shapes"):
        for name in getattr(source, key):
            if not is_name(name):
                raise InputError(f"{key}: {excerpt(name)} is not a name; use letters, digits and _")
            # Shapes stand where no value does, so one may be called as a constant is.
            if name in owner and (owner[name], key) != ("constants", "load") and key != "shapes":
                raise InputError(f"{key}: '{name}' is already a name under `{owner[name]}`")
            owner[name] = key
    if source.time is not None and source.time not in source.coordinates:
        raise InputError(
            f"time: {excerpt(source.time)} is no coordinate; {suggestion(source.time, source.coordinates)}"
        )


def make_scope(source: ProblemConfig) -> Scope:
    scope = Scope()
    scope.names |= dict.fromkeys(source.load, LOAD)
    for place, (name, unknown) in enumerate(source.unknowns.items()):
        with under(f"unknowns.{name}"):
            ends = ((unknown.start, 0.0), (unknown.min, -math.inf), (unknown.max, math.inf))
            numbers = (default if text is None else Scope().constant(text) for text, default in ends)
            scope.unknowns[name] = Unknown(place, *numbers).checked()
        scope.names[name] = scope.unknowns[name].symbol
    _define(scope, {name: text for name, text in source.constants.items() if name not in scope.names}, "constants")
    scope.loads, intervals = _loads(scope, source.load), []
    for name, bounds in source.domain.items():
        with under(f"domain.{name}"):
            intervals.append(scope.interval(bounds))
    for name, shape in source.shapes.items():
        with under(f"shapes.{name}"):
            scope.shapes[name] = make_shape(shape, source.coordinates, scope.constant)
    require_few(scope.shapes)
    scope.coordinates, scope.frame = source.coordinates, Region(tuple(intervals))
    scope.names |= {name: coordinate(axis) for axis, name in enumerate(scope.coordinates)}
    scope.names |= {name: plain_jet(FIELD, i, len(intervals)).symbol for i, name in enumerate(source.fields)}
    for name, own in source.arguments.items():
        known = ((name, source.fields, "field"), *((each, source.coordinates, "coordinate") for each in own))
        for word, words, kind in (each for each in known if each[0] not in each[1]):
            raise InputError(f"fields.{name}: {excerpt(word)} is no {kind}; {suggestion(word, words)}")
        scope.arguments[name] = [*map(source.coordinates.index, own)]
    for name, table in source.tables.items():
        with under(f"tables.{name}"):
            scope.tables[name] = found = tabulated(name, table, scope.coordinates, scope.frame)
        scope.names[name], scope.arguments[name] = found.expression, list(found.ranges)
    _define(scope, source.definitions, "definitions")
    for key in _NAMING:
        for name in getattr(source, key):
            if (shadowed := scope.derivative_name(name)) and shadowed[0] in source.fields:
                raise InputError(f"{key}: '{name}' already means a derivative of {shadowed[0]}; rename it")
    return scope


def with_sheets(scope: Scope, source: ProblemConfig, sheets: Sheets) -> Scope:
    """In which derivatives, those in definitions too, mark the deltas that jumps would add."""
    names = {name: value for name, value in scope.names.items() if name not in source.definitions}
    _define(marking := replace(scope, names=names, sheets=sheets), source.definitions, "definitions")
    return marking


def _define(scope: Scope, texts: Mapping[str, str], key: str) -> None:
    """Add names in the order that their uses require, whatever the order in the file."""
    needs = {}
    for name, text in texts.items():
        with under(f"{key}.{name}"):
            used = {spelled(word, [*texts, *scope.names]).rstrip(PRIME) for word in names_in(text)}
        if name in scope.shapes:
            used.discard(name)  # As in `core: inside(core)`.
        needs[name] = sorted((used | {word.rpartition("_")[0] for word in used - {*texts, *scope.names}}) & set(texts))
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"{key}: defined in a circle: {' -> '.join(error.args[1])}") from None
    for name in order:
        with under(f"{key}.{name}"):
            scope.names[name] = scope.value(texts[name])


def _loads(scope: Scope, load: Mapping[str, LoadRange | list[str]]) -> tuple[float, ...]:
    for name, values in load.items():
        with under(f"load.{name}"):
            if isinstance(values, list):
                return tuple(map(scope.constant, values))
            first, last, steps = scope.constant(values.first), scope.constant(values.to), values.steps
            return tuple(float(f"{first + (last - first) * i / (steps - 1):.15g}") for i in range(steps))
    return (0.0,)
