"""Optimizers. Each keeps all of its state in arrays, so that a run can pause anywhere and resume."""

from importlib import import_module
from typing import TYPE_CHECKING

from pinnsweep.config.settings import Stage
from pinnsweep.optimizers.traits import TRAITS

if TYPE_CHECKING:  # Planning imports this package, and must stay free of NumPy.
    import numpy as np

    from pinnsweep.optimizers.state import Optimizer, State


def optimizer(method: str) -> "Optimizer":
    """Imported on demand: loading numba's compiled code takes a good part of a second."""
    return import_module(f"{__name__}.{TRAITS[method].module}")


def forget(stage: Stage, state: "State", network: int, weights: "np.ndarray") -> None:
    """Put one network at these weights, with nothing learnt. Its record stays, and its memory counts as empty."""
    for name, array in optimizer(stage.method).start(stage, weights[None]).items():
        if name not in ("steps", "stop", "history", "memory"):
            state[name][network] = array[0]
