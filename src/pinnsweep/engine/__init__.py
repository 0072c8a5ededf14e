"""Two ways to compute a loss, its gradient and its Jacobian, behind one interface."""

from collections.abc import Sequence

from pinnsweep.config.settings import Settings
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.forms import Form
from pinnsweep.objective.loss import Sample


def make_engine(settings: Settings, forms: Sequence[Form], samples: Sequence[Sample]) -> Engine:
    # Imported late: a job pays for the engine that it uses only.
    if settings.engine == "torch":
        from pinnsweep.engine.pytorch import TorchEngine

        return TorchEngine(settings.architecture, forms, samples, settings.precision, settings.device)
    from pinnsweep.engine.kernel.engine import KernelEngine

    return KernelEngine(settings.architecture, forms, samples, settings.precision)
