"""Fits sweeps' widths to their references."""

import logging
import time

from pinnsweep.fitting.sweep import fit_sweep
from pinnsweep.records.codec import write_record
from pinnsweep.records.fit import Fits, PlannedSweep
from pinnsweep.store import STORE
from pinnsweep.store.specs import FitSpec

log = logging.getLogger("pinnsweep")


def run(spec: FitSpec, job: str) -> None:
    for planned in spec.sweeps:
        fit_and_store(planned)


def fit_and_store(planned: PlannedSweep) -> Fits:
    started = time.process_time()
    fits = fit_sweep(planned.sweep)
    write_record(STORE.fits(planned.key), fits)
    log.info("%s: fitted %d widths in %.3g s", planned.axes.problem, len(fits.widths), time.process_time() - started)
    return fits
