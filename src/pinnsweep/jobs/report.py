"""Writes the report, and the table of claims if the config makes any."""

from functools import cache

from pinnsweep.files import write_bytes
from pinnsweep.report.page import render
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table, write_table
from pinnsweep.store.specs import ReportSpec
from pinnsweep.verdict.claims import judged


def run(spec: ReportSpec, job: str) -> None:
    claims = judged(spec.claims, cache(lambda study, table: read_table(STORE.table(study, table))))
    write_bytes(STORE.report, render(spec.studies, claims, spec.failures).encode())
    # After a failure the claims may be incomplete, which a table could not say. Unsealed, the page is never current.
    if not spec.failures:
        if len(claims):
            write_table(STORE.claims, claims)
        STORE.report_outputs(spec.studies).seal(job)
