"""The shapes that a problem names, and the region that it makes of them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import sympy as sp

from pinnsweep.config.schema import ShapeConfig
from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.geometry import shapes as geometry
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Ball, Block, Difference, Intersection, Polygon, Shape, Solid, Union
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.symbols import coordinate
from pinnsweep.problem.syntax import MAX_NESTING

MAX_INSIDE_CORNERS = 50


def make_shape(config: ShapeConfig, coordinates: Sequence[str], constant: Callable[[str], float]) -> Shape:
    named = config.centre or config.box or config.corners or {}
    for name in named.keys() - set(coordinates):
        raise InputError(f"unknown coordinate {excerpt(name)}; {suggestion(name, coordinates)}")
    names = [name for name in coordinates if name in named]
    axes = tuple(map(coordinates.index, names))
    if config.centre and config.radius is not None:
        return Ball(axes, tuple(constant(config.centre[name]) for name in names), constant(config.radius))
    if config.box:
        return Block(axes, tuple((constant(low), constant(high)) for low, high in (config.box[n] for n in names)))
    assert config.corners
    return Polygon(axes, tuple(zip(*(map(constant, config.corners[name]) for name in names))))


def require_few(shapes: Mapping[str, Shape]) -> None:
    axes = {axis for shape in shapes.values() for axis in shape.axes}
    corners = sum(len(shape.corners) for shape in shapes.values() if isinstance(shape, Polygon))
    limits = geometry.MAX_SHAPES, geometry.MAX_CORNERS
    if len(axes) > 2:
        limits = geometry.MAX_SHAPES_3D, geometry.MAX_CORNERS_3D if len(axes) <= geometry.MAX_EXACT_AXES else 0
    for count, limit, what in zip((len(shapes), corners), limits, ("shapes", "corners")):
        if count > limit:
            raise InputError(f"shapes: there are {count:,} {what}; in {len(axes)} coordinates the limit is {limit:,}")


def named_shape(name: str, shapes: Mapping[str, Shape], *also: str) -> Shape:
    if name not in shapes:
        advice = suggestion(name, [*shapes, *also]) if shapes else "there are no `shapes`"
        raise InputError(f"unknown shape {excerpt(name)}; {advice}")
    return shapes[name]


def solid_tokens(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text.replace("\u2212", "-"))


def parse_solid(text: str, shapes: Mapping[str, Shape]) -> Solid:
    """`+` unites, `-` cuts and `&` intersects, from left to right."""
    tokens = solid_tokens(text)[::-1]

    def operand(depth: int) -> Solid:
        if depth > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} deep")
        token = tokens.pop() if tokens else ""
        if token == "(":
            inner = chain(depth + 1)
            if not tokens or tokens.pop() != ")":
                raise InputError("its brackets do not match")
            return inner
        if not re.fullmatch(r"\w+", token):
            raise InputError(f"a shape's name is needed {f'before {token!r}' if token else 'at its end'}")
        return named_shape(token, shapes)

    def chain(depth: int) -> Solid:
        solid = operand(depth)
        while tokens and tokens[-1] in "+-&":
            sign, others = tokens[-1], []
            while tokens and tokens[-1] == sign:  # One node for a run, so that many holes do not nest deep.
                tokens.pop()
                others.append(operand(depth))
            if sign == "-":
                solid = Difference(solid, tuple(others))
            else:
                solid = (Union if sign == "+" else Intersection)((solid, *others))
            depth += 1
        return solid

    solid = chain(0)
    if tokens:
        raise InputError(f"cannot read {tokens[-1]!r}; join shapes with + (unite), - (cut) and & (intersect)")
    return solid


def squared_distance(ball: Ball) -> sp.Expr:
    """From its centre."""
    return sp.Add(*((coordinate(axis) - number(at)) ** 2 for axis, at in zip(ball.axes, ball.centre)))


def inside(shape: Shape, frame: Region) -> sp.Expr:
    """1 in the shape and 0 outside, from tests that are smooth, so that it is a formula like any other."""
    symbols = [coordinate(axis) for axis in shape.axes]
    if isinstance(shape, Ball):
        return Select(number(shape.radius**2) - squared_distance(shape), 1, 0)
    if isinstance(shape, Block):
        # The ends count as inside, so that a layer holds on a face that it shares with the domain.
        pairs = zip(symbols, shape.intervals)
        return reduce(sp.Mul, (Select(number(a) - x, 0, 1) * Select(x - number(b), 0, 1) for x, (a, b) in pairs))
    if len(shape.corners) > MAX_INSIDE_CORNERS:
        raise InputError(f"inside takes a polygon of up to {MAX_INSIDE_CORNERS} corners")
    # The winding number: each side that passes over the point counts, with the sign of its direction.
    (x, y), sides = symbols, []
    corners = [[_past_faces(at, *frame.interval(axis)) for at, axis in zip(each, shape.axes)] for each in shape.corners]
    for (a, b), (c, d) in zip(corners, corners[1:] + corners[:1]):
        if a != c:
            height = number(b) + number((d - b) / (c - a)) * (x - number(a))
            sides.append((Select(x - number(c), 1, 0) - Select(x - number(a), 1, 0)) * Select(height - y, 1, 0))
    return sp.Add(*sides)


def _past_faces(at: float, low: float, high: float) -> float:
    """So that a polygon too holds on a face that it shares with the domain."""
    gap = 1e-10 * (high - low) + 8 * math.ulp(at)
    return low - gap if abs(at - low) < gap else high + gap if abs(at - high) < gap else at
