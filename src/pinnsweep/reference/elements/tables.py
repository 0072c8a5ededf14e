"""A problem's tables as NGSolve's functions, which cannot call back into Python."""

from typing import Any

import ngsolve as ng
import numpy as np
import sympy as sp

from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.symbols import axes_in, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements.outline import Outline
from pinnsweep.reference.refinement import Budget

SAMPLES_PER_POINT = 8
"""Of the mesh's rule. So each mesh has more, and the gap between their solutions shows the error of the sampling."""


def sampled(outline: Outline, points: int, budget: Budget, table: sp.Expr, load: float) -> Any:
    """Linear between the nodes of a fine grid. `points` is the count of the mesh's own."""
    if jets_in(table) or not set(axes := axes_in(table)) <= set(outline.space):
        raise Unsuited("it needs tables of space alone, or of time alone")
    budget.spend(1e-6 * SAMPLES_PER_POINT * points)
    count = round((SAMPLES_PER_POINT * points) ** (1 / len(axes)))
    halves = outline.problem.domain.lengths[outline.space] / outline.units / 2
    lines = [np.linspace(-half, half, count if axis in axes else 2) for axis, half in zip(outline.space, halves)]
    grid = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
    values = on_points([table], outline.placed(grid.reshape(-1, len(lines))), load).reshape(grid.shape[:-1])
    return ng.VoxelCoefficient(tuple(-halves), tuple(halves), values.T.copy())  # Its first axis is the last.
