"""How small a network can be, in sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.statistics.runs import Tables, has_fields, others, scores
from pinnsweep.statistics.sizes import USELESS
from pinnsweep.verdict.wording import (
    METRIC_NAMES,
    interval,
    near,
    parameters,
    prefixed,
    seeds,
    settings_factors,
    short,
    stated,
)

FEW_SEEDS = 5
Row = Mapping[str, Any]


def on_sizes(manifest: Manifest, tables: Tables) -> Iterator[str]:
    metric = manifest.metric
    goal = stated(manifest.tolerance) + ("" if metric in ("rel_l2", "rel_l2_centred") else f" ({METRIC_NAMES[metric]})")
    sweeps = tables["runs"].groupby(axes := others(manifest.factors, "width"))
    for row in tables["sizes"].dropna(subset="shown_width").to_dict("records"):
        sweep = sweeps.get_group(tuple(row[axis] for axis in axes))
        if pd.notna(row["smallest_width"]):
            parts = [*_sufficient(manifest, row, goal), *_neighbours(manifest, row, sweep)]
        else:
            parts = [_insufficient(manifest, row, goal, sweep["error_uncertainty"].max())]
            parts += _worst_load(manifest, row, sweep)
        parts += [*_plateau(manifest, row, sweep), *_fields(manifest, row, sweep)]
        if manifest.literature and pd.notna(row["smallest_width"]):
            parts.append(
                f"The literature's network is {row['ratio']:.3g} times as large as width {row['shown_width']}."
            )
        yield prefixed(row, settings_factors(manifest.factors), " ".join(parts))


def _passed(row: Row) -> str:
    count = f"{row['passed']} of {seeds(row['seeds'])}"
    return count.replace(" seed", " fresh seed") if row["fresh"] else count


def _sufficient(manifest: Manifest, row: Row, goal: str) -> Iterator[str]:
    yield (
        f"width {row['smallest_width']} ({parameters(row)}) meets {goal} in {_passed(row)} (95% interval "
        f"{interval(row)}) under {row['optimizer']}, with median error {near(row['median_error'], manifest.tolerance)}."
    )
    if row["seeds"] < FEW_SEEDS:
        yield "That is too few seeds to tell how often it does."


def _neighbours(manifest: Manifest, row: Row, sweep: pd.DataFrame) -> Iterator[str]:
    """Sufficient is not best: they show what less size costs, and what more would buy."""
    widths, own = sweep.groupby("width"), row["smallest_width"]
    medians = widths["error"].median()
    if len(narrower := medians[medians.index < own]):
        passes = widths.get_group(narrower.index[-1])["meets_tolerance"]
        yield (
            f"The next narrower, width {narrower.index[-1]}, meets it in {passes.sum()} of {seeds(len(passes))}, "
            f"with median error {near(narrower.iloc[-1], manifest.tolerance)}."
        )
    elif own > 1:
        yield "No narrower network was tried."
    if len(wider := medians[medians.index > own]):
        which = "The best of the wider ones" if len(wider) > 1 else "The only wider one"
        yield f"{which}, width {wider.idxmin()}, has median error {near(wider.min(), manifest.tolerance)}."


def _insufficient(manifest: Manifest, row: Row, goal: str, doubt: float) -> str:
    median = near(row["median_error"], manifest.tolerance)
    closest = f"{_passed(row)}, with median error {median}."
    if doubt > manifest.tolerance and row["least_median_error"] < 3 * doubt + manifest.tolerance:
        text = (
            f"no width can be shown to meet {goal} under {row['optimizer']}: the reference itself is good to about "
            f"{near(doubt, manifest.tolerance)} only. At width {row['shown_width']}, the median error is {median}."
        )
        if doubt > 0.1 and manifest.metric != "max_error":
            text += " The problem may have no solution, or many."
        return text
    if row["fresh"]:
        return (
            f"no width up to {row['widest_tried']} is confirmed for {goal} under {row['optimizer']}. "
            f"Width {row['shown_width']} met it at first, but then in {closest}"
        )
    if row["widest_tried"] > row["narrowest_tried"]:
        text = f"no width up to {row['widest_tried']} suffices for {goal} under {row['optimizer']}."
        text += f" Width {row['shown_width']} comes closest: it meets it in {closest}"
    else:
        text = (
            f"width {row['shown_width']} does not suffice for {goal} under {row['optimizer']}: it meets it in {closest}"
        )
    if manifest.metric != "max_error" and row["least_median_error"] > USELESS:
        text += " These networks have not solved the problem, whatever their loss."
    return text


def _worst_load(manifest: Manifest, row: Row, sweep: pd.DataFrame) -> Iterator[str]:
    loads = sweep.loc[sweep["width"] == row["shown_width"], "worst_load"].dropna()
    if len(loads):
        yield f"It most often does worst at {next(iter(manifest.problems[row['problem']].load))} = {loads.mode()[0]:g}."


def _plateau(manifest: Manifest, row: Row, sweep: pd.DataFrame) -> Iterator[str]:
    """As a range: the errors on a plateau may differ by a factor of two, and a wide network may train worse."""
    if pd.notna(start := row["plateau_width"]):
        medians = sweep[sweep["width"] >= start].groupby("width")["error"].median()
        low, high = (near(each, manifest.tolerance) for each in (medians.min(), medians.max()))
        span = f"is {low}" if low == high else f"ranges from {low} to {high}"
        gain = "does not lower" if medians.idxmin() == start else "at most halves"
        yield f"Going wider than {start} {gain} the error: at widths {start} to {medians.index[-1]}, its median {span}."


def _fields(manifest: Manifest, row: Row, sweep: pd.DataFrame) -> Iterator[str]:
    """A curve is an integral, which can be right where the fields are not."""
    if not has_fields(sweep).any():
        yield "These are errors of the loading curves; the reference has no fields, so theirs is not known."
    elif manifest.metric == "curve_error":
        error = scores(sweep[sweep["width"] == row["shown_width"]], "rel_l2").median()
        load = ", at the last load" if manifest.problems[row["problem"]].load else ""
        yield f"The fields of width {row['shown_width']} have a median relative L2 error of {short(error)}{load}."
