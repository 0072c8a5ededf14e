"""Both engines against plain nested autograd, on generated equations.

The oracle shares no code with the package: it runs the equation's text as Python, on tensors.
"""

import random
import re

import numpy as np
import pytest
import torch
from gpu import CUDA
from helpers import gradients_of, plain_loss, problem_of

from pinnsweep.config.settings import Architecture
from pinnsweep.engine import pytorch
from pinnsweep.engine.kernel import engine as kernel
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.engine.pytorch import TorchEngine
from pinnsweep.objective.parts import pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.calculus import with_fields

ACTIVATIONS = {"tanh": torch.tanh, "sin": torch.sin, "silu": torch.nn.functional.silu, "relu": torch.relu}
FUNCTIONS = {
    name: getattr(torch, name) for name in ["sin", "cos", "exp", "tanh", "atan", "sqrt", "log", "abs", "where", "erf"]
}


def generated(seed):
    source = random.Random(seed)
    coordinates, fields = "xyz"[: source.randint(1, 3)], "uv"[: source.randint(1, 2)]

    def jet(most):
        suffix = "".join(source.choices(coordinates, k=source.randint(0, most)))
        return source.choice(fields) + ("_" + suffix if suffix else "")

    shapes = [
        "{}",
        "x*{}",
        "{}*{}",
        "sin({})",
        "exp({}/9)*{}",
        "log(2 + {}**2)",
        "sqrt(1 + {}**2)",
        "atan({})",
        "abs({})",
    ]
    shapes += ["where(x > 0.4, {}, 2*{})", "(2 + {}**2)**0.3", "erf({})"]

    def formula(field, most):
        return " + ".join(
            [f"0.7*{field}", "cos(3*x)", *(source.choice(shapes).format(jet(most), jet(1)) for _ in range(3))]
        )

    problem = {"domain": {name: [0, 1 + i] for i, name in enumerate(coordinates)}, "fields": list(fields)}
    if seed % 4 == 3:
        problem["energy"] = " + ".join(formula(field, 2) for field in fields)
    else:
        problem["equations"] = [formula(field, 4 if len(coordinates) < 3 else 2) + " = 0" for field in fields]
    if seed % 3 == 0:
        problem["ansatz"] = {"u": "x*(1 - x)*N1**2 + sin(x)"}
    net = Architecture(
        len(coordinates),
        len(fields),
        source.choice([1, 3, 7, 13]),
        source.randint(1, 4),
        list(ACTIVATIONS)[seed // 3 % 4],
        seed % 2 == 0,
    )
    return problem, net, source.choice([1, 5, 13, 19])


def forward(net, weights, x):
    start = 0
    for i, (fan_in, fan_out) in enumerate(zip(net.sizes, net.sizes[1:])):
        x = x @ weights[start : start + fan_in * fan_out].reshape(fan_out, fan_in).T
        start += fan_in * fan_out
        if i < net.depth or net.output_bias:
            x, start = x + weights[start : start + fan_out], start + fan_out
        x = ACTIVATIONS[net.activation](x) if i < net.depth else x
    return x


def oracle(source, net, weights, points, text, features=()):
    points = torch.tensor(points, requires_grad=True)
    names = FUNCTIONS | dict(zip(source["domain"], points.T))
    inputs = [*(points[:, axis] for axis in net.axes), *(eval(each, names) for each in features)]
    outputs = forward(net, weights, torch.stack(inputs, -1))
    for i, field in enumerate(source["fields"]):
        names[field] = eval(source.get("ansatz", {}).get(field, "N"), names | {"N": outputs[:, i], "N1": outputs[:, 0]})
    for field, suffix in re.findall(r"\b([uv])_(\w+)", text):
        value = names[field]
        for name in suffix:
            anchored = value.sum() + 0 * torch.exp(points).sum()  # ReLU's derivatives leave the graph.
            value = torch.autograd.grad(anchored, points, create_graph=True)[0][:, list(source["domain"]).index(name)]
        names[f"{field}_{suffix}"] = value
    return eval(text.removesuffix(" = 0"), names)


def gradient_of(scalar, weights):
    return torch.autograd.grad(scalar, weights, retain_graph=True)[0].numpy()


def close(actual, expected, tolerance=1e-10):
    actual = actual.cpu() if isinstance(actual, torch.Tensor) else actual
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * max(np.abs(expected).max(), 1e-30))


def make(kind, net, forms, samples, precision="float64"):
    if kind == "kernel":
        return KernelEngine(net, forms, samples, precision)
    return TorchEngine(net, forms, samples, precision, "cpu" if kind == "torch" else kind)


def check(source, net, count, kind):
    loss, random = plain_loss(problem_of(source)), np.random.default_rng(0)
    loss.forms = loss.forms[:1]  # An interface's terms follow.
    samples = [loss.sample("lhs", count, 0, random)[:1] for _ in range(2)]
    stack = random.normal(size=(2, net.parameters)) / np.sqrt(net.width + 1)
    weights, points = torch.tensor(stack[1], requires_grad=True), samples[1][0].inputs[0, 0].T
    if "energy" in source:
        total = oracle(source, net, weights, points, source["energy"]).mean() * loss.region.size
    else:
        residuals = torch.cat([oracle(source, net, weights, points, text) for text in source["equations"]]) / count**0.5
        total = residuals.square().sum()
    for precision, tolerance in (("float32", 2e-4), ("float64", 1e-10)):
        engine = make(kind, net, loss.forms, samples, precision)
        losses, gradients = gradients_of(engine, stack)
        close([losses[1], engine.loss(1, stack[1])], [total.item()] * 2, tolerance)
        close(gradients[1], gradient_of(total, weights), tolerance)
        close(
            sum(2 * tile.left @ tile.values for tile in engine.tiles(1, stack[1])),
            gradient_of(total, weights),
            tolerance,
        )
    if "equations" in source:
        (tile,) = engine.tiles(1, stack[1])
        rows = len(source["equations"])
        close(tile.values.reshape(rows, -1)[:, :count].flatten(), residuals.detach().numpy())
        jacobian = np.array([gradient_of(residual, weights) for residual in residuals])
        close(tile.left.reshape(net.parameters, rows, -1)[:, :, :count].reshape(net.parameters, -1).T, jacobian)
        close(engine.values(1, stack[1]).ravel() / count**0.5, residuals.detach().numpy())
    return loss


@pytest.mark.parametrize("kind", ["kernel", "torch", CUDA])
@pytest.mark.parametrize("seed", range(16))
def test_generated_equations(seed, kind):
    check(*generated(seed), kind)


@pytest.mark.parametrize("kind", ["kernel", "torch"])
@pytest.mark.parametrize(
    ("equation", "channels"),
    [
        ("u_xx + 3*u_yy + u**3", 4),
        ("u_y + u*u_x - 0.1*u_xx", 3),
        ("u_xxxx + 2*u_xxyy + u_yyyy", 11),
        ("u_xx + x*u_yy", 5),
        ("u_xx + (1 + exp(-(x + 20)**2))*u_yy", 5),
        ("u_xx + (1 + 1e-18*x**2)*u_yy", 5),
        ("(2 + sin(x))*(u_xx + u_yy)", 4),
    ],
)
def test_a_fixed_combination_of_derivatives_takes_one_channel(equation, channels, kind):
    source = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": [equation + " = 0"]}
    assert check(source, Architecture(2, 1, 5, 3), 11, kind).forms[0].channels.size == channels


@pytest.mark.parametrize("kind", ["kernel", "torch", CUDA])
@pytest.mark.parametrize(("text", "omitted"), [("u_xx + 3*u_yy + u**3", ()), ("u_xxy*u + u_y", (0,))])
def test_features_against_autograd(text, omitted, kind):
    source = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": [text + " = 0"]}
    problem, net = problem_of(source), Architecture(2, 1, 5, 2, features=2, omitted=omitted)
    formulas = ["sin(3*x)*y", "log(1 + x**2 + y)"]
    scaling = Scaling([0, 0], [1, 1], [0], [1], tuple(map(problem.scope.scalar, formulas)))
    form, part = pointwise([with_fields(problem.equations[0].expression, problem.ansatz)], scaling)
    random = np.random.default_rng(0)
    points, stack = random.random((11, 2)), random.normal(size=(1, net.parameters)) / 2
    engine = make(kind, net, [form], [[part.located(points, np.ones((1, 11)), 0)]])
    weights = torch.tensor(stack[0], requires_grad=True)
    residuals = oracle(source, net, weights, points, text, formulas)
    close(engine.values(0, stack[0])[0], residuals.detach().numpy())
    close(gradients_of(engine, stack)[1][0], gradient_of(residuals.square().sum(), weights))
    (tile,) = engine.tiles(0, stack[0])
    close(tile.left[:, :11].T, np.array([gradient_of(residual, weights) for residual in residuals]))


@pytest.mark.parametrize("kind", ["kernel", "torch", CUDA])
def test_conditions_and_many_tiles(kind, monkeypatch):
    for module in (kernel, pytorch):
        monkeypatch.setattr(module, "TILE_ENTRIES", 20_000)
    source = {"domain": {"x": [0, 1], "y": [0, 2]}, "fields": ["u"], "equations": ["u_y + u_x = 0"]}
    source["conditions"] = ["u_x(0, y) = 2*u(1, y)"]
    net, loss = Architecture(2, 1, 11, 2), plain_loss(problem_of(source))
    sample, stack = (
        loss.sample("lhs", 301, 0, np.random.default_rng(0)),
        np.random.default_rng(1).normal(size=(1, net.parameters)),
    )
    weights, (left, right) = torch.tensor(stack[0], requires_grad=True), sample[1].inputs[0]
    parts = [
        oracle(source, net, weights, sample[0].inputs[0, 0].T, "u_y + u_x"),
        oracle(source, net, weights, left.T, "u_x") - 2 * oracle(source, net, weights, right.T, "u"),
    ]
    assert (left[0] == 0).all() and (right[0] == 1).all() and (left[1] == right[1]).all()
    residuals, engine = (torch.cat([part / len(part) ** 0.5 for part in parts]), make(kind, net, loss.forms, [sample]))
    jacobian = np.array([gradient_of(residual, weights) for residual in residuals])
    close(gradients_of(engine, stack)[1][0], gradient_of(residuals.square().sum(), weights))
    products = [tile.left @ tile.right.T for tile in engine.tiles(0, stack[0])]
    assert len(products) > 3
    close(sum(products), jacobian.T @ jacobian)


@pytest.mark.parametrize("kind", ["kernel", "torch", CUDA])
def test_an_energys_curvature_is_exact_in_the_last_layer(kind):
    source = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "sqrt(1 + u_x**2) + u**2*u_x - x*u"}
    net, loss = Architecture(1, 1, 5, 2), plain_loss(problem_of(source))
    sample, stack = (
        loss.sample("lhs", 13, 0, np.random.default_rng(0)),
        np.random.default_rng(1).normal(size=net.parameters),
    )
    hessian = torch.autograd.functional.hessian(
        lambda w: oracle(source, net, w, sample[0].inputs[0, 0].T, source["energy"]).mean(), torch.tensor(stack)
    )
    (tile,) = make(kind, net, loss.forms, [sample]).tiles(0, stack)
    close(2 * (tile.left @ tile.right.T)[-6:, -6:], hessian[-6:, -6:].numpy())
