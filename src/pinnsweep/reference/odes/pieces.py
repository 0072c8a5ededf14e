"""One load's solution of an initial or a boundary value problem, piece by piece."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.symbols import axes_in, sites_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.odes.collocation import TwoPoint
from pinnsweep.reference.odes.first_order import FirstOrder

MOST_EVALUATIONS = 2_000_000
STUCK_AFTER = 20_000
"""Evaluations within a millionth of the domain, as where a switch chatters."""
MOST_UNKNOWNS = 200
"""Of a boundary value problem: the state's entries, times the pieces."""
Misses = Callable[[np.ndarray], np.ndarray]
Mesh = tuple[np.ndarray, np.ndarray]
"""Places, and the scaled state [entries, places]."""


class Effort(NamedTuple):
    looseness: float
    nodes: int
    """Of the stored mesh; a boundary value problem starts from a 32nd of them."""


class Solver:
    """From as many conditions as the order takes. The state that SciPy sees is scaled."""

    def __init__(self, system: FirstOrder, conditions: list[sp.Expr], load: float, effort: Effort) -> None:
        self.system, self.load, self.problem = system, load, system.problem
        self.ends = self.problem.domain.interval(0)
        self.places = sorted({site[0] or 0.0 for site in sites_in(*conditions)} or {self.ends[0]})
        self.conditions = conditions + system.constraints((self.places[0],))
        self.nodes, self.length = np.linspace(*self.ends, effort.nodes), self.ends[1] - self.ends[0]
        self.edges = self.problem.pieces_of(self.problem.domain, load).cuts.pieces(0, *self.ends)
        self.level, self.size = system.scales(load)
        self.waves = float(field_scales(self.problem, load).wavenumbers[0] * self.length)
        # The rounding of an offset, in a field or in the coordinate, is noise that no step is short enough to resolve.
        noise = np.max(np.spacing(np.abs(self.level)) / self.size, initial=0)
        if any(map(axes_in, system.equations)):
            noise = max(noise, np.spacing(np.abs(self.ends).max()) / self.length - 1e-15)
        self.tolerance, self.noise = 1e-13 * effort.looseness, noise * effort.looseness

    def solve(self) -> np.ndarray:
        """Rows: the mesh, the state on it, and its slopes."""
        if not self.system.state:
            return self.nodes[None]
        if len(self.places) > 1 and self.places != list(self.ends):
            raise Unsuited("it needs the conditions at one point, or at the two ends")
        # Where a field passes a threshold is known only from a solution, which may have stepped over the place.
        fixed, last = self.edges, None
        for _ in range(8):
            x, scaled = self._initial_value() if len(self.places) == 1 else self._boundary_value()
            state = self.level + self.size * scaled
            passes = self.system.thresholds_passed(x, state, self.load)
            if not len(passes) or (last and _agree(last, (x, scaled))):
                return np.vstack([x, state, self.system.slopes(x, state, self.load)])
            closer = self.length * 30.0 ** -np.arange(2, 7 if len(self.places) == 1 else 4)
            around = (passes[:, None] + np.concatenate([[0], closer, -closer])).ravel()
            self.edges, last = np.union1d(fixed, around[(around > self.ends[0]) & (around < self.ends[1])]), (x, scaled)
        raise Unsuited("it cannot settle where the fields pass their thresholds")

    def _slopes(self, x: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        return self.system.slopes(x, self.level + self.size * scaled, self.load) / self.size

    def _scaled(self, raw: Callable[[np.ndarray], np.ndarray], count: int) -> Misses:
        """A function of `count` states, for scaled ones that are joined. Each value is divided by its response."""

        def misses(joined: np.ndarray) -> np.ndarray:
            return raw(self.level[:, 0] + self.size[:, 0] * joined.reshape(count, -1))

        near = np.full(count * len(self.size), 0.3)
        responses = np.abs([misses(near + step) - misses(near) for step in 0.1 * np.eye(len(near))]).max(axis=0) / 0.1
        return lambda joined: misses(joined) / np.where(responses > 0, responses, 1)

    def _misses(self) -> Misses:
        return self._scaled(
            lambda states: self.system.misses(self.conditions, dict(zip(self.places, states)), self.load),
            len(self.places),
        )

    def _joint(self, x: float) -> Misses | None:
        """What ties the states before and after an edge, where that is more than their being equal."""
        raw = self.system.joint(x, self.load)
        return self._scaled(raw, 2) if raw else None

    def _beyond(self, x: float, state: np.ndarray, forward: bool) -> np.ndarray:
        if not (joint := self._joint(x)):
            return state
        return self._root(lambda new: joint(np.append(state, new) if forward else np.append(new, state)), state)

    def _root(self, misses: Misses, guess: np.ndarray) -> np.ndarray:
        from scipy.optimize import root

        found = root(misses, root(misses, guess, tol=1e-15).x, tol=1e-15).x
        if not np.abs(misses(found)).max() <= 1e-9 * (1 + np.abs(found).max()) + 10 * self.noise:
            raise Unsuited("it found no state that meets the conditions")
        return found

    def _initial_value(self) -> Mesh:
        first, least = self._root(self._misses(), np.ones(len(self.size))), max(1e-3 * self.tolerance, self.noise / 10)
        x, state = self._integrated(first, least, MOST_EVALUATIONS)
        # A field that falls to a trace may be judged there, or grow again, so it is followed further where that works.
        stretches = np.array([np.abs(each).max(axis=1) for each in np.array_split(state, 64, axis=1)])
        if self.noise < 1e-15 and ((stretches < 1e-4) & (stretches > 0)).any():
            with suppress(Unsuited):
                return self._integrated(first, 1e-60 * least, STUCK_AFTER + 10 * (len(x) - len(self.nodes)))
        return x, state

    def _integrated(self, first: np.ndarray, least: float, budget: int) -> Mesh:
        """`least` is the absolute tolerance."""
        from scipy.integrate import solve_ivp

        (start,), calls, watched = self.places, 0, self.places[0]
        level, size = self.level[:, 0], self.size[:, 0]

        def slopes(step: float, state: np.ndarray, origin: float, within: tuple[float, float]) -> np.ndarray:
            nonlocal calls, watched
            x, calls = origin + step, calls + 1
            result = self.system.slopes_at(min(max(x, within[0]), within[1]), level + size * state, self.load) / size
            if x != start and not np.abs(state).max() < 1e100:
                name = self.problem.coordinates[0]
                raise InputError(f"equations: the solution blows up near {name} = {x:.4g}; shorten the domain")
            is_stuck = False
            if calls % STUCK_AFTER == 0:
                is_stuck, watched = abs(x - watched) < 1e-6 * self.length and np.abs(state).max() < 1e6, x
            if calls > budget or is_stuck or not np.isfinite(result).all():
                raise Unsuited(f"it could not integrate past {x:.4g}")
            return result

        options = {"rtol": self.tolerance, "atol": least, "max_step": 8 * self.length / len(self.nodes)}
        mesh: dict[float, np.ndarray] = {}
        for end in set(self.ends) - {start}:
            # Piece by piece, or a step could pass over a short pulse.
            stops, state = [start, *(x for x in self.edges if (x - start) * (x - end) < 0), end], first
            for origin, stop in pairwise(sorted(stops, reverse=end < start)):
                if origin != start:
                    state = self._beyond(origin, state, forward=stop > origin)
                within = self._within(*sorted((origin, stop)))
                found = solve_ivp(
                    slopes, (0, stop - origin), state, "LSODA", dense_output=True, args=(origin, within), **options
                )
                if not found.success:
                    raise Unsuited(f"it could not integrate past {origin + found.t[-1]:.4g}")
                x = np.append(origin + found.t, self.nodes[(self.nodes - origin) * (self.nodes - stop) <= 0])
                x = np.unique(np.clip(x, *within))
                mesh, state = mesh | dict(zip(x, found.sol(x - origin).T)), found.y[:, -1]
        return np.array(sorted(mesh)), np.array([mesh[x] for x in sorted(mesh)]).T

    def _within(self, low: float, high: float) -> tuple[float, float]:
        """Clear of a breakpoint at either end, on which the equations may be the next piece's."""
        margin = max(4 * np.spacing(max(abs(low), abs(high))), 1e-15 * self.length)
        return (low if low in self.ends else low + margin), (high if high in self.ends else high - margin)

    def _boundary_value(self) -> Mesh:
        """The pieces are solved side by side, each on [0, 1], so that no step of the mesh holds a jump."""
        spans, count, misses = [self._within(*span) for span in pairwise(self.edges)], len(self.size), self._misses()
        if len(spans) * count > MOST_UNKNOWNS:
            raise Unsuited("its boundary value solver cannot take so many breakpoints")
        low, width, joints = np.array(spans)[:, :1], np.diff(spans), [self._joint(x) for x in self.edges[1:-1]]

        def slopes(s: np.ndarray, stacked: np.ndarray) -> np.ndarray:
            found = self._slopes((low + width * s).ravel(), stacked.reshape(count, -1))
            return (found.reshape(count, len(spans), -1) * width).reshape(stacked.shape)

        def conditions(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
            starts, ends = starts.reshape(count, -1).T, ends.reshape(count, -1).T
            tied = [joint(np.append(a, b)) if joint else b - a for joint, a, b in zip(joints, ends, starts[1:])]
            return np.concatenate([misses(np.append(starts[0], ends[-1])), *tied])

        mesh = np.linspace(0, 1, max(9, len(self.nodes) // (32 * len(spans)) + 1))
        # The solver's tolerance is on the slopes, which are as large as there are waves in the domain.
        tolerance = self.waves * max(3e3 * self.tolerance, 1e2 * self.noise)
        rest = np.repeat((self.system.rest(self.load) - self.level) / self.size, len(spans))
        posed = TwoPoint(slopes, conditions, mesh, tolerance, 50_000 // len(spans))
        solution = posed.solve(rest, self.system.is_linear(*self.conditions))
        s = np.union1d(solution.x, np.linspace(0, 1, len(self.nodes) // len(spans)))
        x, distinct = np.unique((low + width * s).ravel(), return_index=True)
        return x, solution.sol(s).reshape(count, -1)[:, distinct]


def _agree(first: Mesh, second: Mesh) -> bool:
    gaps = np.array([np.abs(np.interp(first[0], second[0], new) - old).mean() for old, new in zip(first[1], second[1])])
    return bool(np.all(gaps <= 1e-5 * np.abs(second[1]).max(axis=1)))
