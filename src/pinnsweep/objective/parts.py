"""Expressions as an engine takes them: a form, and its data at points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.objective.forms import Form, make_form
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import ReferenceValues, reference_jets
from pinnsweep.problem.evaluate import on_points, points_at
from pinnsweep.problem.symbols import Place, places_in


class Points(NamedTuple):
    """One form's data. Successive Adam steps take successive draws."""

    inputs: np.ndarray  # [draws, places, the coordinates and each feature's channels, n]
    columns: np.ndarray  # [draws, columns, n]
    weights: np.ndarray  # [draws, n]

    def padded(self, count: int) -> "Points":
        """With its last point repeated, at no weight."""
        *values, weights = (
            np.pad(each, [(0, 0)] * (each.ndim - 1) + [(0, count - each.shape[-1])], "edge") for each in self
        )
        weights[:, self.weights.shape[1] :] = 0
        return Points(values[0], values[1], weights)


Sample = list[Points]
"""Data for each form of a loss."""


@dataclass(frozen=True)
class Part:
    """The formulas of a form's data."""

    scaling: Scaling
    places: tuple[Place, ...]
    features: list[sp.Expr]
    columns: list[sp.Expr]

    def located(
        self,
        points: np.ndarray,
        weights: np.ndarray,
        load: float,
        reference: ReferenceValues | None = None,
        given: Mapping[sp.Symbol, np.ndarray] | None = None,
    ) -> Points:
        """`points` is [draws * n, coordinates], and `weights` is [draws, n]."""
        data = reference_jets(sp.Tuple(*self.columns), points, load, reference) if reference else {}
        inputs = np.stack([self._inputs(points_at(place, points, load), load) for place in self.places])
        columns = on_points(self.columns, points, load, {**data, **(given or {})})
        return Points(
            inputs.reshape(*inputs.shape[:2], *weights.shape).transpose(2, 0, 1, 3),
            columns.reshape(len(columns), *weights.shape).swapaxes(0, 1),
            weights,
        )

    def _inputs(self, points: np.ndarray, load: float) -> np.ndarray:
        coordinates = self.scaling.inputs(points).T
        return np.vstack([coordinates, on_points(self.features, points, load)]) if self.features else coordinates


def pointwise(expressions: Sequence[sp.Expr], scaling: Scaling, energy: bool = False) -> tuple[Form, Part]:
    places = places_in(*expressions) or (Place((None,) * len(scaling.centre)),)
    form, columns = make_form([scaling.in_raw_outputs(each) for each in expressions], places, energy)
    return form, Part(scaling, places, scaling.feature_jets(form.channels, form.mixture), columns)
