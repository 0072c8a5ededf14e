"""The one network of a study to take away, with its measured error and trusted range."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from pinnsweep.checkpoint.store import Checkpoint, read_result
from pinnsweep.geometry.window import described
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.trust import Trust
from pinnsweep.statistics.collect import best_first
from pinnsweep.verdict.wording import nearest, past, stated


def recommended(manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Checkpoint]]:
    """Per problem: the best seed of the smallest sufficient cell or, if none suffices, the best network."""
    metric, sizes, reach = manifest.metric, tables["sizes"], tables["reach"].dropna(subset="distance")
    runs = tables["runs"]
    keys = ["width", *sizes.columns.intersection(runs.columns).drop("parameters")]
    sufficient = runs.merge(sizes.dropna(subset="smallest_width").rename(columns={"smallest_width": "width"})[keys])
    for problem, own in runs[runs["status"] == "ok"].groupby("problem", sort=False):
        candidates = sufficient[(sufficient["problem"] == problem) & sufficient["meets_tolerance"]]
        run = (candidates.sort_values(["parameters", "error"]) if len(candidates) else best_first(own)).iloc[0]
        cell, source = manifest.cells[run["cell"]], manifest.problems[problem]
        box = cell.settings.box
        trust: Trust = {
            "metric": metric,
            "error": float(run["error"]),
            "tolerance": manifest.tolerance,
            "meets_tolerance": bool(run["meets_tolerance"]),
            "epsilon": None,
            "relative_epsilon": manifest.relative_epsilons,
            "distance": 0.0,
            "measured_on": [list(bounds) for bounds in cell.region or box],
            "range": ", ".join([*described(box, source.coordinates, 4), *(["in the region"] if source.region else [])]),
            "checkpoint": run["checkpoint"],
        }
        rows = reach[(reach["cell"] == run["cell"]) & (reach["seed"] == run["seed"])]
        if len(rows):
            epsilon = nearest(rows["epsilon"], manifest.tolerance)
            distance = rows.loc[rows["epsilon"] == epsilon, "distance"].item()
            trust["epsilon"], trust["distance"] = epsilon, distance
            if distance > 0:
                extent = past(distance, source.coordinates, box, cell.region or box)
                unit = " of each field's range" if manifest.relative_epsilons else ""
                trust["range"] += f", and within {stated(epsilon)}{unit} up to {extent}"
        yield problem, replace(read_result(run["checkpoint"]), problem=source, trust=trust)
