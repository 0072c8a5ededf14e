"""How small can a physics-informed network be, and how far can it be trusted?"""

from importlib import import_module
from typing import TYPE_CHECKING

from pinnsweep.errors import CheckpointError, ExtrapolationWarning, InputError, RunError

if TYPE_CHECKING:
    from pinnsweep.api.model import Model, load
    from pinnsweep.api.pipeline import run
    from pinnsweep.api.results import Results
    from pinnsweep.api.training import train
    from pinnsweep.api.truth import Truth, solve_reference

__version__ = "0.2.0"
__all__ = [
    "CheckpointError", "ExtrapolationWarning", "InputError", "Model", "Results", "RunError", "Truth",
    "load", "run", "solve_reference", "train",
]  # fmt: skip
_MODULES = {
    "Model": "model", "load": "model", "run": "pipeline", "Results": "results", "train": "training",
    "Truth": "truth", "solve_reference": "truth",
}  # fmt: skip


def __getattr__(name: str) -> object:
    """Imports late: planning imports this package and must stay light."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
