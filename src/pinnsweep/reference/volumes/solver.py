"""Finite volumes, on grids that end with the finest which the budget allows."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Self

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.conditions import side_conditions
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, jets_in
from pinnsweep.problem.tables import NoSlope
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.refinement import Budget, Refined
from pinnsweep.reference.volumes import remarks
from pinnsweep.reference.volumes.faces import faces_of
from pinnsweep.reference.volumes.interpolation import interpolate
from pinnsweep.reference.volumes.law import Law, law_of
from pinnsweep.reference.volumes.march import March, Unresolved, step_seconds
from pinnsweep.reference.volumes.scheme import Scheme

_FIRST_CELLS, _GROWTH = (32, 16, 8), (4, 2.2, 1.8)
"""By the number of coordinates in space. At a shock, it takes four times the cells to halve the error."""
_LEAST_GROWTH, _LAST_SHARE = 1.5, 0.75
_STORED_BYTES, _LEAST_SNAPSHOTS = 42e6, 16


class Volumes(Refined):
    overview_points = 2**17
    """Nearly all the error is in the few cells at a shock, which fewer points would miss."""
    patience = 1.0

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        faces_of(law_of(problem))

    @classmethod
    def expects_shocks(cls, problem: Problem) -> bool:
        """Whether it passes `check`, and its waves' speeds depend on the fields or its data switches."""
        try:
            cls.check(problem, ())
        except (Unsuited, NoSlope):
            return False
        law = law_of(problem)
        data = [*law.initial, *(each.expression for each in side_conditions(problem))]
        return bool(jets_in(*(entry for each in law.jacobians for entry in each)) or switch_tests(data))

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        solution, law = super().solve(problem, goal), law_of(problem)
        with np.errstate(all="ignore"):
            remarks.require_sources_seen(solution, law, solution.cells)
            notes, solution.replaced = remarks.on_faces(solution, law, faces_of(law))
        solution.notes += tuple(notes)
        return solution

    @classmethod
    def levels(cls, problem: Problem, budget: Budget) -> Iterator[Self]:
        """Each grid's cost shows which is the finest that can be afforded, and the rest lead there evenly."""
        law, solved = law_of(problem), 0
        cells, growth, failure = _FIRST_CELLS[len(law.space) - 1], _GROWTH[len(law.space) - 1], None
        while True:
            before = budget.spent
            try:
                with np.errstate(all="ignore"):
                    solution = cls._on_grid(law, cells, budget)
            except Unresolved as error:
                failure, cells = error, 2 * cells
                if solved > 2 or step_seconds(law, cells) * cells > budget.seconds - budget.spent:
                    raise
                continue
            yield solution
            solved += 1
            room = _finest(law, cells, budget.spent - before, _LAST_SHARE * (budget.seconds - budget.spent)) / cells
            ratio = room ** (1 / max(round(np.log(room) / np.log(growth)), 3 - solved, 1))
            if ratio < _LEAST_GROWTH:
                if failure and solved < 3:
                    raise failure
                return
            cells = 2 * round(cells * ratio / 2)

    @classmethod
    def _on_grid(cls, law: Law, cells: int, budget: Budget) -> Self:
        problem, faces, most, is_lifted = law.problem, faces_of(law), _most_snapshots(law, cells), False
        arrays: dict[str, np.ndarray] = {}
        for i, load in enumerate(problem.loads):
            march = March(Scheme(law, faces, cells, load), budget)
            times, states = march.snapshots(most)
            # Many snapshots matter more than many digits, and none need go to an ambient value.
            offsets = states.min(axis=tuple(range(1, states.ndim)), keepdims=True).clip(0)
            table = (states - offsets).astype(np.float32 if len(times) > most / 8 else float)
            arrays |= {f"times{i}": times, f"offsets{i}": offsets.ravel(), f"states{i}": table}
            is_lifted |= march.is_lifted
        solution = cls(problem, arrays)
        solution.description = f"finite volumes on {' x '.join([str(cells)] * len(law.space))} cells"
        # Their residuals at a shock are noise, so `solve` has checks of its own.
        solution.replaced = frozenset(each.key for each in (*problem.equations, *side_conditions(problem)))
        solution.notes = (*remarks.on_form(law), *([remarks.LIFTED] if is_lifted else []))
        return solution

    @property
    def cells(self) -> int:
        """Along each axis."""
        return self.arrays["states0"].shape[-1]

    def checked_by(self, cruder: Self, factor: float = 1.0) -> Self:
        """Two smeared jumps differ by the sharper one's error only if their widths differ fourfold."""
        return super().checked_by(cruder, max(factor, np.log(4) / np.log(self.cells / cruder.cells)))

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        law, i = law_of(self.problem), int(np.argmin(np.abs(np.array(self.problem.loads) - load)))
        if jet.component in law.eliminated:
            return self.evaluate([differentiate(law.eliminated[jet.component], jet.orders)], points, load)[0]
        row, axes = law.fields.index(jet.component), [law.evolution.axis, *law.space]
        table, offset = self.arrays[f"states{i}"][row], 0 if any(jet.orders) else self.arrays[f"offsets{i}"][row]
        lines = [self.arrays[f"times{i}"], *(law.centres(axis, self.cells) for axis in law.space)]
        return offset + interpolate(table, lines, points[:, axes], [jet.orders[axis] for axis in axes])


def _most_snapshots(law: Law, cells: int) -> int:
    return int(_STORED_BYTES / (4 * len(law.problem.loads) * len(law.fields) * cells ** len(law.space)))


def _finest(law: Law, cells: int, took: float, seconds: float) -> float:
    """The most cells along an axis that can be solved in `seconds` and stored, given what `cells` took."""
    steps = took / step_seconds(law, cells)
    for ratio in (1.03**n for n in count()):
        more = round(cells * ratio)
        if steps * ratio * step_seconds(law, more) > seconds or _most_snapshots(law, more) < _LEAST_SNAPSHOTS:
            break
    return more
