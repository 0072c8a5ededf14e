"""All that is measured of one network."""

from dataclasses import dataclass
from typing import NamedTuple

from pinnsweep.records.estimate import Estimate

UNSEEN_LOSS = "test_loss"
"""The column of the loss on unseen points, inside the training domain."""
EQUATIONS_LOSS = "equations_loss"
"""That loss without the data's part, where there are data."""
OUTSIDE = "test_"
"""Starts the column of an error outside the training domain."""


class Judged(NamedTuple):
    """The columns of `runs.csv` that the verdict rests on."""

    error: float
    """By one metric, at the worst load."""
    worst_load: float
    error_uncertainty: float
    """The reference's own error, by the same metric."""


@dataclass(frozen=True)
class QuantityRow:
    load: float
    quantity: str
    value: float
    reference: float
    quadrature_error: float


@dataclass(frozen=True)
class ReachRow:
    epsilon: float
    relative: bool
    reach: float
    distance: float
    censored: bool
    distance_censored: bool


@dataclass(frozen=True)
class Measurement:
    parameters: int
    window_count: int
    stop_reason: str
    steps: int
    loss: float
    train_seconds: float
    unseen_loss: float
    overfit: bool
    errors: dict[str, bool | float]
    """At the last load, by column. Which there are depends on the fields and the reference."""
    judged: dict[str, Judged]
    """By metric."""
    quantities: list[QuantityRow]
    reach: list[ReachRow]
    estimates: dict[str, Estimate]

    @property
    def status(self) -> str:
        return "diverged" if self.stop_reason == "diverged" else "ok"

    def columns(self) -> dict[str, str | float]:
        """Its part of a row of `runs.csv`."""
        return {
            "parameters": self.parameters,
            "window_count": self.window_count,
            "status": self.status,
            "stop_reason": self.stop_reason,
            "steps": self.steps,
            "loss": self.loss,
            "train_seconds": self.train_seconds,
            UNSEEN_LOSS: self.unseen_loss,
            "overfit": self.overfit,
            **self.errors,
        }
