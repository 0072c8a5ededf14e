"""All that is measured of a network. What its cell's networks share is prepared once."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.checkpoint.evaluator import Evaluator
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.measure.errors import Comparison, Predictor, norms
from pinnsweep.measure.integrals import Integrals
from pinnsweep.measure.reach import NO_REACH, ReachGrid
from pinnsweep.objective.loss import Loss, Sample
from pinnsweep.problem.symbols import Box
from pinnsweep.reference.base import Reference

ENERGY_GAP = 0.02
"""Training's rule and the independent one disagree when their energies differ by more than this share."""


class Truths:
    """The reference's side of each comparison, kept across the cells of a job."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.problem = reference, reference.problem
        self.comparison = cache(lambda *arguments: Comparison(reference, *arguments))
        self.quantities = cache(reference.quantities)
        self.loss = cache(lambda box, scale: Loss(self.problem, box, scale, reference.jet))
        self.unseen, self.reach = cache(self._unseen), cache(self._reach)

    def _unseen(self, box: Box, scale: bool, load: float) -> Sample:
        return self.loss(box, scale).sample("measuring", 0, load, np.random.default_rng(0))

    def _reach(self, box: Box, region: Box) -> tuple[ReachGrid, np.ndarray, np.ndarray, Any]:
        """The grid; the points at which errors are taken, and the truth there; the point for each node."""
        grid = ReachGrid(box, region)
        if own := self.reference.own_points():
            from scipy.spatial import KDTree

            lengths = np.diff(region)[:, 0]
            used, nearest = np.unique(KDTree(own[0] / lengths).query(grid.points / lengths)[1], return_inverse=True)
            return grid, own[0][used], own[1][:, used], nearest
        return grid, grid.points, self.reference.fields(grid.points, self.problem.loads[-1]), slice(None)


class CellMeasurer:
    def __init__(self, truths: Truths, first: Checkpoint, measures: Mapping[str, Any]) -> None:
        self.truths, self.problem, self.first, self.measures = truths, truths.problem, first, measures
        self.box = first.settings.box
        region = tuple(map(tuple, measures.get("region", self.box)))
        self.region: Box | None = region if region != self.box else None
        self.integrals = Integrals(self.problem, self.box, self._prepare)
        self._unseen = cache(self._unseen_engine)

    def _prepare(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> Predictor:
        return Evaluator(self.problem, self.first.settings.architecture, self.first.scaling, expressions, points, load)

    @cached_property
    def _comparisons(self) -> list[tuple[Comparison, Predictor]]:
        if not self.truths.reference.has_fields:
            return []
        both = [self.truths.comparison(self.box, None, self.measures["derivatives"])]
        both += [self.truths.comparison(self.box, self.region, 0)] if self.region else []
        return [(each, self._prepare(each.expressions, each.points, each.load)) for each in both if len(each.points)]

    @cached_property
    def _outside(self) -> Predictor:
        return self._prepare(
            self.problem.field_symbols, self.truths.reach(self.box, self.region)[1], self.problem.loads[-1]
        )

    def _unseen_engine(self, load: float) -> KernelEngine:
        net, scale = self.first.settings.architecture, self.first.settings.scale
        return KernelEngine(
            net, self.truths.loss(self.box, scale).forms, [self.truths.unseen(self.box, scale, load)], "float64"
        )

    def __call__(self, checkpoint: Checkpoint) -> dict[str, Any]:
        diverged, quantities = checkpoint.stop_reason == "diverged", self._quantities(checkpoint)
        run: dict[str, Any] = {
            "status": "diverged" if diverged else "ok",
            "stop_reason": checkpoint.stop_reason,
            "steps": checkpoint.steps,
            "loss": float(checkpoint.losses[-1]),
            "train_seconds": checkpoint.seconds,
        }
        run |= self._curve_errors(quantities)
        for comparison, predict in self._comparisons:
            run |= comparison.columns(predict(checkpoint.weights[-1]))
        accuracy = self.truths.reference.accuracy
        run |= {
            "reference_error": accuracy["relative"],
            "reference_max_error": accuracy["absolute"],
            "reference_curve_error": accuracy["curves"],
        }
        run |= self._unseen_loss(checkpoint)
        reach = self._reach(checkpoint.weights[-1], diverged) if self.region else []
        return {"run": run, "quantities": quantities, "reach": reach}

    def _quantities(self, checkpoint: Checkpoint) -> list[dict[str, Any]]:
        truth = self.truths.quantities(self.box)
        return [
            {
                "load": load if self.problem.load_name else np.nan,
                "quantity": name,
                "value": value,
                "reference": float(truth[name][i]) if name in truth else np.nan,
                "quadrature_error": error,
            }
            for i, (load, weights) in enumerate(zip(self.problem.loads, checkpoint.weights))
            for name, (value, error) in self.integrals.at(load, weights).items()
        ]

    def _curve_errors(self, quantities: list[dict[str, Any]]) -> dict[str, float]:
        """Without reference fields, the loading curves stand in for them."""
        known = self.truths.quantities(self.box)
        if not (truth := {name: known[name] for name in self.problem.quantities_within(self.box) if name in known}):
            return {}
        curves = [[row["value"] for row in quantities if row["quantity"] == name] for name in truth]
        found = norms(np.array(curves), np.array(list(truth.values())))
        return {"curve_error": found["rel_l2"]} | ({} if self.truths.reference.has_fields else found)

    def _unseen_loss(self, checkpoint: Checkpoint) -> dict[str, Any]:
        loads, energy = self.problem.loads, bool(self.problem.energies)
        steps = range(len(loads)) if energy else [len(loads) - 1]
        unseen = np.array([self._unseen(loads[i]).loss(0, checkpoint.weights[i]) for i in steps])
        with np.errstate(all="ignore"):
            if energy:
                agrees = np.all(
                    np.abs(unseen - checkpoint.losses)
                    <= ENERGY_GAP * np.abs(checkpoint.losses) + 1e-6 * np.abs(checkpoint.losses).max()
                )
            else:
                agrees = unseen[-1] <= 100 * checkpoint.losses[-1]
        return {"test_loss": float(unseen[-1]), "overfit": not agrees}

    def _reach(self, weights: np.ndarray, diverged: bool) -> list[dict[str, Any]]:
        grid, _, truth, nearest = self.truths.reach(self.box, self.region)
        errors, rows = np.abs(self._outside(weights) - truth).max(axis=0)[nearest], []
        for epsilon in self.measures["epsilons"]:
            row = (NO_REACH if diverged else grid.measure(errors, epsilon))._asdict()
            if epsilon < self.truths.reference.accuracy["absolute"]:  # The reference cannot tell.
                row = NO_REACH._asdict() | {"reach": np.nan, "distance": np.nan}
            rows.append({"epsilon": epsilon} | row)
        return rows
