"""Levenberg-Marquardt with steps that follow the valley. On an energy it is a damped Gauss-Newton method.

The usual step solves (H + damping I) d = -g, and is straight. A network's loss lies in curved valleys, along which
straight steps crawl. So that step is only the first guess at a root of

    J^T r(weights + d) + damping d = 0,

in which the residuals r are the true ones and J stays as it was. Each further guess reuses the factor, and costs a
forward pass. With Anderson's acceleration they converge for steps some orders less damped than a straight one could be.
The damping follows Nielsen's rule.
"""

import math

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.optimizers.gauss_newton import GaussNewton
from pinnsweep.optimizers.guesses import followed
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, STALLED, State, common_state, history_stride
from pinnsweep.optimizers.subspace import Subspace
from pinnsweep.optimizers.traits import subspace_size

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
    stride = history_stride(stage)
    for i, weights in enumerate(state["weights"]):
        steps, stop, loss, damping = (state[name][i].item() for name in ("steps", "stop", "loss", "damping"))
        if stop == RUNNING and math.isnan(loss):
            loss = engine.loss(i, weights)
        with np.errstate(all="ignore"):
            while stop == RUNNING and steps < until:
                if steps % stride == 0:
                    state["history"][i, steps // stride] = loss
                size = subspace_size(len(weights), engine.rows)
                subspace = Subspace(state["units"][i], size, steps, engine.algebra, engine.architecture.unknowns)
                model = GaussNewton(engine, i, weights, subspace)
                stop, loss, damping = _step(model, loss, damping, stage.tolerance)
                if stop == RUNNING and not model.is_energy and steps + 1 == until:
                    state["doubt"][i], state["used"][i] = _doubt(model, loss, steps)
                steps += stop == RUNNING
        if stop != RUNNING:  # Or they would depend on where the run had paused.
            state["doubt"][i], state["used"][i] = 0, 0
        state["steps"][i], state["stop"][i], state["loss"][i], state["damping"][i] = (steps, stop, loss, damping)


def _step(model: GaussNewton, loss: float, damping: float, tolerance: float) -> tuple[int, float, float]:
    """Move the model's weights in place. Returns the stop reason, the loss and the next damping."""
    slope = 2 * math.sqrt(model.gradient @ model.gradient)
    if not math.isfinite(loss + slope + model.size):
        return DIVERGED, loss, damping
    if slope <= tolerance * abs(loss):
        return CONVERGED, loss, damping
    if not damping:  # Near a solution, the loss itself is damping enough (Yamashita and Fukushima).
        damping = min(FIRST_DAMPING * (model.size or slope), math.inf if model.is_energy else loss)
    damping = max(damping, LEAST_DAMPING[model.is_energy] * model.size)
    for tries in range(1, MOST_TRIES + 1):
        if model.factor(damping):
            straight = model.descent(model.gradient)
            new_loss, step = followed(model, straight, loss, damping)
            if new_loss < loss:
                gain = (loss - new_loss) / (straight @ (damping * straight - model.gradient))
                model.weights += model.subspace.lifted(step)
                return (
                    RUNNING,
                    new_loss,
                    damping * min(2, max(1 / (FASTEST_FALL if tries == 1 else 2), 1 - (2 * gain - 1) ** 3)),
                )
        damping *= 1.5 * 2.0**tries
    return STALLED, loss, 0.0


def _doubt(model: GaussNewton, loss: float, draw: int) -> tuple[np.ndarray, float]:
    """The step that noise in the residuals would cause, and the share of the subspace's dimensions that follow it."""
    noise = model.algebra.from_numpy(np.random.default_rng(draw).normal(size=model.engine.tiled_rows))
    step = model.descent(gradient := model.pulled_back(noise))
    return model.subspace.lifted(step) * DOUBT * math.sqrt(loss / len(noise)), -(step @ gradient) / len(step)
