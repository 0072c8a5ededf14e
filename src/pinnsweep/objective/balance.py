"""Scales for the network's inputs and outputs, and weights that balance the terms.

They come from dimensional analysis of the equations and conditions, never from the solution.
"""

from typing import NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.objective.quadrature import place, volume
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import ReferenceValues, Term, initial_face, reference_jets
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.symbols import OUTPUT, Box, coordinate, free_axes, jets_in, probe

PENALTY = 1e4
"""The weight of a condition beside an energy. The solution is off by about its inverse."""


class Balance(NamedTuple):
    scaling: Scaling
    weights: list[float]
    """Per term, the factor on its mean square or, for an energy, on its mean."""
    wavenumbers: np.ndarray
    """How fast the solution may vary along each of the network's inputs."""


def unscaled(terms: list[Term], box: Box, outputs: int) -> Balance:
    """The plain loss: mean squared equations, plus the conditions' mean square, plus energies."""
    conditions = sum(term.role == "condition" for term in terms)
    share = (PENALTY if any(term.role == "energy" for term in terms) else 1) / max(conditions, 1)
    weights = [{"equation": 1, "condition": share}.get(t.role) or volume(box, t.sites[0]) for t in terms]
    scaling = Scaling([0.0] * len(box), [1.0] * len(box), [0.0] * outputs, [1.0] * outputs)
    return Balance(scaling, weights, np.ones(len(box)))


def _rms(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)]
    # Clipped, so that a singular coefficient such as 1/x does not set the scale.
    return float(np.sqrt(np.mean(np.minimum(finite**2, np.quantile(finite**2, 0.99))))) if finite.size else 0.0


class _Probe:
    """One residual, looked at on fixed points."""

    def __init__(self, term: Term, box: Box, load: float, reference: ReferenceValues | None) -> None:
        self.term, self.load = term, load
        self.points = probe(box, term.sites[0])
        self.data = reference_jets(term.expression, self.points, load, reference)
        self.jets = [jet for jet in jets_in(term.expression) if jet.kind == OUTPUT]
        self.slopes = [partial(term.expression, jet.symbol) for jet in self.jets]

    def at(self, expressions: list[sp.Expr], shift: np.ndarray, sway: np.ndarray | None = None) -> np.ndarray:
        """Values where each output is its `shift`, give or take `sway` per jet."""
        noise = np.random.default_rng(1).uniform(-1, 1, (len(self.jets), len(self.points)))
        noise *= 0 if sway is None else sway[:, None]
        jets = {j.symbol: (not any(j.orders)) * shift[j.component] + n for j, n in zip(self.jets, noise)}
        return on_points(expressions, self.points, self.load, jets | self.data)

    def rates(self, wavenumbers: np.ndarray) -> np.ndarray:
        return np.array([np.prod(wavenumbers**jet.orders) for jet in self.jets])

    def responses(self, shift: np.ndarray, gain: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
        """Per jet: the residual's change when that jet's output changes by one unit."""
        rates = self.rates(wavenumbers)
        sway = rates * gain[[jet.component for jet in self.jets]]
        return np.array([_rms(slope) for slope in self.at(self.slopes, shift, sway)]) * rates

    def per_output(self, values: np.ndarray, outputs: int) -> np.ndarray:
        return np.sqrt(np.bincount([jet.component for jet in self.jets], values**2, outputs))


def balanced(terms: list[Term], box: Box, outputs: int, load: float, reference: ReferenceValues | None) -> Balance:
    centre = place(np.full((1, len(box)), 0.5), box)[0]
    radius = np.diff(box)[:, 0] / 2
    # An energy is judged by its stationarity: one residual per jet.
    residuals = [
        [
            _Probe(term._replace(expression=expression), box, load, reference)
            for expression in (
                [partial(term.expression, jet.symbol) for jet in jets_in(term.expression)]
                if term.role == "energy"
                else [term.expression]
            )
            if jets_in(expression)
        ]
        for term in terms
    ]
    probes = [each for group in residuals for each in group]
    shift, spread = _prescribed_range(probes, outputs)
    start = initial_face(terms, box)
    wavenumbers = _wavenumbers(probes, shift, spread, radius, start)
    if any(term.role == "energy" for term in terms):
        gain, stiffness = _energy_gains(terms, box, shift, spread, wavenumbers, load)
    else:
        gain, stiffness = _gains(probes, shift, spread, wavenumbers), 1.0
        gain *= _growth(probes, shift, gain, wavenumbers, start[0], 2 * radius[start[0]]) if start else 1
    weights = []
    for term, group in zip(terms, residuals):
        if term.role == "energy":
            weights.append(volume(box, term.sites[0]))
        else:
            size = np.linalg.norm(group[0].per_output(group[0].responses(shift, gain, wavenumbers), outputs) * gain)
            weights.append((stiffness if term.role == "condition" else 1) / (size or 1) ** 2)
    scaling = Scaling(centre.tolist(), radius.tolist(), _rounded(shift, gain), _rounded(gain, gain))
    return Balance(scaling, [float(w) for w in weights], wavenumbers * radius)


def _rounded(values: np.ndarray, sizes: np.ndarray) -> list[float]:
    """To three digits of `sizes`: no more are known, and rounding noise must not reach the kernel's name."""
    return [round(float(value), 2 - int(np.floor(np.log10(size)))) for value, size in zip(values, sizes)]


def _prescribed_range(probes: list[_Probe], outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The middle and half the width of the values that each output is told to take."""
    values: list[list[float]] = [[] for _ in range(outputs)]
    for each in probes:
        if each.term.role != "energy" and len(each.jets) == 1 and not any(each.jets[0].orders):
            offset, slope = each.at([each.term.expression, *each.slopes], np.zeros(outputs))
            if each.slopes[0].is_Number and np.isfinite(offset).all():
                values[each.jets[0].component] += [(-offset / slope).min(), (-offset / slope).max()]
    low, high = np.array([(min(each, default=0), max(each, default=0)) for each in values]).T
    # A reference that is zero at both ends, up to rounding, prescribes no range.
    return (low + high) / 2, np.where(high - low > 1e-10 * np.maximum(1e-3, np.abs(high)), (high - low) / 2, 0)


def _wavenumbers(
    probes: list[_Probe], shift: np.ndarray, spread: np.ndarray, radius: np.ndarray, start: tuple[int, float] | None
) -> np.ndarray:
    wavenumbers = 1 / radius
    for each in probes:  # As fast as the data varies,
        for axis in free_axes(each.term.sites[0]):
            expression = each.term.expression
            value, slope = each.at([expression, partial(expression, coordinate(axis))], shift)
            if _rms(value) > 0:
                wavenumbers[axis] = max(wavenumbers[axis], _rms(slope) / _rms(value))
    for axis in range(len(radius)):  # and as fast as the equation makes it.
        initial_value = start is not None and start[0] == axis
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


def _gains(probes: list[_Probe], shift: np.ndarray, spread: np.ndarray, wavenumbers: np.ndarray) -> np.ndarray:
    """Each output must be large enough to answer what drives it."""
    outputs, gain = len(shift), spread.copy()
    drives = [_rms(each.at([each.term.expression], shift)[0]) for each in probes]
    for each, drive in zip(probes, drives):
        response = each.per_output(each.responses(shift, spread, wavenumbers), outputs)
        owner = max(each.jets, key=lambda jet: sum(jet.orders)).component
        if response[owner] > 0 and drive > 1e-12 * response[owner] * max(abs(shift[owner]), 1e-3):
            gain[owner] = max(gain[owner], drive / response[owner])
    for _ in range(outputs):  # One that nothing drives, such as a pressure, answers the others.
        responses = [each.per_output(each.responses(shift, gain, wavenumbers), outputs) for each in probes]
        for output in np.flatnonzero(gain == 0):
            sizes = [np.linalg.norm(r * gain) / r[output] for r in responses if r[output] > 0 and r @ gain > 0]
            gain[output] = np.exp(np.mean(np.log(sizes))) if sizes else 0
    return np.where(gain > 0, gain, np.where(shift != 0, np.abs(shift), 1))


def _growth(
    probes: list[_Probe], shift: np.ndarray, gain: np.ndarray, wavenumbers: np.ndarray, axis: int, duration: float
) -> float:
    """By how much an ODE's unstable initial state grows, before its nonlinearity shows or time ends."""
    equations, rate = [each for each in probes if each.term.role == "equation" and len(wavenumbers) == 1], 0.0
    for each in equations:
        slopes = dict(zip(each.jets, np.median(each.at(each.slopes, shift), axis=1)))
        lead = max(each.jets, key=lambda jet: jet.orders[axis])
        if lead.orders[axis] == 1 and slopes[lead]:
            rate = max(rate, -slopes.get(lead._replace(orders=(0,)), 0) / slopes[lead])

    def sizes(factor: float) -> np.ndarray:
        return np.array([each.responses(shift, factor * gain, wavenumbers).sum() for each in equations])

    factors = [f for f in (3, 10, 30, 100, 300, 1000) if np.log(f) < rate * duration]
    return max([1, *(f for f in factors if np.all(sizes(f) < 1.5 * sizes(0)))])


def _energy_gains(
    terms: list[Term], box: Box, shift: np.ndarray, spread: np.ndarray, wavenumbers: np.ndarray, load: float
) -> tuple[np.ndarray, float]:
    """Gains as force over stiffness, and the weight that makes a condition stiffer by PENALTY."""
    force, stiffness = np.zeros((2, len(shift)))
    for term in terms:
        if term.role == "energy":
            each, size = _Probe(term, box, load, None), volume(box, term.sites[0])
            curvatures = [partial(slope, jet.symbol) for slope, jet in zip(each.slopes, each.jets)]
            first, second = (np.array([*map(_rms, each.at(e, shift))]) for e in (each.slopes, curvatures))
            force += size * each.per_output(first * each.rates(wavenumbers), len(shift))
            stiffness += size * each.per_output(second * each.rates(wavenumbers) ** 2, len(shift))
    gain = np.maximum(spread, np.divide(force, stiffness, out=np.zeros_like(force), where=stiffness > 0))
    gain = np.where(gain > 0, gain, 1)
    return gain, PENALTY * (float(stiffness @ gain**2) or 1)
