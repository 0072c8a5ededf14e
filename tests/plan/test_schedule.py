from collections import Counter
from types import SimpleNamespace

import pytest
from helpers import DECAY, ROOT
from snakemake.resources import Resources

from pinnsweep.config.load import load_config, validated
from pinnsweep.errors import InputError
from pinnsweep.files import read_json
from pinnsweep.plan import cost
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.plan.resources import job_resources
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scheduled(config, slots):
    return Planner(config, checked_grids(config, STORE, cluster=True), cluster=True, slots=slots).schedule


def resources_of(job, attempt=1, *defaults):
    given = Resources.parse(list(defaults), allow_expressions=True)
    functions = job_resources(lambda job: read_spec(STORE.spec(job)).resources, given)
    return {name: each(SimpleNamespace(job=job), [], attempt, 1, "train", None) for name, each in functions.items()}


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
    cell, stack = checked_grids(config, None, True)["s"].cells[0], block["stack"]
    fitting, too_many = (cost.device_bytes(cell.settings, cell.facts, seeds) for seeds in (stack, stack + 1))
    assert fitting <= 1e9 < too_many and len(block["seeds"]) % stack == 0
    first, second = resources_of(job, 1), resources_of(job, 2)
    assert second == first | {"runtime": 2 * first["runtime"], "mem_mb": 2 * first["mem_mb"]}
    assert (first["gpu"], first["slurm_account"]) == (1, "lab")


def test_snakemakes_defaults_fill_what_the_config_leaves_open():
    resources = {"gpu_partition": "big", "qos": "short", "gpu_qos": 7, "constraint": "[a|b]&c*2"}
    config = validated({"studies": {"s": {"problem": "burgers", "device": "cuda"}}, "resources": resources})
    schedule = scheduled(config, slots=1)
    defaults = "slurm_account=lab", "slurm_partition='a' if attempt < 2 else 'b'", "gpu_model=a100-80gb", "qos=long"
    names = "slurm_account", "slurm_partition", "gpu_model", "qos", "constraint"
    train, measure = (
        [resources_of(next(iter(jobs.values())).stem, 2, *defaults)[name] for name in names]
        for jobs in (schedule.training, schedule.measuring)
    )
    assert train == ["lab", "big", "a100-80gb", "7", "[a|b]&c*2"]
    assert measure == ["lab", "b", None, "short", "[a|b]&c*2"]


def test_jobs_are_packed_to_fit_a_time_limit_and_no_retry_exceeds_it():
    study = {"problem": "burgers", "width": 10, "seeds": 3000}
    config = validated({"studies": {"s": study}, "resources": {"job_minutes": 600, "max_minutes": 30}})
    jobs = {marker.stem for marker in scheduled(config, slots=1).training.values()}
    assert 2 * 60 < max(read_spec(STORE.spec(job)).seconds for job in jobs) < 30 * 60 / 4
    times = [[resources_of(job, attempt)["runtime"] for attempt in (1, 2, 3)] for job in jobs]
    assert all(first < 30 and second == min(30, 2 * first) and third <= 30 for first, second, third in times)
    assert any(30 in each for each in times)


@pytest.mark.parametrize("given", [{"gpu_model": "a100:2"}, {"constraint": "a b"}, {"max_minutes": "2:00:00"}])
def test_what_slurm_would_refuse_is_refused_at_once(given):
    with pytest.raises(InputError, match=f"resources.{next(iter(given))}: "):
        validated({"studies": {"s": {"problem": "poisson"}}, "resources": given})


def test_a_network_that_two_problems_share_waits_for_neither_reference():
    problems = {"p": DECAY, "q": DECAY | {"exact": {}}}
    config = validated({"problems": problems, "studies": {name: {"problem": name, "width": 4} for name in problems}})
    (marker,) = set(scheduled(config, slots=1).training.values())
    assert read_json(STORE.spec(marker.stem))["needs"] == []
