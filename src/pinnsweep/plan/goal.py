"""The error to which a study's references are refined."""

from pinnsweep.config.schema import REFINABLE, StudyConfig
from pinnsweep.records.reference import DEFAULT_GOAL

TIERS = (DEFAULT_GOAL, 1e-9, 1e-12)
"""Few and far apart, so that studies share their references."""
MARGIN = 100


def reference_goal(study: StudyConfig, kind: str) -> float | None:
    """None for a kind of reference that cannot be refined."""
    if kind not in REFINABLE:
        return None
    needed = min(study.tolerance, *study.epsilons) / MARGIN
    return next((tier for tier in TIERS if tier <= needed * (1 + 1e-9)), TIERS[-1])
