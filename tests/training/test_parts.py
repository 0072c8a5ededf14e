"""Small networks on shapes and materials, against closed forms."""

import numpy as np
import pytest
from helpers import Bench, example, grid_of, ode

from pinnsweep.api.model import Model

PARTS = example("shapes")["problems"]
QUICK = {"width": 8, "points": 512, "optimizer": {"method": "lm", "steps": 120}}
SQUARE = {"domain": {"x": [-1, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0"}
PATCH = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"]}
SLIT = SQUARE | {
    "definitions": {"s": "(x^2 + y^2)^0.25 * sin(atan2(y, x)/2)"},
    "conditions": ["u(x, 0) = 0 for x > 0", "u_y(x, 0) = 0 for x < 0", "u = s on box for y > 0"],
    "exact": "s",
}
WALL = ode(
    "diff(k*u_x, x) = 0",
    "-k*u_x(0) = 8*(293 - u(0))",
    "-k*u_x(0.3) = 25*(u(0.3) - 263)",
    span=(0, 0.3),
    definitions={"k": "0.7 if x < 0.1 else 0.035 if x < 0.298 else 200"},
    constants={"q": "30/(1/8 + 0.1/0.7 + 0.198/0.035 + 0.002/200 + 1/25)"},
    exact="293 - q*(1/8 + min(x, 0.1)/0.7 + (min(max(x, 0.1), 0.298) - 0.1)/0.035 + max(x - 0.298, 0)/200)",
)
RING = {key: PARTS["annulus"][key] for key in ("domain", "shapes", "region")} | {
    "fields": ["u"],
    "energy": "(u_x^2 + u_y^2)/2",
    "boundary_energy": ["u^2/2 on wall", "-2*u on bore"],
    "exact": "0.5 - log((x^2 + y^2)/4)/2",
}


def trained(source):
    return Model(Bench(source | {"exact": 0}).train(grid_of(source, **QUICK).cells[0].settings))


def median_error(source, **study):
    return np.median([run["error"] for run in Bench(source).runs(range(3), **study)])


@pytest.mark.parametrize("name", ["annulus", "shell", "inclusion", "l-shape"])
def test_holes_inclusions_and_corners(name):
    assert median_error(PARTS[name], **QUICK) < 1e-4


@pytest.mark.parametrize("source", [PARTS["two-materials"], PARTS["beam"], PARTS["dose"], WALL])
def test_materials_and_breakpoints(source):
    assert median_error(source, width=8) < 1e-4


def test_a_small_round_source_is_not_hidden_by_a_sink():
    shapes = {name: {"centre": {"x": 0, "y": 0}, "radius": radius} for name, radius in (("wall", 1), ("wire", 0.03))}
    source = {"domain": {"x": [-1, 1], "y": [-1, 1]}, "shapes": shapes, "region": "wall", "fields": ["u"]}
    source |= {"equations": "u_xx + u_yy = -2/0.03^2 * inside(wire)", "conditions": "u = 0 on wall"}
    source["exact"] = "-log(max(x^2 + y^2, 0.03^2))/2 + max(1 - (x^2 + y^2)/0.03^2, 0)/2"
    assert max(run["error"] for run in Bench(source).runs(range(3), **QUICK)) < 1e-2


def test_a_square_source_against_its_fourier_series():
    conditions, equation = "u = 0 on box", "u_xx + u_yy = -100*inside(chip)"
    source = PATCH | {"shapes": {"chip": {"box": {"x": [0.45, 0.55], "y": [0.45, 0.55]}}}, "equations": equation}
    n = np.pi * np.arange(1, 600)
    shares = 2 * (np.cos(0.45 * n) - np.cos(0.55 * n)) / n * np.sin(0.5 * n)
    peak = 100 * (np.outer(shares, shares) / (n[:, None] ** 2 + n**2)).sum()
    assert trained(source | {"conditions": conditions}).evaluate("u", x=0.5, y=0.5) == pytest.approx(peak, rel=1e-3)


def test_a_square_inclusion_conducts_as_obnosov_found():
    """Squares of conductivity k that fill a quarter of the plane give sqrt((1 + 3k) / (3 + k))."""
    source = PATCH | {"shapes": {"s": {"box": {"x": [0.5, 1], "y": [0.5, 1]}}}, "definitions": {"k": "1 + 9*inside(s)"}}
    conditions = ["u(0, y) = 0", "u(1, y) = 1", "u_y(x, 0) = 0", "u_y(x, 1) = 0"]
    model = trained(source | {"equations": "diff(k*u_x, x) + diff(k*u_y, y) = 0", "conditions": conditions})
    flux = model.evaluate("u_x", x=0, y=(np.arange(100) + 0.5) / 100).mean()
    assert flux == pytest.approx((31 / 13) ** 0.5, rel=1e-3)


@pytest.mark.slow
def test_the_end_of_a_held_edge_needs_its_features():
    assert median_error(SLIT, **QUICK) < 1e-4 < median_error(SLIT, **QUICK, features="none")


def test_an_energy_with_energies_on_its_walls():
    assert median_error(RING, width=8) < 1e-3


def test_reach_leaves_out_the_hole():
    (found,) = Bench(PARTS["annulus"]).measured(train_on={"x": [-2, 1]}, epsilons=[10.0], **QUICK)
    segment = 4 * np.arccos(0.5) - 3**0.5
    assert found["run"]["error"] < 1e-4
    assert found["reach"][0]["reach"] == pytest.approx(segment, rel=0.02)


@pytest.mark.parametrize("name", ["inclusion", "annulus"])
def test_both_engines_take_the_same_steps(name):
    study = {"width": 4, "points": 64, "optimizer": {"method": "adam", "steps": 5}}
    kernel, torch = (Bench(PARTS[name]).runs(engine=engine, **study)[0] for engine in ("kernel", "torch"))
    assert torch["loss"] == pytest.approx(kernel["loss"], rel=1e-9)
