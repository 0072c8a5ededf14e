"""Finds the networks that are not trained or measured yet, and packs them into jobs.

Checkpoints and measurements are no job's declared output: Snakemake would delete them on a failure,
and could not regroup them. A job declares a marker, named by a hash of its spec.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.config.schema import ResourcesConfig
from pinnsweep.files import digest, read_own_json, write_json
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


def progress_of(cell: Cell, seeds: Sequence[int]) -> Iterator[tuple[bool, bool]]:
    """Per seed: is it trained, and is it measured?"""
    checkpoints = modified(layout.CHECKPOINTS / cell.key)
    measurements = modified(layout.MEASUREMENTS / cell.measure_key)
    for seed in seeds:
        made, seen = checkpoints.get(layout.checkpoint_name(seed)), measurements.get(layout.measurement_name(seed))
        # One that changed after it was measured may be damaged: the train job looks, and keeps it if whole.
        trained = made is not None and (seen is None or made <= seen)
        yield trained, trained and seen is not None


def save_spec(spec: dict[str, Any], name: str | None = None) -> str:
    """A given `name` must be a hash of all that matters in `spec`."""
    if name or read_own_json(layout.spec(digest(spec))) is None:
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
            for seed, (trained, measured) in zip(seeds, progress_of(cell, seeds)):
                if not trained and (cell.key, seed) not in self.training:
                    untrained.setdefault((cell.key, seed), (cell, seed))
                if not measured and (cell.measure_key, seed) not in self.measuring:
                    unmeasured[cell.measure_key, seed] = cell, seed
        for networks, seconds in self._packed(untrained.values(), cost.train_seconds):
            marker = self._train_job(networks, seconds)
            self.training |= {(cell.key, seed): marker for cell, seed in networks}
            self.estimates |= {layout.checkpoint(cell.key, seed): seconds / len(networks) for cell, seed in networks}
        for networks, seconds in self._packed(unmeasured.values(), cost.measure_seconds):
            marker = self._measure_job(networks, seconds)
            self.measuring |= {(cell.measure_key, seed): marker for cell, seed in networks}

    def markers(self, requests: Iterable[tuple[Cell, Sequence[int]]]) -> list[str]:
        """Of the jobs that must finish before these networks are measured."""
        found = {self.measuring.get((cell.measure_key, seed)) for cell, seeds in requests for seed in seeds}
        return sorted(str(marker) for marker in found if marker)

    def _add_reference(self, cell: Cell) -> None:
        if cell.reference not in self._references and not (
            layout.reference(cell.reference).exists() and layout.spec(cell.reference).exists()
        ):
            resources = self._resources(cost.reference_seconds(cell.facts), 1e9, gpu=False)
            spec = {"rule": "reference", "name": cell.axes["problem"], "problem": cell.problem, "key": cell.reference}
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
            for cell, seeds in _by_cell(group):
                # A stack is never cut: it is what fills a GPU, and what a saved state belongs to.
                stack = cost.stack_size(cell.settings, cell.facts, self.resources)
                for start in range(0, len(seeds), stack):
                    job += [(cell, seed) for seed in seeds[start : start + stack]]
                    seconds += known[cell.key] * len(seeds[start : start + stack])
                    if seconds >= target:
                        yield job, seconds
                        job, seconds = [], 0.0
            if job:
                yield job, seconds

    def _train_job(self, networks: list[Network], seconds: float) -> Path:
        first, blocks, memory = networks[0][0], [], 0.0
        for cell, seeds in _by_cell(networks):
            size, on_torch = cost.network_bytes(cell.settings, cell.facts), cell.settings.engine == "torch"
            stack = min(len(seeds), cost.stack_size(cell.settings, cell.facts, self.resources))
            blocks.append(_block(cell, seeds) | {"settings": cell.settings.to_json(), "stack": stack, "bytes": size})
            memory = max(memory, stack * size + on_torch * cost.TORCH_BYTES[cell.settings.device])
        # A quick reference goes first anyway, so that its failure stops the run before any training.
        waits = first.facts["reference_kind"] != "network" or any(cell.facts["needs_reference"] for cell, _ in networks)
        spec = {
            "blocks": blocks,
            "needs": [str(layout.reference(first.reference))] * waits,
            "gpus": None if self.cluster else self.resources.gpus,
            "resources": self._resources(seconds, memory, gpu=first.settings.device == "cuda"),
        }
        return _job("train", first, seconds, spec)

    def _measure_job(self, networks: list[Network], seconds: float) -> Path:
        first, trainers = networks[0][0], {self.training.get((cell.key, seed)) for cell, seed in networks}
        spec = {
            "blocks": [
                _block(cell, seeds) | {"measure_key": cell.measure_key, "measures": cell.measures}
                for cell, seeds in _by_cell(networks)
            ],
            "needs": [str(layout.reference(first.reference)), *sorted(str(marker) for marker in trainers if marker)],
            "resources": self._resources(seconds, 500e6, gpu=False),
        }
        return _job("measure", first, seconds, spec)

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


def _by_cell(networks: list[Network]) -> Iterator[tuple[Cell, list[int]]]:
    for _, group in groupby(networks, key=lambda network: network[0].measure_key):
        cells, seeds = zip(*group)
        yield cells[0], list(seeds)


def _block(cell: Cell, seeds: list[int]) -> dict[str, Any]:
    label = "{problem} {depth} x {width} {activation} {optimizer}".format_map(cell.axes)
    return {"key": cell.key, "label": label, "seeds": seeds}


def _job(rule: str, cell: Cell, seconds: float, spec: dict[str, Any]) -> Path:
    shared = {"rule": rule, "problem": cell.problem, "reference": str(layout.reference(cell.reference))}
    marker = layout.done(rule, save_spec(spec | shared | {"seconds": seconds}))
    marker.unlink(missing_ok=True)  # It ran before, but its results have gone.
    return marker
