"""Networks that are fitted directly to the reference, to tell a lack of size from a lack of training."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pinnsweep.config.settings import Settings
from pinnsweep.records.cell import Axes
from pinnsweep.records.problem import WrittenProblem


@dataclass(frozen=True)
class TrainedCell:
    key: str
    """Of its checkpoints."""
    measure_key: str
    settings: Settings
    seeds: list[int]
    seconds: float
    """The estimate for training one network, if no stage stops early."""


@dataclass(frozen=True)
class Sweep:
    """A study's cells that differ only in width and in how they were trained. They share their fits."""

    problem: WrittenProblem
    reference: Path
    cells: list[TrainedCell]
    metric: str
    tolerance: float
    points: int
    """The least that a fit sees."""
    share: float
    least_seconds: float

    def budget(self, training_seconds: float) -> float:
        """In estimated seconds, never the clock's, so that the fits do not depend on the machine."""
        return self.least_seconds + self.share * training_seconds


@dataclass(frozen=True)
class PlannedSweep:
    key: str
    axes: Axes
    """Of its first cell."""
    sweep: Sweep


Outcome = Literal["met", "levelled", "unfinished", "coarse"]
"""`levelled` where more effort would not bring a fit within the tolerance, and `coarse` where a file cannot tell."""


@dataclass(frozen=True)
class Fit:
    """What is known of one width. No weights are kept, so none can be recommended."""

    width: int
    parameters: int
    error: float
    """The least of any network up to this width, which a wider one equals by leaving neurons idle."""
    fitted_width: int
    """Of that network."""
    trained_error: float
    """Of the best trained network of this width."""
    starts: int
    steps: int
    outcome: Outcome


@dataclass(frozen=True)
class Fits:
    widths: list[Fit]
