"""What determines a trained network, with every default resolved. Jobs read nothing else."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import PlainSerializer

from pinnsweep.geometry.window import Window

NUMERICS_VERSION = 2
"""Part of every checkpoint's name. Raise it with any change to what training or a reference computes."""


class Architecture(NamedTuple):
    inputs: int
    """The problem's coordinates."""
    outputs: int
    width: int
    depth: int
    activation: str = "tanh"
    output_bias: bool = True
    features: int = 0
    """Inputs after the coordinates, each a formula in them."""
    omitted: tuple[int, ...] = ()
    """Coordinates that reach the network through features alone."""
    unknowns: int = 0
    """Weights ahead of the first layer's, one for each unknown constant."""

    @property
    def axes(self) -> tuple[int, ...]:
        """The coordinates that are inputs as they are."""
        return tuple(axis for axis in range(self.inputs) if axis not in self.omitted)

    @property
    def sizes(self) -> list[int]:
        return [len(self.axes) + self.features, *[self.width] * self.depth, self.outputs]

    @property
    def parameters(self) -> int:
        first, width = self.inputs - len(self.omitted) + self.features, self.width
        hidden = (first + 1) * width + (self.depth - 1) * (width + 1) * width
        return self.unknowns + hidden + (width + self.output_bias) * self.outputs


class Stage(NamedTuple):
    """Keys that a method does not use stay at these values, so that they do not rename its runs."""

    method: str
    steps: int
    lr: float = 0.0
    final_lr: float = 0.0
    beta1: float = 0.0
    beta2: float = 0.0
    batches: int = 1
    """Successive steps of `adam` take successive ones of so many parts of the points."""
    tolerance: float = 0.0
    memory: int = 0
    dimensions: int = 0
    """If given, `ssbroyden` moves in a subspace of at most this size."""
    march: bool = False
    restarts: bool = False
    """Where it is stuck far from a solution, it tries fresh weights. Only those starts march."""
    held: bool = False
    """The unknown constants stay at their starts."""
    guided: bool = False
    """It fits a pilot solution, unless the stages before it have solved the problem."""
    patience: int = 0
    """If given, it ends once so many rounds on an energy have been taken back."""
    effort: float = 0.0
    """If given, it ends after so many estimated seconds, or once the unseen loss has levelled off,"""
    enough: float = 0.0
    """or has come down to this."""
    floor: float = 0.0
    """Under this loss it goes on only while it gains fast."""


_BY_NAME = PlainSerializer(lambda value: value._asdict())
"""Pydantic would write a named tuple as a list."""
NamedArchitecture = Annotated[Architecture, _BY_NAME]


@dataclass(frozen=True)
class Settings:
    architecture: NamedArchitecture
    box: Window
    """Where it trains."""
    stages: tuple[Annotated[Stage, _BY_NAME], ...]
    points: int
    sampler: str
    most_points: int = 0
    """Where the sampler `auto` may take more than `points`."""
    features: str = "none"
    windows: int | Literal["auto"] = 1
    scale: bool = True
    init: str = "spread"
    precision: str = "float64"
    engine: str = "kernel"
    device: str = "cpu"
