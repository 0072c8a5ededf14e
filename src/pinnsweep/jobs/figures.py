"""Draws a study's figures."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from itertools import chain

import pandas as pd

from pinnsweep.config.vocabulary import TABLES
from pinnsweep.figures.constants import width_against_constants
from pinnsweep.figures.inverse import data_and_fit, estimates_against_size
from pinnsweep.figures.loading import loading_curves
from pinnsweep.figures.reach import generalization, markov_bounds, pairwise_tests
from pinnsweep.figures.size import error_against_size, loss_curves
from pinnsweep.figures.solution import solution
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import Drawn, save, use_style
from pinnsweep.files import write_json
from pinnsweep.records.codec import read_record
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.summary import Summary
from pinnsweep.statistics.variants import by_variants
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table
from pinnsweep.store.specs import FiguresSpec

log = logging.getLogger("pinnsweep")
DRAWERS = (
    data_and_fit,
    estimates_against_size,
    error_against_size,
    generalization,
    loading_curves,
    solution,
    loss_curves,
    markov_bounds,
)


def run(spec: FiguresSpec, job: str) -> None:
    manifest, folder, captions = read_record(STORE.summary(spec.study), Summary).manifest, STORE.figures(spec.study), {}
    tables = {name: by_variants(read_table(STORE.table(spec.study, name)), manifest) for name in TABLES}
    tests, sizes = tables.pop("tests"), tables.pop("sizes")
    folder.mkdir(exist_ok=True)
    use_style()
    warnings.showwarning = lambda message, *_: log.info("%s", message)  # A missing glyph, say.
    for drawn in chain(width_against_constants(manifest, sizes), _of_each_problem(manifest, tables, tests)):
        save(drawn, folder)
        captions[drawn.name] = drawn.caption
        log.info("drew %s", drawn.name)
    write_json(STORE.captions(spec.study), captions)
    STORE.figure_outputs(spec.study).seal(job)


def _of_each_problem(manifest: Manifest, tables: Mapping[str, pd.DataFrame], tests: pd.DataFrame) -> Iterator[Drawn]:
    for problem in manifest.problems:
        study, own = Study(manifest, tables, problem), tests[tests["problem"] == problem]
        for drawn in chain(*(draw(study) for draw in DRAWERS), pairwise_tests(study, own)):
            is_alone = len(manifest.problems) == 1
            yield (
                drawn
                if is_alone
                else drawn._replace(name=f"{problem}-{drawn.name}", caption=f"{problem}: {drawn.caption}")
            )
