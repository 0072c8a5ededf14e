"""The checkpoint format. docs/results.md describes it."""

import json
import os
import platform
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np
from pydantic import ConfigDict

from pinnsweep import __version__
from pinnsweep.checkpoint.arrays import read_arrays, remade_if_damaged, write_arrays
from pinnsweep.checkpoint.migration import migrated
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.settings import Settings
from pinnsweep.engine.kernel.compiler import host_target
from pinnsweep.errors import CheckpointError
from pinnsweep.geometry.window import described
from pinnsweep.problem.build import parse_model
from pinnsweep.problem.model import Problem
from pinnsweep.records.codec import from_plain, plain
from pinnsweep.records.estimate import Estimate
from pinnsweep.records.problem import WrittenProblem
from pinnsweep.records.trust import Trust
from pinnsweep.solution.network import Network, TimeWindow

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Checkpoint:
    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)

    problem: WrittenProblem
    settings: Settings
    windows: tuple[TimeWindow, ...]
    seed: int
    weights: np.ndarray
    """[loads, parameters], window after window."""
    losses: np.ndarray
    """Of those weights, per load."""
    history: np.ndarray
    """Rows of step and loss."""
    stop_reason: str
    steps: int
    seconds: float
    provenance: dict[str, str]
    trust: Trust | None = None
    """Its measured error and trusted range, on a study's recommended network or one that Python trained."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """Of the unknown constants, whose own weights come first."""

    @property
    def solution(self) -> Network:
        problem = _parsed(self.problem.model_dump_json(by_alias=True, exclude_defaults=True))
        return Network(problem, self.settings.architecture, self.windows, self.weights)

    def trained_on(self, digits: int = 4) -> str:
        intervals = described(self.settings.box, self.problem.coordinates, digits)
        return ", ".join([*intervals, *(["in the region"] if self.problem.region else [])])


@lru_cache(maxsize=16)
def _parsed(source: str) -> Problem:
    return parse_model(ProblemConfig.model_validate_json(source))


_ARRAYS = ("weights", "losses", "history")


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    record = plain(checkpoint, exclude=set(_ARRAYS)) | {"format": FORMAT_VERSION}
    write_arrays(path, "checkpoint", {name: getattr(checkpoint, name) for name in _ARRAYS}, json.dumps(record))


def read_checkpoint(path: str | PathLike[str]) -> Checkpoint:
    arrays, text = read_arrays(path, "checkpoint")
    record = json.loads(text)
    if (found := record["format"]) > FORMAT_VERSION:
        raise CheckpointError(f"{path} has format {found}; this pinnsweep reads up to {FORMAT_VERSION}. Upgrade it")
    return from_plain(Checkpoint, migrated(record) | arrays)


def read_result(path: str | Path) -> Checkpoint:
    """For jobs, which may have a damaged checkpoint trained again. A user's own file is never moved."""
    with remade_if_damaged(Path(path)):
        return read_checkpoint(path)


@cache
def provenance(engine: str, device: str) -> dict[str, str]:
    """The versions and hardware that a run used."""
    libraries = ["numpy", "scipy", "sympy", "numba", "llvmlite"]
    if engine == "torch":
        libraries.append("torch")
    found = {"pinnsweep": __version__, "python": platform.python_version()} | {
        name: version(name) for name in libraries
    }
    target = host_target("float64")
    found |= {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": f"{target.cpu}, {8 * target.vector_bytes}-bit vectors, {os.cpu_count()} cores",
    }
    if device == "cuda":
        import torch

        found["gpu"] = torch.cuda.get_device_name()
    return found
