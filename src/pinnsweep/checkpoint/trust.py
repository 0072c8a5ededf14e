"""Warns where a recommended network is used beyond the range in which it was measured to hold."""

import warnings

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.errors import ExtrapolationWarning


def warn_if_untrusted(checkpoint: Checkpoint, points: np.ndarray, precision: float = 0) -> None:
    """`precision` is the points' relative rounding, which does not count as leaving the range."""
    if (trust := checkpoint.trust) is None:
        return
    domain = checkpoint.solution.problem.domain
    training = domain.within(checkpoint.settings.box)
    outside = points[~training.contains(points)]
    distance, rounding = training.distance(outside), precision * np.linalg.norm(outside, axis=1)
    measured = domain.within(tuple((low, high) for low, high in trust["measured_on"])).contains(outside)
    beyond = distance > rounding + np.where(measured, trust["distance"] * (1 + 1e-9), 0)
    if domain.solid:  # In a hole. A point on a wall may be inside it by its rounding.
        steps = max(precision, 1e-7) * np.diag(domain.lengths)
        beyond |= (distance == 0) & ~np.any([domain.contains(outside + step) for step in (*steps, *-steps)], axis=0)
    if beyond.any():
        message = f"{beyond.sum()} of {len(points)} points lie beyond the trusted range: {trust['range']}"
        warnings.warn(message, ExtrapolationWarning, stacklevel=3)
