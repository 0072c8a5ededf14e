"""What one node cannot show, with stand-ins for Slurm's commands."""

import asyncio
import logging
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from snakemake_executor_plugin_slurm import Executor

from pinnsweep.plan.slurm import MendedExecutor, arrays

AMOUNTS = {"runtime": st.integers(5, 90), "mem_mb": st.integers(500, 3000)}
REQUESTS = st.fixed_dictionaries(AMOUNTS | {"gpu": st.integers(0, 1)}, optional={"qos": st.sampled_from("ab")})


@given(st.lists(REQUESTS, max_size=60), st.integers(2, 9))
def test_an_array_holds_jobs_of_one_kind_and_of_like_size(requests, most):
    groups = arrays(requests, most)
    assert sorted(i for group in groups for i in group) == list(range(len(requests)))
    for group in ([requests[i] for i in group] for group in groups):
        assert len(group) <= most and len({(each["gpu"], each.get("qos")) for each in group}) == 1
        assert all(max(each[name] for each in group) < 2 * min(each[name] for each in group) for name in AMOUNTS)


def test_a_small_difference_does_not_split_an_array():
    assert arrays([{"runtime": 7, "mem_mb": 504}, {"runtime": 11, "mem_mb": 550}], 100) == [[0, 1]]


def outcome(kind, folder, job, sacct, squeue):
    """What one look makes of the job, on a cluster with accounting. `squeue` None: the controller is down."""
    answers = {"sacct": f"echo '{sacct}'", "squeue": f"echo '{squeue}'" if squeue is not None else "exit 1"}
    for name, text in (answers | {"scontrol": "", "which": ""}).items():
        (folder / name).write_text(f"#!/bin/sh\n{text}")
        (folder / name).chmod(0o755)
    executor, found = kind.__new__(kind), []
    settings = SimpleNamespace(status_command="sacct", status_attempts=1, keep_successful_logs=True)
    vars(executor).update(
        workflow=SimpleNamespace(executor_settings=settings),
        logger=logging.getLogger("test"),
        status_rate_limiter=nullcontext(),
        report_job_success=lambda *_: found.append("done"),
        report_job_error=lambda *_, **__: found.append("failed"),
        run_uuid="run",
        _status_query_cycle_rows=[],
        _submitted_job_clusters=set(),
        **dict.fromkeys(
            (f"_status_query_{name}" for name in ("calls", "total_seconds", "min_seconds", "max_seconds")), 0
        ),
        _next_seconds_between_status_checks=1,
        _preemption_warning=False,
    )

    async def look():
        info = SimpleNamespace(external_jobid=job, aux={"slurm_logfile": Path("logs/rule/job/7.log")})
        return ["waits" async for _ in executor.check_active_jobs([info])]

    (result,) = asyncio.run(look()) + found
    return result


@pytest.mark.parametrize(
    ("job", "sacct", "squeue", "plugin", "mended"),
    [
        ("7", "7|PREEMPTED", "7|PREEMPTED", "waits", "failed"),
        ("7", "7|PREEMPTED", "7|PENDING", "waits", "waits"),
        ("7", "7|CANCELLED by 1000", "7|CANCELLED", "waits", "failed"),
        ("7", "", "", "waits", "done"),
        ("7", "7|RUNNING", None, "waits", "waits"),
        ("7_1", "7|COMPLETED\n8|RUNNING", "7_1|RUNNING\n7_2|COMPLETED", "done", "waits"),
    ],
)
def test_jobs_that_the_plugin_misjudges(tmp_path, monkeypatch, job, sacct, squeue, plugin, mended):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [outcome(kind, tmp_path, job, sacct, squeue) for kind in (Executor, MendedExecutor)] == [plugin, mended]
