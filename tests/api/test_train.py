import os
import pickle
import signal
import warnings
from contextlib import contextmanager

import numpy as np
import onnx
import pytest
from helpers import DECAY, csv, ode

import pinnsweep
from pinnsweep import ExtrapolationWarning, InputError

BRIEF = {"method": "lm", "steps": 15}
SMALL = {"width": 3, "depth": 1}
UNSOLVED = DECAY | {"exact": {}}
TIMES = np.linspace(0.2, 2, 7)
INVERSE = UNSOLVED | {"equations": "y' = -k*y", "unknowns": {"k": 2}, "data": [{"file": "y.csv"}]}


@pytest.fixture
def solved(monkeypatch):
    """The problems whose reference has been built."""
    from pinnsweep.api import truth

    calls, build = [], truth.build_reference
    monkeypatch.setattr(truth, "build_reference", lambda problem, goal: calls.append(problem) or build(problem, goal))
    return calls


@pytest.mark.parametrize(
    ("problem", "keys"),
    [(DECAY, {"windows": 2}), (INVERSE, {}), (UNSOLVED, {"train_on": {"t": [0.5, 1]}, "epsilons": [1e-3]})],
    ids=["windows", "unknowns", "a moved face"],
)
def test_the_bits_and_the_trust_are_those_of_a_study(folder, problem, keys):
    csv("y.csv", t=TIMES, y=np.exp(-TIMES) + 1e-3 * np.sin(40 * TIMES))
    before = [*folder.folder.iterdir()]
    model = pinnsweep.train(problem, seed=3, optimizer=BRIEF, **SMALL, **keys)
    assert [*folder.folder.iterdir()] == before
    study = SMALL | keys | {"problem": "p", "seeds": [3], "optimizer": "brief", "fit_effort": 0}
    folder.tables({"problems": {"p": problem}, "optimizers": {"brief": BRIEF}, "studies": {"s": study}})
    theirs = pinnsweep.Results(folder.folder).recommended("s")
    assert model.checkpoint.weights.tobytes() == theirs.checkpoint.weights.tobytes()
    assert model.checkpoint.windows == theirs.checkpoint.windows
    assert len(model.checkpoint.windows) == keys.get("windows", 1)
    assert (model.unknowns, model.std_errors, model.loss) == (theirs.unknowns, theirs.std_errors, theirs.loss)
    assert model.trust == theirs.trust | {"checkpoint": ""} and model.trust["error"] < 0.01
    if problem is INVERSE:
        assert model.unknowns["k"] == pytest.approx(1, abs=3 * model.std_errors["k"])


def test_the_reference_is_solved_once_and_only_when_it_is_asked_for(solved, tmp_path):
    model = pinnsweep.train(UNSOLVED, optimizer=BRIEF, **SMALL)
    model.save(tmp_path / "early.safetensors")
    with pytest.warns(ExtrapolationWarning, match=r"1 of 2 points .* t in \[0, 2\]"):
        model.evaluate("y", t=[1, 3])
    with pytest.raises(InputError, match="must end in"):
        model.export(tmp_path / "decay.txt")
    assert "not measured" in model._repr_html_() and len(model.plot(reference=False).axes) == 1
    copy = pickle.loads(pickle.dumps(model))
    assert not solved and pinnsweep.load(tmp_path / "early.safetensors").trust is None

    model.export(tmp_path / "decay.onnx")
    t = np.linspace(0, 2, 20001)
    error = np.sqrt(np.mean((model.evaluate("y", t=t) - np.exp(-t)) ** 2)) / np.exp(-t).std()
    stated = {each.key: each.value for each in onnx.load(tmp_path / "decay.onnx").metadata_props}
    assert float(stated["error"].split()[0]) == pytest.approx(error, rel=0.02)
    assert stated["trusted_range"] == "t in [0, 2]"
    values, errors = model.plot().axes
    x, y = values.lines[0].get_data()
    assert errors.lines[0].get_ydata() == pytest.approx(abs(y - np.exp(-x)), abs=1e-9)
    model.save(tmp_path / "late.safetensors")
    assert len(solved) == 1 and pinnsweep.load(tmp_path / "late.safetensors").trust == model.trust == copy.trust


def test_evaluate_warns_where_the_measured_range_ends():
    model = pinnsweep.train(DECAY, optimizer=BRIEF, train_on={"t": [0, 0.5]}, epsilons=[1e-4], **SMALL)
    edge = 0.5 + model.trust["distance"]
    with warnings.catch_warnings(action="error"):
        assert abs(model.evaluate("y", t=edge) - np.exp(-edge)) == pytest.approx(1e-4, rel=0.02)
    with pytest.warns(ExtrapolationWarning):
        model.evaluate("y", t=edge + 0.01)


def test_without_a_reference_nothing_is_claimed(tmp_path):
    model = pinnsweep.train(UNSOLVED | {"reference": "none", "quantities": {"area": "y"}}, optimizer=BRIEF, **SMALL)
    model.export(tmp_path / "decay.c")
    assert "Error: not measured" in (tmp_path / "decay.c").read_text() and len(model.plot().axes) == 1
    assert np.isnan(model.trust["error"]) and not model.trust["meets_tolerance"]
    assert model.quantities == {"area": pytest.approx(1 - np.exp(-2), rel=1e-4)}
    with pytest.raises(InputError, match=r"another problem.* its coordinates"):
        model.plot(pinnsweep.solve_reference(ode("u_x = 1", "u(0) = 0", exact="x")))


def test_an_error_of_loading_curves_does_not_pass_for_the_fields(tmp_path):
    model = pinnsweep.train("fracture", optimizer={"method": "adam", "steps": 1}, **SMALL)
    model.export(tmp_path / "bar.c")
    assert all("of the loading curves" in text for text in ((tmp_path / "bar.c").read_text(), model._repr_html_()))


def test_ctrl_c_stops_training_and_leaves_the_process_as_it_was(monkeypatch):
    shares, handler = [], signal.getsignal(signal.SIGINT)
    before = pinnsweep.train(DECAY, optimizer=BRIEF, **SMALL)

    @contextmanager
    def pressing(_):
        yield lambda share: shares.append(share) or os.kill(os.getpid(), signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pinnsweep.api.training.progress_bar", pressing)
        pinnsweep.train(DECAY, optimizer={"method": "adam", "steps": 10**8}, **SMALL)
    assert len(shares) == 1 and 0 < shares[0] < 1 and signal.getsignal(signal.SIGINT) is handler
    assert (pinnsweep.train(DECAY, optimizer=BRIEF, **SMALL).checkpoint.weights == before.checkpoint.weights).all()


@pytest.mark.parametrize(
    ("problem", "keys", "message"),
    [
        ("burger", {}, "^problem: .*did you mean 'burgers'"),
        (DECAY | {"equations": "y' = -z"}, {}, r"^equations\[0\]: .*'z'"),
        (UNSOLVED | {"conditions": []}, {}, "^conditions: "),
        ([DECAY], {}, "^problem: "),
        (DECAY, {"widht": 3}, "^unknown key 'widht'; did you mean 'width'"),
        (DECAY, {"width": 0}, "^width"),
        (DECAY, {"width": [2, 4]}, "^width: it has 2 values"),
        (DECAY, {"width": "auto"}, "^width: `auto` searches"),
        (DECAY, {"seeds": 3}, "^seeds: it has 3 values"),
        (DECAY, {"seed": -1}, "^seed: "),
        (DECAY, {"seed": 1, "seeds": [1]}, "^seed: .*not both"),
        (DECAY, {"optimizer": {"method": "adma"}}, "^optimizer.*'adam'"),
        (DECAY, {"train_on": {"t": [0, 5]}}, "^train_on"),
        (DECAY, {"metric": "rel_l2_largest"}, "^metric: "),
        (INVERSE, {}, r"^data.*y\.csv"),
    ],
)
def test_a_refusal_names_the_callers_own_key(problem, keys, message):
    with pytest.raises(InputError, match=message):
        pinnsweep.train(problem, **keys)
