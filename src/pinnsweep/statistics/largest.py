"""Rowan's own yardstick: each network against the best of the widest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pinnsweep.checkpoint.store import read_result
from pinnsweep.measure.errors import gaps, norms
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.model import Problem
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.solution.network import predictions
from pinnsweep.statistics.runs import others


def against_largest(manifest: Manifest, runs: pd.DataFrame, quantities: pd.DataFrame) -> pd.DataFrame:
    """Columns for `runs`. A problem with load steps and quantities is compared on its loading curves."""
    found = {}
    for _, sweep in runs.groupby(others(manifest.factors, "width"), sort=False):
        ranked = sweep.sort_values(["width", "status", UNSEEN_LOSS], ascending=[False, False, True])
        problem = parse_problem(manifest.problems[sweep["problem"].iloc[0]])
        if problem.load_name and problem.quantities:
            point_weights, values = None, _curves(ranked, problem, quantities)
        else:
            training = problem.domain.within(manifest.cells[sweep["cell"].iloc[0]].settings.box)
            points, point_weights = problem.pieces_of(training, problem.loads[-1]).quadrature()
            values = _fields(ranked, problem, points)
        largest = None
        for index, own in zip(ranked.index, values):
            if largest is None:
                largest = own if ranked["status"].iloc[0] == "ok" else own * np.nan
            errors = norms(gaps(own, largest), largest, point_weights)
            found[index] = {f"{name}_largest": errors[name] for name in ("rel_l1", "rel_l2")}
    return pd.DataFrame.from_dict(found, orient="index")


def _curves(runs: pd.DataFrame, problem: Problem, quantities: pd.DataFrame) -> Iterator[np.ndarray]:
    by_network = quantities.sort_values("quantity", kind="stable").groupby(["cell", "seed"])["value"]
    for network in zip(runs["cell"], runs["seed"]):
        yield by_network.get_group(network).to_numpy().reshape(-1, len(problem.loads))


def _fields(runs: pd.DataFrame, problem: Problem, points: np.ndarray) -> Iterator[np.ndarray]:
    """A row per load and field, so that the worst of them is judged."""
    networks = (read_result(path).solution for path in runs["checkpoint"])
    for values in predictions(networks, problem.field_symbols, points, range(len(problem.loads))):
        yield values.reshape(-1, len(points))
