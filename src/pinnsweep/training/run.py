"""Trains a stack of seeds through each load and stage, in slices between which it can be saved."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Settings
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights
from pinnsweep.optimizers.state import HISTORY, RUNNING, STOP_REASONS, State, history_stride, on_host
from pinnsweep.records.estimate import Estimate
from pinnsweep.solution.network import Network, TimeWindow
from pinnsweep.solution.sign import upright
from pinnsweep.threads import cpu_seconds
from pinnsweep.training.guided import GuidedPoints
from pinnsweep.training.inference import inferred
from pinnsweep.training.planned import PlannedPoints
from pinnsweep.training.rounds import Rounds, pull_inside
from pinnsweep.training.schedule import WEIGHTS_STREAM
from pinnsweep.training.watched import WatchedPoints


class Trained(NamedTuple):
    windows: tuple[TimeWindow, ...]
    weights: np.ndarray
    """[loads, parameters]"""
    losses: np.ndarray
    history: np.ndarray
    """Rows of step and loss."""
    stop_reason: str
    steps: int
    seconds: float
    estimates: dict[str, Estimate]


def some_seeds(state: State, seeds: slice) -> State:
    """The state from which these go on without the others."""
    return {name: array if name == "position" else array[seeds] for name, array in state.items()}


class Run:
    """`state` is all there is to a run: one made from a copy of it continues to the same bits."""

    def __init__(
        self,
        loss: Loss,
        loads: Sequence[float],
        settings: Settings,
        seeds: Sequence[int],
        state: State | None = None,
        weights: np.ndarray | None = None,
        pilot: Callable[[], Network] | None = None,
    ) -> None:
        """It starts from `weights` [seeds, parameters] or, without them, from random ones."""
        self.loss, self.loads, self.settings, self.seeds = loss, loads, settings, seeds
        is_watched = settings.sampler == "auto" or any(
            stage.effort or (loss.series and stage.method == "lm") for stage in settings.stages
        )
        self._schedule = WatchedPoints if is_watched else PlannedPoints
        self.points = self._schedule(loss, loads, settings, seeds)
        self._guided = GuidedPoints(loss, loads, settings, seeds, pilot) if pilot else None
        self._state = state or self._initial_state(self._random_weights() if weights is None else weights)

    @property
    def state(self) -> State:
        return on_host(self._state)

    def slices(self) -> Iterator[None]:
        """Train, yielding every so often with `state` consistent."""
        state, stages = self._state, self.settings.stages
        # A GPU's work does not show in the process's CPU time.
        clock = time.perf_counter if self.settings.device == "cuda" else cpu_seconds
        while (position := int(state["position"][0])) < len(self.loads) * len(stages):
            load_step, index = divmod(position, len(stages))
            started = clock()
            points = self._guided if stages[index].guided and self._guided else self.points
            if stages[index].held:
                points = self._schedule(self.loss.held, self.loads, self.settings, self.seeds)
            for _ in Rounds(points, state).slices(load_step, index):
                state["seconds"] += (clock() - started) / len(self.seeds)
                yield
                started = clock()
            state["seconds"] += (clock() - started) / len(self.seeds)
            state["trained"][:, load_step], state["losses"][:, load_step] = state["weights"], state["loss"]
            state["position"][:] = position + 1, 0

    def share(self, seconds: Sequence[float]) -> float:
        """Of the work that is done, given the most `seconds` that each stage may take."""
        finished, steps = self._state["position"].tolist()
        load_step, index = divmod(finished, len(seconds))
        stage, work = self.settings.stages[index], min(self._state.get("optimizer.work", [0]))
        within = min(1, max(steps / stage.steps, work * len(self.loads) / seconds[index] if stage.effort else 0))
        return (load_step + (sum(seconds[:index]) + within * seconds[index]) / sum(seconds)) / len(self.loads)

    def warm_up(self) -> None:
        """Import and compile all that training needs, so that the first network's time is like the others'."""
        stages = tuple(stage._replace(steps=1) for stage in self.settings.stages if not stage.guided)
        list(Run(self.loss, self.loads[:1], replace(self.settings, stages=stages), self.seeds[:1]).slices())

    def finish(self) -> list[Trained]:
        for _ in self.slices():
            pass
        state, results, unit = self._state, [], self.loss.unit
        strides = np.array([history_stride(stage) for stage in self.settings.stages] * len(self.loads))
        for i in range(len(self.seeds)):
            steps, losses = state["steps"][i].ravel(), state["history"][i].reshape(-1, HISTORY)
            marks = (np.cumsum(steps) - steps)[:, None] + strides[:, None] * np.arange(HISTORY)
            history = np.column_stack([marks.ravel(), losses.ravel()])[~np.isnan(losses.ravel())]
            history = np.vstack([history, [steps.sum(), state["loss"][i]]]) * [1, unit]
            reason, seconds = STOP_REASONS[state["stop"][i]], float(state["seconds"][i])
            weights, windows = state["trained"][i], (TimeWindow(self.loss.scaling),)
            focus, net = state["focus"][i] if "focus" in state else None, self.settings.architecture
            found, losses = inferred(self.loss, net, weights[-1], focus), state["losses"][i] * unit
            weights = upright(Network(self.loss.problem, net, windows, weights))
            results.append(Trained(windows, weights, losses, history, reason, int(steps.sum()), seconds, found))
        return results

    def _random_weights(self) -> np.ndarray:
        net, init = self.settings.architecture, self.settings.init
        streams = [np.random.default_rng([seed, WEIGHTS_STREAM]) for seed in self.seeds]
        return np.stack([initial_weights(net, init, self.loss.wavenumbers, random) for random in streams])

    def _initial_state(self, weights: np.ndarray) -> State:
        settings, count = self.settings, len(self.seeds)
        first = pull_inside(settings.architecture, self.points.judge(0), weights, list(range(count)))
        shape = count, len(self.loads), len(settings.stages)
        return {
            "position": np.zeros(2, np.int64),  # Stages finished, and steps into the next.
            "weights": weights,  # The best at this load, and their loss.
            "loss": first.copy(),
            "first_loss": first,
            "units": np.ones_like(weights),  # The size that each weight is expected to have.
            "stop": np.full(count, RUNNING, np.int64),
            "seconds": np.zeros(count),
            "trained": np.zeros((*shape[:2], weights.shape[1])),
            "losses": np.zeros(shape[:2]),
            "steps": np.zeros(shape, np.int64),
            "history": np.full((*shape, HISTORY), np.nan),
        }
