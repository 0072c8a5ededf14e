"""Each cause of a failed width, from the config to the verdict."""

import numpy as np
import pytest
from helpers import DECAY, ode

import pinnsweep
from pinnsweep.cli import main
from pinnsweep.config.load import validated
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec

WAVY = ode("u = sin(9*x)", span=(0, 2), exact="sin(9*x)")
OPTIMIZERS = {"few": {"method": "adam", "steps": 10}, "newton": {"method": "lm", "steps": 60}}


def config_of(problem, **study):
    keys = {"problem": "p", "depth": 1, "seeds": 2, "optimizer": "newton", "sampler": "grid", "points": 64}
    return {"problems": {"p": problem}, "optimizers": OPTIMIZERS, "studies": {"s": keys | study}}


def limits(folder):
    return folder.table("s", "sizes")[["fit_width", "limited_by"]].astype(object).fillna("").to_numpy().tolist()


def test_a_narrow_network_is_limited_by_its_size_whatever_trains_it(folder):
    folder.tables(config_of(WAVY, width=[1, 2], optimizer=["few", "newton"], fit_effort=0.5))
    fits, runs = folder.table("s", "fits"), folder.table("s")
    assert limits(folder) == [["", "size"]] * 2 and fits["width"].tolist() == [1, 2] and fits["starts"].iloc[-1] > 1
    assert 0.1 < fits["error"].iloc[-1] <= runs["error"].min() and len(runs) == len(folder.checkpoints()) == 8
    assert folder.verdict("s").count("The size is the limit") == 1 and "width 4 or more" in folder.verdict("s")

    folder.tables(config_of(WAVY, width=[1, 2], optimizer=["few", "newton"], fit_effort=0.005))
    assert limits(folder) == [["", ""]] * 2 and "a larger `fit_effort`" in folder.verdict("s")


def test_a_wide_network_after_a_few_steps_is_limited_by_its_training(folder, capsys):
    config = config_of(WAVY, width=[2, 200], optimizer="few")
    folder.tables(config)
    assert limits(folder) == [[200, "training"]] and "Try `optimizer: auto`" in folder.verdict("s")
    assert folder.table("s", "fits")["error"].iloc[-1] < 1e-3 and folder.table("s")["error"].min() > 0.5
    assert pinnsweep.load(STORE.recommended("s")).trust["error"] > 0.5

    (stored,) = STORE.stored_fits()
    written = stored.stat().st_mtime_ns
    config["studies"]["twin"] = config["studies"]["s"] | {"width": [200, 2], "share": 0.5}
    folder.tables(config)
    assert STORE.stored_fits() == [stored] and stored.stat().st_mtime_ns == written
    folder.tables(config, forced={"fit"})
    assert [spec.rule for spec in folder.ran].count("fit") == 1 and stored.stat().st_mtime_ns > written
    assert folder.untimed("twin")["fits.csv"] == folder.untimed("s")["fits.csv"]

    assert main(["prune", "--remove"]) == 0 and stored.exists()
    folder.tables(config_of(WAVY, width=[2, 200], optimizer="few", fit_effort=0))
    assert limits(folder) == [["", ""]] and folder.table("s", "fits").empty
    assert main(["prune", "--remove"]) == 0 and not stored.exists() and "files of fits: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "wrong", "stated", "optimizer", "limit", "cause"),
    [
        (200, lambda t: 0, {"error": 0.01}, "newton", "reference", "its own error is about"),
        (200, lambda t: 0.02 * np.sin(t), {}, "newton", "reference", "agree with the equations"),
        (200, lambda t: np.random.default_rng(0).normal(0, 0.01, len(t)), {}, "few", "reference", "too noisy"),
        (6, lambda t: 0, {}, "few", "reference", "too few points"),
        (200, lambda t: 0, {}, "few", "training", "can represent"),
    ],
)
def test_a_coarse_file_is_the_limit_and_a_fine_one_is_not(folder, rows, wrong, stated, optimizer, limit, cause):
    t = np.linspace(0, 2, rows)
    np.savetxt("y.csv", np.column_stack([t, np.exp(-t) + wrong(t)]), delimiter=",", header="t,y", comments="")
    problem = DECAY | {"exact": {}, "reference": {"file": "y.csv"} | stated}
    folder.tables(config_of(problem, width=4, optimizer=optimizer, fit_effort=0.3))
    assert limits(folder)[0][1] == limit and cause in folder.verdict("s")
    assert set(folder.table("s")["reference_kind"]) == {"data"}


def test_a_file_of_few_exact_points_still_shows_a_narrow_network_for_what_it_is(folder):
    x = np.linspace(0, 2, 41)
    np.savetxt("u.csv", np.column_stack([x, np.sin(9 * x)]), delimiter=",", header="x,u", comments="")
    folder.tables(config_of(WAVY | {"exact": {}, "reference": "u.csv"}, width=2, fit_effort=0.3))
    assert limits(folder) == [["", "size"]]


def test_a_width_must_represent_every_load_in_the_training_region(folder):
    problem = ode("u = sin(k*x)", span=(0, 2), exact="sin(k*x)", load={"k": [1, 9, 2]})
    folder.tables(config_of(problem, width=3, optimizer="few", train_on=[{"x": [0, 2]}, {"x": [0, 0.2]}]))
    assert limits(folder) == [["", "size"], [3, "training"]]


def test_long_fits_get_a_job_after_the_measuring_and_short_ones_none(folder):
    def rules(seeds):
        config = validated({"studies": {"s": {"problem": "burgers", "width": [10, 20], "seeds": seeds}}})
        markers = Planner(config, checked_grids(config, STORE), True, 200).tables_job("s").markers
        return {marker: read_spec(STORE.spec(marker.stem)) for marker in markers}

    assert {spec.rule for spec in rules(2).values()} == {"measure"}
    *measuring, fit = (jobs := rules(200)).keys()
    assert jobs[fit].rule == "fit" and set(measuring) < set(jobs[fit].needs)
    assert 60 * jobs[fit].resources.runtime > jobs[fit].seconds > 60
