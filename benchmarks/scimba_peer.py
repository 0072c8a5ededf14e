"""Poisson and Burgers in ScimBa's JAX backend, with its second-order optimizers."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from scimba_jax.domains.meshless_domains.domains_1d import Segment1D
from scimba_jax.nonlinear_approximation.approximation_spaces.approximation_spaces import ApproximationSpace
from scimba_jax.nonlinear_approximation.integration.monte_carlo import DomainSampler, TensorizedSampler
from scimba_jax.nonlinear_approximation.integration.monte_carlo_time import UniformTimeSampler
from scimba_jax.nonlinear_approximation.networks.mlp import MLP
from scimba_jax.nonlinear_approximation.numerical_solvers.projectors import Projector
from scimba_jax.physical_models.elliptic_pde.laplacians import LaplacianDirichletND
from scimba_jax.physical_models.temporal_pde.viscous_burgers import ViscousBurgers1D


@cache
def _parts(name):
    """The model, the sampler, and the options of the approximation space."""
    if name == "poisson":
        domain = Segment1D((-np.pi, -np.pi / 3), is_main_domain=True)
        model = LaplacianDirichletND(
            domain,
            lambda x: sum(2 * k * jnp.sin(2 * k * x) for k in range(1, 6)),
            f_bc_rhs=lambda x, normal: sum(jnp.sin(2 * k * x) / (2 * k) for k in range(1, 6)),
        )
        options = {"dims": {"x": 1}, "model_type": "x", "pre_processing": lambda x: (3 * x / np.pi + 2,)}
        return model, TensorizedSampler([DomainSampler(domain)], "x"), options
    domain = Segment1D((-1.0, 1.0), is_main_domain=True)
    model = ViscousBurgers1D(domain, (0.0, 1.0), bc="strong", ic="strong", sigma=0.01 / np.pi)
    sampler = TensorizedSampler([UniformTimeSampler((0.0, 1.0)), DomainSampler(domain)], "t_x", bc=False, ic=False)

    def ansatz(n, t, x):
        return (1 - x**2) * t * n - jnp.sin(np.pi * x) * (1 - t)

    return model, sampler, {"dims": {"t": 1, "x": 1}, "model_type": "t_x", "post_processing": ansatz}


def contender(case, optimizer, seed, chunk):
    """(advance, predict): advance() makes `chunk` more iterations."""
    (model, sampler, options), key = _parts(case.name), jax.random.PRNGKey(seed)
    net = MLP(len(options["dims"]), 1, [case.width] * case.depth, key=key)
    space = ApproximationSpace(list_models=[(net, "scalar", None)], **options)
    state = [Projector(model, space, sampler, optimizer)]

    def advanced():
        # The same key each time keeps the points fixed, as a quasi-Newton method needs.
        return jax.block_until_ready(
            state[0].project_scan(key, state[0].space, chunk, case.points, 2, resample=False)[1]
        )

    def advance():
        state[0] = advanced()

    def predict(points):
        return state[0].evaluate(*(jnp.asarray(column[:, None]) for column in points.T[::-1]))

    advanced()  # Compiles.
    return advance, predict
