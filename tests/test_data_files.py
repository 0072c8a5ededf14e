import numpy as np
import pytest
from helpers import HEAT, Bench, grid_of, problem_of
from scipy.io import savemat

from pinnsweep.errors import InputError
from pinnsweep.reference import build_reference

X, T = np.linspace(0, 1, 21), np.linspace(0, 2, 11)
U = np.round(np.exp(-0.1 * np.pi**2 * T) * np.sin(np.pi * X)[:, None], 6)
CLEAN = "x,t,u\n" + "".join(f"{x:.2f},{t:.1f},{U[i, j]:.6f}\n" for i, x in enumerate(X) for j, t in enumerate(T))


def with_file(path, **options):
    return HEAT | {"exact": {}, "reference": {"file": str(path)} | options}


def read(path, **options):
    return build_reference(problem_of(with_file(path, **options)))[1]


def assert_clean(reference):
    points, values = reference.own_points()
    np.testing.assert_allclose(points, [(x, t) for x in X for t in T], atol=1e-12)
    np.testing.assert_allclose(values[0], U.ravel(), atol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "# " + CLEAN.replace(",", "   "),
        CLEAN.replace("x,t,u", '"X (m)", T [s] , U'),
        "Heat in a rod: u against x and t,,\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", "\nm,1/s,K\n# 2 runs, 3 days\n", 1),
        CLEAN.replace("\n", ",note\n"),
        "x,t,u\n" + "\n".join(CLEAN.split()[:0:-1]),
    ],
    ids=["clean", "bom", "decimal commas", "tabs", "spaces", "units", "title", "units row", "extra column", "reversed"],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "d.csv").write_bytes(text.encode())
    assert_clean(reference := read(tmp_path / "d.csv"))
    assert reference.accuracy["absolute"] == pytest.approx(5e-7)


def test_arrays(tmp_path):
    savemat(tmp_path / "raissi.mat", {"x": X[:, None], "t": T[:, None], "usol": U})
    np.savez(tmp_path / "transposed.npz", x=X, time=T, u=U.T)
    x, t = np.meshgrid(X, T, indexing="ij")
    np.savez(tmp_path / "scattered.npz", x=x.ravel(), t=t.ravel(), u=U.ravel())
    assert_clean(read(tmp_path / "raissi.mat"))
    assert_clean(read(tmp_path / "transposed.npz", columns={"t": "time"}))
    assert_clean(read(tmp_path / "scattered.npz"))


def test_a_square_grid_needs_its_order_stated(tmp_path):
    np.savez(tmp_path / "d.npz", x=X[::2], t=T, u=U[::2].T)
    with pytest.raises(InputError, match="could run either way"):
        read(tmp_path / "d.npz")
    np.testing.assert_allclose(read(tmp_path / "d.npz", axes=["t", "x"]).own_points()[1][0], U[::2].ravel())


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("d.csv", CLEAN.replace("x,t,u", "x,t,v"), "no column is headed 'u'"),
        ("d.csv", CLEAN.replace("0.156434", "n/a"), "line 13: u is 'n/a'"),
        ("d.csv", CLEAN.replace("0.00,0.2", "#N/A,0.2"), "line 3: x is '#N/A'"),
        ("d.csv", CLEAN.replace(".", ","), "more cells than the header"),
        ("d.csv", "x;t;u\n0;0;1,234\n1;2;5", "thousands or decimals"),
        ("d.csv", CLEAN[: len(CLEAN) // 2].rpartition("\n")[0], "does not cover the domain: x runs from 0 to 0.5"),
        ("d.csv", CLEAN.replace(",0.0,", ",0.0,-"), "contradicts conditions[0]"),
        ("d.npz", "text", "not a readable .npz"),
        ("d.mat", "text", "not a readable .mat"),
        ("d.csv", None, "cannot be read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_before_training(tmp_path, name, text, expected):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"problems\.own\.reference\.file") as refusal:
        grid_of(with_file(tmp_path / name))
    assert expected in str(refusal.value)


def test_errors_are_taken_at_the_files_points_and_no_finer_than_its_digits(tmp_path):
    (tmp_path / "d.csv").write_text(CLEAN.replace("0.156434", "0.256434", 1))
    study = {"width": 6, "points": 200, "optimizer": "lm", "train_on": {"t": [0, 1]}, "epsilons": [1e-2, 1e-8]}
    (measured,) = Bench(with_file(tmp_path / "d.csv")).measured(**study)
    assert measured["run"]["max_error"] == pytest.approx(0.1, abs=1e-4)
    assert measured["reach"][0]["distance"] > 0.1 and np.isnan(measured["reach"][1]["reach"])
