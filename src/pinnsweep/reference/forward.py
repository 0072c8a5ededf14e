"""An inverse problem with values for what it leaves open, and its solution as the inverse problem's reference."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.problem.build import parse_problem
from pinnsweep.problem.counting import ode_conditions, require_conditions
from pinnsweep.problem.model import Problem
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import Jet, jets_in
from pinnsweep.records.estimate import Estimate
from pinnsweep.reference.base import Reference, packed
from pinnsweep.reference.wrapped import Wrapped

_INNER = "forward."


def forward(problem: Problem, constants: Mapping[str, float], starts: Sequence[float] = ()) -> Problem:
    """`starts` are the values of its `open_starts`."""
    source = problem.source
    given = [
        f"{problem.derivative_name(jet.component, jet.orders)}({jet.site[0]!r}) = {float(value)!r}"
        for jet, value in zip(open_starts(problem) or (), starts)
    ]
    changes = {
        "constants": source.constants | {name: repr(float(value)) for name, value in constants.items()},
        "conditions": source.conditions + given,
        "exact": {name: text for name, text in source.exact.items() if name not in source.unknowns},
        "unknowns": {},
        "data": [],
    }
    return parse_problem(source.model_copy(update=changes))


def open_starts(problem: Problem) -> list[Jet] | None:
    """The initial values that an ODE lacks, and the data must give. None where more is missing."""
    own = problem.variational or problem
    if problem.exact or own.energies:
        return []
    if len(own.equations) < len(own.fields):
        return None
    if own.dimensions > 1:
        return [] if _has_its_conditions(own) else None
    conditions, index = ode_conditions(own), own.structure.indices[0]
    if not index or len(conditions) >= index.freedom or any(each.on for each in own.conditions):
        return []
    start, stated = (own.domain.interval(0)[0],), jets_in(*conditions)
    jets = [
        own.field(i, (n,))._replace(site=start)
        for n in range(max(index.orders))
        for i, top in enumerate(index.orders)
        if n < top
    ]
    return [jet for jet in jets if jet not in stated][: index.freedom - len(conditions)]


def _has_its_conditions(problem: Problem) -> bool:
    """For all that a quick look can tell, with one in space for each two orders of a derivative there."""
    time, structure = problem.structure.time, problem.structure
    try:
        require_conditions(problem, 0)
    except InputError:
        return False
    space = [axis for axis in range(problem.dimensions) if not time or axis != time.axis]
    lacking = (
        len(conditions_along(problem, structure.pinned, axis)) < structure.orders[:, axis].max() for axis in space
    )
    return any(each.on for each in problem.conditions) or not any(lacking)


class AtConstants(Wrapped):
    """Its `inner` reference solves the forward problem."""

    def __init__(self, problem: Problem, arrays: dict[str, np.ndarray], kind: type[Reference]) -> None:
        super().__init__(problem, arrays)
        self._kind = kind

    @classmethod
    def of(cls, problem: Problem, inner: Reference, found: Mapping[str, Estimate], starts: Sequence[float]) -> Self:
        arrays = {_INNER + name: each for name, each in inner.arrays.items()}
        new = cls(problem, arrays | {"estimates": packed(found), "starts": np.array(starts, float)}, type(inner))
        new.inner, new.notes = inner, inner.notes
        return new

    @cached_property
    def inner(self) -> Reference:
        arrays = {name.removeprefix(_INNER): each for name, each in self.arrays.items() if name.startswith(_INNER)}
        return self._kind(forward(self.problem, self.constants(0), self.arrays["starts"].tolist()), arrays)
