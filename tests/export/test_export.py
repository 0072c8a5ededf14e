"""A C compiler, ONNX Runtime and PyTorch each run the whole model, and must agree with the kernel."""

import ctypes
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import HEAT, ROOT, Bench, csv, ode
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import TRUST, evaluated, random_checkpoint

from pinnsweep import InputError
from pinnsweep.checkpoint.store import read_checkpoint, write_checkpoint
from pinnsweep.checkpoint.torch_module import FieldModule
from pinnsweep.cli import main
from pinnsweep.export import export
from pinnsweep.export.c_names import function_name
from pinnsweep.optimizers.presets import ADAM
from pinnsweep.problem.functions import ELEMENTARY, SCALAR_FUNCTIONS
from pinnsweep.problem.symbols import nodes
from pinnsweep.records.estimate import Estimate
from pinnsweep.solution.query import load_step

COMPILER = shutil.which("gcc") or shutil.which("cc")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wmissing-prototypes", "-pedantic", "-Werror"]
needs_compiler = pytest.mark.skipif(not COMPILER, reason="no C compiler")


def by_c(checkpoint, points, folder, load=None, name="rod"):
    export(checkpoint, folder / f"{name}.c", load)
    command = [COMPILER, *STRICT, "-O1", "-shared", "-fPIC", f"{name}.c", "-lm", "-o", "m.so"]
    subprocess.run(command, cwd=folder, check=True)
    function = ctypes.CDLL(folder / "m.so")[name.replace("-", "_")]
    points, fields = np.ascontiguousarray(points), np.empty((len(points), len(checkpoint.problem.fields)))
    for point, own in zip(points, fields):
        function(point.ctypes, own.ctypes)
    return fields


def by_onnx(checkpoint, points, folder, load=None):
    export(checkpoint, folder / "rod.onnx", load)
    onnx.checker.check_model(folder / "rod.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "rod.onnx", options)
    assert session.run(None, {"coordinates": points[:0]})[0].shape == (0, len(checkpoint.problem.fields))
    return session.run(["fields"], {"coordinates": points})[0]


def by_torch(checkpoint, points, folder, load=None):
    module = FieldModule(checkpoint, load_step(checkpoint.solution.problem, load, ""))
    return module(torch.tensor(points)).detach().numpy()


@pytest.fixture(params=[pytest.param(by_c, marks=needs_compiler), by_onnx, by_torch])
def agrees(request, tmp_path):
    def check(checkpoint, points=None, load=None, atol=1e-12):
        if points is None:  # A little beyond the domain too.
            domain = checkpoint.solution.problem.domain
            points = domain.place(np.random.default_rng(1).uniform(-0.1, 1.1, (200, len(domain.axes))))
        expected, found = evaluated(checkpoint, points, load), request.param(checkpoint, points, tmp_path, load)
        assert found.dtype == float and np.isfinite(expected).mean() > 0.4
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=atol)

    return check


def with_ansatz(*formulas, domain=None, **more):
    fields = {f"f{i}": formula for i, formula in enumerate(formulas)}
    return {"domain": domain or HEAT["domain"], "fields": [*fields], "equations": "f0 = 0", "ansatz": fields} | more


PLANE = {"x": [-1, 1], "y": [-1, 1]}
LAPLACE = {"domain": PLANE, "fields": ["u"], "equations": "u_xx + u_yy = 1", "conditions": "u = 0 on boundary"}
SHAPES = {
    "core": {"centre": {"x": 0.2, "y": 0}, "radius": 0.4},
    "notch": {"box": {"x": [0, 1], "y": [0, 1]}},
    "vane": {"corners": {"x": [0, 0.5, -0.5], "y": [-0.5, 0.7, 0.6]}},
}
FEATURES = {
    "fourier": (HEAT, "fourier", "cos"),
    "periodic": (
        HEAT | {"conditions": ["u(x, 0) = sin(2*pi*x)", "u(0, t) = u(1, t)", "u_x(0, t) = u_x(1, t)"], "exact": {}},
        "auto",
        "sin",
    ),
    "hole": (LAPLACE | {"shapes": SHAPES, "region": "box - core"}, "auto", "log"),
    "corner": (LAPLACE | {"shapes": SHAPES, "region": "box - notch"}, "auto", "Atan2"),
    "kink": (ode("diff((2 if x < 0.4 else 1)*u_x, x) = 1", "u(0) = 0", "u(1) = 0"), "auto", "Select"),
    "materials": (
        LAPLACE
        | {
            "shapes": SHAPES,
            "definitions": {"k": "10 if inside(notch) else 1"},
            "equations": "diff(k*u_x, x) + diff(k*u_y, y) = 1",
        },
        "auto",
        "Atan2",
    ),
    "front": (HEAT | {"conditions": ["u(x, 0) = 1", "u(0, t) = 0", "u(1, t) = 0"], "exact": {}}, "auto", "erf"),
    "stiff": (ode("u_x = -1e4*(u - cos(x))", "u(0) = 0"), "auto", "log"),
}


@pytest.mark.parametrize(("activation", "depth"), [("tanh", 2), ("sin", 1), ("silu", 3), ("relu", 2)])
def test_each_activation(agrees, activation, depth):
    agrees(random_checkpoint(HEAT, 7, depth, activation, output_bias=depth != 3))


@pytest.mark.parametrize("kind", FEATURES)
def test_each_kind_of_feature(agrees, kind):
    source, setting, function = FEATURES[kind]
    checkpoint = random_checkpoint(source, features=setting)
    assert function in {type(node).__name__ for node in nodes(checkpoint.windows[0].scaling.features)}
    agrees(checkpoint)


@pytest.mark.parametrize("part", range(4))
def test_an_ansatz_with_every_function_of_the_language(agrees, part):
    arguments = "0.8*tanh(N1) + x/10", "t - 1", "N1"
    calls = [f"{name}({', '.join(arguments[:count])})" for name, (count, _) in SCALAR_FUNCTIONS.items()]
    calls = [call.replace("cosh(", "cosh(2 + ").replace("coth(", "coth(2 + ") for call in calls]
    calls += ["x^N1", "2^N1", "N1^-3 + x^1.7", "atan2(N1, -2) + atan2(-1, N1)", "N1*exp(sqrt(2))*max(sqrt(2), 1)"]
    agrees(random_checkpoint(with_ansatz(*calls[part::4])))


def test_each_function_keeps_its_digits_from_the_tiniest_argument_to_the_largest(agrees):
    random, names = np.random.default_rng(0), [*ELEMENTARY]
    sizes = [10 ** random.uniform(-30, 2.5, 500), random.uniform(0, 6, 500), 1 + random.uniform(-1, 1, 100) ** 9]
    x = np.concatenate([*sizes, np.pi / 2 * np.arange(40), [1, 1e5]])
    source = with_ansatz(*(f"{name}(x)*N1".replace("atan(x", "atan2(x, y") for name in names), domain=PLANE)
    x, y = np.r_[x, -x, 0, 0, 0, 1], np.r_[random.permutation(np.r_[x, -x]), 0, 1, -1, 0]
    agrees(random_checkpoint(source), np.column_stack([x, y]), atol=1e-290)


def test_constants_that_float32_would_take_for_0_or_1(agrees):
    source = with_ansatz("1.00000001*N1*x", "N1/(1e-50 + x^2)", "N1*(x^2 + 1e-50)")
    checkpoint = random_checkpoint(source)
    scaling = replace(checkpoint.windows[0].scaling, radius=[1 + 1e-8, 1], gain=[1 - 1e-8])
    checkpoint = replace(checkpoint, windows=(replace(checkpoint.windows[0], scaling=scaling),))
    agrees(checkpoint, np.array([[0, 1], [1e-25, 1], [0.5, 1]]), atol=0)


@pytest.mark.parametrize("activation", ["tanh", "sin", "silu", "relu"])
def test_an_ansatz_that_differentiates_the_network(agrees, activation):
    source = with_ansatz("N1_t", "-diff(x*N1, x)", "N2_xx + N2_xt")
    agrees(random_checkpoint(source, activation=activation, features="fourier" if activation == "tanh" else "none"))


def test_shapes_and_tables_in_an_ansatz(agrees, tmp_path):
    table = {"file": csv(tmp_path / "g.csv", x=[-1, 0, 0.3, 1], g=[1, 3, 2, 5]), "interpolation": "linear"}
    formulas = "N1*inside(core) + inside(notch)", "x if inside(vane) else N2", "g*N1"
    points = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    agrees(random_checkpoint(with_ansatz(*formulas, domain=PLANE, shapes=SHAPES, tables={"g": table})), points)


def test_each_point_goes_to_its_window(agrees):
    checkpoint = random_checkpoint(with_ansatz("x + t*N1", "N2"), features="fourier", ends=(0.5, 0.6, 0.7, 1.5))
    t = np.r_[1.5, np.nextafter(0.5, 1), 0.5, np.nan, -1, 3, np.random.default_rng(0).uniform(0.7, 2, 50), 0.1]
    agrees(checkpoint, np.column_stack([np.linspace(0, 1, len(t)), t]))


@pytest.mark.parametrize("load", [None, 0])
def test_a_load(agrees, load):
    source = with_ansatz("sin(P)*x + N1", "N2/P if P > 0.2 else x", load={"P": [0, 0.5, 2]})
    agrees(random_checkpoint(source), load=load)


def test_unknowns_and_fields_of_fewer_coordinates(agrees):
    source = {
        "domain": HEAT["domain"],
        "fields": {"u": ["x", "t"], "a": ["x"], "b": ["t"]},
        "unknowns": {"c": 2, "d": {"start": 0.5, "min": 0, "max": 1}},
        "equations": "u_t = -a*b*u",
        "ansatz": {"u": "exp(c) + t*N1", "a": "x + d*N2"},
    }
    agrees(random_checkpoint(source, features="fourier"))


@pytest.mark.parametrize("name", ["format-1", "format-1-recommended", "format-2"])
@pytest.mark.filterwarnings("ignore::pinnsweep.ExtrapolationWarning")
def test_stored_checkpoints(agrees, name):
    agrees(read_checkpoint(ROOT / f"tests/data/{name}.safetensors"))


@pytest.fixture(scope="module")
def in_float32():
    bench = Bench(HEAT)
    return bench.train(bench.settings([ADAM._replace(steps=5)], precision="float32"))


def test_a_network_trained_in_float32(agrees, in_float32):
    agrees(in_float32)


def stated(checkpoint, folder):
    """The C file's comment, and the ONNX file's metadata."""
    for name in ("m.c", "m.onnx"):
        export(checkpoint, folder / name)
    comment = (folder / "m.c").read_text(encoding="utf-8").partition("*/")[0].replace("\n *     ", " ")
    return comment, {each.key: each.value for each in onnx.load(folder / "m.onnx").metadata_props}


def test_both_files_state_the_range_the_error_and_the_constants(tmp_path):
    constants = {"kappa": "sqrt(2)/10", "K": "[[1, 0], [0, 1]]", "twice": "2*c"}
    source = HEAT | {"constants": constants, "unknowns": {"c": 2, "d": 3}}
    plain = random_checkpoint(source)
    plain.weights[:, :2] = 0
    estimates = {"c": Estimate(2, 0.125), "d": Estimate(3, np.inf)}
    comment, metadata = stated(replace(plain, trust=TRUST, estimates=estimates), tmp_path)
    assert all(text in comment for text in metadata.values())
    assert metadata == metadata | {
        "coordinates": "x, t",
        "fields": "u",
        "constants": "kappa = 0.14142135623731",
        "estimated_constants": "c = 2 (standard error 0.12), d = 3 (the data do not decide it)",
        "trusted_range": TRUST["range"],
        "error": "0.00025 (rel_l2 on the training domain), which meets the tolerance 0.001",
    }
    _, failing = stated(replace(plain, trust=TRUST | {"meets_tolerance": False, "distance": 0}), tmp_path)
    assert "not shown to meet" in failing["error"] and failing["trusted_range"].startswith("none")
    assert "Error: not measured" in stated(replace(plain, trust=TRUST | {"error": np.nan}), tmp_path)[0]
    assert "Trusted range: not measured; it was trained on x in [0, 1], t in [0, 2]" in stated(plain, tmp_path)[0]


@needs_compiler
def test_names_that_mean_something_in_c_stay_text(tmp_path):
    names = {"int": [0, 1], "\u03b8": [0, 1]}
    source = {"domain": names, "fields": ["return", "v1", "fields"], "equations": "v1 = 0", "constants": {"NAN": 1}}
    checkpoint, points = random_checkpoint(source), np.full((1, 2), 0.3)
    for name in ("pipe", "fields", "v1", "rod-size"):
        (folder := tmp_path / name).mkdir()
        assert by_c(checkpoint, points, folder, name=name) == pytest.approx(evaluated(checkpoint, points), abs=1e-12)
    assert stated(checkpoint, tmp_path)[1]["coordinates"] == "int, \u03b8"


_PIECES = ["*", "/", "*/", "/*", "?", "??/", "\\", "\n", "\r", "\0", "\u202e", " ", "-", "x" * 97, "#error"]


@needs_compiler
@settings(max_examples=25)
@given(st.lists(st.sampled_from(_PIECES), min_size=5, max_size=60).map("".join))
def test_no_text_leaves_the_comment(tmp_path_factory, text):
    checkpoint = read_checkpoint(ROOT / "tests/data/format-1.safetensors")
    folder, code = tmp_path_factory.mktemp("c"), []
    for own in ("", f"{text} */ int escaped; /* ??/\n*\\\n/{text}"):
        export(replace(checkpoint, trust=TRUST | {"range": own, "metric": own}), folder / "m.c")
        code.append(subprocess.check_output([COMPILER, *STRICT, "-E", "-P", folder / "m.c"]))
    assert code[0] == code[1]


@needs_compiler
def test_every_name_of_the_standard_library_is_refused():
    headers = "complex ctype fenv inttypes locale math setjmp signal stdio stdlib string time wchar wctype"
    source = "".join(f"#include <{each}.h>\n" for each in headers.split())
    declared = subprocess.check_output([COMPILER, "-std=c99", "-E", "-P", "-"], input=source, text=True)
    names = set(re.findall(r"\b([a-z]\w*) *\((?!\*)", declared))
    assert len(names) > 400
    for name in names:
        with pytest.raises(InputError, match="C has its own"):
            function_name(Path(f"{name}.c"))


def test_what_is_refused_leaves_the_old_file(tmp_path):
    good = random_checkpoint(HEAT)
    diverged, loaded = replace(good, weights=good.weights * np.nan), random_checkpoint(HEAT | {"load": {"P": [1, 2]}})
    for checkpoint, name, load, message in (
        (good, "rod.txt", None, "must end in .c or .onnx"),
        (good, "double.c", None, "C has its own 'double'; use another name, such as my_double.c"),
        (good, "y1.c", None, "C has its own"),
        (good, "2d.c", None, "starts with a letter"),
        (good, "a(){};int b.c", None, "only ASCII letters"),
        (good, "rod.c", 1, "load: this problem has none"),
        (loaded, "rod.onnx", 3, "no network was trained at the load 3; there is one at 1, 2"),
        (diverged, "rod.onnx", None, "diverged"),
    ):
        (tmp_path / name).write_text("old")
        with pytest.raises(InputError, match=message):
            export(checkpoint, tmp_path / name, load)
        assert (tmp_path / name).read_text() == "old"
    for name in ("strain", "stress", "string", "beam", "heat", "flow", "model", "island", "torus", "recommended"):
        assert function_name(Path(f"{name}.c")) == name


def test_the_command(tmp_path, capsys):
    write_checkpoint(path := tmp_path / "c.safetensors", random_checkpoint(HEAT | {"load": {"P": [1, 2]}}))
    assert main(["export", str(path), str(tmp_path / "new/Rod.C"), "--load", "1"]) == 0
    assert re.search(r"Load: P = 1\n.*\nvoid Rod\(const double", (tmp_path / "new/Rod.C").read_text(), re.S)
    assert main(["export", str(path), str(tmp_path / "2.ONNX")]) == 0 and onnx.load(tmp_path / "2.ONNX").graph.node
    assert main(["export", str(tmp_path / "absent"), str(tmp_path / "rod.c")]) == 1
    assert "absent does not exist" in capsys.readouterr().err
