"""Levenberg-Marquardt, which on an energy is a damped Gauss-Newton method.

The loss is modelled as loss + 2 g.d + d.H d, and each step solves (H + damping I) d = -g. For a sum
of squares H = J^T J and g = J^T r; with fewer residuals than parameters, the same step comes from
the smaller system d = -J^T (J J^T + damping I)^-1 r. The damping follows Nielsen's rule.

A network's loss lies in curved valleys, along which straight steps crawl. So each step is bent by
its geodesic acceleration (Transtrum and Sethna), which costs one more evaluation and no factoring.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.engine.interface import TILE_ENTRIES, Engine, Tile
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, STALLED, State, common_state, history_stride

PROBE, MOST_BEND = 0.1, 0.75
MOST_TRIES = 14
FIRST_DAMPING, LEAST_DAMPING = 1e-3, 1e-17
"""Relative to the matrix's largest entry. Less would be lost in its rounding."""


class _Model:
    """The quadratic model at `weights`."""

    def __init__(self, engine: Engine, network: int, weights: np.ndarray) -> None:
        self.engine, self.network, self.weights, self.algebra = engine, network, weights, engine.algebra
        self.in_residual_space = engine.rows < len(weights) and not any(form.energy for form in engine.forms)
        self.kept = list(self._tiles(None)) if engine.rows * len(weights) <= TILE_ENTRIES else None
        self.matrix: Any = None
        gradient: Any = 0
        if self.in_residual_space:
            pieces = [(tile.left + 0, tile.values) for tile in self._tiles(self.kept)]
            self.jacobian, self.target = (self.algebra.join(list(arrays)) for arrays in zip(*pieces))
            transposed = self.jacobian.T
            self.matrix, gradient = self.algebra.product(transposed, transposed), self.jacobian @ self.target
        else:
            for tile in self._tiles(self.kept):
                self.matrix = self.algebra.product(tile.left, tile.right, self.matrix)
                self.target = gradient = gradient + tile.left @ tile.values
        self.gradient = self.algebra.to_numpy(gradient)
        self.size = float(abs(self.matrix.diagonal()).max())

    def _tiles(self, kept: list[Tile] | None) -> Iterable[Tile]:
        return kept or self.engine.tiles(self.network, self.weights)

    def step(self, factor: Any, target: Any) -> np.ndarray:
        solution = self.algebra.solve(factor, target)
        return -self.algebra.to_numpy(self.jacobian @ solution if self.in_residual_space else solution)

    def correction(self, factor: Any, step: np.ndarray) -> np.ndarray:
        """The step that cancels what the linearisation misses along `step`."""
        short = self.algebra.from_numpy(PROBE * step)
        moved = self.engine.tile_values(self.network, self.weights + PROBE * step)
        if self.in_residual_space:
            missed = self.algebra.join(moved) - self.target - short @ self.jacobian
        else:
            pairs = zip(self._tiles(self.kept), moved)
            missed = sum(tile.left @ (values - tile.values - short @ tile.right) for tile, values in pairs)
        return self.step(factor, missed) / PROBE**2


def start(stage: Stage, weights: np.ndarray) -> State:
    return common_state(weights) | {"damping": np.zeros(len(weights)), "loss": np.full(len(weights), np.nan)}


def points_changed(state: State) -> None:
    state["loss"][:] = np.nan


def advance(engine: Engine, stage: Stage, state: State, until: int) -> None:
    stride = history_stride(stage)
    for i, weights in enumerate(state["weights"]):
        steps, stop, loss, damping = (state[name][i].item() for name in ("steps", "stop", "loss", "damping"))
        if stop == RUNNING and math.isnan(loss):
            loss = engine.loss(i, weights)
        with np.errstate(all="ignore"):
            while stop == RUNNING and steps < until:
                if steps % stride == 0:
                    state["history"][i, steps // stride] = loss
                stop, loss, damping = _step(engine, i, weights, loss, damping, stage.tolerance)
                steps += stop == RUNNING
        state["steps"][i], state["stop"][i], state["loss"][i], state["damping"][i] = (steps, stop, loss, damping)


def _step(
    engine: Engine, network: int, weights: np.ndarray, loss: float, damping: float, tolerance: float
) -> tuple[int, float, float]:
    """Move `weights` in place. Returns the stop reason, the loss and the next damping."""
    model = _Model(engine, network, weights)
    slope = 2 * math.sqrt(model.gradient @ model.gradient)
    if not math.isfinite(loss + slope + model.size):
        return DIVERGED, loss, damping
    if slope <= tolerance * abs(loss):
        return CONVERGED, loss, damping
    damping = max(damping or FIRST_DAMPING * (model.size or slope), LEAST_DAMPING * model.size)
    for tries in range(1, MOST_TRIES + 1):
        if (factor := engine.algebra.factor(model.matrix, damping)) is not None:
            step = model.step(factor, model.target)
            bend = model.correction(factor, step)
            trial = weights + step + bend if bend @ bend <= MOST_BEND**2 * (step @ step) else weights + step
            new_loss = engine.loss(network, trial)
            if -math.inf < new_loss < loss:
                gain = (loss - new_loss) / (step @ (damping * step - model.gradient))
                weights[:] = trial
                return RUNNING, new_loss, damping * min(2, max(1 / 3, 1 - (2 * gain - 1) ** 3))
        damping *= 2.0**tries
    return STALLED, loss, 0.0
