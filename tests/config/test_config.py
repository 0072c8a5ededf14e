import pytest
from helpers import DECAY, HEAT, ROOT, grid_of

from pinnsweep.cli import main
from pinnsweep.config.load import load_config, validated
from pinnsweep.errors import InputError
from pinnsweep.plan import devices

SWING = {
    "domain": {"t": [0, 10]},
    "fields": ["u"],
    "equations": ["u'' + sin(u) = 0"],
    "conditions": ["u(0) = 1", "u'(0) = 0"],
}
BAR = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_x^2/2 - u", "conditions": ["u(0) = 0"]}
HELD = BAR | {"energy": "u_x^2/2", "conditions": ["u(0) = 0", "u(1) = 1"]}
STUDY = "studies:\n  s:\n    problem: poisson\n"
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STUDY + "    widht: 3", "studies.s: unknown key 'widht'; did you mean 'width'?"),
        (STUDY + "    width: 3\n    width: 4", "studies.s.width: this key is given twice, on lines 4 and 5"),
        (STUDY + "    width: 0", "studies.s.width[0]: input should be greater than or equal to 1"),
        (STUDY + "    width: true", "studies.s.width[0]: a number is needed"),
        (STUDY + "    width: [2, 2]", "listed twice"),
        (STUDY + "    width:", "'width' has no value"),
        (STUDY + "    seeds: 1000000000", "studies.s.seeds: give a count from 1 to 100000"),
        (STUDY + f"    seeds: 100000\n    width: {list(range(1, 30))}", "the limits are 1,000,000"),
        (STUDY + "    tolerance: .nan", "studies.s.tolerance"),
        (STUDY + "    optimizer: adma", "studies.s.optimizer: unknown name 'adma'; did you mean 'adam'?"),
        (STUDY + "    activation: tahn", "did you mean 'tanh'?"),
        (STUDY + "    train_on: {x: [0, 4]}", "studies.s.train_on: x in [0, 4] is outside the domain"),
        (STUDY + "    train_on: {y: [0, 1]}", "unknown coordinate 'y'"),
        (STUDY + "    train_on: {x: [0, pi]}\n    sides: {x: upper}", "leaves no outside"),
        (STUDY + "    width: 300\n    optimizer: ssbroyden", "use `adam+lbfgs`"),
        (STUDY + "\twidth: 3", "line 4: not valid YAML"),
        (STUDY + "optimizers: {o: {method: lm, lr: 1}}", "lm has no `lr`"),
        (
            STUDY + "problems:\n  p:\n    conditions: [u(0, t) = 0]",
            "problems.p.conditions (line 6): YAML split 'u(0' at its comma",
        ),
        (STUDY + "resources: {account: 'a; rm x'}", "resources.account"),
        (STUDY.replace(" s:", " ../s:"), "cannot name a file"),
        ("", "it is empty"),
        ("- 1", "keys with values are needed"),
        (BOMB, "aliases written out"),
        ("a: &a [*a]", "nested more than 30"),
        ("a: " + "[" * 5000, "nested more than 30"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("#" * 300_000, "larger than 256 KiB"),
    ],
    ids=lambda text: text[-25:],
)
def test_bad_files_are_named_without_a_traceback(tmp_path, capsys, text, expected):
    (tmp_path / "c.yaml").write_text(text)
    assert main(["check", str(tmp_path / "c.yaml")]) == 1
    assert expected in capsys.readouterr().err


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (SWING | {"exact": "cos(t)"}, "problems.own.exact: it does not satisfy equations[0]"),
        (SWING | {"conditions": ["u(0) = 1"]}, "problems.own.conditions: too few. An ODE of order 2 needs 2"),
        (SWING | {"conditions": ["u(0) = 1", "u(0) = 1"]}, "too few"),
        (HEAT | {"exact": "2*exp(-kappa*pi^2*t)*sin(pi*x)"}, "does not satisfy conditions[0], 'u(x, 0) = sin(pi*x)'"),
        (HEAT | {"exact": "exp(-1.0001*kappa*pi^2*t)*sin(pi*x)"}, "does not satisfy equations[0]"),
        (
            HEAT | {"ansatz": "x*(1 - x)*(t*N1 + sin(pi*x))"},
            "problems.own.conditions[0]: the ansatz breaks this condition",
        ),
        (HEAT | {"ansatz": "N2"}, "N1 is never used"),
        (HEAT | {"conditions": ["u(0) = 0"]}, "problems.own.conditions[0]: u takes 2 argument(s), (x, t), not 1"),
        (HEAT | {"conditions": ["u = 0"]}, "needs an argument fixed"),
        (HEAT | {"equations": ["u_t - u_xx"]}, "has no '='"),
        (HEAT | {"equations": ["u_t = u_xx + sqrt(x - 0.5)"]}, "equations[0]: it has no finite value"),
        (HEAT | {"fields": ["u", "v"]}, "the field v appears nowhere"),
        (HEAT | {"constants": {"kappa": "2*k", "k": "kappa"}}, "in a circle"),
        (HEAT | {"constants": {"kappa": 1, "x": 2}}, "already a name"),
        (HEAT | {"constants": {"kappa": 1, "u_x": 2}}, "already means a derivative"),
        (HEAT | {"domain": {"x": [1, 0], "t": [0, 1]}}, "problems.own.domain.x: [1, 0] is empty"),
        (BAR | {"exact": "x - x^2"}, "Euler-Lagrange"),
        (BAR | {"exact": "2*x - x^2/2"}, "natural condition"),
        (BAR | {"energy": "(1 if x < 0.5 else 10)*u_x^2/2 - u_x", "exact": "x"}, "natural condition"),
        (
            HELD | {"energy": "(1 if x < 0.5 else 10)*u_x^2/2", "exact": "x"},
            "the continuity of the flux of u: off by 18 at x = 0.5",
        ),
        (HELD | {"boundary_energy": "-u(0.5)", "exact": "x + 7*min(x, 1 - x)"}, "natural condition for u at x = 0.5"),
        (DECAY | {"equations": "y'' = 0", "conditions": "y(0) = y(2) = 0", "exact": "min(t, 2 - t)"}, "y_t jumps"),
        (DECAY | {"equations": "y' = y^2", "exact": "1/(1 - t)"}, "a pole near t = 1"),
        (DECAY | {"conditions": "y(0) = 100001", "equations": "y' = 1e5 - y", "exact": "1e5 + 1.001*exp(-t)"}, "[0]"),
        (BAR | {"ansatz": "x*(1 - x)*N", "exact": "x - x^2/2"}, "does not satisfy the ansatz"),
        (HEAT | {"ansatz": "min(x, 1 - x)*t*N + sin(pi*x)"}, "ansatz: with it, u_x jumps at x = 0.5"),
        (BAR | {"energy": "u - u_x^2/2"}, "concave in u_x"),
        (SWING | {"conditions": ["u(0) = 1", "u(0) = 0"]}, "conditions[1]: it contradicts conditions[0]"),
        (SWING | {"load": {"K": [1, 2]}}, "load: K appears nowhere"),
        (SWING | {"equations": "du/dt = u"}, "write a derivative as"),
        (HEAT | {"conditions": "u(x, t=0) = 1"}, "by position"),
        (BAR | {"reference": "cracked_bar"}, "cracked_bar needs"),
        (BAR | {"reference": "ritz"}, "ritz cannot solve this problem: it needs"),
    ],
)
def test_bad_problems_are_refused_before_training(problem, expected):
    with pytest.raises(InputError) as refusal:
        grid_of(problem)
    assert expected in str(refusal.value)


def test_right_exact_solutions_pass():
    assert grid_of(BAR | {"exact": "x - x^2/2"}).cells
    assert grid_of(HELD | {"boundary_energy": "-u(0.5)", "exact": "x + min(x, 1 - x)/2"}).cells
    assert grid_of(DECAY | {"conditions": [], "ansatz": "1 + t*N"}).cells


def test_typed_forms_give_the_clean_files_networks(tmp_path):
    clean = STUDY + "    width: [4, 8]\n    optimizer: [adam+lbfgs, lm]\n    tolerance: 0.001\n    seeds: 3\n"
    typed = "\ufeff# Title\n---\n\n" + STUDY.replace("poisson", "Poisson")
    typed += "    width: 4, 8.0\n    optimizer: Adam + L-BFGS, LM\n    tolerance: '1e-3'\n    seeds: [0, 1, 2]  \n"
    (tmp_path / "clean.yaml").write_text(clean)
    (tmp_path / "typed.yaml").write_text(typed, newline="\r\n")
    assert load_config(tmp_path / "typed.yaml").model_dump() == load_config(tmp_path / "clean.yaml").model_dump()


def test_a_comma_in_a_call_does_not_split_a_list():
    study = {"problem": "p", "constants": {"kappa": "max(1, 2), 3"}}
    config = validated({"problems": {"p": HEAT}, "studies": {"s": study}})
    assert config.studies["s"].constants == {"kappa": ["max(1, 2)", "3"]}


def test_a_checkpoints_name_follows_what_determines_it():
    def key(problem=HEAT, **study):
        return grid_of(problem, **study).cells[0].key

    respelled = HEAT | {"constants": {"k": "1/10"}, "equations": ["u_t=u_xx*k*1.0"], "exact": {}}
    assert key() == key(respelled) == key(tolerance=1, seeds=9, derivatives=2) == key(train_on={"t": [0, 2.0]})
    changed = [{"width": 3}, {"points": 99}, {"scale": False}, {"precision": "float32"}, {"train_on": {"t": [0, 1]}}]
    keys = [key(), key(HEAT | {"constants": {"kappa": 0.2}}), *(key(**study) for study in changed)]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(("visible", "large"), [("", "cpu"), ("0,1", "cuda")])
def test_auto_takes_a_gpu_only_where_it_pays(monkeypatch, visible, large):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "visible_gpus", devices.visible_gpus.__wrapped__)
    assert [cell.settings.device for cell in grid_of("burgers", width=[4, 90], device="auto").cells] == ["cpu", large]
    if not visible:
        with pytest.raises(InputError, match=r"studies\.s\.device: `cuda` is asked for, but this machine shows no GPU"):
            grid_of("burgers", device="cuda")


def test_auto_weighs_the_optimizer_and_the_seeds(monkeypatch):
    monkeypatch.setattr(devices, "visible_gpus", lambda: ("0",))

    def chosen(optimizer, seeds=1, **study):
        study = {"width": 32, "depth": 2, "device": "auto"} | study
        return grid_of("burgers", optimizer=optimizer, seeds=seeds, **study).cells[0].settings.device

    # All have the same gradient.
    assert (chosen("adam"), chosen("lbfgs"), chosen("lm")) == ("cpu", "cpu", "cuda")
    assert (chosen("adam", 200), chosen({"method": "lm", "steps": 2})) == ("cuda", "cpu")
    assert chosen("lm", engine="kernel") == "cpu"


def test_density_sets_points_in_proportion():
    grid = grid_of(DECAY, density=50, train_on=[{"t": [0, 1]}, {"t": [0, 0.5]}])
    assert [cell.settings.points for cell in grid.cells] == [50, 25]


def test_the_default_config_is_valid_and_has_a_shape_and_an_inverse_problem(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["check", str(ROOT / "config.yaml")]) == 0
    output = capsys.readouterr().out
    for name in ("oscillator", "pendulum", "burgers", "fracture", "pipe", "outbreak"):
        assert f"problem    {name}" in output


def test_a_claim_must_name_a_study():
    claim = {"claim": "c", "measure": {"a": {"study": "z", "table": "runs", "column": "loss"}}, "criteria": "a < 1"}
    with pytest.raises(InputError, match=r"claims\[0\].measure.a.study"):
        validated({"studies": {"s": {"problem": "poisson"}}, "claims": [claim]})
