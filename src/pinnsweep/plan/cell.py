"""Networks that differ only in their seed, and their keys."""

from dataclasses import dataclass, replace
from functools import cached_property

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.settings import Settings
from pinnsweep.records.cell import Axes, Measures
from pinnsweep.records.facts import Facts
from pinnsweep.store import Store


@dataclass(frozen=True)
class Cell:
    axes: Axes
    settings: Settings
    problem: ProblemConfig
    facts: Facts
    measures: Measures
    goal: float | None
    """The error that its reference is refined to, if that can be refined."""

    @cached_property
    def key(self) -> str:
        """Of its networks, which other problems may share."""
        return Store.network_key(self.facts, self.settings, self.goal)

    @cached_property
    def checkpoint_key(self) -> str:
        return Store.checkpoint_key(self.key, self.problem)

    def on_any_device(self) -> list["Cell"]:
        """`device: auto` chooses by the machine, which need not be the one that trained."""
        places = (("kernel", "cpu"), ("torch", "cpu"), ("torch", "cuda"))
        return [replace(self, settings=replace(self.settings, engine=e, device=d)) for e, d in places]

    @cached_property
    def reference(self) -> str:
        return Store.reference_key(self.facts, self.problem, self.goal)

    @cached_property
    def measure_key(self) -> str:
        return Store.measurement_key(self.checkpoint_key, self.reference, self.problem, self.measures)
