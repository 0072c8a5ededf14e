"""Trains one stage at one load, and keeps the best weights.

Where the sampler moves its points, a stage runs in rounds, each on new points. The losses of
different rounds cannot be compared, so a separate, finer sample judges each round's result.
"""

import time
from collections.abc import Iterator

import numpy as np

from pinnsweep.config.settings import Architecture, Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.network import layers
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.state import DIVERGED, MAX_STEPS, RUNNING, State
from pinnsweep.optimizers.traits import TRAITS
from pinnsweep.training.points import WEIGHTS_STREAM, PointSchedule

RUNAWAY = 1e4
"""A run has diverged when it ends with this many times the loss of its untrained network, on its own points too,"""
LEARNT = 1e-2
"""unless on the way it had come down to this share of that loss."""
IMPERFECTION = 1e-3
SLICE_SECONDS = 0.5
_OWN = "optimizer."


def pull_inside(architecture: Architecture, engine: Engine, stack: np.ndarray) -> np.ndarray:
    """Draw each network that lies outside the loss's domain (J < 0, say) towards zero. Returns the losses."""
    losses = np.empty(len(stack))
    for i, weights in enumerate(stack):
        for _ in range(20):
            losses[i] = engine.loss(i, weights)
            if np.isfinite(losses[i]):
                break
            for array in layers(architecture, weights)[-1]:
                array /= 2
    return losses


class Rounds:
    """It keeps nothing of its own: all progress is in the run's `state`."""

    def __init__(self, points: PointSchedule, state: State) -> None:
        self.points, self.state = points, state
        self.loss, self.loads, self.settings, self.seeds = points.loss, points.loads, points.settings, points.seeds

    def slices(self, load_step: int, index: int) -> Iterator[None]:
        """Train stage `index`, yielding every so often with `state` consistent."""
        state, stage = self.state, self.settings.stages[index]
        method, judge = optimizer(stage.method), self.points.judge(load_step)
        own = {name.removeprefix(_OWN): array for name, array in state.items() if name.startswith(_OWN)}
        if not own:
            own = method.start(stage, state["weights"] + self._imperfection(load_step, index))
            own["stop"][state["stop"] == DIVERGED] = DIVERGED
            state["loss"][:] = [judge.loss(i, weights) for i, weights in enumerate(state["weights"])]
            state["anchor"][:] = state["weights"]
            state |= {_OWN + name: array for name, array in own.items()}
        length, engine = self.points.round_length(stage), None
        done, size = int(state["position"][1]), TRAITS[stage.method].first_slice_steps
        while done < stage.steps and (own["stop"] == RUNNING).any():
            engine = engine or self.points.engine(load_step, index, done // length, state["anchor"])
            if done % length == 0 and TRAITS[stage.method].descends:  # Adam finds its own way back.
                pull_inside(self.settings.architecture, engine, own["weights"])
                method.points_changed(own)
            end = min(stage.steps, (done // length + 1) * length)
            started, steps = time.perf_counter(), min(end - done, size)
            method.advance(engine, stage, own, done := done + steps)
            size = int(np.clip(steps * SLICE_SECONDS / (time.perf_counter() - started), 1, 100 * size))
            if done == end or not (own["stop"] == RUNNING).any():
                self._end_round(load_step, stage, own, last=end == stage.steps)
                if end == stage.steps:
                    self._mark_runaways(judge, engine, own)
                done, engine = end, None
                state["anchor"][:] = own["weights"]
                method.points_changed(own)
            state["position"][1] = done
            yield
        state["stop"][:] = np.where(own["stop"] == RUNNING, MAX_STEPS, own["stop"])
        state["steps"][:, load_step, index], state["history"][:, load_step, index] = own["steps"], own["history"]
        for name in own:
            del state[_OWN + name]

    def _imperfection(self, load_step: int, index: int) -> np.ndarray | float:
        """A new load may turn the last minimum into a saddle, which only Adam leaves unaided."""
        if not (self.loss.energy and load_step and index == 0) or not TRAITS[self.settings.stages[0].method].descends:
            return 0.0
        size = self.settings.architecture.parameters
        return np.stack(
            [
                np.random.default_rng([seed, WEIGHTS_STREAM, load_step]).normal(0, IMPERFECTION, size)
                for seed in self.seeds
            ]
        )

    def _end_round(self, load_step: int, stage: Stage, own: State, last: bool) -> None:
        """Keep the round's weights where they are the best so far."""
        state, marching, energy = self.state, self.points.marches(stage), self.loss.energy
        judge = self.points.judge(load_step)
        if marching and not last:
            # Over the whole region a collapsed network may score better, so these rounds are not judged.
            own["stop"][own["stop"] != DIVERGED] = RUNNING
            return
        for i, current in enumerate(own["weights"]):
            loss = judge.loss(i, current)
            candidates = [(loss, current)]
            if "best" in own and not self.points.redraws and not marching:
                candidates.append((own["best_loss"][i], own["best"][i]))
            for value, weights in candidates:
                if (
                    np.isfinite(value)
                    and not value >= state["loss"][i]
                    and self.points.judge_resolves(load_step, i, weights)
                ):
                    state["loss"][i], state["weights"][i] = value, weights
            if energy and self.points.redraws and TRAITS[stage.method].descends and state["loss"][i] != loss:
                # The round only cheated its rule. Take it back, with the curvature that it learnt.
                for name, array in optimizer(stage.method).start(stage, state["weights"][i : i + 1]).items():
                    if name not in ("steps", "stop", "history"):
                        own[name][i] = array[0]

    def _mark_runaways(self, judge: Engine, engine: Engine, own: State) -> None:
        """The judge's loss alone would not do: near a singular corner, it is large for a good network too."""
        if self.loss.energy or len(self.loads) > 1:
            return
        for i, (first, best, weights) in enumerate(zip(self.state["first_loss"], self.state["loss"], own["weights"])):
            if best > LEARNT * first and all(each.loss(i, weights) > RUNAWAY * first > 0 for each in (judge, engine)):
                own["stop"][i] = DIVERGED
