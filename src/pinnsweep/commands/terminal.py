"""What `pinnsweep run` shows, from the records that Snakemake logs. Its own log file keeps them all."""

import logging
import re
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any

from snakemake.logging import get_event, logger
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from pinnsweep.errors import InputError
from pinnsweep.plan.bar import progress_bar
from pinnsweep.plan.failures import cause_in, warnings_in
from pinnsweep.plan.snakemake import Plan
from pinnsweep.store import STORE

PLUGIN_CHATTER = re.compile("[Gg]uess|No account was given|does not allow for multiple|preemption|work reliably")
"""Warnings of the Slurm plugin that ask nothing of the user."""


class Terminal:
    """It takes over once jobs are to run. A dry run, --lint, --unlock and their like keep Snakemake's output."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.folder = options, Path(options.directory or "")
        self.interrupted = self._running = self._job_failed = False
        self._plan: Plan | None = None
        self._stack = ExitStack()
        self._logs: dict[int, list[str]] = {}
        self._said: set[str] = set()
        self._errors: list[str] = []
        """Snakemake's own. They are shown only if no job's failure explains the end."""

    @contextmanager
    def listening(self) -> Iterator[None]:
        # Snakemake sets up its handlers later, and drops any others. It keeps the filters.
        logger.addFilter(self._hear)
        with self._stack:
            self._stack.callback(logger.removeFilter, self._hear)
            yield

    def _is_left_to_snakemake(self, record: logging.LogRecord) -> bool:
        if self.options.verbose:
            return True
        return not (self._running or get_event(record) == LogEvent.ERROR or "shared filesystem" in str(record.msg))

    def _hear(self, record: Any) -> bool:
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self._is_left_to_snakemake)
        event = get_event(record)
        if event == LogEvent.WORKFLOW_STARTED:
            self._running = not self.options.dryrun
        elif event == LogEvent.ERROR:
            self._errors.append(record.getMessage())
        elif self._running and not self.interrupted:
            self._follow(event, record)
        return True

    def _follow(self, event: LogEvent | None, record: Any) -> None:
        if hasattr(record, "plan"):
            self._plan = record.plan
            show = self._stack.enter_context(progress_bar("pinnsweep"))
            self._stack.enter_context(record.plan.progress.watched(show))
        elif event == LogEvent.JOB_INFO:
            self._logs[record.jobid] = record.log
        elif event == LogEvent.JOB_FINISHED:
            for log in self._logs.pop(record.job_id, ()):
                for warning in warnings_in(Path(log)):
                    self._say(warning)
        elif event == LogEvent.JOB_ERROR:
            self._job_failed = True
            self._say_failure(record)
        elif record.levelno >= logging.ERROR:
            self._errors.append(record.getMessage())
        elif record.levelno == logging.WARNING and not PLUGIN_CHATTER.search(record.getMessage()):
            self._say(record.getMessage().strip().removeprefix("pinnsweep: "))

    def _say_failure(self, record: Any) -> None:
        """A cluster's executor adds a message and, if it could submit the job, a log."""
        logs = [path for path in map(Path, record.log) if path.exists()]
        from_cluster = re.split("sbatch call:|For further error|Detailed failure", record.rule_msg or "")[0].strip()
        if from_cluster and len(record.log) == 1:
            self._say(f"a {record.rule_name} job was not submitted: {from_cluster}")
        else:
            cause = cause_in(Path(record.log[0]), from_cluster) if record.log else from_cluster
            self._say(f"a {record.rule_name} job failed: {cause}", *(f"  log: {self.folder / log}" for log in logs))

    def _say(self, message: str, *details: str) -> None:
        """Once: the jobs of a study tend to fail alike."""
        if message not in self._said:
            self._said.add(message)
            tqdm.write("\n".join([f"pinnsweep: {message}", *details, ""]), file=sys.stderr, end="")

    def close(self, succeeded: bool) -> int:
        """Says how the run ended, and returns its exit status."""
        if self.interrupted:
            self._say("stopped; the same command continues from here")
            return 130
        errors = "\n".join(each.strip().removeprefix("pinnsweep: ") for each in dict.fromkeys(self._errors))
        if not succeeded and not (self._plan and self._plan.workflow.scheduler):
            if errors:
                raise InputError(errors)
            return 1
        if self._plan and (succeeded or self.options.keep_going):
            self._print_verdicts(self._plan)
        if not succeeded and not self._job_failed:
            self._say(errors)
        return 0 if succeeded else 1

    def _print_verdicts(self, plan: Plan) -> None:
        with chdir(self.folder):
            verdicts, reported = plan.verdicts(), STORE.report.exists()
        for study, sentences in verdicts.items():
            if sys.stdout.isatty():
                width = min(120, shutil.get_terminal_size().columns)
                wrapper = textwrap.TextWrapper(width, initial_indent="  ", subsequent_indent="    ")
                print(study, *map(wrapper.fill, sentences), "", sep="\n")
            else:
                print(f"{study}: {' '.join(sentences)}")
        if reported:
            print(f"The report is {self.folder / STORE.report}")
