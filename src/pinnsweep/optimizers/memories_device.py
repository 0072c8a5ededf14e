"""What L-BFGS and Broyden know of the curvature, for a whole stack on PyTorch's device.

`directions` is given each network's step, change and gradient, and which networks are to update, after which they
have made `updates`. It returns -H gradient.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pinnsweep.config.sizes import UPDATED_COLUMNS
from pinnsweep.engine.device.fusion import fused
from pinnsweep.engine.device.replay import repeated
from pinnsweep.optimizers.ssbroyden import factors
from pinnsweep.problem.evaluate import Library


class Inverses:
    """Broyden's matrices, whole. The formula is in `ssbroyden`."""

    def __init__(self, memory: Any, size: int, device: torch.device) -> None:
        """`memory` is an earlier `held`, or else the empty triangles that a stage starts with."""
        empty = partial(torch.zeros, len(memory), size, size, dtype=torch.float64)
        self.held = torch.as_tensor(memory, device=device) if memory.ndim == 3 else empty(device=device)

    def directions(
        self, folded: np.ndarray, updating: np.ndarray, updates: np.ndarray, curvatures: np.ndarray
    ) -> np.ndarray:
        held, own, (count, _, size) = self.held, np.flatnonzero(updating), folded.shape
        for i in own[updates[own] == 1].tolist():
            held[i].zero_().diagonal().fill_(1)
        products = torch.bmm(held.new_tensor(folded[:, 1:]), held).cpu().numpy()
        (step, change, _), hy = folded[own].swapaxes(0, 1), products[own, 0]
        shrinks, scales, vectors = np.ones(count), np.zeros((count, 3)), np.zeros((count, 3, size))
        with np.errstate(all="ignore"):
            ys, yhy = np.vecdot(change, step), np.vecdot(change, hy)
            tau, phi = np.reshape([factors(b, h, size) for b, h in zip(curvatures[own] / ys, yhy / ys)], (-1, 2)).T
            shrinks[own], scales[own] = 1 / tau, np.column_stack([-1 / (yhy * tau), phi * yhy / tau, 1 / ys])
            vectors[own] = np.stack([hy, step / ys[:, None] - hy / yhy[:, None], step], 1)
            shares = scales * np.vecdot(vectors, folded[:, 2:])
            directions = -shrinks[:, None] * products[:, 1] - (shares[:, None] @ vectors)[:, 0]
        numbers, on = held.new_tensor(np.column_stack([shrinks, scales]))[..., None, None], held.new_tensor(vectors)
        for matrices, across in zip(*(each.split(UPDATED_COLUMNS, 3) for each in (held[:, None], on[:, :, None]))):
            fused(_updated, None, [matrices, numbers, on[..., None], across], [matrices])
        return directions


def _updated(library: Library, _: None, *given: list[Any]) -> list[list[Any]]:
    """Symmetric to the last bit: updates would not correct a skew part, and scaling would let it grow."""
    (matrix,), (shrink, *scales), down, across = given
    return [[sum((scale * (a * b) for scale, a, b in zip(scales, down, across)), shrink * matrix)]]


class Pairs:
    """L-BFGS's, laid out as in `lbfgs`."""

    def __init__(self, memory: Any, size: int, device: torch.device) -> None:
        self.held = held = torch.as_tensor(memory, device=device)
        self._folded, self._counters = (
            held.new_zeros(len(held), 3, size),
            held.new_zeros(2, len(held), dtype=torch.int64),
        )
        pairs = held.unflatten(1, (-1, 2 * size + 2))[..., : 2 * size].unflatten(2, (2, size))
        self._runs = repeated(partial(_two_loops, pairs, self._folded, *self._counters), device)

    def directions(self, folded: np.ndarray, updating: np.ndarray, updates: np.ndarray, _: np.ndarray) -> np.ndarray:
        self._folded.copy_(torch.from_numpy(folded))
        self._counters.copy_(torch.from_numpy(np.stack([updating, updates])))
        return next(self._runs).cpu().numpy()


def _two_loops(pairs: Tensor, folded: Tensor, updating: Tensor, updates: Tensor) -> Tensor:
    """Each loop of the recursion is a triangular system in the products of steps and changes."""
    (count, most), gradient = pairs.shape[:2], folded[:, 2, :, None]
    networks, numbers = torch.arange(count, device=pairs.device), torch.arange(most, device=pairs.device)
    latest = networks, (updates - 1) % most
    pairs[latest] = torch.where(updating[:, None, None] > 0, folded[:, :2], pairs[latest])
    steps, changes = pairs.unbind(2)
    by_age, by_place = ((numbers + sign * updates[:, None])[..., None] % most for sign in (1, -1))
    is_used = (numbers >= most - updates[:, None])[..., None]
    products = (steps @ changes.mT).take_along_dim(by_age, 1).take_along_dim(by_age.mT, 2)
    upper = torch.where(is_used & is_used.mT, products, (numbers == numbers[:, None]).double())

    def against(vectors: Tensor, vector: Tensor) -> Tensor:
        return torch.where(is_used, (vectors @ vector).gather(1, by_age), 0)

    first = torch.linalg.solve_triangular(upper, against(steps, gradient), upper=True)
    scale = upper[:, -1:, -1:] / changes[latest].square().sum(1)[:, None, None]
    middle = scale * (gradient - changes.mT @ first.gather(1, by_place))
    wanted = upper.diagonal(0, 1, 2)[..., None] * first - against(changes, middle)
    second = torch.linalg.solve_triangular(upper.mT, wanted, upper=False)
    return -(middle + steps.mT @ second.gather(1, by_place))[..., 0]
