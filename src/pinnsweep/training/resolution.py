"""Detects a network that jumps between a rule's points, where its energy would go uncounted.

However thin a jump is, it shows in the values: the integral of a derivative over the box must equal
the difference between opposite faces, and a rule that misses the jump breaks that identity.
"""

import numpy as np

from pinnsweep.config.settings import Settings
from pinnsweep.engine import make_engine
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.objective.loss import located, pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.symbols import OUTPUT, along, plain_jet

ALLOWED = 0.01
"""The identity's error, over the output's mean deviation. Its total variation would let a spike cover for a jump."""


class ResolutionTest:
    def __init__(self, settings: Settings, scaling: Scaling, rule: Rule) -> None:
        (inside, self.point_weights), net = rule, settings.architecture
        self.lengths, points, self.faces = np.diff(settings.box)[:, 0], [inside], []
        for axis, (low, high) in enumerate(settings.box):
            is_axis = np.arange(net.inputs) == axis
            face, owner = np.unique(np.where(is_axis, low, inside), axis=0, return_inverse=True)
            points += [face, np.where(is_axis, high, face)]
            self.faces.append(np.bincount(owner.ravel(), self.point_weights))
        self.cuts = np.cumsum([len(each) for each in points])[:-1]
        orders = [along(0, net.inputs, 0), *(along(axis, net.inputs) for axis in range(net.inputs))]
        jets = [plain_jet(OUTPUT, i, net.inputs)._replace(orders=each) for each in orders for i in range(net.outputs)]
        form, part = pointwise([jet.symbol for jet in jets], (jets[0].site,), scaling)
        everywhere = np.concatenate(points)
        data = located(part, everywhere, np.ones((1, len(everywhere))), scaling, 0)
        self.engine, self.floor = make_engine(settings, [form], [[data]]), ALLOWED * np.array(scaling.gain)

    def resolves(self, weights: np.ndarray) -> bool:
        values = self.engine.values(0, weights).reshape(1 + len(self.lengths), len(self.floor), -1)
        inside, *faces = np.split(values, self.cuts, axis=2)
        spread = np.abs(inside[0] - (inside[0] @ self.point_weights)[:, None]) @ self.point_weights
        for slopes, length, low, high, face in zip(inside[1:], self.lengths, faces[::2], faces[1::2], self.faces):
            error = np.abs(length * slopes @ self.point_weights - (high[0] - low[0]) @ face)
            if not np.all(error <= ALLOWED * (spread + self.floor)):
                return False
        return True
