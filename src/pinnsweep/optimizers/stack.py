"""What a step of Levenberg-Marquardt asks of the networks that take it together."""

from typing import NamedTuple, Protocol

import numpy as np

from pinnsweep.engine.interface import Engine
from pinnsweep.optimizers.gauss_newton import GaussNewton
from pinnsweep.optimizers.guesses import followed
from pinnsweep.optimizers.state import State
from pinnsweep.optimizers.subspace import Subspace
from pinnsweep.optimizers.traits import subspace_size


class Model(NamedTuple):
    """Of one network: see `GaussNewton`."""

    subspace: Subspace
    gradient: np.ndarray
    size: float
    rows: int


class Attempt(NamedTuple):
    straight: np.ndarray
    loss: float
    """The least among the guesses, which is that after `step`."""
    step: np.ndarray


class Stack(Protocol):
    """Its dictionaries are by network."""

    models: dict[int, Model]
    is_energy: bool

    def attempts(self, dampings: dict[int, float], losses: np.ndarray) -> dict[int, Attempt]:
        """For those whose damped matrix is positive definite."""

    def responses(self, values: dict[int, np.ndarray]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """The gradient and the straight step that rows with these values would give, at the last damping."""


def subspace_of(engine: Engine, state: State, network: int, rows: int) -> Subspace:
    units, draw = state["units"][network], int(state["steps"][network])
    return Subspace(units, subspace_size(len(units), rows), draw, engine.algebra, engine.architecture.unknowns)


class Alone:
    """A stack of one network, which is number `place` of `engine`."""

    def __init__(self, engine: Engine, place: int, network: int, weights: np.ndarray, subspace: Subspace) -> None:
        self._network, self._model = network, (model := GaussNewton(engine, place, weights, subspace))
        self.models = {network: Model(subspace, model.gradient, model.size, engine.tiled_rows)}
        self.is_energy = model.is_energy

    def attempts(self, dampings: dict[int, float], losses: np.ndarray) -> dict[int, Attempt]:
        model, i = self._model, self._network
        if not model.factor(dampings[i]):
            return {}
        straight = model.descent(model.gradient)
        return {i: Attempt(straight, *followed(model, straight, losses[i], dampings[i]))}

    def responses(self, values: dict[int, np.ndarray]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        gradient = self._model.pulled_back(self._model.algebra.from_numpy(values[self._network]))
        return {self._network: (gradient, self._model.descent(gradient))}
