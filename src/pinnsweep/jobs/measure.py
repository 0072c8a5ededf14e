"""Measures blocks of checkpoints against their reference."""

import logging
from pathlib import Path
from typing import Any

from pinnsweep.checkpoint.store import read_checkpoint
from pinnsweep.config import layout
from pinnsweep.errors import CheckpointError
from pinnsweep.files import write_json
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.problem.model import parse_problem
from pinnsweep.reference import read_reference

log = logging.getLogger("pinnsweep")


def run(spec: dict[str, Any]) -> None:
    path = Path(spec["reference"])
    try:
        truths = Truths(read_reference(path, parse_problem(spec["problem"])))
        for block in spec["blocks"]:
            measurer = None
            for seed in block["seeds"]:
                checkpoint = read_checkpoint(path := layout.checkpoint(block["key"], seed))
                measurer = measurer or CellMeasurer(truths, checkpoint, block["measures"])
                write_json(layout.measurement(block["measure_key"], seed), measurer(checkpoint))
            log.info("%s: measured %d networks", block["label"], len(block["seeds"]))
    except CheckpointError as error:
        if path.is_file():
            path.replace(path.with_suffix(".damaged"))
        raise CheckpointError(f"{error}. Run again, and it will be made anew") from None
