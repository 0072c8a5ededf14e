"""Does a factor matter? Kruskal-Wallis over its levels, and Mann-Whitney for each pair."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import scipy  # It loads `stats` on first use, which a study of one cell is spared.

from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.statistics.columns import TESTS, constant_column
from pinnsweep.statistics.runs import AXES, has_reference, others, scores
from pinnsweep.statistics.variants import across, constant_names

SMALL_GROUP = 8
"""Below this size the large-sample p-values mislead where there are ties, so labels are permuted instead."""
ALL_PAIRS_UP_TO = 20
"""With more levels than this, only neighbours are compared."""


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Tests that could not be made, NaN, do not count."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def _untestable(samples: Sequence[np.ndarray]) -> dict[str, Any] | None:
    pooled = np.concatenate(samples)
    if np.isnan(pooled).any():
        cause = "epsilon is below the reference's own error"
    elif min(map(len, samples)) < 2:
        cause = "a group has a single seed"
    elif (pooled == pooled[0]).all():
        cause = "all values are tied"
    else:
        return None
    return {"statistic": np.nan, "p_value": np.nan, "effect_size": np.nan, "note": f"not testable: {cause}"}


def _permuted(samples: Sequence[np.ndarray]) -> float:
    """The p-value of Kruskal's statistic, which for two groups is Mann-Whitney's two-sided one."""
    ranks = np.split(scipy.stats.rankdata(np.concatenate(samples)), np.cumsum([len(each) for each in samples])[:-1])

    def spread(*groups: np.ndarray, axis: int) -> np.ndarray:
        return np.sum([group.sum(axis) ** 2 / group.shape[axis] for group in groups], axis=0)

    options = {"n_resamples": 9999, "alternative": "greater", "batch": 1000, "rng": 0}
    return float(scipy.stats.permutation_test(ranks, spread, **options).pvalue)


def kruskal(samples: Sequence[np.ndarray]) -> dict[str, Any]:
    """The effect size is epsilon squared: the share of the ranks' variance that the factor explains."""
    if refusal := _untestable(samples):
        return refusal
    statistic, p_value = scipy.stats.kruskal(*samples)
    if min(map(len, samples)) < SMALL_GROUP:
        p_value = _permuted(samples)
    return {"statistic": statistic, "p_value": p_value, "effect_size": statistic / (sum(map(len, samples)) - 1)}


def mann_whitney(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The effect size is the rank-biserial correlation: 1 where all of `first` exceed all of `second`."""
    if refusal := _untestable([first, second]):
        return refusal
    statistic, p_value = scipy.stats.mannwhitneyu(first, second)
    tied = len(np.unique(np.concatenate([first, second]))) < len(first) + len(second)
    if tied and min(len(first), len(second)) < SMALL_GROUP:
        p_value = _permuted([first, second])
    return {"statistic": statistic, "p_value": p_value, "effect_size": 2 * statistic / (len(first) * len(second)) - 1}


def _one_factor(samples: Mapping[Any, np.ndarray]) -> Iterator[dict[str, Any]]:
    yield {"test": "kruskal", "groups": " | ".join(map(str, samples))} | kruskal(list(samples.values()))
    pairs = list(combinations(samples, 2) if len(samples) <= ALL_PAIRS_UP_TO else pairwise(samples))
    results = [mann_whitney(samples[first], samples[second]) for first, second in pairs]
    for (first, second), result, adjusted in zip(pairs, results, holm([result["p_value"] for result in results])):
        names = {"test": "mannwhitney", "groups": f"{first} | {second}", "first": str(first), "second": str(second)}
        yield names | result | {"p_adjusted": adjusted}


def tests(manifest: Manifest, runs: pd.DataFrame, reach: pd.DataFrame) -> pd.DataFrame:
    """Cells share their seeds, so pooling them would count a seed twice: the other axes are held fixed."""
    outcomes = {
        manifest.metric: runs.assign(value=runs["error"], epsilon=np.nan)[has_reference(runs)],
        UNSEEN_LOSS: runs.assign(value=scores(runs, UNSEEN_LOSS), epsilon=np.nan)[~has_reference(runs)],
        "reach": reach.assign(value=reach["reach"]),
    }
    rows, axes = list[dict[str, Any]](), [factor for factor in manifest.factors if factor != "problem"]
    for axis, (outcome, table) in product(axes, outcomes.items()):
        rows += _families(table.assign(level=table[axis]), others(axes, axis), outcome, axis)
    for name, (outcome, table) in product(constant_names(manifest), outcomes.items()):
        rows += _families(across(table, manifest, name), others(axes), outcome, constant_column(name, [*AXES, *TESTS]))
    table = pd.DataFrame(rows, columns=[*AXES, *TESTS], dtype=object)
    table = table.astype(dict.fromkeys(("epsilon", "statistic", "p_value", "p_adjusted", "effect_size"), float))
    table = table.astype(dict.fromkeys(("width", "depth", "points"), "Int64"))
    return table.assign(significant=table["p_adjusted"] < manifest.significance)


def _families(table: pd.DataFrame, fixed: list[str], outcome: str, factor: str) -> Iterator[dict[str, Any]]:
    """The tests of `value` by `level`, in each combination of the `fixed` columns."""
    for _, held in table.groupby(fixed, sort=False):
        if held["level"].nunique() < 2:
            continue
        shared = {axis: held[axis].iloc[0] for axis in AXES if held[axis].nunique() == 1}
        family: list[dict[str, Any]] = []
        for epsilon, group in held.groupby("epsilon", sort=False, dropna=False):
            samples = {level: each.to_numpy(float) for level, each in group.groupby("level", sort=False)["value"]}
            start = shared | {"outcome": outcome, "epsilon": epsilon, "factor": factor}
            family += [start | row for row in _one_factor(samples)]
        overall = [row for row in family if row["test"] == "kruskal"]
        for row, adjusted in zip(overall, holm([row["p_value"] for row in overall])):
            row["p_adjusted"] = adjusted
        yield from family
