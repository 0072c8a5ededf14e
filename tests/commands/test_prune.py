from pathlib import Path

import pytest
from helpers import DECAY

from pinnsweep.cli import main
from pinnsweep.config.load import load_config
from pinnsweep.plan.grid import checked_grids
from pinnsweep.store import STORE


@pytest.fixture
def ran(project, monkeypatch):
    """Leaves what a run of these files would, and returns its one checkpoint."""
    monkeypatch.chdir(project.folder)

    def run(name, width, base=None):
        study = {"studies": {"s": {"problem": "p", "width": width, "seeds": 1}}}
        project.write(study if base else study | {"problems": {"p": DECAY}}, name)
        files = [Path(each).absolute() for each in (base, name) if each]
        STORE.remember_config(files)
        path = STORE.checkpoint(checked_grids(load_config(*files), None)["s"].cells[0].checkpoint_key, 0)
        path.parent.mkdir(parents=True)
        path.touch()
        return path

    return run


def test_a_bare_prune_keeps_what_every_remaining_config_uses(ran, capsys):
    paths = [ran("a.yaml", 2), ran("b.yaml", 3), ran("over.yaml", 4, base="a.yaml"), ran("gone.yaml", 5)]
    Path("gone.yaml").unlink()
    assert main(["prune", "--remove"]) == 0 and [path.exists() for path in paths] == [True, True, True, False]
    read = ("a.yaml", "a.yaml + over.yaml", "b.yaml")
    assert capsys.readouterr().err.splitlines() == [f"pinnsweep: keeping what {name} uses" for name in read]
    assert main(["prune", "b.yaml", "--remove"]) == 0 and [path for path in paths if path.exists()] == [paths[1]]


def test_nothing_is_pruned_if_a_config_does_not_load_or_none_is_left(ran, capsys):
    path = ran("a.yaml", 2)
    Path("a.yaml").write_text("studies: {s: {problem: nowhere}}")
    assert main(["prune", "--remove"]) == 1
    assert "a.yaml does not load, so nothing is pruned: studies.s.problem: unknown name" in capsys.readouterr().err
    Path("a.yaml").unlink()
    assert main(["prune", "--remove"]) == 1 and "name those to keep" in capsys.readouterr().err and path.exists()
