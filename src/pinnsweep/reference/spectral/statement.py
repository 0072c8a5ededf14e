"""A problem on a box, as integrals over the box, its faces and its interfaces.

Equations are tested as they stand, with functions that meet every condition. So whatever bounds the true solution's
energy bounds the discrete one's, at any order.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import loads_for, switch_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import axes_in, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns
from pinnsweep.reference.posed import side_conditions


class BoxStatement:
    """Making one refuses what does not suit. A piece's `where` is a site."""

    def __init__(self, unknowns: Unknowns) -> None:
        problem = self.problem = unknowns.problem
        self.unknowns, self.conditions = unknowns, side_conditions(problem)
        if problem.domain.solid or any(each.on for each in problem.conditions + problem.energies):
            raise Unsuited("it needs a box, with conditions on its faces")
        if len(unknowns.space) > 3:
            raise Unsuited("it needs at most three coordinates in space")
        self.interfaces = [
            each for each in problem.interfaces if each.carries_flux and set(axes_in(each.test)) & set(unknowns.space)
        ]
        if self.interfaces and (len(unknowns.space) > 1 or any(len(axes_in(i.test)) > 1 for i in self.interfaces)):
            raise Unsuited("it takes materials only where they stay put, in one coordinate")
        self.periodic = [axis for axis in unknowns.space if self._is_periodic(axis)]
        for axis in unknowns.space if problem.equations else ():
            self._require_conditions(axis)

    def _along(self, axis: int) -> list[Statement]:
        others = [other for other in range(self.problem.dimensions) if other != axis]
        return [each for each in self.conditions if free_axes(each.sites[0]) == others]

    def _is_periodic(self, axis: int) -> bool:
        """Whether its conditions only say that things are the same at both ends: all derivatives are then taken to be."""
        ends, paired = set(self.problem.domain.interval(axis)), set()
        for expression in (each.expression for each in self._along(axis)):
            jets = jets_in(expression)
            if len(jets) != 2 or jets[0][:3] != jets[1][:3] or {jet.site[axis] for jet in jets} != ends:
                return False
            if substitute(expression, {jets[0].symbol: jets[1].symbol}) != 0:
                return False
            paired |= set() if any(jets[0].orders) else {jets[0].component}
        varying = set(np.flatnonzero(self.problem.structure.orders[:, axis])) - set(self.unknowns.pressures)
        return bool(paired) and varying <= paired

    def _require_conditions(self, axis: int) -> None:
        """With too few, polynomials would settle on one solution of many."""
        problem, index = self.problem, self.problem.structure.indices[axis]
        given = len({each.expression for each in self._along(axis)})
        if axis not in self.periodic and index and given + self._singular_ends(axis) < index.freedom:
            raise Unsuited(f"it needs {index.freedom} condition(s) along {problem.coordinates[axis]}, not {given}")

    def _singular_ends(self, axis: int) -> int:
        """Of each equation: where its highest derivative vanishes beside the others, as on an axis, it is a condition."""
        problem, count, random = self.problem, 0, np.random.default_rng(0)
        (low, high), middle = problem.domain.interval(axis), problem.domain.survey().points[:1]
        for equation in (each.expression for each in problem.equations):
            jets = jets_in(equation)
            top = max(jet.orders[axis] for jet in jets)
            state = {jet.symbol: np.float64(random.uniform(0.5, 1)) for jet in jets}
            for end, inward in ((low, high - low), (high, low - high)) if top else ():
                points = np.repeat(middle, 2, axis=0)
                points[:, axis] = end + inward * np.array([1e-10, 1e-6])
                slopes = np.abs(
                    on_points([partial(equation, j.symbol) for j in jets], points, problem.loads[-1], state)
                )
                leading = slopes[[jet.orders[axis] == top for jet in jets]].sum(axis=0)
                others = slopes[[jet.orders[axis] < top for jet in jets]]
                with np.errstate(all="ignore"):
                    is_singular = leading[0] < 0.02 * leading[1] or (others[:, 0] > 50 * others[:, 1]).any()
                count += (top + 1) // 2 * bool(is_singular)
        return count

    def smoothness(self, field: int, axis: int) -> int:
        return int(self.problem.structure.orders[field, axis])

    def broken(self, axis: int) -> dict[float, list[Statement]]:
        """The conditions on each interface."""
        found: dict[float, list[Statement]] = {}
        for interface in self.interfaces:
            if len(loads_for([interface.test], self.problem.loads)) > 1:
                raise Unsuited("it needs interfaces that the load does not move")
            for at in np.unique(
                switch_points(interface.test, self.problem.domain, self.problem.loads[-1])[axis][:, axis]
            ):
                found.setdefault(float(at), list(interface.conditions))
        return found

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        unknowns, problem = self.unknowns, self.problem
        plain, nowhere = (0,) * len(unknowns.space), (None,) * problem.dimensions
        found = [
            Piece(field, plain, unknowns.scaled(unknowns.residuals[equation]), nowhere, unknowns.raises_of(field))
            for field, equation in unknowns.equations.items()
        ]
        for statement in problem.energies:
            energy = unknowns.scaled(statement.expression)
            found += [Piece(j.component, j.orders, partial(energy, j.symbol), j.site) for j in jets_in(energy)]
        for row, (condition, site) in enumerate(self._constraints(), len(problem.fields)):
            found.append(Piece(row, plain, unknowns.scaled(condition), site, unknowns.raises_for(condition)))
        return tuple(found)

    def _constraints(self) -> Iterator[tuple[sp.Expr, tuple[float | None, ...]]]:
        built_in = {each for axis in self.periodic for each in self._along(axis)}
        for statement in self.conditions:
            if statement not in built_in:
                yield statement.expression, statement.sites[0]
        axis = self.unknowns.space[0]
        for at, conditions in self.broken(axis).items():
            site = tuple(at if each == axis else None for each in range(self.problem.dimensions))
            yield from ((each.expression, site) for each in conditions)
