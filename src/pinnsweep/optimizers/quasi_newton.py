"""The loop of L-BFGS and self-scaled Broyden.

Its parts are told the loss and gradient at one trial point and answer with the next, so the same code runs compiled
around the kernel, or beside a PyTorch engine that evaluates all networks' trials at once.
"""

import math

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.engine.kernel.parted import OnKernel
from pinnsweep.optimizers import lbfgs, line_search, ssbroyden
from pinnsweep.optimizers.compiled import add_scaled, dot, entry, inner, kernel_loss, set_scaled
from pinnsweep.optimizers.ssbroyden import Basis
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, STALLED, State, common_state, history_stride
from pinnsweep.optimizers.traits import dense_size

TRIAL, GRADIENT, DIRECTION, STEP, CHANGE, VECTORS = range(6)
UPDATES, FRESH = range(2)
"""Counters: updates since the memory was cleared, and whether the trial is the current point."""
NOTHING, DESCEND, UPDATE = range(3)
"""What a trial asks of the memory: a direction at a new gradient, and perhaps an update before that."""
ARRAYS = ("weights", "vectors", "search", "counters", "history")
Options = tuple[bool, Basis, float, int]
"""Whether the method is Broyden's, its subspace, the tolerance and the history's stride."""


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
    if not isinstance(engine, OnKernel):
        from pinnsweep.optimizers.quasi_newton_device import run_on_device

        run_on_device(engine, state, until, options)
        return
    steps, stop = state["steps"], state["stop"]
    for i, memory in enumerate(state["memory"]):
        arrays = tuple(state[name][i] for name in ARRAYS)
        while stop[i] == RUNNING and steps[i] < until:
            if isinstance(engine, KernelEngine):
                source = engine.loss_address, engine.tables_address(i), 0.0, np.empty(parameters)
            else:
                source = 0, 0, *engine.loss_and_gradient(i, state["vectors"][i, TRIAL])
            steps[i], stop[i] = _run(*source, arrays, memory, steps[i], until, options)


@entry
def _run(
    kernel: int, tables: int, loss: float, gradient: np.ndarray, arrays: tuple[np.ndarray, ...], memory: np.ndarray,
    steps: int, until: int, options: Options,
) -> tuple[int, int]:  # fmt: skip
    """Without a kernel, it takes only the trial whose `loss` and `gradient` it is given."""
    _, vectors, search, counters, _ = arrays
    dense, basis, _, _ = options
    step, change, direction, stop = vectors[STEP], vectors[CHANGE], vectors[DIRECTION], RUNNING
    while steps < until and stop == RUNNING:
        if kernel:
            loss = kernel_loss(kernel, tables, vectors[TRIAL], gradient, 0)
        steps, stop, verdict, wanted = judge_trial(loss, gradient, arrays, steps, options)
        updates = counters[UPDATES]
        if dense and wanted == UPDATE:
            ssbroyden.update(memory, basis, updates - 1, step, change, gradient, direction, curvature(search))
        elif dense and wanted == DESCEND:
            ssbroyden.descend(memory, basis, gradient, direction)
        elif wanted != NOTHING:
            if wanted == UPDATE:
                lbfgs.remember(memory, updates - 1, step, change)
            lbfgs.descend(memory, updates, gradient, direction)
        if stop == RUNNING:
            next_trial(arrays, verdict)
        if not kernel:
            break
    return steps, stop


@inner
def judge_trial(
    loss: float, gradient: np.ndarray, arrays: tuple[np.ndarray, ...], steps: int, options: Options
) -> tuple[int, int, int, int]:
    """Returns the steps, the stop reason, the line search's verdict, and what is wanted of the memory."""
    weights, vectors, search, counters, history = arrays
    dense, basis, tolerance, stride = options
    if dense:
        ssbroyden.project(basis, gradient)
    verdict, wanted, stop = line_search.ACCEPT, NOTHING, RUNNING
    if counters[FRESH]:
        if not math.isfinite(loss + dot(gradient, gradient)):
            return steps, DIVERGED, verdict, wanted
        counters[FRESH] = 0
        if counters[UPDATES]:  # The curvature learnt on the old points still holds, roughly, on the new ones.
            wanted = DESCEND
    else:
        verdict = line_search.judge(search, loss, dot(gradient, vectors[DIRECTION]))
        if verdict == line_search.ACCEPT:
            wanted = _accept(weights, vectors, search, counters, gradient)
            steps += 1
    if verdict == line_search.ACCEPT:
        set_scaled(vectors[GRADIENT], 1.0, gradient)
        search[line_search.LOSS] = loss
        if steps % stride == 0 and steps // stride < len(history):
            history[steps // stride] = loss
        # Relative to the loss, so that a small loss alone never ends the run.
        if np.sqrt(dot(gradient, gradient)) <= tolerance * abs(loss):
            stop = CONVERGED
    elif verdict == line_search.FAIL:
        if counters[UPDATES] == 0:
            stop = STALLED
        counters[UPDATES] = 0
    return steps, stop, verdict, wanted


@inner
def curvature(search: np.ndarray) -> float:
    """s H^-1 s, for the step s that was just accepted."""
    return -search[line_search.STEP] * search[line_search.STEP] * search[line_search.SLOPE]


@inner
def next_trial(arrays: tuple[np.ndarray, ...], verdict: int) -> None:
    weights, vectors, search, counters, _ = arrays
    if verdict != line_search.CONTINUE:
        _begin_search(vectors, search, counters)
    set_scaled(vectors[TRIAL], 1.0, weights)
    add_scaled(vectors[TRIAL], search[line_search.STEP], vectors[DIRECTION])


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
    weights: np.ndarray, vectors: np.ndarray, search: np.ndarray, counters: np.ndarray, gradient: np.ndarray
) -> int:
    step, change = vectors[STEP], vectors[CHANGE]
    set_scaled(weights, 1.0, vectors[TRIAL])
    set_scaled(step, search[line_search.STEP], vectors[DIRECTION])
    set_scaled(change, 1.0, gradient)
    add_scaled(change, -1.0, vectors[GRADIENT])
    if not dot(step, change) > 0:
        counters[UPDATES] = 0
        return NOTHING
    counters[UPDATES] += 1
    return UPDATE
