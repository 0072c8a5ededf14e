"""Finds the networks that are not trained or measured yet, and packs them into jobs.

Checkpoints and measurements are no job's declared output: Snakemake would delete them on a failure,
and could not regroup them. A job declares a marker, named by a hash of its spec.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from pinnsweep.config.schema import ResourcesConfig
from pinnsweep.files import digest
from pinnsweep.plan import cost
from pinnsweep.plan.cell import Cell
from pinnsweep.records.fit import PlannedSweep
from pinnsweep.records.problem import written
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.store import STORE
from pinnsweep.store.specs import (
    FitSpec,
    MeasureBlock,
    MeasureSpec,
    ReferenceSpec,
    Request,
    Spec,
    TrainBlock,
    TrainSpec,
)
from pinnsweep.threads import MOST_THREADS

Requests = list[tuple[Cell, Sequence[int]]]
Network = tuple[Cell, int]
LEAST_JOB_SECONDS = {False: 8, True: 60}
"""Locally, and on a cluster: enough to be worth the imports, or the queue."""
START_SECONDS = 2
"""Of any job: its imports, and parsing its problem."""
USUAL_SHARE = {"network": 1, "exact": 0, "none": 0}
"""Of a reference's estimate, which for a classical solver is its worst case."""


def modified(folder: Path) -> dict[str, int]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.stat().st_mtime_ns for entry in entries if not entry.name.startswith(".")}
    except FileNotFoundError:
        return {}


def progress_of(cell: Cell, seeds: Sequence[int]) -> Iterator[tuple[bool, bool]]:
    """Per seed: has the cell a checkpoint of its own, and is that measured?"""
    checkpoints = modified(STORE.checkpoints / cell.checkpoint_key)
    measurements = modified(STORE.measurements(cell.measure_key))
    for seed in seeds:
        made, seen = checkpoints.get(STORE.checkpoint_name(seed)), measurements.get(STORE.measurement_name(seed))
        # One that changed after it was measured may be damaged: the train job looks, and keeps it if whole.
        trained = made is not None and (seen is None or made <= seen)
        yield trained, trained and seen is not None


class Schedule:
    def __init__(self, resources: ResourcesConfig, cluster: bool, slots: int, forced: Collection[str] = ()) -> None:
        """`forced` names the rules whose work is done again, although it is there."""
        self.resources, self.cluster, self.slots = resources, cluster, slots
        # A job's last networks may double its length, and a node may be four times as slow as the estimates.
        limits = [limit / 8 for limit in (resources.max_minutes, resources.gpu_max_minutes) if limit]
        self._longest = 60 * min([resources.job_minutes, *limits])
        """The estimated seconds at which a job is full."""
        self.retrain = "train" in forced
        self.remeasure = self.retrain or "measure" in forced
        self.refit, self.resolve = "fit" in forced, "reference" in forced
        self._fitting: dict[str, Path] = {}
        self.training: dict[tuple[str, int], Path] = {}
        self.measuring: dict[tuple[str, int], Path] = {}
        """The marker of the job that was given each network."""
        self.estimates: dict[str, dict[Path, float]] = {}
        """By job, the files that it will write and the seconds that each should take."""
        self._references: set[str] = set()
        self._judged_by: dict[str, set[str]] = defaultdict(set)
        """By network key, the references of the problems that share it."""
        self._copies: dict[str, list[Path]] = defaultdict(list)
        for name in modified(STORE.checkpoints):
            self._copies[STORE.network_of(name)].append(STORE.checkpoints / name)

    def add(self, requests: Requests) -> None:
        untrained: dict[tuple[str, int], Network] = {}
        unmeasured: dict[tuple[str, int], Network] = {}
        for cell, seeds in requests:
            self.add_reference(cell)
            self._judged_by[cell.key].add(cell.reference)
            copyable = self._copyable(cell)
            for seed, (trained, measured) in zip(seeds, progress_of(cell, seeds)):
                stored = trained or STORE.checkpoint_name(seed) in copyable
                if (self.retrain or not stored) and (cell.key, seed) not in self.training:
                    untrained.setdefault((cell.key, seed), (cell, seed))
                if (self.remeasure or not measured) and (cell.measure_key, seed) not in self.measuring:
                    unmeasured[cell.measure_key, seed] = cell, seed
        jobs = list(self._packed(untrained.values(), cost.train_seconds))
        total = sum(seconds for _, seconds in jobs)
        for networks, seconds in jobs:
            marker = new_marker(self._train_job(networks, seconds, seconds / total))
            self.training |= {(cell.key, seed): marker for cell, seed in networks}
            files = self.estimates[marker.stem] = {}
            for cell, seeds in _by_cell(networks):
                each = cost.train_seconds(cell.settings, cell.facts) + START_SECONDS / len(networks)
                files |= {STORE.checkpoint(cell.checkpoint_key, seed): each for seed in seeds}
        for networks, seconds in self._packed(unmeasured.values(), cost.measure_seconds):
            marker = new_marker(self._measure_job(networks, seconds))
            self.measuring |= {(cell.measure_key, seed): marker for cell, seed in networks}
            self.estimates[marker.stem] = {marker: START_SECONDS + seconds}

    def markers(self, requests: Requests) -> list[Path]:
        """Of the jobs that must finish before these networks are measured."""
        found = {self.measuring.get((cell.measure_key, seed)) for cell, seeds in requests for seed in seeds}
        return sorted(marker for marker in found if marker)

    def add_reference(self, cell: Cell) -> None:
        if cell.reference not in self._references:
            goal = cell.goal or DEFAULT_GOAL
            seconds = cost.reference_seconds(cell.facts, goal) + cost.data_seconds(cell.facts)
            ReferenceSpec(
                problem=cell.problem,
                reference=STORE.reference(cell.reference),
                needs=[],
                seconds=seconds,
                resources=self._request(seconds, cost.reference_bytes(cell.facts), gpu=False),
                name=cell.axes.problem,
                content=cell.facts.content,
                goal=goal,
            ).save(cell.reference)
            self._references.add(cell.reference)
            if self.resolve or not STORE.reference(cell.reference).exists():
                usual = seconds * USUAL_SHARE.get(cell.facts.reference_kind, 0.03)
                self.estimates[cell.reference] = {STORE.reference(cell.reference): START_SECONDS + usual}

    def fit_markers(self, sweeps: Sequence[PlannedSweep], requests: Requests) -> list[Path]:
        """Of jobs for those of a study's fits that are missing. Quick ones get none: its tables job does them."""
        missing = {each.key: each for each in sweeps if self.refit or not STORE.fits(each.key).exists()}
        seconds = {key: cost.fit_seconds(each.sweep) for key, each in missing.items()}
        if not self.refit and sum(seconds.values()) < LEAST_JOB_SECONDS[self.cluster]:
            return []
        cells = {cell.measure_key: cell for cell, _ in requests}
        waiting, job = [key for key in missing if key not in self._fitting], []
        for key in waiting:
            job.append(missing[key])
            total = sum(seconds[each.key] for each in job)
            if total >= LEAST_JOB_SECONDS[self.cluster] or key == waiting[-1]:
                used: Requests = [(cells[cell.measure_key], cell.seeds) for each in job for cell in each.sweep.cells]
                needs = [*sorted({each.sweep.reference for each in job}), *self.markers(used)]
                total += sum(cost.data_seconds(cells[each.sweep.cells[0].measure_key].facts) for each in job)
                memory = cost.FIT_BYTES + max(cost.data_bytes(cell.facts) for cell, _ in used)
                marker = new_marker(FitSpec(job, needs, total, self._request(total, memory, gpu=False)))
                self._fitting |= {each.key: marker for each in job}
                self.estimates[marker.stem] = {marker: START_SECONDS + total}
                job = []
        return sorted({self._fitting[key] for key in missing})

    def _copyable(self, cell: Cell) -> set[str]:
        """The checkpoints that the cell lacks and another problem has. The measure job copies them."""
        own = STORE.checkpoints / cell.checkpoint_key
        names = {name for folder in self._copies[cell.key] if folder != own for name in modified(folder)}
        return names - modified(own).keys() if names else names

    def _packed(
        self, networks: Iterable[Network], estimate: Callable[..., float]
    ) -> Iterator[tuple[list[Network], float]]:
        """Jobs of about equal length, each on one problem, reference and device. Neighbours share their set-up."""
        groups: dict[tuple[str, ...], list[Network]] = defaultdict(list)
        known: dict[str, float] = {}
        for cell, seeds in _by_cell(networks):
            known[cell.measure_key] = estimate(cell.settings, cell.facts)
            kind = digest(written(cell.problem)), cell.reference, cell.settings.device, cell.settings.engine
            groups[kind] += [(cell, seed) for seed in seeds]
        total = sum(known[cell.measure_key] for group in groups.values() for cell, _ in group)
        target = min(self._longest, max(total / (4 * self.slots), LEAST_JOB_SECONDS[self.cluster]))
        for group in groups.values():
            job: list[Network] = []
            seconds = 0.0
            for cell, seeds in _by_cell(group):
                # A stack is never cut: it is what fills a GPU, and what a saved state belongs to.
                stack = cost.stack_size(cell.settings, cell.facts, self.resources)
                for start in range(0, len(seeds), stack):
                    job += [(cell, seed) for seed in seeds[start : start + stack]]
                    seconds += known[cell.measure_key] * len(seeds[start : start + stack])
                    if seconds >= target:
                        yield job, seconds
                        job, seconds = [], 0.0
            if job:
                yield job, seconds

    def _train_job(self, networks: list[Network], seconds: float, share: float) -> TrainSpec:
        """A long job gets its `share` of the cores, so that none is idle while it runs."""
        first, blocks, memory = networks[0][0], [], 0.0
        for cell, seeds in _by_cell(networks):
            stack = min(len(seeds), cost.stack_size(cell.settings, cell.facts, self.resources))
            blocks.append(TrainBlock(cell.checkpoint_key, _label(cell), seeds, cell.settings, stack))
            library = cost.TORCH_BYTES[cell.settings.device] if cell.settings.engine == "torch" else 0
            memory = max(memory, cost.host_bytes(cell.settings, cell.facts, stack) + library)
        if reads_reference := any(cell.facts.needs_reference for cell, _ in networks):
            seconds, memory = seconds + cost.data_seconds(first.facts), memory + cost.data_bytes(first.facts)
        # A quick reference goes first anyway, so that its failure spares the training, unless that serves others too.
        shared = any(len(self._judged_by[cell.key]) > 1 for cell, _ in networks)
        waits = reads_reference or (first.facts.reference_kind != "network" and not shared)
        reference = STORE.reference(first.reference)
        is_long = not self.cluster and first.settings.engine == "kernel" and seconds >= LEAST_JOB_SECONDS[False]
        return TrainSpec(
            problem=first.problem,
            reference=reference,
            needs=[reference] if waits else [],
            seconds=seconds,
            resources=self._request(seconds, memory, gpu=first.settings.device == "cuda"),
            blocks=blocks,
            gpus=None if self.cluster else self.resources.gpus,
            again=self.retrain,
            threads=max(1, min(int(share * self.slots + 1e-9), MOST_THREADS)) if is_long else 1,
        )

    def _measure_job(self, networks: list[Network], seconds: float) -> MeasureSpec:
        first, trainers = networks[0][0], {self.training.get((cell.key, seed)) for cell, seed in networks}
        blocks = [
            MeasureBlock(cell.checkpoint_key, _label(cell), seeds, cell.measure_key, cell.measures)
            for cell, seeds in _by_cell(networks)
        ]
        seconds += len(blocks) * cost.data_seconds(first.facts)
        reference = STORE.reference(first.reference)
        return MeasureSpec(
            problem=first.problem,
            reference=reference,
            needs=[reference, *sorted(marker for marker in trainers if marker)],
            seconds=seconds,
            resources=self._request(seconds, 500e6 + cost.data_bytes(first.facts), gpu=False),
            blocks=blocks,
        )

    def _request(self, seconds: float, memory: float, gpu: bool) -> Request:
        given = self.resources
        return Request(
            runtime=5 + cost.minutes_to_request(seconds),
            mem_mb=math.ceil((cost.BASE_BYTES + memory) / 1e6),
            gpu=int(gpu),
            gpu_model=given.gpu_model if gpu else None,
            slurm_account=given.account,
            slurm_partition=given.of_job("partition", gpu),
            qos=given.of_job("qos", gpu),
            constraint=given.of_job("constraint", gpu),
            max_minutes=given.of_job("max_minutes", gpu),
        )


def _by_cell(networks: Iterable[Network]) -> Iterator[tuple[Cell, list[int]]]:
    for _, group in groupby(networks, key=lambda network: network[0].measure_key):
        cells, seeds = zip(*group)
        yield cells[0], list(seeds)


def _label(cell: Cell) -> str:
    return "{problem} {depth} x {width} {activation} {optimizer}".format_map(cell.axes.columns())


def new_marker(spec: Spec) -> Path:
    """Saves the spec, and returns the file that will show its job to be done."""
    marker = STORE.done(spec.rule, spec.save())
    marker.unlink(missing_ok=True)  # It ran before, but its results have gone.
    return marker
