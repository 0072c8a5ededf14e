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
    trust: Trust | None


@dataclass(frozen=True)
class Summary:
    verdict: list[str]
    recommended: list[Recommended]
    references: dict[str, ReferenceRecord]
    """By problem."""
    provenance: dict[str, str]
    manifest: Manifest
