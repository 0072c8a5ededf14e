"""Errors of the fields and their derivatives, inside and outside the training domain."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.objective.quadrature import Rule, measuring_rule, place, volume
from pinnsweep.problem.symbols import Box, along, distance_outside
from pinnsweep.reference.base import Reference, relative_norms

Predictor = Callable[[np.ndarray], np.ndarray]
"""From weights to values [expressions, points]."""

Prepare = Callable[[Sequence[sp.Expr], np.ndarray, float], Predictor]
"""Makes the predictor of expressions at points and a load, for one cell's networks."""


def norms(predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> dict[str, float]:
    """Of the worst row, so that a large field cannot hide a small one's error."""
    errors = np.nan_to_num(np.abs(predicted - truth), nan=np.inf, posinf=np.inf)
    return {
        "rel_l1": float(relative_norms(errors, truth, weights, 1).max()),
        "rel_l2": float(relative_norms(errors, truth, weights).max()),
        "max_error": float(errors.max()),
    }


def outside_rule(box: Box, region: Box) -> Rule:
    """On the boxes that tile `region` around `box`."""
    spans = [[(a, b) for a, b in ((r[0], own[0]), own, (own[1], r[1])) if a < b] for own, r in zip(box, region)]
    pieces = [piece for piece in product(*spans) if piece != tuple(map(tuple, box))]
    unit, weights = measuring_rule(len(box), 0 if len(pieces) < 3 else -1)
    shares = np.array([volume(piece) for piece in pieces])
    return np.concatenate([place(unit, piece) for piece in pieces]), np.outer(shares / shares.sum(), weights).ravel()


class Comparison:
    """The reference's values at some points. They are shared by all the networks of a job."""

    def __init__(self, reference: Reference, box: Box, region: Box | None, derivatives: int) -> None:
        """Inside `box` or, given a `region`, in the rest of that."""
        problem, self.outside = reference.problem, region is not None
        self.load, self.fields = problem.loads[-1], len(problem.fields)
        orders = [along(axis, len(box), n) for n in range(1, derivatives + 1) for axis in range(len(box))]
        jets = [problem.field(i) for i in range(self.fields)]
        jets += [problem.field(i, each) for each in orders if reference.has_derivatives for i in range(self.fields)]
        self.names = [problem.derivative_name(jet.component, jet.orders) for jet in jets]
        self.expressions = [jet.symbol for jet in jets]
        if own := reference.own_points():
            chosen = distance_outside(own[0], box) <= 1e-12 * np.diff(box).max()
            if region is not None:
                chosen = ~chosen & (distance_outside(own[0], region) == 0)
            self.points, self.truth = own[0][chosen], own[1][:, chosen]
            self.weights = np.full(len(self.points), 1 / max(len(self.points), 1))
        else:
            unit, self.weights = measuring_rule(len(box))
            self.points, self.weights = outside_rule(box, region) if region else (place(unit, box), self.weights)
            self.truth = reference.evaluate(self.expressions, self.points, self.load)

    def columns(self, predicted: np.ndarray) -> dict[str, float]:
        fields = slice(self.fields)
        found = norms(predicted[fields], self.truth[fields], self.weights)
        if self.outside:
            with np.errstate(all="ignore"):
                swings = [
                    np.abs(v - (v @ self.weights)[:, None]) @ self.weights
                    for v in (predicted[fields], self.truth[fields])
                ]
                found["variation"] = float((swings[0] / swings[1]).max())
            return {f"test_{name}": value for name, value in found.items()}
        truth = self.truth[fields]
        centred = truth - (truth @ self.weights)[:, None]
        varies = np.abs(centred).max(axis=1) > 1e-10 * np.abs(truth).max(axis=1)
        errors = np.nan_to_num(predicted[fields] - truth, nan=np.inf)
        found["rel_l2_centred"] = float(
            relative_norms(errors, np.where(varies[:, None], centred, truth), self.weights).max()
        )
        found["zero_solution"] = not truth.any()
        for start in range(0 if self.fields > 1 else 1, len(self.names), self.fields):
            rows = slice(start, start + self.fields)
            each = relative_norms(predicted[rows] - self.truth[rows], self.truth[rows], self.weights)
            found |= {f"rel_l2_{name}": float(value) for name, value in zip(self.names[rows], each)}
        return found
