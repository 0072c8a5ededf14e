from collections import Counter
from types import SimpleNamespace

import pytest
from helpers import DECAY, ROOT

from pinnsweep.config.load import load_config, validated
from pinnsweep.files import read_json
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.plan.snakemake import job_resources
from pinnsweep.store import STORE


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scheduled(config, slots):
    return Planner(config, checked_grids(config, STORE, cluster=True), cluster=True, slots=slots).schedule


def test_the_papers_networks_are_packed_into_jobs_of_minutes():
    schedule = scheduled(load_config(ROOT / "examples/generalization.yaml"), slots=200)
    specs = [read_json(STORE.spec(marker.stem)) for marker in set(schedule.training.values())]
    assert len(schedule.training) > 3500 and len(specs) < 200
    assert max(spec["seconds"] for spec in specs) < 300 and max(spec["resources"]["mem_mb"] for spec in specs) < 1000
    assert max(Counter(block["key"] for spec in specs for block in spec["blocks"]).values()) > 20


def test_a_gpu_block_is_split_to_fit_and_resources_grow_on_retry():
    study = {"problem": "burgers", "width": 90, "optimizer": "adam", "seeds": 100, "device": "cuda"}
    config = validated({"studies": {"s": study}, "resources": {"gpu_memory_gb": 1, "account": "lab"}})
    job = next(iter(scheduled(config, slots=1).training.values())).stem
    (block,) = read_json(STORE.spec(job))["blocks"]
    assert 0.8e9 < block["stack"] * block["bytes"] <= 1e9 and len(block["seeds"]) % block["stack"] == 0
    first, second = (
        {name: value(SimpleNamespace(job=job), attempt) for name, value in job_resources().items()}
        for attempt in (1, 2)
    )
    assert second == first | {"runtime": 2 * first["runtime"], "mem_mb": 2 * first["mem_mb"]}
    assert (first["gpu"], first["slurm_account"]) == (1, "lab")


def test_a_network_that_two_problems_share_waits_for_neither_reference():
    problems = {"p": DECAY, "q": DECAY | {"exact": {}}}
    config = validated({"problems": problems, "studies": {name: {"problem": name, "width": 4} for name in problems}})
    (marker,) = set(scheduled(config, slots=1).training.values())
    assert read_json(STORE.spec(marker.stem))["needs"] == []
