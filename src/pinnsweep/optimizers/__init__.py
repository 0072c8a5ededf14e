"""Optimizers. Each keeps all of its state in arrays, so that a run can pause anywhere and resume."""

from importlib import import_module
from typing import TYPE_CHECKING

from pinnsweep.optimizers.traits import TRAITS

if TYPE_CHECKING:  # Planning imports this package, and must stay free of NumPy.
    from pinnsweep.optimizers.state import Optimizer


def optimizer(method: str) -> "Optimizer":
    """Imported on demand: loading numba's compiled code takes a good part of a second."""
    return import_module(f"{__name__}.{TRAITS[method].module}")
