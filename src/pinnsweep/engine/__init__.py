"""Two ways to compute a loss, its gradient and its Jacobian, behind one interface."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from pinnsweep.config.settings import Settings
from pinnsweep.engine.interface import Engine, StackEngine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Sample


def make_engine(settings: Settings, forms: Sequence[Form], samples: Sequence[Sample]) -> Engine:
    # Imported late: a job pays for the engine that it uses only.
    if settings.engine == "torch":
        from pinnsweep.engine.pytorch import TorchEngine

        return TorchEngine(settings.architecture, forms, samples, settings.precision, settings.device)
    from pinnsweep.engine.kernel.engine import KernelEngine
    from pinnsweep.engine.kernel.parted import PartedEngine, part_count

    if len(samples) > 1:  # On a curved region, one seed's rule may have a few points more than another's.
        counts = np.max([[points.weights.shape[1] for points in sample] for sample in samples], axis=0)
        samples = [[points.padded(count) for points, count in zip(sample, counts)] for sample in samples]
    if (parts := part_count(settings, forms, samples[0])) > 1:
        return PartedEngine(settings.architecture, forms, samples, settings.precision, parts)
    return KernelEngine(settings.architecture, forms, samples, settings.precision)


def losses_of(engine: Engine, weights: np.ndarray, networks: list[int] | None = None) -> np.ndarray:
    """Of these networks, or of all. `weights` has a row for each of the engine's."""
    networks = list(range(len(weights))) if networks is None else networks
    if hasattr(engine, "losses"):
        return cast(StackEngine, engine).losses(weights, networks)
    return np.array([engine.loss(i, weights[i]) for i in networks])


def values_of(engine: Engine, weights: np.ndarray, form: int) -> list[np.ndarray]:
    """`Engine.values` for each network."""
    if hasattr(engine, "all_values"):
        return cast(StackEngine, engine).all_values(weights, form)
    return [engine.values(i, own, form) for i, own in enumerate(weights)]
