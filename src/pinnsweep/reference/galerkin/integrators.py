"""A system as an ODE in its state, and SciPy's Radau method for it."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.integrate import Radau

from pinnsweep.reference.galerkin.linear import Factors
from pinnsweep.reference.galerkin.newton import Newton
from pinnsweep.reference.galerkin.system import System

_KEPT_ENTRIES, _NUDGE = 4e7, 1e-7


class Flow:
    """Time counts from `origin`, so that the first steps after it can be as short as they need."""

    def __init__(self, system: System, origin: float, within: tuple[float, float], vector: np.ndarray) -> None:
        self.system, self.origin, self.within, self.time = system, origin, within, within[0]
        self.vector = np.append(vector[: system.end], np.zeros(system.size - system.end))
        """The state that was last asked about, and all that follows from it."""
        self._newton = Newton(self._mass, system.end - system.state)

    def _mass(self, highest: np.ndarray) -> Factors:
        vector = np.append(self.vector[: self.system.state], highest)
        return Factors(self.system.mass(vector, self.time), self.system.budget)

    def _move(self, step: float, state: np.ndarray) -> None:
        self.time = min(max(self.origin + step, self.within[0]), self.within[1])
        self.vector[: self.system.state] = state

    def rates(self, step: float, state: np.ndarray) -> np.ndarray:
        system, newton, highest = self.system, self._newton, self.vector[self.system.state :]
        self._move(step, state)
        if system.has_fixed_mass:
            highest[:] = 0
            newton.factors = newton.factors or self._mass(highest)
            highest[:] = -newton.factors(system.residual(self.vector, self.time))
        else:
            found = newton.root(lambda at: system.residual(np.append(state, at), self.time), highest)
            if found is None:
                return np.full_like(state, np.nan)
            highest[:] = found
        return self.vector[system.rises]

    def consistent(self) -> np.ndarray:
        """The closest state to the present one that meets the conditions and the constraints."""
        system, orders = self.system, self.system.unknowns.orders
        self._move(0, self.vector[: system.state])
        mass = self._mass(self.vector[system.state :])
        mass.require_regular()
        for lowered in (n for n in range(max(orders), 0, -1) for _ in range(4)):
            change = np.append(np.zeros(system.state), mass(system.misses(self.vector, self.time, lowered)))
            for field in (field for field, order in enumerate(orders) if order >= lowered):
                self.vector[system.blocks[field, orders[field] - lowered]] -= change[
                    system.blocks[field, orders[field]]
                ]
        return self.vector[: system.state].copy()

    def fastest(self, state: np.ndarray) -> tuple[float, float]:
        """The largest rate of change of a disturbance, by the power method; and the work of one evaluation."""
        base, direction = self.rates(0, state), np.random.default_rng(0).normal(size=len(state))
        before, growths = self.system.budget.spent, np.empty(16)
        for i in range(len(growths)):
            direction = self.rates(0, state + direction * _NUDGE / (np.abs(direction).max() or 1)) - base
            growths[i] = np.abs(direction).max() / _NUDGE
        return float(np.exp(np.log(growths[4:]).mean())), (self.system.budget.spent - before) / len(growths)


class Shifted:
    """Solves (shift - J) x = b, with J the Jacobian of the rates. J is dense, but the system's own is not."""

    def __init__(self, system: System, jacobian: sparse.csr_array, shift: complex) -> None:
        count = system.size - system.state
        rising = sparse.eye_array(system.size, format="csr")[system.rises]
        # Each entry of the state is (b + its rate) / shift, and that rate may be an entry of the state in turn.
        inverse = power = sparse.eye_array(system.state, format="csr") / shift
        for _ in range(max(system.unknowns.orders) - 1):
            power = power @ rising[:, : system.state] / shift
            inverse = inverse + power
        self.inverse, self.from_highest = inverse, inverse @ rising[:, system.state :]
        self.by_state, self.budget = jacobian[:, : system.state], system.budget
        matrix = jacobian @ sparse.vstack([self.from_highest, sparse.eye_array(count)], format="csr")
        self.budget.spend(1e-3 + 3e-8 * jacobian.nnz)
        self.factors = Factors(matrix, system.budget, 1e-6)

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        self.budget.spend(5e-5 + 1.5e-9 * self.by_state.nnz)
        direct = self.inverse @ vector
        return direct - self.from_highest @ self.factors(self.by_state @ direct)


class Stiff(Radau):
    """Radau takes no mass matrix. So its identity and Jacobian stand as 1 and 0, and it hands over the bare shift."""

    h_abs: float

    def __init__(self, flow: Flow, state: np.ndarray, span: float, **options: Any) -> None:
        super().__init__(flow.rates, 0, state, span, jac=sparse.csc_array((len(state), len(state))), **options)
        self.flow, self.newton_tol = flow, 0.03
        self.I, self.J, self.jac = 1.0, self._linearise(0, state), None if flow.system.is_linear else self._linearise
        self.lu, self.solve_lu = self._factorise, lambda shifted, vector: shifted(vector)

    def _linearise(self, step: float, state: np.ndarray, *_: object) -> float:
        flow = self.flow
        flow.rates(step, state)
        jacobian = flow.system.jacobian(flow.vector, flow.time)
        kept = int(np.clip(_KEPT_ENTRIES / (4 * jacobian.nnz), 2, 12))
        self._shifted = lru_cache(maxsize=kept)(lambda shift: Shifted(flow.system, jacobian, shift))
        return 0.0

    def _factorise(self, shift: complex) -> Shifted:
        # To the nearest single: a step's length comes back from the sum of times with its last digits changed.
        return self._shifted(complex(np.complex64(shift)) if shift.imag else float(np.float32(shift.real)))

    def step(self) -> str | None:
        """On steps that are powers of two times the longest, so that their factors serve many."""
        halvings = np.ceil(np.log2(self.max_step / min(self.h_abs, 2 * (self.step_size or np.inf))) - 0.01)
        self.h_abs, self.LU_real = self.max_step / 2 ** max(halvings, 0), None
        return super().step()
