"""A trained network, as its user meets it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from pinnsweep.checkpoint.store import Checkpoint, read_checkpoint, write_checkpoint
from pinnsweep.checkpoint.trust import TrustedRange
from pinnsweep.engine.kernel.circular import quick_function
from pinnsweep.errors import InputError, excerpt, require_torch
from pinnsweep.geometry.region import Region
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.trust import Trust
from pinnsweep.solution.network import Network
from pinnsweep.solution.query import UNTRAINED, Query, load_step

if TYPE_CHECKING:
    import torch
    from matplotlib.figure import Figure

    from pinnsweep.api.truth import Truth


class Model:
    def __init__(
        self,
        checkpoint: Checkpoint,
        truth: Callable[[], Truth] | None = None,
        measured: Callable[[Checkpoint], Checkpoint] | None = None,
    ) -> None:
        """`truth` gives its reference, and `measured` the checkpoint with its trust. Both may take long."""
        self.checkpoint, self._truth, self._measured = checkpoint, truth, measured
        self._network = replace(checkpoint.solution, library=quick_function)
        self.problem = self._network.problem
        self.coordinates, self.fields = self.problem.coordinates, self.problem.fields
        self.parameters, self.loss = checkpoint.weights.shape[1], float(checkpoint.losses[-1])
        self.stop_reason = checkpoint.stop_reason
        self.unknowns = {name: each.value for name, each in checkpoint.estimates.items()}
        self.std_errors = {name: each.std_error for name, each in checkpoint.estimates.items()}
        self._trusted = TrustedRange(checkpoint) if checkpoint.trust or measured else None

    def __reduce__(self) -> tuple[object, ...]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return Model, (self.checkpoint, self._truth, self._measured)

    def __repr__(self) -> str:
        net, windows = self.checkpoint.settings.architecture, len(self.checkpoint.windows)
        fields = ", ".join(f"{field}({', '.join(self.coordinates)})" for field in self.fields)
        chain = f" in {windows} windows" if windows > 1 else ""
        return f"<Model {fields}: {net.depth} x {net.width} {net.activation}{chain}, {self.parameters} parameters>"

    def _repr_html_(self) -> str:
        from pinnsweep.report.notebook import model_html

        return model_html(self.checkpoint)

    @property
    def trust(self) -> Trust | None:
        """Its measured error and trusted range. For a model from `train`, the first look may solve the reference."""
        if self._measured and not self.checkpoint.trust:
            self.checkpoint = self._measured(self.checkpoint)
        return self.checkpoint.trust

    @cached_property
    def _whole(self) -> Network:
        """With its equations and quantities, which `evaluate` does without."""
        return replace(self._network, problem=parse_problem(self.problem.source))

    @property
    def _training(self) -> Region:
        return self._whole.problem.domain.within(self.checkpoint.settings.box)

    @cached_property
    def quantities(self) -> dict[str, float | np.ndarray]:
        """The problem's, over the training domain. With a load, each is an array over the loads."""
        from pinnsweep.measure.integrals import Integrals

        problem = self._whole.problem
        integrals = Integrals(problem, self._training, self._whole.prepare)
        found = list(map(integrals.at, problem.loads, self.checkpoint.weights))
        curves = {name: np.array([each[name][0] for each in found]) for name in problem.quantities}
        return {name: curve if problem.load_name else float(curve[0]) for name, curve in curves.items()}

    def evaluate(self, expression: str, /, **coordinates: ArrayLike) -> np.ndarray:
        """A field, a derivative such as `u_xx`, or any expression of the problem's language.

        Coordinates broadcast against each other. A load is given by its name, and defaults to the last.
        """
        query = Query(self.problem, expression, coordinates, UNTRAINED)
        if self._trusted:
            self._trusted.warn_beyond(query.columns)
        return query.answer(self._network.evaluate, threaded=True)

    def plot(self, reference: Truth | Literal[False] | None = None, load: float | None = None) -> Figure:
        """The report's figure of the fields, by default against the model's own reference. `False` draws them alone."""
        from pinnsweep.figures.fields import draw_fields

        load_step(self.problem, load, UNTRAINED)  # Before a reference is solved.
        if reference is None and self._truth:
            reference = self._truth()
        elif reference not in (None, False):
            self._require_comparable(reference)
        against = reference.reference if reference else None
        return draw_fields(self._whole, self._training, against, load, self.checkpoint.trust)

    def _require_comparable(self, reference: object) -> None:
        from pinnsweep.api.truth import Truth

        if not isinstance(reference, Truth):
            raise InputError(f"reference: give what `pinnsweep.solve_reference` returns, not {excerpt(reference)}")
        for key in ("coordinates", "fields", "loads", "domain"):
            if getattr(reference.problem, key) != getattr(self.problem, key):
                raise InputError(f"reference: it is of another problem, and differs from the model in its {key}")

    def to_torch(self, load: float | None = None) -> torch.nn.Module:
        """A module from [n, coordinates] to [n, fields], with the scaling and the ansatz inside."""
        require_torch("to_torch")
        from pinnsweep.checkpoint.torch_module import FieldModule

        return FieldModule(self.checkpoint, load_step(self.problem, load, UNTRAINED))

    def save(self, path: str | PathLike[str]) -> None:
        """As a checkpoint, which `pinnsweep.load` opens. It holds `trust` if that has been measured."""
        write_checkpoint(Path(path).expanduser(), self.checkpoint)

    def export(self, path: str | PathLike[str], load: float | None = None) -> None:
        """As C99 or ONNX, by the suffix `.c` or `.onnx`. The file states `trust`, which is measured for it."""
        from pinnsweep.export import export

        export(self.checkpoint, path, load, lambda: self.trust)


def load(path: str | PathLike[str]) -> Model:
    """Open a checkpoint. It holds all that the model needs."""
    return Model(read_checkpoint(Path(path).expanduser()))
