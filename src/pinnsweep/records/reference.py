"""What a stored reference says of itself."""

from dataclasses import dataclass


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
