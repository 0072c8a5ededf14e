"""Steps a scheme through time, and keeps snapshots."""

import numpy as np
from scipy.ndimage import maximum_filter

from pinnsweep.problem.conditions import side_conditions
from pinnsweep.problem.functions import Positional
from pinnsweep.problem.symbols import nodes
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.refinement import Budget
from pinnsweep.reference.volumes.law import Law
from pinnsweep.reference.volumes.scheme import Scheme, Waves

COURANT = 0.9
_STIFFEST = 4
"""A source that acts this many times within a wave's crossing of a cell moves fronts at a speed of the grid's."""
_RETRIES, _CAUTIOUS_STEPS = 12, 8


class Unresolved(Unsuited):
    """A finer grid may do."""


def step_seconds(law: Law, cells: int) -> float:
    """Fitted to timings. `parts` counts the operations on arrays that the formulas take."""
    count, fields = len(law.space), len(law.fields)
    parts = 8 * len(nodes(law.fluxes[0] + law.conserved)) + 4 * len(nodes(law.sources + law.recovery))
    parts += 100 * sum(isinstance(each, Positional) for each in nodes(law.fluxes[0]))
    parts += 2 * len(nodes(law.spectra[0])) + (not law.is_explicit) * 12 * len(nodes(law.recovery))
    return 1.3e-4 * len(side_conditions(law.problem)) + count * (
        9e-4 + 2.5e-6 * parts + max(count - 1, 1) * cells**count * (1.3e-7 * fields + 4e-10 * parts)
    )


class March:
    def __init__(self, scheme: Scheme, budget: Budget) -> None:
        self.scheme, self.budget, self.law = scheme, budget, scheme.law
        self.cost, self.time = step_seconds(self.law, scheme.cells), self.law.evolution.start
        self.state, self.is_lifted = scheme.initial_state()
        self.amounts = scheme.values(scheme.centres, self.time, self.law.conserved, self.state)
        self.caution = np.zeros(self.state.shape[1:], int)
        """Per cell, for how many more steps it is of first order."""

    def snapshots(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Times from the first to the last, and the states [fields, times, cells, ...]."""
        times, states = [self.time], [self.state]
        for stop in self.law.evolution.stops(self.scheme.load)[1:]:
            waves = self._waves(self.state, self.time + 1e-9 * (stop - self.time))
            while self.time < stop:
                longest = self._longest_step(waves)
                waves = self._advance(waves, longest, stop)
                is_due = self.time >= times[0] + self.law.duration * len(times) / most
                if is_due and self.time - times[-1] >= max(self.law.duration / most / 2, longest / 3):
                    times.append(self.time)
                    states.append(self.state)
        kept = len(times) - (self.time - times[-1] < (times[-1] - times[-2]) / 2)
        return np.array([*times[:kept], self.time]), np.stack([*states[:kept], self.state], axis=1)

    def _waves(self, state: np.ndarray, time: float) -> list[Waves]:
        return [self.scheme.waves(i, state, time) for i in range(len(self.law.space))]

    def _crossings(self, waves: list[Waves]) -> np.ndarray:
        """Per cell: how many cells its waves cross in unit time."""
        speeds = (np.maximum(each.fastest, -each.slowest) / width for each, width in zip(waves, self.scheme.widths))
        return np.sum([np.maximum(each[1:], each[:-1]).swapaxes(0, i) for i, each in enumerate(speeds)], axis=0)

    def _longest_step(self, waves: list[Waves]) -> float:
        scheme = self.scheme
        crossings = np.maximum(self._crossings(waves).max(), scheme.cells / 4 / self.law.duration)
        rate = np.sqrt(np.abs(scheme.values(scheme.centres, self.time, [self.law.squared_rate], self.state)).max())
        if not np.isfinite(crossings):
            raise Unsuited(f"it needs waves of real and finite speed, which these equations lack {self._now}")
        if rate > _STIFFEST * crossings:
            raise Unresolved("it needs sources that act no faster than its grids can follow")
        return float(COURANT / np.fmax(crossings, rate))

    def _advance(self, waves: list[Waves], longest: float, stop: float) -> list[Waves]:
        """Where a step leaves no valid state it is redone at first order, and then shorter."""
        for attempt in range(_RETRIES):
            self.budget.spend(self.cost)
            count = np.ceil((stop - self.time) / longest)
            step = (stop - self.time) / count
            amounts, state = self._step(step, waves)
            after = self._waves(state, self.time + step * (1 - 1e-9))
            failed = ~(self._crossings(after) * step < 1.3 * COURANT) | ~np.isfinite(state).all(axis=0)
            if not failed.any():
                self.amounts, self.state, self.time = amounts, state, self.time + step if count > 1 else stop
                self.caution -= 1
                return after
            self.caution[maximum_filter(failed, 7, mode="wrap")] = _CAUTIOUS_STEPS
            longest = step / 2 if attempt else longest
        raise Unresolved(f"its solution breaks down {self._now}")

    def _step(self, step: float, waves: list[Waves]) -> tuple[np.ndarray, np.ndarray]:
        """Third order, from four half steps of Euler's method, whose stability it keeps."""
        blunt = []
        for i, each in enumerate(waves):
            edges, cells = each.turning.copy(), (self.caution > 0).swapaxes(0, i)
            edges[1:] |= cells | each.turning[:-1]
            edges[:-1] |= cells | each.turning[1:]
            if not self.scheme.faces[i]:
                edges[0] = edges[-1] = edges[0] | edges[-1]
            blunt.append(edges)
        # Just inside the step, at whose ends the data may jump.
        times = self.time + step * np.array([1e-9, 0.5, 1 - 1e-9, 0.5, 1 - 1e-9])
        amounts, state = self.amounts, self.state
        for stage in range(4):
            amounts = amounts + step / 2 * self.scheme.rates(state, times[stage], waves, blunt)
            if stage == 2:
                amounts = self.amounts + (amounts - self.amounts) / 3
            state = self.scheme.state(amounts, times[stage + 1], state)
        return amounts, state

    @property
    def _now(self) -> str:
        return f"at {self.law.problem.coordinates[self.law.evolution.axis]} = {self.time:.4g}"
