"""What an exported file says of itself."""

import math

import sympy as sp

from pinnsweep import __version__
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.problem.symbols import nodes
from pinnsweep.records.trust import Trust


def facts(checkpoint: Checkpoint, step: int) -> dict[str, str]:
    """Those that apply, by their keys in an ONNX file's metadata."""
    network, net, trust = checkpoint.solution, checkpoint.settings.architecture, checkpoint.trust
    problem, windows = network.problem, len(network.windows)
    load, names = problem.loads[step], problem.scope.names
    given = (name for name in problem.source.constants if _is_number(names[name]))
    found = {
        "coordinates": ", ".join(problem.coordinates),
        "fields": ", ".join(problem.fields),
        "load": f"{problem.load_name} = {load:.15g}" if problem.load_name else "",
        "constants": ", ".join(f"{name} = {float(names[name]):.15g}" for name in given),
        "estimated_constants": ", ".join(_estimate(checkpoint, *each) for each in network.constants(load).items()),
        "trusted_range": _range(checkpoint),
        "error": _error(trust, len(problem.loads) > 1),
        "network": f"{net.depth} x {net.width} {net.activation}"
        + (f" in each of {windows} time windows" if windows > 1 else "")
        + f", {network.weights.shape[1]} parameters",
        "exported_by": f"pinnsweep {__version__}",
    }
    return {key: text for key, text in found.items() if text}


def _is_number(value: object) -> bool:
    """A constant may also be a matrix, or a formula in the load or the unknowns."""
    return isinstance(value, sp.Expr) and all(n.args or n.is_Number for n in nodes([value])) and not value.is_Matrix


def _estimate(checkpoint: Checkpoint, name: str, value: float) -> str:
    error = checkpoint.estimates[name].std_error if name in checkpoint.estimates else math.nan
    if math.isinf(error):
        return f"{name} = {value:.6g} (the data do not decide it)"
    return f"{name} = {value:.15g}" + (f" (standard error {error:.2g})" if math.isfinite(error) else "")


def _range(checkpoint: Checkpoint) -> str:
    trust, trained = checkpoint.trust, f"it was trained on {checkpoint.trained_on(12)}"
    if not trust or math.isnan(trust["error"]):
        return f"not measured; {trained}"
    return trust["range"] if trust["meets_tolerance"] or trust["distance"] else f"none at this tolerance; {trained}"


def _error(trust: Trust | None, has_loads: bool) -> str:
    if not trust:
        return "not measured; a study's recommended network has one, and so has a model that `train` gives and exports"
    if math.isnan(trust["error"]):
        return "not measured; the problem has no reference"
    verdict = "meets" if trust["meets_tolerance"] else "is not shown to meet"
    where = "on the training domain" + (", at the worst load" if has_loads else "")
    metric = trust["metric"]
    if trust.get("of_curves") or metric == "curve_error":  # No curve is centred.
        metric, where = metric.removesuffix("_centred"), "of the loading curves, and not of the fields"
    return f"{trust['error']:.3g} ({metric} {where}), which {verdict} the tolerance {trust['tolerance']:g}"
