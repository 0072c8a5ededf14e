"""The error of the quantities' curves over the loads."""

from collections.abc import Mapping, Sequence

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.measure.errors import gaps, norms
from pinnsweep.reference.base import Reference
from pinnsweep.solution.norms import norm


class Curves:
    """The reference's side. It counts the quantities that it knows, unless on a face outside the training region."""

    def __init__(self, reference: Reference, training: Region) -> None:
        self.known = reference.integrals(training)
        self.names = [name for name in reference.problem.quantities_within(training) if name in self.known]
        self.uncertainty: dict[str, float] = {}
        if self.names:
            self.truth, errors, magnitudes = np.array([self.known[name] for name in self.names]).swapaxes(0, 1)
            if reference.cruder:
                crude = reference.cruder.integrals(training)
                errors = errors + gaps(np.array([crude[name].value for name in self.names]), self.truth)
            # One that cancels, as by symmetry, is measured against the integral of its absolute value.
            cancels = norm(self.truth) <= np.minimum(10 * norm(errors), 1e-4 * norm(magnitudes)) + 1e-12 * norm(
                magnitudes
            )
            self.sizes = self.truth.copy()
            self.sizes[cancels] = magnitudes[cancels]
            self.uncertainty = self._measures(errors + reference.least_error * np.abs(self.sizes))

    def _measures(self, errors: np.ndarray) -> dict[str, float]:
        found = norms(errors, self.sizes)
        return found | dict.fromkeys(("curve_error", "rel_l2_centred"), found["rel_l2"])

    def errors(self, values: Mapping[str, Sequence[float]]) -> dict[str, float]:
        return self._measures(gaps(np.array([values[name] for name in self.names]), self.truth)) if self.names else {}
