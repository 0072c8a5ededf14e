import os
import signal

# As in a job. It must be set before NumPy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from helpers import Project
from hypothesis import settings
from in_process import Folder

from pinnsweep.config.schema import REFINABLE
from pinnsweep.reference import reference_class

# A shell starts a background command with Ctrl-C ignored, and the tests that press it would train on.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The long ones start first, so that none is left running alone at the end."""
    items.sort(key=lambda item: (item.path.name != "test_slurm.py", item.path.parent.name != "workflow"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # The train job would take over pytest's.
    made = Folder(tmp_path / "work")
    monkeypatch.chdir(made.folder)
    return made


@pytest.fixture
def no_needless_refining(monkeypatch):
    """A classical solver stops at its goal, however cheap more would be."""
    for kind in REFINABLE:
        monkeypatch.setattr(reference_class(kind), "cheap_seconds", 0)
