"""A solution, right or not: a network, a chain of them, or a reference."""

from collections.abc import Iterable, Sequence

import numpy as np
import sympy as sp

from pinnsweep.problem.evaluate import on_points, points_at
from pinnsweep.problem.integrals import integral_values
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, integrals_in, jets_in


class Solution:
    """A subclass gives `jet`, `fields` or `evaluate`; the others follow."""

    problem: Problem

    def evaluate(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> np.ndarray:
        """[expressions, n] at points [n, coordinates]."""
        found, wanted = self._given(expressions, points, load), jets_in(*expressions)
        for place in {jet.place for jet in wanted}:
            jets = [jet for jet in wanted if jet.place == place]
            found |= zip((jet.symbol for jet in jets), self.jets(jets, points_at(place, points, load), load))
        return on_points(expressions, points, load, found)

    def jets(self, jets: Sequence[Jet], points: np.ndarray, load: float) -> Iterable[np.ndarray]:
        """`jet` for each."""
        return [self.jet(jet, points, load) for jet in jets]

    def _given(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> dict[sp.Symbol, np.ndarray]:
        """The unknown constants, and the integrals."""
        found = {self.problem.unknowns[name].symbol: np.array(value) for name, value in self.constants(load).items()}
        for each in integrals_in(*expressions):
            found[each.symbol] = integral_values(
                self.problem, each, points, load, lambda integrand, nodes: self.evaluate([integrand], nodes, load)[0]
            )[0]
        return found

    def constants(self, load: float) -> dict[str, float]:
        """Its values of the unknown ones."""
        return {}

    def fields(self, points: np.ndarray, load: float) -> np.ndarray:
        """[fields, n]"""
        return self.evaluate(self.problem.field_symbols, points, load)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        """At the points as they are. By finite differences, unless a subclass knows better."""
        if not any(jet.orders):
            return self.fields(points, load)[jet.component]
        axis, domain = int(np.argmax(jet.orders)), self.problem.domain
        lower = jet._replace(orders=tuple(order - (i == axis) for i, order in enumerate(jet.orders)))
        # One-sided, towards the middle, so that no point leaves the domain.
        steps = np.where(points[:, axis] < domain.centre[axis], 1e-4, -1e-4) * domain.lengths[axis]
        values = [self.jet(lower, points + k * np.outer(steps, np.eye(points.shape[1])[axis]), load) for k in range(5)]
        return np.array([-25, 48, -36, 16, -3]) @ np.array(values) / (12 * steps)
