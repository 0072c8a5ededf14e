"""Adam. Its loop runs where the engine does: compiled around the kernel, or on PyTorch's device."""

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.engine.kernel.parted import OnKernel
from pinnsweep.optimizers.state import State, common_state, history_stride


def start(stage: Stage, weights: np.ndarray) -> State:
    return common_state(weights) | {
        "mean": np.zeros_like(weights),
        "square": np.zeros_like(weights),
        "best": weights.copy(),
        "best_loss": np.full(len(weights), np.inf),
        "caution": np.ones(len(weights)),
    }


def points_changed(state: State) -> None:
    state["best_loss"][:] = np.inf


def advance(engine: Engine, stage: Stage, state: State, until: int) -> None:
    rule = stage.lr, (stage.final_lr / stage.lr) ** (1 / stage.steps), float(stage.beta1), float(stage.beta2)
    if isinstance(engine, OnKernel):
        from pinnsweep.optimizers.adam_kernel import run_on_kernel

        run_on_kernel(engine, state, until, rule, history_stride(stage))
    else:
        from pinnsweep.optimizers.adam_device import run_on_device

        run_on_device(engine, state, until, rule, history_stride(stage))
