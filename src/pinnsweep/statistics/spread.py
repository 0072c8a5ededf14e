"""How far a cell's seeds are from each other. It needs no reference, and it bounds no error."""

from functools import partial

import numpy as np
import pandas as pd

from pinnsweep.checkpoint.store import read_result
from pinnsweep.measure.errors import gaps
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.records.manifest import Manifest
from pinnsweep.solution.network import predictions
from pinnsweep.solution.norms import relative_norms

POINTS = 4096
MOST_SEEDS = 100
"""That the median is taken over."""


def spreads(manifest: Manifest, runs: pd.DataFrame) -> pd.Series:
    """Each network's L2 distance to its cell's median prediction, over that median's variation."""
    found = pd.Series(np.nan, runs.index)
    for name, own in runs[runs["status"] == "ok"].groupby("problem"):
        problem = parse_problem(manifest.problems[name])
        for _, cell in own.groupby("cell"):
            if len(cell) > 1:
                found[cell.index] = _of_cell(problem, cell["checkpoint"])
    return found


def _of_cell(problem: Problem, paths: pd.Series) -> np.ndarray:
    """By the worst field, at the worst load."""
    networks = [read_result(path).solution for path in paths]
    training, worst = problem.domain.within(read_result(paths.iloc[0]).settings.box), np.zeros(len(paths))
    for step, load in enumerate(problem.loads):
        points, weights = problem.pieces_of(training, load).survey(POINTS)
        values = partial(predictions, expressions=problem.field_symbols, points=points, steps=[step])
        (median,) = np.median([*values(networks[:MOST_SEEDS])], axis=0)
        centred = median - (median @ weights)[:, None]
        distances = [relative_norms(gaps(own, median), centred, weights).max() for (own,) in values(networks)]
        worst = np.maximum(worst, distances)
    return worst
