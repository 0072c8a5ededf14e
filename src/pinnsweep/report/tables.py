"""A study's tables as a reader sees them: the columns that matter, under headings in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.statistics.runs import AXES, Tables, has_fields, has_reference, scores
from pinnsweep.verdict.wording import METRIC_NAMES, interval, short

_HEADINGS = {
    "train_on": "training domain",
    "train_seconds": "CPU seconds",
    "epsilon": "\u03b5",
    "level": "G_l",
    "relative_level": "G_l over the training size",
    "median_reach": "median g_l",
    "censored": "G_l censored",
    "std_error": "standard error",
    "ratio": "literature over this size",
    "p_value": "p",
    "p_adjusted": "adjusted p",
    UNSEEN_LOSS: "loss on unseen points",
    "median_test_loss": "median loss on unseen points",
}
_WORDS = {*AXES, "unknown", "limited_by", "outcome", "factor", "test", "groups", "note", "status", "stop_reason"}
_WORDS -= {"width", "depth", "points"}


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    frame: pd.DataFrame
    source: str = ""
    """The CSV table that it comes from."""
    is_main: bool = False
    digits: int = 3

    @property
    def headings(self) -> list[str]:
        """Those of a user's own table are the user's."""
        return [_HEADINGS.get(name, name.replace("_", " ")) if self.source else name for name in self.frame]

    @property
    def wordy(self) -> list[bool]:
        """Which columns hold names, even ones that look like numbers."""
        return [name in _WORDS if self.source else self.frame[name].dtype.kind == "O" for name in self.frame]

    def rows(self, most: int | None = None) -> list[list[str]]:
        return [[self._text(value) for value in row] for row in self.frame[:most].itertuples(index=False)]

    def _text(self, value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, float):
            return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else short(value, self.digits)
        return str(value)


def shown_tables(manifest: Manifest, tables: Tables) -> list[Table]:
    """Those that have rows. `tables` have the variants as their problems."""
    runs, factors, error = tables["runs"], manifest.factors, METRIC_NAMES[manifest.metric]
    judged = has_reference(runs)
    failed = runs[(judged & ~runs["meets_tolerance"]) | (runs["status"] != "ok")].sort_values("status", kind="stable")
    if not has_fields(runs).any():
        error = METRIC_NAMES["curve_error"]

    def table(title: str, source: str, frame: pd.DataFrame, columns: Sequence[str], is_main: bool = False) -> Table:
        own = frame.reindex(columns=list(dict.fromkeys([*factors, *columns])))
        return Table(title, own.dropna(axis="columns", how="all"), source, is_main)

    sizes = ["smallest_width", "parameters", "closest_width", "seeds", "passed", "95% interval", "median_error"]
    sizes += ["plateau_width", "fit_width", "limited_by", "ratio"]
    cells, blind = _judged_cells(manifest, runs[judged]), _unjudged_cells(runs[~judged])
    levels = ["epsilon", "seeds", "distance", "distance_censored", "level", "censored", "median_reach"]
    estimates = ["unknown", "value", "std_error", "reference", "seeds", "reached"]
    fits = ["width", "parameters", "error", "fitted_width", "trained_error", "starts", "steps", "outcome"]
    tests = ["outcome", "epsilon", "factor", "test", "groups", "p_value", "p_adjusted", "effect_size", "significant"]
    failures = ["seed", "status", "stop_reason", "loss", UNSEEN_LOSS, "error"]
    found = [
        table("Smallest sufficient width", "sizes", _sizes(tables["sizes"]), sizes, True),
        table("Unknown constants, as medians over the seeds", "estimates", _estimates(tables), estimates, True),
        table(f"Each cell, by the {error}", "runs", cells, cells.columns.drop(AXES), True),
        table("Each cell, without a reference", "runs", blind, blind.columns.drop(AXES), True),
        table(
            "Reach beyond the training domain",
            "generalization",
            tables["generalization"],
            [*levels, "relative_level"],
            True,
        ),
        table("Fits to the reference, a diagnosis only", "fits", tables["fits"], fits),
        table("Tests", "tests", tables["tests"].sort_values("test", kind="stable"), [*tests, "note"]),
        table("Seeds that diverged or miss the tolerance", "runs", failed, failures),
    ]
    return [each for each in found if len(each.frame)]


def _sizes(sizes: pd.DataFrame) -> pd.DataFrame:
    sizes = sizes.dropna(subset="shown_width")
    fails = sizes["smallest_width"].isna()
    return sizes.assign(
        smallest_width=sizes["smallest_width"].astype(object).mask(fails, "none"),
        closest_width=sizes["shown_width"].where(fails),
        **{"95% interval": [interval(row) for row in sizes.to_dict("records")]},
    )


def _judged_cells(manifest: Manifest, runs: pd.DataFrame) -> pd.DataFrame:
    errors = {
        f"{word}_error": ("error", take) for word, take in (("least", "min"), ("median",) * 2, ("greatest", "max"))
    }
    if manifest.metric == "curve_error":
        runs = runs.assign(rel_l2=scores(runs, "rel_l2").where(has_fields(runs)))
        errors["median relative L2 error of the fields"] = ("rel_l2", "median")
    return _by_cell(runs, passed=("meets_tolerance", "sum"), **errors)


def _unjudged_cells(runs: pd.DataFrame) -> pd.DataFrame:
    return _by_cell(
        runs.assign(score=scores(runs, UNSEEN_LOSS), spread=runs.get("spread", math.nan)),
        median_test_loss=("score", "median"),
        median_spread=("spread", "median"),
        greatest_spread=("spread", "max"),
    )


def _by_cell(runs: pd.DataFrame, **columns: tuple[str, str]) -> pd.DataFrame:
    sizes = {"parameters": ("parameters", "max"), "seeds": ("seed", "size")}
    return runs.groupby(AXES, sort=False).agg(**sizes, **columns, train_seconds=("train_seconds", "mean")).reset_index()


def _estimates(tables: Tables) -> pd.DataFrame:
    if (rows := tables["estimates"]).empty:
        return rows
    groups = rows.groupby([*AXES, "unknown"], sort=False)
    medians = {name: (name, "median") for name in ("value", "std_error", "reference")}
    table = groups.agg(**medians, seeds=("seed", "size"), reached=("reaches", "sum"))
    is_open = (table["std_error"] == math.inf) | (groups["reference_std_error"].max() == math.inf)
    values = {
        name: table[name].map("{:.7g}".format, "ignore").astype(object).mask(is_open, "not decided")
        for name in ("value", "reference")
    }
    return table.assign(**values, reached=table["reached"].where(table["reference"].notna())).reset_index()
