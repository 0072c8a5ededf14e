from collections import Counter
from types import SimpleNamespace

import pytest
from helpers import ROOT

from pinnsweep.config import layout
from pinnsweep.config.load import load_config, validated
from pinnsweep.files import read_json
from pinnsweep.plan.planner import Planner
from pinnsweep.plan.progress import progress_line
from pinnsweep.plan.snakemake import job_resources


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_papers_networks_are_packed_into_jobs_of_minutes():
    schedule = Planner(load_config(ROOT / "examples/generalization.yaml"), cluster=True, slots=200).schedule
    specs = [read_json(layout.spec(marker.stem)) for marker in set(schedule.training.values())]
    assert len(schedule.training) > 3500 and len(specs) < 200
    assert max(spec["seconds"] for spec in specs) < 300 and max(spec["resources"]["mem_mb"] for spec in specs) < 1000
    assert max(Counter(block["key"] for spec in specs for block in spec["blocks"]).values()) > 20


def test_a_gpu_block_is_split_to_fit_and_resources_grow_on_retry():
    study = {"problem": "burgers", "width": 90, "optimizer": "adam", "seeds": 100, "device": "cuda"}
    config = validated({"studies": {"s": study}, "resources": {"gpu_memory_gb": 1, "account": "lab"}})
    job = next(iter(Planner(config, cluster=True, slots=1).schedule.training.values())).stem
    (block,) = read_json(layout.spec(job))["blocks"]
    assert 0.8e9 < block["stack"] * block["bytes"] <= 1e9 and len(block["seeds"]) % block["stack"] == 0
    first, second = (
        {name: value(SimpleNamespace(job=job), attempt) for name, value in job_resources().items()}
        for attempt in (1, 2)
    )
    assert second == first | {"runtime": 2 * first["runtime"], "mem_mb": 2 * first["mem_mb"]}
    assert (first["gpu"], first["slurm_account"]) == (1, "lab")


def test_the_time_left_weighs_networks_by_their_cost(tmp_path):
    (tmp_path / "cheap").touch()
    line = progress_line({tmp_path / "cheap": 1.0, tmp_path / "costly": 9.0}, elapsed=20)[1]
    assert line == "pinnsweep: 1 of 2 networks trained in 20 s, about 3 min left"
