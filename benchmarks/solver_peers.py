"""L-BFGS, BFGS and Levenberg-Marquardt from optax, optimistix and SciPy, on the hand-written JAX losses.

A peer is a function of the first weights that returns (advance, weights): advance(n) makes n more iterations.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import lineax as lx
import optax
import optimistix as optx

MEMORY = 50


def _looped(step, carry, weights_of):
    """`step` as one compiled loop, compiled before anything is timed."""
    dynamic, static = eqx.partition(carry, eqx.is_array)

    def body(_, arrays):
        return eqx.filter(step(eqx.combine(arrays, static)), eqx.is_array)

    loop = jax.jit(lambda steps, arrays: jax.lax.fori_loop(0, steps, body, arrays)).lower(1, dynamic).compile()
    state = [dynamic]

    def advance(steps):
        state[0] = jax.block_until_ready(loop(steps, state[0]))

    return advance, lambda: weights_of(state[0])


def optax_lbfgs(loss, weights):
    solver, value_and_grad = optax.lbfgs(memory_size=MEMORY), optax.value_and_grad_from_state(loss)

    def step(carry):
        value, grad = value_and_grad(carry[0], state=carry[1])
        updates, state = solver.update(grad, carry[1], carry[0], value=value, grad=grad, value_fn=loss)
        return carry[0] + updates, state

    return _looped(step, (weights, solver.init(weights)), lambda carry: carry[0])


def optimistix(solver, function, weights):
    """It counts a rejected trial as an iteration, which flatters it."""
    fn = eqx.filter_closure_convert(lambda y, _: (function(y), None), weights, None)
    state = solver.init(fn, weights, None, {}, jax.eval_shape(function, weights), None, frozenset())
    return _looped(lambda c: solver.step(fn, c[0], None, {}, c[1], frozenset())[:2], (weights, state), lambda c: c[0])


def optimistix_lbfgs(loss, weights):
    return optimistix(optx.LBFGS(0.0, 0.0, history_length=MEMORY), loss, weights)


def optimistix_bfgs(loss, weights):
    return optimistix(optx.BFGS(0.0, 0.0), loss, weights)


def optimistix_lm(residuals, weights, cholesky):
    linear = lx.Normal(lx.Cholesky()) if cholesky else lx.QR()
    return optimistix(optx.LevenbergMarquardt(0.0, 0.0, linear_solver=linear), residuals, jnp.asarray(weights))
