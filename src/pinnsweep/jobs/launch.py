"""Runs one job: launch.py RULE SPEC LOG. Its module gets the spec and the job's key."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
QUIET = "PINNSWEEP_QUIET"
"""Set by `pinnsweep run`, which reads the logs and shows what matters."""


def main(rule: str, spec: str, log_path: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No traceback. A job with work to save sets its own handler.
    sys.path.append(str(Path(__file__).parents[2]))
    from pinnsweep.threads import allowed_threads, on_threads

    threads = allowed_threads()  # Snakemake sets the variables to the job's.
    # One thread for the libraries: with more, a sum's rounding would depend on the machine.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    from pinnsweep.errors import InputError
    from pinnsweep.store.specs import read_spec

    log = logging.getLogger("pinnsweep")
    log.setLevel(logging.INFO)
    terminal, file = logging.StreamHandler(), logging.FileHandler(log_path, "w", "utf-8")
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(logging.Formatter("pinnsweep: %(message)s"))
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers = [terminal, file]
    if os.environ.get(QUIET):
        log.handlers = [file]
        assert file.stream
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.stream.fileno(), stream.fileno())
    gc.set_threshold(100_000)  # Collecting during the imports costs a fifth of their time.
    try:
        with on_threads(threads):
            import_module(f"pinnsweep.jobs.{rule}").run(read_spec(Path(spec)), Path(spec).stem)
    except (InputError, OSError) as error:
        log.error("%s", str(error).replace("\n", "\n\t"))  # Compiled libraries may print more as the job exits.
        return 1
    except Exception as error:
        log.exception("the %s job failed: %r", rule, error)
        return 1
    gc.freeze()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
