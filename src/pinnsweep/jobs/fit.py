"""Fits sweeps' widths to their references."""

import logging
import time
from collections.abc import Sequence
from itertools import groupby

from pinnsweep.fitting.sweep import fit_sweep
from pinnsweep.measure.cell import Truths
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.codec import write_record
from pinnsweep.records.fit import Fits, PlannedSweep
from pinnsweep.reference import read_reference
from pinnsweep.store import STORE
from pinnsweep.store.specs import FitSpec

log = logging.getLogger("pinnsweep")


def run(spec: FitSpec, job: str) -> None:
    fit_and_store(spec.sweeps)


def fit_and_store(sweeps: Sequence[PlannedSweep]) -> dict[str, Fits]:
    """By key. Neighbours on one problem share the reference's values."""
    found = {}
    for (source, reference), own in groupby(sweeps, lambda each: (each.sweep.problem, each.sweep.reference)):
        started, truths = time.process_time(), Truths(read_reference(reference, parse_problem(source)))
        for each in own:
            found[each.key] = fit_sweep(each.sweep, truths)
            write_record(STORE.fits(each.key), found[each.key])
        log.info("%s: fitted its widths in %.3g s", each.axes.problem, time.process_time() - started)
    return found
