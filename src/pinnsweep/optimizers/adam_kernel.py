"""Adam's loop, compiled around the CPU kernel."""

import math

import numpy as np

from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.engine.kernel.parted import OnKernel
from pinnsweep.optimizers import adam_rule
from pinnsweep.optimizers.adam_rule import LEAST_CAUTION, RECOVERY, Rule
from pinnsweep.optimizers.compiled import dot, entry, inner, kernel_loss, set_scaled
from pinnsweep.optimizers.state import DIVERGED, RUNNING, State

_rates, _update = inner(adam_rule.rates), inner(adam_rule.update)


def run_on_kernel(engine: OnKernel, state: State, until: int, rule: Rule, stride: int) -> None:
    for i in np.flatnonzero(state["stop"] == RUNNING).tolist():
        arrays = tuple(state[name][i] for name in ("weights", "mean", "square", "best", "history"))
        progress = state["steps"][i], state["best_loss"][i], state["caution"][i]
        if isinstance(engine, KernelEngine):
            source = engine.loss_address, engine.tables_address(i), 0.0, np.empty_like(arrays[0])
            progress = _run(*source, arrays, *progress, until, rule, stride)
        else:
            while (step := int(progress[0])) < until and progress[2] >= LEAST_CAUTION:
                found = engine.loss_and_gradient(i, arrays[0], step)
                progress = _run(0, 0, *found, arrays, *progress, step + 1, rule, stride)
        state["steps"][i], state["best_loss"][i], state["caution"][i] = progress
    state["stop"][state["caution"] < LEAST_CAUTION] = DIVERGED


@entry
def _run(
    kernel: int, tables: int, loss: float, gradient: np.ndarray, arrays: tuple[np.ndarray, ...],
    step: int, best_loss: float, caution: float, until: int, rule: Rule, stride: int,
) -> tuple[int, float, float]:  # fmt: skip
    """Without a kernel, it takes one step on the `loss` and `gradient` that it is given."""
    weights, mean, square, best, history = arrays
    while step < until and caution >= LEAST_CAUTION:
        if kernel:
            loss = kernel_loss(kernel, tables, weights, gradient, step)
        if step % stride == 0:
            history[step // stride] = loss
        if math.isfinite(loss + dot(gradient, gradient)):
            if loss < best_loss:
                best_loss = loss
                set_scaled(best, 1.0, weights)
            rate, epsilon = _rates(float(step), caution, rule)
            for i in range(len(weights)):
                moved = _update(weights[i], mean[i], square[i], gradient[i], rate, epsilon, rule)
                weights[i], mean[i], square[i] = moved
            caution = min(1.0, caution * RECOVERY)
        else:
            set_scaled(weights, 1.0, best)
            set_scaled(mean, 0.0, best)
            caution /= 2
        step += 1
    return step, best_loss, caution
