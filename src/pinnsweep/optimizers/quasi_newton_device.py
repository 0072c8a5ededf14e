"""The quasi-Newton loop beside a PyTorch engine. Line searches stay on the host; gradients and memories do not."""

from typing import Any

import numpy as np

from pinnsweep.engine.device.replay import repeated
from pinnsweep.optimizers import ssbroyden
from pinnsweep.optimizers.compiled import entry
from pinnsweep.optimizers.memories_device import Inverses, Pairs
from pinnsweep.optimizers.quasi_newton import (
    ARRAYS,
    CHANGE,
    DIRECTION,
    GRADIENT,
    NOTHING,
    STEP,
    TRIAL,
    UPDATE,
    UPDATES,
    Options,
    curvature,
    judge_trial,
    next_trial,
)
from pinnsweep.optimizers.state import RUNNING, State


def run_on_device(engine: Any, state: State, until: int, options: Options) -> None:
    steps, stop, arrays = state["steps"], state["stop"], tuple(state[name] for name in ARRAYS)
    count, size = len(steps), options[1][2].shape[1]
    memory = (Inverses if options[0] else Pairs)(state["memory"], size, engine.device)
    state["memory"], trials = memory.held, engine.tensor(state["weights"])  # type: ignore[assignment]
    evaluations = repeated(lambda: engine.device_gradient(trials), engine.device)
    verdicts, folded, curvatures = np.zeros(count, np.int64), np.zeros((count, 3, size)), np.zeros(count)
    while (active := (stop == RUNNING) & (steps < until)).any():
        trials.copy_(engine.tensor(state["vectors"][:, TRIAL]))
        found = tuple(each.contiguous().cpu().numpy() for each in next(evaluations))
        wanted = _judge_all(active, found, arrays, steps, stop, options, verdicts, folded, curvatures)
        directions = np.empty((0, size))
        if wanted.any():
            directions = memory.directions(folded, wanted == UPDATE, state["counters"][:, UPDATES], curvatures)
        _go_on(active & (stop == RUNNING), wanted, directions, arrays, options, verdicts)


@entry
def _judge_all(
    active: np.ndarray, found: tuple[np.ndarray, np.ndarray], arrays: tuple[np.ndarray, ...], steps: np.ndarray,
    stop: np.ndarray, options: Options, verdicts: np.ndarray, folded: np.ndarray, curvatures: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Returns what each network wants of the memory. `folded` takes its step, change and gradient, in the subspace."""
    (losses, gradients), (weights, vectors, search, counters, history) = found, arrays
    wanted, (places, shares, _) = np.full(len(active), NOTHING), options[1]
    for i in range(len(active)):
        if active[i]:
            own = weights[i], vectors[i], search[i], counters[i], history[i]
            steps[i], stop[i], verdicts[i], wanted[i] = judge_trial(losses[i], gradients[i], own, steps[i], options)
        if wanted[i] != NOTHING:
            curvatures[i] = curvature(search[i])
            for row, vector in enumerate((STEP, CHANGE, GRADIENT)):
                ssbroyden.fold((places, shares, folded[i]), vectors[i, vector], row)
    return wanted


@entry
def _go_on(
    running: np.ndarray, wanted: np.ndarray, directions: np.ndarray, arrays: tuple[np.ndarray, ...], options: Options,
    verdicts: np.ndarray,
) -> None:  # fmt: skip
    weights, vectors, search, counters, history = arrays
    for i in range(len(running)):
        if wanted[i] != NOTHING:
            ssbroyden.lift(options[1], directions[i], vectors[i, DIRECTION])
        if running[i]:
            next_trial((weights[i], vectors[i], search[i], counters[i], history[i]), verdicts[i])
