"""Trains blocks of seeds. Whatever stops it, finished networks stay and a long run resumes."""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pinnsweep.checkpoint.arrays import read_arrays, write_arrays
from pinnsweep.checkpoint.store import Checkpoint, provenance, read_checkpoint, write_checkpoint
from pinnsweep.config import layout
from pinnsweep.config.settings import Settings
from pinnsweep.errors import CheckpointError, InputError
from pinnsweep.files import digest
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.devices import visible_gpus
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box
from pinnsweep.reference import read_reference
from pinnsweep.training.run import Run

log = logging.getLogger("pinnsweep")
SAVE_SECONDS = float(os.environ.get("PINNSWEEP_SAVE_SECONDS", "60"))


def run(spec: dict[str, Any]) -> None:
    problem, stopping = parse_problem(spec["problem"]), []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: stopping.append(received))
    reference = cache(lambda: read_reference(Path(spec["reference"]), problem))

    @cache
    def loss(box: Box, scale: bool) -> Loss:
        return Loss(problem, box, scale, lambda *arguments: reference().jet(*arguments))

    with ExitStack() as stack:
        if spec["resources"]["gpu"]:
            stack.enter_context(_one_gpu(spec["gpus"]))
        for block in spec["blocks"]:
            settings, seeds = Settings.from_json(block["settings"]), block["seeds"]
            for start in range(0, len(seeds), block["stack"]):
                with _claimed(block["key"], seeds[start : start + block["stack"]], stopping) as missing:
                    if missing:
                        _train(problem, loss(settings.box, settings.scale), settings, block, missing, stopping)


def _exit_if(stopping: list[int]) -> None:
    if stopping:
        log.warning("stopped by a signal; the next run continues from here")
        sys.exit(128 + stopping[0])


@contextmanager
def _claimed(cell: str, seeds: Sequence[int], stopping: list[int]) -> Iterator[list[int]]:
    """Lock the seeds, and yield those that lack a whole checkpoint.

    After a controller is killed, its jobs may live on beside those of the next.
    """
    with ExitStack() as stack:
        for seed in sorted(seeds):
            lock = FileLock(layout.WORK / "locks" / cell / str(seed))
            while not lock.is_locked:
                _exit_if(stopping)
                with suppress(Timeout):
                    stack.enter_context(lock.acquire(timeout=1))
        yield [seed for seed in seeds if not _is_whole(layout.checkpoint(cell, seed))]


def _is_whole(path: Path) -> bool:
    try:
        read_checkpoint(path)
    except CheckpointError as error:
        if path.exists():
            log.warning("%s; training it again", error)
        return False
    return True


def _train(
    problem: Problem, loss: Loss, settings: Settings, block: dict[str, Any], seeds: list[int], stopping: list[int]
) -> None:
    saved, state = layout.CHECKPOINTS / block["key"] / f".{digest(seeds)}.resume", None
    with suppress(CheckpointError):
        state = {name: array.copy() for name, array in read_arrays(saved, "state")[0].items()}
        log.info("%s, seeds %s: resuming at step %d", block["label"], seeds, state["position"][1])
    training, last_saved = Run(loss, problem.loads, settings, seeds, state), time.monotonic()
    if "warm" not in block:
        training.warm_up()
        block["warm"] = True
    for _ in training.slices():
        if stopping or time.monotonic() - last_saved > SAVE_SECONDS:
            write_arrays(saved, "state", training.state, {})
            last_saved = time.monotonic()
            _exit_if(stopping)
    for seed, trained in zip(seeds, training.finish()):
        origin = provenance(settings.engine, settings.device)
        checkpoint = Checkpoint(
            dict(problem.source), settings, loss.scaling, seed, **trained._asdict(), provenance=origin
        )
        write_checkpoint(layout.checkpoint(block["key"], seed), checkpoint)
        log.info(
            "%s, seed %d: trained to a loss of %.3g in %d steps and %.3g s (%s)",
            block["label"], seed, trained.losses[-1], trained.steps, trained.seconds, trained.stop_reason,
        )  # fmt: skip
    saved.unlink(missing_ok=True)


@contextmanager
def _one_gpu(most: int | None) -> Iterator[None]:
    """Take the first visible GPU that no other job holds. Each Slurm job numbers its own from 0."""
    machine = socket.gethostname(), os.environ.get("SLURM_JOB_ID")
    with ExitStack() as stack:
        for name in cycle(visible_gpus()[:most]):
            with suppress(Timeout):
                stack.enter_context(FileLock(layout.WORK / "locks" / digest([machine, name])).acquire(0.05))
                os.environ["CUDA_VISIBLE_DEVICES"] = name
                log.info("using GPU %s", name)
                break
        import torch

        if not torch.cuda.is_available():
            raise InputError(
                f"device: cuda is asked for, but PyTorch {torch.__version__} finds no GPU on {socket.gethostname()}"
            )
        yield
