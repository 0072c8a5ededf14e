"""L-BFGS, BFGS and Levenberg-Marquardt from optax and optimistix, on hand-written JAX losses."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import lineax as lx
import optax
import optimistix as optx

from benchmarks.jax_peer import by_taylor
from pinnsweep.objective.network import layers

MEMORY = 50
METHODS = ("LM Cholesky", "LM QR", "BFGS")


class Peer(NamedTuple):
    advance: Callable
    """advance(n) makes n more iterations."""
    weights: Callable
    restart: Callable
    """From other first weights, without compiling again."""


def looped(begin, step, weights, weights_of=lambda carry: carry[0]):
    """`step` as one loop on the carry begin(weights), compiled before anything is timed."""
    dynamic, static = eqx.partition(begin(weights), eqx.is_array)
    state, tree = jax.tree.flatten(dynamic)  # A flat list is the cheapest to pass.

    def flat(carry):
        return jax.tree.leaves(eqx.filter(carry, eqx.is_array))

    def whole(arrays):
        return eqx.combine(jax.tree.unflatten(tree, arrays), static)

    def train(steps, arrays):
        return jax.lax.fori_loop(0, steps, lambda _, arrays: flat(step(whole(arrays))), arrays)

    loop = jax.jit(train).lower(1, state).compile()

    def advance(steps):
        state[:] = jax.block_until_ready(loop(steps, state))

    def restart(weights):
        state[:] = jax.block_until_ready(flat(begin(jnp.asarray(weights))))

    return Peer(advance, lambda: weights_of(whole(state)), restart)


def optax_lbfgs(loss, weights):
    solver, value_and_grad = optax.lbfgs(memory_size=MEMORY), optax.value_and_grad_from_state(loss)

    def step(carry):
        value, grad = value_and_grad(carry[0], state=carry[1])
        updates, state = solver.update(grad, carry[1], carry[0], value=value, grad=grad, value_fn=loss)
        return carry[0] + updates, state

    return looped(lambda w: (w, solver.init(w)), step, weights)


def optimistix(solver, function, weights):
    """It counts a rejected trial as an iteration, which flatters it."""
    fn = eqx.filter_closure_convert(lambda y, _: (function(y), None), weights, None)
    shape = jax.eval_shape(function, weights)
    return looped(
        lambda w: (w, solver.init(fn, w, None, {}, shape, None, frozenset())),
        lambda carry: solver.step(fn, carry[0], None, {}, carry[1], frozenset())[:2],
        weights,
    )


def optimistix_lbfgs(loss, weights):
    return optimistix(optx.LBFGS(0.0, 0.0, history_length=MEMORY), loss, weights)


def optimistix_bfgs(loss, weights):
    return optimistix(optx.BFGS(0.0, 0.0), loss, weights)


def optimistix_lm(residuals, weights, cholesky):
    linear = lx.Normal(lx.Cholesky()) if cholesky else lx.QR()
    return optimistix(optx.LevenbergMarquardt(0.0, 0.0, linear_solver=linear), residuals, jnp.asarray(weights))


def _field_derivative(race, setting, weights, points):
    """d(*axes) of the field. The network's derivatives are written out; JAX carries them through the ansatz."""
    network = by_taylor(layers(race.architecture, weights), "tanh", race.scaled(points))

    def d(*axes):
        axis = axes[0] if axes else 0

        def along(h):
            s = h / race.radius[axis]
            n = network() + s * network(axis) + s * s / 2 * network(axis, axis) if axes else network()
            return race.field(jnp, setting, n[0], *(x + h if i == axis else x for i, x in enumerate(points.T)))

        for _ in axes:
            along = partial(lambda f, h: jax.jvp(f, (h,), (1.0,))[1], along)
        return along(0.0)

    return d


def contender(race, setting):
    """optimistix on one of races.py."""

    def rows(term, weights, points):
        d = _field_derivative(race, setting, weights, points)
        return term.residual(jnp, d, *points.T) / len(term.points) ** 0.5

    terms, first = race.terms(setting), jnp.zeros(race.architecture.parameters)

    def residuals(weights):
        return jnp.concatenate([rows(term, weights, term.points) for term in terms])

    if setting.method == "BFGS":
        return optimistix_bfgs(lambda weights: jnp.sum(residuals(weights) ** 2), first)

    def jacobian(term, weights):
        return jax.vmap(jax.grad(lambda w, one: rows(term, w, one[None])[0]), (None, 0))(weights, term.points)

    # Left alone, optimistix makes the Jacobian with a pass through all points for each weight.
    by_rows = jax.custom_jvp(residuals)
    by_rows.defjvps(lambda tangent, _, w: jnp.concatenate([jacobian(term, w) for term in terms]) @ tangent)
    return optimistix_lm(by_rows, first, cholesky=setting.method == "LM Cholesky")
