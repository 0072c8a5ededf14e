"""Trains one stage at one load, in rounds that each have their own points."""

import time
from collections.abc import Iterator

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.engine import losses_of
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.network import layers
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.state import DIVERGED, MAX_STEPS, RUNNING, State
from pinnsweep.optimizers.traits import TRAITS
from pinnsweep.training.schedule import WEIGHTS_STREAM, JudgedSchedule, Round, Schedule, running

RUNAWAY = 1e4
"""A run has diverged when it ends with this many times the loss of its untrained network, on its own points too,"""
LEARNT = 1e-2
"""unless on the way it had come down to this share of that loss."""
IMPERFECTION = 1e-3
SLICE_SECONDS = 0.5
_OWN = "optimizer."


def pull_inside(architecture: Architecture, engine: Engine, stack: np.ndarray, networks: list[int]) -> np.ndarray:
    """Draw each of these that lies outside the loss's domain (J < 0, say) towards zero. Returns the losses."""
    losses = np.zeros(len(stack))
    for _ in range(20):
        losses[networks] = losses_of(engine, stack, networks)
        if not (networks := np.flatnonzero(~np.isfinite(losses)).tolist()):
            break
        for array in layers(architecture, stack)[-1]:
            array[networks] /= 2
    return losses


class Rounds:
    """It keeps nothing of its own: all progress is in the run's `state`."""

    def __init__(self, points: Schedule, state: State) -> None:
        self.points, self.state = points, state
        self.loss, self.loads, self.settings, self.seeds = points.loss, points.loads, points.settings, points.seeds

    def slices(self, load_step: int, index: int) -> Iterator[None]:
        """Train stage `index`, yielding every so often with `state` consistent."""
        state, stage = self.state, self.settings.stages[index]
        method = optimizer(stage.method)
        own = {name.removeprefix(_OWN): array for name, array in state.items() if name.startswith(_OWN)}
        if not own:
            own = method.start(stage, state["weights"] + self._imperfection(load_step, index))
            own["stop"][state["stop"] == DIVERGED] = DIVERGED
            self.points.start(load_step, stage, state, own)
            own |= {"units": state["units"].copy()} if "units" in own else {}
            # As a round starts: its weights, and which networks take part.
            own |= {"anchor": own["weights"].copy(), "running": own["stop"] == RUNNING}
        length, engine = self.points.round_length(stage), None
        done, size = int(state["position"][1]), TRAITS[stage.method].first_slice_steps
        while done < stage.steps and (own["stop"] == RUNNING).any():
            at = Round(load_step, index, done // length)
            engine = engine or self.points.engine(at, state, own)
            if done % length == 0 and TRAITS[stage.method].descends:  # Adam finds its own way back.
                pull_inside(self.settings.architecture, engine, own["weights"], running(own))
                method.points_changed(own)
            end = min(stage.steps, (done // length + 1) * length)
            started, steps = time.perf_counter(), min(end - done, size)
            method.advance(engine, stage, own, done := done + steps)
            size = int(np.clip(steps * SLICE_SECONDS / (time.perf_counter() - started), 1, 100 * size))
            if done == end or not (own["stop"] == RUNNING).any():
                self.points.end_round(at, engine, state, own, last=end == stage.steps)
                if end == stage.steps and isinstance(self.points, JudgedSchedule):
                    self._mark_runaways(self.points.judge(load_step), engine, own)
                done, engine = end, None
                own["anchor"][:], own["running"][:] = own["weights"], own["stop"] == RUNNING
                method.points_changed(own)
            state["position"][1] = done
            state |= {_OWN + name: array for name, array in own.items()}
            yield
        self.points.end_stage(load_step, state)
        state["stop"][:] = np.where(own["stop"] == RUNNING, MAX_STEPS, own["stop"])
        state["steps"][:, load_step, index], state["history"][:, load_step, index] = own["steps"], own["history"]
        for name in own:
            state.pop(_OWN + name, None)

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

    def _mark_runaways(self, judge: Engine, engine: Engine, own: State) -> None:
        """The judge's loss alone would not do: near a singular corner, it is large for a good network too."""
        if self.loss.energy or len(self.loads) > 1:
            return
        for i in running(own):
            first, best, weights = self.state["first_loss"][i], self.state["loss"][i], own["weights"][i]
            if best > LEARNT * first and all(each.loss(i, weights) > RUNAWAY * first > 0 for each in (judge, engine)):
                own["stop"][i] = DIVERGED
