"""What a stored reference says of itself."""

from dataclasses import dataclass, field

from pinnsweep.records.estimate import Estimate

DEFAULT_GOAL = 1e-6
"""The error, over each field's variation, to which a classical solver refines unless a study needs less."""


@dataclass(frozen=True)
class Accuracy:
    """Its estimated error: the relative L2 one, and the largest."""

    relative: float
    absolute: float


@dataclass(frozen=True)
class ReferenceRecord:
    kind: str
    description: str
    accuracy: Accuracy
    notes: tuple[str, ...] = ()
    """Sentences for the verdict: what its solver assumed, or why no classical solver served."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """A value that `exact` gives has the standard error 0."""
