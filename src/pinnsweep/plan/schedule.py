"""Finds the networks that are not trained or measured yet, and packs them into jobs.

Checkpoints and measurements are no job's declared output: Snakemake would delete them on a failure,
and could not regroup them. A job declares a marker, named by a hash of its spec.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.config.schema import ResourcesConfig
from pinnsweep.files import digest, write_json
from pinnsweep.plan import cost
from pinnsweep.plan.grid import Cell

Network = tuple[Cell, int]
LEAST_JOB_SECONDS = {False: 8, True: 60}
"""Locally, and on a cluster: enough to be worth the imports, or the queue."""


def modified(folder: Path) -> dict[str, int]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.stat().st_mtime_ns for entry in entries if not entry.name.startswith(".")}
    except FileNotFoundError:
        return {}


def save_spec(spec: dict[str, Any], name: str | None = None) -> str:
    """A given `name` must be a hash of all that matters in `spec`."""
    if name or not layout.spec(digest(spec)).exists():
        write_json(layout.spec(name or digest(spec)), spec)
    return name or digest(spec)


class Schedule:
    def __init__(self, resources: ResourcesConfig, cluster: bool, slots: int) -> None:
        self.resources, self.cluster, self.slots = resources, cluster, slots
        self.training: dict[tuple[str, int], Path] = {}
        self.measuring: dict[tuple[str, int], Path] = {}
        """The marker of the job that was given each network."""
        self.estimates: dict[Path, float] = {}
        """By checkpoint, the seconds that its training should take."""
        self._references: set[str] = set()

    def add(self, requests: Iterable[tuple[Cell, Sequence[int]]]) -> None:
        untrained: dict[tuple[str, int], Network] = {}
        unmeasured: dict[tuple[str, int], Network] = {}
        for cell, seeds in requests:
            self._add_reference(cell)
            trained = modified(layout.CHECKPOINTS / cell.key)
            measured = modified(layout.MEASUREMENTS / cell.measure_key)
            for seed in seeds:
                made, seen = (
                    trained.get(layout.checkpoint_name(seed)),
                    measured.get(layout.measurement_name(seed)),
                )
                # One that changed after it was measured may be damaged: the train job looks, and keeps it if whole.
                suspect = made is None or (seen is not None and made > seen)
                if suspect and (cell.key, seed) not in self.training:
                    untrained.setdefault((cell.key, seed), (cell, seed))
                if (suspect or seen is None) and (cell.measure_key, seed) not in self.measuring:
                    unmeasured[cell.measure_key, seed] = cell, seed
        for networks, seconds in self._packed(untrained.values(), cost.train_seconds):
            marker = self._job("train", networks, seconds)
            self.training |= {(cell.key, seed): marker for cell, seed in networks}
            self.estimates |= {layout.checkpoint(cell.key, seed): seconds / len(networks) for cell, seed in networks}
        for networks, seconds in self._packed(unmeasured.values(), cost.measure_seconds):
            marker = self._job("measure", networks, seconds)
            self.measuring |= {(cell.measure_key, seed): marker for cell, seed in networks}

    def markers(self, requests: Iterable[tuple[Cell, Sequence[int]]]) -> list[str]:
        """Of the jobs that must finish before these networks are measured."""
        found = {self.measuring.get((cell.measure_key, seed)) for cell, seeds in requests for seed in seeds}
        return sorted(str(marker) for marker in found if marker)

    def _add_reference(self, cell: Cell) -> None:
        if cell.reference not in self._references and not (
            layout.reference(cell.reference).exists() and layout.spec(cell.reference).exists()
        ):
            slow = cell.facts["reference_kind"] in ("network", "scipy")
            resources = self._resources(3600 * cell.facts["loads"] if slow else 60, 1e9, gpu=False)
            spec = {
                "rule": "reference",
                "name": cell.axes["problem"],
                "problem": cell.problem,
                "key": cell.reference,
            }
            save_spec(spec | {"content": cell.facts["content"], "needs": [], "resources": resources}, cell.reference)
        self._references.add(cell.reference)

    def _packed(
        self, networks: Iterable[Network], estimate: Callable[..., float]
    ) -> Iterator[tuple[list[Network], float]]:
        """Jobs of about equal length, each on one problem and device. Neighbours share their set-up."""
        groups, known = defaultdict(list), {}
        for cell, seed in networks:
            if cell.key not in known:
                known[cell.key] = estimate(cell.settings, cell.facts)
            groups[cell.reference, cell.settings.device, cell.settings.engine].append((cell, seed))
        total = sum(known[cell.key] for group in groups.values() for cell, _ in group)
        target = min(60 * self.resources.job_minutes, max(total / (4 * self.slots), LEAST_JOB_SECONDS[self.cluster]))
        for group in groups.values():
            job: list[Network] = []
            seconds = 0.0
            for network in group:
                job.append(network)
                seconds += known[network[0].key]
                if seconds >= target or network is group[-1]:
                    yield job, seconds
                    job, seconds = [], 0.0

    def _job(self, rule: str, networks: list[Network], seconds: float) -> Path:
        first, blocks, memory = networks[0][0], {}, 0.0
        for cell, seed in networks:
            key = cell.key if rule == "train" else cell.measure_key
            if key not in blocks:
                blocks[key] = {
                    "key": cell.key,
                    "label": label(cell),
                    "settings": cell.settings.to_json(),
                    "seeds": [],
                }
                size = cost.network_bytes(cell.settings, cell.facts)
                stack = int(cost.allowed_bytes(cell.settings, self.resources) // size)
                blocks[key] |= {"stack": stack if cell.settings.engine == "torch" else 1, "bytes": size}
                blocks[key] |= {"measure_key": key, "measures": cell.measures} if rule == "measure" else {}
            blocks[key]["seeds"].append(seed)
            memory = max(memory, blocks[key]["bytes"] * min(blocks[key]["stack"], len(blocks[key]["seeds"])))
        reference = str(layout.reference(first.reference))
        if rule == "train":
            needed = any(cell.facts["needs_reference"] for cell, _ in networks)
            # A quick reference goes first anyway, so that its failure stops the run before any training.
            needs = [reference] if needed or first.facts["reference_kind"] != "network" else []
            memory += cost.TORCH_BYTES[first.settings.device] if first.settings.engine == "torch" else 0
        else:
            needs = [
                reference,
                *sorted({str(m) for cell, seed in networks if (m := self.training.get((cell.key, seed)))}),
            ]
            memory = 500e6
        gpu = rule == "train" and first.settings.device == "cuda"
        spec = {
            "rule": rule,
            "problem": first.problem,
            "reference": reference,
            "blocks": list(blocks.values()),
        }
        spec |= {"needs": needs, "seconds": seconds, "resources": self._resources(seconds, memory, gpu)}
        spec |= {"gpus": None if self.cluster else self.resources.gpus} if gpu else {}
        marker = layout.done(rule, save_spec(spec))
        marker.unlink(missing_ok=True)  # It ran before, but its results have gone.
        return marker

    def _resources(self, seconds: float, memory: float, gpu: bool) -> dict[str, Any]:
        given = self.resources
        return {
            # Another machine may be a few times slower than the one that the estimates fit.
            "runtime": 5 + math.ceil(4 * seconds / 60),
            "mem_mb": math.ceil((cost.BASE_BYTES + memory) / 1e6),
            "gpu": int(gpu),
            "gpu_model": given.gpu_model if gpu else None,
            "slurm_account": given.account,
            "slurm_partition": (given.gpu_partition if gpu else None) or given.partition,
        }


def label(cell: Cell) -> str:
    axes = cell.axes
    return f"{axes['problem']} {axes['depth']} x {axes['width']} {axes['activation']} {axes['optimizer']}"
