"""The sampler `auto`: new points in every round, as many as the network needs, and where it needs them.

After a round, the network is surveyed on points that it has never seen. The survey picks the best weights, moves the
next round's points towards the residual, adds points where the network has fitted its own, and paces a march in time.
"""

import math
from collections.abc import Sequence

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import losses_of
from pinnsweep.engine.interface import Engine
from pinnsweep.geometry.focus import unfocused
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights
from pinnsweep.objective.parts import Sample
from pinnsweep.optimizers import forget
from pinnsweep.optimizers.state import CONVERGED, DIVERGED, RUNNING, State
from pinnsweep.optimizers.traits import SMALLEST_SUBSPACE, TRAITS, stage_seconds, subspace_size
from pinnsweep.training import attempts, tightening
from pinnsweep.training.draws import FIRST_ROWS, Draws
from pinnsweep.training.pace import Pace
from pinnsweep.training.schedule import JUDGE_STREAM, MARCH_ROUNDS, WEIGHTS_STREAM, JudgedSchedule, Round, running
from pinnsweep.training.survey import Survey, surveys

FITTED, GROWTH = 3, 1.3
"""Where the unseen loss is so many times that on a round's own points, the points grow by this factor."""
ROUNDING = 1e-13
"""Of the data's part of a loss, which may hide the rest."""
CRAMPED = 0.5
"""The points grow too where a step of `lm` uses more than this share of its subspace, which grows with the rows."""


class WatchedPoints(JudgedSchedule):
    def __init__(self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int]) -> None:
        super().__init__(loss, loads, settings, seeds)
        self._paces: dict[Stage, Pace] = {}
        self._draws = Draws(loss, loads, settings, seeds)
        largest = subspace_size(settings.architecture.parameters)
        # A draw and a survey cost as much as several steps of a small network.
        self._lm_round = 6 if largest <= SMALLEST_SUBSPACE else 4 if largest <= 2 * SMALLEST_SUBSPACE else 2

    def round_length(self, stage: Stage) -> int:
        tenth = -(-stage.steps // MARCH_ROUNDS)
        if stage.method == "lm":
            return self._lm_round
        return tenth if self.marches(stage) or not TRAITS[stage.method].descends else TRAITS[stage.method].round_steps

    def judged(self, load_step: int) -> list[Sample]:
        streams = (np.random.default_rng([seed, JUDGE_STREAM]) for seed in self.seeds)
        count, focus = min(self.settings.points, 4 * FIRST_ROWS), [unfocused()] * self.loss.summands
        return [self.loss.draw(focus, count, self.loads[load_step], random).sample for random in streams]

    def start(self, load_step: int, stage: Stage, state: State, own: State) -> None:
        # A survey in an earlier stage knows the loss better than the judge does.
        is_first = state["position"][0] % len(self.settings.stages) == 0
        if unknown := np.flatnonzero(is_first | ~np.isfinite(state["loss"])).tolist():
            state["loss"][unknown] = losses_of(self.judge(load_step), state["weights"], unknown)
        if stage.effort:
            own["stop"][(own["stop"] == RUNNING) & (state["loss"] <= stage.enough)] = CONVERGED
        state.setdefault("focus", np.array([[unfocused()] * self.loss.summands] * len(self.seeds)))
        found = self._pace(stage).start() | {"work": 0.0} | self._setting_out(load_step, stage, 0)
        own |= {name: np.array([value] * len(self.seeds)) for name, value in found.items()}
        if self._draws.planned:  # A pause within a round changes the optimizer's own.
            own["last_doubt"] = np.zeros_like(own["weights"])
        if self.loss.series:
            attempts.start(state)
            state["units"][:, : self.settings.architecture.unknowns] = attempts.manner(self.loss, stage, 0).unit

    def _setting_out(self, load_step: int, stage: Stage, starts: int) -> dict[str, float | list[float]]:
        found: dict[str, float | list[float]] = {"points": self._draws.first_count(load_step, stage)}
        if self.loss.series:
            slack = attempts.manner(self.loss, stage, starts).slack
            found |= tightening.first_state(self.loss, self.settings.architecture.parameters, slack)
        return found

    def _start_afresh(self, at: Round, state: State, own: State, i: int) -> None:
        settings, stage, starts = self.settings, self.settings.stages[at.stage], int(own["starts"][i]) + 1
        random = np.random.default_rng([self.seeds[i], WEIGHTS_STREAM, at.stage, starts])
        weights = initial_weights(settings.architecture, settings.init, self.loss.wavenumbers, random)
        found = self._pace(stage).start(starts, int(own["steps"][i]), float(own["work"][i]))
        for name, value in (found | self._setting_out(at.load_step, stage, starts)).items():
            own[name][i] = value
        forget(stage, own, i, weights)
        state["focus"][i], own["stop"][i] = unfocused(), RUNNING

    def _pace_fit(self, at: Round, state: State, own: State, i: int, unseen: float, data: np.ndarray) -> None:
        stage = self.settings.stages[at.stage]
        pace = self._pace(stage)
        with np.errstate(all="ignore"):
            if tightening.is_due(own, i, unseen, data, pace.is_late(own, i)):
                tightening.tighten(self.loss, state, own, i, unseen, data)
                pace.renew(own, i)
        if own["stop"][i] != RUNNING or attempts.is_beaten(state, own, i):
            judge, own["stop"][i] = self.judge(at.load_step), CONVERGED
            attempts.conclude(state, own, i, judge.loss(i, state["weights"][i]) < judge.loss(i, state["fit"][i]))
            if attempts.is_worth_another(pace, state, own, i):
                self._start_afresh(at, state, own, i)
                state["weights"][i], state["loss"][i] = own["weights"][i], np.inf
                unit = attempts.manner(self.loss, stage, own["starts"][i]).unit
                own["units"][i, : self.settings.architecture.unknowns] = unit
        if stage.effort and state["loss"][i] <= stage.enough:
            own["stop"][i], state["fit"][i] = CONVERGED, state["weights"][i]
        if stage.effort and own["work"][i] >= stage.effort:
            own["stop"][i] = CONVERGED

    def engine(self, at: Round, state: State, own: State) -> Engine:
        return self.engine_on(self._draws.to_train(at, state, own), self.settings.stages[at.stage].batches)

    def end_round(self, at: Round, engine: Engine, state: State, own: State, last: bool) -> None:
        stage = self.settings.stages[at.stage]
        pace, most = self._pace(stage), self._draws.most(stage)
        weights, networks = own["best" if "best" in own else "weights"], running(own)  # Adam's last may be no best.
        if self.loss.series and stage.batches > 1:  # The data's part of a batch's loss is not that of the survey.
            engine = self.engine_on(self._draws.to_train(at, state, own))
        with np.errstate(all="ignore"):
            found = zip(networks, self._surveys(at, state, own, weights), losses_of(engine, weights, networks))
        if self._draws.planned and "doubt" in own:
            own["last_doubt"][:] = own["doubt"]
        for i, (unseen, data, _), seen in found:
            is_fitted = not unseen <= FITTED * (float(seen) - (1 - ROUNDING) * float(data.sum()))
            if own["stop"][i] == DIVERGED or last:
                continue
            count = int(own["points"][i])
            work = self._draws.workload(min(count, most))
            own["work"][i] += pace.round_length * TRAITS[stage.method].step_seconds(stage, work)
            is_cramped = "used" in own and own["used"][i] > CRAMPED and work.system < self._draws.workload(most).system
            if (is_fitted or is_cramped) and count < most:
                own["points"][i], own["stop"][i] = min(math.ceil(GROWTH * count), most), RUNNING
            if own["horizon"][i] < 1:
                own["stop"][i] = RUNNING
                pace.march(at.number, own, i, unseen)
            elif len(data) and stage.method == "lm":
                self._pace_fit(at, state, own, i, unseen, data)
            elif stage.restarts and not at.load_step and pace.is_stuck(own, i, unseen, state["loss"][i]):
                self._start_afresh(at, state, own, i)
            elif stage.effort and pace.is_over(at.number, own, i, state["loss"][i], is_cramped):
                own["stop"][i] = CONVERGED

    def end_stage(self, load_step: int, state: State) -> None:
        if self.loss.series:
            attempts.end(state)
        if (planned := self._draws.planned) and not planned.redraws:  # The loss on fixed points shows a fit.
            state["loss"][:] = losses_of(planned.judge(load_step), state["weights"])
        elif self.loss.series:  # With the data at their first weight.
            state["loss"][:] = losses_of(self.judge(load_step), state["weights"])

    def _surveys(self, at: Round, state: State, own: State, weights: np.ndarray) -> list[Survey]:
        """Of the round's networks. Keeps their `weights` where those are the best so far, and moves their foci."""
        networks = running(own)
        drawn = [self._draws.to_survey(at, state, own, i) for i in networks]
        engine = self.engine_on([each.sample for each in drawn])
        doubts = own["doubt"][networks] if "doubt" in own else None
        found = surveys(self.loss, engine, drawn, state["focus"][networks], weights[networks], doubts)
        state["focus"][networks] = [each.focus for each in found]
        # Over the whole region a collapsed network may score better than one that is still on its way.
        judged = [k for k, i in enumerate(networks) if own["horizon"][i] == 1 and not tightening.is_tight(own, i)]
        for k, best in zip(judged, losses_of(engine, state["weights"][networks], judged)):
            state["loss"][i := networks[k]] = best
            if np.isfinite(total := found[k].unseen + found[k].data.sum()) and not total >= best:
                state["loss"][i], state["weights"][i] = total, weights[i]
        return found

    def _pace(self, stage: Stage) -> Pace:
        if stage not in self._paces:
            budget = stage_seconds(stage, self._draws.workload(self._draws.most(stage)))
            self._paces[stage] = Pace(stage, self.round_length(stage), budget, self.loss)
        return self._paces[stage]
