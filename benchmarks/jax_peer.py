"""The same losses, written by hand in JAX. Each is checked against pinnsweep's value before it is timed."""

from functools import partial, reduce
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pinnsweep.objective.network import layers

ACTIVATIONS = {"tanh": jnp.tanh, "sin": jnp.sin, "silu": jax.nn.silu}
CHUNK = 40
"""Steps of one call on a GPU."""
GPU_LOOPS = [
    ("loop", optax.adam(1e-3), 1),
    ("unrolled", optax.adam(1e-3), 8),
    ("flat", optax.flatten(optax.adam(1e-3)), 1),
]


def network(params, activation, x):
    for matrix, bias in params[:-1]:
        x = ACTIVATIONS[activation](x @ matrix.T + bias)
    return x @ params[-1][0].T + params[-1][1]


def by_jvp(params, activation, x):
    """d(*axes) gives the outputs' derivative [outputs, n], by nested forward mode."""

    def along(function, axis):
        return lambda x: jax.jvp(function, (x,), (jnp.zeros_like(x).at[:, axis].set(1),))[1]

    def d(*axes):
        function = partial(network, params, activation)
        for axis in axes:
            function = along(function, axis)
        return function(x).T

    return d


def by_taylor(params, activation, x):
    """The same for tanh and up to second order, with the chain rule written out. XLA drops what is unused."""
    (matrix, bias), axes = params[0], range(x.shape[1])
    value, first, second = x @ matrix.T + bias, [matrix[:, a] for a in axes], [0.0 for _ in axes]
    for matrix, bias in params[1:]:
        t = jnp.tanh(value)
        slope = 1 - t * t
        second = [(slope * (s - 2 * t * f * f)) @ matrix.T for f, s in zip(first, second)]
        value, first = t @ matrix.T + bias, [(slope * f) @ matrix.T for f in first]
    return lambda *axes: (value if not axes else (first, second)[len(axes) - 1][axes[0]]).T


def _burgers(nu, end, d, x, t):
    bubble, start, decay = 1 - x * x, -jnp.sin(np.pi * x), 1 - t / end
    n, n_x = d()[0], d(0)[0]
    u = bubble * t * n + start * decay
    u_t = bubble * (n + t * d(1)[0]) - start / end
    u_x = t * (bubble * n_x - 2 * x * n) - np.pi * jnp.cos(np.pi * x) * decay
    u_xx = t * (bubble * d(0, 0)[0] - 4 * x * n_x - 2 * n) - np.pi**2 * start * decay
    return [u_t + u * u_x - nu * u_xx]


def _fracture(d, x):
    (n1, n2), (n1_x, n2_x), bubble, slope = d(), d(0), x * (1 - x), 1 - 2 * x
    alpha, alpha_x = bubble * n2**2, slope * n2**2 + 2 * bubble * n2 * n2_x
    return (1 - alpha) ** 2 * (slope * n1 + bubble * n1_x + 0.05) ** 2 / 2 + 3 / 8 * (alpha + 0.05**2 * alpha_x**2)


def _cube(d, x, y, z):
    factor, slope = [z, z, jnp.sin(np.pi * z)], [1, 1, np.pi * jnp.cos(np.pi * z)]
    n, grad = d(), [d(axis) for axis in range(3)]
    f = [[factor[i] * grad[j][i] + (slope[i] * n[i] if j == 2 else 0) + (i == j) for j in range(3)] for i in range(3)]
    f[2][2] += 0.1
    volume = sum(f[0][j] * (f[1][j - 2] * f[2][j - 1] - f[1][j - 1] * f[2][j - 2]) for j in range(3))
    return (sum(entry**2 for row in f for entry in row) - 3) / 2 - jnp.log(volume) + jnp.log(volume) ** 2 / 8


def _flow(d, x, y):
    (u, v, _), dx, dy, laplacian = d(), d(0), d(1), d(0, 0) + d(1, 1)
    return [
        u * dx[0] + v * dy[0] + dx[2] - laplacian[0] / 40,
        u * dx[1] + v * dy[1] + dy[2] - laplacian[1] / 40,
        dx[0] + dy[1],
    ]


def _lorenz(d, t):
    (a, b, c), rate = d(), d(0)
    return [rate[0] - 10 * (b - a), rate[1] - a * (28 - c) + b, rate[2] - a * b + 8 / 3 * c]


ENERGIES = {"fracture": _fracture, "neohookean": _cube}
RESIDUALS = {
    "poisson": lambda d, x: [d(0, 0)[0] + sum(2 * k * jnp.sin(2 * k * x) for k in range(1, 6))],
    "burgers": partial(_burgers, 0.01, 2),
    "helmholtz": lambda d, x, y: [d(0, 0)[0] + d(1, 1)[0] + 9 * d()[0] - x * y],
    "kdv": lambda d, x, t: [d(1)[0] + 6 * d()[0] * d(0)[0] + d(0, 0, 0)[0]],
    "beam": lambda d, x: [d(0, 0, 0, 0)[0] + d()[0] - x],
    "flow": _flow,
    "lorenz": _lorenz,
}


def derivative_styles(case):
    return [by_jvp, by_taylor] if case.activation == "tanh" and case.name not in ("kdv", "beam") else [by_jvp]


def points(case, precision="float64"):
    """Inside, and on the face if there is one. As constants, so that XLA folds all that depends on them alone."""
    inside, *face = (each.inputs[0, 0].T.astype(precision) for each in case.sample())
    return inside, face[0] if face else None


def loss_function(case, style, precision="float64"):
    inside, face = points(case, precision)

    def loss(params):
        d = style(params, case.activation, jnp.asarray(inside))
        if case.name in ENERGIES:
            return ENERGIES[case.name](d, *inside.T).mean()
        total = sum(jnp.mean(residual**2) for residual in RESIDUALS[case.name](d, *inside.T))
        return total if face is None else total + jnp.mean(network(params, case.activation, face)[:, 0] ** 2)

    ours = case.engine().loss(0, case.weights()[0])
    np.testing.assert_allclose(
        jax.jit(loss)(parameters(case, precision)), ours, 1e-9 if precision == "float64" else 1e-3
    )
    return loss


def parameters(case, precision="float64", seeds=None):
    weights = case.weights(seeds or 1).astype(precision)
    return jax.tree.map(jnp.asarray, layers(case.architecture, weights if seeds else weights[0]))


def adam_steppers(case, precision, seeds):
    """Per style and way of batching: steps -> None, for `seeds` networks, as one compiled loop."""
    adam, start = optax.adam(1e-3), parameters(case, precision, seeds)
    for style in derivative_styles(case):
        gradient = jax.grad(loss_function(case, style, precision))

        def train(steps, params, gradient=gradient):
            def step(_, carry):
                updates, state = adam.update(gradient(carry[0]), carry[1])
                return optax.apply_updates(carry[0], updates), state

            return jax.lax.fori_loop(0, steps, step, (params, adam.init(params)))[0]

        for name, batch in (("vmap", jax.vmap), ("map", lambda f: partial(jax.lax.map, f))):
            compiled = jax.jit(lambda steps, stack, batch=batch, train=train: batch(partial(train, steps))(stack))
            yield (
                f"{style.__name__[3:]}, {name}",
                lambda steps, compiled=compiled: jax.block_until_ready(compiled(steps, start)),
            )


def gpu_steppers(case, seeds):
    """Per style and loop: chunks -> None. A loop of known length need not wait for the host, and can be unrolled."""
    start = parameters(case, "float64", seeds)
    for style, (name, adam, unroll) in product(derivative_styles(case), GPU_LOOPS):
        gradient = jax.vmap(jax.grad(loss_function(case, style)))

        def step(_, carry, gradient=gradient, adam=adam):
            updates, state = adam.update(gradient(carry[0]), carry[1])
            return optax.apply_updates(carry[0], updates), state

        chunk = jax.jit(partial(jax.lax.fori_loop, 0, CHUNK, step, unroll=unroll))
        first = start, adam.init(start)

        def run(chunks, chunk=chunk, first=first):
            jax.block_until_ready(reduce(lambda carry, _: chunk(carry), range(chunks), first))

        yield f"{style.__name__[3:]}, {name}", run


def flat_loss(case):
    """Of one vector of weights."""
    loss = loss_function(case, derivative_styles(case)[-1])
    return lambda weights: loss(layers(case.architecture, weights))
