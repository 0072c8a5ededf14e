"""How small can a physics-informed network be, and how far can it be trusted?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pinnsweep.errors import CheckpointError, ExtrapolationWarning, InputError

if TYPE_CHECKING:
    from collections.abc import Mapping
    from os import PathLike

    from pinnsweep.api.truth import Truth
    from pinnsweep.checkpoint.model import Model

__version__ = "0.1.0"
__all__ = ["CheckpointError", "ExtrapolationWarning", "InputError", "load", "solve_reference"]


def load(path: str | PathLike[str]) -> Model:
    """Open a checkpoint. It holds all that the model needs."""
    # Imported late: planning imports this package and must stay light.
    from pinnsweep.checkpoint.model import Model
    from pinnsweep.checkpoint.store import read_checkpoint

    return Model(read_checkpoint(path))


def solve_reference(problem: str | Mapping[str, object], tolerance: float | None = None) -> Truth:
    """The reference of a built-in problem, or of a dict in the config's language, as a study would build it.

    `tolerance` is that study's: a solver that can be refined aims at a hundredth of it, or less.
    """
    from pinnsweep.api.truth import Truth

    return Truth.solve(problem, tolerance)
