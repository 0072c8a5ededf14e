"""Trains a network for each time window in turn, each from the state that the one before ends in."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.objective.features import features
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import layers
from pinnsweep.objective.scaling import Scaling
from pinnsweep.optimizers.presets import pilot_settings
from pinnsweep.optimizers.state import STOP_REASONS, State
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.solution.network import Network, TimeWindow
from pinnsweep.training.run import Run, Trained
from pinnsweep.training.windows import FIRST_RADIANS, Control, span_of, window_loss

_RUN = "run."
CLEARANCE = 0.04
"""Of a window's length, between its end and a switch."""
PILOT_SEED = 2**34


class Chain:
    """One seed's. As with a `Run`, one made from a copy of `state` continues to the same bits."""

    def __init__(self, problem: Problem, whole: Loss, settings: Settings, seed: int, state: State | None) -> None:
        """`whole` is the loss on all of the training region."""
        self.problem, self.whole, self.settings, self.seed = problem, whole, settings, seed
        self.span = span_of(problem, settings)
        self._own = {name: array for name, array in (state or self._first()).items() if not name.startswith(_RUN)}
        resumed = {name.removeprefix(_RUN): array for name, array in (state or {}).items() if name.startswith(_RUN)}
        self._run: Run | None = self._next_run(resumed) if resumed else None

    @property
    def state(self) -> State:
        return self._own | {_RUN + name: array for name, array in (self._run.state if self._run else {}).items()}

    def share(self, seconds: Sequence[float]) -> float:
        """Of the time, in finished windows."""
        return float(self._own["edges"][-1])

    def _first(self) -> State:
        loads, net, count = len(self.problem.loads), self.settings.architecture, self.settings.windows
        length = 1 / count if count != "auto" else FIRST_RADIANS / 2 / self.whole.wavenumbers[self.span.time.axis]
        return {
            "edges": np.zeros(1),  # Of the finished windows, as shares of the time.
            "control": np.array(Control(length).fitted(0, 0) if count == "auto" else Control(length)),
            "scalings": np.zeros((0, 2 * (net.inputs + net.outputs))),
            "weights": np.zeros((0, loads, net.parameters)),
            "losses": np.zeros((0, loads)),
            "stops": np.zeros(0, np.int64),
            "history": np.zeros((0, 2)),
            "spent": np.zeros(2),  # Steps and seconds, those of rejected windows too.
        }

    def _scaling(self, window: int) -> Scaling:
        net = self.settings.architecture
        parts = np.split(self._own["scalings"][window], np.cumsum([net.inputs, net.inputs, net.outputs]))
        return Scaling(*(part.tolist() for part in parts), features=self.whole.scaling.features)  # type: ignore[misc]

    @property
    def _next_edge(self) -> float:
        edges, count = self._own["edges"], self.settings.windows
        edge = len(edges) / count if count != "auto" else edges[-1] + self._own["control"][0]
        if edge > 1 - 1e-12:
            return 1.0
        # On a switch, neither window would hold the conditions across it.
        options = edge + min(edge - edges[-1], 1 - edge) * np.array([0, 0.1, -0.1, 0.23, -0.23, 0.37, -0.37])
        clearances = np.abs(options[:, None] - self._switches).min(axis=1, initial=1)
        return float(options[np.argmax(np.minimum(clearances, CLEARANCE * (edge - edges[-1])))])

    @cached_property
    def _switches(self) -> np.ndarray:
        """The times at which a formula switches, as shares."""
        region, (axis, start) = self.span
        known = (self.problem.pieces_of(region, load) for load in loads_for(self.problem.formulas, self.problem.loads))
        times = np.concatenate([each.cuts.pieces(axis, *region.interval(axis))[1:-1] for each in known])
        return (times - start) / (self.span.end - start)

    def _next_run(self, state: State | None = None) -> Run:
        own, net, before, weights = self._own, self.settings.architecture, None, None
        if len(own["weights"]):
            before = Network(self.problem, net, (TimeWindow(self._scaling(-1)),), own["weights"][-1])
        ends = self.span.at(float(own["edges"][-1])), self.span.at(self._next_edge)
        loss = window_loss(self.problem, self.settings, ends, before, self.whole.reference)
        # A window that is tried again starts afresh, in case its start was at fault.
        if before and not Control(*own["control"]).is_retry:
            weights = _carried_over(before, loss.scaling)[None]
        return Run(loss, self.problem.loads, self.settings, [self.seed], state, weights)

    def slices(self) -> Iterator[None]:
        """Train, yielding every so often with `state` consistent."""
        while self._own["edges"][-1] < 1:
            self._run = self._run or self._next_run()
            yield from self._run.slices()
            self._record(self._run.finish()[0])
            self._run = None

    def _record(self, trained: Trained) -> None:
        own, edge, stands = self._own, self._next_edge, True
        if self.settings.windows == "auto":
            loss = np.inf if trained.stop_reason == "diverged" else float(trained.losses.max())
            control = Control(*own["control"])._replace(length=edge - own["edges"][-1])
            stands, own["control"][:] = control.after(
                loss, own["edges"][-1], len(own["weights"]), self.settings.stages[-1].enough
            )
        if stands:
            scaling = trained.windows[0].scaling
            found = {
                "edges": [edge],
                "scalings": [[*scaling.centre, *scaling.radius, *scaling.shift, *scaling.gain]],
                "weights": [trained.weights],
                "losses": [trained.losses],
                "stops": [STOP_REASONS.index(trained.stop_reason)],
                "history": trained.history + own["spent"] * [1, 0],
            }
            own |= {name: np.concatenate([own[name], rows]) for name, rows in found.items()}
        own["spent"] += trained.steps, trained.seconds

    def warm_up(self) -> None:
        Run(self.whole, self.problem.loads, self.settings, [self.seed]).warm_up()

    def finish(self) -> list[Trained]:
        for _ in self.slices():
            pass
        own, axis = self._own, self.span.time.axis
        order = range(len(own["weights"]))[:: 1 if self.span.end > self.span.time.start else -1]
        inner = sorted(self.span.at(share) for share in own["edges"][1:-1].tolist())
        windows = tuple(TimeWindow(self._scaling(i), axis, until) for i, until in zip(order, [*inner, None]))
        weights, (steps, seconds) = np.hstack(list(own["weights"][order])), own["spent"].tolist()
        reason = STOP_REASONS[own["stops"].max()]
        return [Trained(windows, weights, own["losses"].sum(axis=0), own["history"], reason, int(steps), seconds, {})]


def _carried_over(before: Network, scaling: Scaling) -> np.ndarray:
    """The last window's solution, moved on in time and put into the new one's units."""
    old, weights = before.windows[0].scaling, before.weights[0].copy()
    matrix, bias = layers(before.architecture, weights)[-1]
    matrix *= (np.array(old.gain) / scaling.gain)[:, None]
    if len(bias):
        bias[:] = (bias * old.gain + old.shift - scaling.shift) / scaling.gain
    return weights


@lru_cache(maxsize=4)
def _pilot(problem: Problem, whole: Loss) -> Network:
    """The same for every seed and width."""
    inputs = features(problem, whole.region, "auto")
    shape = Architecture(problem.dimensions, problem.outputs, 1, 1, features=len(inputs.formulas))
    settings = pilot_settings(shape, whole.region.window)
    chain = Chain(problem, Loss.of(problem, settings, whole.reference), settings, PILOT_SEED, None)
    trained = chain.finish()[0]
    return Network(problem, settings.architecture, trained.windows, trained.weights)


def training(
    problem: Problem, loss: Loss, settings: Settings, seeds: Sequence[int], state: State | None = None
) -> Run | Chain:
    if settings.windows == 1:
        return Run(loss, problem.loads, settings, seeds, state, pilot=partial(_pilot, problem, loss))
    (seed,) = seeds
    return Chain(problem, loss, settings, seed, state)
