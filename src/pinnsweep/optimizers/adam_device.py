"""Adam's loop on PyTorch's device. Branches are masks, so no step waits for the host."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import torch

from pinnsweep.engine.device.fusion import fused
from pinnsweep.engine.device.replay import repeated
from pinnsweep.optimizers.adam_rule import LEAST_CAUTION, RECOVERY, Rule, rates, update
from pinnsweep.optimizers.state import DIVERGED, HISTORY, RUNNING, State
from pinnsweep.problem.evaluate import Library

_PROGRESS, _MOMENTS = ("best_loss", "caution", "stop", "steps"), ("weights", "mean", "square", "best")


def _judged(library: Library, _: None, *given: list[Any]) -> list[list[Any]]:
    """What a step makes of each network's progress, and what its weights are to do."""
    (loss,), (norm,), rule, (marks,), (history,), (step,), (best_loss,), (caution,), (stop,), (steps,) = given
    where, running, finite = library("where"), stop == RUNNING, library("isfinite")(loss + norm * norm)
    good, bad = running & finite, running & ~finite
    improved, recovered = good & (loss < best_loss), caution * RECOVERY
    new_caution = where(good, where(recovered < 1.0, recovered, 1.0), where(bad, caution / 2, caution))
    return [
        [*rates(step, caution, tuple(rule)), *(where(flag, 1.0, 0.0) for flag in (good, bad, improved))],
        [where(running & (marks == step), loss, history)],
        [step + 1],
        [where(improved, loss, best_loss)],
        [new_caution],
        [where(new_caution < LEAST_CAUTION, DIVERGED, stop)],
        [where(running, steps + 1, steps)],
    ]


def _moved(library: Library, _: None, *given: list[Any]) -> list[list[Any]]:
    (rate, epsilon, *flags), rule, (gradient,), (weight,), (mean,), (square,), (best,) = given
    where, (good, bad, improved) = library("where"), (flag > 0 for flag in flags)
    new_weight, new_mean, new_square = update(weight, mean, square, gradient, rate, epsilon, tuple(rule))
    return [
        [where(good, new_weight, where(bad, best, weight))],
        [where(good, new_mean, where(bad, 0.0, mean))],
        [where(good, new_square, square)],
        [where(improved, weight, best)],
    ]


def device_step(engine: Any, on: dict[str, torch.Tensor], done: int, rule: Rule, stride: int) -> Callable[[], None]:
    """The function that takes every network one step on from `done`, in place."""
    count = len(weights := on["weights"])

    def shared(numbers: Any, *shape: int) -> torch.Tensor:
        return weights.new_tensor(numbers).view(shape).repeat(count, 1, 1, 1)

    schedule, marks = shared(rule, 4, 1, 1), shared(range(0, HISTORY * stride, stride), 1, 1, HISTORY)
    step, orders = shared(done, 1, 1, 1), shared([0] * 5, 5, 1, 1)
    progress = [on["history"][:, None, None], step, *(on[name].view_as(step) for name in _PROGRESS)]
    moments = [on[name][:, None, :, None] for name in _MOMENTS]

    def take() -> None:
        loss, gradient = engine.device_gradient(weights, step[0, 0, 0])
        found = (each[:, None, None, None] for each in (loss, torch.linalg.vector_norm(gradient, dim=1)))
        fused(_judged, None, [*found, schedule, marks, *progress], [orders, *progress])
        fused(_moved, None, [orders, schedule, gradient[:, None, :, None], *moments], moments)

    return take


def run_on_device(engine: Any, state: State, until: int, rule: Rule, stride: int) -> None:
    if not (running := state["stop"] == RUNNING).any():
        return
    done = int(state["steps"][running].max())
    on = {name: engine.tensor(state[name]) for name in ("history", *_PROGRESS, *_MOMENTS)}
    for _ in islice(repeated(device_step(engine, on, done, rule, stride), engine.device), until - done):
        pass
    for name, tensor in on.items():
        state[name][:] = tensor.cpu().numpy()
