"""The functions that formulas call, on tensors."""

from collections.abc import Callable
from typing import Any

import torch


def torch_function(name: str) -> Callable[..., Any]:
    return _OWN.get(name) or getattr(torch, name)


def _atan2(y: Any, x: Any) -> torch.Tensor:
    """Unlike `pow`, torch's takes no plain number."""
    zero = torch.zeros_like(x if isinstance(y, float) else y)
    return torch.atan2(y + zero, x + zero)


def _where(condition: torch.Tensor, then: Any, otherwise: Any) -> torch.Tensor:
    if isinstance(then, float) and isinstance(otherwise, float):  # Two numbers would give float32.
        then = torch.full_like(condition, then, dtype=torch.float64)
    return torch.where(condition, then, otherwise)


_OWN: dict[str, Callable[..., Any]] = {
    "step": lambda x: (x > 0).to(x.dtype),
    "where": _where,
    "atan2": _atan2,
    "across": lambda x: x.sum(-1, keepdim=True),
}
