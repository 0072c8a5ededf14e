"""Detects a network that jumps between a rule's points, where its energy would go uncounted.

However thin a jump is, it shows in the values: the integral of a derivative over the region must equal
one of the values over its boundary, and a rule that misses the jump breaks that identity.
"""

import numpy as np

from pinnsweep.config.settings import Settings
from pinnsweep.engine import make_engine
from pinnsweep.geometry.closing import closing_rules
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.geometry.region import Region
from pinnsweep.objective.parts import pointwise
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.symbols import OUTPUT, along, plain_jet

ALLOWED = 0.01
"""The identity's error, over the output's mean deviation. Its total variation would let a spike cover for a jump."""


class ResolutionTest:
    def __init__(self, settings: Settings, scaling: Scaling, region: Region, rule: Rule, load: float = 0) -> None:
        net, self.lengths = settings.architecture, region.lengths
        self.rules = [rule, *closing_rules(region, rule)]
        orders = [along(0, net.inputs, 0), *(along(axis, net.inputs) for axis in range(net.inputs))]
        jets = [plain_jet(OUTPUT, i, net.inputs)._replace(orders=each) for each in orders for i in range(net.outputs)]
        form, part = pointwise([jet.symbol for jet in jets], scaling)
        everywhere = np.concatenate([each.points for each in self.rules])
        data = part.located(everywhere, np.ones((1, len(everywhere))), load)
        self.engine, self.floor = make_engine(settings, [form], [[data]]), ALLOWED * np.array(scaling.gain)

    def resolves(self, weights: np.ndarray) -> bool:
        values = self.engine.values(0, weights).reshape(len(self.rules), len(self.floor), -1)
        inside, *ends = np.split(values, np.cumsum([len(rule.weights) for rule in self.rules])[:-1], axis=2)
        shares = self.rules[0].weights
        mean = (inside[0] @ shares)[:, None]
        spread = np.abs(inside[0] - mean) @ shares
        for slopes, length, end, rule in zip(inside[1:], self.lengths, ends, self.rules[1:]):
            error = length * np.abs(slopes @ shares - (end[0] - mean) @ rule.weights)
            if not np.all(error <= ALLOWED * (spread + self.floor)):
                return False
        return True
