"""The little that the workflow's files need, so that they hold no logic of their own."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.config.load import load_config
from pinnsweep.errors import InputError, suggestion
from pinnsweep.files import read_json
from pinnsweep.plan.devices import local_gpus
from pinnsweep.plan.planner import Planner
from pinnsweep.plan.progress import watch


def plan(workflow: Any) -> Planner | None:
    """None inside a cluster job: that reads its spec alone, whatever has happened to the config since."""
    if workflow.remote_exec:
        return None
    # The files are read here, not by `configfile:`, which would merge them and take 1e-3 for text.
    paths = [Path(path) for path in workflow.config_settings.configfiles] or [Path("config.yaml")]
    nodes, cores = workflow.resource_settings.nodes, workflow.resource_settings.cores
    # The executor is not known yet. Snakemake keeps a count of nodes for clusters, and for --cores with --jobs.
    cluster = nodes is not None and (cores is None or shutil.which("sbatch") is not None)
    slots = nodes if cluster else min(cores or 1, os.cpu_count() or 1)
    try:
        planner = Planner(load_config(*paths, overrides=workflow.config_settings.config), cluster, slots)
    except (InputError, OSError) as error:
        sys.exit(f"pinnsweep: {error}")
    if not cluster and any(cell.settings.device == "cuda" for grid in planner.grids.values() for cell in grid.cells):
        workflow.register_resource("gpu", len(local_gpus(planner.config.resources)))
    return planner


def shell_prefix(workflow: Any) -> str:
    """Defines the rules' command `job`. As a parameter, the interpreter's path would cause reruns when it moves.

    The launcher is named by its path, so that it runs in a conda environment with only the dependencies.
    """
    conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    launcher = Path(__file__).parents[1] / "jobs" / "launch.py"
    command = shlex.join(["python" if conda else sys.executable, "-P", str(launcher)])
    return f'set -euo pipefail; job() {{ exec {command} "$@"; }}; '.replace("{", "{{").replace("}", "}}")


@cache
def _summary(job: str) -> dict[str, Any]:
    spec = read_json(layout.spec(job))
    return {key: spec.get(key) for key in ("needs", "resources")}


def needs(wildcards: Any) -> list[str]:
    return _summary(wildcards.job)["needs"]


def job_resources() -> dict[str, Callable[..., Any]]:
    """From the job's spec. Time and memory double with each retry."""

    def resource(name: str) -> Callable[..., Any]:
        def value(wildcards: Any, attempt: int) -> Any:
            planned = _summary(wildcards.job)["resources"][name]
            return planned * 2 ** (attempt - 1) if name in ("runtime", "mem_mb") else planned

        return value

    return {
        name: resource(name) for name in ("runtime", "mem_mb", "gpu", "gpu_model", "slurm_account", "slurm_partition")
    }


def search_rounds(planner: Planner) -> list[str]:
    """Asked for by name: Snakemake would not remake a missing input of tables that exist."""
    return [str(layout.done("search", job)) for study in planner.grids if (job := planner.search_round(study))]


def study_inputs(planner: Planner, study: str, search: Any) -> dict[str, Any]:
    if study not in planner.grids:
        raise InputError(f"the config has no study '{study}'; {suggestion(study, planner.grids)}")
    if job := planner.search_round(study):
        search.get(job=job)  # Raises, and Snakemake calls again when the round is over.
    return planner.study_inputs(study)


def report_inputs(planner: Planner) -> dict[str, Any]:
    folders = [layout.STUDIES / study for study in planner.grids]
    parts = [str(folder / name) for folder in folders for name in ("summary.json", "figures")]
    return {"spec": planner.report_spec, "studies": parts}


def show_progress(planner: Planner | None, show: Callable[[str], None]) -> None:
    if planner:
        watch(planner.schedule.estimates, any(not grid.study.width for grid in planner.grids.values()), show)


def show_verdicts(planner: Planner | None, show: Callable[[str], None]) -> None:
    if planner and layout.REPORT.exists():
        summaries = {study: layout.STUDIES / study / "summary.json" for study in planner.grids}
        for study, path in summaries.items():
            if path.exists():
                show("\n".join([f"\n{study}", *(f"  {sentence}" for sentence in read_json(path)["verdict"])]))
        show(f"\nThe report is {layout.REPORT}")
