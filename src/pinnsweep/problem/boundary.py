"""Puts conditions, boundary energies and quantities where their arguments, `on` and `for` say."""

from functools import cached_property

import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.shapes import Block, Intersection, Shape, Solid
from pinnsweep.geometry.sites import Site, face, fixes_any, free_axes
from pinnsweep.geometry.solids import shapes_in
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import at_site, substitute
from pinnsweep.problem.clauses import Clauses
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.solids import named_shape, parse_solid
from pinnsweep.problem.statement import Edge, Statement, outward_normal
from pinnsweep.problem.symbols import coordinate, depends_on, jets_in, nodes, normal, sites_in
from pinnsweep.problem.walls import from_inside


class Boundary:
    """A problem's region, and the parts of its boundary. Time has none: its ends are no part of `box`."""

    def __init__(self, scope: Scope, region: str | None, time: int | None) -> None:
        self.scope, self.dimensions = scope, len(scope.coordinates)
        self.space = [axis for axis in range(self.dimensions) if axis != time]
        self.block = Block(tuple(self.space), tuple(map(scope.frame.interval, self.space)))
        self.shapes: dict[str, Shape] = {"box": self.block} | scope.shapes
        self.solid: Solid = self.block
        self.domain = scope.frame
        if region is not None:
            with under("region"):
                self.solid = Intersection((self.block, parse_solid(region, self.shapes)))
                self.domain = scope.frame.of(self.solid)
                if self.domain.is_empty:
                    raise InputError("it is empty: nothing of the domain is left")

    @cached_property
    def whole(self) -> Edge:
        return Edge(self.solid, tuple(dict.fromkeys(shapes_in(self.solid))))

    @cached_property
    def faces(self) -> list[Site]:
        """The domain's faces in space that the region reaches."""
        sites = [face(axis, end, self.dimensions) for axis in self.space for end in self.domain.interval(axis)]
        return [site for site in sites if not self.domain.at(site).is_empty]

    def conditions(self, key: str, residual: sp.Expr, where: Clauses) -> list[Statement]:
        """Each of the domain's faces gets its own, as if its argument were fixed."""
        return self._placed(key, residual, where, by_faces=True)

    def energies(self, key: str, integrand: sp.Expr, where: Clauses) -> list[Statement]:
        """A shape's edge may lie on a face, and must not count twice."""
        return self._placed(key, integrand, where, by_faces=bool(where.on) and self._named(where) == (self.block,))

    def quantity(self, key: str, integrand: sp.Expr, where: Clauses) -> Statement:
        if where.on or any(map(fixes_any, sites_in(integrand))):
            return self._placed(key, integrand, where, by_faces=False)[0]
        return Statement(key, self.interior(self._restricted(integrand, where)))

    def interior(self, expression: sp.Expr) -> sp.Expr:
        """Where there is no normal, `n_x` can only be the derivative of a constant `n`."""
        normals = {normal(axis): sp.S.Zero for axis in range(self.dimensions)}
        if "n" not in self.scope.names and not normals.keys().isdisjoint(nodes([expression])):
            raise InputError(
                "`dn` and the normal belong on a boundary; add `on` and its name, or take them on one face"
            )
        return substitute(expression, normals)

    def with_normal(self, expression: sp.Expr, edge: Edge) -> sp.Expr:
        axes = {axis for shape in edge.shapes for axis in shape.axes}
        used = [axis for axis in range(self.dimensions) if depends_on([expression], normal(axis))]
        values = {normal(a): outward_normal(edge.solid, self.domain, a) if a in axes else sp.S.Zero for a in used}
        return substitute(expression, values)

    def _restricted(self, expression: sp.Expr, where: Clauses) -> sp.Expr:
        if not where.where:
            return expression
        if jets_in(test := self.scope.scalar(where.where)):
            raise InputError("after `for` comes a test on the coordinates, in which no field can appear")
        if not test.is_Number and not switch_tests([test]):
            raise InputError("after `for` comes a test, such as y < 0.5")
        return Select(test, expression, 0)

    def _named(self, where: Clauses) -> tuple[Shape, ...]:
        found: list[Shape] = []
        names: dict[Shape, str] = {}
        for name in where.on:
            if name not in self.shapes and name.lower() == "boundary":
                found += self.whole.shapes
            else:
                found.append(named_shape(name, self.shapes, "boundary"))
                names.setdefault(found[-1], name)
        if names and (absent := self.domain.of(self.solid).off_the_boundary(list(names))):
            raise InputError(f"no part of the region's boundary lies on the edge of `{names[absent[0]]}`")
        return tuple(dict.fromkeys(found))

    def _placed(self, key: str, expression: sp.Expr, where: Clauses, by_faces: bool) -> list[Statement]:
        body, expression = expression, self._restricted(expression, where)
        if not where.on:
            return [Statement(key, self._on_sites(expression))]
        sites, shapes, found = sites_in(expression), self._named(where), []
        if len(sites) > 1 or any(site[axis] is not None for site in sites for axis in self.space):
            raise InputError("with `on`, the fields take no arguments in space; narrow the part with `for`")
        if by_faces and self.block in shapes:
            placed = (at_site(self._on_face(expression, site), site) for site in self.faces)
            found = [Statement(key, each) for each in placed if jets_in(each)]
            shapes = tuple(shape for shape in shapes if shape != self.block)
        if shapes and not (edge := Edge(self.solid, shapes)).within(self.domain).is_empty:
            body = from_inside(body, edge.within(self.domain), key.startswith("conditions"))
            placed_once = self.with_normal(self._restricted(body, where), edge)
            found.append(Statement(key, at_site(placed_once, sites[0]) if sites else placed_once, edge))
        if not found:
            raise InputError("it holds nowhere on that part of the boundary")
        return found

    def _on_face(self, expression: sp.Expr, site: Site) -> sp.Expr:
        """With the normal of the one face in space that the site lies on."""
        signs = {
            axis: sign
            for axis in self.space
            for sign, end in zip((-1, 1), self.domain.interval(axis))
            if site[axis] == end
        }
        if len(signs) != 1:
            return self.interior(expression)
        return substitute(expression, {normal(a): sp.Integer(signs.get(a, 0)) for a in range(self.dimensions)})

    def _on_sites(self, expression: sp.Expr) -> sp.Expr:
        """Check that it lives on one set of free coordinates, in the region."""
        sites, names = sites_in(expression), self.scope.coordinates
        if not sites:
            raise InputError("no field appears in it")
        if not all(map(fixes_any, sites)):
            example = ", ".join([f"{self.domain.interval(0)[0]:g}", *names[1:]])
            raise InputError(
                f"every field in it needs an argument fixed, as in u({example}), or it needs `on` and a part"
            )
        if len({tuple(free_axes(site)) for site in sites}) > 1:
            raise InputError("its fields must all fix the same coordinates")
        for site in sites:
            if self.domain.at(site).is_empty:
                place = ", ".join(f"{name} = {value:g}" for name, value in zip(names, site) if value is not None)
                raise InputError(f"the region has no part at {place}")
        expression = self._on_face(expression, sites[0]) if len(sites) == 1 else self.interior(expression)
        for axis, values in enumerate(zip(*sites)):
            if values[0] is not None and depends_on([expression], coordinate(axis)):
                if len(set(values)) > 1:
                    raise InputError(f"{names[axis]} has two values here; write the number")
                expression = substitute(expression, {coordinate(axis): number(values[0])})
        if not jets_in(expression):
            raise InputError("it holds nowhere, or has no finite value where it is taken")
        return expression
