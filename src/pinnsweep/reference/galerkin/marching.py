"""Follows a system through time, piece by piece between its breakpoints."""

from collections.abc import Callable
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

FIRST_TOLERANCE = 1e-5
MOST_VALUES = 60_000_000
"""That one piece of time holds before it is thinned."""
_EVALUATIONS_PER_RATE = 2.3
"""What stability alone asks of DOP853, per unit of the fastest rate times the duration."""
_FEW_EVALUATIONS = 2000


class BlowsUp(Failed):
    def __init__(self, time: float) -> None:
        self.time = time


class Marcher:
    """From one grid to the next, it remembers what the stiff integrator cost."""

    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution
        self._stiff_cost: dict[float, float] = {}
        """By the piece's end: in evaluations of the rates, for one unknown at a tolerance of 1."""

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
                steps, values = self._piece(flow, stop, tolerance)
                times, order = np.append(origin + steps[:-1], stop), slice(None, None, 1 if stop > origin else -1)
                pieces.append((low, times[order], values[order]))
                current = flow.vector
        _, times, values = zip(*sorted(pieces, key=lambda piece: piece[0]))
        return np.concatenate(times), np.concatenate(values)

    def _piece(self, flow: Flow, stop: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        system, state, budget = flow.system, flow.consistent(), flow.system.budget
        fields = [system.blocks[field, 0] for field in range(len(self.evolution.orders))]
        places, sizes = np.r_[tuple(fields)], self._least_sizes(system)
        if not np.isfinite(flow.rates(0, state)).all():
            raise Failed("the equations give no finite rate of change at the start")
        fastest, evaluation = flow.fastest(state)
        scale, before = system.size ** (0.25 * (len(self.evolution.space) - 1)) / tolerance**0.2, budget.spent
        solver = _solver(flow, state, stop - flow.origin, tolerance, fastest, self._stiff_cost.get(stop, 0) * scale)
        steps: list[float] = []
        values, first = [], max(np.abs(state).max(), 1)
        while True:
            if flow.time != np.clip(flow.origin + solver.t, *flow.within) or not steps:
                flow.rates(solver.t, solver.y)
            steps.append(solver.t)
            values.append(flow.vector[places])
            if solver.status == "finished":
                break
            # Errors count against the largest that each field has been.
            for place in (place for place in system.blocks.values() if place.start < system.state):
                sizes[place] = max(sizes[place.start], np.abs(solver.y[place]).max())
            solver.atol = solver.rtol * sizes
            budget.spend(3e-4 + 6e-8 * len(state))
            if len(steps) * len(places) > MOST_VALUES:
                raise Exhausted
            if solver.step() or (solver.status == "running" and solver.step_size < 1e-9 * abs(solver.t)):
                if np.abs(solver.y).max() > 1e3 * first:
                    raise BlowsUp(flow.origin + solver.t)
                name = self.evolution.problem.coordinates[self.evolution.axis]
                raise Failed(f"it could not integrate past {name} = {flow.origin + solver.t:.4g}")
        if isinstance(solver, Stiff):
            self._stiff_cost[stop] = (budget.spent - before) / evaluation / scale
        history = np.array(values)
        ranges = np.abs(history).max(axis=0)
        for own in np.split(ranges, np.cumsum([each.stop - each.start for each in fields])):
            own[:] = own.max(initial=1e-6)
        kept = thinned(np.array(steps), history, max(tolerance, 3e-13) * ranges)
        return np.array(steps)[kept], history[kept]

    def _least_sizes(self, system: System) -> np.ndarray:
        rate, sizes = field_scales(self.evolution.problem).wavenumbers[self.evolution.axis], np.empty(system.end)
        for (_, order), place in system.blocks.items():
            sizes[place] = 1e-2 * rate**order
        return sizes[: system.state]


def _solver(
    flow: Flow, state: np.ndarray, span: float, tolerance: float, fastest: float, stiff_cost: float
) -> OdeSolver:
    """The explicit one, where the steps that keep it stable cost less than the stiff one is expected to."""
    # Where the longest step sets the error, two tolerances would otherwise give the same solution.
    least = 2 * WINDOW * (FIRST_TOLERANCE / tolerance) ** 0.1
    options = {"max_step": abs(span) / least, "first_step": abs(span) / np.fmax(1024, fastest * abs(span))}
    if _EVALUATIONS_PER_RATE * fastest * abs(span) < max(stiff_cost, _FEW_EVALUATIONS):
        # Its steps are long, and would be too far apart to interpolate.
        return DOP853(flow.rates, 0, state, span, rtol=max(tolerance / 30, 1e-13), **options)
    # It controls an error of lower order than its own.
    return Stiff(flow, state, span, rtol=tolerance**0.8, **options)
