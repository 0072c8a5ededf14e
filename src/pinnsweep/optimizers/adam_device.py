"""Adam's loop on PyTorch's device. No step waits for the host, so on a GPU it replays as a CUDA graph."""

from collections.abc import Callable
from typing import Any

import torch

from pinnsweep.optimizers.adam_rule import LEAST_CAUTION, RECOVERY, rates, update
from pinnsweep.optimizers.state import DIVERGED, HISTORY, RUNNING, State

WARM_UP = 3


def device_step(
    engine: Any, on: dict[str, torch.Tensor], step: torch.Tensor, lr: float, decay: float, stride: int
) -> None:
    """One step of every network, in place. Branches are masks."""
    loss, gradient = engine.device_gradient(on["weights"], step)
    running = on["stop"] == RUNNING
    finite = torch.isfinite(loss + gradient.square().sum(1))
    good, bad = running & finite, running & ~finite
    due = torch.arange(HISTORY, device=step.device) * stride == step
    improved = good & (loss < on["best_loss"])
    rate, epsilon = rates(step.double(), lr, decay)
    weights, mean, square = update(
        on["weights"], on["mean"], on["square"], gradient, rate * on["caution"][:, None], epsilon
    )

    def assign(name: str, where: torch.Tensor, value: Any) -> None:
        on[name].copy_(torch.where(where[:, None] if on[name].ndim > where.ndim else where, value, on[name]))

    assign("history", running[:, None] & due, loss[:, None])
    assign("best_loss", improved, loss)
    assign("best", improved, on["weights"])
    assign("weights", running, torch.where(good[:, None], weights, on["best"]))
    assign("mean", running, torch.where(good[:, None], mean, 0.0))
    assign("square", good, square)
    assign("caution", good, (on["caution"] * RECOVERY).clamp(max=1))
    assign("caution", bad, on["caution"] / 2)
    assign("stop", on["caution"] < LEAST_CAUTION, DIVERGED)
    on["steps"] += running
    step += 1


def run_on_device(engine: Any, state: State, until: int, lr: float, decay: float, stride: int) -> None:
    if not (running := state["stop"] == RUNNING).any():
        return
    done = int(state["steps"][running].max())
    on = {name: torch.tensor(array, device=engine.device) for name, array in state.items()}
    step = torch.tensor([done], device=engine.device)
    _repeat(lambda: device_step(engine, on, step, lr, decay, stride), until - done, engine.device)
    for name, tensor in on.items():
        state[name][:] = tensor.cpu().numpy()


def _repeat(step: Callable[[], None], count: int, device: torch.device) -> None:
    if device.type == "cuda" and count > 2 * WARM_UP:
        # Capture needs a few real steps first, on a stream of their own. It runs nothing itself.
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP):
                step()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph):
            step()
        step, count = graph.replay, count - WARM_UP
    for _ in range(count):
        step()
