"""Trains a stack of seeds through each load and stage, in slices between which it can be saved.

Where the sampler moves its points, a stage runs in rounds, each on new points. The losses of
different rounds cannot be compared, so a separate, finer sample judges each round's result.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import make_engine
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.loss import Loss, Points, Sample
from pinnsweep.objective.network import initial_weights, layers
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.state import (
    DIVERGED,
    MAX_STEPS,
    RUNNING,
    STOP_REASONS,
    HISTORY,
    State,
    history_stride,
)

MOVING_SAMPLERS = ("shifted", "adaptive")
ROUND_STEPS = {"adam": 500, "lbfgs": 500, "ssbroyden": 500, "lm": 25}
ADAM_DRAWS = 16
"""Under `shifted`, how many rules the steps of one round of Adam take in turn."""
JUDGE_FACTOR = 8
RUNAWAY = 1e4
"""A run has diverged when it ends with this many times the loss of its untrained network."""
SLICE_SECONDS = 0.5
_WEIGHTS, _POINTS, _JUDGE = range(3)  # A seed's random streams.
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
        self,
        loss: Loss,
        loads: Sequence[float],
        settings: Settings,
        seeds: Sequence[int],
        state: State | None = None,
    ) -> None:
        self.loss, self.loads, self.settings, self.seeds = loss, loads, settings, seeds
        self.moving = settings.sampler in MOVING_SAMPLERS
        self._fixed: tuple[int, Engine] | None = None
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

    def finish(self) -> list[Trained]:
        for _ in self.slices():
            pass
        state, results = self.state, []
        strides = np.array([history_stride(stage) for stage in self.settings.stages] * len(self.loads))
        for i in range(len(self.seeds)):
            steps, losses = state["steps"][i].ravel(), state["history"][i].reshape(-1, HISTORY)
            marks = (np.cumsum(steps) - steps)[:, None] + strides[:, None] * np.arange(HISTORY)
            history = np.column_stack([marks.ravel(), losses.ravel()])[~np.isnan(losses.ravel())]
            history = np.vstack([history, [steps.sum(), state["loss"][i]]])
            reason, seconds = STOP_REASONS[state["stop"][i]], float(state["seconds"][i])
            results.append(
                Trained(state["trained"][i], state["losses"][i], history, reason, int(steps.sum()), seconds)
            )
        return results

    def _initial_state(self) -> State:
        settings, count = self.settings, len(self.seeds)
        streams = [np.random.default_rng([seed, _WEIGHTS]) for seed in self.seeds]
        weights = np.stack(
            [initial_weights(settings.architecture, settings.init, self.loss.wavenumbers, r) for r in streams]
        )
        judge, first = self._judge(0), np.empty(count)
        for i, own in enumerate(weights):
            # A network that starts outside the loss's domain (J < 0, say) is drawn towards zero.
            for _ in range(20):
                first[i] = judge.loss(i, own)
                if np.isfinite(first[i]):
                    break
                for array in layers(settings.architecture, own)[-1]:
                    array /= 2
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

    def _stage(self, load: int, index: int) -> Iterator[None]:
        state, stage = self.state, self.settings.stages[index]
        method, judge = optimizer(stage.method), self._judge(load)
        own = {name.removeprefix(_OWN): array for name, array in state.items() if name.startswith(_OWN)}
        if not own:
            own = method.start(stage, state["weights"])
            own["stop"][state["stop"] == DIVERGED] = DIVERGED
            state["loss"][:] = [judge.loss(i, weights) for i, weights in enumerate(state["weights"])]
            state["anchor"][:] = state["weights"]
            state |= {_OWN + name: array for name, array in own.items()}
        length = ROUND_STEPS[stage.method] if self.moving else stage.steps
        done, size = int(state["position"][1]), 10 if stage.method == "lm" else 100
        engine = None
        while done < stage.steps and (own["stop"] == RUNNING).any():
            engine = engine or (self._round_engine(load, index, done // length) if self.moving else judge)
            end = min(stage.steps, (done // length + 1) * length)
            started, done = time.perf_counter(), min(end, done + size)
            method.advance(engine, stage, own, done)
            size = int(np.clip(size * SLICE_SECONDS / (time.perf_counter() - started), 1, 30 * size))
            if done == end or not (own["stop"] == RUNNING).any():
                self._judge_round(
                    judge, stage, own, last=done == stage.steps or not (own["stop"] == RUNNING).any()
                )
                engine = None
            state["position"][1] = done
            yield
        state["stop"][:] = np.where(own["stop"] == RUNNING, MAX_STEPS, own["stop"])
        state["steps"][:, load, index], state["history"][:, load, index] = own["steps"], own["history"]
        for name in own:
            del state[_OWN + name]

    def _judge_round(self, judge: Engine, stage: Stage, own: State, last: bool) -> None:
        state, method = self.state, optimizer(stage.method)
        energy = any(form.energy for form in self.loss.forms)
        for i, current in enumerate(own["weights"]):
            loss = judge.loss(i, current)
            candidates = [(loss, current)]
            if "best" in own and not self.moving:
                candidates.append((own["best_loss"][i], own["best"][i]))
            for value, weights in candidates:
                if np.isfinite(value) and not value >= state["loss"][i]:
                    state["loss"][i], state["weights"][i] = value, weights
            if last and not energy and loss > RUNAWAY * state["first_loss"][i] > 0 and len(self.loads) == 1:
                own["stop"][i] = DIVERGED
            elif energy and self.moving and stage.method != "adam":
                # A descent method soon learns to cheat a fixed rule; such a round is taken back.
                current[:] = state["weights"][i]
        state["anchor"][:] = own["weights"]
        method.points_changed(own)

    def _engine(self, samples: list[Sample]) -> Engine:
        return make_engine(self.settings, self.loss.forms, samples)

    def _judge(self, load: int) -> Engine:
        """The engine whose loss picks the best weights. With fixed points it also trains."""
        if self._fixed is None or self._fixed[0] != load:
            stream, factor = (_JUDGE, JUDGE_FACTOR) if self.moving else (_POINTS, 1)
            sampler, count = self.settings.sampler, factor * self.settings.points
            streams = [np.random.default_rng([seed, stream]) for seed in self.seeds]
            self._fixed = (
                load,
                self._engine([self.loss.sample(sampler, count, self.loads[load], r) for r in streams]),
            )
        return self._fixed[1]

    def _round_engine(self, load: int, index: int, number: int) -> Engine:
        settings, samples = self.settings, []
        adaptive = settings.sampler == "adaptive"
        draws = ADAM_DRAWS if settings.stages[index].method == "adam" and not adaptive else 1
        for seed, anchor in zip(self.seeds, self.state["anchor"]):
            random = np.random.default_rng([seed, _POINTS, load, index, number])
            residuals = self._residuals(anchor) if adaptive else None
            samples.append(
                self.loss.sample(
                    settings.sampler, settings.points, self.loads[load], random, draws, residuals
                )
            )
        return self._engine(samples)

    def _residuals(self, weights: np.ndarray) -> Callable[[Points], np.ndarray]:
        def residuals(points: Points) -> np.ndarray:
            values = make_engine(self.settings, self.loss.forms[:1], [[points]]).values(0, weights)
            return np.abs(values).sum(axis=0)

        return residuals
