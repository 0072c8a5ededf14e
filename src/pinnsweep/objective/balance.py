"""Scales for the network's inputs and outputs, and weights that balance the terms.

They come from dimensional analysis of the equations and conditions, never from the solution. Output c is taken to be
shift_c + gain_c * n, with n of order one and varying at wavenumber k_a along axis a. For a residual r and a jet j of c:

    drive      d   = rms r, with every output at its shift
    response   R_j = rms (dr/dj) * prod_a k_a^(order of j along a)
    gain_c         = the largest of half the prescribed range and each d / R_c, where R_c^2 sums R_j^2 over c's jets
    weight of r    = 1 / sum_c (R_c * gain_c)^2

Where the initial state is unstable, the gains and then the weights are multiplied by its growth. Were only the gains, a
collapse to that state would cost next to nothing.
For an energy, gain = force / stiffness, from its first and second derivatives by the jets.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.objective.integrals import DEFINING
from pinnsweep.objective.probe import Probe
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import ReferenceValues, Term, loss_terms
from pinnsweep.problem.calculus import partial, slope_along
from pinnsweep.problem.conditions import all_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.measurements import Series
from pinnsweep.problem.model import Problem
from pinnsweep.problem.structure import Time
from pinnsweep.problem.symbols import OUTPUT, plain_jet
from pinnsweep.problem.unknowns import in_weights, unknowns_in

PENALTY = 1e4
"""The weight of a condition beside an energy. The solution is off by about its inverse."""
NONLINEAR = 2
"""A response that grows by less with the output's size counts as linear."""


class Balance(NamedTuple):
    scaling: Scaling
    weights: list[float]
    """Per term, the factor on its mean square or, for an energy, on its mean."""
    wavenumbers: np.ndarray
    """How fast the solution may vary along each of the network's inputs."""
    unit: float = 1.0
    """What a loss of 1 stands for. Optimizers see an energy in units of its own size, whatever the user's are."""
    decay: float = 0.0
    """The fastest rate at which a field relaxes in time, per unit of time."""


def unscaled(problem: Problem, terms: Sequence[Term]) -> Balance:
    """The plain loss: mean squared equations, plus the conditions' mean square, plus energies."""
    conditions = sum(term.role in ("condition", "constraint") for term in terms)
    per_condition = (PENALTY if problem.energies else 1) / max(conditions, 1)
    factors = {"equation": 1.0, "condition": per_condition, "constraint": per_condition, "data": 1.0}
    weights = [factors.get(term.role) or _size(term) for term in terms]
    inputs, outputs = problem.dimensions, problem.outputs
    return Balance(Scaling([0.0] * inputs, [1.0] * inputs, [0.0] * outputs, [1.0] * outputs), weights, np.ones(inputs))


def _size(energy: Term) -> float:
    return energy.bare_region(energy.training).size


def balanced(
    problem: Problem,
    terms: Sequence[Term],
    region: Region,
    reference: ReferenceValues | None,
    load: float | None = None,
    least_gain: float = 0.0,
) -> Balance:
    """At the largest load, unless another is given."""
    outputs, start, centre, radius = problem.outputs, problem.start_in(region), region.centre, region.lengths / 2
    loads = [problem.largest_load if load is None else load, *problem.loads]
    # An energy is judged by its stationarity: one residual per jet.
    residuals = [
        [
            Probe(problem, residual, loads, reference)
            for expression in (
                [partial(term.expression, jet.symbol) for jet in term.unknowns]
                if term.role == "energy"
                else [term.expression]
            )
            if (residual := term.saying(expression)).unknowns
        ]
        for term in terms
    ]
    probes = [each for group in residuals for each in group]
    shift, spread = _prescribed_range(problem, probes)
    wavenumbers = _wavenumbers(probes, shift, spread, radius, start)
    growth = 1.0
    if problem.energies:
        energies = [(Probe(problem, t, loads, reference), _size(t)) for t in terms if t.role == "energy"]
        gain, energy = _energy_gains(energies, shift, spread, wavenumbers)
        stiffness, unit = PENALTY * energy, 4.0 ** round(np.log2(energy) / 2)
    else:
        gain, stiffness, unit = _gains(probes, shift, spread, wavenumbers), 1.0, 1.0
        growth = _growth(probes, shift, gain, wavenumbers, start.axis, 2 * radius) if start and not problem.data else 1
        gain = np.maximum(growth * gain, least_gain)
    weights = []
    for term, group in zip(terms, residuals):
        if term.role == "energy":
            weights.append(_size(term))
        elif isinstance(term.on, Series):
            count = sum(len(each.on.values) for each in terms if isinstance(each.on, Series))
            weights.append(len(term.on.values) / count / term.on.spread**2)
        elif not group:  # On unknown constants alone.
            found = unknowns_in(term.expression)
            slopes = on_points(
                [partial(in_weights(term.expression), k.weight) for k in found],
                centre[None],
                jets={k.weight: np.float64(0) for k in found},
            )
            weights.append(1 / (float(np.sum(slopes**2)) or 1))
        else:
            size = np.linalg.norm(group[0].per_output(group[0].responses(shift, gain, wavenumbers), outputs) * gain)
            # A closed wall is as long as several faces, and holds as firmly as they do together.
            faces = 4 if problem.energies and term.on else 1
            weights.append(growth * (faces * stiffness if term.role != "equation" else 1) / (size or 1) ** 2)
    scaling = Scaling(centre.tolist(), radius.tolist(), _rounded(shift, gain), _rounded(gain, gain))
    decay = _decay(probes, shift, gain, wavenumbers, start.axis) if start else 0.0
    return Balance(scaling, [float(w) / unit for w in weights], wavenumbers * radius, unit, decay)


class FieldScales(NamedTuple):
    levels: np.ndarray
    sizes: np.ndarray
    """Of the changes that the equations and conditions could drive in each field."""
    wavenumbers: np.ndarray
    """Per coordinate, in its own units."""


@lru_cache(maxsize=16)
def field_balance(problem: Problem, load: float | None = None) -> Balance:
    """Of the fields themselves, whatever the ansatz."""
    bare = _without_ansatz(problem)
    return balanced(bare, loss_terms(bare, bare.domain), bare.domain, None, load)


def field_scales(problem: Problem, load: float | None = None) -> FieldScales:
    scaling, _, wavenumbers, *_ = field_balance(problem, load)
    fields = slice(len(problem.fields))
    return FieldScales(np.array(scaling.shift[fields]), np.array(scaling.gain[fields]), wavenumbers / scaling.radius)


@lru_cache(maxsize=16)
def _without_ansatz(problem: Problem) -> Problem:
    if not problem.source.ansatz:
        return problem
    plain = {field: plain_jet(OUTPUT, field, problem.dimensions).symbol for field in problem.ansatz}
    return replace(problem, ansatz=plain, conditions=all_conditions(problem))


def _rounded(values: np.ndarray, sizes: np.ndarray) -> list[float]:
    """To three digits of `sizes`: no more are known, and rounding noise must not reach the kernel's name."""
    return [round(float(value), 2 - int(np.floor(np.log10(size)))) for value, size in zip(values, sizes)]


def _prescribed_range(problem: Problem, probes: list[Probe]) -> tuple[np.ndarray, np.ndarray]:
    """The middle and half the width of the values that each output is told to take."""
    shift, spread, unset = np.zeros(problem.outputs), np.zeros(problem.outputs), []
    plain = [
        p
        for p in probes
        if p.term.role not in ("energy", "constraint") and len(p.jets) == 1 and not any(p.jets[0].orders)
    ]
    for output in range(problem.outputs):
        values = np.concatenate([np.zeros(0), *(each.resting_values(output, shift) for each in plain)])
        if len(values):
            shift[output], width = (values.min() + values.max()) / 2, np.ptp(values)
            spread[output] = width / 2 if width > 1e-14 * np.abs(values).max() else 0
        else:
            unset.append(output)
    # With no value prescribed, a level such as 293 K shows in a Robin condition, or else in an equation.
    # An integral's level follows from its integrand's.
    stated, defining = ([each for each in probes if (each.term.key == DEFINING) == kind] for kind in (False, True))
    on_faces = [each for each in stated if not each.term.is_interior]
    for output in unset:
        for group in (on_faces, stated) if output < problem.field_outputs else (defining,):
            if found := [values.mean() for each in group if len(values := each.resting_values(output, shift))]:
                shift[output] = np.mean(found)
                break
    return shift, spread


def _wavenumbers(
    probes: list[Probe], shift: np.ndarray, spread: np.ndarray, radius: np.ndarray, start: Time | None
) -> np.ndarray:
    wavenumbers = 1 / radius
    for each in probes:  # As fast as the data varies,
        if isinstance(each.term.on, Series):
            wavenumbers = np.maximum(wavenumbers, _measured_wavenumbers(each.term.on))
        for axis in each.axes:
            expression = each.term.expression
            value, slope = each.drives([expression, slope_along(expression, axis)], shift)
            if value > 0:
                wavenumbers[axis] = max(wavenumbers[axis], slope / value)
    for axis in range(len(radius)):  # and as fast as the equation makes it.
        initial_value = start is not None and start.axis == axis
        for each in probes:
            if each.term.role != "equation":
                continue
            top = max(range(len(each.jets)), key=lambda i: each.jets[i].orders[axis])
            lead, responses = each.jets[top], each.responses(shift, spread, wavenumbers)
            rivals = [
                response
                for jet, response in zip(each.jets, responses)
                if jet.component == lead.component and not (jet.orders[axis] if initial_value else any(jet.orders))
            ]
            if lead.orders[axis] and responses[top] > 0:
                wavenumbers[axis] *= max(1, sum(rivals) / responses[top]) ** (1 / lead.orders[axis])
    return np.minimum(wavenumbers, 200 / radius)


def _measured_wavenumbers(series: Series) -> np.ndarray:
    """Along each coordinate, of the means of neighbouring values, in which most of the noise cancels."""
    found, bins = np.zeros(series.points.shape[1]), min(len(series.values) // 4, 64)
    for axis, column in enumerate(series.points.T if bins > 2 else ()):
        groups = np.array_split(np.argsort(column, kind="stable"), bins)
        places, means = (np.array([each[group].mean() for group in groups]) for each in (column, series.values))
        if np.ptp(places):
            found[axis] = np.sqrt(np.mean(np.diff(means) ** 2)) * (bins - 1) / np.ptp(places) / series.spread
    return found


def _gains(probes: list[Probe], shift: np.ndarray, spread: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """Each output must be large enough to answer what drives it."""
    outputs, gain = len(shift), spread.copy()
    for each in probes:
        if each.term.key == DEFINING and each.term.role == "constraint":  # Its mean, all that counts, is 0 at rest.
            continue
        drive = each.drives([each.term.expression], shift)[0]
        owner = max(each.jets, key=lambda jet: sum(jet.orders)).component
        gain[owner] = max(gain[owner], _answer(each, drive, owner, shift, spread, wavenumbers))
    for _ in range(outputs):  # One that nothing drives, such as a pressure, answers the others.
        responses = [each.per_output(each.responses(shift, gain, wavenumbers), outputs) for each in probes]
        for output in np.flatnonzero(gain == 0):
            sizes = [np.linalg.norm(r * gain) / r[output] for r in responses if r[output] > 0 and r @ gain > 0]
            gain[output] = np.exp(np.mean(np.log(sizes))) if sizes else 0
    return np.where(gain > 0, gain, np.where(shift != 0, np.abs(shift), 1))


def _answer(
    probe: Probe, drive: float, output: int, shift: np.ndarray, spread: np.ndarray, wavenumbers: np.ndarray
) -> float:
    """The gain g at which R(g) * g is the drive. A nonlinear term may answer it long before the linear ones do."""

    def response(gain: float) -> float:
        sway = np.where(np.arange(len(shift)) == output, np.maximum(spread, gain), spread)
        return float(probe.per_output(probe.responses(shift, sway, wavenumbers), len(shift))[output])

    linear = response(0) if drive > 0 else 0
    if linear > 0:
        low, high = 1e-20 * drive / linear, drive / linear
        if response(high) < NONLINEAR * linear:
            return high
    elif drive > 0 and probe.term.role == "constraint":  # As where it normalises the field.
        low, high = 1e-40, 1e40
    else:
        return 0.0
    while high > 1.2 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if response(middle) * middle < drive else (low, middle)
    return high


def _growth(
    probes: list[Probe], shift: np.ndarray, gain: np.ndarray, wavenumbers: np.ndarray, axis: int, lengths: np.ndarray
) -> float:
    """By how much an unstable initial state grows, before its nonlinearity shows or time ends.

    What spreads or carries it away counts against it, at the rate of the longest wave between two walls.
    """
    equations, rate = [each for each in probes if each.term.role == "equation"], 0.0
    for each in equations:
        slopes = dict(zip(each.jets, np.median(each.at(each.slopes, shift), axis=1)))
        lead = max(each.jets, key=lambda jet: jet.orders[axis])
        if lead.orders[axis] == sum(lead.orders) == 1 and slopes[lead]:
            own = {jet.orders: slopes[jet] / slopes[lead] for jet in slopes if jet.component == lead.component}
            spatial = [orders for orders in own if any(orders) and not orders[axis]]
            drain = sum(abs(own[orders]) * np.prod((np.pi / lengths) ** orders) for orders in spatial)
            rate = max(rate, -own.get((0,) * len(lengths), 0) - drain)

    def sizes(factor: float) -> np.ndarray:
        return np.array([each.responses(shift, factor * gain, wavenumbers).sum() for each in equations])

    factors = [f for f in (3, 10, 30, 100, 300, 1000) if np.log(f) < rate * lengths[axis]]
    return max([1, *(f for f in factors if np.all(sizes(f) < 1.5 * sizes(0)))])


def _decay(probes: list[Probe], shift: np.ndarray, gain: np.ndarray, wavenumbers: np.ndarray, axis: int) -> float:
    """The response to a field's next lower derivative in time, over that to its highest."""
    rates = [0.0]
    for each in (each for each in probes if each.term.role == "equation"):
        responses = dict(zip(each.jets, each.responses(shift, gain, wavenumbers)))
        lead = max(each.jets, key=lambda jet: jet.orders[axis])
        lower = lead._replace(orders=tuple(n - (i == axis) for i, n in enumerate(lead.orders)))
        if responses[lead] > 0:
            rates.append(wavenumbers[axis] * responses.get(lower, 0) / responses[lead])
    return float(max(rates))


def _energy_gains(
    energies: list[tuple[Probe, float]], shift: np.ndarray, spread: np.ndarray, wavenumbers: np.ndarray
) -> tuple[np.ndarray, float]:
    """Gains as force over stiffness, and the energy that they would store. Each probe comes with its region's size."""
    force, stiffness = np.zeros((2, len(shift)))
    for each, size in energies:
        curvatures = [partial(slope, jet.symbol) for slope, jet in zip(each.slopes, each.jets)]
        first, second = (each.drives(expressions, shift) for expressions in (each.slopes, curvatures))
        force += size * each.per_output(first * each.rates(wavenumbers), len(shift))
        stiffness += size * each.per_output(second * each.rates(wavenumbers) ** 2, len(shift))
    with np.errstate(all="ignore"):
        gain = np.fmax(spread, np.where(stiffness > 0, force / stiffness, 0))
        # One that nothing drives may store as much as the others.
        gain = np.where(gain > 0, gain, np.where(stiffness > 0, np.sqrt(stiffness @ gain**2 / stiffness), 0))
    gain = np.where(gain > 0, gain, np.where(shift != 0, np.abs(shift), 1))
    return gain, float(stiffness @ gain**2 or force @ gain or 1)
