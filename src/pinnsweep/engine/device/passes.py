"""A stack's forward and reverse passes over one form's points: matrix products, with fused stages between them."""

import torch
from torch import Tensor

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.device import stages
from pinnsweep.engine.device.fusion import fused, partial_sums
from pinnsweep.engine.device.stages import Shape
from pinnsweep.objective.forms import Form
from pinnsweep.objective.network import layers

LONG = 512
"""From so many points on, a matrix's gradient is a product per channel: one long sum would leave most of a GPU idle."""


class Pass:
    """It goes forward as far as the last hidden layer's sums. Jets are [networks, channels, sites * n, neurons]."""

    def __init__(self, net: Architecture, form: Form, data: Tensor, weights: Tensor) -> None:
        """`data` is [networks, fields, n]: each input at each site, then the columns, then the weight."""
        self.net, self.form, self.weights, self.count = net, form, weights, data.shape[2]
        self._shape = Shape(net._replace(width=0, depth=0), form)
        inputs, self._columns, self._weight = data[..., None].split(
            [data.shape[1] - form.columns - 1, form.columns, 1], 1
        )
        (first, bias), *hidden, (outgoing, offsets) = layers(net, weights)
        self._constants = weights[:, : net.unknowns, None, None]
        self._matrices, self._jets = [matrix for matrix, _ in hidden], []
        self._none = self._constants[:, :0]
        source = inputs.reshape(len(data), -1, form.sites * self.count, 1)
        self._layers = [(source, first.mT[:, :, None], bias[:, None, None])]
        for matrix, bias in hidden:
            self._jets.append(jets := self._new_jets())
            fused(stages.activated, self._shape, self._layers[-1], [jets])
            self._layers.append(
                (torch.bmm(jets.flatten(1, 2), matrix.mT).view_as(jets), self._none, bias[:, None, None])
            )
        self._last = outgoing[:, :, None], offsets[:, :, None, None], *self._layers[-1]

    def _new(self, *shape: int) -> Tensor:
        return self.weights.new_empty(len(self.weights), *shape)

    def _new_jets(self) -> Tensor:
        return self._new(self.form.channels.size, self.form.sites * self.count, self.net.width)

    def outputs(self) -> Tensor:
        """[networks, what is read at each site, n, 1]"""
        found = self._new(len(self._shape.read), self.form.sites * self.count, 1)
        fused(stages.outputs, self._shape, self._last, [found])
        return found.view(len(found), -1, self.count, 1)

    def values(self, form: Form) -> Tensor:
        """[networks, values, n], of its own form or of a factor of that."""
        found, known = self._new(len(form.values), self.count, 1), (self.outputs(), self._constants, self._columns)
        fused(stages.values, self._shape._replace(form=form), known, [found])
        return found[..., 0]

    def gradient(self) -> Tensor:
        """[networks, parameters + 1]: that of the weighted sum, and then the sum, which a pool has yet to square."""
        net, given = self.net, (self._constants, self._columns)
        narrow = self._narrow(partial_sums(self.weights, self.form.sites * self.count, net.width))
        adjoints = self._new_jets() if self._jets else self._none
        sums = [*narrow.of_layer(net.depth - 1), *narrow.of_outputs]
        if self.form.sites == 1:
            known = self._weight, *given, *self._last
            fused(stages.there_and_back, self._shape, known, [adjoints], [*sums, narrow.constants, narrow.loss])
        else:
            seeds = torch.empty_like(outputs := self.outputs())
            fused(
                stages.loss_seeds,
                self._shape,
                (self._weight, outputs, *given),
                [seeds],
                [narrow.constants, narrow.loss],
            )
            fused(stages.from_outputs, self._shape, (self._by_site(seeds), *self._last), [adjoints], sums)
        matrices = []
        for index in reversed(range(net.depth - 1)):
            matrices.append(_summed_products(adjoints, self._jets[index]))
            above = self._above(index, adjoints)
            adjoints = above if index else self._none
            fused(stages.deactivated, self._shape, (above, *self._layers[index]), [adjoints], narrow.of_layer(index))
        return narrow.joined(narrow.entries.sum(1, dtype=torch.float64), matrices[::-1])

    def jacobian(self, form: Form) -> list[Tensor]:
        """For each value of a factor of its form, times the root of the weight: [networks, n, parameters]."""
        net, outputs, count = self.net, self.outputs(), len(form.values)
        seeds, constants = (self._new(count * size, self.count, 1) for size in (outputs.shape[1], net.unknowns))
        known = self._weight.sqrt(), outputs, self._constants, self._columns
        fused(stages.row_seeds, self._shape._replace(form=form), known, [seeds, constants])
        return list(map(self._rows, seeds.tensor_split(count, 1), constants.tensor_split(count, 1)))

    def _rows(self, seeds: Tensor, constants: Tensor) -> Tensor:
        net, narrow, matrices = self.net, self._narrow(self.form.sites * self.count), []
        narrow.constants[:, :, : self.count], narrow.constants[:, :, self.count :] = constants, 0
        adjoints = self._new_jets() if self._jets else self._none
        stored = [adjoints, *narrow.of_layer(net.depth - 1), *narrow.of_outputs]
        fused(stages.from_outputs, self._shape, (self._by_site(seeds), *self._last), stored)
        for index in reversed(range(net.depth - 1)):
            matrices.append(torch.einsum("scnj,scni->snji", adjoints, self._jets[index]).flatten(2))
            above = self._above(index, adjoints)
            adjoints = above if index else self._none
            fused(stages.deactivated, self._shape, (above, *self._layers[index]), [adjoints, *narrow.of_layer(index)])
        rows = narrow.joined(narrow.entries[..., :-1], matrices[::-1])
        return rows if self.form.sites == 1 else rows.unflatten(1, (self.form.sites, -1)).sum(1)

    def _by_site(self, seeds: Tensor) -> Tensor:
        return seeds.view(len(seeds), -1, self.form.sites * self.count, 1)

    def _above(self, index: int, adjoints: Tensor) -> Tensor:
        return torch.bmm(adjoints.flatten(1, 2), self._matrices[index]).view_as(adjoints)

    def _narrow(self, rows: int) -> "_Narrow":
        net = self.net
        return _Narrow(net, self._new(rows, net.parameters - (net.depth - 1) * net.width**2 + 1))


def _summed_products(adjoints: Tensor, jets: Tensor) -> Tensor:
    if jets.shape[2] < LONG:
        return torch.bmm(adjoints.flatten(1, 2).mT, jets.flatten(1, 2)).flatten(1)
    return (adjoints.mT @ jets).sum(1).flatten(1)


class _Narrow:
    """What the stages find of a gradient: all but the hidden matrices, and then the loss."""

    def __init__(self, net: Architecture, entries: Tensor) -> None:
        """`entries` is [networks, rows, all that]. The attributes are views of it, as the stages write them."""
        self.entries, width = entries, net.width
        sizes = (
            net.unknowns,
            net.sizes[0] * width,
            net.depth * width,
            net.outputs * width,
            net.outputs * net.output_bias,
        )
        constants, first, biases, outgoing, offsets, loss = entries.mT.split([*sizes, 1], 1)
        self.constants, self.loss = constants[..., None], loss[..., None]
        self.of_outputs = [outgoing.unflatten(1, (-1, width)).mT, offsets[..., None]]
        self._first = first.unflatten(1, (width, -1)).permute(0, 2, 3, 1)
        self._biases = biases.unflatten(1, (-1, width)).mT
        self._gaps = [sizes[0] + sizes[1] + width * layer for layer in range(1, net.depth)]

    def of_layer(self, index: int) -> list[Tensor]:
        return [self._first[:, :0] if index else self._first, self._biases[:, index : index + 1]]

    def joined(self, entries: Tensor, matrices: list[Tensor]) -> Tensor:
        """With the hidden matrices in their places."""
        if not matrices:
            return entries
        first, *rest = entries.tensor_split(self._gaps, -1)
        return torch.cat([first, *(piece for pair in zip(matrices, rest) for piece in pair)], -1)
