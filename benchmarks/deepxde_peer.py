"""Poisson and Burgers in DeepXDE, on its PyTorch backend."""

import contextlib
import io

import numpy as np
import torch

with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
    import deepxde as dde

    dde.config.set_default_float("float64")


def exact_poisson(x):
    return sum(np.sin(2 * k * x) / (2 * k) for k in range(1, 6))


def model(case, right_end=np.pi, seed=0):
    dde.config.set_random_seed(seed)
    net = dde.nn.FNN(case.architecture.sizes, "tanh", "Glorot uniform")
    if case.name == "poisson":
        geometry = dde.geometry.Interval(-np.pi, right_end)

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


def adam_then_lbfgs(case, right_end, seed):
    """The paper's protocol. Returns the trained network as a function."""
    own = model(case, right_end, seed)
    own.compile("adam", lr=1e-3, verbose=0)
    own.train(iterations=10_000, display_every=10**9, verbose=0)
    dde.optimizers.set_LBFGS_options(maxiter=10_000, gtol=1e-8)
    own.compile("L-BFGS", verbose=0)
    own.train(display_every=10**9, verbose=0)
    return own.predict
