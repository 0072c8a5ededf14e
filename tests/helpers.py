import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.config.attachments import attach
from pinnsweep.config.load import built_in, validated
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.errors import InputError
from pinnsweep.measure.cell import CellMeasurer, Truths
from pinnsweep.measure.passing import counted, meets
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference, reference_class
from pinnsweep.solution.norms import relative_norms
from pinnsweep.training.chain import training

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
HEAT = {
    "domain": {"x": [0, 1], "t": [0, 2]},
    "fields": ["u"],
    "constants": {"kappa": 0.1},
    "equations": ["u_t = kappa * u_xx"],
    "conditions": ["u(x, 0) = sin(pi*x)", "u(0, t) = 0", "u(1, t) = 0"],
    "exact": {"u": "exp(-kappa * pi^2 * t) * sin(pi*x)"},
}
DECAY = {
    "domain": {"t": [0, 2]},
    "fields": ["y"],
    "equations": ["y' = -y"],
    "conditions": ["y(0) = 1"],
    "exact": "exp(-t)",
}
MODULE = """
from pinnsweep.files import workflow_folder

module pinnsweep:
    snakefile: str(workflow_folder() / "Snakefile")
    config: {config}

use rule * from pinnsweep as pinn_*

shell.prefix("OWN=set; ")

rule count:
    default_target: True
    input: "results/studies/s/runs.csv"
    output: "lines.txt"
    shell: "(wc -l < {{input}}; echo $OWN) > {{output}}"
"""


def example(name):
    return read_yaml(ROOT / "examples" / f"{name}.yaml")


def problem_of(source):
    """From a built-in's name or a `problems` entry."""
    config = built_in(source) if isinstance(source, str) else ProblemConfig.model_validate(source)
    attach(config, Path())
    return parse_problem(config)


def grid_of(problem, cluster=False, **study):
    """Runs every check that precedes training."""
    own = {} if isinstance(problem, str) else {"problems": {"own": problem}}
    if isinstance(study.get("optimizer"), dict):
        own, study = own | {"optimizers": {"own": study["optimizer"]}}, study | {"optimizer": "own"}
    config = validated(own | {"studies": {"s": {"problem": problem if isinstance(problem, str) else "own"} | study}})
    return checked_grids(config, None, cluster)["s"]


class Bench:
    """Trains and measures one problem's networks in this process."""

    def __init__(self, source):
        self.source, self.problem = source, problem_of(source)
        self.truths = Truths(build_reference(self.problem)[1])

    def settings(self, stages, width=6, depth=2, activation="tanh", points=64, sampler="sobol", **options):
        net = Architecture(
            self.problem.dimensions, self.problem.outputs, width, depth, activation, unknowns=len(self.problem.unknowns)
        )
        return Settings(net, self.problem.domain.window, tuple(stages), points, sampler, **options)

    def run(self, settings, seeds=(0,), state=None):
        loss = Loss.of(self.problem, settings, self.truths.reference.jet)
        return training(self.problem, loss, settings, seeds, state)

    def train(self, settings, seed=0):
        trained = self.run(settings, [seed]).finish()[0]
        return Checkpoint(self.problem.source, settings, seed=seed, **trained._asdict(), provenance={})

    def measured(self, seeds=(0,), **study):
        """As a study with these keys would train and measure them, as rows of its tables."""
        grid = grid_of(self.source, **study)
        cell, keys = grid.cells[0], grid.study
        checkpoints = [self.train(cell.settings, seed) for seed in seeds]
        results = []
        for each in map(CellMeasurer(self.truths, checkpoints[0], cell.measures), checkpoints):
            found = counted(each.judged[keys.metric], each.status)
            run = each.columns() | found._asdict() | {"meets_tolerance": meets(found, keys.tolerance)}
            results.append({"run": run, "quantities": [*map(vars, each.quantities)], "reach": [*map(vars, each.reach)]})
        return results

    def runs(self, seeds=(0,), **study):
        return [each["run"] for each in self.measured(seeds, **study)]


def gradients_of(engine, weights):
    """Each network's loss and gradient, on either engine."""
    if hasattr(engine, "device_gradient"):
        return [each.cpu().numpy() for each in engine.device_gradient(engine.tensor(weights))]
    return [*map(np.array, zip(*(engine.loss_and_gradient(i, own) for i, own in enumerate(weights))))]


def ode(equation, *conditions, span=(0, 1), **more):
    """A problem for u(x)."""
    return {"domain": {"x": list(span)}, "fields": ["u"], "equations": equation, "conditions": list(conditions)} | more


def csv(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return str(path)


def refusal(problem, **study):
    with pytest.raises(InputError) as raised:
        grid_of(problem, **study)
    return str(raised.value)


def reference_of(source):
    return build_reference(problem_of(source))[1]


def solved_without_exact(source, goal, solver=None):
    """The kind, the solution and the closed form. The solution must meet the goal, and know its error."""
    exact = reference_class("exact").solve(problem_of(source))
    kind, solved = build_reference(problem_of(source | {"exact": {}} | ({"reference": solver} if solver else {})), goal)
    load = exact.problem.loads[-1]
    points, weights = exact.problem.pieces_of(exact.problem.domain, load).quadrature(-1)
    truth = exact.fields(points, load)
    assert (
        relative_norms(solved.fields(points, load) - truth, truth, weights).max()
        <= 3 * solved.accuracy.relative + 1e-15
    )
    assert solved.accuracy.relative <= goal
    return kind, solved, exact


def plain_loss(problem):
    return Loss(problem, problem.domain, scale=False)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def kill(process):
    """With all its local jobs."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def write_mixed_config(project):
    """A shape, an unknown constant and time windows: eight networks of about half a second each."""
    csv(project.folder / "heights.csv", x=[0, 0.5, 0], y=[0, 0, -0.5], u=[1.01, 0.74, 0.75])
    disc = {"domain": {"x": [-1, 1], "y": [-1, 1]}, "shapes": {"rim": {"centre": {"x": 0, "y": 0}, "radius": 1}}}
    disc |= {"region": "rim", "fields": ["u"], "unknowns": {"f": 1}, "data": [{"file": "heights.csv"}]}
    disc |= {"equations": "u_xx + u_yy = -f", "conditions": "u = 0 on rim", "exact": {"u": "1 - x^2 - y^2", "f": 4}}
    study = {"width": 6, "seeds": 4, "optimizer": "own", "tolerance": 0.1}
    config = {
        "problems": {"disc": disc, "decay": DECAY},
        "optimizers": {"own": [{"method": "adam", "steps": 6000}, {"method": "lm", "steps": 20}]},
        "studies": {"shape": study | {"problem": "disc"}, "windows": study | {"problem": "decay", "windows": 3}},
    }
    project.write(config)
    return config


class Project:
    """A working folder, driven through the real Snakemake."""

    def __init__(self, folder):
        self.folder, self.environment = folder, {}
        folder.mkdir(exist_ok=True)

    def write(self, config, name="config.yaml"):
        (self.folder / name).write_text(config if isinstance(config, str) else json.dumps(config))

    def command(self, *arguments):
        return [BIN / "snakemake", "--cores", "2", *arguments, "-s", ROOT / "Snakefile"]

    def start(self, *arguments):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        return subprocess.Popen(self.command(*arguments), cwd=self.folder, env=os.environ | self.environment, **options)

    def run(self, *arguments, fails=False):
        process = self.start(*arguments)
        output = process.communicate(timeout=400)[0]
        assert (process.returncode != 0) == fails, output[-6000:]
        return output

    def tables(self, config, *arguments, fails=False):
        """Runs up to the tables, which spares the figures' time."""
        self.write(config)
        return self.run(*(f"results/studies/{name}/runs.csv" for name in config["studies"]), *arguments, fails=fails)

    def table(self, study, name="runs"):
        return pd.read_csv(self.folder / "results/studies" / study / f"{name}.csv")

    def untimed(self, study):
        """Every table as text, without the timings."""
        paths = sorted((self.folder / "results/studies" / study).glob("*.csv"))
        return {path.name: pd.read_csv(path, dtype=str).filter(regex="^(?!train_seconds)").to_csv() for path in paths}

    def verdict(self, study):
        return " ".join(json.loads((self.folder / "results/studies" / study / "summary.json").read_text())["verdict"])

    def checkpoints(self):
        """Each one's time of writing."""
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/checkpoints/*/seed-*.safetensors")}
