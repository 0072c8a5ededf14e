"""The class of each kind of reference, imported only when it is asked for."""

from importlib import import_module

from pinnsweep.reference.base import Reference

_CLASSES = {
    "exact": "exact.Exact",
    "data": "data.Data",
    "none": "absent.Absent",
    "scipy": "odes.solver.Ode",
    "method_of_lines": "spectral.solver.Lines",
    "spectral_elements": "spectral.solver.Spectral",
    "finite_elements": "elements.solver.Elements",
    "finite_volumes": "volumes.solver.Volumes",
    "least_squares": "polynomial.least_squares.LeastSquares",
    "network": "network.LargeNetwork",
    "ritz": "polynomial.ritz.Ritz",
    "cole_hopf": "cole_hopf.ColeHopf",
    "cracked_bar": "cracked_bar.CrackedBar",
}


def reference_class(kind: str) -> type[Reference]:
    module, name = _CLASSES[kind].rsplit(".", 1)
    return getattr(import_module(f"{__package__}.{module}"), name)
