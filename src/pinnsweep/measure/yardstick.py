"""The sizes that a field's errors are measured against. They follow its units, and the last two ignore its offset."""

from typing import NamedTuple, Self

import numpy as np

from pinnsweep.objective.balance import field_scales
from pinnsweep.reference.base import Reference
from pinnsweep.solution.norms import norm

NEGLIGIBLE = 1e-4
"""Of the size that the equations give a field. A variation above it is never put down to the reference's error."""


class Yardstick(NamedTuple):
    """Per field. Where it has no such size, being constant or zero, the size that the equations give it stands in."""

    l1: np.ndarray
    l2: np.ndarray
    variation: np.ndarray
    """The root mean square about the mean."""
    range: np.ndarray
    is_zero: np.ndarray

    @classmethod
    def of(cls, reference: Reference, points: np.ndarray, weights: np.ndarray, truth: np.ndarray, load: float) -> Self:
        mean = truth[:, 0] + (truth - truth[:, :1]) @ weights
        variation, some = norm(truth - mean[:, None], weights), slice(None, None, max(1, len(points) // 512))
        noise = 10 * reference.noise(points[some], load).mean(axis=1)
        sizes = np.array([norm(truth, weights, 1), norm(truth, weights), variation, np.ptp(truth, axis=1)])
        is_zero, is_flat = np.zeros(len(truth), bool), variation <= 1e-14 * np.abs(mean)
        if (is_flat | (variation <= noise)).any():
            natural = field_scales(reference.problem).sizes
            # One that is large elsewhere, and has only sunk into the reference's error here, is not constant.
            everywhere = np.ptp(reference.fields(reference.problem.domain.survey().points, load), axis=1)
            noise = np.where(everywhere <= NEGLIGIBLE * natural, np.minimum(noise, NEGLIGIBLE * natural), 0)
            is_flat |= variation <= noise
            is_zero = is_flat & (np.abs(mean) <= noise)
            sizes = np.where([is_zero, is_zero, is_flat, is_flat], natural, sizes)
        return cls(*sizes, is_zero)  # type: ignore[call-arg]
