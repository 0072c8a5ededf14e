"""An energy's minimiser among polynomials: the ansatz, with Legendre series in the network's place."""

from collections.abc import Sequence
from itertools import product
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.geometry.polynomial import exact_for
from pinnsweep.geometry.region import Region
from pinnsweep.objective.terms import Term, loss_terms
from pinnsweep.problem.breakpoints import cut
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.polynomial.basis import Basis, Polynomial

DEGREES = {1: (48, 32), 2: (20, 14), 3: (8, 6)}
"""By dimension: the reference's degree, and that of the solution which gives its error."""


class _Integral:
    """One term of the energy, as a function of the coefficients [outputs, basis]."""

    def __init__(self, term: Term, problem: Problem, basis: Basis) -> None:
        self.jets = term.unknowns
        region = term.where(problem.loads[-1], *problem.formulas)
        self.points, shares = exact_for(region, basis.degree + 4)
        self.weights = shares * region.size
        self.expression = term.expression
        self.slopes = [partial(term.expression, jet.symbol) for jet in self.jets]
        self.curvatures = [partial(slope, jet.symbol) for slope in self.slopes for jet in self.jets]
        matrices = {orders: basis.at(self.points, orders).matrix().T for orders in {jet.orders for jet in self.jets}}
        self.bases = [matrices[jet.orders] for jet in self.jets]

    def weighted(self, expressions: list[sp.Expr], coefficients: np.ndarray, load: float) -> np.ndarray:
        jets = {jet.symbol: basis @ coefficients[jet.component] for jet, basis in zip(self.jets, self.bases)}
        return on_points(expressions, self.points, load, jets) * self.weights

    def add_gradient(self, gradient: np.ndarray, coefficients: np.ndarray, load: float) -> None:
        for jet, basis, slope in zip(self.jets, self.bases, self.weighted(self.slopes, coefficients, load)):
            gradient[jet.component] += slope @ basis

    def add_hessian(self, hessian: np.ndarray, coefficients: np.ndarray, load: float) -> None:
        curvatures = self.weighted(self.curvatures, coefficients, load).reshape(len(self.jets), len(self.jets), -1)
        for jet, basis, row in zip(self.jets, self.bases, curvatures):
            for output in {other.component for other in self.jets if other.component <= jet.component}:
                mixed = sum(c[:, None] * b for o, b, c in zip(self.jets, self.bases, row) if o.component == output)
                hessian[jet.component, :, output] += basis.T @ mixed


def _minimise(problem: Problem, degree: int) -> np.ndarray:
    """Coefficients [loads, outputs, basis], by L-BFGS in variables that one Hessian has made round."""
    from scipy.linalg import LinAlgError, cholesky, solve_triangular
    from scipy.optimize import minimize

    basis = Basis(problem.domain, degree, Ritz.is_total)
    integrals = [_Integral(term, problem, basis) for term in loss_terms(problem, problem.domain)]
    start = np.zeros((problem.outputs, basis.size))
    hessian: np.ndarray = np.zeros(start.shape * 2)
    for integral in integrals:
        integral.add_hessian(hessian, start, problem.loads[0])
    hessian = hessian.reshape(start.size, -1)
    if problem.domain.solid:  # Some polynomials all but vanish on a part of their box.
        hessian += 1e-11 * np.diag(hessian.diagonal())
    try:
        root = cholesky(hessian, lower=True)
    except (LinAlgError, ValueError):
        raise Unsuited("it needs an energy that is convex where the network is zero") from None

    def moved(step: np.ndarray) -> np.ndarray:
        return start + solve_triangular(root, step, lower=True, trans="T", check_finite=False).reshape(start.shape)

    def energy(step: np.ndarray, load: float) -> tuple[float, np.ndarray]:
        coefficients, gradient = moved(step), np.zeros_like(start)
        value = sum(each.weighted([each.expression], coefficients, load).sum() for each in integrals)
        if not np.isfinite(value):
            return 1e30, np.zeros(start.size)
        for integral in integrals:
            integral.add_gradient(gradient, coefficients, load)
        return value, solve_triangular(root, gradient.ravel(), lower=True, check_finite=False)

    results = []
    for load in problem.loads:
        # The first gradient is about the Newton step, so it sets the scale of the unknowns and the energy.
        size = float(np.linalg.norm(energy(np.zeros(start.size), load)[1])) or 1.0

        def scaled(step: np.ndarray, size: float = size, load: float = load) -> tuple[float, np.ndarray]:
            value, gradient = energy(size * step, load)
            return value / size**2, gradient / size

        found = minimize(
            scaled, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"ftol": 1e-15, "gtol": 1e-8}
        )
        if not np.linalg.norm(found.jac) < 1e-3 and size**2 > 1e-20 * abs(energy(np.zeros(start.size), load)[0]):
            raise Unsuited(f"it did not converge at the load {load:g}")
        start = moved(size * found.x)
        results.append(start)
    return np.array(results)


class Ritz(Polynomial):
    is_total = False
    description = "a Ritz solution in Legendre polynomials"

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        terms = loss_terms(problem, problem.domain)
        if any(term.role != "energy" or len(term.sites) > 1 for term in terms) or problem.dimensions not in DEGREES:
            raise Unsuited("it needs an `energy` in up to three coordinates, whose `ansatz` meets all conditions")
        # Two polynomials would agree on a solution that knows nothing of a thin layer.
        energy, domain = problem.energies[0].expression, problem.domain
        stiffness = [partial(partial(energy, jet.symbol), jet.symbol) for jet in jets_in(energy)]
        for load, axis in product(loads_for(stiffness, problem.loads), domain.axes):
            pieces = cut(domain, stiffness, load).cuts.pieces(axis, *domain.interval(axis))
            if np.diff(pieces).min() < 2 * domain.lengths[axis] / DEGREES[problem.dimensions][1] ** 1.5:
                raise Unsuited("it cannot resolve so thin a layer of another stiffness")

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        fine, coarse = (
            cls(problem, {"degree": np.array([n]), "coefficients": _minimise(problem, n)})
            for n in DEGREES[problem.dimensions]
        )
        return fine.checked_by(coarse)
