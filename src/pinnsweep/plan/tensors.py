"""The most that the PyTorch engine's tensors take at once. A test holds this to what PyTorch allocates."""

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.config.sizes import BLOCKS, JET_ENTRIES, UPDATED_COLUMNS, WIDEST_FUSED
from pinnsweep.optimizers.traits import KEPT_ENTRIES, UNFOLDED_ENTRIES, Workload, dense_size, is_stacked
from pinnsweep.records.facts import Facts

TEMPORARIES = 7
"""As large as a layer's jets, where the operations between two layers are not fused."""
JUDGED = {"auto": 3, "shifted": 8, "adaptive": 10}
"""By sampler, how many times a round's points a network is looked at on."""


def tensor_bytes(stage: Stage, settings: Settings, facts: Facts, points: int, work: Workload, seeds: int) -> float:
    """For a stack of so many seeds, in a step on so many points inside."""
    net, real = settings.architecture, 4 if settings.precision == "float32" else 8
    is_fused = settings.device == "cuda" and net.width <= WIDEST_FUSED
    # Each hidden layer but the last keeps its jets and the next one's sums. The way back adds two adjoints.
    layers = (2 * net.depth if net.depth > 1 else 0) + (0 if is_fused else TEMPORARIES)
    # A step may take a batch or a thinned part, but all the points are held and judged.
    drawn = points * stage.batches if settings.sampler == "auto" else settings.points
    jets, all_jets = (net.width * max(n * facts.sites * facts.channels, facts.measurements) for n in (points, drawn))
    factor = JUDGED.get(settings.sampler, 1)
    judged = min(seeds * factor * all_jets, max(JET_ENTRIES / net.depth, factor * all_jets))
    # Each block of threads sums its own share of a gradient, but for the hidden matrices.
    blocks = min(seeds * points * facts.sites, BLOCKS + seeds) if is_fused else seeds
    sums = blocks * (net.parameters - (net.depth - 1) * net.width**2) * (1 if real == 8 else 3)
    passes = real * max(layers * seeds * jets + sums, max(layers - 2, 0) * judged)

    # Each face has a line, or a plane, of twice the points across.
    rows = work.rows + facts.rows * 4 * net.inputs * points ** (1 - 1 / net.inputs)
    draws = 16 if stage.method == "adam" and settings.sampler == "shifted" else 1
    given = facts.sites * (net.inputs + net.features * facts.channels) + 3 * facts.channels
    found = facts.sites * net.outputs * facts.channels + 2 * facts.rows
    data = real * ((draws + factor + 1) * given + factor * found) * (rows / facts.rows + drawn - points)
    vectors = 8.0 * (12 + facts.channels) * net.parameters
    return seeds * (data + vectors) + _with_curvature(stage, work, round(rows), seeds, passes, settings.device)


def _with_curvature(stage: Stage, work: Workload, rows: int, seeds: int, passes: float, device: str) -> float:
    if stage.method == "lbfgs":
        return passes + 8.0 * seeds * (2 * stage.memory * work.parameters + 4 * stage.memory**2)
    if stage.method == "ssbroyden":
        size = dense_size(stage, work.parameters)
        return passes + 8.0 * seeds * size * (size + (device == "cpu") * 4 * min(size, UPDATED_COLUMNS))
    if stage.method != "lm":
        return passes
    size, sides = work._replace(rows=rows).system, 1 + work.energy
    jacobian = 8.0 * seeds * min(rows * size, KEPT_ENTRIES)
    whole = rows * work.parameters if is_stacked(work.parameters, rows) else 2 * UNFOLDED_ENTRIES
    unfolded = 8.0 * min(seeds * whole, max(UNFOLDED_ENTRIES, whole))
    factoring = 2 * jacobian + 8.0 * seeds * 10 * size**2
    return sides * jacobian + max(passes + (2 + sides) * unfolded, factoring)
