import ast
import re
import subprocess
import sys

from helpers import ROOT

from pinnsweep.config.load import BUILT_IN
from pinnsweep.config.vocabulary import PRESET_NAMES
from pinnsweep.optimizers.presets import PRESETS
from pinnsweep.store import code

PACKAGE = ROOT / "src/pinnsweep"
FLOW = [
    "errors", "files", "cache", "threads",
    "datafiles", "geometry", "config", "records", "store", "problem", "objective", "engine",
    "optimizers", "solution", "training", "checkpoint", "reference", "measure", "fitting", "statistics", "verdict",
    "export", "figures", "report", "plan", "jobs", "api", "commands", "cli", "__main__",
]  # fmt: skip


def test_imports_run_one_way_along_the_data_flow():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        stage = FLOW.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pinnsweep."):
                assert FLOW.index(node.module.split(".")[1]) <= stage, f"{path} imports {node.module}"


def test_only_geometry_knows_what_a_box_is():
    for path in set(PACKAGE.rglob("*.py")) - set((PACKAGE / "geometry").glob("*.py")):
        assert not re.search(r"(?<!occ\.)\bBox(Region)?\b|\.bounds\b", path.read_text()), path


def declared_types(node):
    """Those that a user of this function, class or alias meets."""
    if isinstance(node, ast.FunctionDef):
        if not node.name.startswith("_") or node.name in ("__init__", "__call__"):
            yield from (each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg))
            yield node.returns
    elif isinstance(node, ast.ClassDef):
        for member in node.body:
            yield from declared_types(member)
    elif isinstance(node, ast.AnnAssign):
        yield node.annotation
    elif isinstance(node, ast.Assign):
        yield node.value


def test_no_untyped_dict_crosses_between_packages():
    trees = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
    crossing = {
        (node.module, each.name)
        for path, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pinnsweep.")
        if node.module.split(".")[1] != path.relative_to(PACKAGE).parts[0]
        for each in node.names
    }
    found = []
    for path, tree in trees.items():
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        untyped = r"\b(dict|Mapping)\[str, Any\]"
        for node in tree.body:
            name = re.split(r"\W", node.name if hasattr(node, "name") else ast.unparse(node))[0]
            if not any(re.search(untyped, ast.unparse(each)) for each in declared_types(node) if each):
                continue
            if (module, name) in crossing or module.startswith("pinnsweep.records"):
                found.append(f"{module}.{name}")
            if isinstance(node, ast.Assign):  # An alias hides none.
                untyped += rf"|\b{name}\b"
    assert not found


def test_what_planning_reads_of_records_and_optimizers_is_light():
    modules = [f"records.{path.stem}" for path in (PACKAGE / "records").glob("[!_]*.py")]
    modules += ["store.specs", "optimizers.traits", "optimizers.presets"]
    script = "".join(f"import pinnsweep.{module};" for module in modules) + "import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "sympy", "pandas", "numba", "torch"} & set(loaded)


def test_the_config_knows_each_preset_by_name():
    assert tuple(PRESETS) == PRESET_NAMES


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
    pinned, conda, with_torch = (
        set(re.findall(r"\S+==\S+", (ROOT / "envs" / name).read_text()))
        for name in ("requirements.txt", "environment.yaml", "environment-torch.yaml")
    )
    assert with_torch == {line for line in pinned if not line.startswith("snakemake")}
    assert conda == {line for line in with_torch if not line.startswith("torch")}
