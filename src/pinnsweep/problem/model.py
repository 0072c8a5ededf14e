"""A problem, parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.geometry.region import Region, Site
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.structure import Structure, Time, analyse
from pinnsweep.problem.symbols import FIELD, Box, Index, Jet, clamped, jets_in, plain_jet, sites_in


class Statement(NamedTuple):
    """An expression, and the config key that it came from."""

    key: str
    expression: sp.Expr


@dataclass(frozen=True, eq=False)
class Problem:
    source: ProblemConfig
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

    @cached_property
    def structure(self) -> Structure:
        return analyse(self)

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
        return next(iter(self.source.load), None)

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

    def load_phrase(self, load: float) -> str:
        return f", with {self.load_name} = {load:g}" if self.load_name else ""

    def start_in(self, box: Box) -> Time | None:
        """Where the initial conditions are on a training box."""
        time = self.structure.time
        return time and Time(time.axis, min(max(time.start, box[time.axis][0]), box[time.axis][1]))

    def region(self, box: Box, load: float, *more: sp.Expr, at: Site | None = None) -> Region:
        """A box or one of its faces, knowing where the solution, or any of `more`, may not be smooth."""
        stated = [each.expression for each in (*self.equations, *self.energies, *self.conditions)]
        region = Region(box).at(at or (None,) * len(box))
        return cut(region, [*stated, *self.ansatz.values(), *self.exact.values(), *more], load)

    def quantities_by_site(self, names: Iterable[str]) -> dict[Site, list[str]]:
        groups: dict[Site, list[str]] = {}
        for name in names:
            groups.setdefault(next(iter(sites_in(self.quantities[name])), (None,) * self.dimensions), []).append(name)
        return groups

    def quoted(self, key: str) -> str:
        """`conditions[0]` with its text."""
        name, bracket, index = key.rstrip("]").partition("[")
        return f"{key}, {excerpt(getattr(self.source, name)[int(index)])}" if bracket else key

    def quantities_within(self, box: Box) -> list[str]:
        """Those that are not taken on a face outside `box`."""
        return [name for name, each in self.quantities.items() if all(clamped(s, box) == s for s in sites_in(each))]

    def sub_box(self, intervals: Mapping[str, list[str]]) -> Box:
        """The domain, narrowed along the coordinates that `intervals` names."""
        box = list(self.domain)
        for name, bounds in intervals.items():
            if name not in self.coordinates:
                raise InputError(f"unknown coordinate {excerpt(name)}; {suggestion(name, self.coordinates)}")
            axis = self.coordinates.index(name)
            (low, high), (start, end) = self.domain[axis], self.scope.interval(bounds)
            slack = 1e-12 * (high - low)
            if start < low - slack or end > high + slack:
                raise InputError(f"{name} in [{start:g}, {end:g}] is outside the domain [{low:g}, {high:g}]")
            box[axis] = (low if start < low + slack else start, high if end > high - slack else end)
        return tuple(box)
