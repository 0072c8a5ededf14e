"""Solves on one grid after another."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.galerkin.linear import Failed, Singular
from pinnsweep.reference.galerkin.marching import BlowsUp, Marcher
from pinnsweep.reference.galerkin.minima import NOT_CONVEX, least_minimum, minimum, other_wells
from pinnsweep.reference.galerkin.newton import steady_state
from pinnsweep.reference.galerkin.solver import Galerkin
from pinnsweep.reference.galerkin.system import System
from pinnsweep.reference.galerkin.unknowns import Unknowns
from pinnsweep.reference.refinement import Budget, Exhausted

MOST_STORED = 15_000_000
_FIRST_TOLERANCE, _MOST_FAILURES = 1e-5, 3
_COST_POWER = {1: 1.0, 2: 1.3, 3: 2.0}
"""Of the count of unknowns, by the coordinates in space."""
Function = Callable[[np.ndarray], np.ndarray]
"""Of points [n, coordinates]."""


Kind = TypeVar("Kind", bound=Galerkin)


class Grid(Protocol):
    unknowns: Unknowns
    description: str
    notes: tuple[str, ...]
    replaced: frozenset[str]
    counts: list[int]
    """Of coefficients, per field."""

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """What `design` needs."""

    def system(self, load: float, time: float) -> System: ...

    def fitted(self, field: int, function: Function) -> np.ndarray: ...

    def modes(self, field: int, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each element's polynomial [modes, times]. The grid notes how rough it is, with these weights in time."""

    @property
    def roughness(self) -> float:
        """The share of the highest modes in what it has seen; 1 if it has seen nothing."""

    def finer(self, noise: float) -> "Grid":
        """Of a higher degree, and split where it was rougher than `noise`; everywhere, if it has seen nothing."""


def solutions(kind: type[Kind], problem: Problem, budget: Budget) -> Iterator[Kind]:
    unknowns = kind.unknowns(problem)
    grid, marcher = kind.first_grid(unknowns, budget), unknowns.evolution and Marcher(unknowns.evolution)
    last, tolerance, failures = None, _FIRST_TOLERANCE, list[Failed]()
    while True:
        before, size = budget.spent, sum(grid.counts)
        try:
            with np.errstate(all="ignore"):
                solved = _marched(grid, marcher, tolerance) if marcher else _steady(grid, problem, last)
                last = kind(problem, grid.arrays | _stored(grid, problem, solved))
        except Failed as failure:
            failures.append(failure)
            if len(failures) == _MOST_FAILURES:
                raise _explained(unknowns, failures) from None
        except Exhausted:
            if failures and last is None:
                raise _explained(unknowns, failures) from None
            raise
        else:
            last.description, last.notes, last.replaced = grid.description, grid.notes, grid.replaced
            last.notes += (NOT_CONVEX,) if other_wells(problem) else ()
            yield last
        work = budget.spent - before
        grid, roughness = grid.finer(tolerance if marcher else 1e-14), grid.roughness
        tolerance = max(np.clip(roughness / 100, tolerance / 100, tolerance / 10), 1e-13)
        # Nothing can stop a factorisation once it has begun.
        growth = (sum(grid.counts) / size) ** _COST_POWER[len(unknowns.space)]
        if budget.spent + (work - 0.1) * growth > budget.seconds:
            if failures and last is None:
                raise _explained(unknowns, failures)
            return


Solved = Iterator[tuple[np.ndarray, np.ndarray]]
"""Per load: times, and all fields' coefficients at each."""


def _steady(grid: Grid, problem: Problem, coarser: Galerkin | None) -> Solved:
    levels, sizes, _ = field_scales(problem)
    tilt = (1 + np.arange(problem.dimensions)) / problem.domain.lengths / problem.dimensions / 4

    def fitted(function: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
        return np.concatenate([grid.fitted(field, partial(function, field)) for field in grid.unknowns.fields])

    def starts(system: System, load: float, before: np.ndarray | None) -> Iterator[np.ndarray]:
        if not system.is_linear:
            if coarser:
                yield fitted(lambda field, points: coarser.scaled(problem.field(field), load, points))
            if before is not None:
                yield before
        yield np.zeros(system.end)
        if not coarser:  # Some equations, such as a power law's, say nothing at a constant.
            yield fitted(lambda field, points: 0.5 + (points - problem.domain.centre) @ tilt)
            if levels.any():
                yield fitted(lambda field, points: np.full(len(points), -levels[field] / sizes[field]))

    found, wells = None, other_wells(problem)
    for load in problem.loads:
        system = grid.system(load, 0)
        if wells and not coarser and found is None:
            constants = (fitted(partial(_constant, each)) for each in wells)
            found = least_minimum(system, [*starts(system, load, None), *constants])
        else:
            found = (minimum if problem.energies else steady_state)(system, starts(system, load, found))
        yield np.zeros(1), found[None]


def _constant(value: float, field: int, points: np.ndarray) -> np.ndarray:
    return np.full(len(points), value)


def _marched(grid: Grid, marcher: Marcher, tolerance: float) -> Solved:
    evolution = marcher.evolution
    sizes = field_scales(evolution.problem).sizes

    def initial(field: int, order: int, load: float, points: np.ndarray) -> np.ndarray:
        formula = evolution.initial[field, order] - (0 if order else grid.unknowns.offsets[field])
        return on_points([formula], points, load)[0] / sizes[field]

    for load in evolution.problem.loads:
        state = [
            grid.fitted(field, partial(initial, field, order, load))
            for field in grid.unknowns.fields
            for order in range(evolution.orders[field])
        ]
        vector = np.concatenate([*state, np.zeros(sum(grid.counts))])
        yield marcher.march(partial(grid.system, load), vector, load, tolerance)


def _stored(grid: Grid, problem: Problem, solved: Solved) -> dict[str, np.ndarray]:
    arrays, ends = {}, np.cumsum(grid.counts)[:-1]
    for step, (times, coefficients) in enumerate(solved):
        if coefficients.size * len(problem.loads) > MOST_STORED:
            raise Exhausted
        weights = np.gradient(times) / np.ptp(times) if len(times) > 1 else np.ones(1)
        own = {
            field: grid.modes(field, each, weights)
            for field, each in enumerate(np.split(coefficients.T, ends))
            if len(each)
        }
        absent = np.zeros_like(own[min(own)])
        arrays[f"modes.{step}"] = np.array([own.get(field, absent) for field in range(len(problem.fields))])
        arrays[f"times.{step}"] = times
    return arrays


def _explained(unknowns: Unknowns, failures: list[Failed]) -> InputError:
    last, times = failures[-1], [each.time for each in failures if isinstance(each, BlowsUp)]
    if isinstance(last, Singular):
        return Unsuited(
            "the equations and conditions do not determine one solution, to within rounding; "
            "a condition may be missing, or sizes or coefficients too far apart"
        )
    if not isinstance(last, BlowsUp):
        return Unsuited(str(last))
    assert unknowns.evolution
    place = f"{unknowns.problem.coordinates[unknowns.evolution.axis]} = {last.time:.4g}"
    if len(times) > 1 and abs(times[-1] - times[-2]) < 0.01 * abs(last.time - unknowns.evolution.start):
        return InputError(f"equations: the solution blows up near {place}; shorten the domain")
    return Unsuited(f"its solution blows up near {place}, and at other times on other grids; it may be ill-posed")
