"""What went wrong in jobs, and the report of a run in which some failed."""

import re
from collections.abc import Sequence
from pathlib import Path

from pinnsweep.plan.planner import Planner
from pinnsweep.store.specs import Failure, ReportSpec

_ERROR = re.compile(r"^\S+ \S+ ERROR (.*(?:\n\t.*)*)", re.MULTILINE)
_WARNING = re.compile(r"^\S+ \S+ WARNING (.*)", re.MULTILINE)


def _text(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""


def cause_in(log: Path, otherwise: str = "") -> str:
    """What the launcher wrote last."""
    if found := _ERROR.search(_text(log)):
        return found[1].replace("\n\t", "\n").strip()
    return otherwise or "it was stopped from outside, perhaps for want of memory or time"


def warnings_in(log: Path) -> list[str]:
    return _WARNING.findall(_text(log))


def partial_report(planner: Planner, failures: Sequence[Failure]) -> ReportSpec:
    """The studies that have their tables, and the claims that need no others."""
    studies = [study for study in planner.grids if planner.tables_are_current(study)]
    claims = [claim for claim in planner.report.claims if all(m.study in studies for m in claim.measure.values())]
    if any(failure.rule == "report" for failure in failures):
        claims = []
    # The jobs that train one study are many, and tend to fail alike.
    distinct = {(each.rule, each.cause, *each.studies): each for each in failures}
    return ReportSpec(studies, claims, list(distinct.values()))
