"""Measures blocks of checkpoints against their reference."""

import logging
from pathlib import Path
from typing import Any

from pinnsweep.checkpoint.store import read_result
from pinnsweep.config import layout
from pinnsweep.files import write_json
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import read_reference

log = logging.getLogger("pinnsweep")


def run(spec: dict[str, Any]) -> None:
    truths = Truths(read_reference(Path(spec["reference"]), parse_problem(spec["problem"])))
    for block in spec["blocks"]:
        measurer = None
        for seed in block["seeds"]:
            checkpoint = read_result(layout.checkpoint(block["key"], seed))
            measurer = measurer or CellMeasurer(truths, checkpoint, block["measures"])
            write_json(layout.measurement(block["measure_key"], seed), measurer(checkpoint))
        log.info("%s: measured %d networks", block["label"], len(block["seeds"]))
