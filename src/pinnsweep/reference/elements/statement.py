"""A problem on any region, as integrals over the region and its walls, and constraints at points."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.calculus import partial, rebuilt, unplaced, with_fields
from pinnsweep.problem.statement import Statement, outward_normal
from pinnsweep.problem.symbols import along, jets_in, normal
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.elements.balances import balances, bending, order_in_space
from pinnsweep.reference.elements.plates import facet_pieces, rim_pieces
from pinnsweep.reference.elements.walls import Wall
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns
from pinnsweep.reference.posed import ansatz_on_walls, is_decided, is_degenerate, slopes_at

Point = tuple[float, ...]


class Spot(NamedTuple):
    """A point of one wall of the mesh, all along which the same conditions hold."""

    wall: int
    point: np.ndarray
    outward: np.ndarray
    """Along the axes in space."""


class Posed(NamedTuple):
    pieces: tuple[Piece, ...]
    """Where each is: None, a frozenset of walls, or a point."""
    notes: tuple[str, ...]
    replaced: frozenset[str]


class RegionStatement:
    """Making one refuses what does not suit."""

    def __init__(self, unknowns: Unknowns) -> None:
        problem = self.problem = unknowns.problem
        self.unknowns = unknowns
        if len(unknowns.space) not in (2, 3):
            raise Unsuited("it needs two or three coordinates in space")
        if unknowns.evolution and problem.domain.solid and unknowns.evolution.axis in problem.boundary.space:
            raise Unsuited("it needs walls that stay put")
        balances(unknowns)
        self.conditions = [each for each in unknowns.conditions if self._free(each)]
        self.at_points = [each for each in unknowns.conditions if not self._free(each)]
        self._on_walls = [*self.conditions, *ansatz_on_walls(problem)]
        self._loads = [each for each in problem.energies[1:] if self._free(each)]
        for statement in (*self.conditions, *self.at_points, *problem.energies[1:]):
            if len(statement.sites) > 1:
                raise Unsuited(f"it cannot tie two places together, as {problem.quoted(statement.key)} does")
        for statement in self._loads:
            if not (statement.on or statement.sites[0] in problem.boundary.faces):
                raise Unsuited(f"it takes loads on walls and at points only, and not {problem.quoted(statement.key)}")
        self._posed = cache(self._pose)

    def _free(self, statement: Statement) -> set[int]:
        return set(free_axes(statement.sites[0])) & set(self.unknowns.space)

    def _loose(self, statement: Statement) -> Statement:
        """In the fields that are solved for and the mesh's own normal, wherever it is taken."""
        problem = self.problem
        normals = {
            type(outward_normal(problem.boundary.solid, problem.domain, axis)).__name__: normal(axis)
            for axis in self.unknowns.space
        }
        expression = rebuilt(
            unplaced(statement.expression),
            lambda node, _: normals.get(type(node).__name__),
        )
        return statement.saying(with_fields(expression, self.unknowns.defined))

    def posed(self, spots: list[Spot], load: float, time: float) -> Posed:
        """A condition may hold at some times or loads only."""
        points = np.reshape([spot.point for spot in spots], (-1, self.problem.dimensions))
        if self.unknowns.evolution:
            points[:, self.unknowns.evolution.axis] = time
        self._at = [spot._replace(point=point) for spot, point in zip(spots, points)], load
        holds = [self._holds(each, points, load) for each in (*self._on_walls, *self._loads)]
        return self._posed(tuple(map(tuple, np.reshape(holds, (len(holds), len(spots))).T.tolist())))

    def _holds(self, statement: Statement, points: np.ndarray, load: float) -> np.ndarray:
        problem = self.problem
        if statement.key == "ansatz" and statement.on:
            return is_decided(problem, statement, points, load)
        # A load may be zero just here.
        says_something = (slopes_at(statement, points, load) != 0).any(axis=0) | statement.key.startswith(
            "boundary_energy"
        )
        return statement.bare_region(problem.domain).contains(points) & says_something

    def _pose(self, pattern: tuple[tuple[bool, ...], ...]) -> Posed:
        unknowns, (spots, load), conditions = self.unknowns, self._at, [*map(self._loose, self._on_walls)]
        energies, plain = [self._loose(each).expression for each in self._loads], (0,) * len(unknowns.space)
        where: dict[Piece, set[int]] = defaultdict(set)
        lacking, replaced, is_open = [], set[str](), False
        for spot, holds in zip(spots, pattern):
            own = [each for each, does in zip(conditions, holds) if does]
            energy = sp.Add(*(each for each, does in zip(energies, holds[len(conditions) :]) if does))
            wall = Wall(unknowns, spot.point, spot.outward, load, own, energy)
            rim = [piece for field in bending(unknowns) for piece in rim_pieces(wall, field, own)]
            for piece in (*wall.pieces, *rim):
                where[piece].add(spot.wall)
            if wall.missing and self.problem.equations and not is_degenerate(self.problem, spot.point[None], load)[0]:
                lacking.append(spot.point)
            replaced, is_open = replaced | wall.replaced, is_open or wall.sets_pressure
        pieces = [replace(piece, where=frozenset(walls)) for piece, walls in where.items()]
        for field, (flux, source, moments) in balances(unknowns).items():
            raises = unknowns.raises_of(field) if self.problem.equations else 0
            pieces.append(Piece(field, plain, source, raises=raises))
            pieces += [Piece(field, along(i, len(plain)), -each, raises=raises) for i, each in enumerate(flux)]
            pieces += [Piece(field, orders, each, raises=raises) for orders, each in moments.items()]
        pieces += [piece for field in bending(unknowns) for piece in facet_pieces(unknowns, field)]
        for statement in (each for each in self.problem.energies[1:] if each not in self._loads):
            energy, point = self._loose(statement).expression, statement.sites[0]
            pieces += [Piece(j.component, j.orders, partial(energy, j.symbol), point) for j in jets_in(energy)]
        for row, (condition, point) in enumerate(self._constraints(is_open), len(self.problem.fields)):
            # At a point, the least leak through the walls would raise a spike of pressure.
            spread = next((j.component for j in jets_in(condition) if j.component in unknowns.pressures), None)
            pieces.append(Piece(row, plain, condition, point, unknowns.raises_for(condition), spread))
        scaled = (each.saying(unknowns.scaled(each.expression)) for each in pieces if each.expression != 0)
        return Posed(tuple(scaled), self._notes(lacking, replaced), frozenset(replaced))

    def _constraints(self, is_open: bool) -> list[tuple[sp.Expr, Point]]:
        """A pressure takes one, unless a wall sets its level. One given along a wall is taken at a point."""
        unknowns, found, levelled = self.unknowns, [], set(self.unknowns.pressures if is_open else ())
        for statement in (*self.at_points, *self.conditions):
            condition = self._loose(statement).expression
            fields = {jet.component for jet in jets_in(condition)}
            is_pressure = fields <= set(unknowns.pressures)
            if is_pressure and (fields <= levelled or order_in_space(unknowns, condition)):
                continue
            if is_pressure or not self._free(statement):
                points = statement.region(self.problem.domain, self.problem.loads[-1]).survey().points
                found.append((condition, tuple(points[0].tolist())))
                levelled |= fields
        return found

    def _notes(self, lacking: list[np.ndarray], replaced: set[str]) -> tuple[str, ...]:
        problem, notes = self.problem, []
        if lacking:
            names, space, lengths = problem.coordinates, self.unknowns.space, problem.domain.lengths
            place = ", ".join(
                f"{names[axis]} = {round(lacking[0][axis] / lengths[axis], 9) * lengths[axis] + 0:.3g}"
                for axis in space
            )
            walls = f"the wall through {place}" + (f" and {len(lacking) - 1} more" if len(lacking) > 1 else "")
            notes.append(
                f"There are too few conditions on {walls}. The reference completes them as a finite element code "
                "would, with no flux or traction; a network need not find that solution."
            )
        return (*notes, *(f"It takes {problem.quoted(key)} for the normal traction." for key in sorted(replaced)))
