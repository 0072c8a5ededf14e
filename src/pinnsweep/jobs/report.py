"""Writes the report, and the table of claims if the config makes any."""

from functools import cache
from typing import Any

from pinnsweep.config import layout
from pinnsweep.files import write_bytes, write_json
from pinnsweep.report.page import render
from pinnsweep.statistics.claims import judged
from pinnsweep.statistics.csv_file import read_table, write_table


def run(spec: dict[str, Any]) -> None:
    claims = judged(spec["claims"], cache(lambda study, table: read_table(layout.STUDIES / study / f"{table}.csv")))
    layout.CLAIMS.unlink(missing_ok=True)
    if len(claims):
        write_table(layout.CLAIMS, claims)
    write_bytes(layout.REPORT, render(spec["studies"], claims).encode())
    write_json(layout.latest(""), spec["job"])
