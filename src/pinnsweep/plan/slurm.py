"""Snakemake's Slurm executor, mended where version 2.8 would refuse a job, mix jobs up or wait for ever."""

import asyncio
import re
import shlex
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from snakemake.iocontainers import ResourceList
from snakemake_executor_plugin_slurm import Executor
from snakemake_executor_plugin_slurm.job_status_query import query_job_status

from pinnsweep.config.schema import GPU_MODEL

FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}
"""Final states. squeue shows a job that is to be resumed as pending or suspended."""
AMOUNTS = ("runtime", "mem", "mem_mb", "mem_mib", "disk", "disk_mb", "disk_mib")
"""The resources of which a job may get more than it asked for."""


def arrays(requests: Sequence[dict[str, object]], most: int) -> list[list[int]]:
    """Groups of indices, in each of which all requests are alike."""
    groups: list[list[int]] = []
    for i, request in enumerate(requests):
        for group in groups:
            if len(group) < most and all(_alike(request, requests[j]) for j in group):
                group.append(i)
                break
        else:
            groups.append([i])
    return groups


def _alike(one: dict[str, object], other: dict[str, object]) -> bool:
    """They differ only in the amounts, and in those by less than a factor of 2."""
    for name in (one.keys() | other.keys()) - {"mem", "disk"}:  # These two say as text what others say as numbers.
        a, b = one.get(name), other.get(name)
        if a != b and not (name in AMOUNTS and isinstance(a, int) and isinstance(b, int) and max(a, b) < 2 * min(a, b)):
            return False
    return True


def _change_resources(job: Any, **changes: object) -> None:
    """For this attempt. The scheduler keeps its own account of what the job holds."""
    job._resources = ResourceList(fromdict=dict(job.resources.items()) | changes)


class MendedExecutor(Executor):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._array_commands: dict[Any, str] = {}

    def run_jobs(self, jobs: list[Any]) -> None:
        """The plugin gives an array its first job's resources, and drops jobs while it waits for a fuller one."""
        by_rule = defaultdict(list)
        for job in jobs:
            self._array_commands.pop(job, None)
            model = str(job.resources.get("gpu_model"))
            if "-" in model and re.fullmatch(GPU_MODEL, model):
                # The plugin refuses the hyphen, but passes `gpu` on as it is.
                _change_resources(job, gpu_model=None, gpu=f"{model}:{job.resources.get('gpu', 1)}")
            if not job.is_group() and self.array_jobs & {"all", job.rule.name}:
                by_rule[job.rule.name].append(job)
            else:
                self._submit_job(job)
        for ready in by_rule.values():
            for indices in arrays([dict(job.resources.items()) for job in ready], self.max_array_size):
                self._submit_together([ready[i] for i in indices])

    def _submit_together(self, jobs: list[Any]) -> None:
        if len(jobs) == 1:
            self._submit_job(jobs[0])
            return
        amounts = [name for name in AMOUNTS if isinstance(jobs[0].resources.get(name), int)]
        _change_resources(jobs[0], **{name: max(job.resources.get(name) for job in jobs) for name in amounts})
        # The plugin would start each task as the first job, whose outputs each would then delete, await and touch.
        cases = "".join(f"{task}) {self.format_job_exec(job)} ;;\n" for task, job in enumerate(jobs, 1))
        script = Path(self.tmpdir, f"array-{jobs[0].jobid}-{jobs[0].attempt}.sh")
        script.write_text(f'case "$SLURM_ARRAY_TASK_ID" in\n{cases}esac\n', encoding="utf-8")
        self._array_commands |= dict.fromkeys(jobs, f"exec sh {shlex.quote(str(script))}")
        self._submit_array_jobs(jobs)

    def format_job_exec(self, job: Any) -> str:
        return self._array_commands.get(job) or super().format_job_exec(job)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        """The plugin takes a job for running if it was preempted for good, cancelled by a user, or forgotten.

        With sacct, it also gives all tasks of an array the state of the last.
        """
        tasks = [each for each in active_jobs if "_" in each.external_jobid]
        others = [each for each in active_jobs if "_" not in each.external_jobid]
        waiting = [each async for each in super().check_active_jobs(others)] + tasks
        states = await self._states() if waiting else None
        for each in waiting:
            state = "unknown" if states is None else states.get(each.external_jobid, "forgotten")
            if state in FAILED:
                log = each.aux["slurm_logfile"]
                log = log.parents[1] / log.name if "_" in each.external_jobid else log
                self.report_job_error(each, f"Slurm job {each.external_jobid} ended as {state}. ", aux_logs=[str(log)])
            elif state in ("COMPLETED", "forgotten"):
                self.report_job_success(each)  # If its outputs are missing, Snakemake fails it.
            else:
                yield each

    async def _states(self) -> dict[str, str] | None:
        command = ["squeue", "--all", "--array", "--states=all", "--noheader", "--format=%i|%T", "-n", self.run_uuid]
        if self._submitted_job_clusters:
            command.append("--clusters=all")
        async with self.status_rate_limiter:
            return (await query_job_status(shlex.join(command), self.logger))[0]

    async def sleep(self) -> None:
        """The plugin would sleep through Ctrl-C, for up to three minutes."""
        until = time.monotonic() + self.next_seconds_between_status_checks
        while self.wait and time.monotonic() < until:
            await asyncio.sleep(0.1)

    def cancel(self) -> None:
        """The plugin would miss the jobs that it is submitting or checking just then."""
        self._job_submission_executor.shutdown(cancel_futures=True)
        self.wait = False
        self.wait_thread.join()
        super().cancel()
