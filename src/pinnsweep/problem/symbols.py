"""The symbols that expressions are made of. No user's name reaches them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import sympy as sp

from pinnsweep.files import digest
from pinnsweep.geometry.sites import Site

Index = tuple[int, ...]
"""The order of a derivative along each coordinate."""

MAX_ORDER = 4
LOAD = sp.Symbol("load")
FIELD, OUTPUT, REFERENCE = "u", "n", "r"
"""The kinds of jet. The reference solution's are data to the loss, not unknowns."""


def coordinate(axis: int) -> sp.Symbol:
    return sp.Symbol(f"x{axis}")


def normal(axis: int) -> sp.Symbol:
    """A component of the outward normal, until it is known on which boundary."""
    return sp.Symbol(f"normal{axis}")


class Place(NamedTuple):
    """Where a function is taken, given a point."""

    site: Site
    shift: tuple[sp.Expr, ...] = ()
    """If given, a step from the point: a short one to a side of an interface, or a `pinning`."""


class Jet(NamedTuple):
    """A derivative of a field, or of an output of the network, at a site."""

    kind: str
    component: int
    orders: Index
    site: Site
    shift: tuple[sp.Expr, ...] = ()

    @property
    def place(self) -> Place:
        return Place(self.site, self.shift)

    def is_pinned(self, axis: int) -> bool:
        return bool(self.shift and (self.shift[axis] + coordinate(axis)).is_Number)

    @property
    def symbol(self) -> sp.Symbol:
        symbol = sp.Symbol(f"{self.kind}{self.component}{self.orders}@{self.site}{_named(self.shift)}")
        _JETS[symbol] = self
        return symbol


_JETS: dict[sp.Symbol, Jet] = {}


@lru_cache(maxsize=1024)
def _named(shift: tuple[sp.Expr, ...]) -> str:
    return f"+{digest(str(shift))}" if shift else ""


_STAND_INS: dict[sp.Symbol, tuple[object, float]] = {}


def stand_in(name: str, meaning: object, typical: float) -> sp.Symbol:
    """For a number that only training or a solution gives. Checks and estimates take it to be `typical`."""
    _STAND_INS[symbol := sp.Symbol(name)] = meaning, typical
    return symbol


def standing_for(symbol: sp.Expr) -> object:
    return _STAND_INS.get(symbol, (None,))[0]


def typical_value(symbol: sp.Expr) -> float | None:
    return _STAND_INS.get(symbol, (None, None))[1]


class Integrated(NamedTuple):
    """An integral in an equation or a condition. Its symbol hides the integrand from all that works point by point."""

    integrand: sp.Expr
    axis: int | None = None
    """Without one, it is over the region, as far as its fields' arguments leave it."""
    low: float = 0.0
    high: float | None = None
    """Without one, it runs up to the point itself."""

    @property
    def symbol(self) -> sp.Expr:
        if self.integrand == 0 or self.low == self.high:
            return sp.S.Zero
        return stand_in(f"integral{digest(sp.srepr(self.integrand))}{self[1:]}", self, 1.0)


def integrals_in(*expressions: sp.Expr) -> list[Integrated]:
    """Without those inside others."""
    return [each for each in map(standing_for, nodes(expressions)) if isinstance(each, Integrated)]


def with_integrands(*expressions: sp.Expr) -> list[sp.Expr]:
    inner = [each.integrand for each in integrals_in(*expressions)]
    return [*expressions, *(with_integrands(*inner) if inner else ())]


def pinning(places: Mapping[int, float], dimensions: int) -> tuple[sp.Expr, ...]:
    """The shift from any point to these values of some coordinates."""
    return tuple(float(places[a]) - coordinate(a) if a in places else sp.S.Zero for a in range(dimensions))


def plain_jet(kind: str, component: int, dimensions: int) -> Jet:
    """The function itself: no derivative, no argument fixed."""
    return Jet(kind, component, (0,) * dimensions, (None,) * dimensions)


def jet_of(symbol: sp.Expr) -> Jet | None:
    return _JETS.get(symbol)


def nodes(expressions: Iterable[sp.Expr]) -> tuple[sp.Expr, ...]:
    """Each distinct subexpression once, children first."""
    return _nodes(tuple(expressions))


@lru_cache(maxsize=1024)
def _nodes(expressions: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    seen: dict[sp.Expr, None] = {}

    def visit(node: sp.Expr) -> None:
        if node not in seen:
            for child in node.args:
                visit(child)
            seen[node] = None

    for expression in expressions:
        visit(expression)
    return tuple(seen)


def depends_on(expressions: Iterable[sp.Expr], symbol: sp.Symbol) -> bool:
    """SymPy's `has` would visit a shared part once per use."""
    return symbol in set(nodes(expressions))


def jets_in(*expressions: sp.Expr) -> list[Jet]:
    return [_JETS[node] for node in sorted((node for node in nodes(expressions) if node in _JETS), key=_order)]


def _order(symbol: sp.Symbol) -> str:
    return f"{_JETS[symbol][:4]}{symbol.name}"


def sites_in(*expressions: sp.Expr) -> tuple[Site, ...]:
    return tuple(sorted({jet.site for jet in jets_in(*expressions)}, key=str))


def places_in(*expressions: sp.Expr) -> tuple[Place, ...]:
    """Where the network must be evaluated for them."""
    places = {jet.place: None for jet in jets_in(*expressions) if jet.kind != REFERENCE}
    return tuple(sorted(places, key=lambda place: str(place.site)))


def along(axis: int, dimensions: int, order: int = 1) -> Index:
    return tuple(order * (axis == other) for other in range(dimensions))


def below(orders: Index) -> list[Index]:
    """Every derivative that the chain rule for `orders` involves, itself included."""
    return list(product(*(range(order + 1) for order in orders)))


def axes_in(expression: sp.Expr) -> list[int]:
    """The coordinates that appear in it as such, apart from what its fields depend on."""
    names = (node.name for node in nodes([expression]) if node.is_Symbol)
    return sorted(int(name[1:]) for name in names if name[0] == "x" and name[1:].isdigit())
