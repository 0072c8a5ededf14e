"""A trained network, as its user meets it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pinnsweep.checkpoint.store import Checkpoint, read_checkpoint, write_checkpoint
from pinnsweep.checkpoint.trust import TrustedRange
from pinnsweep.engine.kernel.circular import quick_function
from pinnsweep.solution.query import Query, load_step

if TYPE_CHECKING:
    import torch

    from pinnsweep.api.truth import Truth

_UNTRAINED = "no network was trained"


class Model:
    def __init__(self, checkpoint: Checkpoint, truth: Callable[[], Truth] | None = None) -> None:
        self.checkpoint, self._truth = checkpoint, truth
        self._network = replace(checkpoint.solution, library=quick_function)
        self.problem = self._network.problem
        self.coordinates, self.fields = self.problem.coordinates, self.problem.fields
        self.trust, self._trusted = checkpoint.trust, TrustedRange(checkpoint)
        self.unknowns = {name: each.value for name, each in checkpoint.estimates.items()}
        self.std_errors = {name: each.std_error for name, each in checkpoint.estimates.items()}

    def __reduce__(self) -> tuple[type[Model], tuple[Checkpoint]]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return Model, (self.checkpoint,)

    def __repr__(self) -> str:
        net = self.checkpoint.settings.architecture
        fields = ", ".join(f"{field}({', '.join(self.coordinates)})" for field in self.fields)
        parameters = self.checkpoint.weights.shape[1]
        return f"<Model {fields}: {net.depth} x {net.width} {net.activation}, {parameters} parameters>"

    def evaluate(self, expression: str, /, **coordinates: ArrayLike) -> np.ndarray:
        """A field, a derivative such as `u_xx`, or any expression of the problem's language.

        Coordinates broadcast against each other. A load is given by its name, and defaults to the last.
        """
        query = Query(self.problem, expression, coordinates, _UNTRAINED)
        self._trusted.warn_beyond(query.columns)
        return query.answer(self._network.evaluate, threaded=True)

    def to_torch(self, load: float | None = None) -> torch.nn.Module:
        """A module from [n, coordinates] to [n, fields], with the scaling and the ansatz inside."""
        from pinnsweep.checkpoint.torch_module import FieldModule

        return FieldModule(self.checkpoint, load_step(self.problem, load, _UNTRAINED))

    def save(self, path: str | PathLike[str]) -> None:
        """As a checkpoint, which `pinnsweep.load` opens."""
        write_checkpoint(Path(path).expanduser(), self.checkpoint)


def load(path: str | PathLike[str]) -> Model:
    """Open a checkpoint. It holds all that the model needs."""
    return Model(read_checkpoint(Path(path).expanduser()))
