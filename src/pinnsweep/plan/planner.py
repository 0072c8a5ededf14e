"""What the Snakefile asks: the inputs of each study's tables and of the report."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.config.schema import Config
from pinnsweep.files import read_own_json, source_digest, write_json
from pinnsweep.plan.grid import Cell, Grid, require_bounded
from pinnsweep.plan.schedule import Schedule, progress_of, save_spec
from pinnsweep.plan.search import Search, fresh_seeds, search
from pinnsweep.statistics.passing import meets

Requests = list[tuple[Cell, Sequence[int]]]
_SUMMARISED = (
    "tolerance",
    "metric",
    "share",
    "against_largest",
    "literature",
    "significance",
    "markov_delta",
    "derivatives",
    "relative_epsilons",
)


def checked_grids(config: Config, cache: Path | None, cluster: bool = False) -> dict[str, Grid]:
    require_bounded(config)
    grids = {name: Grid(config, name, cache, cluster) for name in config.studies}
    if config.claims:
        from pinnsweep.statistics.criteria import check_claims

        check_claims(config, {name: [cell.facts for cell in grid.cells] for name, grid in grids.items()})
    return grids


def replay(grid: Grid) -> list[tuple[dict[str, Any], Search]]:
    """Each combination's search, as far as the stored measurements take it."""

    def one(combination: dict[str, Any]) -> Search:
        def passes(width: int, seeds: Sequence[int]) -> list[bool] | None:
            cell = grid.cell(combination, width)
            if not all(measured for _, measured in progress_of(cell, seeds)):
                return None
            found = [read_own_json(layout.measurement(cell.measure_key, seed)) for seed in seeds]
            return [meets(each["run"], study.metric, study.tolerance) for each in found] if all(found) else None

        return search(passes, study.seeds, study.share, study.max_width)

    study = grid.study
    return [(combination, one(combination)) for combination in grid.combinations]


def requests(grid: Grid) -> Requests:
    """The networks that a study is known to use."""
    if grid.study.width:
        return [(cell, grid.study.seeds) for cell in grid.cells]
    return [(grid.cell(each, width), seeds) for each, found in replay(grid) for width, seeds in found.tried.items()]


class Planner:
    def __init__(self, config: Config, cluster: bool, slots: int) -> None:
        self.config, self.grids = config, checked_grids(config, layout.WORK / "checked", cluster)
        self.schedule = Schedule(config.resources, cluster, slots)
        # Together, so that studies share jobs as they share checkpoints.
        self.schedule.add(request for grid in self.grids.values() if grid.study.width for request in requests(grid))
        self._rounds: dict[str, str | None] = {}
        self._inputs: dict[str, dict[str, Any]] = {}
        # All specs are written now: while it builds the DAG, Snakemake lists each folder only once.
        for study in self.grids:
            if not self.search_round(study):
                self.study_inputs(study)
        self.report_spec = self._report_spec()

    def search_round(self, study: str) -> str | None:
        """The job that ends the study's current round of searching, or None when there is no more."""
        grid, current = self.grids[study], self._rounds.get(study, "")
        if grid.study.width or current is None:
            return None
        if not current or layout.done("search", current).exists():
            wanted = [
                (grid.cell(each, found.wanted[0]), found.wanted[1]) for each, found in replay(grid) if found.wanted
            ]
            self.schedule.add(wanted)
            current = save_spec({"needs": self.schedule.markers(wanted)}) if wanted else None
            if current:
                layout.done("search", current).unlink(missing_ok=True)
            self._rounds[study] = current
        return current

    def study_inputs(self, study: str) -> dict[str, Any]:
        if study not in self._inputs:
            grid = self.grids[study]
            wanted = requests(grid)
            self.schedule.add([] if grid.study.width else wanted)
            job = save_spec(_manifest(grid, wanted))
            markers = self.schedule.markers(wanted)
            _renew(job, study, bool(markers))
            self._inputs[study] = {
                "spec": str(layout.spec(job)),
                "references": sorted({str(layout.reference(cell.reference)) for cell, _ in wanted}),
                "measured": _remembered(job, markers) if grid.study.width else [],
            }
        return self._inputs[study]

    def _report_spec(self) -> str:
        claims = self.config.model_dump()["claims"]
        job = save_spec(
            {"rule": "report", "studies": list(self.grids), "claims": claims, "code": source_digest("report")}
        )
        _renew(job, "", False)
        return str(layout.spec(job))


def _manifest(grid: Grid, wanted: Requests) -> dict[str, Any]:
    study = grid.study
    manifest = {key: getattr(study, key) for key in _SUMMARISED} | {
        "rule": "tables",
        "study": grid.name,
        "factors": grid.factors,
        "problems": grid.sources,
        "code": source_digest("statistics", "figures", "jobs"),
        "cells": [
            {
                "axes": cell.axes,
                "key": cell.key,
                "measure_key": cell.measure_key,
                "reference": str(layout.reference(cell.reference)),
                "settings": cell.settings.to_json(),
                "volume": cell.facts["volume"],
                "region": cell.measures.get("region"),
                "seeds": list(seeds),
            }
            for cell, seeds in wanted
        ],
    }
    if not study.width:
        winners = [grid.cell(each, found.width).axes for each, found in replay(grid) if found.width]
        manifest["search"] = {"winners": winners, "fresh_seeds": fresh_seeds(study.seeds)}
    return manifest


def _renew(job: str, study: str, pending: bool) -> None:
    """Outputs at fixed paths may come from another spec, as when an edit is undone: make this one newer."""
    path = layout.latest(study)
    if pending or read_own_json(path) != job:
        os.utime(layout.spec(job))


def _remembered(job: str, markers: list[str]) -> list[str]:
    """Finished jobs stay among the inputs. If they left, Snakemake would see a change and run again."""
    path = layout.WORK / "inputs" / f"{job}.json"
    if markers:
        write_json(path, markers)
        return markers
    return [marker for marker in read_own_json(path) or [] if Path(marker).exists()]
