"""A trained network's unknown constants, with their standard errors.

A change in a constant moves the weights so that the equations go on holding, and whatever the equations leave free
follows the data. The standard errors come from what that does to the misfits.
"""

from collections.abc import Iterator

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.geometry.focus import unfocused
from pinnsweep.objective.estimation import emphases, estimates, variances
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.subspace import Subspace
from pinnsweep.optimizers.traits import ample_rows, subspace_size
from pinnsweep.records.estimate import Estimate

LEAST_SLACK, MARGIN, CLEAN = 1e-10, 10, 1e-4
"""The data's weight beside the equations is so many times the least at which this network's own error would not count,
for a misfit of at least CLEAN."""
RIDGE = 1e-13


def mean_squares(engines: list[KernelEngine], loss: Loss, weights: np.ndarray) -> np.ndarray:
    return np.array([each.loss(0, weights) / len(series.values) for each, series in zip(engines, loss.series)])


def inferred(loss: Loss, net: Architecture, weights: np.ndarray, focus: np.ndarray | None) -> dict[str, Estimate]:
    from scipy.linalg import solve_triangular

    unknowns, count = loss.problem.unknowns, net.unknowns
    values = {name: each.value(weights[each.place]) for name, each in unknowns.items()}
    if not unknowns or not np.isfinite([*weights, *values.values()]).all():
        return {name: Estimate(value, np.nan) for name, value in values.items()}
    measured = [KernelEngine(net, [form], [[points]], "float64") for form, points in loss.measured(0.0)]
    misfits, foci = mean_squares(measured, loss, weights), [unfocused()] * loss.summands if focus is None else focus
    points = max(ample_rows(net) // len(loss.forms[0].values), loss.fewest_points(0.0))
    sample = loss.draw(foci, points, 0.0, np.random.default_rng(0)).sample
    factors = np.zeros(len(measured))
    if measured:
        own_error = KernelEngine(net, loss.forms, [loss.emphasised(sample, factors)], "float64").loss(0, weights)
        slack = np.clip(MARGIN * own_error / max(misfits.mean(), CLEAN), LEAST_SLACK, 1)
        factors = slack * emphases(loss.series, misfits)
    engine = KernelEngine(net, loss.forms, [loss.emphasised(sample, factors)], "float64")
    subspace = Subspace(np.ones_like(weights), subspace_size(len(weights)), 0, engine.algebra, count)

    def slopes(engine: KernelEngine) -> Iterator[np.ndarray]:
        """By the subspace's dimensions, with the constants last."""
        return (np.roll(subspace.folded(tile.left), -count, axis=0) for tile in engine.tiles(0, weights))

    with np.errstate(all="ignore"):
        factor = np.asfortranarray(RIDGE * np.eye(subspace.size))
        for tile in slopes(engine):
            factor = engine.algebra.extended(factor, [tile])
        if not np.isfinite(factor).all():
            return {name: Estimate(value, np.nan) for name, value in values.items()}
        moves = np.vstack([-solve_triangular(factor[:-count, :-count], factor[:-count, -count:]), np.eye(count)])
        effects, owners, freedom, total = [], [], 0.0, sum(len(each.values) for each in loss.series)
        for i, own in enumerate(measured):
            for tile in slopes(own):
                effects.append(moves.T @ tile)
                owners.append(np.full(tile.shape[1], i))
                freedom += np.sum(solve_triangular(factor, tile, trans="T") ** 2) * factors[i] / total
        per_weight = np.array([each.slope(weights[each.place]) for each in unknowns.values()])
        effects = effects or [moves.T @ tile for tile in slopes(engine)]
        noise = variances(loss.series, misfits, freedom)[np.concatenate(owners)] if measured else None
        sizes = np.array([max(abs(values[name]), abs(each.start)) or 1 for name, each in unknowns.items()])
        return estimates(values, sizes, np.hstack(effects) / per_weight[:, None], noise)
