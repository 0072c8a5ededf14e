"""A study's `summary.json`."""

from dataclasses import dataclass
from pathlib import Path

from pinnsweep.config.settings import NamedArchitecture
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.records.trust import Trust


@dataclass(frozen=True)
class Recommended:
    path: Path
    network: NamedArchitecture
    parameters: int
    trust: Trust
    problem: str
    cell: int
    """Its place in the manifest."""
    seed: int
    example: dict[str, float]
    """A point of its training domain, and the last load, by name."""


@dataclass(frozen=True)
class Overview:
    """A study in everyday words."""

    question: str
    answers: list[str]


@dataclass(frozen=True)
class DataSample:
    """The start of one measured series."""

    name: str
    file: str
    count: int
    columns: dict[str, list[float]]


@dataclass(frozen=True)
class Summary:
    overview: Overview
    verdict: list[str]
    recommended: list[Recommended]
    references: dict[str, ReferenceRecord]
    """By problem."""
    data: dict[str, list[DataSample]]
    """By problem."""
    provenance: dict[str, str]
    manifest: Manifest
