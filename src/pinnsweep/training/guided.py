"""A second start for an initial value problem that the first steps have not solved.

Over a long time, a residual has many false minima: orbits that change branch where they are unstable. Over a short one
it has none. So small networks solve the problem window by window, and the network is fitted to that pilot before it
returns to the equations. The pilot sees nothing but the equations either.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import losses_of, make_engine
from pinnsweep.engine.interface import Engine
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.misfit import misfit
from pinnsweep.objective.network import initial_weights, layers
from pinnsweep.optimizers.state import CONVERGED, RUNNING, State
from pinnsweep.solution.network import Network
from pinnsweep.training.schedule import WEIGHTS_STREAM, Round, Schedule, running

SOLVED = 1e-7
"""An unseen loss that shows the right minimum."""
FITTED = 1e-7
PER_WINDOW, FEWEST = 16, 256
"""Points of the fit."""
ROUND = 10
STEEPEST, PER_NEURON = 6, 1.5
"""By how much a neuron's argument changes across its window: at most, and for each neuron that a window has."""


class GuidedPoints(Schedule):
    def __init__(
        self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int], pilot: Callable[[], Network]
    ) -> None:
        super().__init__(loss, loads, settings, seeds)
        self._pilot, self._engines = pilot, dict[int, Engine]()

    def round_length(self, stage: Stage) -> int:
        return ROUND

    def start(self, load_step: int, stage: Stage, state: State, own: State) -> None:
        own["stop"][:] = np.where(state["loss"] <= SOLVED, CONVERGED, RUNNING)
        if (own["stop"] == RUNNING).any() and not np.isfinite(self._samples(load_step)[1]).all():
            own["stop"][:] = CONVERGED  # The pilot has failed too.
        for i in np.flatnonzero(own["stop"] == RUNNING).tolist():
            own["weights"][i] = self._fresh_weights(int(state["position"][0]), self.seeds[i])
            if not self._pilot().problem.source.ansatz:
                self._size_outputs(load_step, own["weights"][i], state["units"][i])

    def _fresh_weights(self, position: int, seed: int) -> np.ndarray:
        """The first layer turns where the pilot's windows are, and as steeply as they are short."""
        net, random = self.settings.architecture, np.random.default_rng([seed, WEIGHTS_STREAM, position])
        weights = initial_weights(net, "spread", self.loss.wavenumbers, random)
        edges = self.loss.scaling.inputs(self._edges[:, None])[:, 0]
        places = (len(edges) - 1) * (np.arange(net.width) + random.random(net.width)) / net.width
        (matrix, bias), lengths = layers(net, weights)[0], np.diff(edges)[places.astype(int)]
        steepness = min(STEEPEST, PER_NEURON * net.width / (len(edges) - 1)) * random.uniform(0.5, 1.5, net.width)
        matrix[:, 0] = random.choice([-1, 1], net.width) * steepness / lengths
        bias[:] = -matrix[:, 0] * np.interp(places, np.arange(len(edges)), edges)
        return weights

    def _size_outputs(self, load_step: int, weights: np.ndarray, units: np.ndarray) -> None:
        """They are the fields, whose true sizes may be far from what the scaling guessed."""
        scaling, values = self.loss.scaling, self._samples(load_step)[1]
        (matrix, bias), own = (layers(self.settings.architecture, each)[-1] for each in (weights, units))
        sizes = values.std(axis=1) / scaling.gain
        matrix *= sizes[:, None]
        bias[:] = ((values.mean(axis=1) - scaling.shift) / scaling.gain)[: len(bias)]
        own[0][:], own[1][:] = np.maximum(1, sizes)[:, None], np.maximum(1, sizes)[: len(bias)]

    def _samples(self, load_step: int) -> tuple[Rule, np.ndarray]:
        """Each window counts alike."""
        pilot, edges = self._pilot(), self._edges
        count = max(FEWEST, PER_WINDOW * len(pilot.windows))
        times = np.interp((np.arange(count) + 0.5) / count, np.linspace(0, 1, len(edges)), edges)[:, None]
        return Rule(times, np.full(count, 1 / count)), pilot.fields(times, self.loads[load_step])

    @property
    def _edges(self) -> np.ndarray:
        low, high = self.loss.region.interval(0)
        return np.array([low, *(each.until for each in self._pilot().windows[:-1]), high])

    def engine(self, at: Round, state: State, own: State) -> Engine:
        if at.load_step not in self._engines:
            pilot, load, (rule, values) = self._pilot(), self.loads[at.load_step], self._samples(at.load_step)
            sizes = np.where(values.std(axis=1) > 0, values.std(axis=1), 1)
            form, points = misfit(pilot.problem, self.loss.scaling, rule, load, values, sizes)
            self._engines = {at.load_step: make_engine(self.settings, [form], [[points]] * len(self.seeds))}
        return self._engines[at.load_step]

    def end_round(self, at: Round, engine: Engine, state: State, own: State, last: bool) -> None:
        for i, distance in zip(running(own), losses_of(engine, own["weights"], running(own))):
            if np.isfinite(distance):
                state["weights"][i], state["loss"][i] = own["weights"][i], np.inf
            if distance <= FITTED:
                own["stop"][i] = CONVERGED
