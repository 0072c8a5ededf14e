"""Optimizers. Each keeps all of its state in arrays, so that a run can pause anywhere and resume."""

from importlib import import_module

from pinnsweep.optimizers.state import Optimizer

_MODULES = {"adam": "adam", "lbfgs": "quasi_newton", "ssbroyden": "quasi_newton", "lm": "levenberg_marquardt"}


def optimizer(method: str) -> Optimizer:
    """Imported on demand: loading numba's compiled code takes a good part of a second."""
    return import_module(f"{__name__}.{_MODULES[method]}")
