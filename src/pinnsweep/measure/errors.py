"""Errors of the fields and their derivatives, inside and outside the training domain."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from pinnsweep.geometry.region import Region
from pinnsweep.measure.yardstick import Yardstick
from pinnsweep.problem.symbols import along
from pinnsweep.records.measurement import OUTSIDE
from pinnsweep.reference.base import Reference
from pinnsweep.solution.network import Predictor
from pinnsweep.solution.norms import norm, relative_norms

KEPT_LOADS = 50
"""With more, what is prepared for a load is not kept for the next network."""

Prepare = Callable[[Sequence[sp.Expr], np.ndarray, float], Predictor]
"""Makes the predictor of expressions at points and a load, for one cell's networks."""


def gaps(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.abs(predicted - truth), nan=np.inf, posinf=np.inf)


def norms(errors: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> dict[str, float]:
    """Of the worst row, so that a large one cannot hide a small one's error."""
    return {
        "rel_l1": float(relative_norms(errors, truth, weights, 1).max()),
        "rel_l2": float(relative_norms(errors, truth, weights).max()),
        "max_error": float(errors.max()),
    }


class Comparison:
    """The reference's values at some points and one load. They are shared by all the networks of a job."""

    def __init__(
        self,
        reference: Reference,
        training: Region,
        region: Region | None,
        load: float,
        derivatives: int = 0,
        own: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        """On `training` or, given a `region`, in the rest of that. `own` may be a part of a file's points."""
        problem, self.reference, self.load = reference.problem, reference, load
        self.fields = len(problem.fields)
        orders = [
            along(axis, problem.dimensions, n) for n in range(1, derivatives + 1) for axis in range(problem.dimensions)
        ]
        jets = [problem.field(i) for i in range(self.fields)]
        jets += [problem.field(i, each) for each in orders if reference.has_derivatives for i in range(self.fields)]
        self.names = [problem.derivative_name(jet.component, jet.orders) for jet in jets]
        self.expressions = [jet.symbol for jet in jets]
        self.points: np.ndarray
        if own := own or reference.own_points():
            chosen = training.frame.contains(own[0])
            if region:
                chosen = ~chosen & region.frame.contains(own[0])
            self.points, self.truth = own if chosen.all() else (own[0][chosen], own[1][:, chosen])
            self.weights = np.full(len(self.points), 1 / max(len(self.points), 1))
        else:
            whole = problem.pieces_of(region or training, load)
            self.points, self.weights = whole.quadrature_outside(training.window) if region else whole.quadrature()
            self.truth = reference.evaluate(self.expressions, self.points, load)

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick.of(self.reference, self.points, self.weights, self.truth[: self.fields], self.load)

    @cached_property
    def uncertainty(self) -> dict[str, float]:
        """The reference's own error, by each measure."""
        return self._measures(self.reference.uncertainty(self.points, self.load))

    def _measures(self, errors: np.ndarray) -> dict[str, float]:
        sizes, squares = self.yardstick, norm(errors, self.weights)
        return {
            "rel_l1": float(np.max(norm(errors, self.weights, 1) / sizes.l1)),
            "rel_l2": float(np.max(squares / sizes.l2)),
            "max_error": float(errors.max()),
            "rel_l2_centred": float(np.max(squares / sizes.variation)),
        }

    def errors(self, predicted: np.ndarray) -> dict[str, float]:
        """Of the worst field."""
        return self._measures(gaps(predicted[: self.fields], self.truth[: self.fields]))

    def details(self, predicted: np.ndarray) -> dict[str, float]:
        """Per field where there are several, and per derivative."""
        found: dict[str, float] = {"zero_solution": bool(self.yardstick.is_zero.all())}
        for start in range(0 if self.fields > 1 else 1, len(self.names), self.fields):
            rows = slice(start, start + self.fields)
            errors = gaps(predicted[rows], self.truth[rows])
            if start:
                each = relative_norms(errors, self.truth[rows], self.weights)
            else:
                each = norm(errors, self.weights) / self.yardstick.l2
            found |= {f"rel_l2_{name}": float(value) for name, value in zip(self.names[rows], each)}
        return found

    def outside(self, predicted: np.ndarray) -> dict[str, float]:
        found = self.errors(predicted)
        with np.errstate(all="ignore"):
            swings = [norm(v - (v @ self.weights)[:, None], self.weights, 1) for v in (predicted, self.truth)]
            found["variation"] = float((swings[0] / swings[1]).max())
        return {OUTSIDE + name: value for name, value in found.items()}
