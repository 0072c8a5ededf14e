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
from pinnsweep.figures.reach import distances, generalization, markov_bounds, pairwise_tests
from pinnsweep.figures.size import error_against_size, loss_curves
from pinnsweep.figures.solution import seeds, solution
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import Drawn, style
from pinnsweep.figures.tiles import save
from pinnsweep.records.codec import read_record, write_record
from pinnsweep.records.figure import SavedFigures
from pinnsweep.records.summary import Summary
from pinnsweep.statistics.variants import by_variants
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table
from pinnsweep.store.specs import FiguresSpec

log = logging.getLogger("pinnsweep")
DRAWERS = (
    data_and_fit,
    estimates_against_size,
    distances,
    solution,
    error_against_size,
    loading_curves,
    seeds,
    generalization,
    loss_curves,
    markov_bounds,
)


def run(spec: FiguresSpec, job: str) -> None:
    summary, folder, saved = read_record(STORE.summary(spec.study), Summary), STORE.figures(spec.study), []
    tables = {name: by_variants(read_table(STORE.table(spec.study, name)), summary.manifest) for name in TABLES}
    tests, sizes = tables.pop("tests"), tables.pop("sizes")
    folder.mkdir(exist_ok=True)
    warnings.showwarning = lambda message, *_: log.info("%s", message)  # A missing glyph, say.
    with style():
        for drawn in chain(width_against_constants(summary.manifest, sizes), _of_each_problem(summary, tables, tests)):
            saved.append(save(drawn, folder))
            log.info("drew %s", drawn.name)
    write_record(STORE.figure_index(spec.study), SavedFigures(saved))
    STORE.figure_outputs(spec.study).seal(job)


def _of_each_problem(summary: Summary, tables: Mapping[str, pd.DataFrame], tests: pd.DataFrame) -> Iterator[Drawn]:
    for problem in summary.manifest.problems:
        study, own = Study(summary, tables, problem), tests[tests["problem"] == problem]
        for drawn in chain(*(draw(study) for draw in DRAWERS), pairwise_tests(study, own)):
            is_alone = len(summary.manifest.problems) == 1
            yield (
                drawn
                if is_alone
                else drawn._replace(name=f"{problem}-{drawn.name}", caption=f"{problem}: {drawn.caption}")
            )
