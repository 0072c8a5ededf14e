"""All that is measured of a network. What its cell's networks share is prepared once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.geometry.reach import NO_REACH, ReachGrid
from pinnsweep.geometry.region import Region
from pinnsweep.measure.curves import Curves
from pinnsweep.measure.errors import KEPT_LOADS, Comparison, gaps
from pinnsweep.measure.integrals import Integrals
from pinnsweep.objective.loss import Loss
from pinnsweep.records.cell import Measures
from pinnsweep.records.measurement import EQUATIONS_LOSS, Judged, Measurement, QuantityRow, ReachRow
from pinnsweep.reference.base import Reference
from pinnsweep.reference.wrapped import upright
from pinnsweep.solution.network import Predictor
from pinnsweep.solution.norms import norm
from pinnsweep.training.losses import shared_losses
from pinnsweep.training.windows import window_losses

ENERGY_GAP = 0.02
"""Training's rule and the independent one disagree when their energies differ by more than this share."""


def _kept(function: Callable[..., Any]) -> Callable[..., Any]:
    return lru_cache(maxsize=2 * KEPT_LOADS)(function)


class Truths:
    """The reference's side of each comparison, kept across the cells of a job."""

    def __init__(self, reference: Reference) -> None:
        reference = upright(reference)
        self.reference, self.problem = reference, reference.problem
        self.comparison = _kept(lambda *arguments: Comparison(reference, *arguments))
        self.curves = cache(lambda training: Curves(reference, training))
        self.loss, self.unseen = shared_losses(self.problem, reference.jet), _kept(Loss.unseen)
        self.reach_grid, self.outside = cache(self._reach_grid), _kept(self._outside)

    def _reach_grid(self, training: Region, region: Region) -> tuple[ReachGrid, np.ndarray, np.ndarray | None, Any]:
        """The grid; the points at which errors are taken, and a file's values there; the point for each node."""
        grid = ReachGrid(training, region)
        if own := self.reference.own_points():
            from scipy.spatial import KDTree

            lengths = region.lengths
            tree = KDTree(own[0] / lengths, balanced_tree=False)
            used, nearest = np.unique(tree.query(grid.points / lengths)[1], return_inverse=True)
            return grid, own[0][used], own[1][:, used], nearest
        return grid, grid.points, None, slice(None)

    def _outside(self, training: Region, region: Region, load: float) -> tuple[np.ndarray, np.ndarray]:
        """The truth where reach is measured, and its own error there."""
        _, points, values, _ = self.reach_grid(training, region)
        truth = self.reference.fields(points, load) if values is None else values
        return truth, self.reference.uncertainty(points, load)


class CellMeasurer:
    def __init__(self, truths: Truths, first: Checkpoint, measures: Measures) -> None:
        self.truths, self.problem, self.first, self.measures = truths, truths.problem, first, measures
        self.training = self.problem.domain.within(first.settings.box)
        self.region = self.problem.domain.within(measures.region) if measures.region else None
        # On the problem as it is now, with its quantities, which a checkpoint does not hold.
        self._prepare = replace(first.solution, problem=self.problem).prepare
        self._loss = truths.loss(first.settings)
        self.integrals = Integrals(self.problem, self.training, self._prepare)
        self._compared, self._beyond = _kept(self._compare), _kept(self._on_grid)
        self._unseen = _kept(self._unseen_engine)

    def _compare(self, region: Region | None, load: float) -> tuple[Comparison, Predictor]:
        derivatives = self.measures.derivatives if not region and load == self.problem.loads[-1] else 0
        comparison = self.truths.comparison(self.training, region, load, derivatives)
        return comparison, self._prepare(comparison.expressions, comparison.points, load)

    def _on_grid(self, load: float) -> Predictor:
        return self._prepare(self.problem.field_symbols, self.truths.reach_grid(self.training, self.region)[1], load)

    def _unseen_engine(self, load: float) -> KernelEngine:
        net = self.first.settings.architecture
        return KernelEngine(net, self._loss.forms, [self.truths.unseen(self._loss, load)], "float64")

    def __call__(self, checkpoint: Checkpoint) -> Measurement:
        if checkpoint.windows != self.first.windows and checkpoint.settings.windows != 1:  # Each chain has its own.
            return CellMeasurer(self.truths, checkpoint, self.measures)(checkpoint)
        quantities = self._quantities(checkpoint)
        errors, judged = self._errors(checkpoint, quantities)
        unseen_loss, overfit = self._unseen_loss(checkpoint)
        return Measurement(
            parameters=checkpoint.weights.shape[1],
            window_count=len(checkpoint.windows),
            stop_reason=checkpoint.stop_reason,
            steps=checkpoint.steps,
            loss=float(checkpoint.losses[-1]),
            train_seconds=checkpoint.seconds,
            unseen_loss=unseen_loss,
            overfit=overfit,
            errors=errors | self._misfits(checkpoint),
            judged=judged,
            quantities=quantities,
            reach=self._reach(checkpoint, checkpoint.stop_reason == "diverged") if self.region else [],
            estimates=checkpoint.estimates,
        )

    def _errors(
        self, checkpoint: Checkpoint, quantities: list[QuantityRow]
    ) -> tuple[dict[str, float], dict[str, Judged]]:
        """Columns for the last load; and by metric, the worst error."""
        curves = self.truths.curves(self.training)
        on_curves = curves.errors({n: [row.value for row in quantities if row.quantity == n] for n in curves.names})
        has_fields, columns, judged = self.truths.reference.has_fields, {}, {}
        for metric, error in on_curves.items():
            if metric == "curve_error" or not has_fields:  # Without reference fields, the curves stand in for them.
                columns[metric], judged[metric] = error, Judged(error, np.nan, curves.uncertainty[metric])
        if has_fields:
            found, doubts = [], []
            for load, weights in zip(self.problem.loads, checkpoint.weights):
                comparison, predict = self._compared(None, load)
                found.append(comparison.errors(predicted := predict(weights)))
                doubts.append(comparison.uncertainty)
            columns |= found[-1] | comparison.details(predicted)
            for metric in found[-1]:
                worst = int(np.argmax([each[metric] for each in found]))
                load = self.problem.loads[worst] if self.problem.load_name else np.nan
                judged[metric] = Judged(found[worst][metric], load, float(np.max([each[metric] for each in doubts])))
        if has_fields and self.region:
            comparison, predict = self._compared(self.region, self.problem.loads[-1])
            if len(comparison.points):
                columns |= comparison.outside(predict(checkpoint.weights[-1]))
        unknown = 0.0 if judged else np.nan
        for column, metric in (("error", "rel_l2"), ("max_error", "max_error"), ("curve_error", "curve_error")):
            columns[f"reference_{column}"] = judged[metric].error_uncertainty if metric in judged else unknown
        return columns, judged

    def _misfits(self, checkpoint: Checkpoint) -> dict[str, float]:
        """Of the series that is fitted worst: over its spread and, if that is known, over its noise. And the rest."""
        series, network = self._loss.series, checkpoint.solution
        misses = [norm(gaps(network.evaluate([s.expression], s.points, 0.0), s.values))[0] for s in series]
        found = {"misfit": [gap / s.spread for gap, s in zip(misses, series)]}
        found["misfit_over_noise"] = [gap / s.noise for gap, s in zip(misses, series) if s.noise]
        if series:
            found[EQUATIONS_LOSS] = [self._loss.unit * self._without_data.loss(0, checkpoint.weights[-1])]
        return {column: float(max(values)) for column, values in found.items() if values}

    @cached_property
    def _without_data(self) -> KernelEngine:
        loss = self._loss
        sample = loss.emphasised(self.truths.unseen(loss, self.problem.loads[-1]), np.zeros(len(loss.series)))
        return KernelEngine(self.first.settings.architecture, loss.forms, [sample], "float64")

    def _quantities(self, checkpoint: Checkpoint) -> list[QuantityRow]:
        truth = self.truths.curves(self.training).known
        return [
            QuantityRow(
                load=load if self.problem.load_name else np.nan,
                quantity=name,
                value=value,
                reference=float(truth[name].value[i]) if name in truth else np.nan,
                quadrature_error=error,
            )
            for i, (load, weights) in enumerate(zip(self.problem.loads, checkpoint.weights))
            for name, (value, error) in self.integrals.at(load, weights).items()
        ]

    def _unseen_loss(self, checkpoint: Checkpoint) -> tuple[float, bool]:
        """And whether the network overfits."""
        loads, energy = self.problem.loads, bool(self.problem.energies)
        steps = range(len(loads)) if energy else [len(loads) - 1]
        unit = self._loss.unit
        if len(checkpoint.windows) > 1:
            unseen = np.array([self._unseen_in_windows(checkpoint)])
        else:
            unseen = unit * np.array([self._unseen(loads[i]).loss(0, checkpoint.weights[i]) for i in steps])
        with np.errstate(all="ignore"):
            if energy:
                agrees = np.all(
                    np.abs(unseen - checkpoint.losses)
                    <= ENERGY_GAP * np.abs(checkpoint.losses) + 1e-6 * np.abs(checkpoint.losses).max()
                )
            else:
                agrees = unseen[-1] <= 100 * checkpoint.losses[-1]
        return float(unseen[-1]), not agrees

    def _unseen_in_windows(self, checkpoint: Checkpoint) -> float:
        chain, load = replace(checkpoint.solution, problem=self.problem), self.problem.loads[-1]
        return sum(
            KernelEngine(chain.architecture, loss.forms, [loss.unseen(load)], "float64").loss(0, weights[-1])
            for loss, weights in window_losses(chain, checkpoint.settings, self.truths.reference.jet)
        )

    def _reach(self, checkpoint: Checkpoint, diverged: bool) -> list[ReachRow]:
        """At each place, by the worst field at the worst load."""
        grid, points, _, nearest = self.truths.reach_grid(self.training, self.region)
        relative, (errors, doubts) = self.measures.relative_epsilons, np.zeros((2, len(points)))
        for load, weights in zip(self.problem.loads, checkpoint.weights):
            truth, doubt = self.truths.outside(self.training, self.region, load)
            sizes = self._compared(None, load)[0].yardstick.range[:, None] if relative else 1
            errors = np.maximum(errors, (gaps(self._beyond(load)(weights), truth) / sizes).max(axis=0))
            doubts = np.maximum(doubts, (doubt / sizes).max(axis=0))
        rows = []
        for epsilon in self.measures.epsilons:
            found = NO_REACH if diverged else grid.measure(errors[nearest], epsilon)
            if doubts.max() > epsilon and grid.measure(doubts[nearest], epsilon).distance <= found.distance:
                found = NO_REACH._replace(reach=np.nan, distance=np.nan)  # The reference cannot tell.
            rows.append(ReachRow(epsilon, relative, *found))
        return rows
