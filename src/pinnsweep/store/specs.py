"""What planning hands to a job. A job reads its spec alone, never the config.

They are plain dataclasses, because importing pydantic would add to the start of every job.
"""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from pinnsweep.config.settings import Settings
from pinnsweep.files import read_json, write_bytes
from pinnsweep.store import STORE


@dataclass(frozen=True)
class Spec:
    rule: ClassVar[str]

    def save(self, key: str | None = None) -> str:
        """Returns the job's key. A given one must cover all that matters in the spec."""
        text = json.dumps({"rule": self.rule} | _plain(self), default=_plain)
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


@dataclass(frozen=True)
class ProblemSpec(Spec):
    """Of a job on one problem, which a cluster may run."""

    problem: dict[str, Any]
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
    bytes: float


@dataclass(frozen=True)
class TrainSpec(ProblemSpec):
    rule = "train"
    blocks: list[TrainBlock]
    gpus: int | None
    again: bool
    """Even the networks that have a checkpoint."""


@dataclass(frozen=True)
class MeasureBlock(Block):
    measure_key: str
    measures: dict[str, Any]


@dataclass(frozen=True)
class MeasureSpec(ProblemSpec):
    rule = "measure"
    blocks: list[MeasureBlock]


@dataclass(frozen=True)
class SearchSpec(Spec):
    rule = "search"
    needs: list[Path]


@dataclass(frozen=True)
class TablesSpec(Spec):
    rule = "tables"
    manifest: dict[str, Any]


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
    claims: list[dict[str, Any]]
    failures: list[Failure] = field(default_factory=list)


_BY_RULE = {
    kind.rule: kind for kind in (ReferenceSpec, TrainSpec, MeasureSpec, SearchSpec, TablesSpec, FiguresSpec, ReportSpec)
}


def read_spec(path: Path) -> Any:
    data = read_json(path)
    return _typed(_BY_RULE[data["rule"]], data)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Settings):
        return value.to_json()
    return {each.name: getattr(value, each.name) for each in fields(value)}


def _typed(kind: Any, data: Any) -> Any:
    if kind is Path:
        return Path(data)
    if kind is Settings:
        return Settings.from_json(data)
    if get_origin(kind) is list:
        (item,) = get_args(kind)
        return [_typed(item, each) for each in data]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{each.name: _typed(hints[each.name], data[each.name]) for each in fields(kind)})
    return data
