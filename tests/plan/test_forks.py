"""A forked job behaves as a process of its own would."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import DECAY, wait_for
from in_process import planned

from pinnsweep.plan import forks
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")


def test_it_has_the_askers_folder_environment_signals_and_end(folder, monkeypatch):
    endings = []
    monkeypatch.setattr("atexit.register", endings.append)
    command = forks.start()
    (server,) = (each for each in psutil.Process().children() if "serve" in each.cmdline())
    study = {"problem": "p", "width": 2, "seeds": 1, "optimizer": "long", "sampler": "grid"}
    config = {"problems": {"p": DECAY}, "optimizers": {"long": {"method": "adam", "steps": 10**9}}}
    planned(config | {"studies": {"s": study}}).tables_job("s")
    (spec,) = (path for path in STORE.spec("x").parent.iterdir() if read_spec(path).rule == "train")

    def asked(path, log):
        return subprocess.Popen([*command, "train", path, log], env=os.environ | {"PINNSWEEP_QUIET": "1"})

    assert asked("absent.json", "a.log").wait() == 1 and "absent.json" in (folder.folder / "a.log").read_text()
    for number, status in ((signal.SIGTERM, 128 + signal.SIGTERM), (signal.SIGKILL, -signal.SIGKILL)):
        shutil.rmtree(locks := folder.folder / "results/work/locks", ignore_errors=True)
        asker = asked(spec, "b.log")
        wait_for(locks.exists)
        asker.send_signal(number)
        assert asker.wait() == status
        wait_for(lambda: all(each.status() == psutil.STATUS_ZOMBIE for each in server.children()))
    assert list(folder.folder.rglob("*.resume")), "the first signal let it save its state"
    endings[0]()
    assert not server.is_running()
