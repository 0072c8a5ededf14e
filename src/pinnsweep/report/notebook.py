"""Pieces of the report for `_repr_html_`. They bring their own style, and take the notebook's colours."""

from collections.abc import Sequence

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.records.summary import Summary
from pinnsweep.report.rendering import rendered
from pinnsweep.report.statement import statement


def model_html(checkpoint: Checkpoint) -> str:
    return rendered("model.html", checkpoint=checkpoint, entries=statement(checkpoint.problem))


def results_html(summaries: Sequence[Summary]) -> str:
    return rendered("results.html", summaries=summaries)
