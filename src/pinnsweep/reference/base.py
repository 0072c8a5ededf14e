"""What every reference offers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.objective.quadrature import measuring_rule, place, volume
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, Jet, free_axes, jets_in, on_site, sites_in


class Unsuited(InputError):
    """This solver cannot give this problem's solution."""


class Reference:
    has_fields = True
    has_derivatives = True
    """Accurate ones, that is. Finite differences stand in for the rest."""
    description = ""

    def __init__(self, problem: Problem, arrays: dict[str, np.ndarray]) -> None:
        self.problem, self.arrays = problem, arrays
        self.accuracy = {"relative": 0.0, "absolute": 0.0, "curves": 0.0}
        """Its estimated error: relative L2 and largest, of the fields, and relative, of the quantities."""

    @classmethod
    def check(cls, problem: Problem, boxes: Sequence[Box]) -> None:
        """Refuse, quickly and before any training, a problem or training box that this cannot serve."""

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        raise NotImplementedError

    def fields(self, points: np.ndarray, load: float) -> np.ndarray:
        """[fields, points]"""
        return self.evaluate(self.problem.field_symbols, points, load)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        """A subclass gives either this or `fields`."""
        if not any(jet.orders):
            return self.fields(points, load)[jet.component]
        axis = int(np.argmax(jet.orders))
        lower = jet._replace(orders=tuple(order - (i == axis) for i, order in enumerate(jet.orders)))
        (low, high), direction = self.problem.domain[axis], np.eye(self.problem.dimensions)[axis]
        # One-sided, towards the middle, so that no point leaves the domain.
        steps = np.where(points[:, axis] < (low + high) / 2, 1e-4, -1e-4) * (high - low)
        values = [self.jet(lower, points + k * steps[:, None] * direction, load) for k in range(5)]
        return np.array([-25, 48, -36, 16, -3]) @ np.array(values) / (12 * steps)

    def evaluate(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> np.ndarray:
        jets = {jet.symbol: self.jet(jet, on_site(points, jet.site), load) for jet in jets_in(*expressions)}
        return on_points(expressions, points, load, jets)

    def own_points(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For data: the only points [n, coordinates] at which it is known, and the fields there."""
        return None

    @classmethod
    def known_quantities(cls, problem: Problem) -> list[str]:
        plain = {name: not any(any(jet.orders) for jet in jets_in(each)) for name, each in problem.quantities.items()}
        return [name for name in plain if cls.has_derivatives or plain[name]]

    def quantities(self, box: Box) -> dict[str, np.ndarray]:
        """Each quantity that it can give, per load."""
        results = {}
        for name in self.known_quantities(self.problem):
            expression = self.problem.quantities[name]
            site = next(iter(sites_in(expression)), (None,) * len(box))
            unit, weights = measuring_rule(len(free_axes(site)))
            values = [self.evaluate([expression], place(unit, box, site), load)[0] for load in self.problem.loads]
            results[name] = np.array(values) @ weights * volume(box, site)
        return results

    def compared_with(self, other: "Reference") -> Self:
        """Take the gap to a cruder solution as the error."""
        problem = self.problem
        points = place(measuring_rule(problem.dimensions)[0], problem.domain)
        ours, theirs = (each.fields(points, problem.loads[-1]) for each in (self, other))
        curves = [np.array(list(each.quantities(problem.domain).values())) for each in (self, other)]
        self.accuracy = {
            "relative": float(relative_norms(theirs - ours, ours).max()),
            "absolute": float(np.abs(theirs - ours).max()),
            "curves": float(relative_norms(curves[1] - curves[0], curves[0]).max()) if curves[0].size else 0.0,
        }
        return self


def relative_norms(
    errors: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None, power: int = 2
) -> np.ndarray:
    """Per row, the norm of `errors` over that of `truth`.

    A row that is zero throughout is measured against the largest row or, if all are, absolutely.
    """
    weights = np.full(truth.shape[1], 1 / truth.shape[1]) if weights is None else weights
    with np.errstate(all="ignore"):
        above, below = ((np.abs(each) ** power @ weights) ** (1 / power) for each in (errors, truth))
    return above / np.where(below > 1e-14 * below.max(), below, below.max() or 1)
