"""The sampler `auto`: new points in every round, as many as the network needs, and where it needs them.

After a round, the network is surveyed on points that it has never seen. The survey picks the best weights, moves the
next round's points towards the residual, adds points where the network has fitted its own, and paces a march in time.
"""

import math
from collections.abc import Sequence

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import make_engine
from pinnsweep.engine.interface import Engine
from pinnsweep.geometry.focus import refocused, unfocused
from pinnsweep.objective.loss import Drawn, Loss
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, State
from pinnsweep.optimizers.traits import (
    SMALLEST_SUBSPACE,
    TRAITS,
    Workload,
    ample_rows,
    pass_seconds,
    stage_seconds,
    subspace_size,
)
from pinnsweep.training.planned import PlannedPoints
from pinnsweep.training.schedule import JUDGE_STREAM, MARCH_ROUNDS, POINTS_STREAM, JudgedSchedule, Round

SURVEY_FACTOR, SURVEYED = 3, (128, 8192)
"""A survey has so many times a round's points, or the nearest count within these."""
FITTED, GROWTH = 3, 1.3
"""Where the unseen loss is so many times that on a round's own points, the points grow by this factor."""
FIRST_ROWS = 256
"""Of the Jacobian of `lm`."""
CRAMPED = 0.5
"""So it has where a step of `lm` uses more than this share of its subspace, which grows with the rows."""
SOLVED, MARCH_SHARE = 1e-6, 0.6
"""A march moves on at this unseen loss, or else so as to end within this share of the stage."""
TAME = 25
"""The fastest rate in time, times the duration."""
PATIENCE, MOST_GAIN, SLOW_SECONDS = 8, 4, 10
"""A stage has levelled off when so many rounds, and a doubling of its work, have not cut the loss by some factor.
That grows from 1 to the most as the work nears these seconds."""
LEAST_GAIN = 1.2


class WatchedPoints(JudgedSchedule):
    def __init__(self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int]) -> None:
        super().__init__(loss, loads, settings, seeds)
        self._judges: dict[int, Engine] = {}
        # Under another sampler only the surveys are this one's.
        self._planned = None if settings.sampler == "auto" else PlannedPoints(loss, loads, settings, seeds)
        self._rows_per_point = len(loss.forms[0].values)
        self._largest = subspace_size(settings.architecture.parameters)
        # A draw and a survey cost as much as several steps of a small network.
        self._lm_round = 6 if self._largest <= SMALLEST_SUBSPACE else 4 if self._largest <= 2 * SMALLEST_SUBSPACE else 2

    def round_length(self, stage: Stage) -> int:
        tenth = -(-stage.steps // MARCH_ROUNDS)
        if stage.method == "lm":
            return self._lm_round
        return tenth if self.marches(stage) or not TRAITS[stage.method].descends else TRAITS[stage.method].round_steps

    def judge(self, load_step: int) -> Engine:
        if load_step not in self._judges:
            streams = (np.random.default_rng([seed, JUDGE_STREAM]) for seed in self.seeds)
            count, focus = min(self.settings.points, 4 * FIRST_ROWS), [unfocused()] * self.loss.summands
            samples = [self.loss.draw(focus, count, self.loads[load_step], random).sample for random in streams]
            self._judges = {load_step: make_engine(self.settings, self.loss.forms, samples)}
        return self._judges[load_step]

    def start(self, load_step: int, stage: Stage, state: State, own: State) -> None:
        super().start(load_step, stage, state, own)
        own["stop"][(own["stop"] == RUNNING) & (state["loss"] <= stage.enough) & (stage.effort > 0)] = CONVERGED
        state.setdefault("focus", np.array([[unfocused()] * self.loss.summands] * len(self.seeds)))
        first, horizon = self.settings.points, 1 / MARCH_ROUNDS if self.marches(stage) else 1.0
        if stage.effort and self._is_tame:
            horizon = 1.0
        if stage.method == "lm" and not self._planned:
            first = min(first, max(FIRST_ROWS // self._rows_per_point, self.loss.fewest_points(self.loads[load_step])))
        found = {
            "points": first,
            "horizon": horizon,  # The share of the time that the points cover,
            "age": 0,  # and the rounds since it grew.
            "work": 0.0,  # Estimated seconds.
            "milestone": [np.inf, 0, 0],  # The loss, the work and the round at the last real gain.
        }
        own |= {name: np.array([value] * len(self.seeds)) for name, value in found.items()}

    @property
    def _is_tame(self) -> bool:
        """A linear problem over few of its time scales has no false minimum to march past."""
        start = self.loss.start
        return bool(start and self.loss.forms[0].is_linear and 2 * self.loss.wavenumbers[start.axis] < TAME)

    def _drawn(self, at: Round, state: State, own: State, network: int, stream: int, factor: int = 1) -> Drawn:
        random = np.random.default_rng([self.seeds[network], stream, *at])
        focus, count, horizon = state["focus"][network], own["points"][network], own["horizon"][network]
        count = count if factor == 1 else np.clip(count, *SURVEYED)
        return self.loss.draw(focus, int(count), self.loads[at.load_step], random, float(horizon), factor)

    def engine(self, at: Round, state: State, own: State) -> Engine:
        if self._planned:
            return self._planned.engine_up_to(own["horizon"].tolist(), at, own, bool((own["horizon"] < 1).any()))
        samples = [self._drawn(at, state, own, i, POINTS_STREAM).sample for i in range(len(self.seeds))]
        return make_engine(self.settings, self.loss.forms, samples)

    def end_round(self, at: Round, engine: Engine, state: State, own: State, last: bool) -> None:
        stage = self.settings.stages[at.stage]
        for i in np.flatnonzero(own["running"]).tolist():
            with np.errstate(all="ignore"):
                unseen = self._survey(at, state, own, i)
                is_fitted = not unseen <= FITTED * engine.loss(i, own["weights"][i])
            if own["stop"][i] == DIVERGED or last:
                continue
            count, most = int(own["points"][i]), self._most_points(stage)
            own["work"][i] += self.round_length(stage) * TRAITS[stage.method].step_seconds(
                stage, self._workload(min(count, most))
            )
            is_cramped = "used" in own and own["used"][i] > CRAMPED and self._subspace(count) < self._subspace(most)
            if (is_fitted or is_cramped) and count < most and not self._planned:
                own["points"][i], own["stop"][i] = min(math.ceil(GROWTH * count), most), RUNNING
            if own["horizon"][i] < 1:
                self._march(stage, at, own, i, unseen)
            elif stage.effort and self._is_over(stage, at, state["loss"][i], own, i, is_cramped):
                own["stop"][i] = CONVERGED

    def end_stage(self, load_step: int, state: State) -> None:
        if self._planned and not self._planned.redraws:  # Fixed points have a loss of their own, which shows a fit.
            judge = self._planned.judge(load_step)
            state["loss"][:] = [judge.loss(i, weights) for i, weights in enumerate(state["weights"])]

    def _survey(self, at: Round, state: State, own: State, i: int) -> float:
        """Returns the unseen loss of the round's last weights."""
        drawn, weights = self._drawn(at, state, own, i, JUDGE_STREAM, SURVEY_FACTOR), own["weights"][i]
        engine = make_engine(self.settings, self.loss.forms, [drawn.sample])

        def residuals(weights: np.ndarray) -> list[np.ndarray]:
            return [engine.values(0, weights, form) for form in range(len(self.loss.forms))]

        found = residuals(weights)
        sizes = drawn.per_summand([np.square(each).sum(axis=0) for each in found])
        shares = drawn.per_summand([points.weights[0] for points in drawn.sample])
        scores = [[share * np.sqrt(size)] for share, size in zip(shares, sizes)]
        if "doubt" in own:  # Where the round's points left the network free.
            moves = [np.square(a - b).sum(axis=0) for a, b in zip(residuals(weights + own["doubt"][i]), found)]
            for each, share, move in zip(scores, shares, drawn.per_summand(moves)):
                each.append(share * move)
        state["focus"][i] = list(map(refocused, state["focus"][i], drawn.quantiles, scores))
        unseen = float(sum(share @ size for share, size in zip(shares, sizes)))
        # Over the whole region a collapsed network may score better than one that is still on its way.
        if own["horizon"][i] == 1:
            state["loss"][i] = engine.loss(0, state["weights"][i])
            if np.isfinite(unseen) and not unseen >= state["loss"][i]:
                state["loss"][i], state["weights"][i] = unseen, weights
        return unseen

    def _most_points(self, stage: Stage) -> int:
        most = self.settings.most_points or self.settings.points
        ample = ample_rows(self.settings.architecture) // self._rows_per_point
        return min(most, ample) if stage.method == "lm" else most

    def _workload(self, points: int) -> Workload:
        net, rows = self.settings.architecture, self._rows_per_point
        gradient = pass_seconds(net, points, self.loss.forms[0].channels.size, rows)
        return Workload(net.parameters, rows * points, False, gradient)

    def _subspace(self, points: int) -> int:
        return self._workload(points).system

    def _march(self, stage: Stage, at: Round, own: State, i: int, unseen: float) -> None:
        """A stage with a set count of steps keeps to its timetable. One with an effort moves on when it is ready."""
        own["age"][i] += 1
        own["stop"][i], horizon = RUNNING, own["horizon"][i]
        if not stage.effort:
            tenths = 1 + MARCH_ROUNDS * (at.number + 1) * self.round_length(stage) // stage.steps
            is_last = (at.number + 2) * self.round_length(stage) >= stage.steps
            own["horizon"][i] = 1 if is_last else tenths / MARCH_ROUNDS
            return
        spent = max(own["steps"][i] / stage.steps, own["work"][i] / self._budget(stage))
        if unseen <= SOLVED or spent >= MARCH_SHARE * horizon:
            horizon = 2 * horizon if unseen <= SOLVED and own["age"][i] <= 2 else horizon + 1 / MARCH_ROUNDS
            own["horizon"][i], own["age"][i] = 1 if horizon > 0.95 else horizon, 0

    def _budget(self, stage: Stage) -> float:
        return stage_seconds(stage, self._workload(self._most_points(stage)))

    def _is_over(self, stage: Stage, at: Round, loss: float, own: State, i: int, is_cramped: bool) -> bool:
        work, (level, work_then, round_then) = own["work"][i], own["milestone"][i]
        if loss < level / (LEAST_GAIN + (MOST_GAIN - LEAST_GAIN) * min(1, work / SLOW_SECONDS)):
            own["milestone"][i] = loss, work, at.number
        elif work > 2 * work_then and at.number >= round_then + PATIENCE and not is_cramped and loss <= SOLVED:
            return True  # One that is far from solved may only rest on a plateau.
        return bool(loss <= stage.enough or work >= self._budget(stage))
