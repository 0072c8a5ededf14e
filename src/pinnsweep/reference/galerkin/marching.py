"""Follows a system through time, piece by piece between its breakpoints."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy.integrate import DOP853, OdeSolver

from pinnsweep.objective.balance import field_scales
from pinnsweep.reference.galerkin.history import WINDOW, thinned
from pinnsweep.reference.galerkin.integrators import Flow, Stiff
from pinnsweep.reference.galerkin.linear import Failed
from pinnsweep.reference.galerkin.system import System
from pinnsweep.reference.posed import Evolution
from pinnsweep.reference.refinement import Exhausted

MOST_VALUES = 60_000_000
"""That one piece of time holds before it is thinned."""
_EVALUATIONS_PER_RATE = 2.3
"""What stability alone asks of DOP853, per unit of the fastest rate times the duration."""
_FEW_EVALUATIONS = 2000
Step = tuple[float, np.ndarray]
"""The time from a piece's start, and the fields' coefficients."""


class BlowsUp(Failed):
    def __init__(self, time: float) -> None:
        self.time = time


class Marcher:
    """From one grid to the next, it remembers what the stiff integrator cost."""

    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution
        self._stiff_cost: dict[float, float] = {}
        """By the piece's end: in evaluations of the rates, for one unknown at a tolerance of 1."""
        self._longest: dict[tuple[float, float, bool], float] = {}
        """The last grid's longest step: by the load, the piece's end, and whether it was the stiff method's."""

    def march(
        self, system_at: Callable[[float], System], vector: np.ndarray, load: float, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Times, each breakpoint twice; and the fields' coefficients at each [times, coefficients]."""
        start, stops, pieces = self.evolution.start, self.evolution.stops(load), []
        for ahead in (stops[stops <= start][::-1], stops[stops >= start]):
            current = vector
            for origin, stop in pairwise(ahead):
                low, high = sorted((origin, stop))
                # Clear of each end, where the equations may be the next piece's, or singular.
                margin = max(4 * np.spacing(max(abs(low), abs(high))), 1e-15 * (high - low))
                flow = Flow(system_at((low + high) / 2), origin, (low + margin, high - margin), current)
                steps, values = self._piece(flow, load, stop, tolerance)
                times, order = np.append(origin + steps[:-1], stop), slice(None, None, 1 if stop > origin else -1)
                pieces.append((low, times[order], values[order]))
                current = flow.vector
        _, times, values = zip(*sorted(pieces, key=lambda piece: piece[0]))
        return np.concatenate(times), np.concatenate(values)

    def _piece(self, flow: Flow, load: float, stop: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """By the explicit method, if the steps that keep it stable cost less than the stiff one should, or does."""
        system, state, span = flow.system, flow.consistent(), stop - flow.origin
        if not np.isfinite(flow.rates(0, state)).all():
            raise Failed("the equations give no finite rate of change at the start")
        (fastest, evaluation), budget = flow.fastest(state), system.budget
        explicit, before = _EVALUATIONS_PER_RATE * fastest * abs(span), budget.spent
        scale = system.size ** (0.25 * (len(self.evolution.space) - 1)) / tolerance**0.2

        def options(is_stiff: bool) -> dict[str, float]:
            """Where the longest step sets the error, two grids would otherwise share it, and their gap not show it."""
            longest = min(abs(span) / (2 * WINDOW), self._longest.get((load, stop, is_stiff), np.inf) / 1.25)
            return {"max_step": longest, "first_step": min(longest, abs(span) / np.fmax(1024, fastest * abs(span)))}

        found, is_stiff = list[Step](), not explicit < max(self._stiff_cost.get(stop, 0) * scale, _FEW_EVALUATIONS)
        if is_stiff:
            # It controls an error of lower order than its own.
            stiff = Stiff(flow, state, span, rtol=tolerance**0.8, **options(True))
            for step in self._steps(flow, stiff):
                found.append(step)
                if (cost := (budget.spent - before) / evaluation) > explicit:
                    break
            self._stiff_cost[stop], is_stiff = cost / max(stiff.t / span, 0.2) / scale, stiff.status == "finished"
        if not is_stiff:
            # Its steps are long, and would be too far apart to interpolate.
            solver = DOP853(flow.rates, 0, state, span, rtol=max(tolerance / 30, 1e-13), **options(False))
            found = list(self._steps(flow, solver))
        self._longest[load, stop, is_stiff] = np.abs(np.diff([time for time, _ in found])).max()
        return _kept(system, found, tolerance)

    def _steps(self, flow: Flow, solver: OdeSolver) -> Iterator[Step]:
        system, sizes, first = flow.system, self._least_sizes(flow.system), max(np.abs(solver.y).max(), 1)
        places = np.r_[tuple(_fields(system))]
        for taken in range(MOST_VALUES // len(places)):
            if flow.time != np.clip(flow.origin + solver.t, *flow.within) or not taken:
                flow.rates(solver.t, solver.y)
            yield solver.t, flow.vector[places]
            if solver.status == "finished":
                return
            # Errors count against the largest that each field has been.
            for place in (place for place in system.blocks.values() if place.start < system.state):
                sizes[place] = max(sizes[place.start], np.abs(solver.y[place]).max())
            solver.atol = solver.rtol * sizes
            system.budget.spend(3e-4 + 6e-8 * system.state)
            if solver.step() or (solver.status == "running" and solver.step_size < 1e-9 * abs(solver.t)):
                if np.abs(solver.y).max() > 1e3 * first:
                    raise BlowsUp(flow.origin + solver.t)
                name = self.evolution.problem.coordinates[self.evolution.axis]
                raise Failed(f"it could not integrate past {name} = {flow.origin + solver.t:.4g}")
        raise Exhausted

    def _least_sizes(self, system: System) -> np.ndarray:
        rate, sizes = field_scales(self.evolution.problem).wavenumbers[self.evolution.axis], np.empty(system.end)
        for (_, order), place in system.blocks.items():
            sizes[place] = 1e-2 * rate**order
        return sizes[: system.state]


def _fields(system: System) -> list[slice]:
    return [system.blocks[field, 0] for field in range(len(system.unknowns.orders))]


def _kept(system: System, steps: list[Step], tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    times, values = map(np.array, zip(*steps))
    ranges = np.abs(values).max(axis=0)
    for own in np.split(ranges, np.cumsum([each.stop - each.start for each in _fields(system)])):
        own[:] = own.max(initial=1e-6)
    kept = thinned(times, values, max(tolerance, 3e-13) * ranges)
    return times[kept], values[kept]
