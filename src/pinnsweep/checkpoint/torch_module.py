"""A checkpoint as a PyTorch module."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy as sp
import torch
from torch import nn

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.checkpoint.trust import warn_if_untrusted
from pinnsweep.engine.pytorch import torch_function
from pinnsweep.objective.network import layers
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.functions import number
from pinnsweep.problem.symbols import LOAD, OUTPUT, coordinate, plain_jet


class Sine(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sin(x)


_ACTIVATIONS = {"tanh": nn.Tanh, "sin": Sine, "silu": nn.SiLU, "relu": nn.ReLU}


class FieldModule(nn.Module):
    """Its weights are float64. The result has the input's precision."""

    centre: torch.Tensor
    radius: torch.Tensor

    def __init__(self, checkpoint: Checkpoint, step: int) -> None:
        super().__init__()
        architecture, scaling = checkpoint.settings.architecture, checkpoint.scaling
        modules: list[nn.Module] = []
        for matrix, bias in layers(architecture, torch.tensor(checkpoint.weights[step])):
            linear = nn.Linear(matrix.shape[1], matrix.shape[0], bias=bool(len(bias)), device="meta")
            linear.weight = nn.Parameter(matrix.clone())
            if len(bias):
                linear.bias = nn.Parameter(bias.clone())
            modules += [linear, _ACTIVATIONS[architecture.activation]()]
        self.network = nn.Sequential(*modules[:-1])
        self.register_buffer("centre", torch.tensor(scaling.centre, dtype=torch.float64))
        self.register_buffer("radius", torch.tensor(scaling.radius, dtype=torch.float64))
        self.checkpoint, self.step = checkpoint, step

    @cached_property
    def formulas(self) -> list[sp.Expr]:
        problem, scaling = self.checkpoint.parsed, self.checkpoint.scaling
        at_load = {LOAD: number(problem.loads[self.step])}
        return [substitute(scaling.in_raw_outputs(each), at_load) for each in problem.ansatz.values()]

    def __getstate__(self) -> dict[str, Any]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return {name: value for name, value in vars(self).items() if name != "formulas"}

    def _check(self, points: torch.Tensor) -> None:
        """Only where the points are plain numbers on the host: reading them must not stall a GPU or break a trace."""
        if points.is_cpu and not (torch.compiler.is_compiling() or torch.jit.is_tracing()):
            with suppress(RuntimeError):  # Under torch.func, a tensor has no storage to read.
                array = points.detach().reshape(-1, points.shape[-1]).double().numpy()
                warn_if_untrusted(self.checkpoint, array, torch.finfo(points.dtype).eps)

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        x = points.to(self.centre.dtype)
        if self.checkpoint.trust:
            self._check(points)
        outputs = self.network((x - self.centre) / self.radius)
        known = {coordinate(axis): column for axis, column in enumerate(x.unbind(-1))}
        known |= {plain_jet(OUTPUT, i, x.shape[-1]).symbol: column for i, column in enumerate(outputs.unbind(-1))}
        return torch.stack(evaluate(self.formulas, known, torch_function), -1).to(points.dtype)
