"""Trains a stack of seeds through each load and stage, in slices between which it can be saved.

Where the sampler moves its points, a stage runs in rounds, each on new points. The losses of
different rounds cannot be compared, so a separate, finer sample judges each round's result.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights, layers
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.state import DIVERGED, HISTORY, MAX_STEPS, RUNNING, STOP_REASONS, State, history_stride
from pinnsweep.training.points import WEIGHTS_STREAM, PointSchedule

RUNAWAY = 1e4
"""A run has diverged when it ends with this many times the loss of its untrained network, on its own points too,"""
LEARNT = 1e-2
"""unless on the way it had come down to this share of that loss."""
IMPERFECTION = 1e-3
SLICE_SECONDS = 0.5
_OWN = "optimizer."


class Trained(NamedTuple):
    weights: np.ndarray
    """[loads, parameters]"""
    losses: np.ndarray
    history: np.ndarray
    """Rows of step and loss."""
    stop_reason: str
    steps: int
    seconds: float


class Run:
    """`state` is all there is to a run: one made from a copy of it continues to the same bits."""

    def __init__(
        self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int], state: State | None = None
    ) -> None:
        self.loss, self.loads, self.settings, self.seeds = loss, loads, settings, seeds
        self.points = PointSchedule(loss, loads, settings, seeds)
        self.state = state or self._initial_state()

    def slices(self) -> Iterator[None]:
        """Train, yielding every so often with `state` consistent."""
        state, stages = self.state, self.settings.stages
        # A GPU's work does not show in the process's CPU time.
        clock = time.perf_counter if self.settings.device == "cuda" else time.thread_time
        while (position := int(state["position"][0])) < len(self.loads) * len(stages):
            load, index = divmod(position, len(stages))
            started = clock()
            for _ in self._stage(load, index):
                state["seconds"] += (clock() - started) / len(self.seeds)
                yield
                started = clock()
            state["seconds"] += (clock() - started) / len(self.seeds)
            state["trained"][:, load], state["losses"][:, load] = state["weights"], state["loss"]
            state["position"][:] = position + 1, 0

    def warm_up(self) -> None:
        """Import and compile all that training needs, so that the first network's time is like the others'."""
        brief = replace(self.settings, stages=tuple(stage._replace(steps=1) for stage in self.settings.stages))
        Run(self.loss, self.loads[:1], brief, self.seeds[:1]).finish()

    def finish(self) -> list[Trained]:
        for _ in self.slices():
            pass
        state, results, unit = self.state, [], self.loss.unit
        strides = np.array([history_stride(stage) for stage in self.settings.stages] * len(self.loads))
        for i in range(len(self.seeds)):
            steps, losses = state["steps"][i].ravel(), state["history"][i].reshape(-1, HISTORY)
            marks = (np.cumsum(steps) - steps)[:, None] + strides[:, None] * np.arange(HISTORY)
            history = np.column_stack([marks.ravel(), losses.ravel()])[~np.isnan(losses.ravel())]
            history = np.vstack([history, [steps.sum(), state["loss"][i]]]) * [1, unit]
            reason, seconds = STOP_REASONS[state["stop"][i]], float(state["seconds"][i])
            results.append(
                Trained(state["trained"][i], state["losses"][i] * unit, history, reason, int(steps.sum()), seconds)
            )
        return results

    def _initial_state(self) -> State:
        settings, count = self.settings, len(self.seeds)
        streams = [np.random.default_rng([seed, WEIGHTS_STREAM]) for seed in self.seeds]
        weights = np.stack(
            [initial_weights(settings.architecture, settings.init, self.loss.wavenumbers, r) for r in streams]
        )
        first = self._pulled_inside(self.points.judge(0), weights)
        shape = count, len(self.loads), len(settings.stages)
        return {
            "position": np.zeros(2, np.int64),  # Stages finished, and steps into the next.
            "weights": weights,  # The best at this load, and their loss.
            "loss": first.copy(),
            "first_loss": first,
            "anchor": weights.copy(),  # The weights that this round's adaptive points follow.
            "stop": np.full(count, RUNNING, np.int64),
            "seconds": np.zeros(count),
            "trained": np.zeros((*shape[:2], weights.shape[1])),
            "losses": np.zeros(shape[:2]),
            "steps": np.zeros(shape, np.int64),
            "history": np.full((*shape, HISTORY), np.nan),
        }

    def _pulled_inside(self, engine: Engine, stack: np.ndarray) -> np.ndarray:
        """Draw each network that lies outside the loss's domain (J < 0, say) towards zero. Returns the losses."""
        losses = np.empty(len(stack))
        for i, weights in enumerate(stack):
            for _ in range(20):
                losses[i] = engine.loss(i, weights)
                if np.isfinite(losses[i]):
                    break
                for array in layers(self.settings.architecture, weights)[-1]:
                    array /= 2
        return losses

    def _stage(self, load: int, index: int) -> Iterator[None]:
        state, stage = self.state, self.settings.stages[index]
        method, judge = optimizer(stage.method), self.points.judge(load)
        own = {name.removeprefix(_OWN): array for name, array in state.items() if name.startswith(_OWN)}
        if not own:
            own = method.start(stage, state["weights"] + self._imperfection(load, index))
            own["stop"][state["stop"] == DIVERGED] = DIVERGED
            state["loss"][:] = [judge.loss(i, weights) for i, weights in enumerate(state["weights"])]
            state["anchor"][:] = state["weights"]
            state |= {_OWN + name: array for name, array in own.items()}
        length, engine = self.points.round_length(stage), None
        done, size = int(state["position"][1]), 1 if stage.method == "lm" else 10
        while done < stage.steps and (own["stop"] == RUNNING).any():
            engine = engine or self.points.engine(load, index, done // length, state["anchor"])
            if done % length == 0 and stage.method != "adam":  # Adam finds its own way back.
                self._pulled_inside(engine, own["weights"])
                method.points_changed(own)
            end = min(stage.steps, (done // length + 1) * length)
            started, steps = time.perf_counter(), min(end - done, size)
            method.advance(engine, stage, own, done := done + steps)
            size = int(np.clip(steps * SLICE_SECONDS / (time.perf_counter() - started), 1, 100 * size))
            if done == end or not (own["stop"] == RUNNING).any():
                self._end_round(load, stage, own, last=end == stage.steps)
                if end == stage.steps:
                    self._mark_runaways(judge, engine, own)
                done, engine = end, None
                state["anchor"][:] = own["weights"]
                method.points_changed(own)
            state["position"][1] = done
            yield
        state["stop"][:] = np.where(own["stop"] == RUNNING, MAX_STEPS, own["stop"])
        state["steps"][:, load, index], state["history"][:, load, index] = own["steps"], own["history"]
        for name in own:
            del state[_OWN + name]

    def _imperfection(self, load: int, index: int) -> np.ndarray | float:
        """A new load may turn the last minimum into a saddle, which only Adam leaves unaided."""
        if not (self.loss.energy and load and index == 0) or self.settings.stages[0].method == "adam":
            return 0.0
        size = self.settings.architecture.parameters
        return np.stack(
            [np.random.default_rng([seed, WEIGHTS_STREAM, load]).normal(0, IMPERFECTION, size) for seed in self.seeds]
        )

    def _end_round(self, load: int, stage: Stage, own: State, last: bool) -> None:
        """Keep the round's weights where they are the best so far."""
        state, marching, energy = self.state, self.points.marches(stage), self.loss.energy
        judge = self.points.judge(load)
        if marching and not last:
            # Over the whole box a collapsed network may score better, so these rounds are not judged.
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
                    and self.points.judge_resolves(load, i, weights)
                ):
                    state["loss"][i], state["weights"][i] = value, weights
            if energy and self.points.redraws and stage.method != "adam" and state["loss"][i] != loss:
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
