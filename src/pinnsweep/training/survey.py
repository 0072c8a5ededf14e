"""A look at a network on points that it has never seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.engine import values_of
from pinnsweep.engine.interface import Engine
from pinnsweep.geometry.focus import refocused
from pinnsweep.objective.loss import Drawn, Loss


class Survey(NamedTuple):
    unseen: float
    """The loss, without the data."""
    data: np.ndarray
    """Each series' part of it."""
    focus: list[np.ndarray]
    """Per summand, moved towards where points are needed."""


def surveys(
    loss: Loss, engine: Engine, drawn: list[Drawn], foci: np.ndarray, weights: np.ndarray, doubts: np.ndarray | None
) -> list[Survey]:
    """`engine` has the points `drawn`. A doubt is a move of the weights that the round's points hardly resisted."""

    def residuals(weights: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        return list(zip(*(values_of(engine, weights, form) for form in range(len(loss.forms)))))

    moved = [()] * len(drawn) if doubts is None else residuals(weights + doubts)
    return [_survey(loss, *each) for each in zip(drawn, foci, residuals(weights), moved)]


def _survey(
    loss: Loss, drawn: Drawn, focus: np.ndarray, found: Sequence[np.ndarray], moved: Sequence[np.ndarray]
) -> Survey:
    sizes = drawn.per_summand([np.square(each).sum(axis=0) for each in found])
    shares = drawn.per_summand([points.weights[0] for points in drawn.sample])
    moves = drawn.per_summand([np.square(a - b).sum(axis=0) for a, b in zip(moved or found, found)])
    scored = map(scores, shares, sizes, moves)
    unseen, data = 0.0, []
    for term, share, size, values in zip(loss.terms, shares, sizes, drawn.per_summand([each[0] for each in found])):
        if term.role == "data":
            data.append(share @ size)
        else:
            unseen += (share @ values) ** 2 if term.role == "constraint" else share @ size
    return Survey(float(unseen), np.array(data), list(map(refocused, focus, drawn.quantiles, scored)))


def scores(shares: np.ndarray, sizes: np.ndarray, moves: np.ndarray) -> list[np.ndarray]:
    """What points gather by, from their weights, their squared residuals, and the squared moves of those by a doubt."""
    return [shares * np.sqrt(sizes), shares * moves]
