"""Levenberg-Marquardt with steps that follow the valley. On an energy it is a damped Gauss-Newton method.

The usual step solves (H + damping I) d = -g, and is straight. A network's loss lies in curved valleys, along which
straight steps crawl. So that step is only the first guess at a root of

    J^T r(weights + d) + damping d = 0,

in which the residuals r are the true ones and J stays as it was. Each further guess reuses the factor, and costs a
forward pass. With Anderson's acceleration they converge for steps some orders less damped than a straight one could be.
The damping follows Nielsen's rule.
"""

import math
from collections.abc import Iterator

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine import losses_of
from pinnsweep.engine.interface import Engine
from pinnsweep.engine.kernel.parted import OnKernel
from pinnsweep.optimizers.stack import Alone, Stack, subspace_of
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, STALLED, State, common_state, history_stride

MOST_TRIES = 14
FIRST_DAMPING, FASTEST_FALL = 1e-3, 6
LEAST_DAMPING = {False: 1e-28, True: 1e-17}
"""Relative to H's largest entry: for a sum of squares, and for an energy."""
DOUBT = 1e-2
"""The size of the vector `doubt`, as a share of what the residuals would cause were they noise."""


def start(stage: Stage, weights: np.ndarray) -> State:
    count = len(weights)
    return common_state(weights) | {
        "damping": np.zeros(count),
        "loss": np.full(count, np.nan),
        "units": np.ones_like(weights),  # In which steps are damped.
        "doubt": np.zeros_like(weights),  # For the sampler: see `_doubt`.
        "used": np.zeros(count),
    }


def points_changed(state: State) -> None:
    state["loss"][:] = np.nan


def advance(engine: Engine, stage: Stage, state: State, until: int) -> None:
    stride, (steps, stop, loss) = history_stride(stage), (state[name] for name in ("steps", "stop", "loss"))
    going = np.flatnonzero(stop == RUNNING).tolist()
    if unknown := [i for i in going if math.isnan(loss[i])]:
        loss[unknown] = losses_of(engine, state["weights"], unknown)
    with np.errstate(all="ignore"):
        while going := [i for i in going if stop[i] == RUNNING and steps[i] < until]:
            for i in going:
                if steps[i] % stride == 0:
                    state["history"][i, steps[i] // stride] = loss[i]
            for stack in _stacks(engine, state, going):
                moved = _step(stack, state, stage.tolerance)
                if not stack.is_energy and (last := [i for i in moved if steps[i] + 1 == until]):
                    _doubt(stack, state, last)
                for i in moved:
                    steps[i] += 1
                del stack  # The next one needs its memory.
    state["doubt"][stop != RUNNING] = state["used"][stop != RUNNING] = 0  # Or they would depend on the pauses.


def _stacks(engine: Engine, state: State, networks: list[int]) -> Iterator[Stack]:
    if isinstance(engine, OnKernel):
        return (Alone(engine, i, i, state["weights"][i], subspace_of(engine, state, i, engine.rows)) for i in networks)
    from pinnsweep.optimizers.stack_device import stacks_on_device

    return stacks_on_device(engine, state, networks)


def _step(stack: Stack, state: State, tolerance: float) -> list[int]:
    """Returns the networks that have moved. The others have stopped."""
    stop, losses, dampings, moved = state["stop"], state["loss"], {}, []
    for i, (_, gradient, size, _) in stack.models.items():
        slope, loss = 2 * math.sqrt(gradient @ gradient), losses[i].item()
        if not math.isfinite(loss + slope + size):
            stop[i] = DIVERGED
        elif slope <= tolerance * abs(loss):
            stop[i] = CONVERGED
        else:  # Near a solution, the loss itself is damping enough to start with (Yamashita and Fukushima).
            first = min(FIRST_DAMPING * (size or slope), math.inf if stack.is_energy else loss)
            dampings[i] = max(state["damping"][i].item() or first, LEAST_DAMPING[stack.is_energy] * size)
    for tries in range(1, MOST_TRIES + 1):
        if not dampings:
            break
        for i, (straight, new_loss, step) in stack.attempts(dampings, losses).items():
            if new_loss < losses[i]:
                model, damping = stack.models[i], dampings.pop(i)
                gain = (losses[i] - new_loss) / (straight @ (damping * straight - model.gradient))
                change = min(2, max(1 / (FASTEST_FALL if tries == 1 else 2), 1 - (2 * gain - 1) ** 3))
                state["weights"][i] += model.subspace.lifted(step)
                losses[i], state["damping"][i] = new_loss, damping * change
                moved.append(i)
        dampings = {i: damping * (1.5 * 2.0**tries) for i, damping in dampings.items()}
    for i in dampings:
        stop[i], state["damping"][i] = STALLED, 0.0
    return moved


def _doubt(stack: Stack, state: State, networks: list[int]) -> None:
    """The step that noise in the residuals would cause, and the share of the subspace's dimensions that follow it."""
    noise = {i: np.random.default_rng(state["steps"][i]).normal(size=stack.models[i].rows) for i in networks}
    for i, (gradient, step) in stack.responses(noise).items():
        lifted = stack.models[i].subspace.lifted(step)
        state["doubt"][i] = lifted * DOUBT * math.sqrt(state["loss"][i] / len(noise[i]))
        state["used"][i] = -(step @ gradient) / len(step)
