"""Trains blocks of seeds. Whatever stops it, finished networks stay and a long run resumes."""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from pinnsweep.checkpoint.arrays import read_arrays, write_arrays
from pinnsweep.checkpoint.store import read_checkpoint, write_checkpoint
from pinnsweep.checkpoint.trained import checkpoint_of
from pinnsweep.config.settings import Settings
from pinnsweep.errors import CheckpointError, InputError
from pinnsweep.files import digest
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.devices import visible_gpus
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.reference import read_reference
from pinnsweep.store import STORE
from pinnsweep.store.specs import TrainBlock, TrainSpec
from pinnsweep.training.chain import training
from pinnsweep.training.losses import shared_losses
from pinnsweep.training.run import some_seeds

log = logging.getLogger("pinnsweep")
SAVE_SECONDS = float(os.environ.get("PINNSWEEP_SAVE_SECONDS", "60"))


def run(spec: TrainSpec, job: str) -> None:
    problem, stopping = parse_problem(spec.problem), []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: stopping.append(received))
    reference = cache(lambda: read_reference(spec.reference, problem))
    loss = shared_losses(problem, lambda *arguments: reference().jet(*arguments))
    with ExitStack() as stack:
        if spec.resources.gpu:
            stack.enter_context(_one_gpu(spec.gpus))
        for block in spec.blocks:
            _train_block(problem, loss, block, spec.again, stopping)


def _exit_if(stopping: list[int]) -> None:
    if stopping:
        log.warning("stopped by a signal; the next run continues from here")
        sys.exit(128 + stopping[0])


@contextmanager
def _locked(key: str, seeds: Sequence[int], stopping: list[int]) -> Iterator[None]:
    """After a controller is killed, its jobs may live on beside those of the next."""
    with ExitStack() as stack:
        for seed in sorted(seeds):
            lock = FileLock(STORE.lock(STORE.network_of(key), str(seed)))
            while not lock.is_locked:
                _exit_if(stopping)
                with suppress(Timeout):
                    stack.enter_context(lock.acquire(timeout=1))
        yield


def _is_whole(path: Path) -> bool:
    try:
        read_checkpoint(path)
    except CheckpointError as error:
        if path.exists():
            log.warning("%s; training it again", error)
        return False
    return True


def _train_block(
    problem: Problem, loss_on: Callable[[Settings], Loss], block: TrainBlock, again: bool, stopping: list[int]
) -> None:
    saved, most, warm = partial(STORE.training_state, block.key, copies=STORE.copies(block.key)), block.stack, False
    for start in range(0, len(block.seeds), block.stack):
        with _locked(block.key, stack := block.seeds[start : start + block.stack], stopping):
            waiting = [seed for seed in stack if again or not _is_whole(STORE.checkpoint(block.key, seed))]
            while waiting:
                # Where a stack was split, each part has saved its own state.
                firsts = (waiting[:count] for count in range(len(waiting), 0, -1))
                seeds = next((each for each in firsts if saved(each).exists()), waiting[:most])
                try:
                    _train(problem, loss_on(block.settings), block, seeds, saved(seeds), warm, stopping)
                    waiting, warm = waiting[len(seeds) :], True
                except _memory_errors(block.settings) as error:
                    if len(seeds) == 1:
                        raise InputError(
                            f"{block.label}: one network does not fit in the {block.settings.device} memory that is "
                            f"free; use a smaller network, fewer points, or an optimizer that keeps less"
                        ) from error
                    most = -(-len(seeds) // 2)
                    log.warning(
                        "%s: out of memory with %d seeds at once; going on with %d", block.label, len(seeds), most
                    )
                    _split_state(saved, seeds, most)


def _memory_errors(settings: Settings) -> tuple[type[Exception], ...]:
    if settings.engine != "torch":
        return (MemoryError,)
    from torch import OutOfMemoryError

    return MemoryError, OutOfMemoryError


def _split_state(saved: Callable[[list[int]], Path], seeds: list[int], first: int) -> None:
    """The whole stays until both parts are written."""
    with suppress(CheckpointError):
        state = read_arrays(saved(seeds), "state")[0]
        for part in (slice(first), slice(first, None)):
            write_arrays(saved(seeds[part]), "state", some_seeds(state, part))
    saved(seeds).unlink(missing_ok=True)


def _train(
    problem: Problem, loss: Loss, block: TrainBlock, seeds: list[int], saved: Path, warm: bool, stopping: list[int]
) -> None:
    """A checkpoint that is there stays until the new one replaces it whole."""
    settings, state = block.settings, None
    with suppress(CheckpointError):
        state = {name: array.copy() for name, array in read_arrays(saved, "state")[0].items()}
        step = next(array[1] for name, array in state.items() if name.endswith("position"))
        log.info("%s, seeds %s: resuming at step %d", block.label, seeds, step)
    run, last_saved = training(problem, loss, settings, seeds, state), time.monotonic()
    if not warm:
        run.warm_up()
    for _ in run.slices():
        if stopping or time.monotonic() - last_saved > SAVE_SECONDS:
            write_arrays(saved, "state", run.state)
            last_saved = time.monotonic()
            _exit_if(stopping)
    for seed, trained in zip(seeds, run.finish()):
        write_checkpoint(STORE.checkpoint(block.key, seed), checkpoint_of(problem, settings, seed, trained))
        log.info(
            "%s, seed %d: trained to a loss of %.3g in %d steps and %.3g s (%s)",
            block.label, seed, trained.losses[-1], trained.steps, trained.seconds, trained.stop_reason,
        )  # fmt: skip
    saved.unlink(missing_ok=True)


@contextmanager
def _one_gpu(most: int | None) -> Iterator[None]:
    """Take the first visible GPU that no other job holds. Each Slurm job numbers its own from 0."""
    machine = socket.gethostname(), os.environ.get("SLURM_JOB_ID")
    with ExitStack() as stack:
        for name in cycle(visible_gpus()[:most]):
            with suppress(Timeout):
                stack.enter_context(FileLock(STORE.lock(digest([machine, name]))).acquire(0.05))
                os.environ["CUDA_VISIBLE_DEVICES"] = name
                log.info("using GPU %s", name)
                break
        import torch

        if not torch.cuda.is_available():
            raise InputError(
                f"device: cuda is asked for, but PyTorch {torch.__version__} finds no GPU on {socket.gethostname()}"
            )
        yield
