"""Measures blocks of checkpoints against their reference."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from pinnsweep.checkpoint.store import Checkpoint, read_result, write_checkpoint
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.codec import write_record
from pinnsweep.records.problem import without_judging
from pinnsweep.reference import read_reference
from pinnsweep.store import STORE
from pinnsweep.store.specs import Block, MeasureSpec

log = logging.getLogger("pinnsweep")


def run(spec: MeasureSpec, job: str) -> None:
    truths = Truths(read_reference(spec.reference, parse_problem(spec.problem)))
    for block in spec.blocks:
        measurer = None
        for seed, checkpoint in zip(block.seeds, _checkpoints(block, spec.problem)):
            measurer = measurer or CellMeasurer(truths, checkpoint, block.measures)
            write_record(STORE.measurement(block.measure_key, seed), measurer(checkpoint))
        log.info("%s: measured %d networks", block.label, len(block.seeds))


def _checkpoints(block: Block, source: ProblemConfig) -> Iterator[Checkpoint]:
    """A network that was trained for another problem with the same loss is copied, with this problem in it."""
    folders = STORE.copies(block.key)
    for seed in block.seeds:
        own = STORE.checkpoint(block.key, seed)
        if not own.exists():
            original = next((folder / own.name for folder in folders if (folder / own.name).exists()), own)
            write_checkpoint(own, replace(read_result(original), problem=without_judging(source)))
        yield read_result(own)
