"""Levenberg-Marquardt's linear algebra on PyTorch's device, for many networks at once.

Each keeps its own rows and subspace. Zeros fill them up to the largest, and change nothing but the rounding.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pinnsweep.engine.device.algebra import damped_factors, exact_factors, solved
from pinnsweep.engine.pytorch import TorchEngine
from pinnsweep.optimizers.gauss_newton import is_squared
from pinnsweep.optimizers.guesses import followed_together
from pinnsweep.optimizers.stack import Alone, Attempt, Model, Stack, subspace_of
from pinnsweep.optimizers.state import State
from pinnsweep.optimizers.subspace import Subspace
from pinnsweep.optimizers.traits import UNFOLDED_ENTRIES, is_stacked

SPREAD = 2
"""The most by which the subspaces of one stack differ in size."""


def stacks_on_device(engine: Any, state: State, networks: list[int]) -> Iterator[Stack]:
    subspaces = {}
    for i in networks:
        subspace = subspace_of(engine, state, i, rows := engine.rows_of(i))
        if is_stacked(engine.architecture.parameters, rows):
            subspaces[i] = subspace
        else:
            yield Alone(engine.alone(i), 0, i, state["weights"][i], subspace)
    while subspaces:
        largest = max(each.size for each in subspaces.values())
        like = [i for i, each in subspaces.items() if SPREAD * each.size > largest]
        yield Together(engine.of(like), state["weights"][like], {i: subspaces.pop(i) for i in like})


class Together:
    def __init__(self, engine: TorchEngine, weights: np.ndarray, subspaces: dict[int, Subspace]) -> None:
        """`engine` and `weights` are those of the networks that `subspaces` names, in that order."""
        self._engine, self._weights, self._subspaces = engine, engine.tensor(weights), list(subspaces.values())
        self._place = {network: place for place, network in enumerate(subspaces)}
        self._size, self.is_energy = max(s.size for s in self._subspaces), any(form.energy for form in engine.forms)
        self._places = engine.tensor(np.stack([each.places for each in self._subspaces]))
        self._shares = engine.tensor(np.stack([each.shares for each in self._subspaces]))
        self._left, self._right, values = self._jacobians()
        self._gradients = _pulled_back(self._left, values)
        self._uppers = self._weights.new_empty(len(weights), self._size, self._size)
        gradients, sizes = self._gradients.cpu().numpy(), self._matrices.diagonal(0, 1, 2).abs().amax(1).tolist()
        self.models = {
            network: Model(subspace, gradients[place, : subspace.size], sizes[place], engine.rows_of(place))
            for place, (network, subspace) in enumerate(subspaces.items())
        }

    def _jacobians(self) -> tuple[Tensor, Tensor, Tensor]:
        """[networks, rows, size] twice, and the rows' values. Only a few networks' are ever held unfolded."""
        engine, (count, parameters) = self._engine, self._weights.shape
        left, values = (self._weights.new_empty(count, engine.rows, *more) for more in ([self._size], []))
        right, step = torch.empty_like(left) if self.is_energy else left, UNFOLDED_ENTRIES // (engine.rows * parameters)
        for start in range(0, count, step := max(step, 1)):
            own, end = slice(start, start + step), 0
            for tile in engine.of(own, keep_rows=True).device_tiles(self._weights[own]):
                rows = slice(end, end := end + tile.values.shape[1])
                left[own, rows], values[own, rows] = self._folded(tile.left, own), tile.values
                if self.is_energy:
                    right[own, rows] = self._folded(tile.right, own)
        return left, right, values

    @cached_property
    def _members(self) -> tuple[Tensor, Tensor] | None:
        """Each dimension's weights and their shares, [networks, most of them, size]. Scattering would not repeat."""
        if all(each.is_whole for each in self._subspaces):
            return None
        ranks = np.arange(self._weights.shape[1])
        shape = len(self._subspaces), -(-len(ranks) // min(each.size for each in self._subspaces)), self._size
        members, shares = np.zeros(shape, np.int64), np.zeros(shape)
        for place, each in enumerate(self._subspaces):
            where = place, *np.divmod(ranks, each.size)
            members[where], shares[where] = each.order, each.shares[each.order]
        return self._engine.tensor(members), self._engine.tensor(shares)

    def _folded(self, matrices: Tensor, own: slice) -> Tensor:
        if self._members is None:
            return matrices
        members, shares = (each[own] for each in self._members)
        gathered = matrices.gather(2, members.flatten(1)[:, None].expand(-1, matrices.shape[1], -1))
        return gathered.unflatten(2, members.shape[1:]).mul_(shares[:, None]).sum(2)

    @cached_property
    def _matrices(self) -> Tensor:
        return self._left.mT @ self._right

    def _some(self, tensor: Tensor, places: list[int]) -> Tensor:
        return tensor if len(places) == len(tensor) else tensor[places]

    def _factored(self, dampings: dict[int, float]) -> list[int]:
        """Returns the networks for which that succeeds."""
        failed: set[int] = set()
        for squared, factors, source in (True, damped_factors, self._matrices), (False, exact_factors, self._left):
            own = {i: d for i, d in dampings.items() if is_squared(self.is_energy, d, self.models[i].size) == squared}
            if own:
                places = [self._place[i] for i in own]
                uppers, fails = factors(self._some(source, places), self._weights.new_tensor([*own.values()]))
                self._uppers[places] = uppers
                failed |= {i for i, fail in zip(own, fails.tolist()) if fail}
        return [i for i in dampings if i not in failed]

    def attempts(self, dampings: dict[int, float], losses: np.ndarray) -> dict[int, Attempt]:
        if not (networks := self._factored(dampings)):
            return {}
        own = [self._place[i] for i in networks]
        engine, damping = (
            self._engine.of(own, keep_rows=True),
            self._weights.new_tensor([[dampings[i]] for i in networks]),
        )
        weights, places, shares, left, uppers, gradients = (
            self._some(each, own)
            for each in (self._weights, self._places, self._shares, self._left, self._uppers, self._gradients)
        )

        def probe(guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            steps = engine.tensor(guesses)
            values = engine.device_rows(trials := weights.addcmul(steps.gather(1, places), shares))
            found = engine.device_losses(trials) if self.is_energy else torch.linalg.vecdot(values, values)
            corrections = solved(uppers, _pulled_back(left, values).addcmul_(damping, steps))
            both = torch.cat([found[:, None], corrections], 1).cpu().numpy()
            return both[:, 0], -both[:, 1:]

        straights = -solved(uppers, gradients).cpu().numpy()
        results = followed_together(probe, straights, losses[networks].tolist(), self.is_energy)
        sizes = (self.models[i].subspace.size for i in networks)
        return {
            i: Attempt(straight[:size], loss, step[:size])
            for i, size, straight, (loss, step) in zip(networks, sizes, straights, results)
        }

    def responses(self, values: dict[int, np.ndarray]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        padded = np.zeros(self._left.shape[:2])
        for i, own in values.items():
            padded[self._place[i], self._engine.own_rows(self._place[i])] = own
        places = [self._place[i] for i in values]
        gradients = _pulled_back(self._left, self._engine.tensor(padded))[places]
        both = torch.stack([gradients, -solved(self._uppers[places], gradients)], 1).cpu().numpy()
        return {i: (*pair[:, : self.models[i].subspace.size],) for i, pair in zip(values, both)}


def _pulled_back(jacobians: Tensor, values: Tensor) -> Tensor:
    return torch.bmm(values[:, None], jacobians)[:, 0]
