import sys

import pytest
from helpers import DECAY

import pinnsweep
from pinnsweep.cli import main


@pytest.fixture(autouse=True)
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


def test_a_model_trains_and_what_needs_torch_says_how_to_get_it():
    model = pinnsweep.train(DECAY, width=3, optimizer="lbfgs")
    assert model.evaluate("y", t=1) == pytest.approx(0.368, abs=0.01)
    with pytest.raises(ImportError, match=r"to_torch needs PyTorch.*`make torch`.*`pip install torch`"):
        model.to_torch()
    with pytest.raises(pinnsweep.InputError, match=r"^engine: `torch` needs PyTorch"):
        pinnsweep.train(DECAY, engine="torch")


def test_a_config_for_gpus_is_valid_and_its_check_names_what_is_missing(project, capsys):
    project.write("studies: {big: {problem: poisson, device: cuda}, small: {problem: poisson, device: auto}}")
    assert main(["check", str(project.folder / "config.yaml")]) == 0
    said = capsys.readouterr().out
    assert "studies.big.device: a GPU needs PyTorch" in said and said.count("PyTorch") == 1
