"""The PyTorch engine: a whole stack of networks at once, on any device."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import reduce
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pinnsweep.config.settings import Architecture
from pinnsweep.config.sizes import JET_ENTRIES
from pinnsweep.engine.device.algebra import TorchAlgebra
from pinnsweep.engine.device.passes import Pass
from pinnsweep.engine.interface import TILE_ENTRIES, Algebra, Tile
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Points, Sample


class TorchEngine:
    """Methods named `device_...` take the whole stack's weights as a tensor, and never wait for the device."""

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
        self.counts = np.array([[points.weights.shape[1] for points in sample] for sample in samples])
        """[networks, forms]. Where a network has fewer points than another, it is filled up with some of no weight."""
        self._data = [self.tensor(_packed(points)).to(self.dtype) for points in zip(*samples)]

    @property
    def rows(self) -> int:
        return sum(form.rows(data.shape[-1]) for form, data in zip(self.forms, self._data))

    @property
    def tiled_rows(self) -> int:
        return self.rows

    def rows_of(self, network: int) -> int:
        """That it would have alone."""
        return sum(form.rows(count) for form, count in zip(self.forms, self.counts[network].tolist()))

    def own_rows(self, network: int) -> np.ndarray:
        """For each row, whether it is one of those."""
        parts = zip(self.forms, self._data, self.counts[network])
        return np.concatenate([np.tile(np.arange(1 if f.pool else d.shape[-1]) < n, f.rows(1)) for f, d, n in parts])

    def of(self, networks: slice | list[int], keep_rows: bool = False) -> Self:
        """The engine of some networks alone, without the rows that none of them has."""
        part = copy(self)
        part.counts = self.counts[networks]
        ends = [None] * len(self.forms) if keep_rows else part.counts.max(0)
        part._data = [data[:, networks, :, :end] for data, end in zip(self._data, ends)]
        return part

    def alone(self, network: int) -> Self:
        return self.of(slice(network, network + 1))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _pass(self, form: Form, data: Tensor, weights: Tensor) -> Pass:
        return Pass(self.architecture, form, data, weights.to(self.dtype))

    def _firsts(self) -> Iterator[tuple[Form, Tensor]]:
        return ((form, draws[0]) for form, draws in zip(self.forms, self._data))

    def device_gradient(self, weights: Tensor, step: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """On the draw that `step`, a whole number [1], selects."""
        weights, parts = weights.to(self.dtype), []
        for form, draws in zip(self.forms, self._data):
            data = draws if step is None or len(draws) == 1 else draws.index_select(0, step.long() % len(draws))
            own = self._pass(form, data[0], weights).gradient()
            parts.append(torch.cat([2 * own[:, :-1], own[:, -1:]], 1) * own[:, -1:] if form.pool else own)
        total = reduce(torch.add, parts)
        return total[:, -1], total[:, :-1]

    def device_losses(self, weights: Tensor) -> Tensor:
        parts = []
        for form, data in self._firsts():
            values = self._pass(form, data, weights).values(form)
            total = ((values if form.is_summed else values.square()) * data[:, -1:]).sum((1, 2), dtype=torch.float64)
            parts.append(total.square() if form.pool else total)
        return reduce(torch.add, parts)

    def device_rows(self, weights: Tensor) -> Tensor:
        """Their values: [networks, rows]."""
        return torch.cat([_rows(self._pass(form, data, weights), data) for form, data in self._firsts()], 1)

    def device_tiles(self, weights: Tensor) -> Iterator[Tile]:
        """One for each form. Unlike those of one network, its matrices are [networks, rows, parameters]."""
        return (self._tile(form, data, weights) for form, data in self._firsts())

    def _tile(self, form: Form, data: Tensor, weights: Tensor) -> Tile:
        forward = self._pass(form, data, weights)
        if form.pool:
            row = forward.gradient()[:, None, :-1]
            return Tile(row, row, _rows(forward, data))
        parts = map(forward.jacobian, form.factors)
        matrices = [(rows[0] if len(rows) == 1 else torch.cat(rows, 1)).double() for rows in parts]
        return Tile(matrices[0], matrices[-1], _rows(forward, data))

    @property
    def parts(self) -> Sequence[Self]:
        return [self]

    def loss(self, network: int, weights: np.ndarray) -> float:
        return float(self.alone(network).device_losses(self.tensor(weights[None])))

    def values(self, network: int, weights: np.ndarray, form: int = 0) -> np.ndarray:
        return self.alone(network).all_values(weights[None], form)[0]

    def _batches(self, weights: np.ndarray, networks: list[int]) -> Iterator[tuple[Self, Tensor]]:
        """A judge or a survey has many times the points that training has, and must not need as much more memory."""
        jets = max(form.channels.size * form.sites * data.shape[-1] for form, data in zip(self.forms, self._data))
        step = max(JET_ENTRIES // (jets * self.architecture.width * self.architecture.depth), 1)
        for some in (networks[start : start + step] for start in range(0, len(networks), step)):
            yield self if len(some) == len(self.counts) else self.of(some), self.tensor(weights[some])

    def losses(self, weights: np.ndarray, networks: list[int]) -> np.ndarray:
        batches = self._batches(weights, networks)
        return np.array([loss for part, own in batches for loss in part.device_losses(own).tolist()])

    def all_values(self, weights: np.ndarray, form: int) -> list[np.ndarray]:
        found: list[np.ndarray] = []
        for part, own in self._batches(weights, list(range(len(weights)))):
            values = self._pass(self.forms[form], part._data[form][0], own).values(self.forms[form])
            found += list(values.double().cpu().numpy())
        return [values[:, :count] for values, count in zip(found, self.counts[:, form])]

    def _pieces(self, network: int) -> Iterator[tuple[Form, Tensor]]:
        for form, data in self.alone(network)._firsts():
            step = data.shape[-1] if form.pool else -(-TILE_ENTRIES // (self.architecture.parameters * form.rows(1)))
            yield from ((form, piece) for piece in data.split(step, -1))

    def tiles(self, network: int, weights: np.ndarray) -> Iterator[Tile]:
        for form, data in self._pieces(network):
            left, right, values = self._tile(form, data, self.tensor(weights[None]))
            yield Tile(own := left[0].T, own if right is left else right[0].T, values[0])

    def tile_values(self, network: int, weights: np.ndarray) -> Tensor:
        stack = self.tensor(weights[None])
        return torch.cat([_rows(self._pass(form, data, stack), data)[0] for form, data in self._pieces(network)])


def _packed(each: Sequence[Points]) -> np.ndarray:
    """One form's data, as [draws, networks, fields, n]."""
    count, packed = max(points.weights.shape[1] for points in each), []
    for points in each:
        inputs, columns, weights = points.padded(count) if points.weights.shape[1] < count else points
        packed.append(np.hstack([inputs.swapaxes(1, 2).reshape(len(inputs), -1, count), columns, weights[:, None]]))
    return np.ascontiguousarray(np.stack(packed, 1))


def _rows(forward: Pass, data: Tensor) -> Tensor:
    values, weights = forward.values(forward.form.factors[-1]), data[:, -1:]
    return ((values * weights).sum(2) if forward.form.pool else (values * weights.sqrt()).flatten(1)).double()
