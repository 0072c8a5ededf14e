"""Writes a study's tables, its verdict and its recommended networks."""

import logging

import pandas as pd

from pinnsweep.checkpoint.store import read_result, write_checkpoint
from pinnsweep.config.vocabulary import TABLES
from pinnsweep.files import write_bytes
from pinnsweep.jobs.fit import fit_and_store
from pinnsweep.records.codec import read_if_whole, write_record
from pinnsweep.records.fit import Fits
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.summary import Recommended, Summary
from pinnsweep.reference import read_stored
from pinnsweep.report.latex import latex
from pinnsweep.report.tables import shown_tables
from pinnsweep.statistics.samples import samples
from pinnsweep.statistics.tables import study_tables
from pinnsweep.statistics.variants import by_constants
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import write_table
from pinnsweep.store.specs import TablesSpec
from pinnsweep.verdict.overview import overview
from pinnsweep.verdict.recommendation import example_point, recommended_runs, with_trust
from pinnsweep.verdict.sentences import verdict

log = logging.getLogger("pinnsweep")


def run(spec: TablesSpec, job: str) -> None:
    manifest, study = spec.manifest, spec.manifest.study
    paths = {cell.axes.problem: cell.reference for cell in manifest.cells}
    references = {problem: read_stored(path)[1] for problem, path in paths.items()}
    fits = {each.key: found for each in manifest.sweeps if (found := read_if_whole(STORE.fits(each.key), Fits))}
    # Fits that take less time than a job needs to start are left to this one.
    fits |= fit_and_store([each for each in manifest.sweeps if each.key not in fits])
    tables = study_tables(manifest, references, fits)
    for name in TABLES:
        write_table(STORE.table(study, name), by_constants(tables[name], manifest))
    exported = [_export(manifest, run) for run in recommended_runs(tables).values()]
    summary = Summary(
        overview=overview(manifest, tables, references, {each.problem: each.trust for each in exported}),
        verdict=verdict(manifest, tables, references),
        recommended=exported,
        references=references,
        data={name: samples(source) for name, source in manifest.problems.items() if source.data},
        provenance=read_result(tables["runs"]["checkpoint"].iloc[-1]).provenance,
        manifest=manifest,
    )
    write_bytes(STORE.latex(study), latex(study, shown_tables(manifest, tables)).encode())
    write_record(STORE.summary(study), summary)
    STORE.table_outputs(study).seal(job)
    log.info("\n".join(summary.verdict))


def _export(manifest: Manifest, run: pd.Series) -> Recommended:
    checkpoint = with_trust(manifest, run)
    assert checkpoint.trust
    path = STORE.recommended(manifest.study, run["problem"] if len(manifest.problems) > 1 else None)
    write_checkpoint(path, checkpoint)
    return Recommended(
        path=path,
        network=checkpoint.settings.architecture,
        parameters=checkpoint.weights.shape[1],
        trust=checkpoint.trust,
        problem=run["problem"],
        cell=int(run["cell"]),
        seed=checkpoint.seed,
        example=example_point(checkpoint),
    )
