"""Two ways to compute a loss, its gradient and its Jacobian, behind one interface."""

from collections.abc import Sequence

import numpy as np

from pinnsweep.config.settings import Settings
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.parts import Sample


def make_engine(settings: Settings, forms: Sequence[Form], samples: Sequence[Sample]) -> Engine:
    if len(samples) > 1:  # On a curved region, one seed's rule may have a few points more than another's.
        counts = np.max([[points.weights.shape[1] for points in sample] for sample in samples], axis=0)
        samples = [[points.padded(count) for points, count in zip(sample, counts)] for sample in samples]
    # Imported late: a job pays for the engine that it uses only.
    if settings.engine == "torch":
        from pinnsweep.engine.pytorch import TorchEngine

        return TorchEngine(settings.architecture, forms, samples, settings.precision, settings.device)
    from pinnsweep.engine.kernel.engine import KernelEngine

    return KernelEngine(settings.architecture, forms, samples, settings.precision)
