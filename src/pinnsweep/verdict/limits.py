"""Why no width suffices, and what to do next."""

from collections.abc import Iterator

import pandas as pd

from pinnsweep.config.vocabulary import AXES
from pinnsweep.optimizers.traits import TRAITS
from pinnsweep.records.manifest import Manifest
from pinnsweep.statistics.limits import is_within_doubt, outvote_their_file
from pinnsweep.statistics.runs import Tables, alike, has_fields, own_runs
from pinnsweep.statistics.sizes import PLATEAU_FACTOR
from pinnsweep.verdict.wording import METRIC_NAMES, levels, near, prefixed, settings_factors, short

UNDECIDED = "whether the size or the training is the limit is open"


def limits(manifest: Manifest, tables: Tables) -> Iterator[str]:
    """What holds for several optimizers alike is said once."""
    said = set()
    for _, row in tables["sizes"].dropna(subset="shown_width").iterrows():
        text = _limit(manifest, tables, row)
        if text and (sentence := prefixed(row, settings_factors(manifest.factors), text)) not in said:
            said.add(sentence)
            yield sentence


def _limit(manifest: Manifest, tables: Tables, row: pd.Series) -> str | None:
    if row["limited_by"] == "size":
        return _size(manifest, alike(tables["fits"], row).iloc[-1])
    if row["limited_by"] == "reference":
        return _reference(manifest, row, tables["runs"])
    beaten = _beaten(manifest, tables["runs"], row)
    if row["limited_by"] == "training":
        return " ".join(
            filter(None, [_training(manifest, tables, row), beaten, _other_training(manifest, tables, row)])
        )
    undecided = _undecided(manifest, tables, row) if pd.isna(row["smallest_width"]) else None
    return " ".join(filter(None, [undecided, beaten])) or None


def _first_order(manifest: Manifest) -> set[str]:
    return {
        cell.axes.optimizer
        for cell in manifest.cells
        if all(not TRAITS[stage.method].descends for stage in cell.settings.stages)
    }


def _beaten(manifest: Manifest, runs: pd.DataFrame, row: pd.Series) -> str | None:
    """Where a second-order optimizer beats a first-order one's plateau, at the width that suits the latter best."""
    first_order, tolerance = _first_order(manifest), manifest.tolerance
    if row["optimizer"] not in first_order or pd.isna(row["plateau_width"]):
        return None
    medians = own_runs(runs, row).groupby("width")["error"].median()
    width, own = medians.idxmin(), medians.min()
    rivals = alike(
        runs[runs["width"] == width], row, tuple(axis for axis in AXES if axis not in ("width", "optimizer"))
    )
    best = rivals[~rivals["optimizer"].isin(first_order)].groupby("optimizer")["error"].median()
    if not best.min() * PLATEAU_FACTOR < own:
        return None
    return (
        f"At width {width}, the optimizer holds the error up: its median is {near(own, tolerance)} under "
        f"{row['optimizer']}, and {near(best.min(), tolerance)} under {best.idxmin()}."
    )


def _training(manifest: Manifest, tables: Tables, row: pd.Series) -> str:
    """The size is cleared only from a width at which some network has met the tolerance."""
    fits, runs, tolerance = alike(tables["fits"], row), alike(tables["runs"], row), manifest.tolerance
    witnesses = [
        (run["width"], f"a trained network of it reaches {near(run['error'], tolerance)}")
        for run in runs[runs["meets_tolerance"]].sort_values(["width", "error"]).head(1).to_dict("records")
    ]
    for fit in fits[fits["outcome"] == "met"].head(1).to_dict("records"):
        which = "it" if fit["fitted_width"] == fit["width"] else f"even width {fit['fitted_width']}"
        witnesses.append(
            (fit["width"], f"fitted directly to the reference, {which} reaches {near(fit['error'], tolerance)}")
        )
    if not witnesses:
        return (
            f"the training is one limit under {row['optimizer']}, and whether the size is another is open. "
            f"Fitted directly to the reference, {_so_far(manifest, fits)}."
        )
    width, evidence = min(witnesses, key=lambda witness: witness[0])
    return (
        f"from width {width} on, the training and not the size is the limit under {row['optimizer']}. "
        f"Width {width} can represent the solution: {evidence}."
    )


def _so_far(manifest: Manifest, fits: pd.DataFrame) -> str:
    fit = fits.iloc[-1]
    return (
        f"networks up to width {fit['width']} had reached {near(fit['error'], manifest.tolerance)} when their time "
        "ran out; a larger `fit_effort` shows whether they can meet the tolerance"
    )


def _other_training(manifest: Manifest, tables: Tables, row: pd.Series) -> str:
    for other in (
        alike(tables["sizes"], row).dropna(subset="smallest_width").nsmallest(1, "smallest_width").to_dict("records")
    ):
        unlike = [axis for axis in ("optimizer", "points", "sampler") if other[axis] != row[axis]]
        return f"Train with {levels(other, unlike)}, where width {other['smallest_width']} suffices."
    runs = own_runs(tables["runs"], row)
    failed = runs[(runs["width"] == row["shown_width"]) & ~runs["meets_tolerance"]]
    if (failed["overfit"] & (failed["status"] == "ok")).mean() > 0.5:
        return f"Try `sampler: auto`, or more `points`, such as {4 * row['points']}."
    if "auto" not in set(alike(tables["sizes"], row)["optimizer"]):
        return "Try `optimizer: auto`."
    settings = manifest.cells[runs["cell"].iloc[0]].settings
    if not settings.scale:
        return "Try `scale: true`."
    if not row["passed"] and settings.windows == 1 and any(stage.march or stage.guided for stage in settings.stages):
        return "Try `windows: auto`, or a wider network, which is easier to train."
    if row["passed"]:
        return "Train several seeds and keep the best, or try a wider network, which trains more reliably."
    return "Try a wider network, which is easier to train."


def _size(manifest: Manifest, fit: pd.Series) -> str:
    wider = f"`max_width: {2 * fit['width']}`" if manifest.search else f"width {2 * fit['width']} or more"
    close = (
        " That is close: a luckier start might just meet the tolerance."
        if fit["error"] < 3 * manifest.tolerance
        else ""
    )
    if manifest.metric in ("max_error", "curve_error"):
        close += f" The fits do not aim at the {METRIC_NAMES[manifest.metric]} itself, so this is not certain."
    return (
        f"the size is the limit: even fitted directly to the reference, width {fit['width']} levels off near "
        f"{near(fit['error'], manifest.tolerance)}, from {fit['starts']} starts.{close} Try a wider network: {wider}."
    )


def _reference(manifest: Manifest, row: pd.Series, runs: pd.DataFrame) -> str:
    own = own_runs(runs, row)
    if is_within_doubt(manifest, own):
        cause = f"its own error is about {short(doubt := own['error_uncertainty'].max())}"
        if row["least_median_error"] > 3 * doubt + manifest.tolerance:
            return (
                f"the reference is one limit: {cause}. The networks are far worse than that, so their size or their "
                f"training is another; a tolerance of {short(3 * doubt)} or more shows which."
            )
    elif outvote_their_file(manifest, alike(runs, row)):
        cause = "the networks agree with the equations, and with each other, far better than with its file"
    else:
        cause = "its file is too noisy, or has too few points, to tell what a network can represent"
    finer = "a finer file" if own["reference_kind"].iloc[0] == "data" else "`exact`, or a file from a finer solver"
    return f"the reference is the limit: {cause}. Give {finer}, or loosen the tolerance."


def _undecided(manifest: Manifest, tables: Tables, row: pd.Series) -> str | None:
    if len(fits := alike(tables["fits"], row)):
        return f"{UNDECIDED}. Fitted directly to the reference, {_so_far(manifest, fits)}."
    if row["windows"] != "1":
        return f"{UNDECIDED}: a chain of windows is not fitted to the reference."
    if not has_fields(own_runs(tables["runs"], row)).any():
        return f"{UNDECIDED}: the reference has no fields to fit."
    return None
