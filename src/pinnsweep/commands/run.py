"""Runs the workflow in this process, with a progress bar in place of Snakemake's talk."""

import io
import os
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path

import psutil
from snakemake import cli
from snakemake_interface_common.exceptions import ApiError, WorkflowError

from pinnsweep.commands.terminal import Terminal
from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.errors import InputError, under
from pinnsweep.files import workflow_folder
from pinnsweep.jobs.launch import QUIET
from pinnsweep.plan.snakemake import LAUNCHER
from pinnsweep.store import STORE


def run(arguments: Sequence[str]) -> int:
    """The exit status: 1 if a job failed, and 130 after Ctrl-C. Bad input raises."""
    parser, options = _parsed(arguments)
    for path in options.configfile or ():
        with under(str(path)):
            read_yaml(Path(path))  # Snakemake reads it first, and would not say where it is wrong.
    if not options.verbose:
        os.environ[QUIET] = "1"
    terminal, succeeded = Terminal(options), False
    with terminal.listening(), _passing_on_ctrl_c(terminal):
        try:
            succeeded = cli.args_to_api(options, parser)
        except (cli.CliException, ApiError, WorkflowError) as error:
            raise InputError(str(error)) from None
        except SystemExit as refusal:
            if isinstance(refusal.code, str):
                raise InputError(refusal.code.removeprefix("pinnsweep: ")) from None
            raise
    return terminal.close(succeeded)


def _parsed(arguments: Sequence[str]) -> tuple[ArgumentParser, Namespace]:
    shipped = workflow_folder()
    if not cli.get_profile_dir("slurm"):  # The user has no profile of that name.
        arguments = [
            word.replace("slurm", str(shipped / "workflow/profiles/slurm"))
            if word == "--profile=slurm" or (before, word) == ("--profile", "slurm")
            else word
            for before, word in zip(["", *arguments], arguments)
        ]
    with redirect_stderr(io.StringIO()) as said:
        try:
            # A Snakefile in this folder may be another workflow's. A later -s overrides this one.
            parser, options = cli.parse_args([f"--snakefile={shipped / 'Snakefile'}", *arguments])
        except SystemExit as end:
            if not end.code:
                raise
            raise InputError(said.getvalue().splitlines()[-1].split("rror: ", 1)[-1]) from None
        except (cli.CliException, WorkflowError, ValueError) as error:
            raise InputError(str(error)) from None
    if configs := [word for word in options.targets if _is_config(Path(word))]:
        options.targets = [word for word in options.targets if word not in configs]
        options.configfile = [*map(Path, configs), *(options.configfile or ())]
    if options.cores is None and options.jobs is None and options.executor in (None, "local"):
        options.cores = cli.parse_cores("all")
    return parser, options


def _is_config(path: Path) -> bool:
    """Else it is one of Snakemake's targets: a rule, or a result."""
    return not path.is_relative_to(STORE.root) and (path.suffix in (".yaml", ".yml", ".json") or path.is_file())


@contextmanager
def _passing_on_ctrl_c(terminal: Terminal) -> Iterator[None]:
    """Snakemake waits for its local jobs, and only a terminal would signal them too."""

    def interrupt(*_: object) -> None:
        terminal.interrupted = True
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(Path(word).parent == LAUNCHER.parent for word in child.cmdline()):
                    child.send_signal(signal.SIGINT)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, before)
