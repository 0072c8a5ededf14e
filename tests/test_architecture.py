import ast
import re

from helpers import ROOT

from pinnsweep.config.load import BUILT_IN
from pinnsweep.store import code

PACKAGE = ROOT / "src/pinnsweep"
FLOW = [
    "errors",
    "files",
    "cache",
    "datafiles",
    "config",
    "geometry",
    "store",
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


def test_a_modules_code_includes_all_that_it_imports():
    """Keys find imports by a pattern, which Python's own parser checks here."""
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        names = []
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                names += [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
            elif isinstance(node, ast.Import):
                names += [each.name for each in node.names]
        stems = [PACKAGE.parent / name.replace(".", "/") for name in names]
        imported = {file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.exists()}
        found = code.code_files(".".join(path.relative_to(PACKAGE).with_suffix("").parts))
        assert imported <= {PACKAGE / file.relative_to(code.PACKAGE) for file in found}, path
    assert code.PACKAGE / "report/templates/report.html" in code.code_files("jobs.report")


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
