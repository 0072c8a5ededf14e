"""A problem on a box, as integrals over the box, its faces and its interfaces.

Equations are tested as they stand, with functions that meet every condition. So whatever bounds the true solution's
energy bounds the discrete one's, at any order.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import face
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.jumps import loads_for, switch_points
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import axes_in, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns
from pinnsweep.reference.posed import is_degenerate


class BoxStatement:
    """Making one refuses what does not suit. A piece's `where` is a site."""

    def __init__(self, unknowns: Unknowns) -> None:
        problem = self.problem = unknowns.problem
        self.unknowns, self.conditions = unknowns, unknowns.conditions
        if problem.domain.solid or any(each.on for each in problem.conditions + problem.energies):
            raise Unsuited("it needs a box, with conditions on its faces")
        if len(unknowns.space) > 3:
            raise Unsuited("it needs at most three coordinates in space")
        self.interfaces = [
            each for each in problem.interfaces if each.carries_flux and set(axes_in(each.test)) & set(unknowns.space)
        ]
        if any(len(axes_in(each.test)) > 1 for each in self.interfaces):
            raise Unsuited("it needs materials that end on planes across an axis, and stay put")
        for axis in unknowns.space if problem.equations else ():
            self._require_conditions(axis)

    def _require_conditions(self, axis: int) -> None:
        """With too few, polynomials would settle on one solution of many."""
        problem, index = self.problem, self.problem.structure.indices[axis]
        given = len({each.expression for each in self.unknowns.conditions_along(axis)})
        if axis in self.unknowns.periodic or not index:
            return
        ends = np.repeat(problem.domain.survey().points[:1], 2, axis=0)
        ends[:, axis] = problem.domain.interval(axis)
        if given + is_degenerate(problem, ends, problem.loads[-1]).sum() * ((index.freedom + 1) // 2) < index.freedom:
            raise Unsuited(f"it needs {index.freedom} condition(s) along {problem.coordinates[axis]}, not {given}")

    def smoothness(self, field: int, axis: int) -> int:
        return int(self.problem.structure.orders[field, axis])

    def broken(self, axis: int) -> dict[float, list[Statement]]:
        """The conditions on each interface."""
        found: dict[float, list[Statement]] = {}
        for interface in (each for each in self.interfaces if axis in axes_in(each.test)):
            if len(loads_for([interface.test], self.problem.loads)) > 1:
                raise Unsuited("it needs interfaces that the load does not move")
            for at in np.unique(
                switch_points(interface.test, self.problem.domain, self.problem.loads[-1])[axis][:, axis]
            ):
                if all(abs(at - other) > 1e-11 * self.problem.domain.lengths[axis] for other in found):
                    found[float(at)] = list(interface.conditions)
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
        yield from ((each.expression, each.sites[0]) for each in self.conditions)
        for axis in self.unknowns.space:
            for at, conditions in self.broken(axis).items():
                yield from ((each.expression, face(axis, at, self.problem.dimensions)) for each in conditions)
