"""A local run's jobs as forks of one process, which spares each of them its seconds of imports.

Snakemake runs `forks.py ask NAME RULE SPEC LOG`, which stands in for the fork and passes on signals and status.
"""

import gc
import multiprocessing
import os
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Client, Connection, wait
from pathlib import Path

LATER_IMPORTS = {
    "train": ("pinnsweep.optimizers.levenberg_marquardt", "pinnsweep.optimizers.quasi_newton", "scipy.stats"),
    "figures": ("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"),
}
"""By rule, the slow ones that most of its jobs come to."""


def ask(name: str, *job: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with Client("\0" + name, "AF_UNIX") as fork:
        fork.send((job, dict(os.environ), Path.cwd()))
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda received, _: fork.send(received))
        with suppress(EOFError, ConnectionError):
            return fork.recv()
    return 128 + signal.SIGKILL


def serve(number: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path.append(str(Path(__file__).parents[2]))
    from pinnsweep.jobs.launch import THREAD_VARIABLES

    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    gc.disable()
    listener = socket.socket(fileno=int(number))
    while sys.stdin.fileno() not in wait([listener, sys.stdin.fileno()]):
        with listener.accept()[0] as peer, suppress(EOFError, ConnectionError):
            if struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1] != os.geteuid():
                continue  # Any user can reach the socket.
            with Connection(peer.detach()) as asker:
                job, environment, folder = asker.recv()
                with suppress(Exception):  # The fork meets it again, and logs it.
                    for module in (f"pinnsweep.jobs.{job[0]}", *LATER_IMPORTS.get(job[0], ())):
                        import_module(module)
                gc.freeze()
                arguments = listener, asker, job, environment, folder
                multiprocessing.get_context("fork").Process(target=_run, args=arguments).start()
    return 0


def _run(listener: socket.socket, asker: Connection, job: list[str], environment: dict[str, str], folder: Path) -> None:
    from pinnsweep.jobs.launch import main

    listener.close()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    gc.enable()
    threading.Thread(target=_take_signals, args=[asker], daemon=True).start()
    try:
        asker.send(main(*job))
    except SystemExit as stop:
        asker.send(stop.code)


def _take_signals(asker: Connection) -> None:
    with suppress(EOFError, ConnectionError):
        while True:
            os.kill(os.getpid(), asker.recv())
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit({"ask": ask, "serve": serve}[sys.argv[1]](*sys.argv[2:]))  # type: ignore[operator]
