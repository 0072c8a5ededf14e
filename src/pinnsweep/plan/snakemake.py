"""What the workflow's files ask, so that they hold no logic of their own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger
from snakemake.settings.enums import RerunTrigger
from snakemake.shell import shell

from pinnsweep.config.load import DEFAULT_CONFIG, load_config
from pinnsweep.config.schema import Config
from pinnsweep.errors import InputError, suggestion
from pinnsweep.plan import forks
from pinnsweep.plan.bar import plain_lines
from pinnsweep.plan.devices import local_gpus
from pinnsweep.plan.failures import cause_in, partial_report
from pinnsweep.plan.folder import hold_folder
from pinnsweep.plan.grid import Grid, checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.plan.progress import SECONDS, Progress
from pinnsweep.plan.resources import job_resources, study_resources
from pinnsweep.records.codec import read_record
from pinnsweep.records.summary import Summary
from pinnsweep.store import STORE
from pinnsweep.store.outputs import Outputs
from pinnsweep.store.specs import Failure, read_spec

LAUNCHER = Path(__file__).parents[1] / "jobs" / "launch.py"
"""Named by its path, so that it runs in a conda environment with only the dependencies."""
Inputs = dict[str, str | list[str]]
RULES = ("reference", "train", "measure", "fit", "tables", "figures", "report")


def _in_main_process(inputs: Callable[["Plan", Any], Inputs]) -> Callable[["Plan", Any], Inputs]:
    """Another workflow's job may read these outputs. Its own Snakemake then asks how they were made."""
    return lambda plan, wildcards: inputs(plan, wildcards) if plan.config else {}


class Plan:
    """The config is checked as the Snakefile is read. Jobs are planned when Snakemake first asks for an input.

    Only then does it show whether the run is a real one, and what is forced; and it has listed no folder yet.
    """

    SEARCH_PRIORITY = 2
    """A search's rounds follow each other, so left for last they would keep all cores but one idle."""

    @classmethod
    def of(cls, workflow: Any) -> "Plan":
        """As a module, the Snakefile is read again for each `use rule`."""
        if workflow.modifier.path_modifier.replace_prefix(str(STORE.report)) != str(STORE.report):
            sys.exit(f"pinnsweep: its module takes no prefix; it always writes to {STORE.root}/")
        if not hasattr(workflow, "pinnsweep"):
            workflow.pinnsweep = cls(workflow)
        if workflow.pinnsweep.given != _given_config(workflow):
            sys.exit("pinnsweep: a workflow can use it with one config only; put all the studies in that")
        return workflow.pinnsweep

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.modifier, self.given = workflow, workflow.modifier, _given_config(workflow)
        self.config: Config | None = None
        """None inside a job: that reads its spec alone, whatever has happened to the config since."""
        self.grids: dict[str, Grid] = {}
        self._outdated: list[Outputs] = []
        self.progress, self._watching = Progress(), ExitStack()
        nodes, cores = workflow.resource_settings.nodes, workflow.resource_settings.cores
        # The executor is not known yet. Snakemake keeps a count of nodes for clusters, and for --cores with --jobs.
        self.cluster = nodes is not None and (cores is None or shutil.which("sbatch") is not None)
        self.slots = nodes if self.cluster else min(cores or 1, os.cpu_count() or 1)
        if not workflow.is_main_process:
            return
        with _exit_on_error():
            settings = workflow.config_settings
            # The files are read here, not by `configfile:`, which would merge them and take 1e-3 for text.
            self.files = [Path(path) for path in settings.configfiles] or [DEFAULT_CONFIG]
            if self.cluster:  # Each job's Snakemake reads them again, whenever it leaves the queue.
                copies = [STORE.keep_config(path.read_bytes()) for path in settings.configfiles]
                settings.configfiles = [path.absolute() for path in copies]
            if self.given:
                self.files = [STORE.keep_config(self.given.encode())]  # So that `pinnsweep prune` knows it.
            self.config = load_config(*self.files, overrides=None if self.given else settings.config)
            self.grids = checked_grids(self.config, STORE, self.cluster)
        devices = {cell.settings.device for grid in self.grids.values() for cell in grid.cells}
        if "cuda" in devices and not self.cluster:
            workflow.register_resource("gpu", len(local_gpus(self.config.resources)))

    @cached_property
    def planner(self) -> Planner:
        assert self.config
        workflow, settings = self.workflow, self.workflow.dag_settings
        # --lint, --report, --unlock and their like have no executor.
        real = workflow.executor_plugin is not None and not workflow.dryrun
        named = self.modifier.modify_rulename
        forced = [rule for rule in RULES if settings.forceall or named(rule) in settings.forcerun]
        with _exit_on_error():
            for grid in self.grids.values() if real and not self._in_conda else ():
                grid.require_libraries()
            self._hold = hold_folder(workflow.execution_settings.lock) if real else None
            if real:
                STORE.remember_config(self.files)
            planner = Planner(self.config, self.grids, self.cluster, self.slots, forced)
            self._outdated = planner.outdated()
            if real and (folder := planner.set_aside(self._outdated)):
                logger.warning(f"pinnsweep: moved outdated results to {folder}")
        if real and workflow.executor_plugin.name == "slurm":
            from pinnsweep.plan.slurm import MendedExecutor

            workflow.executor_plugin.executor = MendedExecutor
        if real:
            self._define_job_command()
            _drop_default_rate_limit(workflow.scheduling_settings)
            logger.info("pinnsweep: the run is planned", extra={"plan": self})  # `pinnsweep run` listens for this.
        # Keys and stamps alone say what is current. So Snakemake's own records are off, no input's time counts,
        # and what is outdated is forced: a dry run has not moved it, and a missing file that nothing lacks stays so.
        if self.modifier.is_main_snakefile():
            settings.rerun_triggers = frozenset({RerunTrigger.MTIME})
        else:  # The other rules need their records. Those of the tables would list this run's jobs as inputs.
            tables = workflow.get_rule(named("tables"))
            for path in (path for study in self.grids for path in tables.expand_output({"study": study})[0]):
                workflow.persistence.cleanup_metadata(path)
        workflow.dag.forcefiles.update(str(each.folder / name) for each in self._outdated for name in each.patterns)
        # It would take a name that ends in 20 equal letters for a rule that calls itself. No file's name is this long.
        workflow.dag.periodic_wildcard_detector.min_repeat = 256
        return planner

    def job_inputs(self, wildcards: Any) -> list[str]:
        if self.config:
            self.progress.expect(self.planner.schedule.estimates.get(wildcards.job, {}))  # Planning writes the specs.
        else:
            self._define_job_command()
        return _untimed(_spec(wildcards.job).needs)

    def priority(self, usual: int) -> Callable[[Any], int]:
        def of(wildcards: Any) -> int:
            return self.SEARCH_PRIORITY if self.config and self.planner.holds_up_a_search(wildcards.job) else usual

        return of

    def train_threads(self, wildcards: Any) -> int:
        return _spec(wildcards.job).threads

    def uses_torch(self, wildcards: Any) -> bool:
        """Of a train job."""
        return any(block.settings.engine == "torch" for block in _spec(wildcards.job).blocks)

    def job_resources(self) -> dict[str, Callable]:
        defaults = self.workflow.resource_settings._parsed_default_resources
        return job_resources(lambda job: _spec(job).resources, defaults)

    @_in_main_process
    def table_inputs(self, wildcards: Any) -> Inputs:
        study = self._study(wildcards)
        self._expect("tables", STORE.table_outputs(study), STORE.summary(study))
        try:
            marker = self.planner.search_round(study)
        except (InputError, OSError) as error:
            logger.error(f"pinnsweep: {error}")  # Once jobs run, Snakemake drops the message of an exit.
            sys.exit(1)
        self.progress.guess_rounds(study, marker, self.planner.round_seconds(marker) if marker else 0)
        if marker:
            # This raises, and Snakemake calls again when the round is over.
            self.modifier.globals["checkpoints"].search.get(job=marker.stem)
        job = self.planner.tables_job(study)
        return _inputs(job.key, [*self.planner.references(study), *job.markers])

    def _expect(self, rule: str, outputs: Outputs, path: Path) -> None:
        _ = self.planner
        if outputs in self._outdated:
            self.progress.expect({path: SECONDS[rule]})

    @_in_main_process
    def recommended_inputs(self, wildcards: Any) -> Inputs:
        study = self._study(wildcards)
        problems = self.planner.grids[study].study.problem
        offered = [STORE.recommended(study, problem if len(problems) > 1 else None).name for problem in problems]
        if wildcards.network not in offered:
            sys.exit(f"pinnsweep: the study '{study}' has no {wildcards.network}; it has {', '.join(offered)}")
        return {"needs": _untimed([STORE.summary(study)])}

    @_in_main_process
    def figure_inputs(self, wildcards: Any) -> Inputs:
        study = self._study(wildcards)
        self._expect("figures", STORE.figure_outputs(study), STORE.figure_index(study))
        return _inputs(self.planner.figure_jobs[study], [STORE.summary(study), *self.planner.references(study)])

    @_in_main_process
    def report_inputs(self, wildcards: Any) -> Inputs:
        parts = [path for study in self.grids for path in (STORE.summary(study), STORE.figures(study))]
        self._expect("report", STORE.report_outputs(self.grids), STORE.report)
        return _inputs(self.planner.report_job, parts)

    def report_outputs(self) -> list[str]:
        return [str(STORE.report), str(STORE.claims)] if self.config and self.config.claims else [str(STORE.report)]

    def _study(self, wildcards: Any) -> str:
        if wildcards.study not in self.grids:
            sys.exit(
                f"pinnsweep: the config has no study '{wildcards.study}'; {suggestion(wildcards.study, self.grids)}"
            )
        return wildcards.study

    def study_resources(self) -> dict[str, object]:
        return study_resources(self.grids)

    def category(self, wildcards: Any) -> str:
        """Only `snakemake --report` asks, and it would show whatever files there are."""
        if any(each.folder == STORE.studies / wildcards.study for each in self._outdated):
            sys.exit(f"pinnsweep: the results of '{wildcards.study}' are outdated; run the workflow before --report")
        return wildcards.study

    def show_progress(self) -> None:
        self._watching.enter_context(self.progress.watched(plain_lines("pinnsweep", logger.info)))

    def verdicts(self) -> dict[str, list[str]]:
        """Of the studies whose tables are current."""
        current = filter(self.planner.tables_are_current, self.grids) if self.config else ()
        return {study: read_record(STORE.summary(study), Summary).verdict for study in current}

    def show_verdicts(self) -> None:
        self._watching.close()
        if self.config and STORE.report.exists():
            for study, sentences in self.verdicts().items():
                logger.info("\n".join([f"\n{study}", *(f"  {sentence}" for sentence in sentences)]))
            logger.info(f"\nThe report is {STORE.report}")

    def report_failures(self) -> None:
        """Under --keep-going, a run that was to end in the report still does."""
        self._watching.close()
        workflow, dag = self.workflow, self.workflow.dag
        unreported = any(job.rule.name == "report" for job in dag.needrun_jobs())
        if not (self.config and workflow.execution_settings.keep_going and unreported):
            return
        failures = []
        for job in workflow.scheduler.failed:
            if job.log and not dag.finished(job):
                waiting = {each.wildcards_dict.get("study") for each in dag.bfs(dag.depending, job)}
                log = Path(job.log[0])
                failures.append(Failure(job.rule.name, cause_in(log), log, [s for s in self.grids if s in waiting]))
        if failures:
            spec = STORE.spec(partial_report(self.planner, sorted(failures, key=str)).save())
            log = STORE.log("partial-report")
            log.parent.mkdir(exist_ok=True)
            subprocess.run([sys.executable, "-P", LAUNCHER, "report", spec, log], check=False)
            self.show_verdicts()

    @property
    def _in_conda(self) -> bool:
        return any(method.name == "CONDA" for method in self.workflow.deployment_settings.deployment_method)

    @cached_property
    def _job_command(self) -> list[str]:
        workflow = self.workflow
        is_here = workflow.is_main_process and workflow.executor_plugin.name == "local"
        if is_here and sys.platform == "linux" and not workflow.deployment_settings.deployment_method:
            return forks.start()
        return ["python" if self._in_conda else sys.executable, "-P", str(LAUNCHER)]

    def _define_job_command(self) -> None:
        """The rules' `job`. This waits until all Snakefiles are read, as any of them may set the shell's prefix."""
        definition = f'job() {{ exec {shlex.join(self._job_command)} "$@"; }}; '
        if not (prefix := shell._get_process_prefix()).startswith(definition):
            shell._process_prefix = definition + prefix


def _drop_default_rate_limit(settings: Any) -> None:
    """Under any limit, each job that ends adds a timer that wakes the scheduler every second while others wait.

    Some hundreds of them fill a core. No run comes near the default of 100 jobs a second; a user's own limit holds.
    """
    if (limit := settings.max_jobs_per_timespan) and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


def _given_config(workflow: Any) -> str | None:
    """That of a `module` statement, as JSON."""
    given = workflow.modifier.skip_configfile
    return json.dumps(workflow.modifier.globals["config"], default=str, ensure_ascii=False) if given else None


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"pinnsweep: {error}")


def _untimed(paths: Iterable[Path]) -> list[str]:
    return [ancient(str(path)) for path in paths]


def _inputs(job: str, needs: Iterable[Path]) -> Inputs:
    return {"spec": ancient(str(STORE.spec(job))), "needs": _untimed(needs)}


@cache
def _spec(job: str) -> Any:
    return read_spec(STORE.spec(job))
