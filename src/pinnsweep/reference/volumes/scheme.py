"""The laws on one grid: how fast the conserved amounts change, and how fast the waves are."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.symbols import LOAD, coordinate
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.volumes.faces import Face
from pinnsweep.reference.volumes.law import Law
from pinnsweep.reference.volumes.reconstruction import GHOSTS, curvature, either_side

Places = dict[sp.Symbol, np.ndarray]
"""The coordinates in space, as arrays that broadcast."""

THINNEST = 1e-12
"""What stands for a depth or a density of zero, as a share of its typical size."""
_STEEP = 0.02
_BETWEEN = np.linspace(0, 1, 9)[:, None]
_SAMPLES = 2**20


class Waves(NamedTuple):
    """At each edge along one axis, which comes first."""

    slowest: np.ndarray
    fastest: np.ndarray
    turning: np.ndarray
    """Whether the speed has an extreme within a jump. There, sharp schemes may settle on a shock with no entropy."""


class Scheme:
    """A state is [fields, cells, ...]: the values at the cells' centres."""

    def __init__(self, law: Law, faces: list[list[Face]], cells: int, load: float) -> None:
        self.law, self.faces, self.cells, self.load = law, faces, cells, np.float64(load)
        self.widths = law.problem.domain.lengths[law.space] / cells
        self.lines = [law.centres(axis, cells) for axis in law.space]
        self.centres = self._places(0, self.lines[0])
        self.edges, self.padded, self.ends = [], [], []
        for i, (axis, line) in enumerate(zip(law.space, self.lines)):
            ends = law.problem.domain.interval(axis)
            self.edges.append(self._places(i, np.linspace(*ends, cells + 1)))
            self.padded.append(self._places(i, np.pad(line, GHOSTS, "edge" if faces[i] else "wrap")))
            self.ends.append([self._places(i, np.array([end])) for end in ends])

    def _places(self, i: int, line: np.ndarray) -> Places:
        """With `line` along the i-th axis, which swaps places with the first."""
        grids = np.meshgrid(*self.lines[:i], line, *self.lines[i + 1 :], indexing="ij", sparse=True)
        return {coordinate(axis): grid.swapaxes(0, i) for axis, grid in zip(self.law.space, grids)}

    def values(self, places: Places, time: float, formulas: Sequence[sp.Expr], state: np.ndarray) -> np.ndarray:
        known = {coordinate(self.law.evolution.axis): np.float64(time), LOAD: self.load, **places}
        found = np.empty((len(formulas), *state.shape[1:]))
        for i, value in enumerate(evaluate(formulas, known | dict(zip(self.law.symbols, state)))):
            found[i] = value
        return found

    def state(self, amounts: np.ndarray, time: float, guess: np.ndarray) -> np.ndarray:
        known = self.centres | dict(zip(self.law.amounts, amounts))
        for _ in range(30):
            last, guess = guess, self.values(known, time, self.law.recovery, guess)
            if self.law.is_explicit or not (moving := np.abs(guess - last) > 1e-8 * _sizes(np.abs(guess))).any():
                return guess
        return np.where(moving, np.nan, guess)

    def initial_state(self) -> tuple[np.ndarray, bool]:
        """A cell that a jump cuts holds the right amounts. Also whether a field had to be lifted off zero."""
        law, count = self.law, len(self.lines)
        start, formulas = law.evolution.start, law.initial
        parts = 2 * int(min(_SAMPLES ** (1 / count) / self.cells, 256) // 2) + 1
        fine = Scheme(law, self.faces, self.cells * parts, self.load)
        blank = np.empty((0, *[fine.cells] * count))
        samples = fine.values(fine.centres, start, formulas, blank)

        def is_regular(state: np.ndarray) -> bool:
            amounts = fine.values(fine.centres, start, law.conserved + law.fluxes[0], state)
            return bool(np.isfinite(amounts).all() and np.isfinite(fine.state(amounts, start, state)).all())

        if is_lifted := not is_regular(samples):
            floors = np.diag(THINNEST * field_scales(law.problem).sizes[law.fields]).reshape(
                -1, len(samples), *[1] * count
            )
            lifted = next(filter(is_regular, (np.where(samples == 0, floor, samples) for floor in floors)), None)
            if lifted is None:
                raise Unsuited("it needs initial values at which the fluxes are finite")
            samples = lifted

        def means(values: np.ndarray) -> np.ndarray:
            return values.reshape(len(values), *[self.cells, parts] * count).mean(tuple(range(2, 2 * count + 1, 2)))

        is_cut = (means(fine.values(fine.centres, start, switch_tests(formulas), blank) > 0) % 1).any(axis=0)
        state = samples[(slice(None), *[slice(parts // 2, None, parts)] * count)]
        averaged = self.state(means(fine.values(fine.centres, start, law.conserved, samples)), start, state)
        return np.where(is_cut, averaged, state), is_lifted

    def _with_ghosts(self, i: int, state: np.ndarray, time: float, sloped: Sequence[np.ndarray]) -> np.ndarray:
        state = state.swapaxes(1, i + 1)
        if not self.faces[i]:
            return np.concatenate([state[:, -GHOSTS:], state, state[:, :GHOSTS]], axis=1)
        low, high = (
            face.ghosts(state[:, :: face.inward][:, :GHOSTS], partial(self.values, places, time), is_sloped)
            for face, places, is_sloped in zip(self.faces[i], self.ends[i], sloped)
        )
        return np.concatenate([low[:, ::-1], state, high], axis=1)

    def _speeds(self, i: int, places: Places, time: float, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """NaN where they are not real."""
        mean, square = self.values(places, time, self.law.spectra[i], state)
        radius = np.sqrt(square + 1e-14 * mean * mean)
        return mean - radius, mean + radius

    def waves(self, i: int, state: np.ndarray, time: float) -> Waves:
        near = slice(GHOSTS - 1, 1 - GHOSTS)
        padded = self._with_ghosts(i, state, time, [np.zeros(())] * 2)[:, near]
        places = {name: each[near] if len(each) > 1 else each for name, each in self.padded[i].items()}
        low, high = self._speeds(i, places, time, padded)
        slowest, fastest = np.minimum(low[:-1], low[1:]), np.maximum(high[:-1], high[1:])
        rises = padded[:, 1:] - padded[:, :-1]
        steep = (np.abs(rises) > _STEEP * (_sizes(padded) + _sizes(-padded)) + 1e-9 * np.abs(padded[:, 1:])).any(axis=0)
        turning = np.zeros_like(steep)
        if steep.any():
            there = {name: np.broadcast_to(each, low.shape)[1:][steep] for name, each in places.items()}
            path = padded[:, :-1][:, steep][:, None] + _BETWEEN * rises[:, steep][:, None]
            low, high = self._speeds(i, there, time, path)
            slowest[steep] = np.minimum(slowest[steep], np.fmin.reduce(low))
            fastest[steep] = np.maximum(fastest[steep], np.fmax.reduce(high))
            both = np.stack([low, high])
            excess = np.ptp(both, axis=1) - np.abs(both[:, 0] - both[:, -1])
            turning[steep] = (excess > 1e-3 * np.abs(both).max(axis=(0, 1))).any(axis=0)
        return Waves(np.minimum(slowest, 0), np.maximum(fastest, 0), turning)

    def rates(self, state: np.ndarray, time: float, waves: list[Waves], blunt: list[np.ndarray]) -> np.ndarray:
        """With the flux of Harten, Lax and van Leer. At the `blunt` edges it is of first order, and monotone."""
        law, count = self.law, len(state)
        rates = self.values(self.centres, time, law.sources, state)
        for i, ((slowest, fastest, _), is_blunt) in enumerate(zip(waves, blunt)):
            # Where a wave enters that no condition gives, a continued slope would feed itself.
            enters = (fastest[0] > 0, slowest[-1] < 0)
            sloped = [~is_blunt[-j] & (bool(face.values) | ~enters[j]) for j, face in enumerate(self.faces[i])]
            padded = self._with_ghosts(i, state, time, sloped)
            sides = either_side(padded)
            # This turns the flux at an edge into one whose differences are derivatives, to fourth order.
            correction = curvature(self.values(self.padded[i], time, law.fluxes[i], padded)) / 24
            if is_blunt.any():
                np.copyto(sides[:, 0], padded[:, GHOSTS - 1 : -GHOSTS], where=is_blunt)
                np.copyto(sides[:, 1], padded[:, GHOSTS : 1 - GHOSTS], where=is_blunt)
                np.copyto(correction, 0, where=is_blunt)
            both = self.values(self.edges[i], time, law.conserved + law.fluxes[i], sides)
            rise = both[:, 1] - both[:, 0]
            share = slowest / (slowest - fastest - 1e-300)
            flux = both[count:, 0] + share * (rise[count:] - fastest * rise[:count]) - correction
            rates -= ((flux[:, 1:] - flux[:, :-1]) * (1 / self.widths[i])).swapaxes(1, i + 1)
        return rates


def _sizes(state: np.ndarray) -> np.ndarray:
    return state.max(axis=tuple(range(1, state.ndim)), keepdims=True)
