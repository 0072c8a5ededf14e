import ast
import re

from helpers import ROOT

from pinnsweep.config.load import BUILT_IN

PACKAGE = ROOT / "src/pinnsweep"
FLOW = [
    "errors",
    "files",
    "cache",
    "datafiles",
    "config",
    "geometry",
    "problem",
    "objective",
    "engine",
    "optimizers",
    "training",
    "checkpoint",
    "reference",
]
FLOW += ["measure", "statistics", "figures", "report", "plan", "jobs", "commands", "cli"]


def test_imports_run_one_way_along_the_data_flow():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        stage = FLOW.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pinnsweep."):
                assert FLOW.index(node.module.split(".")[1]) <= stage, f"{path} imports {node.module}"


def test_no_code_knows_a_built_in_problems_name_or_runs_text():
    for path in PACKAGE.rglob("*.py"):
        assert not re.search(
            rf"""["']({"|".join(BUILT_IN)})["']|(?<![\w.])(eval|exec)\((?!cls)|sympify|lambdify""", path.read_text()
        ), path


def test_the_conda_environment_has_the_pinned_versions():
    pinned, conda = (
        set(re.findall(r"\S+==\S+", (ROOT / "envs" / name).read_text()))
        for name in ("requirements.txt", "environment.yaml")
    )
    assert conda == {line for line in pinned if not line.startswith("snakemake")}
