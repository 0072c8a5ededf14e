"""What a study's tables are made of, and how its networks are judged."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SerializerFunctionWrapHandler, model_serializer

from pinnsweep.config.settings import Settings
from pinnsweep.geometry.window import Window
from pinnsweep.records.cell import Axes
from pinnsweep.records.fit import PlannedSweep
from pinnsweep.records.problem import WrittenProblem


@dataclass(frozen=True)
class ManifestCell:
    axes: Axes
    key: str
    """Of its checkpoints."""
    measure_key: str
    reference: Path
    settings: Settings
    volume: float
    region: Window | None
    """Where reach is measured."""
    seeds: list[int]


@dataclass(frozen=True)
class SearchOutcome:
    winners: list[Axes]
    fresh_seeds: list[int]


@dataclass(frozen=True)
class Variant:
    """A problem with one choice of a study's `constants`."""

    problem: str
    constants: dict[str, float]


@dataclass(frozen=True)
class Manifest:
    tolerance: float
    metric: str
    share: float
    """Of a width's seeds, that must meet the tolerance."""
    against_largest: bool
    literature: int | None
    significance: float
    markov_delta: float
    derivatives: int
    relative_epsilons: bool
    study: str
    factors: list[str]
    problems: dict[str, WrittenProblem]
    cells: list[ManifestCell]
    search: SearchOutcome | None = None
    sweeps: list[PlannedSweep] = field(default_factory=list)
    """Those that get fits."""
    variants: dict[str, Variant] = field(default_factory=dict)
    """By their names in `problems`."""

    @model_serializer(mode="wrap")
    def _search_only_if_any(self, serialize: SerializerFunctionWrapHandler) -> object:
        data = serialize(self)
        if self.search is None:
            del data["search"]
        return data
