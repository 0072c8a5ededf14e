"""Measures a network that Python trained, as a study would. Its reference is solved only when it is needed."""

from dataclasses import replace

from pinnsweep.api.process import own_threads
from pinnsweep.api.truth import Truth, solved
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.plan.cell import Cell
from pinnsweep.problem.build import parse_problem
from pinnsweep.verdict.trust import trust_of


class Judge:
    def __init__(self, cell: Cell, metric: str, tolerance: float, truth: Truth | None = None) -> None:
        self._cell, self._metric, self._tolerance, self._truth = cell, metric, tolerance, truth
        self.problem = parse_problem(cell.problem)
        """It keeps the measurements that training read, whatever becomes of their files."""

    def __reduce__(self) -> tuple[object, ...]:
        """Parsed formulas belong to one process, so a copy parses its own."""
        return Judge, (self._cell, self._metric, self._tolerance, self._truth)

    def truth(self) -> Truth:
        if self._truth is None:
            with own_threads():
                self._truth = solved(self.problem, self._cell.goal)
        return self._truth

    def measured(self, checkpoint: Checkpoint) -> Checkpoint:
        measures, reference = self._cell.measures, self.truth().reference
        with own_threads():
            measurement = CellMeasurer(Truths(reference), checkpoint, measures)(checkpoint)
        return replace(checkpoint, trust=trust_of(checkpoint, measurement, measures, self._metric, self._tolerance))
