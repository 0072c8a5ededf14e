"""Why no width suffices: the size, the training or the reference."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pinnsweep.records.fit import Fits
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.statistics.columns import FITS
from pinnsweep.statistics.runs import alike, is_enough, own_runs

WELL_UNDER = 10
"""The factor by which one error must be less than another to play no part in it."""


def fits_table(manifest: Manifest, fits: Mapping[str, Fits]) -> pd.DataFrame:
    """`fits` are by their sweep's key."""
    rows = [each.axes.columns() | vars(fit) for each in manifest.sweeps for fit in fits[each.key].widths]
    return pd.DataFrame(rows, columns=list(FITS))


def with_limits(manifest: Manifest, sizes: pd.DataFrame, runs: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    widths, limits = [], []
    for _, row in sizes.iterrows():
        own = alike(fits, row)
        widths.append(own.loc[own["outcome"] == "met", "width"].min())
        is_open = pd.isna(row["smallest_width"]) and pd.notna(row["shown_width"])
        limits.append(_limit(manifest, row, runs, own) if is_open else None)
    return sizes.assign(fit_width=pd.array(widths, "Int64"), limited_by=limits)


def _limit(manifest: Manifest, row: pd.Series, runs: pd.DataFrame, fits: pd.DataFrame) -> str | None:
    """None where nothing shows which it is."""
    if manifest.metric.endswith("_largest"):  # The largest network meets it, however wrong it is.
        return None
    if is_within_doubt(manifest, own_runs(runs, row)):
        return "reference"
    if alike(runs, row)["meets_tolerance"].any():
        return "training"
    if outvote_their_file(manifest, alike(runs, row)):
        return "reference"
    if fits.empty:
        return None
    widest = fits.iloc[-1]
    if widest["outcome"] == "unfinished":  # What it reached may still show that training is far from the size's limit.
        return "training" if widest["error"] * WELL_UNDER < row["least_median_error"] else None
    return {"met": "training", "levelled": "size", "coarse": "reference"}[widest["outcome"]]


def is_within_doubt(manifest: Manifest, runs: pd.DataFrame) -> bool:
    """Whether the reference's own error is over the tolerance, or could be all that keeps a width from sufficing."""
    doubt, tolerance = runs["error_uncertainty"].max(), manifest.tolerance
    near = is_enough((runs["error"] <= tolerance + doubt).groupby(runs["width"]).mean().max(), manifest.share)
    return bool(doubt > tolerance or (near and doubt * WELL_UNDER > tolerance))


def outvote_their_file(manifest: Manifest, runs: pd.DataFrame) -> bool:
    """Whether some cell's seeds agree with the equations, and with each other, far better than with a data file."""
    if runs["reference_kind"].iloc[0] != "data" or not manifest.cells[runs["cell"].iloc[0]].settings.scale:
        return False
    if manifest.problems[runs["problem"].iloc[0]].minimises:  # Its loss is no measure of a residual.
        return False
    cells = runs.groupby("cell")[["spread", UNSEEN_LOSS, "rel_l2_centred"]].median()
    return bool((WELL_UNDER * np.maximum(cells["spread"], cells[UNSEEN_LOSS] ** 0.5) < cells["rel_l2_centred"]).any())
