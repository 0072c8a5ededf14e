"""A study's answer, in plain words."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pinnsweep.statistics.collect import others
from pinnsweep.statistics.passing import uncertainty
from pinnsweep.statistics.sizes import PLATEAU_FACTOR, USELESS
from pinnsweep.statistics.wording import METRIC_NAMES, faces, levels, rounded_down, seeds, short, stated

MOST_SENTENCES = 8
"""Of each kind. The tables hold the rest."""
FEW_SEEDS = 5


def verdict(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> list[str]:
    sentences = []
    for kind, table in (
        (_sizes, "sizes"),
        (_limits, "sizes"),
        (_reaches, "generalization"),
        (_warnings, "runs"),
    ):
        found = list(kind(manifest, tables))
        sentences += found[:MOST_SENTENCES]
        if len(found) > MOST_SENTENCES:
            sentences.append(f"{table}.csv has {len(found) - MOST_SENTENCES} more.")
    return sentences


def _prefixed(row: Mapping[str, Any], factors: list[str], sentence: str) -> str:
    """Levels such as a problem's name are the user's words, so they keep their case."""
    return f"For {levels(row, factors)}: {sentence}" if factors else sentence[0].upper() + sentence[1:]


def _sizes(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    metric, tolerance, runs = manifest["metric"], stated(manifest["tolerance"]), tables["runs"]
    factors = [factor for factor in manifest["factors"] if factor not in ("width", "optimizer")]
    goal = tolerance if metric == "rel_l2" else f"{tolerance} ({METRIC_NAMES[metric]})"
    for row in tables["sizes"].to_dict("records"):
        doubt = uncertainty(runs[runs["problem"] == row["problem"]].iloc[0], metric)
        under, median = f"under {row['optimizer']}", f"median error {short(row['median_error'])}"
        count = f"{row['passed']} of {seeds(row['seeds'])}"
        if pd.notna(row["smallest_width"]):
            interval = f"{math.floor(100 * row['pass_share_low'])}-{math.ceil(100 * row['pass_share_high'])}%"
            count = count.replace(" seed", " fresh seed") if "search" in manifest else count
            text = f"width {row['smallest_width']} ({row['parameters']} parameters) meets {goal} in {count} (95% interval {interval}) {under}, with {median}."
            if row["seeds"] < FEW_SEEDS:
                text += " That is too few seeds to tell how often it does."
            if row["smallest_width"] == row["narrowest_tried"] > 1:
                text += " No narrower network was tried."
            if manifest["literature"]:
                text += f" The literature's network is {short(row['ratio'])} times as large."
        elif doubt > manifest["tolerance"] and row["least_median_error"] < 3 * doubt + manifest["tolerance"]:
            text = (
                f"no width can be shown to meet {goal} {under}: the reference itself is good to about "
                f"{short(doubt)} only. Width {row['shown_width']} comes closest, with {median}."
            )
        else:
            tried = f"up to {row['widest_tried']}" if row["widest_tried"] > row["narrowest_tried"] else "tried"
            text = f"no width {tried} suffices for {goal} {under}. Width {row['shown_width']} comes closest: {count}, {median}."
            if metric != "max_error" and row["least_median_error"] > USELESS:
                text += " These networks have not solved the problem, whatever their loss."
        if pd.notna(row["plateau_width"]):
            text += f" The error levels off near {short(row['plateau_error'])} from width {row['plateau_width']}."
        yield _prefixed(row, factors, text)


def _limits(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Where a second-order optimizer beats a first-order one's plateau at the same widths."""
    order = {
        cell["axes"]["optimizer"]: 1 if {stage["method"] for stage in cell["settings"]["stages"]} == {"adam"} else 2
        for cell in manifest["cells"]
    }
    factors = [factor for factor in manifest["factors"] if factor not in ("width", "optimizer")]
    for _, group in tables["sizes"].groupby(others(factors), sort=False):
        second = group[group["optimizer"].map(order) == 2].sort_values("least_median_error")
        for row in group[(group["optimizer"].map(order) == 1) & group["plateau_width"].notna()].to_dict("records"):
            if (
                len(second)
                and (best := second.iloc[0])["least_median_error"] * PLATEAU_FACTOR < row["least_median_error"]
            ):
                text = f"the optimizer, not the size, was the limit: {row['optimizer']} levels off near {short(row['plateau_error'])}, and {best['optimizer']} reaches {short(best['least_median_error'])}."
                yield _prefixed(row, factors, text)


def _reaches(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    table = tables["generalization"]
    if table.empty:
        return
    # With many cells, the one that reaches furthest speaks for each problem and epsilon.
    many = len(table) > MOST_SENTENCES - 1
    if many:
        table = table.sort_values("distance", ascending=False, kind="stable").drop_duplicates(["problem", "epsilon"])
        table = table.sort_values(["problem", "epsilon"], ascending=[True, False])
    counts = set()
    for row in table.to_dict("records"):
        cell, epsilon = manifest["cells"][row["cell"]], stated(row["epsilon"])
        edge = faces(manifest["problems"][row["problem"]]["coordinates"], cell["settings"]["box"], cell["region"])
        everyone = f"in all {row['seeds']} seeds" if row["seeds"] > 1 else "in the only seed"
        if math.isnan(row["distance"]):
            text = f"nothing can be said for {epsilon}, which is below the reference's own error."
        elif row["distance"] == 0:
            reach = tables["reach"]
            own = reach.loc[(reach["cell"] == row["cell"]) & (reach["epsilon"] == row["epsilon"]), "distance"]
            text = f"the trusted range for {epsilon} is none: {(own == 0).sum()} of {seeds(len(own))} already miss it at {edge}."
        else:
            extent = (
                f"at least {rounded_down(row['distance'])} past {edge}, to the domain's end,"
                if row["distance_censored"]
                else f"up to {rounded_down(row['distance'])} past {edge}"
            )
            text = f"within {epsilon} {extent} {everyone}" + (", the furthest of any cell." if many else ".")
            counts.add(row["seeds"])
        yield _prefixed(
            row,
            [] if many and not row["distance"] > 0 else manifest["factors"],
            text
            if not many or row["distance"] != 0
            else f"the trusted range for {epsilon} is none, in every cell of {row['problem']}.",
        )
    if counts:
        n = min(counts)
        few = " That is too few seeds to tell." if n < FEW_SEEDS else ""
        chosen = " That holds for a cell chosen beforehand; confirm the furthest on new seeds." if many else ""
        yield f"A fresh seed reaches as far as the least of {seeds(n)} with probability at least {n}/{n + 1}.{few}{chosen}"


def _warnings(manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    runs = tables["runs"]
    if diverged := int((runs["status"] != "ok").sum()):
        yield f"{diverged} of {len(runs)} networks diverged; they count as failures."
    if overfit := int((runs["overfit"] & (runs["status"] == "ok") & ~runs["meets_tolerance"]).sum()):
        yield (
            f"{overfit} of {len(runs)} networks fail with a loss that differs on unseen points from that on their own "
            "(column `overfit`); more `points` may help."
        )
