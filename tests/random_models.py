"""Checkpoints with random weights, for tests of what is done with a network once it is trained."""

import numpy as np
from helpers import problem_of

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.objective.features import features as features_of
from pinnsweep.objective.scaling import Scaling
from pinnsweep.solution.network import TimeWindow
from pinnsweep.solution.query import Query

TRUST = {
    "metric": "rel_l2",
    "error": 2.5e-4,
    "tolerance": 1e-3,
    "meets_tolerance": True,
    "epsilon": 1e-3,
    "distance": 0.25,
    "measured_on": [[0, 1], [0, 4]],
    "range": "x in [0, 1], t in [0, 2], and within 1e-3 up to 0.25 past t = 2",
    "checkpoint": "",
}


def random_checkpoint(source, width=5, depth=2, activation="tanh", features="none", ends=(), output_bias=True):
    """Its time windows end at `ends`, along the last coordinate."""
    problem, random = problem_of(source), np.random.default_rng(0)
    domain, outputs = problem.domain, problem.outputs
    formulas, periodic = features_of(problem, domain, features)
    net = Architecture(problem.dimensions, outputs, width, depth, activation, output_bias, len(formulas), periodic)
    net = net._replace(unknowns=len(problem.unknowns))

    def scaling():
        centre = domain.centre + domain.lengths * random.uniform(-0.1, 0.1, problem.dimensions)
        shift, gain = random.uniform(0.5, 1.5, (2, outputs)).tolist()
        return Scaling(centre.tolist(), (domain.lengths / 2).tolist(), shift, gain, formulas)

    windows = tuple(TimeWindow(scaling(), problem.dimensions - 1, end) for end in (*ends, None))
    weights = random.normal(0, 1.5 / np.sqrt(width), (len(problem.loads), len(windows) * net.parameters))
    settings, losses = Settings(net, domain.window, (), 64, "sobol"), np.zeros(len(weights))
    return Checkpoint(problem.source, settings, windows, 0, weights, losses, np.zeros((0, 2)), "", 0, 0.0, {})


def evaluated(checkpoint, points, load=None):
    """[n, fields], as a model's `evaluate` gives them."""
    network = checkpoint.solution
    problem = network.problem
    given = dict(zip(problem.coordinates, points.T)) | ({} if load is None else {problem.load_name: load})
    return np.column_stack([Query(problem, name, given, "").answer(network.evaluate) for name in problem.fields])
