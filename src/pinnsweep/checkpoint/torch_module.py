"""A checkpoint as a PyTorch module."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, cast

import torch
from torch import nn

from pinnsweep.checkpoint.formulas import Formulas, through_layers
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.checkpoint.trust import TrustedRange
from pinnsweep.engine.device.functions import torch_function
from pinnsweep.objective.chain_rule import Channels


class Sine(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sin(x)


_ACTIVATIONS = {"tanh": nn.Tanh, "sin": Sine, "silu": nn.SiLU, "relu": nn.ReLU}


class _Window(nn.Module):
    def __init__(self, formulas: Formulas) -> None:
        super().__init__()
        self.activation = formulas.architecture.activation
        modules: list[nn.Module] = []
        for matrix, bias in formulas.layers:
            linear = nn.Linear(matrix.shape[1], matrix.shape[0], bias=bool(len(bias)), device="meta")
            linear.weight = nn.Parameter(torch.tensor(matrix))
            if len(bias):
                linear.bias = nn.Parameter(torch.tensor(bias))
            modules += [linear, _ACTIVATIONS[self.activation]()]
        self.network = nn.Sequential(*modules[:-1])


class _Tensors:
    """The arithmetic of one call."""

    def __init__(self, window: _Window, like: torch.Tensor) -> None:
        self.window, self.like = window, like

    def function(self, name: str) -> Callable[..., Any]:
        return torch_function(name)

    def stack(self, values: Sequence[Any]) -> torch.Tensor:
        columns = (torch.full_like(self.like, each) if isinstance(each, float) else each for each in values)
        return torch.stack([each.to(self.like.dtype) for each in columns], -1)

    def outputs(self, channels: Channels, inputs: list[Sequence[Any]]) -> list[Any]:
        network, vectors = self.window.network, list(map(self.stack, inputs))
        if channels.size == 1:
            return [network(vectors[0])]
        linears = [partial(_linear, layer) for layer in network if isinstance(layer, nn.Linear)]
        return through_layers(self.window.activation, channels, vectors, linears, torch_function)


def _linear(layer: nn.Linear, vector: torch.Tensor, biased: bool) -> torch.Tensor:
    return nn.functional.linear(vector, layer.weight, layer.bias if biased else None)


class FieldModule(nn.Module):
    """Its weights are float64. The result has the input's precision."""

    def __init__(self, checkpoint: Checkpoint, step: int) -> None:
        super().__init__()
        self.checkpoint, self.step = checkpoint, step
        self.windows = nn.ModuleList(map(_Window, self.formulas))

    @cached_property
    def formulas(self) -> list[Formulas]:
        network = self.checkpoint.solution
        return [Formulas(network, window, self.step) for window in range(len(network.windows))]

    @cached_property
    def trusted(self) -> TrustedRange:
        return TrustedRange(self.checkpoint)

    def __getstate__(self) -> dict[str, Any]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return {name: value for name, value in vars(self).items() if name not in ("formulas", "trusted")}

    def _check(self, points: torch.Tensor) -> None:
        """Only where the points are plain numbers on the host: reading them must not stall a GPU or break a trace."""
        if points.is_cpu and not (torch.compiler.is_compiling() or torch.jit.is_tracing()):
            with suppress(RuntimeError):  # Under torch.func, a tensor has no storage to read.
                array = points.detach().reshape(-1, points.shape[-1]).double().numpy()
                self.trusted.warn_beyond(list(array.T), torch.finfo(points.dtype).eps)

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        if self.checkpoint.trust:
            self._check(points)
        x = points.to(next(self.parameters()).dtype)
        point, fields = x.unbind(-1), []
        for module, formulas in zip(self.windows, self.formulas):
            tensors = _Tensors(cast(_Window, module), point[0])
            fields.append(tensors.stack(formulas.fields(point, tensors)))
        result = fields.pop()
        for window, earlier in reversed(list(zip(self.checkpoint.windows, fields))):
            result = torch.where(x[..., window.axis, None] <= (window.until or 0.0), earlier, result)
        return result.to(points.dtype)
