"""What planning knows of a problem under one `train_on`."""

from dataclasses import dataclass

from pinnsweep.config.settings import Architecture
from pinnsweep.geometry.window import Window


@dataclass(frozen=True)
class Facts:
    coordinates: tuple[str, ...]
    fields: tuple[str, ...]
    domain: Window
    box: Window
    """The training domain."""
    volume: float
    outputs: int
    features: dict[str, int]
    """How many inputs each kind adds."""
    periodic: tuple[int, ...]
    """The coordinates that they stand in for."""
    unchained: str | None
    """Why it cannot be trained in time windows."""
    energy: bool
    loads: int
    channels: int
    rows: int
    """Of the Jacobian, for each point inside."""
    points: int
    """The default count."""
    has_curves: bool
    reference_kind: str
    has_fields: bool
    has_derivatives: bool
    needs_reference: bool
    """Whether training takes values from the reference."""
    loss: str
    """A hash of the loss on `box`."""
    whole_loss: str
    """A hash of the loss on `domain`."""
    solution: str
    """A hash of what determines the reference's values, but for a data file's content."""
    data_points: int
    content: str | None
    """The hash of the reference's file."""
    unknowns: int
    measurements: int
    """In `box`."""
    constants: dict[str, float]
    """Those that are numbers."""
    sites: int = 1
    """At how many places the network is read, for each point inside."""

    def network(self, features: str, width: int = 1, depth: int = 1) -> Architecture:
        omitted = () if features == "none" else self.periodic
        return Architecture(
            len(self.coordinates),
            self.outputs,
            width,
            depth,
            features=self.features[features],
            omitted=omitted,
            unknowns=self.unknowns,
        )
