from pathlib import Path

import numpy as np
import pandas as pd
from helpers import DECAY

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.settings import Architecture, Settings, Stage
from pinnsweep.config.vocabulary import AXES
from pinnsweep.records.cell import Axes
from pinnsweep.records.fit import Fit
from pinnsweep.records.manifest import Manifest, ManifestCell
from pinnsweep.records.measurement import Judged
from pinnsweep.records.reference import Accuracy, ReferenceRecord
from pinnsweep.statistics import hypotheses
from pinnsweep.statistics.columns import ESTIMATES, FITS
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.limits import with_limits
from pinnsweep.statistics.sizes import sizes
from pinnsweep.statistics.tables import with_verdicts
from pinnsweep.verdict.sentences import verdict


def study(*arguments, **options):
    """The tables and the verdict of what `made_up` makes."""
    manifest, tables, references = made_up(*arguments, **options)
    runs, reach = tables["runs"], tables["reach"]
    tables |= {"tests": hypotheses.tests(manifest, runs, reach), "markov": markov(manifest, reach)}
    return tables, " ".join(verdict(manifest, tables, references))


def made_up(
    errors, reaches=None, reference_error=0.0, stop_reason="max_steps", fits=(), kind="exact", notes=(), fields=None
):
    """For {(optimizer, width): each seed's error}. NaN is a seed that diverged with a small error.

    `reaches` are by seed, or by cell and then seed. `fits` has a width, an error and an outcome for each row of that
    table. With `fields`, the errors are a curve's, and the fields' are so many times as large.
    """
    metric = "curve_error" if fields else "rel_l2"
    manifest = Manifest(
        metric=metric,
        tolerance=1e-3,
        share=0.9,
        against_largest=False,
        literature=None,
        significance=0.01,
        markov_delta=0.25,
        derivatives=0,
        relative_epsilons=False,
        study="s",
        factors=["width", "optimizer"] if len(errors) > 1 else [],
        problems={"p": ProblemConfig.model_validate(DECAY)},
        cells=[],
    )
    runs, reach = [], []
    for cell, ((optimizer, width), values) in enumerate(errors.items()):
        axes = dict.fromkeys(AXES, "p") | {
            "points": 8,
            "width": width,
            "depth": 2,
            "optimizer": optimizer,
            "windows": "1",
        }
        settings = Settings(Architecture(1, 1, width, 2), ((0, 1),), (Stage(optimizer, 1),), 1, "grid")
        manifest.cells.append(ManifestCell(Axes(**axes), "", "", Path(), settings, 0.5, ((0, 3),), []))
        for seed, error in enumerate(values):
            row = axes | {
                "cell": cell,
                "seed": seed,
                "parameters": width**2 + 4 * width + 1,
                "train_seconds": 1.0,
                "overfit": False,
                "test_loss": 1.0,
                "zero_solution": False,
                "reference_kind": kind,
            }
            row |= {
                "status": "diverged" if np.isnan(error) else "ok",
                "stop_reason": stop_reason,
                "rel_l2_centred": np.nan_to_num(error),
                "rel_l2": np.nan_to_num(error) * (fields or 1),
                "window_count": 1,
                "judged": {metric: Judged(np.nan_to_num(error), np.nan, reference_error)},
            }
            runs.append(row)
            if reaches:
                far = (reaches[optimizer, width] if isinstance(reaches, dict) else reaches)[seed]
                reach.append(
                    row
                    | {
                        "epsilon": 1e-3,
                        "reach": far,
                        "distance": far,
                        "censored": far == 2,
                        "distance_censored": far == 2,
                    }
                )
    runs = with_verdicts(pd.DataFrame(runs), metric, 1e-3)
    reach = pd.DataFrame(
        reach, columns=[*AXES, "cell", "seed", "epsilon", "reach", "distance", "censored", "distance_censored"]
    )
    fitted = pd.DataFrame(
        [axes | vars(Fit(width, 1, error, width, np.inf, 2, 100, outcome)) for width, error, outcome in fits],
        columns=FITS,
    )
    tables = {
        "fits": fitted,
        "runs": runs,
        "reach": reach,
        "estimates": pd.DataFrame(columns=[*AXES, "seed", *ESTIMATES, "cell"]),
        "sizes": with_limits(manifest, sizes(manifest, runs), runs, fitted),
        "generalization": levels(manifest, runs, reach),
    }
    return manifest, tables, {"p": ReferenceRecord(kind, "", Accuracy(0, 0), notes)}
