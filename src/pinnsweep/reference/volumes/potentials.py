"""What an equation differentiates along each axis: the conserved quantity along time, and the fluxes along space."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import sympy as sp

from pinnsweep.files import digest
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import evaluate, on_points
from pinnsweep.problem.functions import Positional
from pinnsweep.problem.jumps import jumps
from pinnsweep.problem.model import Problem
from pinnsweep.problem.sheets import Sheet
from pinnsweep.problem.symbols import depends_on, jets_in
from pinnsweep.reference.base import Unsuited

_CURE = "write it as diff(quantity, t) + diff(flux, x) = source"


def potentials(problem: Problem, key: str, sheets: Sequence[Sheet]) -> tuple[sp.Expr, list[sp.Expr]]:
    """A divisor of the equation, and per axis what the quotient is the derivative of, but for a source."""

    def has_jump(expression: sp.Expr, axis: int) -> bool:
        return any(jumps(expression, axis, problem.domain, problem.loads))

    # In p_t + K*u_x = 0 it is u that stays continuous where K jumps, and not K*u.
    jumping = [factor for factor, _, (axis,) in sheets if has_jump(factor, axis)]
    divisor = jumping[0].as_independent(*problem.field_symbols, as_Add=False)[0] if jumping else sp.S.One
    found = []
    for axis in range(problem.dimensions):
        own = [(factor / divisor, inner) for factor, inner, axes in sheets if axes == (axis,)]
        if any(has_jump(factor, axis) or (jets_in(factor) and has_jump(inner, axis)) for factor, inner in own):
            raise Unsuited(f"it needs a meaning for the jump times a derivative in {problem.quoted(key)}; {_CURE}")
        loose = [(factor, inner) for factor, inner in own if jets_in(factor)]
        form = {w: sp.Add(*(factor * partial(inner, w) for factor, inner in loose)) for w in problem.field_symbols}
        if not _is_exact(problem, form):
            raise Unsuited(f"it needs conservation laws: {problem.quoted(key)} leaves a shock's speed open; {_CURE}")
        found.append(sp.Add(*(f * inner for f, inner in own if not jets_in(f)), _integral(problem, key, form)))
    return divisor, found


def _is_exact(problem: Problem, form: dict[sp.Symbol, sp.Expr]) -> bool:
    points, random = problem.domain.survey().points, np.random.default_rng(0)
    state = {w: random.uniform(0.5, 1, len(points)) for w in form}
    crossed = ([partial(form[a], b), partial(form[b], a)] for a, b in combinations(form, 2))
    pairs = (on_points(each, points, problem.loads[-1], state) for each in crossed)
    return all(np.allclose(one, other, rtol=1e-9, atol=0, equal_nan=True) for one, other in pairs)


def _integral(problem: Problem, key: str, form: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    total = sp.S.Zero
    for field, (w, slope) in enumerate(form.items()):
        for term in sp.Add.make_args(sp.expand_mul(slope - partial(total, w), deep=False)):
            factor, rest = term.as_independent(w, as_Add=False)
            if rest.is_polynomial(w):
                total += factor * sp.Poly(rest, w).integrate().as_expr()
            elif (power := rest.as_base_exp())[0] == w and power[1] != -1 and not depends_on(power[1:], w):
                total += factor * rest * w / (power[1] + 1)
            elif rest.free_symbols == {w}:
                total += factor * _tabulated(problem, field, rest)
            else:
                raise Unsuited(f"it needs the flux of {problem.quoted(key)}; {_CURE}")
    return total


def _tabulated(problem: Problem, field: int, slope: sp.Expr) -> sp.Expr:
    """The integral of a function of one field. The table is densest at the field's typical values."""
    w = problem.field_symbols[field]

    @cache
    def table() -> Callable[[np.ndarray], np.ndarray]:
        from scipy.interpolate import CubicSpline

        middles, sizes, _ = field_scales(problem)
        at = middles[field] + sizes[field] * np.sinh(np.linspace(-5, 5, 2**15))
        slopes = evaluate([slope], {w: at})[0]
        # Far out, a slope such as exp(u) would drown the integral's digits.
        most = 1e6 * np.nanmedian(np.abs(slopes[np.abs(at - middles[field]) < sizes[field]])) or np.inf
        return CubicSpline(at, np.clip(np.nan_to_num(slopes), -most, most), extrapolate=False).antiderivative()

    members = {"values": staticmethod(lambda values: table()(values))}
    return type(f"Integral{digest(str((slope, problem.source)))}", (Positional,), members)(w)
