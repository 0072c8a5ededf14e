"""Draws a study's figures."""

import logging
import warnings
from itertools import chain

from pinnsweep.config.vocabulary import TABLES
from pinnsweep.figures.loading import loading_curves
from pinnsweep.figures.reach import generalization, markov_bounds, pairwise_tests
from pinnsweep.figures.size import error_against_size, loss_curves
from pinnsweep.figures.solution import solution
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import save, use_style
from pinnsweep.files import write_json
from pinnsweep.records.codec import read_record
from pinnsweep.records.summary import Summary
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table
from pinnsweep.store.specs import FiguresSpec

log = logging.getLogger("pinnsweep")
DRAWERS = (error_against_size, generalization, loading_curves, solution, loss_curves, markov_bounds)


def run(spec: FiguresSpec, job: str) -> None:
    manifest, folder, captions = read_record(STORE.summary(spec.study), Summary).manifest, STORE.figures(spec.study), {}
    tables = {name: read_table(STORE.table(spec.study, name)) for name in TABLES if name != "sizes"}
    tests = tables.pop("tests")
    folder.mkdir(exist_ok=True)
    use_style()
    warnings.showwarning = lambda message, *_: log.info("%s", message)  # A missing glyph, say.
    for problem in manifest.problems:
        study = Study(manifest, tables, problem)
        for drawn in chain(
            *(draw(study) for draw in DRAWERS), pairwise_tests(study, tests[tests["problem"] == problem])
        ):
            if len(manifest.problems) > 1:
                drawn = drawn._replace(name=f"{problem}-{drawn.name}", caption=f"{problem}: {drawn.caption}")
            save(drawn, folder)
            captions[drawn.name] = drawn.caption
            log.info("drew %s", drawn.name)
    write_json(STORE.captions(spec.study), captions)
    STORE.figure_outputs(spec.study).seal(job)
