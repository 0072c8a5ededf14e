"""How small can the network be: the smallest sufficient width, and where the error stops improving."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from pinnsweep.records.manifest import Manifest
from pinnsweep.statistics.columns import SIZES
from pinnsweep.statistics.runs import AXES, has_reference, is_enough, others, scores

PLATEAU_FACTOR = 2
USELESS = 0.5
"""A relative error from which a network is little better than a constant."""


def share_interval(passed: int, count: int, confidence: float = 0.95) -> tuple[float, float]:
    """Clopper and Pearson's exact interval."""
    tail, failed = (1 - confidence) / 2, count - passed  # binomtest has it too, but takes most of a second to import.
    low = betaincinv(passed, failed + 1, tail) if passed else 0
    return float(low), float(betaincinv(passed + 1, failed, 1 - tail) if failed else 1)


def plateau(medians: pd.Series, relative: pd.Series, tolerance: float) -> int | None:
    """The smallest width from which all median errors are within a factor of two of the least.

    There is none where the error still falls at the largest width, or where the widths only fail alike.
    """
    errors = medians.to_numpy()
    level = np.maximum.accumulate(errors[::-1])[::-1] <= PLATEAU_FACTOR * errors.min()
    # A wide network that trained badly does not undo a plateau that narrower ones reached.
    start = int(np.argmax(level)) if level[:-1].any() else int(np.argmax(errors <= PLATEAU_FACTOR * errors.min()))
    failing = errors[start] > tolerance and (start == 0 or relative.iloc[start] > USELESS)
    return None if start == len(errors) - 1 or failing or np.isinf(errors[start]) else int(medians.index[start])


def sizes(manifest: Manifest, runs: pd.DataFrame) -> pd.DataFrame:
    rows, search = [], manifest.search
    runs = runs.assign(relative=scores(runs, "rel_l2_centred"))
    for _, sweep in runs.groupby(others(manifest.factors, "width"), sort=False):
        axes = {axis: sweep[axis].iloc[0] for axis in AXES if axis != "width"}
        if not has_reference(sweep).all():
            rows.append(axes | {"narrowest_tried": sweep["width"].min(), "widest_tried": sweep["width"].max()})
            continue
        by_width = sweep.groupby("width")
        pass_shares, medians, parameters = (
            by_width["meets_tolerance"].mean(),
            by_width["error"].median(),
            by_width["parameters"].max(),  # Seeds may choose unlike windows.
        )
        if search:
            smallest = next((each.width for each in search.winners if axes.items() <= each.columns().items()), None)
        else:
            smallest = next(iter(pass_shares.index[is_enough(pass_shares, manifest.share)]), None)
        # Where no width suffices, the figures are those of the width that came closest.
        shown = smallest or min(pass_shares.index, key=lambda width: (-pass_shares[width], medians[width]))
        judged = sweep[sweep["width"] == shown]
        fresh = judged[judged["seed"].isin(search.fresh_seeds if search else [])]
        judged = fresh if len(fresh) else judged
        passed = int(judged["meets_tolerance"].sum())
        flat = plateau(medians, by_width["relative"].median(), manifest.tolerance)
        row = axes | {
            "smallest_width": smallest,
            "parameters": parameters.get(smallest),
            "pass_share": passed / len(judged),
        }
        row |= dict(zip(("pass_share_low", "pass_share_high"), share_interval(passed, len(judged))))
        row |= {"plateau_width": flat, "plateau_parameters": parameters.get(flat), "plateau_error": medians.get(flat)}
        row |= {
            "shown_width": shown,
            "passed": passed,
            "fresh": len(fresh) > 0,
            "seeds": len(judged),
            "median_error": judged["error"].median(),
        }
        row |= {
            "least_median_error": medians.min(),
            "narrowest_tried": pass_shares.index.min(),
            "widest_tried": pass_shares.index.max(),
        }
        rows.append(row)
    whole = ("smallest_width", "parameters", "plateau_width", "plateau_parameters", "shown_width", "passed", "seeds")
    table = pd.DataFrame(rows, columns=[*(axis for axis in AXES if axis != "width"), *SIZES])
    table = table.astype(dict.fromkeys(whole, "Int64"))
    if literature := manifest.literature:
        table["literature_parameters"] = literature
        table["ratio"], table["plateau_ratio"] = (
            literature / table[name].astype(float) for name in ("parameters", "plateau_parameters")
        )
    return table
