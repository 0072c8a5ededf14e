"""The loop of L-BFGS and self-scaled Broyden.

It is told the loss and gradient at one trial point and answers with the next, so the same code runs
compiled around the kernel, or beside a PyTorch engine that evaluates all networks' trials at once.
"""

import math

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.optimizers import lbfgs, line_search, ssbroyden
from pinnsweep.optimizers.compiled import add_scaled, dot, entry, inner, kernel_loss, set_scaled
from pinnsweep.optimizers.ssbroyden import Basis
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, STALLED, State, common_state, history_stride
from pinnsweep.optimizers.traits import dense_size

TRIAL, GRADIENT, DIRECTION, STEP, CHANGE, VECTORS = range(6)
UPDATES, FRESH = range(2)
"""Counters: updates since the memory was cleared, and whether the trial is the current point."""
_ARRAYS = ("weights", "vectors", "memory", "search", "counters", "history")


def start(stage: Stage, weights: np.ndarray) -> State:
    count, parameters = weights.shape
    dense = stage.method == "ssbroyden"
    dimensions = dense_size(stage, parameters)
    size = ssbroyden.memory_size(dimensions) if dense else lbfgs.memory_size(parameters, stage.memory)
    state = common_state(weights) | {
        "vectors": np.zeros((count, VECTORS, parameters)),
        "memory": np.zeros((count, size)),
        "search": np.zeros((count, line_search.SIZE)),
        "counters": np.zeros((count, 2), np.int64),
    }
    points_changed(state)
    return state


def points_changed(state: State) -> None:
    state["vectors"][:, TRIAL] = state["weights"]
    state["counters"][:, FRESH] = 1


def advance(engine: Engine, stage: Stage, state: State, until: int) -> None:
    parameters = state["weights"].shape[1]
    basis = ssbroyden.basis(parameters, dense_size(stage, parameters), engine.architecture.unknowns)
    options = stage.method == "ssbroyden", basis, float(stage.tolerance), history_stride(stage)
    while len(active := np.flatnonzero((state["stop"] == RUNNING) & (state["steps"] < until)).tolist()):
        if isinstance(engine, KernelEngine):
            sources = [(engine.loss_address, engine.tables_address(i), 0.0, np.empty(parameters)) for i in active]
        else:
            losses, gradients = engine.gradient(state["vectors"][:, TRIAL])
            sources = [(0, 0, float(losses[i]), gradients[i]) for i in active]
        for i, source in zip(active, sources):
            arrays = tuple(state[name][i] for name in _ARRAYS)
            state["steps"][i], state["stop"][i] = _run(*source, arrays, state["steps"][i], until, *options)


@entry
def _run(
    kernel: int, tables: int, loss: float, gradient: np.ndarray, arrays: tuple[np.ndarray, ...],
    steps: int, until: int, dense: bool, basis: Basis, tolerance: float, stride: int,
) -> tuple[int, int]:  # fmt: skip
    """Loop around the kernel or, without one, take the single evaluation that is given."""
    weights, vectors, memory, search, counters, history = arrays
    while True:
        if kernel:
            loss = kernel_loss(kernel, tables, vectors[TRIAL], gradient, 0)
        if dense:
            ssbroyden.project(basis, gradient)
        if counters[FRESH]:
            if not math.isfinite(loss + dot(gradient, gradient)):
                return steps, DIVERGED
            counters[FRESH] = 0
            verdict = line_search.ACCEPT
            _direction_on_new_points(vectors, memory, counters, gradient, dense, basis)
        else:
            verdict = line_search.judge(search, loss, dot(gradient, vectors[DIRECTION]))
            if verdict == line_search.ACCEPT:
                _accept(weights, vectors, memory, search, counters, gradient, dense, basis)
                steps += 1
        if verdict == line_search.ACCEPT:
            set_scaled(vectors[GRADIENT], 1.0, gradient)
            search[line_search.LOSS] = loss
            if steps % stride == 0 and steps // stride < len(history):
                history[steps // stride] = loss
            # Relative to the loss, so that a small loss alone never ends the run.
            if np.sqrt(dot(gradient, gradient)) <= tolerance * abs(loss):
                return steps, CONVERGED
        elif verdict == line_search.FAIL:
            if counters[UPDATES] == 0:
                return steps, STALLED
            counters[UPDATES] = 0
        if verdict != line_search.CONTINUE:
            _begin_search(vectors, search, counters)
        set_scaled(vectors[TRIAL], 1.0, weights)
        add_scaled(vectors[TRIAL], search[line_search.STEP], vectors[DIRECTION])
        if steps >= until or not kernel:
            return steps, RUNNING


@inner
def _begin_search(vectors: np.ndarray, search: np.ndarray, counters: np.ndarray) -> None:
    gradient, direction, loss = vectors[GRADIENT], vectors[DIRECTION], search[line_search.LOSS]
    slope = dot(gradient, direction)
    if counters[UPDATES] and slope < 0:
        line_search.begin(search, 1.0, loss, slope)
    else:
        counters[UPDATES] = 0
        set_scaled(direction, -1.0, gradient)
        square = dot(gradient, gradient)
        line_search.begin(search, 0.1 / np.sqrt(square), loss, -square)


@inner
def _accept(
    weights: np.ndarray, vectors: np.ndarray, memory: np.ndarray, search: np.ndarray,
    counters: np.ndarray, gradient: np.ndarray, dense: bool, basis: Basis,
) -> None:  # fmt: skip
    step, change, direction, length = (vectors[STEP], vectors[CHANGE], vectors[DIRECTION], search[line_search.STEP])
    set_scaled(weights, 1.0, vectors[TRIAL])
    set_scaled(step, length, direction)
    set_scaled(change, 1.0, gradient)
    add_scaled(change, -1.0, vectors[GRADIENT])
    if not dot(step, change) > 0:
        counters[UPDATES] = 0
        return
    if dense:
        curvature = -length * length * search[line_search.SLOPE]
        ssbroyden.update(memory, basis, counters[UPDATES], step, change, gradient, direction, curvature)
    else:
        lbfgs.remember(memory, counters[UPDATES], step, change)
        lbfgs.descend(memory, counters[UPDATES] + 1, gradient, direction)
    counters[UPDATES] += 1


@inner
def _direction_on_new_points(
    vectors: np.ndarray, memory: np.ndarray, counters: np.ndarray, gradient: np.ndarray, dense: bool, basis: Basis
) -> None:
    """The curvature learnt on the old points still holds, roughly, on the new ones."""
    if counters[UPDATES] and dense:
        ssbroyden.descend(memory, basis, gradient, vectors[DIRECTION])
    elif counters[UPDATES]:
        lbfgs.descend(memory, counters[UPDATES], gradient, vectors[DIRECTION])
