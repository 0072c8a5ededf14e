"""A trained network, as its user meets it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.checkpoint.trust import warn_if_untrusted
from pinnsweep.errors import InputError, suggestion
from pinnsweep.problem.syntax import spelled

if TYPE_CHECKING:
    import torch

CHUNK = 32_768
"""Points evaluated at once: few enough to stay in cache, whatever the request."""


class Model:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._network = checkpoint.solution
        self.problem = self._network.problem
        self.coordinates, self.fields = self.problem.coordinates, self.problem.fields
        self.trust, self.unknowns = checkpoint.trust, checkpoint.unknowns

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
        problem, checkpoint = self.problem, self.checkpoint
        coordinates = {spelled(name, problem.scope.names): value for name, value in coordinates.items()}
        step = self._load_step(coordinates.pop(problem.load_name or "", None))
        if unknown := set(coordinates) - set(self.coordinates):
            raise InputError(f"unknown coordinate '{min(unknown)}'; {suggestion(min(unknown), self.coordinates)}")
        if missing := [name for name in self.coordinates if name not in coordinates]:
            raise InputError(f"give a value for {' and '.join(missing)}")
        parsed = [problem.formula(expression)]
        arrays = np.broadcast_arrays(*(np.asarray(coordinates[name], float) for name in self.coordinates))
        points = np.stack([array.ravel() for array in arrays]).T
        warn_if_untrusted(checkpoint, points)
        values = np.empty(len(points))
        for start in range(0, len(points), CHUNK):
            predict = self._network.prepare(parsed, points[start : start + CHUNK], problem.loads[step])
            values[start : start + CHUNK] = predict(checkpoint.weights[step])[0]
        return values.reshape(arrays[0].shape)

    def to_torch(self, load: float | None = None) -> torch.nn.Module:
        """A module from [n, coordinates] to [n, fields], with the scaling and the ansatz inside."""
        from pinnsweep.checkpoint.torch_module import FieldModule

        return FieldModule(self.checkpoint, self._load_step(load))

    def _load_step(self, load: Any) -> int:
        if load is None:
            return -1
        matches = np.flatnonzero(np.isclose(self.problem.loads, float(load), rtol=1e-9, atol=0))
        if not len(matches):
            trained = ", ".join(f"{each:g}" for each in self.problem.loads)
            raise InputError(f"no network was trained at the load {load}; there is one at {trained}")
        return int(matches[-1])
