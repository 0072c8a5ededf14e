"""The PyTorch engine: a whole stack of networks at once, on any device."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.interface import TILE_ENTRIES, Algebra, Tile
from pinnsweep.objective.chain_rule import chain_rule
from pinnsweep.objective.forms import CONSTANT, Form
from pinnsweep.objective.network import layers
from pinnsweep.objective.parts import Sample
from pinnsweep.problem.evaluate import evaluate


def torch_function(name: str) -> Callable[..., Any]:
    if name == "step":
        return lambda x: (x > 0).to(x.dtype)
    if name == "where":
        return _where
    if name == "atan2":
        return _atan2
    return getattr(torch, name)


def _atan2(y: Any, x: Any) -> torch.Tensor:
    """Unlike `pow`, torch's takes no plain number."""
    zero = torch.zeros_like(x if isinstance(y, float) else y)
    return torch.atan2(y + zero, x + zero)


def _where(condition: torch.Tensor, then: Any, otherwise: Any) -> torch.Tensor:
    if isinstance(then, float) and isinstance(otherwise, float):  # Two numbers would give float32.
        then = torch.full_like(condition, then, dtype=torch.float64)
    return torch.where(condition, then, otherwise)


class _Data(NamedTuple):
    inputs: torch.Tensor  # [networks, sites, the coordinates and each feature's channels, n]
    columns: torch.Tensor  # [networks, columns, n]
    weights: torch.Tensor  # [networks, n]


class _Pass:
    """A forward pass of one form, kept for the reverse. Arrays are [networks, neurons, channels, sites * n]."""

    def __init__(self, architecture: Architecture, form: Form, data: _Data, weights: torch.Tensor) -> None:
        self.form, self.data, self.constants = form, data, weights[:, : architecture.unknowns]
        self.rule, self.layers = (chain_rule(architecture.activation, form.channels), layers(architecture, weights))
        x = data.inputs.transpose(1, 2).flatten(2)
        jets = x.new_zeros(len(x), len(architecture.axes), form.channels.size, x.shape[2])
        for i, axis in enumerate(architecture.axes):
            jets[:, i, 0] = x[:, axis]
            for channel, constant in enumerate(form.channels.of_input(axis, form.mixture), 1):
                jets[:, i, channel].fill_(constant)
        if architecture.features:
            jets = torch.cat([jets, x[:, architecture.inputs :].unflatten(1, (architecture.features, -1))], 1)
        self.inputs, self.kept = [], []
        for index, (matrix, bias) in enumerate(self.layers):
            self.inputs.append(jets)
            jets = torch.bmm(matrix, jets.flatten(2)).unflatten(2, jets.shape[2:])
            if bias.shape[-1]:
                jets[:, :, 0] += bias[:, :, None]
            if index < architecture.depth:
                value, *derivatives = jets.unbind(2)
                self.kept.append((self.rule.states(value, torch_function), derivatives, form.mixture))
                jets = _stacked(self.rule.forward(*self.kept[-1]), value, 2)
        self.outputs = jets.unflatten(3, (form.sites, -1))

    def evaluate(self, expressions: Sequence[Any]) -> torch.Tensor:
        """[networks, expressions, n]"""
        slots = [
            self.constants[:, [output]].expand_as(self.data.weights)
            if site == CONSTANT
            else self.outputs[:, output, channel, site]
            for site, output, channel in self.form.slots
        ]
        known = dict(zip(self.form.symbols, [*slots, *self.data.columns.unbind(1)]))
        return _stacked(evaluate(expressions, known, torch_function), self.data.weights, 1)

    def values_and_partials(self) -> tuple[torch.Tensor, torch.Tensor]:
        """[networks, values, n] and [networks, values, slots, n]"""
        count, both = len(self.form.values), self.evaluate(self.form.values + self.form.partials)
        return both[:, :count], both[:, count:].unflatten(1, (count, -1))

    def reverse(self, seeds: torch.Tensor, per_point: bool) -> torch.Tensor:
        """From seeds [networks, slots, n] to [networks, parameters] or, per point, [networks, parameters, n]."""
        adjoint = torch.zeros_like(self.outputs)
        constants = seeds.new_zeros(*self.constants.shape, seeds.shape[2])
        for slot, seed in zip(self.form.slots, seeds.unbind(1)):
            if slot.site == CONSTANT:
                constants[:, slot.output] = seed
            else:
                adjoint[:, slot.output, slot.channel, slot.site] = seed
        adjoint, pieces = adjoint.flatten(3), []
        for index in reversed(range(len(self.layers))):
            (matrix, bias), inputs = self.layers[index], self.inputs[index]
            if bias.shape[-1]:
                pieces.append(adjoint[:, :, 0] if per_point else adjoint[:, :, 0].sum(2))
            if per_point:
                pieces.append(torch.einsum("sjcn,sicn->sjin", adjoint, inputs).flatten(1, 2))
            else:
                pieces.append(torch.bmm(adjoint.flatten(2), inputs.flatten(2).mT).flatten(1))
            if index:
                above = torch.bmm(matrix.mT, adjoint.flatten(2)).unflatten(2, adjoint.shape[2:]).unbind(2)
                adjoint = _stacked(self.rule.reverse(*self.kept[index - 1], list(above)), above[0], 2)
        joined = torch.cat(pieces[::-1], 1)
        joined = joined.unflatten(2, (self.form.sites, -1)).sum(2) if per_point else joined
        return torch.cat([constants if per_point else constants.sum(2), joined], 1) if constants.shape[1] else joined


def _stacked(values: list[Any], like: torch.Tensor, axis: int) -> torch.Tensor:
    tensors = [torch.full_like(like, v) if isinstance(v, float) else v.to(like.dtype) for v in values]
    return torch.stack(tensors, axis)


class TorchAlgebra:
    def __init__(self, device: torch.device) -> None:
        self.device = device

    def product(self, left: torch.Tensor, right: torch.Tensor, total: Any = None) -> torch.Tensor:
        return left @ right.T if total is None else total.addmm_(left, right.T)

    def diagonal(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        return torch.linalg.vecdot(left, right)

    def factor(self, matrix: torch.Tensor, damping: float) -> torch.Tensor | None:
        damped = matrix.clone()
        damped.diagonal().add_(damping)
        factor, failed = torch.linalg.cholesky_ex(damped, upper=True)
        return None if failed else factor

    def extended(self, factor: torch.Tensor, left: torch.Tensor) -> torch.Tensor:
        return torch.linalg.qr(torch.cat([factor, left.T]), mode="r").R

    def damped(self, factor: torch.Tensor, damping: float) -> torch.Tensor:
        return self.extended(factor, torch.diag(torch.full_like(factor[0], damping**0.5)))

    def solve(self, factor: torch.Tensor, vector: torch.Tensor) -> torch.Tensor:
        half = torch.linalg.solve_triangular(factor.T, vector[:, None], upper=False)
        return torch.linalg.solve_triangular(factor, half, upper=True)[:, 0]

    def empty(self, shape: tuple[int, ...]) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.float64, device=self.device)

    def from_numpy(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.device)

    def to_numpy(self, array: torch.Tensor) -> np.ndarray:
        return array.cpu().numpy()


class TorchEngine:
    def __init__(
        self,
        architecture: Architecture,
        forms: Sequence[Form],
        samples: Sequence[Sample],
        precision: str,
        device: str = "cpu",
    ) -> None:
        self.architecture, self.forms = architecture, forms
        self.dtype, self.device = getattr(torch, precision), torch.device(device)
        self.algebra: Algebra = TorchAlgebra(self.device)
        # Per form, arrays [draws, networks, ...].
        self._data = [_Data(*(self._tensor(np.stack(each, 1)) for each in zip(*points))) for points in zip(*samples)]
        self.rows = sum(f.rows(d.weights.shape[-1]) for f, d in zip(forms, self._data))
        self.tiled_rows = self.rows

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=self.dtype, device=self.device)

    def _own(self, form: int, network: int, points: slice = slice(None)) -> _Data:
        return _Data(*(array[0, network : network + 1, ..., points] for array in self._data[form]))

    def device_gradient(self, weights: torch.Tensor, step: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """`gradient` without leaving the device, on the draw that `step` (an integer [1]) selects."""
        loss, gradient = torch.zeros_like(weights[:, 0]), torch.zeros_like(weights)
        for form, draws in zip(self.forms, self._data):
            data = _Data(*(each[0] if len(each) == 1 else each.index_select(0, step % len(each))[0] for each in draws))
            forward = _Pass(self.architecture, form, data, weights.to(self.dtype))
            values, partials = forward.values_and_partials()
            loss += _summed(form, values, data.weights)
            residuals = (values * data.weights[:, None]).sum(2, keepdim=True) if form.pool else values
            seeds = partials if form.energy else 2 * residuals[:, :, None] * partials
            gradient += forward.reverse(seeds.sum(1) * data.weights[:, None], per_point=False)
        return loss, gradient

    def gradient(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        step = torch.zeros(1, dtype=torch.int64, device=self.device)
        loss, gradient = self.device_gradient(torch.tensor(weights, device=self.device), step)
        return loss.cpu().numpy(), gradient.cpu().numpy()

    def _forward(self, form: Form, data: _Data, weights: np.ndarray) -> _Pass:
        return _Pass(self.architecture, form, data, self._tensor(weights[None]))

    def loss(self, network: int, weights: np.ndarray) -> float:
        passes = (self._forward(form, self._own(i, network), weights) for i, form in enumerate(self.forms))
        return float(sum(_summed(p.form, p.evaluate(p.form.values), p.data.weights) for p in passes))

    def values(self, network: int, weights: np.ndarray, form: int = 0) -> np.ndarray:
        forward = self._forward(self.forms[form], self._own(form, network), weights)
        return forward.evaluate(self.forms[form].values)[0].double().cpu().numpy()

    def _pieces(self, network: int) -> Iterator[tuple[Form, _Data]]:
        for index, form in enumerate(self.forms):
            step = -(-TILE_ENTRIES // (self.architecture.parameters * len(form.factors[0].values)))
            count = self._data[index].weights.shape[-1]
            for start in range(0, count, step := count if form.pool else step):
                yield form, self._own(index, network, slice(start, start + step))

    def tiles(self, network: int, weights: np.ndarray) -> Iterator[Tile]:
        for form, data in self._pieces(network):
            root, matrices = data.weights if form.pool else data.weights.sqrt(), []
            for factor in form.factors:
                forward = self._forward(factor, data, weights)
                values, partials = forward.values_and_partials()
                rows = [forward.reverse(seeds * root, per_point=not form.pool)[0] for seeds in partials.unbind(1)]
                matrices.append((rows[0][:, None] if form.pool else torch.cat(rows, 1)).double())
            yield Tile(matrices[0], matrices[-1], _rows(form, values, data.weights).double())

    def tile_values(self, network: int, weights: np.ndarray) -> torch.Tensor:
        passes = (self._forward(form.factors[-1], data, weights) for form, data in self._pieces(network))
        return torch.cat([_rows(p.form, p.evaluate(p.form.values), p.data.weights) for p in passes]).double()


def _rows(form: Form, values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """One network's."""
    return (values * weights).sum().reshape(1) if form.pool else (values * weights.sqrt()).flatten()


def _summed(form: Form, values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    total = ((values if form.is_summed else values.square()).sum(1) * weights).sum(1, dtype=torch.float64)
    return total.square() if form.pool else total
