"""A problem's `data`: what was measured, where, and how well."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from pinnsweep.config.schema import DataConfig
from pinnsweep.datafiles import Request, Table, read_table
from pinnsweep.datafiles.coverage import ROUNDING, within
from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.files import require_unchanged
from pinnsweep.geometry.points import PointSet
from pinnsweep.geometry.region import Region
from pinnsweep.problem import matrices
from pinnsweep.problem.symbols import integrals_in, jets_in, stand_in

if TYPE_CHECKING:
    from pinnsweep.problem.model import Problem

MAX_MEASUREMENTS = 2_000_000


@dataclass(frozen=True, eq=False)
class Series:
    """One field's or definition's values from one file."""

    key: str
    name: str
    expression: sp.Expr
    points: np.ndarray
    values: np.ndarray
    noise: float | None
    spread: float = 1.0
    """Of all that is measured of this name. Misfits are shares of it."""

    def __repr__(self) -> str:
        return self.symbol.name

    @cached_property
    def symbol(self) -> sp.Symbol:
        """Stands for the values. Its name covers all that training takes from them."""
        numbers = np.concatenate([self.points.ravel(), self.values, [self.noise or 0, self.spread]])
        return stand_in(f"measured{sha256(numbers.tobytes()).hexdigest()[:20]}", None, float(self.values[0]))

    def within(self, region: Region, load: float = 0) -> Region:
        return PointSet(region.window, seen=self.points, unseen=self.points, manifold=region.dimensions)


def restricted(data: tuple[Series, ...], region: Region) -> tuple[Series, ...]:
    """To the points in its window."""
    kept = [(each, region.frame.contains(each.points)) for each in data]
    found = [replace(each, points=each.points[inside], values=each.values[inside]) for each, inside in kept]
    return _with_spreads([each for each in found if len(each.values)])


def read_measurements(problem: "Problem") -> tuple[Series, ...]:
    found: list[Series] = []
    for i, entry in enumerate(problem.source.data):
        with under(key := f"data[{i}]"):
            found += _read(problem, entry, key)
            if sum(len(each.values) for each in found) > MAX_MEASUREMENTS:
                raise InputError(f"with it there are more than {MAX_MEASUREMENTS:,} measurements")
    return _with_spreads(found)


def _with_spreads(data: list[Series]) -> tuple[Series, ...]:
    def spread(name: str) -> float:
        values = np.concatenate([each.values for each in data if each.name == name])
        size = np.abs(values).max()
        return float(f"{values.std() if values.std() > 1e-9 * size else size or 1:.3g}")

    return tuple(replace(each, spread=spread(each.name)) for each in data)


def _measurable(problem: "Problem") -> dict[str, sp.Expr]:
    named = {name: problem.scope.names[name] for name in (*problem.fields, *problem.source.definitions)}
    scalars = {name: value for name, value in named.items() if not matrices.is_matrix(value)}
    return {name: value for name, value in scalars.items() if jets_in(value) or integrals_in(value)}


def _read(problem: "Problem", entry: DataConfig, key: str) -> list[Series]:
    measurable, path, names = _measurable(problem), Path(entry.file), problem.coordinates
    noise = entry.noise if isinstance(entry.noise, dict) else {}
    for label, given, known in (("columns", entry.columns, [*names, *measurable]), ("at", entry.at, names)):
        for stray in sorted(given.keys() - set(known)):
            kinds = "coordinate" if label == "at" else "coordinate, field, or definition in the fields"
            raise InputError(f"{label}: '{stray}' is no {kinds}; {suggestion(stray, known)}")
    for twice in sorted(entry.at.keys() & entry.columns):
        raise InputError(f"at: {twice} has a column too")
    with under("at"):
        fixed = {name: problem.scope.constant(text) for name, text in entry.at.items()}
    free = tuple(name for name in names if name not in fixed)
    # With every column given by its position, there are no headings to find others by.
    by_position = entry.columns and all(label.isdecimal() for label in entry.columns.values())
    others = [] if by_position else [name for name in measurable if name not in entry.columns.values()]
    if not (values := tuple(name for name in measurable if name in entry.columns or name in others)):
        raise InputError(f"columns: it names none of {', '.join(measurable)}")
    always = set(free).intersection(*(problem.coordinates_of(measurable[name]) for name in values))
    optional = frozenset({*free, *values} - always - (set(values) if len(values) == 1 else set()))
    request = Request(free, values, tuple(sorted(entry.columns.items())), tuple(entry.axes or ()), optional, True)
    request.require_distinct()
    with under(str(path)):
        table = read_table(path, request)
        present = [name for name in values if name in table.columns]
        if lacking := {each for name in present for each in problem.coordinates_of(measurable[name])} - {
            *table.columns,
            *fixed,
        }:
            read_table(path, replace(request, optional=optional - lacking))  # For its message.
        if entry.content:
            require_unchanged(path, entry.content)
        seen = {name: ~np.isnan(table.columns[name]) for name in present}
        if not np.any(list(seen.values())):
            raise InputError(f"it has no value of {' or '.join(present)}, only gaps")
        points = _points(problem, table, fixed, np.any(list(seen.values()), axis=0))
    for stray in sorted(noise.keys() - set(present)):
        raise InputError(f"noise: {path} has no values of '{stray}'; {suggestion(stray, present)}")
    found = []
    for name in (name for name in present if seen[name].any()):
        with under(name):
            expression = problem.boundary.with_normal(measurable[name], problem.boundary.whole)
        own, column = points[seen[name]], table.columns[name][seen[name]]
        order = np.lexsort([column, *own.T[::-1]])  # The rows' order changes nothing.
        deviation = noise.get(name) if isinstance(entry.noise, dict) else entry.noise
        found.append(Series(key, name, expression, own[order], column[order], deviation))
    return found


def _points(problem: "Problem", table: Table, fixed: dict[str, float], used: np.ndarray) -> np.ndarray:
    domain, names = problem.domain, problem.coordinates
    columns = [table.columns.get(name, fixed.get(name, middle)) for name, middle in zip(names, domain.centre)]
    points = np.column_stack([np.broadcast_to(column, len(used)) for column in columns])
    for axis, name in enumerate(names):
        low, high = domain.interval(axis)
        if (outside := used & ~within(points[:, axis], low, high)).any():
            row = int(outside.argmax())
            where = "`at`" if name in fixed else table.place(row)
            raise InputError(f"{where}: {name} = {points[row, axis]:g} is outside the domain [{low:g}, {high:g}]")
    points = domain.nearest(points)
    if domain.solid and set(names) <= {*table.columns, *fixed}:
        steps = ROUNDING * np.diag(domain.lengths)  # A sensor on a wall is on it only to the digits that were written.
        if (outside := used & ~np.any([domain.contains(points + step) for step in (0, *steps, *-steps)], axis=0)).any():
            row = int(outside.argmax())
            raise InputError(f"{table.place(row)}: the point {problem.place_name(points[row])} is outside the region")
    return points
