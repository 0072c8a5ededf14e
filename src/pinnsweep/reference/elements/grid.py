"""Polynomials of one degree on one mesh, and how both are refined."""

from functools import cache, cached_property, partial
from math import comb
from typing import Any, Self

import ngsolve as ng
import numpy as np
from netgen.meshing import NgException
from scipy import sparse

from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.symbols import Index
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements import meshing
from pinnsweep.reference.elements.balances import bending
from pinnsweep.reference.elements.form import MeshForm, assembled
from pinnsweep.reference.elements.outline import Outline
from pinnsweep.reference.elements.polynomials import Simplices, monomials
from pinnsweep.reference.elements.statement import Point, RegionStatement, Spot
from pinnsweep.reference.elements.switches import curved_tests
from pinnsweep.reference.elements.tables import sampled
from pinnsweep.reference.galerkin.levels import Function
from pinnsweep.reference.galerkin.linear import MOST_ENTRIES, Factors
from pinnsweep.reference.galerkin.system import System
from pinnsweep.reference.refinement import Budget, Exhausted

_FIRST_DEGREE, _MOST_DEGREE = {2: 3, 3: 2}, {2: 12, 3: 8}
_GAIN = 10
"""By how much each grid is meant to be better than the last."""
_CORNER_SPLITS, _LEAST_SIZE = 3, 1e-8


class MeshGrid:
    def __init__(
        self, statement: RegionStatement, outline: Outline, spots: list[Spot], mesh: Any, degree: int, budget: Budget
    ) -> None:
        self.statement, self.outline, self.spots, self.mesh, self.degree = statement, outline, spots, mesh, degree
        unknowns, problem = statement.unknowns, statement.problem
        self.unknowns, self.budget = unknowns, budget
        self.per_element, self.points = comb(degree + mesh.dim, degree), mesh.ne * (degree + 2) ** mesh.dim
        if (
            mesh.ne * self.per_element * max(self.per_element * len(unknowns.fields) ** 2, self.points / mesh.ne / 2)
            > MOST_ENTRIES
        ):
            raise Exhausted
        budget.spend(0.03 + self.points * self.per_element * 6e-8)
        mesh.Curve(degree + 1)
        self.spaces = dict.fromkeys(unknowns.fields, self._continuous(degree))
        if unknowns.pressures:  # Taylor and Hood's pair; or, since a pressure jumps between fluids, a broken one.
            is_broken = any(each.carries_flux for each in problem.interfaces)
            space = ng.L2(mesh, order=degree - mesh.dim) if is_broken else self._continuous(degree - 1)
            self.spaces |= dict.fromkeys(unknowns.pressures, space)
        self.counts = [self.spaces[i].ndof if i in self.spaces else 0 for i in range(len(problem.fields))]
        self.description = f"{mesh.ne:,} finite elements of degree {degree}"
        self.notes: tuple[str, ...] = ()
        self.replaced = frozenset[str]()
        self.at_point, self._to_points = cache(self._at_point), cache(self._evaluation)
        self.sampled = cache(partial(sampled, outline, self.points, budget))
        self._vertices, self._elements = meshing.simplices(mesh)
        self._tails = np.zeros((2, 0))
        """Per element, for the worst field: the share of its highest modes, and of the modes below those."""

    @classmethod
    def first(cls, statement: RegionStatement, budget: Budget) -> Self:
        ng.SetNumThreads(1)
        ng.SetHeapSize(100_000_000)
        try:
            mesh = meshing.first_mesh(outline := Outline(statement.unknowns))
        except (RuntimeError, NgException) as error:
            raise Unsuited(f"the mesher failed ({error}); some part of the region may be too thin") from None
        degree = (
            _FIRST_DEGREE[mesh.dim]
            + bool(statement.unknowns.pressures and mesh.dim == 3)
            + 2 * bool(bending(statement.unknowns))
        )
        return cls(statement, outline, meshing.spots(mesh, outline), mesh, degree, budget)

    def _continuous(self, degree: int) -> Any:
        space = ng.H1(self.mesh, order=degree, dgjumps=bool(bending(self.unknowns)))
        return ng.Compress(ng.Periodic(space)) if self.unknowns.periodic else space

    def walls(self, chosen: frozenset[int]) -> Any:
        return ng.Region(self.mesh, ng.BND, ng.BitArray([i in chosen for i in range(len(self.mesh.GetBoundaries()))]))

    def system(self, load: float, time: float) -> System:
        pieces, notes, replaced = self.statement.posed(self.spots, load, time)
        self.notes, self.replaced = self.notes or notes, self.replaced | replaced
        counts = [*self.counts, *(1 for piece in pieces if piece.row >= len(self.counts))]
        return System(self.unknowns, pieces, counts, partial(MeshForm, self, load), time, self.budget)

    @cached_property
    def _rule(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """A space whose coefficients are values at quadrature points; those points, and their weights, by element."""
        space = ng.comp.IntegrationRuleSpace(self.mesh, order=self.degree)
        rules = space.GetIntegrationRules()
        points = meshing.places(self.mesh, rules)
        weights = ng.LinearForm(space.TestFunction() * ng.dx(intrules=rules)).Assemble().vec.FV().NumPy().copy()
        return space, points.reshape(self.mesh.ne, -1, self.mesh.dim), weights.reshape(self.mesh.ne, -1)

    def _evaluation(self, is_pressure: bool) -> sparse.csr_array:
        """From coefficients to values at the rule's points, times the weights."""
        values, field = self._rule[0], next(i for i in self.spaces if (i in self.unknowns.pressures) == is_pressure)
        integrand = self.spaces[field].TrialFunction() * values.TestFunction()
        form = ng.BilinearForm(trialspace=self.spaces[field], testspace=values)
        rule = values.GetIntegrationRules()[ng.TET if self.mesh.dim == 3 else ng.TRIG]
        # With SIMD, NGSolve gets this matrix wrong on tetrahedra from degree 6 on.
        form += ng.SymbolicBFI(integrand, intrule=rule, simd_evaluate=self.mesh.dim == 2)
        return assembled(form)

    @cached_property
    def _fits(self) -> tuple[np.ndarray, np.ndarray]:
        """Per element, QR factors of the weighted monomials at the rule's points."""
        _, points, weights = self._rule
        local = self._simplices.local(np.arange(self.mesh.ne)[:, None], points)
        return np.linalg.qr(monomials(local, self.degree, (0,) * self.mesh.dim) * np.sqrt(np.abs(weights))[..., None])

    @cached_property
    def _simplices(self) -> Simplices:
        return Simplices(self._vertices[self._elements])

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        outline, (_, points, weights) = self.outline, self._rule
        middles = outline.placed(np.einsum("eqa,eq->ea", points, weights) / weights.sum(axis=1, keepdims=True))
        return {
            "corners": self._vertices[self._elements],
            "degree": np.array([self.degree]),
            "frame": np.array([outline.centre, outline.units]),
            "sides": on_points(curved_tests(self.unknowns), middles) > 0,
        }

    def _at_point(self, field: int, orders: Index, point: Point) -> sparse.csr_array:
        """The row that gives a field's derivative there. NGSolve's own would miss a point on a curved wall."""
        scaled = self.outline.scaled(np.array([point]))
        (element,), (q, r), weights = self._simplices.locate(scaled), self._fits, self._rule[2]
        row = monomials(self._simplices.local(element, scaled), self.degree, orders)[0]
        row /= np.prod((self._simplices.sizes[element] * self.outline.units) ** orders)
        shares = q[element] @ np.linalg.solve(r[element].T, row) / np.sqrt(np.abs(weights[element]))
        own = self._to_points(field in self.unknowns.pressures)[element * len(shares) : (element + 1) * len(shares)]
        return sparse.csr_array(shares[None]) @ own

    def fitted(self, field: int, function: Function) -> np.ndarray:
        trial, test = self.spaces[field].TnT()
        values = function(self.outline.placed(self._rule[1].reshape(-1, self.mesh.dim)))
        mass = Factors(
            assembled(ng.BilinearForm(trial * test * ng.dx(intrules=self._rule[0].GetIntegrationRules()))), self.budget
        )
        return mass(self._to_points(field in self.unknowns.pressures).T @ values)

    def modes(self, field: int, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        (q, r), sizes, is_pressure = self._fits, self._rule[2], field in self.unknowns.pressures
        self.budget.spend(3e-9 * q.size * len(weights))
        values = (self._to_points(is_pressure) @ coefficients).reshape(*sizes.shape, -1)
        orthogonal = q.mT @ (values / np.sqrt(np.abs(sizes))[..., None])
        squares, degree = orthogonal**2 @ weights, self.degree - is_pressure
        # The monomials rise in degree, so the last of their orthogonal parts are what a lower degree would miss.
        ends = [comb(max(degree - lower, 0) + self.mesh.dim, self.mesh.dim) for lower in (0, 1, 2)]
        tails = np.sqrt([squares[:, low:high].sum(axis=1) for high, low in zip(ends, ends[1:])])
        tails /= max(squares.sum(), 1e-8 * sizes.sum()) ** 0.5 * (10 if is_pressure else 1)
        self._tails = np.maximum(tails, self._tails) if self._tails.size else tails
        return np.linalg.solve(r, orthogonal).reshape(-1, len(weights))

    @property
    def roughness(self) -> float:
        return float(np.linalg.norm(self._tails[0])) if self._tails.size else 1.0

    def finer(self, noise: float) -> "MeshGrid":
        mesh, degree, singular = self.mesh, min(self.degree + 1, _MOST_DEGREE[self.mesh.dim]), np.zeros(0, int)
        chosen, volumes = np.ones(mesh.ne, bool), self._rule[2].sum(axis=1) / self._rule[2].sum()
        if self._tails.size and degree > self.degree:
            tail, decay = self._tails[0], np.clip(self._tails[0] / (self._tails[1] + 1e-300), 0, 1)
            target, is_large = max(tail.max() / _GAIN, noise / 10), self._simplices.sizes > _LEAST_SIZE
            chosen = (tail * decay > 3 * target) & is_large
            # What a corner misses spreads over the region, as the square of its amplitude.
            is_rough = (np.maximum(tail, tail**2 / volumes) > target / 3) & (decay > 0.25) & is_large
            singular = np.intersect1d(self._elements[is_rough], meshing.corners_of(mesh))
        meshing.split(mesh, chosen | np.isin(self._elements, singular).any(axis=1))
        for _ in range(_CORNER_SPLITS - 1 if len(singular) else 0):
            meshing.split(mesh, np.isin(meshing.simplices(mesh)[1], singular).sum(axis=1) > 0)
        return MeshGrid(self.statement, self.outline, self.spots, mesh, degree, self.budget)
