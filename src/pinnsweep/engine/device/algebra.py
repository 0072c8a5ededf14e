"""Dense linear algebra on PyTorch's device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

SHIFT = 1e-14
"""Of a Gram matrix's trace. It outweighs that matrix's rounding."""


def damped_factors(matrices: Tensor, dampings: Tensor) -> tuple[Tensor, Tensor]:
    """Each upper triangular R with R^T R = matrix + damping I, and whether there is none."""
    damped = matrices.clone()
    damped.diagonal(0, -2, -1).add_(dampings[..., None])
    lower, failed = torch.linalg.cholesky_ex(damped)
    return lower.mT, failed > 0


def exact_factors(jacobians: Tensor, dampings: Tensor) -> tuple[Tensor, Tensor]:
    """Likewise for J^T J, with a damping that its rounding would hide.

    A GPU reflects one matrix at a time. So this is a QR factorisation by shifted Cholesky steps (Fukaya and others,
    2020): each divides J by a factor that takes some six digits from its condition, and the last needs no shift.
    """
    roots = torch.diag_embed(dampings.sqrt()[:, None].expand(-1, jacobians.shape[2]))
    rest, steps = torch.cat([jacobians, roots], 1), []
    for shift in (SHIFT, SHIFT, 0):
        gram = rest.mT @ rest
        steps.append(damped_factors(gram, shift * gram.diagonal(0, 1, 2).sum(1)))
        if shift:
            torch.linalg.solve_triangular(steps[-1][0], rest, upper=True, left=False, out=rest)
    (first, second, third), fails = zip(*steps)
    return third @ (second @ first), torch.stack(fails).any(0)


def solved(uppers: Tensor, vectors: Tensor) -> Tensor:
    half = torch.linalg.solve_triangular(uppers.mT, vectors[..., None], upper=False)
    return torch.linalg.solve_triangular(uppers, half, upper=True)[..., 0]


class TorchAlgebra:
    """For one network."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def product(self, left: Tensor, right: Tensor, total: Any = None) -> Tensor:
        return left @ right.T if total is None else total.addmm_(left, right.T)

    def times(self, left: Tensor, values: Tensor) -> Tensor:
        return left @ values

    def diagonal(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.linalg.vecdot(left, right)

    def factor(self, matrix: Tensor, damping: float) -> Tensor | None:
        factor, failed = damped_factors(matrix, matrix.new_tensor(damping))
        return None if failed else factor

    def split(self, left: Tensor, chosen: np.ndarray, overwrite: bool) -> tuple[Tensor, Tensor]:
        basis = torch.linalg.qr(left[self.from_numpy(chosen)].T).Q
        part = left @ basis
        return part, (left.addmm_ if overwrite else left.addmm)(part, basis.T, alpha=-1)

    def extended(self, factor: Tensor, parts: list[Tensor]) -> Tensor:
        return torch.linalg.qr(torch.cat([factor, *(each.T for each in parts)]), mode="r").R

    def solve(self, factor: Tensor, vector: Tensor) -> Tensor:
        return solved(factor, vector)

    def empty(self, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(shape, dtype=torch.float64, device=self.device)

    def from_numpy(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def to_numpy(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()
