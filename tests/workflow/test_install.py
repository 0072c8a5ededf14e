"""An installed package works outside the checkout, without PyTorch. Its dependencies are borrowed."""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from helpers import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

SHIPPED = ["pyproject.toml", "README.md", "LICENSE", "Snakefile", "src", "workflow", "profiles", "envs"]
PARTS_OF = {
    "netgen": "ngsolve",
    "triton": "torch",
    "snakemake_interface_common": "snakemake",
    "snakemake_interface_logger_plugins": "snakemake",
}
"""Their versions are for that library to choose."""


def call(*command, cwd=None, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["torch"]
    declared, imported = {canonicalize_name(Requirement(each).name) for each in requirements}, set()
    for node in (node for path in (ROOT / "src").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= {getattr(node, "module", each.name).partition(".")[0] for each in node.names}
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"pinnsweep"}:
        assert declared & set(map(canonicalize_name, providers[PARTS_OF.get(module, module)])), module


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_and_run(tmp_path, source):
    copy, environment, work = tmp_path / "copy", tmp_path / "environment", tmp_path / "my work"
    copy.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, copy / name)
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, copy)
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test"],
        ):
            call("git", *command, cwd=copy)
        package = f"git+{copy.as_uri()}"
    venv.create(environment)
    (borrowed := tmp_path / "borrowed").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not re.match("torch|pinnsweep", path.name):
            (borrowed / path.name).symlink_to(path)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(borrowed))
    python = environment / "bin/python"
    call(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package)
    shutil.rmtree(copy)
    assert str(environment) in call(python, "-c", "import pinnsweep; print(pinnsweep.__file__)", cwd=tmp_path)

    call(environment / "bin/pinnsweep", "init", work)
    assert "is valid" in call(environment / "bin/pinnsweep", "check", cwd=work)
    (work / "config.yaml").write_text("studies: {s: {problem: oscillator, width: 6, seeds: 1}}")
    assert "kept" in call(environment / "bin/pinnsweep", "init", work)
    command = ["snakemake", "--cores", "8"]
    if source == "wheel":
        command = ["pinnsweep", "run"]
        (work / "Snakefile").unlink()
    assert "Width 6 (61 parameters) meets 1e-3" in call(python, "-m", *command, cwd=work)
    assert (work / "results/report.html").exists()
    if source == "wheel":
        (work / "torch.yaml").write_text("studies: {s: {problem: oscillator, engine: torch}}")
        refusal = call(python, "-m", *command, "torch.yaml", cwd=work, status=2)
        assert refusal.startswith("pinnsweep: studies.s.engine: `torch` needs PyTorch") and "`make torch`" in refusal
        assert (work / "results/report.html").exists()
