"""DeepXDE, on its PyTorch backend."""

import contextlib
import io

import numpy as np
import torch

from benchmarks.races import exact_poisson
from benchmarks.solver_peers import Peer

with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
    import deepxde as dde

    dde.config.set_default_float("float64")

METHODS = {"short Adam, L-BFGS": 100, "Adam, L-BFGS": 1000}
"""Steps of Adam."""
LOSS_FACTOR = 1e8
"""PyTorch's L-BFGS drops curvature pairs under 1e-10, which stalls it on a small loss."""
LBFGS_CHUNK = 10
"""Iterations per call, each of which costs one more evaluation."""


def model(case):
    dde.config.set_random_seed(0)
    net = dde.nn.FNN(case.architecture.sizes, "tanh", "Glorot uniform")
    if case.name == "poisson":
        geometry = dde.geometry.Interval(-np.pi, np.pi)

        def residual(x, u):
            return dde.grad.hessian(u, x) + sum(2 * k * torch.sin(2 * k * x) for k in range(1, 6))

        conditions = [dde.icbc.DirichletBC(geometry, exact_poisson, lambda _, on_boundary: on_boundary)]
    else:
        geometry, conditions = dde.geometry.Rectangle([-1, 0], [1, 2]), []
        net.apply_output_transform(
            lambda p, n: (1 - p[:, :1] ** 2) * p[:, 1:] * n - torch.sin(np.pi * p[:, :1]) * (1 - p[:, 1:] / 2)
        )

        def residual(p, u):
            return dde.grad.jacobian(u, p, j=1) + u * dde.grad.jacobian(u, p, j=0) - 0.01 * dde.grad.hessian(u, p)

    data = dde.data.PDE(geometry, residual, conditions, case.points, 2 * len(conditions), train_distribution="LHS")
    return dde.Model(data, net)


def adam_stepper(case):
    own = model(case)
    own.compile("adam", lr=1e-3, verbose=0)
    return lambda steps: own.train(iterations=steps, display_every=10**9, verbose=0)


def _race_model(race, setting):
    """With the points of races.py: DeepXDE draws none."""

    def residual(term, points, u):
        def d(*axes):
            if len(axes) == 2:
                return dde.grad.hessian(u, points, i=axes[0], j=axes[1])
            return dde.grad.jacobian(u, points, j=axes[0]) if axes else u

        return term.residual(torch, d, *points.split(1, dim=1))

    terms, net = race.terms(setting), dde.nn.FNN(race.architecture.sizes, "tanh", "zeros")
    centre, radius = torch.as_tensor(race.centre), torch.as_tensor(race.radius)
    net.apply_feature_transform(lambda points: (points - centre) / radius)
    net.apply_output_transform(lambda points, n: race.field(torch, setting, n, *points.split(1, dim=1)))
    conditions = [
        dde.icbc.PointSetOperatorBC(term.points, 0.0, lambda points, u, _, term=term: residual(term, points, u))
        for term in terms[1:]
    ]
    geometry = dde.geometry.Hypercube(*race.box.T)
    data = dde.data.PDE(geometry, lambda x, u: residual(terms[0], x, u), conditions, anchors=terms[0].points)
    return dde.Model(data, net), [LOSS_FACTOR] * len(terms)


def contender(race, setting):
    """Adam, then L-BFGS. It calls the model's own step, since `train` also tests the model on each call."""
    (own, loss_weights), done = _race_model(race, setting), [0]
    dde.optimizers.set_LBFGS_options(gtol=0)
    dde.optimizers.LBFGS_options.update(iter_per_step=LBFGS_CHUNK, fun_per_step=25 * LBFGS_CHUNK)

    def advance(count):
        for _ in range(count):
            if done[0] == METHODS[setting.method]:
                own.compile("L-BFGS", loss_weights=loss_weights, verbose=0)
            for _ in range(LBFGS_CHUNK if own.opt_name == "adam" else 1):
                own.train_step(own.data.train_x, None, None)
            done[0] += LBFGS_CHUNK

    def restart(weights):
        torch.nn.utils.vector_to_parameters(torch.tensor(weights), own.net.parameters())
        own.compile("adam", lr=1e-2, loss_weights=loss_weights, verbose=0)
        done[0] = 0

    return Peer(advance, lambda: torch.nn.utils.parameters_to_vector(own.net.parameters()).detach(), restart)
