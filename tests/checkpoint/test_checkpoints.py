import errno
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import HEAT, ROOT, Bench
from safetensors.numpy import save_file

import pinnsweep
from pinnsweep.checkpoint import store
from pinnsweep.checkpoint.store import write_checkpoint
from pinnsweep.optimizers.presets import ADAM, SSBROYDEN

ON_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(scope="module")
def heat():
    bench = Bench(HEAT)
    return bench.train(bench.settings([SSBROYDEN._replace(steps=1500)], points=256))


@pytest.fixture
def path(heat, tmp_path):
    write_checkpoint(tmp_path / "c.safetensors", heat)
    return tmp_path / "c.safetensors"


def test_evaluate_broadcasts_and_differentiates(path):
    model, x, t = pinnsweep.load(path), np.linspace(0, 1, 40_000)[:, None], np.array([0.5, 1.5])
    exact = np.exp(-0.1 * np.pi**2 * t) * np.sin(np.pi * x)
    np.testing.assert_allclose(model.evaluate("u", x=x, t=t), exact, atol=1e-3)
    np.testing.assert_allclose(model.evaluate("u_xx", x=x, t=0.5), -(np.pi**2) * exact[:, :1], atol=0.1)
    assert model.evaluate("u_t - kappa*u_xx", x=0.5, t=1).shape == ()
    assert model.evaluate("sqrt(2*x) + kappa", x=2, t=0) == pytest.approx(2.1)
    assert model.evaluate("u", x=[], t=1).shape == (0,)
    for coordinates, message in (({"x": 0}, "give a value for t"), ({"x": 0, "T": 0}, "did you mean 't'")):
        with pytest.raises(pinnsweep.InputError, match=message):
            model.evaluate("u", **coordinates)


@pytest.mark.parametrize("activation", ["tanh", "sin", "silu", "relu"])
def test_to_torch_holds_the_scaling_the_ansatz_and_the_load(tmp_path, activation):
    bench = Bench("fracture")
    write_checkpoint(tmp_path / "c", bench.train(bench.settings([ADAM._replace(steps=2)], activation=activation)))
    model, x = pinnsweep.load(tmp_path / "c"), torch.rand(7, 1, dtype=torch.float64, requires_grad=True)
    module = pickle.loads(pickle.dumps(model.to_torch(load=0.3)))
    (slope,) = torch.autograd.grad(module(x)[:, 0].sum(), x)
    for name, value in (("alpha", module(x)[:, 1]), ("u_x", slope[:, 0])):
        np.testing.assert_allclose(value.detach(), model.evaluate(name, x=x.detach()[:, 0].numpy(), U=0.3), atol=1e-12)
    assert module(x.float()).dtype == torch.float32
    assert model.evaluate("u", x=1) == pytest.approx(1)
    with pytest.raises(pinnsweep.InputError, match="no network was trained at the load"):
        model.to_torch(load=0.33)


def test_bad_files_give_a_clear_error(path):
    whole = path.read_bytes()
    for content, message in (
        (whole[:-20], "truncated"),
        (b"", "truncated"),
        (pickle.dumps({}), "not a pinnsweep checkpoint"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(pinnsweep.CheckpointError, match=message):
            pinnsweep.load(path)
    save_file({"weights": np.ones(3)}, path)
    for target, message in (
        (path, "not a pinnsweep checkpoint"),
        (path.parent, "is a folder"),
        (path.with_name("x"), "not exist"),
    ):
        with pytest.raises(pinnsweep.CheckpointError, match=message):
            pinnsweep.load(target)


def test_a_newer_format_is_refused(heat, path, monkeypatch):
    monkeypatch.setattr(store, "FORMAT_VERSION", 99)
    write_checkpoint(path, heat)
    monkeypatch.undo()
    with pytest.raises(pinnsweep.CheckpointError, match="has format 99"):
        pinnsweep.load(path)


def test_a_stored_checkpoint_of_format_1_opens():
    """Never make this file anew: it stands for those that users keep."""
    model, x = pinnsweep.load(ROOT / "tests/data/format-1.safetensors"), np.linspace(0, 1, 9)
    np.testing.assert_allclose(model.evaluate("u", x=x, t=1), np.exp(-0.1 * np.pi**2) * np.sin(np.pi * x), atol=1e-3)
    assert model.checkpoint.history[-1, 0] == model.checkpoint.steps > 0


def test_a_full_disk_leaves_the_old_file_and_names_the_path(heat, path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"could not write: No space left on device.*c\.safetensors"):
        write_checkpoint(path, replace(heat, seed=9))
    assert list(path.parent.iterdir()) == [path] and pinnsweep.load(path).checkpoint.seed == 0


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_CUDA)])
def test_a_checkpoint_from_the_pytorch_engine_loads_on_a_cpu(tmp_path, device):
    bench = Bench(HEAT)
    settings = bench.settings([ADAM._replace(steps=30)])
    write_checkpoint(tmp_path / "a", bench.train(settings))
    write_checkpoint(tmp_path / "b", bench.train(replace(settings, engine="torch", device=device, precision="float32")))
    kernel, other = (pinnsweep.load(tmp_path / name).evaluate("u", x=[0.2, 0.6], t=1) for name in "ab")
    np.testing.assert_allclose(other, kernel, atol=1e-4)
