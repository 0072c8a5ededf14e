"""After any edit, the results are a fresh run's. The planner and the jobs run in this process, without Snakemake."""

import copy
import os
import random
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from helpers import DECAY
from in_process import Folder, planned

from pinnsweep import store
from pinnsweep.cli import main
from pinnsweep.config.load import validated
from pinnsweep.errors import InputError
from pinnsweep.plan import facts, inspection
from pinnsweep.plan.grid import checked_grids
from pinnsweep.plan.planner import Planner
from pinnsweep.store import STORE, code
from pinnsweep.store.specs import read_spec

QUICK = {"optimizers": {"quick": [{"method": "adam", "steps": 50, "lr": 0.01}], "newton": {"method": "lm", "steps": 6}}}
STUDY = {"problem": "p", "width": 2, "depth": 1, "seeds": 2, "optimizer": "newton", "sampler": "grid", "points": 16}
STUDY |= {"fit_effort": 0}


def config_of(problem=DECAY, **study):
    return copy.deepcopy(QUICK | {"problems": {"p": problem}, "studies": {"s": STUDY | study}})


def write_data(path, factor=1.0, rows=41):
    path.write_text("t,y\n" + "".join(f"{t},{factor * np.exp(-t)}\n" for t in np.linspace(0, 2, rows)))
    return DECAY | {"exact": {}, "reference": {"file": str(path)}}


def test_each_edit_trains_exactly_what_it_touches(folder):
    def base():
        config = config_of(problem=DECAY, width=[2, 3], optimizer=["quick", "newton"])
        config["problems"]["growth"] = DECAY | {"equations": ["y' = y"], "exact": "exp(t)"}
        config["studies"]["s"]["problem"] = ["p", "growth"]
        return config

    def trained_by(config, study="s"):
        before = folder.checkpoints()
        count, runs = folder.tables(config), folder.table(study)
        assert before.items() <= folder.checkpoints().items(), "a finished network was trained again"
        new = runs[[folder.folder / path not in before for path in runs["checkpoint"]]]
        assert len(new) == count
        return new

    config = base()
    assert len(trained_by(config)) == 16
    first = folder.untimed("s")
    reordered = {key: dict(reversed(value.items())) for key, value in reversed(config.items())}
    reordered["studies"]["s"] = dict(reversed(config["studies"]["s"].items())) | {"seeds": [0, 1.0]}
    assert trained_by(reordered).empty and not folder.ran

    config["studies"]["s"]["tolerance"] = 10
    assert trained_by(config).empty and (folder.table("s", "sizes")["smallest_width"] == 2).all()
    assert trained_by(config | {"studies": {"a new name": config["studies"]["s"]}}, "a new name").empty
    config["studies"]["s"]["width"] = [2, 3, 4]
    assert trained_by(config)["width"].tolist() == [4] * 8
    config["studies"]["s"]["seeds"] = 3
    assert trained_by(config)["seed"].tolist() == [2] * 12
    config["optimizers"]["quick"][0]["lr"] = 0.02
    assert trained_by(config)["optimizer"].tolist() == ["quick"] * 18
    config["problems"]["p"] |= {"equations": ["y' = -2*y"], "exact": "exp(-2*t)"}
    assert trained_by(config)["problem"].tolist() == ["p"] * 18
    assert trained_by(base()).empty and folder.untimed("s") == first


def test_lost_and_damaged_files_are_remade_however_the_seeds_were_packed(folder, caplog):
    config = config_of(width=[2, 3])
    folder.tables(config)
    first, (lost, damaged, *_) = folder.untimed("s"), sorted(folder.checkpoints())
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:100])
    before = folder.checkpoints()
    folder.tables(config)
    assert {path for path, _ in folder.checkpoints().items() - before.items()} == {lost, damaged}
    assert "training it again" in caplog.text and folder.untimed("s") == first

    # Damaged before it was measured, it gives an error and no table, and then a retrain.
    shutil.rmtree("results/measurements")
    damaged.write_bytes(b"")
    with pytest.raises(InputError, match="Run again, and it will be made anew"):
        folder.tables(config)
    assert not STORE.summary("s").exists()
    assert folder.tables(config) == 1 and folder.untimed("s") == first


def test_an_edited_data_file_reruns_what_depends_on_it(folder):
    config = config_of(write_data(folder.folder / "my data.csv"), width=4, seeds=1, optimizer="lm")
    config["studies"]["moved"] = config["studies"]["s"] | {"train_on": {"t": [1, 2]}}
    assert folder.tables(config) == 2 and folder.table("s")["rel_l2"].item() < 1e-4
    write_data(folder.folder / "my data.csv", 1.1)
    # Only the moved face takes values from the file, so only that network is trained again.
    assert folder.tables(config) == 1 and folder.table("moved")["rel_l2"].item() < 1e-4
    assert folder.table("s")["rel_l2"].item() == pytest.approx(0.1 / 1.1, abs=1e-4)

    config["problems"]["p"]["reference"]["error"] = 0.01
    assert folder.tables(config) == 0 and folder.table("moved")["reference_error"].item() > 1e-3
    config["problems"]["p"]["reference"]["file"] = shutil.move("my data.csv", "renamed.csv")
    assert folder.tables(config) == 0 and "points of renamed.csv" in STORE.summary("s").read_text()


def test_a_data_file_is_read_and_hashed_once_for_all_studies(folder, monkeypatch):
    calls = []
    for module, name in ((inspection, "parse_problem"), (facts, "file_digest")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda each, real=real, name=name: calls.append(name) or real(each))
    config = config_of(write_data(folder.folder / "data.csv"))
    config["studies"] = {f"s{end}": STUDY | {"train_on": {"t": [0, end]}, "seeds": 1} for end in (1, 1.5, 2)}
    folder.tables(config)
    assert calls == ["file_digest", "parse_problem"] and "reference" not in folder.rules()
    folder.tables(config)
    assert calls[2:] == ["file_digest"] and not folder.ran


def test_requests_grow_with_a_data_file(folder):
    def requests(rows):
        config = validated(config_of(write_data(folder.folder / "data.csv"), train_on={"t": [1, 2]}, seeds=200))
        grids = checked_grids(config, None)
        (cell,) = grids["s"].cells
        assert cell.facts.data_points == 41
        grids["s"].cells = [replace(cell, facts=replace(cell.facts, data_points=rows))]
        planner = Planner(config, grids, True, 1)
        jobs = planner.references("s")[0], min(planner.schedule.training.values()), planner.tables_job("s").markers[0]
        return [read_spec(STORE.spec(path.stem)).resources for path in jobs]

    for small, large in zip(requests(41), requests(5_000_000)):
        assert large.mem_mb - small.mem_mb == pytest.approx(1000, abs=2) and large.runtime > small.runtime


DEFINED = DECAY | {"constants": {"k": 2}, "definitions": {"d": "k*y"}}


@pytest.mark.parametrize(
    ("edit", "expression", "factor"),
    [
        ({"constants": {"k": 3}}, "d", 3),
        ({"constants": {"c": 5}, "definitions": {"d": "c*y"}}, "d*c", 25),
        ({"definitions": {"d": "k*k*y", "e": "d + y"}}, "e", 5),
        ({"domain": {"t": [0, 3]}}, "d", 2),
    ],
)
def test_a_reused_checkpoint_holds_the_edited_problem(folder, capsys, edit, expression, factor):
    def pruned(*arguments):
        assert main(["prune", *arguments]) == 0
        return {folder.folder / line for line in capsys.readouterr().out.splitlines()[:-1]}

    folder.tables(config_of(DEFINED, train_on={"t": [0, 1]}))
    before, config = folder.checkpoints(), config_of(DEFINED | edit, train_on={"t": [0, 1]})
    folder.write(config)
    assert not pruned(), "these are the only copies of its networks"
    assert folder.tables(config) == 0 and before.items() <= folder.checkpoints().items()
    assert pruned("--remove") == set(before)
    for model in folder.models():
        assert model.evaluate(expression, t=0.5) == pytest.approx(factor * model.evaluate("y", t=0.5))
        assert model.problem.domain.window == (tuple((DEFINED | edit)["domain"]["t"]),)
    assert folder.tables(config) == 0 and not folder.ran


def test_problems_that_share_a_solution_or_a_loss_keep_their_own(folder):
    # All have one solution, and `twin` has the loss of `p` too.
    others = {
        "twin": DEFINED | {"constants": {"k": 7}, "quantities": {"total": "d"}},
        "forced": DEFINED | {"equations": ["y' = -exp(-t)"]},
    }
    config = config_of(DEFINED)
    config["problems"] |= others
    config["studies"] |= {name: STUDY | {"problem": name} for name in others}
    assert folder.tables(config) == 4
    model = folder.models("twin")[0]
    assert model.evaluate("d", t=0) == pytest.approx(7, rel=1e-2)
    for name in config["studies"]:
        alone = Folder(folder.folder.with_name(name))
        alone.tables(config | {"studies": {name: config["studies"][name]}})
        assert alone.results(name) == folder.results(name)


def test_problems_that_differ_only_on_a_moved_face_are_trained_apart(folder):
    # On the whole domain the ansatz meets the condition, so the losses and the references are the same.
    free = DECAY | {"ansatz": "1 + t*N", "conditions": []}
    config = config_of(free, train_on={"t": [1, 2]})
    config["problems"]["q"] = free | {"conditions": ["3*y(0) = 3"]}
    config["studies"]["t"] = config["studies"]["s"] | {"problem": "q"}
    assert len({grid.cells[0].reference for grid in planned(config).grids.values()}) == 1
    assert folder.tables(config) == 4
    alone = Folder(folder.folder.with_name("alone"))
    alone.tables(config | {"studies": {"t": config["studies"]["t"]}})
    assert alone.results("t") == folder.results("t")


def test_a_quantity_is_only_measured(folder):
    folder.tables(config_of(DECAY | {"exact": {}, "quantities": {"a": "y", "b": "y^2"}}))
    before = folder.checkpoints()
    for quantities in ({"b": "y^2", "a": "y"}, {"c": "y"}, {"c": "2*y", "end": "y(2)"}):
        folder.tables(config_of(DECAY | {"exact": {}, "quantities": quantities}))
        assert folder.rules() == {"measure", "tables"} and folder.checkpoints() == before
        assert folder.table("s", "quantities")["quantity"].unique().tolist() == list(quantities)


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("problem/calculus.py", {"reference", "measure", "tables"}),
        ("engine/kernel/passes.py", {"reference", "measure", "tables"}),
        ("reference/odes/solver.py", {"reference", "measure", "tables"}),
        ("measure/curves.py", {"measure", "tables"}),
        ("verdict/sentences.py", {"tables"}),
        ("figures/style.py", set()),
    ],
)
def test_results_follow_the_code_that_makes_them(folder, monkeypatch, file, rules):
    config = config_of(seeds=1)
    folder.tables(config)
    drawn = planned(config).figure_jobs
    text = code._text
    monkeypatch.setattr(code, "_text", lambda path: text(path) + "#" if path == code.PACKAGE / file else text(path))
    monkeypatch.setattr(store, "code_digest", code.code_digest.__wrapped__)
    folder.tables(config)
    assert folder.rules() == rules and (rules or planned(config).figure_jobs != drawn)


@pytest.mark.parametrize("width", [2, "auto"])
def test_forced_training_gives_the_same_bits(folder, width):
    config = config_of(width=width, max_width=3, tolerance=0.1)
    count = folder.tables(config)
    results, before = folder.results("s"), folder.checkpoints()
    assert folder.tables(config, forced={"train"}) == count and folder.results("s") == results
    assert not before.items() & folder.checkpoints().items()
    assert folder.tables(config, forced={"measure"}) == 0 and folder.rules() >= {"measure", "tables"}


def test_outputs_are_judged_by_content_and_moved_aside_whole(folder):
    config, study = config_of(), STORE.studies / "s"
    folder.tables(config)
    (study / "notes.txt").write_text("mine")
    (STORE.studies / "drafts").mkdir()
    for path in study.iterdir():
        os.utime(path, (0, 0))
    assert folder.tables(config) == 0 and not folder.ran

    for path in (STORE.table("s", "sizes"), STORE.recommended("s", "older")):
        path.write_text("restored")
        folder.tables(config)
        (kept,) = STORE.root.glob(f"outdated/*/studies/s/{path.name}")
        assert folder.rules() == {"tables"} and kept.read_text() == "restored" and (study / "notes.txt").exists()
    folder.tables(config | {"studies": {"t": STUDY}})
    assert sorted(path.name for path in STORE.studies.iterdir()) == ["drafts", "t"]
    assert len(list(STORE.root.glob("outdated/*/studies/s/notes.txt"))) == 1


def edited(config, choose):
    config = copy.deepcopy(config)
    name, problem = choose(list(config["studies"])), config["problems"][choose(["p", "q"])]
    other = choose([each for each in "abcd" if each not in config["studies"]] or [name])
    studies, study = config["studies"], config["studies"][name]
    edits = [
        lambda: study.update(width=choose([2, [1, 3], "auto", "auto"])),
        lambda: study.update(fit_effort=choose([0, 0.02])),
        lambda: study.update(seeds=choose([1, 2, [5]])),
        lambda: study.update(tolerance=choose([0.3, 1e-2, 1e-4])),
        lambda: study.update(train_on=choose([{}, {"t": [0, 1]}, {"t": [1, 2]}]), epsilons=choose([0.1, 1e-3])),
        lambda: study.update(problem=choose(["p", "q", ["p", "q"], ["q", "p"]])),
        lambda: problem["constants"].update({choose(["k", "rate"]): choose([1, 2])}),
        lambda: problem.update(quantities=choose([{}, {"a": "d"}, {"b": "y", "a": "d"}, {"a": "d", "b": "y"}])),
        lambda: problem.update(domain={"t": [0, choose([2, 3])]}),
        lambda: config["optimizers"]["newton"].update(steps=choose([5, 20])),
        lambda: studies.update({other: studies.pop(name)}),
        lambda: studies.update({other: dict(study)}),
        lambda: len(studies) > 1 and studies.pop(name),
    ]
    choose(edits)()
    return config


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_random_edits_and_targets_end_in_a_fresh_runs_results(folder, tmp_path, seed):
    draw = random.Random(seed)
    problem = DEFINED | {"constants": {"k": 2, "rate": 1}, "equations": ["y' = -rate*y"], "exact": "exp(-rate*t)"}
    config = config_of(problem)
    config["problems"]["q"] = copy.deepcopy(problem)
    config["studies"] = {
        "a": STUDY | {"max_width": 3, "fit_effort": 0.02},
        "b": STUDY | {"width": "auto", "max_width": 3, "problem": "q"},
    }
    history, backups = [config], []
    for step in range(20):
        config = draw.choice(history) if draw.random() < 0.2 else edited(config, draw.choice)
        history.append(config)
        if backups and draw.random() < 0.25:
            if draw.random() < 0.5:
                shutil.rmtree("results")
            copier = draw.choice([shutil.copy, shutil.copy2])  # With new times, or the old ones.
            shutil.copytree(draw.choice(backups), "results", copy_function=copier, dirs_exist_ok=True)
        target = draw.choice(list(config["studies"]))
        folder.tables(config, target)
        backups.append(shutil.copytree("results", tmp_path / f"backup-{step}", ignore=shutil.ignore_patterns("out*")))
        standing = STORE.stored_studies()
        assert target in standing and set(standing) <= set(config["studies"])
        fresh = Folder(tmp_path / f"fresh-{step}")
        fresh.tables(config, *standing)
        assert [folder.results(study) for study in standing] == [fresh.results(study) for study in standing], step


def test_names_too_long_for_a_file_are_refused():
    with pytest.raises(InputError, match=r"studies: '𠀀+.*' is too long to name a file: 320 bytes"):
        validated({"studies": {"𠀀" * 80: {"problem": "poisson"}}})
    problems = {"problems": {"热" * 80: DECAY}}
    assert validated(problems | {"studies": {"s": {"problem": "热" * 80}}})
    with pytest.raises(InputError, match=r"problems: '热+.*' is too long"):
        validated(problems | {"studies": {"s": {"problem": ["热" * 80, "poisson"]}}})


def test_too_many_seeds_are_refused_before_they_are_listed():
    started = time.process_time()
    with pytest.raises(InputError, match=r"^studies\.s10: with it the config has at least 1,100,000 networks"):
        validated({"studies": {f"s{i}": {"problem": "poisson", "seeds": 100_000} for i in range(1000)}})
    assert time.process_time() - started < 0.5
