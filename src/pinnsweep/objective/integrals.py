"""An integral as an output of the network, and the statements that make it one.

An output that stands for one number is taken at one point, and its distance from the integrand has the mean zero.
Any other is an antiderivative, which needs no quadrature at all (Yuan, Ni, Deng and Hao's auxiliary outputs).
"""

from collections.abc import Iterator

import sympy as sp

from pinnsweep.geometry.sites import Site
from pinnsweep.problem.calculus import substitute, total_derivative
from pinnsweep.problem.functions import number
from pinnsweep.problem.integrals import as_one_number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import OUTPUT, Integrated, Jet, integrals_in, pinning, plain_jet, sites_in

DEFINING = "integral"
"""The key of those statements."""


def _site(problem: Problem, integral: Integrated) -> Site:
    return (sites_in(integral.integrand) or [(None,) * problem.dimensions])[0]


def _output(problem: Problem, integral: Integrated, pinned: dict[int, float]) -> Jet:
    """Where the integrand's fields are, but for the coordinates `pinned`."""
    site, dimensions = _site(problem, integral), problem.dimensions
    places = {axis: at for axis, at in enumerate(site) if at is not None} | pinned
    jet = plain_jet(OUTPUT, problem.field_outputs + problem.carried_integrals.index(integral), dimensions)
    return jet._replace(shift=pinning(places, dimensions) if places else ())


def _value(problem: Problem, integral: Integrated) -> Jet:
    if as_one_number(integral, problem.domain):
        return _output(problem, integral, dict(enumerate(problem.domain.centre)))
    assert integral.axis is not None
    return _output(problem, integral, {} if integral.high is None else {integral.axis: integral.high})


def with_outputs(problem: Problem, expression: sp.Expr) -> sp.Expr:
    integrals = integrals_in(expression)
    return substitute(expression, {i.symbol: _value(problem, i).symbol for i in integrals}) if integrals else expression


def defining(problem: Problem) -> Iterator[tuple[Statement, bool]]:
    """Each with whether only its mean must vanish."""
    for integral in problem.carried_integrals:
        site = _site(problem, integral)
        if whole := as_one_number(integral, problem.domain):
            size = number(whole.bare_region(problem.domain).size)
            yield (
                Statement(DEFINING, size * whole.expression - _value(problem, integral)._replace(site=site).symbol),
                True,
            )
        else:
            assert integral.axis is not None
            own = _output(problem, integral, {})._replace(site=site)
            slope = total_derivative(own.symbol, integral.axis)
            yield Statement(DEFINING, slope - integral.integrand), False
            start = tuple(integral.low if axis == integral.axis else at for axis, at in enumerate(site))
            yield Statement(DEFINING, own._replace(site=start).symbol), False
