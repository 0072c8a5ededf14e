"""The jobs that a config needs, and which of the stored outputs are current."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from pinnsweep.config.schema import Config
from pinnsweep.errors import InputError
from pinnsweep.measure.passing import counted, meets
from pinnsweep.plan.grid import Combination, Grid
from pinnsweep.plan.schedule import Requests, Schedule, new_marker, progress_of
from pinnsweep.plan.search import Search, fresh_seeds, search
from pinnsweep.plan.sweeps import planned_sweeps
from pinnsweep.records.codec import read_if_whole
from pinnsweep.records.manifest import Manifest, ManifestCell, SearchOutcome
from pinnsweep.records.measurement import Measurement
from pinnsweep.store import STORE
from pinnsweep.store.outputs import Outputs
from pinnsweep.store.specs import FiguresSpec, ProblemSpec, ReportSpec, SearchSpec, TablesSpec, read_spec


def replay(grid: Grid) -> list[tuple[Combination, Search]]:
    """Each combination's search, as far as the stored measurements take it."""

    def one(combination: Combination) -> Search:
        def passes(width: int, seeds: Sequence[int]) -> list[bool] | None:
            cell = grid.cell(combination, width)
            if not all(measured for _, measured in progress_of(cell, seeds)):
                return None
            found = [read_if_whole(STORE.measurement(cell.measure_key, seed), Measurement) for seed in seeds]
            if not all(found):
                return None
            return [meets(counted(each.judged[study.metric], each.status), study.tolerance) for each in found if each]

        return search(passes, study.seeds, study.share, study.max_width)

    study = grid.study
    return [(combination, one(combination)) for combination in grid.combinations]


def requests(grid: Grid) -> Requests:
    """The networks that a study is known to use."""
    if grid.study.width:
        return [(cell, grid.study.seeds) for cell in grid.cells]
    return _tried(grid, replay(grid))


def _tried(grid: Grid, searches: list[tuple[Combination, Search]]) -> Requests:
    return [(grid.cell(each, width), seeds) for each, found in searches for width, seeds in found.tried.items()]


class TablesJob(NamedTuple):
    key: str
    markers: list[Path]
    """Of the jobs that measure its networks, and of those that fit its widths."""


class Planner:
    """Making one writes the spec of every job that is known so far."""

    def __init__(
        self, config: Config, grids: dict[str, Grid], cluster: bool, slots: int, forced: Collection[str] = ()
    ) -> None:
        self.grids, self.forced = grids, forced
        self.schedule = Schedule(config.resources, cluster, slots, forced)
        # Together, so that studies share jobs as they share checkpoints.
        self.schedule.add([request for grid in grids.values() if grid.study.width for request in requests(grid)])
        self._rounds: dict[str, Path | None] = {}
        self._round_jobs: dict[Path, set[str]] = {}
        self._tables: dict[str, TablesJob] = {}
        self.figure_jobs = {study: FiguresSpec(study).save() for study in grids}
        self.report = ReportSpec(list(grids), config.claims)
        self.report_job = self.report.save()
        for study, grid in grids.items():
            for cell in grid.cells:
                self.schedule.add_reference(cell)
            if not self.search_round(study):
                self.tables_job(study)

    def references(self, study: str) -> list[Path]:
        return sorted({STORE.reference(cell.reference) for cell in self.grids[study].cells})

    def search_round(self, study: str) -> Path | None:
        """The marker that ends the study's current round of searching, or None when there is no more."""
        if self.grids[study].study.width:
            return None
        if study not in self._rounds or ((marker := self._rounds[study]) and marker.exists()):
            self._rounds[study] = self._next_round(self.grids[study])
        return self._rounds[study]

    def round_seconds(self, marker: Path) -> float:
        """Estimated, of the round that `marker` ends."""
        return sum(sum(self.schedule.estimates.get(job, {}).values()) for job in self._round_jobs[marker])

    def holds_up_a_search(self, job: str) -> bool:
        return any(job in jobs for jobs in self._round_jobs.values())

    def _jobs_before(self, study: str, marker: Path) -> set[str]:
        """Those that train and measure in its round."""

        def needs(job: Path) -> list[Path]:
            return cast(ProblemSpec | SearchSpec, read_spec(STORE.spec(job.stem))).needs

        jobs = {path for need in needs(marker) for path in (need, *needs(need))} - {*self.references(study)}
        return {job.stem for job in jobs}

    def _next_round(self, grid: Grid) -> Path | None:
        searches = replay(grid)
        # Those tried already get jobs only if they are forced.
        wanted = _tried(grid, searches)
        wanted += [(grid.cell(each, found.wanted[0]), found.wanted[1]) for each, found in searches if found.wanted]
        self.schedule.add(wanted)
        unfinished = [marker for marker in self.schedule.markers(wanted) if not marker.exists()]
        if unfinished:
            marker = new_marker(SearchSpec(unfinished))
            self._round_jobs[marker] = self._jobs_before(grid.name, marker)
            return marker
        if not any(found.wanted for _, found in searches):
            return None
        # A job on a cluster may have ended since the first look. If not, the search must not pass for finished.
        if replay(grid) == searches:
            raise InputError(f"studies.{grid.name}: a measurement of its search is missing or damaged; run again")
        return self._next_round(grid)

    def tables_job(self, study: str) -> TablesJob:
        """For a search, only once that is over."""
        if study not in self._tables:
            grid = self.grids[study]
            wanted = requests(grid)
            manifest = _manifest(grid, wanted)
            markers = self.schedule.markers(wanted) + self.schedule.fit_markers(manifest.sweeps, wanted)
            self._tables[study] = TablesJob(TablesSpec(manifest).save(), markers)
        return self._tables[study]

    def tables_are_current(self, study: str) -> bool:
        job = self._tables.get(study)
        if job is None or not all(marker.exists() for marker in job.markers):
            return False
        return STORE.table_outputs(study).made_by(job.key)

    def outdated(self) -> list[Outputs]:
        """The config's outputs that are missing or forced, or that a fresh run would not give."""
        found = []
        for study in self.grids:
            if "tables" in self.forced or not self.tables_are_current(study):
                found += [STORE.table_outputs(study), STORE.figure_outputs(study)]
            elif "figures" in self.forced or not STORE.figure_outputs(study).made_by(self.figure_jobs[study]):
                found.append(STORE.figure_outputs(study))
        report = STORE.report_outputs(self.grids)
        return [*found, report] if found or not report.made_by(self.report_job) else []

    def set_aside(self, outdated: Sequence[Outputs]) -> Path | None:
        """Moves these away, and the studies that the config does not have. Returns where to, if there were any."""
        paths = [path for outputs in outdated for path in outputs.present()]
        paths += [STORE.studies / study for study in STORE.stored_studies() if study not in self.grids]
        return STORE.set_aside(paths) if paths else None


def _manifest(grid: Grid, wanted: Requests) -> Manifest:
    study, outcome = grid.study, None
    if not study.width:
        winners = [each.axes(found.width) for each, found in replay(grid) if found.width]
        outcome = SearchOutcome(winners, fresh_seeds(study.seeds))
    return Manifest(
        tolerance=study.tolerance,
        metric=study.metric,
        share=study.share,
        against_largest=study.against_largest,
        literature=study.literature,
        significance=study.significance,
        markov_delta=study.markov_delta,
        derivatives=study.derivatives,
        relative_epsilons=study.relative_epsilons,
        study=grid.name,
        factors=grid.factors,
        problems=grid.sources,
        cells=[
            ManifestCell(
                axes=cell.axes,
                key=cell.checkpoint_key,
                measure_key=cell.measure_key,
                reference=STORE.reference(cell.reference),
                settings=cell.settings,
                volume=cell.facts.volume,
                region=cell.measures.region,
                seeds=list(seeds),
            )
            for cell, seeds in wanted
        ],
        search=outcome,
        variants=grid.variants,
        sweeps=planned_sweeps(study, wanted),
    )
