"""A problem, parsed."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.boundary import Boundary
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.functions import Select
from pinnsweep.problem.integrals import as_one_number, pooled
from pinnsweep.problem.interfaces import Interface, find_interfaces
from pinnsweep.problem.measurements import Series, read_measurements
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.structure import Structure, Time, analyse
from pinnsweep.problem.symbols import (
    FIELD,
    Index,
    Integrated,
    Jet,
    axes_in,
    integrals_in,
    jets_in,
    plain_jet,
    with_integrands,
)
from pinnsweep.problem.unknowns import Unknown


@dataclass(frozen=True, eq=False)
class Problem:
    source: ProblemConfig
    scope: Scope
    boundary: Boundary
    fields: tuple[str, ...]
    ansatz: dict[int, sp.Expr]
    """Every field in terms of the network's outputs."""
    equations: tuple[Statement, ...] = ()
    energies: tuple[Statement, ...] = ()
    """The integrand on the domain, then those on its boundary."""
    conditions: tuple[Statement, ...] = ()
    exact: dict[int, sp.Expr] = dataclasses.field(default_factory=dict)
    quantities: dict[str, Statement] = dataclasses.field(default_factory=dict)
    published: dict[str, sp.Expr] = dataclasses.field(default_factory=dict)
    """Curves of quantities against the load, to draw beside the reference's."""
    constraints: tuple[Statement, ...] = ()
    """Conditions on integrals and unknown constants, in which no field appears as such."""
    true_values: dict[str, float] = dataclasses.field(default_factory=dict)
    """Of the unknown constants that `exact` gives."""
    variational: "Problem | None" = None
    """The problem as written, where this one has the equations of its energy's stationarity."""

    @cached_property
    def data(self) -> tuple[Series, ...]:
        return read_measurements(self)

    @cached_property
    def carried_integrals(self) -> list[Integrated]:
        """Those whose values training needs: all but what a constraint adds up by itself."""
        constraints = [pooled(each, self.domain) or each for each in self.constraints]
        stated = [each.expression for each in (*self.equations, *self.conditions, *constraints)]
        return integrals_in(*with_integrands(*stated, *(each.expression for each in self.data)))

    @property
    def unknowns(self) -> dict[str, Unknown]:
        return self.scope.unknowns

    @property
    def is_classical(self) -> bool:
        """Whether its constants are known, its fields have all coordinates, and its equations hold point by point."""
        is_partial = any(jet.shift for jet in jets_in(*self.ansatz.values()))
        return not (self.source.is_inverse or self.carried_integrals or self.constraints or is_partial)

    @cached_property
    def structure(self) -> Structure:
        return analyse(self)

    @cached_property
    def interfaces(self) -> tuple[Interface, ...]:
        return self.variational.interfaces if self.variational else find_interfaces(self)

    @cached_property
    def kinks(self) -> list[sp.Expr]:
        """Formulas that switch on the interfaces."""
        return [Select(interface.test, 1, 0) for interface in self.interfaces]

    @property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(self.scope.coordinates)

    @property
    def domain(self) -> Region:
        return self.boundary.domain

    @property
    def dimensions(self) -> int:
        return len(self.scope.coordinates)

    @property
    def loads(self) -> tuple[float, ...]:
        """A problem without load steps has the single load 0."""
        return tuple(self.scope.loads)

    @property
    def largest_load(self) -> float:
        return max(self.loads, key=abs)

    @property
    def governing(self) -> tuple[Statement, ...]:
        """What holds in the whole region: the equations, or the energy."""
        return self.equations or self.energies[:1]

    @property
    def outputs(self) -> int:
        """Those that the fields take, and one for each integral that no constraint pools."""
        return self.field_outputs + len(self.carried_integrals)

    @property
    def field_outputs(self) -> int:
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

    def formula(self, text: str) -> sp.Expr:
        """A user's expression. A normal in it is the boundary's."""
        return self.boundary.with_normal(self.scope.scalar(text), self.boundary.whole)

    def coordinates_of(self, expression: sp.Expr) -> list[str]:
        """Those that its value may depend on."""
        axes = set(axes_in(expression))
        for jet in jets_in(expression):
            axes |= {*self.scope.arguments.get(self.fields[jet.component], self.domain.axes)} & {*free_axes(jet.site)}
        for each in integrals_in(expression):
            if not as_one_number(each, self.domain):
                axes |= {*self.domain.axes} - ({each.axis} if each.high is not None else set())
        return [self.coordinates[axis] for axis in sorted(axes)]

    def derivative_name(self, field: int, orders: Index) -> str:
        suffix = "".join(name * order for name, order in zip(self.coordinates, orders))
        return f"{self.fields[field]}_{suffix}" if suffix else self.fields[field]

    def place_name(self, point: Iterable[float]) -> str:
        return ", ".join(f"{name} = {value:.4g}" for name, value in zip(self.coordinates, point))

    def load_phrase(self, load: float) -> str:
        return f", with {self.load_name} = {load:g}" if self.load_name else ""

    def quoted(self, key: str) -> str:
        """`conditions[0]` with its text."""
        name, bracket, index = key.rstrip("]").partition("[")
        return f"{key}, {excerpt(getattr(self.source, name)[int(index)])}" if bracket else key

    def start_in(self, region: Region) -> Time | None:
        """Where the initial conditions are on a training region."""
        if not (time := self.structure.time):
            return None
        low, high = region.interval(time.axis)
        return Time(time.axis, min(max(time.start, low), high))

    @cached_property
    def formulas(self) -> list[sp.Expr]:
        """All that may keep the solution from being smooth."""
        stated = [each.expression for each in (*self.equations, *self.energies, *self.conditions) if not each.on]
        return [*stated, *self.ansatz.values(), *self.exact.values(), *self.kinks]

    def pieces_of(self, region: Region, load: float) -> Region:
        """The region, knowing where the solution may not be smooth."""
        return cut(region, self.formulas, load)

    def quantity_groups(self, names: Iterable[str]) -> list[list[Statement]]:
        """Those that are taken on one region, together."""
        groups: dict[object, list[Statement]] = {}
        for each in map(self.quantities.__getitem__, names):
            groups.setdefault((None if each.is_interior else each.sites[:1], each.on), []).append(each)
        return list(groups.values())

    def quantities_within(self, region: Region) -> list[str]:
        """Those that are not taken on a face or an edge outside the region."""
        return [
            name
            for name, each in self.quantities.items()
            if all(region.clamped(site) == site for site in each.sites)
            and not each.region(region, self.loads[-1]).is_empty
        ]

    def narrowed(self, intervals: Mapping[str, list[str]]) -> Region:
        """The domain, within `intervals` along the coordinates that they name."""
        region = self.domain
        for name, bounds in intervals.items():
            if name not in self.coordinates:
                raise InputError(f"unknown coordinate {excerpt(name)}; {suggestion(name, self.coordinates)}")
            axis = self.coordinates.index(name)
            (low, high), (start, end) = self.domain.interval(axis), self.scope.interval(bounds)
            slack = 1e-12 * (high - low)
            if start < low - slack or end > high + slack:
                raise InputError(f"{name} in [{start:g}, {end:g}] is outside the domain [{low:g}, {high:g}]")
            region = region.between(axis, low if start < low + slack else start, high if end > high - slack else end)
        if region.is_empty:
            raise InputError("no part of the region lies in it")
        if region != self.domain and region.size > (1 - 1e-9) * self.domain.size:
            raise InputError("it leaves no part of the region outside")
        return region
