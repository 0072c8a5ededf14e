"""What the conditions on one wall add to the weak form.

The flux through the wall stays in the form, less whatever multiple of the conditions on slopes cancels its normal
derivatives. Conditions on values are stiff springs. Both vanish on the true solution, so however a user has combined
the fields, no error comes of it.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import Group, number
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import Jet, jets_in, normal
from pinnsweep.reference.elements.balances import balances, bending, order_in_space
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns

SPACING = sp.Symbol("spacing")
"""The height of the element on the wall, over its degree squared."""
STIFF, FIRM = 2e5, 10
"""Springs, in units of what the element resists by itself. One that turns with the wall would lock if it were stiff."""
Vector = list[sp.Expr]
"""An entry per field that has a flux."""


def _dot(first: Vector, second: Vector) -> sp.Expr:
    return Group(sp.Add(*(a * b for a, b in zip(first, second))))


class Wall:
    """Conditions are taken in turn while they say something new. The rest are checked on the solution."""

    def __init__(
        self,
        unknowns: Unknowns,
        point: np.ndarray,
        outward: np.ndarray,
        load: float,
        conditions: Sequence[Statement],
        energy: sp.Expr,
    ) -> None:
        """What is independent is judged at one point of the wall."""
        self.unknowns, self.point, self.load, self.energy = unknowns, point, load, energy
        self.normal = {normal(axis): each for axis, each in zip(unknowns.space, outward)}
        through = {field: _dot(own.flux, list(self.normal)) for field, own in balances(unknowns).items()}
        self.fields = [field for field, flux in through.items() if flux != 0 and field not in bending(unknowns)]
        self.flux = [through[field] for field in self.fields]
        self.stiffness = [self._by_slopes(flux) for flux in self.flux]
        self.held: list[tuple[Vector, sp.Expr]] = []
        self.natural: list[tuple[Vector, sp.Expr]] = []
        """Each an orthogonal direction, and the combination of conditions that has it."""
        self.replaced: set[str] = set()
        self.inflows: list[Piece] = []
        usable = [each for each in conditions if order_in_space(unknowns, each.expression) < 2]
        sloped = [each.expression for each in usable if self.size(self._by_slopes(each.expression))]
        plain = [each for each in usable if not order_in_space(unknowns, each.expression)]
        for expression in (each.expression for each in plain):
            self._add(self.held, self._by_values(expression), expression)
        for statement in plain:
            self._add_other(statement, len(self.held) + len(sloped) + 1 >= len(self.fields))
        for expression in sloped:
            self._add(self.natural, self._by_slopes(expression), expression)

    @property
    def missing(self) -> int:
        """How many conditions are not given. A wall through which nothing can flow takes none."""
        count = sum(self.size(row) > 1e-9 * self.size(row, inside=True) for row in self.stiffness)
        return max(0, count - len(self.held) - len(self.natural))

    @property
    def sets_pressure(self) -> bool:
        """Whether a change of the pressure's level would show in the terms on this wall."""
        for symbol in (self.unknowns.problem.field(field).symbol for field in self.unknowns.pressures):
            pushes = [partial(each, symbol) for each in self.flux]
            changes = [sp.Add(*(partial(p.expression, symbol) for p in self.pieces if p.row == f)) for f in self.fields]
            if self.size([a - b for a, b in zip(pushes, changes)]) > 1e-7 * self.size(pushes):
                return True
        return False

    def _typical(self, jet: Jet) -> sp.Expr:
        """Near rest, but clear of the states at which an equation may degenerate."""
        levels, sizes, _ = field_scales(self.unknowns.problem)
        share = np.random.default_rng([jet.component, *jet.orders]).uniform(0.05, 0.1)
        change = share * sizes[jet.component] / np.prod(self.unknowns.problem.domain.lengths**jet.orders)
        return number(change + (0 if any(jet.orders) else levels[jet.component]))

    def _frozen(self, expression: sp.Expr, values_too: bool = True) -> sp.Expr:
        jets = [jet for jet in jets_in(expression) if values_too or any(jet.orders)]
        return substitute(expression, {jet.symbol: self._typical(jet) for jet in jets})

    def size(self, vector: Vector, inside: bool = False) -> float:
        points = self.unknowns.problem.domain.survey().points[:8] if inside else self.point[None]
        return float(
            np.nan_to_num(np.linalg.norm(on_points([*map(self._frozen, vector)], points, self.load, self.normal)))
        )

    def response(self, expression: sp.Expr, field: int, order: int) -> sp.Expr:
        """To a change of the field's value or of a normal derivative, at the pace of the whole duration."""
        unknowns, terms = self.unknowns, []
        for jet in jets_in(expression):
            if jet.component == field and sum(in_space := unknowns.in_space(jet)) == order:
                direction = sp.Mul(*(n**power for n, power in zip(self.normal, in_space)))
                terms.append(partial(expression, jet.symbol) * direction / self._duration ** unknowns.in_time(jet))
        return self._frozen(sp.Add(*terms), values_too=False)

    @property
    def _duration(self) -> sp.Expr:
        evolution = self.unknowns.evolution
        return number(self.unknowns.problem.domain.lengths[evolution.axis] if evolution else 1)

    def _by_slopes(self, expression: sp.Expr) -> Vector:
        return [self.response(expression, field, 1) for field in self.fields]

    def _by_values(self, expression: sp.Expr) -> Vector:
        return [self._frozen(self.response(expression, field, 0)) for field in self.fields]

    def _new_part(
        self, known: list[tuple[Vector, sp.Expr]], direction: Vector, expression: sp.Expr = sp.S.Zero
    ) -> tuple[Vector, sp.Expr] | None:
        """By Gram and Schmidt's process."""
        size = self.size(direction)
        for other, combination in known:
            share = _dot(direction, other) / _dot(other, other)
            direction, expression = (
                [Group(a - share * b) for a, b in zip(direction, other)],
                expression - share * combination,
            )
        return (direction, expression) if self.size(direction) > 1e-7 * size else None

    def _add(self, known: list[tuple[Vector, sp.Expr]], direction: Vector, expression: sp.Expr) -> None:
        if len(self.held) + len(self.natural) < len(self.fields) and (
            new := self._new_part(known, direction, expression)
        ):
            known.append(new)

    def _add_other(self, statement: Statement, is_complete: bool) -> None:
        """A value of a field that has no flux: one that is carried in, or a pressure."""
        unknowns, condition = self.unknowns, statement.expression
        fields = {jet.component for jet in jets_in(condition)}
        if not fields.isdisjoint([*self.fields, *bending(unknowns)]):
            return
        if carried := [field for field in fields if field not in unknowns.pressures]:
            rows = [balances(unknowns)[field].source for field in carried]
            for field, source in zip(carried, rows):
                speeds = [partial(source, j.symbol) for j in jets_in(source) if any(unknowns.in_space(j))]
                slope = sp.Add(*(self._frozen(self.response(condition, f, 0)) ** 2 for f in carried))
                spring = self._frozen(_dot(speeds, speeds) ** sp.S.Half * self.response(condition, field, 0)) / slope
                self.inflows.append(self.spring(field, spring, condition))
            return
        pressure = unknowns.problem.field(min(fields)).symbol
        divergence = balances(unknowns)[min(fields)].source
        across = self._by_slopes(divergence)
        if not self._new_part(self.held, across):
            return
        # The traction that has this pressure. Adding the divergence, which is zero, makes it the same condition.
        traction, squared = _dot(across, self.flux), _dot(across, across)
        stated = partial(traction, pressure) * condition / partial(condition, pressure)
        if is_complete:
            stated += _dot(across, self._by_slopes(traction)) / squared * divergence
        else:
            stated += substitute(traction, {pressure: sp.S.Zero})
            self.replaced.add(statement.key)
        self._add(self.natural, self._by_slopes(stated), stated)

    def spring(self, field: int, stiffness: sp.Expr, condition: sp.Expr) -> Piece:
        raises, plain = self.unknowns.raises_for(condition), (0,) * len(self.unknowns.space)
        return Piece(field, plain, STIFF * self._duration**raises * stiffness * condition, raises=raises)

    @cached_property
    def pieces(self) -> list[Piece]:
        plain, problem = (0,) * len(self.unknowns.space), self.unknowns.problem
        loads = [partial(self.energy, problem.field(field).symbol) for field in self.fields]
        flux, reactions = [each - load for each, load in zip(self.flux, loads)], list(self.held)
        for direction, condition in self.natural:
            share = [_dot(row, direction) / _dot(direction, direction) for row in self.stiffness]
            flux = [each - factor * condition for each, factor in zip(flux, share)]
            reactions += filter(None, [self._new_part(reactions, share)])
        if len(self.held) + len(self.natural) < len(self.fields):  # No flux, where nothing says otherwise.
            shares = [_dot(flux, direction) / _dot(direction, direction) for direction, _ in reactions]
            flux = [_dot(shares, [direction[i] for direction, _ in reactions]) for i in range(len(flux))]
        found = [
            Piece(field, plain, each + load, raises=self.unknowns.raises_of(field) if problem.equations else 0)
            for field, each, load in zip(self.fields, flux, loads)
        ]
        others = [jet for jet in jets_in(self.energy) if any(jet.orders) or jet.component not in self.fields]
        found += [Piece(jet.component, jet.orders, partial(self.energy, jet.symbol)) for jet in others]
        return [each for each in (*found, *self._springs(), *self.inflows) if each.expression != 0]

    def _springs(self) -> list[Piece]:
        """Each pushes as the flux could, with the conditions on slopes kept. It may be on another field."""
        known, found = list(self.natural), []
        units = [[sp.Integer(i == j) for j in self.fields] for i in self.fields]
        for direction, condition in self.held:
            free = next(new[0] for each in (direction, *units) if (new := self._new_part(known, each)))
            known.append((free, sp.S.Zero))
            scale = (_dot(free, free) * _dot(direction, direction)) ** sp.S.Half * SPACING
            turns = len([each for each in direction if each != 0]) > 1 and not all(each.is_Number for each in direction)
            for field, row in zip(self.fields, self.stiffness):
                stiffness, plain = -self._frozen(_dot(row, free) / scale), (0,) * len(self.normal)
                firm = Piece(field, plain, FIRM * stiffness * condition)
                found.append(firm if turns else self.spring(field, stiffness, condition))
        return found
