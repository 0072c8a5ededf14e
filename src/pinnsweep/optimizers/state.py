"""What all optimizers share: the interface, the stop reasons and the common state."""

from typing import Protocol

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import Engine

State = dict[str, np.ndarray]
"""Arrays with a row per network. Beside a PyTorch engine, an optimizer may swap a large one for a tensor."""

RUNNING, MAX_STEPS, CONVERGED, STALLED, DIVERGED = range(5)
STOP_REASONS = ("running", "max_steps", "converged", "stalled", "diverged")
HISTORY = 100
"""The most losses that a stage records, at evenly spaced steps."""


class Optimizer(Protocol):
    """Each optimizer's module is one of these."""

    def start(self, stage: Stage, weights: np.ndarray) -> State: ...

    def points_changed(self, state: State) -> None:
        """Forget what was known of the loss at the current weights."""

    def advance(self, engine: Engine, stage: Stage, state: State, until: int) -> None:
        """Step each running network until it has made `until` steps. Pauses do not change the result."""


def common_state(weights: np.ndarray) -> State:
    count = len(weights)
    return {
        "weights": weights.copy(),
        "steps": np.zeros(count, np.int64),
        "stop": np.full(count, RUNNING, np.int64),
        "history": np.full((count, HISTORY), np.nan),
    }


def on_host(state: State) -> State:
    return {name: each if isinstance(each, np.ndarray) else each.cpu().numpy() for name, each in state.items()}


def history_stride(stage: Stage) -> int:
    return -(-stage.steps // HISTORY)
