"""Warns where a recommended network is used beyond the range in which it was measured to hold."""

import warnings

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.errors import ExtrapolationWarning
from pinnsweep.geometry.region import Region
from pinnsweep.problem.symbols import distance_outside


def warn_if_untrusted(checkpoint: Checkpoint, points: np.ndarray, precision: float = 0) -> None:
    """`precision` is the points' relative rounding, which does not count as leaving the range."""
    if (trust := checkpoint.trust) is None:
        return
    box = checkpoint.settings.box
    outside = points[~Region(box).contains(points)]
    distance, rounding = distance_outside(outside, box), precision * np.linalg.norm(outside, axis=1)
    measured = Region(tuple((low, high) for low, high in trust["measured_on"])).contains(outside)
    beyond = distance > rounding + np.where(measured, trust["distance"] * (1 + 1e-9), 0)
    if beyond.any():
        message = f"{beyond.sum()} of {len(points)} points lie beyond the trusted range: {trust['range']}"
        warnings.warn(message, ExtrapolationWarning, stacklevel=3)
