"""The problems of races.py in ScimBa's JAX backend, with its second-order optimizers."""

from functools import reduce

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from scimba_jax.domains.meshless_domains.domains_1d import Segment1D
from scimba_jax.domains.meshless_domains.domains_2d import Square2D
from scimba_jax.nonlinear_approximation.approximation_spaces.approximation_spaces import ApproximationSpace
from scimba_jax.nonlinear_approximation.model_class.funcparam_scalar import ParamScalarFunction
from scimba_jax.nonlinear_approximation.networks.mlp import MLP
from scimba_jax.nonlinear_approximation.numerical_solvers.projectors import Projector
from scimba_jax.physical_models.abstract_physical_model import AbstractPhysicalModel
from scimba_jax.physical_models.abstract_residuals import InteriorResidual

from benchmarks.solver_peers import looped
from pinnsweep.objective.network import layers

_ADAPTIVE = {
    "linesearch": "armijo",
    "adaptive_matrix_regularization": True,
    "adaptive_matrix_regularization_min": 1e-14,
}
METHODS = {
    "ENG": ("ENG", {"matrix_regularization": 1e-9}),
    "adaptive ENG": ("ENG", _ADAPTIVE),
    "damped ENG": ("ENG", _ADAPTIVE | {"matrix_regularization": 1e-2}),
    "ANaGRAM": ("ANaGRAM", {}),
    "SS-Broyden": ("SS-Broyden", {}),
}


def _residual(domain, term):
    class Residual(InteriorResidual):
        def construct_residual(self, u):
            def at(space, x):
                def d(*axes):
                    return reduce(lambda f, axis: f.partial_derivative("x", axis), axes, u)(space, x).reshape(1)

                return term.residual(jnp, d, *x)

            return ParamScalarFunction(u.dims, at, u.f_type)

    return Residual(domain, model_type="x")


def _arrays(space):
    return [array for layer in space.models[0].layers for array in (layer.weight, layer.bias)]


def contender(race, setting):
    """The optimizer's own update in one compiled loop, which spares it the overhead of `project` on each call.

    Time is one more component of x, and each term has the points of races.py.
    """
    net, box, terms = race.architecture, race.box.tolist(), race.terms(setting)
    domain = Segment1D(box[0], is_main_domain=True) if len(box) == 1 else Square2D(box, is_main_domain=True)
    model, labelled = AbstractPhysicalModel(domain), {f"term {i}": term for i, term in enumerate(terms)}
    model.physical_residuals = {label: _residual(domain, term) for label, term in labelled.items()}
    space = ApproximationSpace(
        {"x": net.inputs},
        [(MLP(net.inputs, 1, net.sizes[1:-1]), "scalar", None)],
        "x",
        race.scaled,
        lambda output, x: race.field(jnp, setting, output, *x),
    )
    name, options = METHODS[setting.method]
    optimizer = Projector(model, space, None, name, **options).optimizer
    sample = {label: (jnp.asarray(term.points),) for label, term in labelled.items()}

    def begin(weights):
        return eqx.tree_at(_arrays, space, [array for layer in layers(net, weights) for array in layer]), optimizer

    return looped(
        begin,
        lambda carry: carry[1].update(carry[0], sample)[1:],
        jnp.zeros(net.parameters),
        lambda carry: np.concatenate([np.ravel(array) for array in _arrays(carry[0])]),
    )
