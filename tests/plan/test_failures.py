import subprocess
import sys

from pinnsweep.jobs.launch import QUIET
from pinnsweep.plan.failures import cause_in

JOB = f"""
import atexit, os
from pinnsweep.jobs import launch
from pinnsweep.errors import InputError

def fail(name):
    raise InputError("one cause\\n  and another")

os.environ["{QUIET}"], launch.import_module = "1", fail
atexit.register(print, " a library's chatter")
launch.main("train", "spec.json", "job.log")
"""


def test_a_cause_has_all_its_lines_and_none_of_a_librarys(tmp_path):
    subprocess.run([sys.executable, "-c", JOB], cwd=tmp_path, check=True)
    assert "chatter" in (tmp_path / "job.log").read_text()
    assert cause_in(tmp_path / "job.log") == "one cause\n  and another"
