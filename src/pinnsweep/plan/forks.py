"""Starts the process that forks a local run's jobs."""

import atexit
import secrets
import socket
import subprocess
import sys
from pathlib import Path

SERVER = Path(__file__).parents[1] / "jobs" / "forks.py"


def start() -> list[str]:
    """Returns the command of a job, up to its rule. The forking process ends with this one."""
    name, program = secrets.token_hex(16), [sys.executable, "-P", str(SERVER)]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("\0" + name)  # In Linux's abstract namespace, so no file is left behind.
        listener.listen(socket.SOMAXCONN)
        number = listener.fileno()
        process = subprocess.Popen([*program, "serve", str(number)], stdin=subprocess.PIPE, pass_fds=[number])
    atexit.register(process.communicate)
    return [*program, "ask", name]
