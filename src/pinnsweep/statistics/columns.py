"""The columns that a study's tables will have, known before any training."""

from collections.abc import Collection, Sequence
from dataclasses import fields

from pinnsweep.config.schema import StudyConfig
from pinnsweep.config.vocabulary import AXES, NETWORK_AXES
from pinnsweep.records.facts import Facts
from pinnsweep.records.fit import Fit
from pinnsweep.records.measurement import EQUATIONS_LOSS, OUTSIDE, UNSEEN_LOSS, QuantityRow, ReachRow

VARIANT = "variant"
"""Under `constants`, the problem's name with their values."""
RUNS = (
    "parameters", "status", "stop_reason", "steps", "loss", "error", "rel_l1", "rel_l2", "max_error", "train_seconds",
    "checkpoint", "meets_tolerance", "worst_load", "error_uncertainty", "rel_l2_centred", "reference_error",
    "reference_max_error", "reference_curve_error", UNSEEN_LOSS, "overfit", "reference_kind", "window_count",
)  # fmt: skip
QUANTITIES = tuple(each.name for each in fields(QuantityRow))
ESTIMATES = ("unknown", "value", "std_error", "reference", "reference_std_error", "reaches", "confounded")
REACH = tuple(each.name for each in fields(ReachRow))
SIZES = (
    "smallest_width", "parameters", "pass_share", "pass_share_low", "pass_share_high", "plateau_width",
    "plateau_parameters", "plateau_error", "shown_width", "passed", "fresh", "seeds", "median_error",
    "least_median_error", "narrowest_tried", "widest_tried",
)  # fmt: skip
LIMITS = ("fit_width", "limited_by")
FITS = (*NETWORK_AXES, *(each.name for each in fields(Fit)))
SPREAD_KINDS = ("none", "data")
"""Of the references beside which `runs` has the seeds' spread: those that may not know their own error."""
LEVELS = (
    "epsilon", "relative", "level", "relative_level", "distance", "censored", "distance_censored",
    "median_reach", "seeds", "confidence", "train_size", "train_seconds", "train_seconds_std",
)  # fmt: skip
MARKOV = ("epsilon", "delta", "moment", "bound", "observed")
TESTS = (
    "outcome", "epsilon", "factor", "test", "groups", "statistic", "p_value", "p_adjusted", "effect_size",
    "significant", "note", "first", "second",
)  # fmt: skip


def constant_column(name: str, others: Collection[str]) -> str:
    """A constant's own name, unless the table has that already. A column `cell` is never written."""
    return f"constants.{name}" if name in (*others, VARIANT, "cell") else name


def columns(table: str, study: StudyConfig, facts: Sequence[Facts]) -> list[str]:
    """`facts` are those of the study's cells."""
    own = _columns(table, study, facts)
    return own + [VARIANT] * bool(study.constants) + [constant_column(name, own) for name in study.constants]


def _columns(table: str, study: StudyConfig, facts: Sequence[Facts]) -> list[str]:
    if table == "runs":
        found = [*AXES, "seed", *RUNS, *(column for each in facts for column in _measured(study, each))]
        if study.against_largest:
            found += ["rel_l1_largest", "rel_l2_largest"]
        return list(dict.fromkeys(found))
    if table == "sizes":
        ratios = ["literature_parameters", "ratio", "plateau_ratio"] if study.literature else []
        return [*(axis for axis in AXES if axis != "width"), *SIZES, *ratios, *LIMITS]
    if table == "fits":
        return list(FITS)
    own = {"quantities": ("seed", *QUANTITIES), "reach": ("seed", *REACH), "generalization": LEVELS}
    return [*AXES, *(own | {"estimates": ("seed", *ESTIMATES), "markov": MARKOV, "tests": TESTS})[table]]


def _measured(study: StudyConfig, facts: Facts) -> list[str]:
    found = ["curve_error"] if facts.has_curves else []
    if facts.measurements:
        found += ["misfit", "misfit_over_noise", EQUATIONS_LOSS]
    if facts.reference_kind in SPREAD_KINDS:
        found.append("spread")
    if not facts.has_fields:
        return found
    found.append("zero_solution")
    if len(facts.fields) > 1:
        found += [f"rel_l2_{field}" for field in facts.fields]
    for order in range(1, study.derivatives + 1 if facts.has_derivatives else 0):
        found += [f"rel_l2_{field}_{name * order}" for name in facts.coordinates for field in facts.fields]
    if facts.box != facts.domain:
        found += [OUTSIDE + name for name in ("rel_l1", "rel_l2", "max_error", "rel_l2_centred", "variation")]
    return found
