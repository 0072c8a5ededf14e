"""A cell's place in its study's grid, and what is asked of its networks."""

from dataclasses import dataclass
from typing import Literal

from pinnsweep.geometry.window import Window


@dataclass(frozen=True)
class Axes:
    problem: str
    width: int
    depth: int
    activation: str
    optimizer: str
    points: int
    sampler: str
    features: str
    windows: int | Literal["auto"]
    train_on: str

    def columns(self) -> dict[str, str | int]:
        return vars(self) | {"windows": str(self.windows)}  # A column has one type.


@dataclass(frozen=True)
class Measures:
    """Beyond a network's errors."""

    derivatives: int
    region: Window | None = None
    """Where reach is measured. None where training covers the domain."""
    epsilons: tuple[float, ...] = ()
    relative_epsilons: bool = False
