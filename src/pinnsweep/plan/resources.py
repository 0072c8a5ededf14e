"""The rules' resources."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from snakemake.resources import Resource

from pinnsweep.plan import cost
from pinnsweep.plan.grid import Grid
from pinnsweep.records.facts import Facts
from pinnsweep.store.specs import Request


def job_resources(request_of: Callable[[str], Request], defaults: Mapping[str, Resource]) -> dict[str, Callable]:
    """From the job's spec. Time and memory double with each retry.

    A rule's resource hides Snakemake's `defaults` even if it is None, so what the config leaves open is looked up here.
    """

    def resource(name: str) -> Callable:
        def value(wildcards: Any, input: Any, attempt: int, threads: int, rulename: str, async_run: Any) -> Any:
            request = request_of(wildcards.job)
            planned = getattr(request, name)
            if name in ("runtime", "mem_mb"):
                planned *= 2 ** (attempt - 1)
            if name == "runtime" and request.max_minutes:
                return min(planned, request.max_minutes)
            if planned is None and name in defaults and (request.gpu or name != "gpu_model"):
                job = {"input": input, "attempt": attempt, "threads": threads, "rulename": rulename}
                return defaults[name].evaluate(wildcards, async_run=async_run, **job).value
            return planned

        return value

    return {each.name: resource(each.name) for each in fields(Request) if each.name != "max_minutes"}


def study_resources(grids: Mapping[str, Grid]) -> dict[str, object]:
    """For the jobs that hold a whole study's results, and its references."""

    def for_data(estimate: Callable[[Facts], float], wildcards: Any) -> float:
        return sum(estimate(facts[0]) for facts in grids[wildcards.study].facts.values())

    return {
        "runtime": lambda wildcards: 30 + cost.minutes_to_request(for_data(cost.data_seconds, wildcards)),
        "mem_mb": lambda wildcards: 1000 + math.ceil(for_data(cost.data_bytes, wildcards) / 1e6),
        "gpu": 0,
    }
