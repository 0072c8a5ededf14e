"""What every reference offers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.integration import Integral, integrate
from pinnsweep.geometry.region import Box, Site
from pinnsweep.problem.calculus import with_fields
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, jets_in, on_site
from pinnsweep.records.reference import Accuracy

_CRUDER = "cruder."


class Unsuited(InputError):
    """This solver cannot give this problem's solution."""


class Reference:
    """`arrays` is all that is stored of it. Two entries give its error: a cruder solution's arrays, and `floor`."""

    has_fields = True
    has_derivatives = True
    """Accurate ones, that is. Finite differences stand in for the rest."""
    description = ""

    def __init__(self, problem: Problem, arrays: dict[str, np.ndarray]) -> None:
        self.problem, self.arrays = problem, arrays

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

    def integrals(self, box: Box) -> dict[str, Integral]:
        """Each quantity that it can give, per load."""
        results: dict[str, Integral] = {}
        for site, names in self.problem.quantities_by_site(self.known_quantities(self.problem)).items():
            found = np.array([self._integrals(names, site, box, load) for load in self.problem.loads])
            results |= {name: Integral(*each) for name, each in zip(names, found.T)}
        return results

    def _integrals(self, names: list[str], site: Site, box: Box, load: float) -> Integral:
        problem = self.problem
        expressions = [problem.quantities[name] for name in names]
        # With a closed form put in, a test on a field becomes a breakpoint too.
        region = problem.region(box, load, *(with_fields(each, problem.exact) for each in expressions), at=site)

        def at_level(level: int) -> tuple[np.ndarray, np.ndarray]:
            points, weights = region.quadrature(level)
            return self.evaluate(expressions, points, load), weights

        return integrate(region, at_level)

    def checked_by(self, cruder: Self) -> Self:
        """This solution, whose error is taken to be its gap to a cruder one."""
        return type(self)(self.problem, self.arrays | {_CRUDER + name: each for name, each in cruder.arrays.items()})

    @cached_property
    def cruder(self) -> Self | None:
        arrays = {name.removeprefix(_CRUDER): each for name, each in self.arrays.items() if name.startswith(_CRUDER)}
        return type(self)(self.problem, arrays) if arrays else None

    def uncertainty(self, points: np.ndarray, load: float) -> np.ndarray:
        """Its estimated error [fields, points]."""
        fields = len(self.problem.fields)
        floor = np.broadcast_to(self.arrays.get("floor", np.zeros(fields))[:, None], (fields, len(points)))
        if not self.cruder:
            return floor
        gap = np.abs(self.fields(points, load) - self.cruder.fields(points, load))
        return np.maximum(floor, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))

    def noise(self, points: np.ndarray, load: float) -> np.ndarray:
        """How much it may vary where the solution does not."""
        return self.uncertainty(points, load)

    @cached_property
    def _overview(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some points, their weights, and the fields there at the last load."""
        if own := self.own_points():
            return own[0], np.full(len(own[0]), 1 / len(own[0])), own[1]
        points, weights = self.problem.region(self.problem.domain, self.problem.loads[-1]).survey(4096)
        return points, weights, self.fields(points, self.problem.loads[-1])

    @property
    def least_error(self) -> float:
        """`floor`, as a share of the fields' size."""
        if "floor" not in self.arrays:
            return 0.0
        _, weights, values = self._overview
        return float(self.arrays["floor"].max() / (norm(values, weights)[np.argmax(self.arrays["floor"])] or 1))

    @property
    def accuracy(self) -> Accuracy:
        if not self.cruder and "floor" not in self.arrays:
            return Accuracy(0.0, 0.0)
        points, weights, values = self._overview
        errors = self.uncertainty(points, self.problem.loads[-1])
        # A field that is zero but for this error is measured against the others.
        values = np.where((norm(values, weights) > 10 * norm(errors, weights))[:, None] | (len(values) == 1), values, 0)
        return Accuracy(float(relative_norms(errors, values, weights).max()), float(errors.max()))


def norm(values: np.ndarray, weights: np.ndarray | None = None, power: int = 2) -> np.ndarray:
    """Per row, with weights that sum to one."""
    with np.errstate(all="ignore"):
        powers = np.abs(values) ** power
        return (powers.mean(axis=1) if weights is None else powers @ weights) ** (1 / power)


def relative_norms(
    errors: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None, power: int = 2
) -> np.ndarray:
    """Per row, the norm of `errors` over that of `truth`.

    A row that is zero throughout is measured against the largest row or, if all are, absolutely.
    """
    below = norm(truth, weights, power)
    return norm(errors, weights, power) / np.where(below > 0, below, below.max() or 1)
