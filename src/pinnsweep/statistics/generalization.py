"""How far can the network be trusted: the generalization level G_l, and Markov's bounds."""

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.statistics.columns import LEVELS, MARKOV
from pinnsweep.statistics.runs import AXES

MOMENTS = range(1, 6)
_LEVEL_COLUMNS = [*LEVELS, "cell"]


def levels(manifest: Manifest, runs: pd.DataFrame, reach: pd.DataFrame) -> pd.DataFrame:
    rows, seconds = [], runs.groupby("cell")["train_seconds"].agg(["mean", "std"])
    for (cell, epsilon), group in reach.groupby(["cell", "epsilon"], sort=False):
        level, distance = (group[name].min(skipna=False) for name in ("reach", "distance"))
        size, count = manifest.cells[cell].volume, len(group)
        # The least is only a lower bound if every network that attains it is censored.
        censored = [
            group.loc[group[name] == least, flag]
            for name, least, flag in (("reach", level, "censored"), ("distance", distance, "distance_censored"))
        ]
        values = [epsilon, manifest.relative_epsilons, level, level / size, distance]
        values += [bool(len(flags) and flags.all()) for flags in censored]
        values += [group["reach"].quantile(0.5), count, count / (count + 1), size, *seconds.loc[cell], cell]
        rows.append(manifest.cells[cell].axes.columns() | dict(zip(_LEVEL_COLUMNS, values)))
    return pd.DataFrame(rows, columns=AXES + _LEVEL_COLUMNS)


def markov(manifest: Manifest, reach: pd.DataFrame) -> pd.DataFrame:
    """P(g >= delta) <= E[g^m] / delta^m, with the sample's moments, beside the share observed."""
    rows, delta = [], manifest.markov_delta
    for (cell, epsilon), group in reach.dropna(subset="reach").groupby(["cell", "epsilon"], sort=False):
        ratio = group["reach"].to_numpy() / delta
        rows += [
            [*manifest.cells[cell].axes.columns().values(), epsilon, delta, m, (ratio**m).mean(), (ratio >= 1).mean()]
            for m in MOMENTS
        ]
    return pd.DataFrame(rows, columns=[*AXES, *MARKOV])
