"""A study's answer, in plain words."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.statistics.runs import Tables, has_reference
from pinnsweep.verdict.estimates import on_estimates
from pinnsweep.verdict.limits import limits
from pinnsweep.verdict.references import on_references, without_reference
from pinnsweep.verdict.sizes import FEW_SEEDS, Row, on_sizes
from pinnsweep.verdict.wording import faces, past, prefixed, seeds, stated

MOST_SENTENCES = 8
"""Of each kind. The tables hold the rest."""


def verdict(manifest: Manifest, tables: Tables, references: Mapping[str, ReferenceRecord]) -> list[str]:
    sentences = []
    kinds = [
        (on_estimates(manifest, tables, references), "estimates"),
        (on_sizes(manifest, tables), "sizes"),
        (limits(manifest, tables), "sizes"),
        (without_reference(manifest, tables["runs"]), "runs"),
        (_reaches(manifest, tables), "generalization"),
    ]
    for kind, table in kinds:
        found = list(kind)
        sentences += found[:MOST_SENTENCES]
        if len(found) > MOST_SENTENCES:
            sentences.append(f"{table}.csv has {len(found) - MOST_SENTENCES} more.")
    sentences += _fresh_seed(manifest, tables)
    return [*sentences, *on_references(manifest, tables, references), *_warnings(manifest, tables)]


def _reaches(manifest: Manifest, tables: Tables) -> Iterator[str]:
    table = tables["generalization"]
    if len(table) <= MOST_SENTENCES:
        for row in table.to_dict("records"):
            yield prefixed(row, manifest.factors, _reach(manifest, row, tables["reach"]) + ".")
        return
    for _, group in table.groupby(["problem", "epsilon"], sort=False):
        row = group.sort_values("distance", ascending=False, kind="stable").iloc[0]
        if row["distance"] > 0:
            text = _reach(manifest, row, tables["reach"])
            text += f", the furthest of {len(group)} cells." if len(group) > 1 else "."
            yield prefixed(row, manifest.factors, text)
        else:
            text = _reach(manifest, row, tables["reach"]).partition(":")[0] + ", in every cell."
            yield prefixed(row, [factor for factor in manifest.factors if factor == "problem"], text)


def _reach(manifest: Manifest, row: Row, reach: pd.DataFrame) -> str:
    cell, epsilon = manifest.cells[row["cell"]], stated(row["epsilon"])
    place = manifest.problems[row["problem"]].coordinates, cell.settings.box, cell.region or cell.settings.box
    if math.isnan(row["distance"]):
        return f"nothing can be said for {epsilon}, which is below the reference's own error"
    if row["distance"] == 0:
        own = reach.loc[(reach["cell"] == row["cell"]) & (reach["epsilon"] == row["epsilon"]), "distance"]
        count = f"{(own == 0).sum()} of {seeds(len(own))}"
        error = "error" if manifest.relative_epsilons else "absolute error"
        return f"the trusted range for {epsilon} is none: the {error} exceeds it at {faces(*place)} in {count}"
    extent = past(row["distance"], *place)
    extent = f"at least {extent}, where the domain ends," if row["distance_censored"] else f"up to {extent}"
    return f"within {epsilon} {extent} in " + (f"all {row['seeds']} seeds" if row["seeds"] > 1 else "the only seed")


def _fresh_seed(manifest: Manifest, tables: Tables) -> Iterator[str]:
    table = tables["generalization"]
    if len(counts := table.loc[table["distance"] > 0, "seeds"]):
        n = counts.min()
        text = f"A fresh seed reaches as far as the least of {seeds(n)} with probability at least {n}/{n + 1}."
        if n < FEW_SEEDS:
            text += " That is too few seeds to tell."
        if len(table) > MOST_SENTENCES:
            text += " That holds for a cell chosen beforehand, not for the furthest."
        yield text
    if len(table) and manifest.relative_epsilons:
        yield "These limits on the error are shares of each field's range in the training domain."


def _failures(count: int, total: int, how: str) -> str:
    return f"{count} of {total} networks {how}; {'they count as failures' if count > 1 else 'it counts as a failure'}."


def _warnings(manifest: Manifest, tables: Tables) -> Iterator[str]:
    runs = tables["runs"]
    if diverged := int((runs["status"] != "ok").sum()):
        yield _failures(diverged, len(runs), "diverged")
    failed = runs[(runs["status"] == "ok") & ~runs["meets_tolerance"] & has_reference(runs)]
    if stalled := int(((failed["stop_reason"] == "stalled") & (failed["error"] > manifest.tolerance)).sum()):
        yield _failures(stalled, len(runs), "stalled short of the tolerance")
    if "zero_solution" in runs and runs["zero_solution"].eq(True).any():
        yield "The reference is zero everywhere, so errors are absolute. If you want another solution, add a condition."
    energies = [name for name, source in manifest.problems.items() if source.minimises]
    if all(cell.settings.scale for cell in manifest.cells) and (
        unsure := int(
            (
                failed[UNSEEN_LOSS].between(0, 1e-6)
                & (failed["rel_l2_centred"] > 0.03)
                & ~failed["problem"].isin(energies)
            ).sum()
        )
    ):
        yield (
            f"{unsure} of {len(runs)} networks have a small loss on unseen points and yet a large error. The problem "
            "may lack a condition, or be ill-conditioned."
        )
    if overfit := int(failed["overfit"].sum()):
        yield (
            f"{overfit} of {len(runs)} networks fail with a much better loss on their own points than on unseen ones "
            "(column `overfit`); more `points` may help."
        )
