"""What planning hands to a job. A job reads its spec alone, never the config."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from pinnsweep.config.schema import Claim
from pinnsweep.config.settings import Settings
from pinnsweep.files import read_json, write_bytes
from pinnsweep.records.cell import Measures
from pinnsweep.records.codec import from_plain, plain
from pinnsweep.records.fit import PlannedSweep
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.problem import WrittenProblem
from pinnsweep.store import STORE


@dataclass(frozen=True)
class Spec:
    rule: ClassVar[str]

    def save(self, key: str | None = None) -> str:
        """Returns the job's key. A given one must cover all that matters in the spec."""
        text = json.dumps({"rule": self.rule} | plain(self), default=os.fspath)
        key = key or STORE.job_key(self.rule, text)
        if not (STORE.spec(key).exists() and STORE.spec(key).read_bytes() == text.encode()):
            write_bytes(STORE.spec(key), text.encode())
        return key


@dataclass(frozen=True)
class Request:
    """A job's resources, by Snakemake's names."""

    runtime: int
    mem_mb: int
    gpu: int
    gpu_model: str | None
    slurm_account: str | None
    slurm_partition: str | None
    qos: str | None
    constraint: str | None
    max_minutes: int | None
    """Not a resource, but the limit of `runtime`."""


@dataclass(frozen=True)
class ProblemSpec(Spec):
    """Of a job on one problem, which a cluster may run."""

    problem: WrittenProblem
    reference: Path
    needs: list[Path]
    seconds: float
    resources: Request


@dataclass(frozen=True)
class ReferenceSpec(ProblemSpec):
    rule = "reference"
    name: str
    content: str | None
    """The hash of the data file, as it was when the run was planned."""
    goal: float


@dataclass(frozen=True)
class Block:
    """Seeds of one cell."""

    key: str
    """Of their checkpoints."""
    label: str
    seeds: list[int]


@dataclass(frozen=True)
class TrainBlock(Block):
    settings: Settings
    stack: int


@dataclass(frozen=True)
class TrainSpec(ProblemSpec):
    rule = "train"
    blocks: list[TrainBlock]
    gpus: int | None
    again: bool
    """Even the networks that have a checkpoint."""
    threads: int = 1


@dataclass(frozen=True)
class MeasureBlock(Block):
    measure_key: str
    measures: Measures


@dataclass(frozen=True)
class MeasureSpec(ProblemSpec):
    rule = "measure"
    blocks: list[MeasureBlock]


@dataclass(frozen=True)
class FitSpec(Spec):
    rule = "fit"
    sweeps: list[PlannedSweep]
    needs: list[Path]
    seconds: float
    resources: Request


@dataclass(frozen=True)
class SearchSpec(Spec):
    rule = "search"
    needs: list[Path]


@dataclass(frozen=True)
class TablesSpec(Spec):
    rule = "tables"
    manifest: Manifest


@dataclass(frozen=True)
class FiguresSpec(Spec):
    rule = "figures"
    study: str


@dataclass(frozen=True)
class Failure:
    rule: str
    cause: str
    log: Path
    studies: list[str]
    """Those that it left unfinished."""


@dataclass(frozen=True)
class ReportSpec(Spec):
    rule = "report"
    studies: list[str]
    claims: list[Claim]
    failures: list[Failure] = field(default_factory=list)


_BY_RULE: dict[str, type[Spec]] = {
    kind.rule: kind
    for kind in (ReferenceSpec, TrainSpec, MeasureSpec, FitSpec, SearchSpec, TablesSpec, FiguresSpec, ReportSpec)
}


def read_spec(path: Path) -> Spec:
    data = read_json(path)
    return from_plain(_BY_RULE[data.pop("rule")], data)
