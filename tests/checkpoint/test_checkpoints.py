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
from pinnsweep.solution.network import TimeWindow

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


def test_a_recommended_network_of_format_1_opens_whole(tmp_path):
    """The values are those that the version which wrote it gave."""
    stored = ROOT / "tests/data/format-1-recommended.safetensors"
    write_checkpoint(tmp_path / "again", pinnsweep.load(stored).checkpoint)
    for model in map(pinnsweep.load, (stored, tmp_path / "again")):
        found = [model.evaluate(name, x=0.3, t=0.7, k=k) for name, k in (("u", 1), ("v", 2), ("flux", 2))]
        assert found == pytest.approx([0.6455611115300932, 0.09616992221238518, -63.133700715977795], rel=1e-12)
        assert (model.trust["distance"], model.checkpoint.steps) == (0.6218314548048849, 2000)
        assert model.checkpoint.losses == pytest.approx([1.44522255e-12, 2.89404326e-11], rel=1e-8, abs=0)


def test_a_stored_checkpoint_of_format_2_opens():
    """Never make this file anew. It has a shape, features and an interface."""
    model, x = pinnsweep.load(ROOT / "tests/data/format-2.safetensors"), np.array([0.1, 0.39, 0.41, 0.9])
    exact = np.where(x < 0.4, 2 / 11 * x, x - 9 / 11 * 0.16 / x)
    np.testing.assert_allclose(model.evaluate("u", x=x, y=0), exact, atol=1e-4)
    np.testing.assert_allclose(model.evaluate("k*u_x", x=[0.39999, 0.40001], y=0), 20 / 11, rtol=1e-3)
    points = torch.tensor(np.column_stack([x, x / 2]), requires_grad=True)
    (slopes,) = torch.autograd.grad(pickle.loads(pickle.dumps(model.to_torch()))(points).sum(), points)
    np.testing.assert_allclose(slopes[:, 1], model.evaluate("u_y", x=x, y=x / 2), atol=1e-12)


def test_windows_take_turns(heat, path):
    (window,) = heat.windows
    doubled = replace(window.scaling, shift=[2 * window.scaling.shift[0]], gain=[2 * window.scaling.gain[0]])
    windows = (TimeWindow(window.scaling, 1, 0.5), TimeWindow(doubled, 1))
    single = pinnsweep.load(path).evaluate("u_x", x=0.3, t=[0.2, 0.5, 0.6])
    write_checkpoint(path, replace(heat, windows=windows, weights=np.tile(heat.weights, 2)))
    model = pinnsweep.load(path)
    np.testing.assert_allclose(model.evaluate("kappa*u_x", x=0.3, t=[0.2, 0.5, 0.6]), 0.1 * single * [1, 1, 2])
    found = model.to_torch()(torch.tensor([[0.3, 0.2], [0.3, 0.6]], dtype=torch.float64))[:, 0]
    np.testing.assert_allclose(found.detach(), model.evaluate("u", x=0.3, t=[0.2, 0.6]))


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
