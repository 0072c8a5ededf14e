"""All of a problem, so that a reader could write it down again."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from pinnsweep.config.schema import DataConfig, LoadRange, ProblemConfig, ShapeConfig, UnknownConfig
from pinnsweep.records.summary import DataSample
from pinnsweep.report.mathml import typeset
from pinnsweep.report.tables import Table
from pinnsweep.verdict.wording import counted

Line = Markup | str
DIGITS = 10


class Entry(NamedTuple):
    label: str
    lines: list[Line]
    values: Sequence[tuple[Table, int]] = ()
    """Tables of numbers, each with its full count of rows."""


def statement(source: ProblemConfig, data: Sequence[DataSample] = ()) -> list[Entry]:
    fields: list[Line] = [
        f"{name}({', '.join(source.arguments.get(name, source.coordinates))})" for name in source.fields
    ]
    entries = [
        Entry("fields", [*map(typeset, fields)]),
        Entry("unknown constants", [_unknown(name, each) for name, each in source.unknowns.items()]),
        Entry("domain", [_between(name, *bounds) for name, bounds in source.domain.items()]),
        Entry("time", [typeset(source.time)] if source.time else []),
        Entry("shapes", [Markup("{}: {}").format(name, _shape(shape)) for name, shape in source.shapes.items()]),
        Entry("region", [source.region] if source.region else []),
        Entry("equations", [*map(typeset, source.equations)]),
        Entry("energy", [] if source.energy is None else [Markup("the integral of {}").format(typeset(source.energy))]),
        Entry(
            "boundary energy", [Markup("plus the integral of {}").format(typeset(e)) for e in source.boundary_energy]
        ),
        Entry("conditions", [*map(typeset, source.conditions)]),
        Entry("definitions", _named(source.definitions)),
        Entry("constants", _named(source.constants)),
        Entry("loads", [_loads(name, loads) for name, loads in source.load.items()]),
        Entry("tables", list(_tables(source)), [_values(name, each.values) for name, each in source.tables.items()]),
        Entry(
            "data", [*map(_data, source.data)], [_values(f"{s.name} from {s.file}", s.columns, s.count) for s in data]
        ),
        Entry("ansatz", _named(source.ansatz)),
        Entry("quantities", _named(source.quantities)),
        Entry("published curves", _named(source.published)),
        Entry("exact solution", _named(source.exact)),
    ]
    return [entry for entry in entries if entry.lines]


def _named(formulas: Mapping[str, str]) -> list[Line]:
    return [typeset(text, name) for name, text in formulas.items()]


def _joined(parts: Sequence[Line], by: str = ", ") -> Markup:
    return Markup(by).join(parts)


def _between(name: str, low: str, high: str) -> Markup:
    return typeset(f"({low}) <= {name} <= ({high})")


def _unknown(name: str, unknown: UnknownConfig) -> Markup:
    given = {"starting from": unknown.start, "at least": unknown.min, "at most": unknown.max}
    parts = [Markup("{} {}").format(words, typeset(text)) for words, text in given.items() if text is not None]
    return _joined([typeset(name), *parts])


def _shape(shape: ShapeConfig) -> Markup:
    if shape.centre and shape.radius:
        return Markup("all within {} of {}").format(typeset(shape.radius), _joined(_named(shape.centre)))
    if shape.box:
        return _joined([_between(name, *bounds) for name, bounds in shape.box.items()])
    assert shape.corners
    corners = [typeset(f"(({a}), ({b}))") for a, b in zip(*shape.corners.values())]
    return Markup("the polygon with corners ({}) at {}").format(", ".join(shape.corners), _joined(corners))


def _loads(name: str, loads: LoadRange | list[str]) -> Markup:
    if isinstance(loads, LoadRange):
        ends = typeset(loads.first), typeset(loads.to)
        return Markup("{} takes {} evenly spaced values from {} to {}").format(typeset(name), loads.steps, *ends)
    return Markup("{} takes the values {}").format(typeset(name), _joined([*map(typeset, loads)]))


def _tables(source: ProblemConfig) -> Iterator[Line]:
    for name, table in source.tables.items():
        call = typeset(f"{name}({', '.join(each for each in source.coordinates if each in table.values)})")
        through = counted(len(table.values[name]), "value")
        yield Markup("{}, by {} interpolation through {}").format(call, table.interpolation, through)


def _data(data: DataConfig) -> Markup:
    parts: list[Line] = [Path(data.file).name]
    parts += [f"{name} in column {column}" for name, column in data.columns.items()]
    if data.axes:
        parts.append(f"on the axes {', '.join(data.axes)}")
    parts += [Markup("at {}").format(each) for each in _named(data.at)]
    if isinstance(data.noise, dict):
        parts += [f"noise {noise:g} in {name}" for name, noise in data.noise.items()] or ["noise not stated"]
    else:
        parts.append(f"noise {data.noise:g}")
    return _joined(parts, "; ")


def _values(title: str, columns: Mapping[str, list[float]], count: int = 0) -> tuple[Table, int]:
    frame = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()})
    return Table(f"Values of {title}", frame, digits=DIGITS), count or len(frame)
