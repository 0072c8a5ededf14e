"""Parts of a sample that cost less than the whole, and whose loss is on average the same."""

from collections.abc import Sequence

import numpy as np

from pinnsweep.geometry.focus import EVEN_SHARE
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Points, Sample

FEWEST = 16
"""Of a form's points in a batch. One with more than this part of the form's weight is never left out."""


def dealt(forms: Sequence[Form], sample: Sample, count: int, coordinates: int) -> Sample:
    """Each draw becomes `count` batches. The mean of their losses is its loss."""
    if count == 1:
        return sample
    return [points if form.pool else _dealt(points, count, coordinates) for form, points in zip(forms, sample)]


def thinned(
    points: Points, scores: list[np.ndarray], count: int, coordinates: int, random: np.random.Generator
) -> Points:
    """About `count` of one draw's points, gathered where the scores are large. Each score counts alike."""
    light, heavy = _light_and_heavy(points, coordinates)
    scores = [each[light] / each[light].sum() for each in scores if 0 < each[light].sum() < np.inf]
    chances = EVEN_SHARE / len(light) + (1 - EVEN_SHARE) * np.mean(scores or [np.zeros(len(light))], axis=0)
    for _ in range(4):  # What the sure points cannot use goes to the others.
        chances = np.minimum(1, chances * count / chances.sum())
    is_kept = np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0) > 0
    factors = np.append(1 / chances[is_kept], np.ones(len(heavy)))
    return _taken(points, np.append(light[is_kept], heavy)[None], factors[None])


def _dealt(points: Points, count: int, coordinates: int) -> Points:
    light, heavy = _light_and_heavy(points, coordinates)
    hands = next(each for each in range(min(count, max(1, len(light) // FEWEST)), 0, -1) if count % each == 0)
    ranks = np.arange(-(-len(light) // hands)) * hands + np.arange(count)[:, None] % hands
    chosen = np.hstack([light.take(ranks, mode="clip"), np.tile(heavy, (count, 1))])
    return _taken(points, chosen, np.hstack([hands * (ranks < len(light)), np.ones((count, len(heavy)))]))


def _light_and_heavy(points: Points, coordinates: int) -> tuple[np.ndarray, np.ndarray]:
    """Their indices. Neighbours follow each other, so that every few of them cover the region evenly."""
    from scipy.spatial import KDTree

    order = KDTree(points.inputs[0, 0, :coordinates].T, leafsize=2).indices
    is_heavy = points.weights[0, order] * FEWEST > points.weights[0].sum()
    return order[~is_heavy], order[is_heavy]


def _taken(points: Points, chosen: np.ndarray, factors: np.ndarray) -> Points:
    """Of each draw, a draw for each row of `chosen`."""
    taken = points.inputs[..., chosen], points.columns[..., chosen], points.weights[..., chosen] * factors
    return Points(*(np.concatenate(np.moveaxis(each, -2, 1)) for each in taken))
