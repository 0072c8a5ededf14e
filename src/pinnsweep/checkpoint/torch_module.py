"""A checkpoint as a PyTorch module."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy as sp
import torch
from torch import nn

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.checkpoint.trust import warn_if_untrusted
from pinnsweep.config.settings import Architecture
from pinnsweep.engine.pytorch import torch_function
from pinnsweep.objective.network import layers
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.functions import number
from pinnsweep.problem.symbols import LOAD, coordinate, jets_in, places_in


class Sine(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sin(x)


_ACTIVATIONS = {"tanh": nn.Tanh, "sin": Sine, "silu": nn.SiLU, "relu": nn.ReLU}


class _Window(nn.Module):
    centre: torch.Tensor
    radius: torch.Tensor

    def __init__(self, architecture: Architecture, scaling: Scaling, weights: torch.Tensor) -> None:
        super().__init__()
        modules: list[nn.Module] = []
        for matrix, bias in layers(architecture, weights):
            linear = nn.Linear(matrix.shape[1], matrix.shape[0], bias=bool(len(bias)), device="meta")
            linear.weight = nn.Parameter(matrix.clone())
            if len(bias):
                linear.bias = nn.Parameter(bias.clone())
            modules += [linear, _ACTIVATIONS[architecture.activation]()]
        self.network, self.axes = nn.Sequential(*modules[:-1]), list(architecture.axes)
        self.register_buffer("centre", torch.tensor(scaling.centre, dtype=torch.float64))
        self.register_buffer("radius", torch.tensor(scaling.radius, dtype=torch.float64))

    def forward(self, x: torch.Tensor, features: list[torch.Tensor]) -> torch.Tensor:
        scaled = ((x - self.centre) / self.radius)[..., self.axes]
        return self.network(torch.cat([scaled, *(each[..., None].to(x.dtype) for each in features)], -1))


class FieldModule(nn.Module):
    """Its weights are float64. The result has the input's precision."""

    def __init__(self, checkpoint: Checkpoint, step: int) -> None:
        super().__init__()
        self.checkpoint, self.step = checkpoint, step
        shares = torch.tensor(checkpoint.weights[step]).chunk(len(checkpoint.windows))
        net = checkpoint.settings.architecture
        self.windows = nn.ModuleList(_Window(net, each.scaling, own) for each, own in zip(checkpoint.windows, shares))

    @cached_property
    def formulas(self) -> list[tuple[list[sp.Expr], list[sp.Expr]]]:
        """Per window: the features, and the fields."""
        problem = self.checkpoint.solution.problem
        at_load = {LOAD: number(problem.loads[self.step])}
        at_load |= {problem.unknowns[name].symbol: number(e.value) for name, e in self.checkpoint.estimates.items()}
        return [
            (
                [substitute(each, at_load) for each in window.scaling.features],
                [substitute(window.scaling.in_raw_outputs(each), at_load) for each in problem.ansatz.values()],
            )
            for window in self.checkpoint.windows
        ]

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
        if self.checkpoint.trust:
            self._check(points)
        x = points.to(next(self.parameters()).dtype)
        known = {coordinate(axis): column for axis, column in enumerate(x.unbind(-1))}
        fields = []
        for module, (features, formulas) in zip(self.windows, self.formulas):
            named: dict[sp.Symbol, torch.Tensor] = {}
            for place in places_in(*formulas):  # A field of fewer coordinates takes its outputs elsewhere.
                steps = evaluate(place.shift, known, torch_function)
                there = [each + step for each, step in zip(known.values(), steps)] or list(known.values())
                outputs = module(torch.stack(there, -1), evaluate(features, dict(zip(known, there)), torch_function))
                named |= {jet.symbol: outputs[..., jet.component] for jet in jets_in(*formulas) if jet.place == place}
            fields.append(torch.stack(evaluate(formulas, known | named, torch_function), -1))
        result = fields.pop()
        for window, earlier in reversed(list(zip(self.checkpoint.windows, fields))):
            result = torch.where(x[..., window.axis, None] <= (window.until or 0.0), earlier, result)
        return result.to(points.dtype)
