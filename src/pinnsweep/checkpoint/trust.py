"""Warns where a network is used beyond the range in which it was measured to hold."""

import warnings
from collections.abc import Sequence

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.errors import ExtrapolationWarning
from pinnsweep.solution.chunks import chunks, stacked


class TrustedRange:
    """Where none is measured, it is the training domain."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        trust, self._domain = checkpoint.trust, checkpoint.solution.problem.domain
        self._measured = self._training = self._domain.within(checkpoint.settings.box)
        self._distance, self._text = (trust["distance"], trust["range"]) if trust else (0.0, checkpoint.trained_on())
        if trust:
            self._measured = self._domain.within(tuple((low, high) for low, high in trust["measured_on"]))

    def warn_beyond(self, columns: Sequence[np.ndarray], precision: float = 0) -> None:
        """A column per coordinate. `precision` is their relative rounding, which does not count as leaving."""
        if not (count := len(columns[0])):
            return
        if not self._domain.solid:  # The two outermost corners then speak for all points.
            corners = np.array([(column.min(), column.max()) for column in columns]).T
            if self._training.contains(corners).all():
                return
        if beyond := sum(self._beyond(stacked(columns, some), precision) for some in chunks(count)):
            message = f"{beyond} of {count} points lie beyond the trusted range: {self._text}"
            warnings.warn(message, ExtrapolationWarning, stacklevel=3)

    def _beyond(self, points: np.ndarray, precision: float) -> int:
        domain, outside = self._domain, points.T.compress(~self._training.contains(points), axis=1).T
        distance = self._training.distance(outside)
        rounding = precision * np.linalg.norm(outside, axis=1) if precision else 0
        measured = self._measured.contains(outside)
        beyond = np.count_nonzero(distance > rounding + np.where(measured, self._distance * (1 + 1e-9), 0))
        if len(in_holes := outside[distance == 0]):  # A point on a wall may be inside it by its rounding.
            steps = max(precision, 1e-7) * np.diag(domain.lengths)
            is_near = np.any([domain.contains(in_holes + step) for step in (*steps, *-steps)], axis=0)
            beyond += np.count_nonzero(~is_near)
        return int(beyond)
