"""How far outside its training box a network stays within epsilon of the reference.

`reach` is the size of the outside region that is within epsilon and connected to the box: Bonfanti et
al.'s g_l. `distance` is the largest d such that every point within d of the box is within epsilon.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry.region import Region

RESOLUTION = 1e-4
"""In one dimension, the grid's step over the domain's length."""
NODES = {2: 300, 3: 72, 4: 24}
"""Per axis, in more."""


class Reach(NamedTuple):
    reach: float
    distance: float
    censored: bool
    """The region runs into the domain's end, so `reach` is a lower bound."""
    distance_censored: bool


NO_REACH = Reach(0.0, 0.0, False, False)


class ReachGrid:
    """A product grid on `region`, with a layer of nodes on each face of `training` that has an outside."""

    def __init__(self, training: Region, region: Region) -> None:
        self.training, self.box = training, training.bounds
        axes = [self._axis(*pair) for pair in zip(self.box, self._span(region))]
        self.nodes = [nodes for nodes, _, _ in axes]
        self.sizes = reduce(np.multiply.outer, [widths for _, widths, _ in axes])
        # Per node: 0 inside the box, 1 on a face, 2 outside, 3 at the far end.
        self.zone = reduce(np.maximum.outer, [zones for _, _, zones in axes])
        if region.solid is not None:
            self._keep_to(region)
        self.wanted = self.zone > 0
        self.points = np.column_stack([nodes[index] for nodes, index in zip(self.nodes, np.nonzero(self.wanted))])
        """Where the errors are needed."""

    def _span(self, region: Region) -> list[tuple[float, float]]:
        """As far as the region goes on each side that has an outside."""
        return [(min(own[0], ends[0]), max(own[1], ends[1])) for own, ends in zip(self.box, region.extent)]

    def _keep_to(self, region: Region) -> None:
        """Nodes in holes do not count, and a curved wall is the far end where no node lies beyond it."""
        nodes = np.stack(np.meshgrid(*self.nodes, indexing="ij"), axis=-1)
        self.zone[~region.contains(nodes)] = 0
        distances = np.where(self.zone > 1, self.training.distance(nodes), 0)
        self.zone[(distances == distances.max()) & (self.zone > 1)] = 3

    def _axis(self, own: tuple[float, float], whole: tuple[float, float]) -> tuple[np.ndarray, ...]:
        """Nodes, the width of each one's cell, and their zones. Nodes on faces and ends have no width."""
        sides = [(face, end) for face, end in zip(own, whole) if face != end]
        if len(self.box) == 1:
            inner = np.array(own)
        else:
            count = NODES[len(self.box)] // (1 + len(sides))
            inner = np.linspace(*own, count + 1)
        pieces = [((inner[1:] + inner[:-1]) / 2, np.diff(inner), 0)]
        pieces += [(np.array([face]), np.zeros(1), int(face != end)) for face, end in zip(own, whole)]
        for face, end in sides:
            if len(self.box) == 1:
                steps = np.linspace(0, 1, 2 + int(abs(end - face) / (RESOLUTION * (whole[1] - whole[0]))))
            else:  # Finer near the box, where most networks stop being right.
                steps = np.linspace(0, 1, count + 1) ** 1.5
            edges = face + (end - face) * steps
            pieces += [((edges[1:] + edges[:-1]) / 2, np.abs(np.diff(edges)), 2), (np.array([end]), np.zeros(1), 3)]
        nodes, widths = (np.concatenate([piece[i] for piece in pieces]) for i in (0, 1))
        zones = np.concatenate([np.full(len(piece[0]), piece[2], np.int8) for piece in pieces])
        order = np.argsort(nodes)
        return nodes[order], widths[order], zones[order]

    def measure(self, errors: np.ndarray, epsilon: float) -> Reach:
        """`errors` are absolute, at `points`."""
        excess = np.full(self.zone.shape, np.nan)
        excess[self.wanted] = np.nan_to_num(errors, nan=np.inf, posinf=np.inf) - epsilon
        good, bad = excess <= 0, excess > 0
        connected = self._connected(good)
        reach, nearest = float(self.sizes[connected].sum()), 0.0 if bad[self.zone == 1].any() else np.inf
        for axis, nodes in enumerate(self.nodes):
            for shift in (1, -1):
                # Between a good node and a bad one, the border is where the interpolated error is epsilon.
                neighbour_bad = np.roll(bad, -shift, axis)
                np.moveaxis(neighbour_bad, axis, 0)[-1 if shift == 1 else 0] = False
                index = np.nonzero(connected & neighbour_bad)
                beside = tuple(i + shift * (a == axis) for a, i in enumerate(index))
                here, there = nodes[index[axis]], nodes[beside[axis]]
                border = here + (there - here) * excess[index] / (excess[index] - excess[beside])
                points = np.column_stack([border if a == axis else self.nodes[a][i] for a, i in enumerate(index)])
                nearest = min(nearest, self.training.distance(points).min(initial=np.inf))
                if len(self.nodes) == 1:
                    reach += float((np.abs(border - here) - self.sizes[index] / 2).sum())
        if self.training.solid is not None:  # A bad node may have a hole between it and the good ones.
            nearest = self.training.distance(self.points[bad[self.wanted]]).min(initial=nearest)
        censored = bool((self.zone[connected] == 3).any())
        if not bad.any():
            return Reach(reach, float(self.training.distance(self.points).max()), censored, True)
        return Reach(max(reach, 0.0), float(nearest), censored, False)

    def _connected(self, good: np.ndarray) -> np.ndarray:
        """The good nodes that a path of good nodes joins to a face of the box."""
        if good.ndim == 1:
            labels = np.where(good, np.cumsum(~good) + 1, 0)
        else:
            from scipy.ndimage import label

            labels = label(good)[0]
        touching = np.zeros(labels.max() + 1, bool)
        touching[labels[self.zone == 1]] = True
        return touching[labels] & good
