"""The planner and the jobs in this process, without Snakemake."""

import copy
import json
import warnings
from contextlib import chdir
from importlib import import_module

from helpers import Project
from matplotlib import rc_context

import pinnsweep
from pinnsweep.checkpoint.store import read_checkpoint
from pinnsweep.config.load import validated
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec


def planned(config, forced=()):
    checked = validated(copy.deepcopy(config))
    return Planner(checked, checked_grids(checked, STORE), False, 2, forced)


class Folder(Project):
    """Makes only the files that are missing, so whatever is outdated must have been moved away."""

    def tables(self, config, *studies, forced=()):
        """Returns how many networks it trained."""
        self.write(config)
        self.ran = []
        with chdir(self.folder):
            planner = planned(config, forced)
            planner.set_aside(planner.outdated())
            for study in studies or config["studies"]:
                if not STORE.summary(study).exists():
                    while marker := planner.search_round(study):
                        self._make(marker)
                    job = planner.tables_job(study)
                    for path in (*planner.references(study), *job.markers):
                        self._make(path)
                    self._run(job.key)
        return sum(len(block.seeds) for spec in self.ran if spec.rule == "train" for block in spec.blocks)

    def report(self, config):
        self.tables(config)
        with chdir(self.folder), rc_context(), warnings.catch_warnings():
            planner = planned(config)
            for job in (*planner.figure_jobs.values(), planner.report_job):
                self._run(job)

    def _make(self, path):
        if not path.exists():
            self._run(path.stem)
            path.parent.mkdir(exist_ok=True)
            path.touch()

    def _run(self, job):
        spec = read_spec(STORE.spec(job))
        for path in getattr(spec, "needs", ()):
            self._make(path)
        if spec.rule != "search":
            import_module(f"pinnsweep.jobs.{spec.rule}").run(spec, job)
        self.ran.append(spec)

    def rules(self):
        return {spec.rule for spec in self.ran}

    def models(self, study="s"):
        return [pinnsweep.load(self.folder / path) for path in self.table(study)["checkpoint"]]

    def results(self, study):
        summary = json.loads((self.folder / STORE.summary(study)).read_text())
        networks = sorted((self.folder / STORE.studies / study).glob("*.safetensors"))
        networks += [self.folder / path for path in self.table(study)["checkpoint"]]
        held = [(each.problem, each.trust, each.weights.tolist()) for each in map(read_checkpoint, networks)]
        return self.untimed(study), json.dumps(summary), held
