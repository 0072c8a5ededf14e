"""What follows from a `train_on`: its name in the tables, and its outside."""

from pinnsweep.geometry.window import Window, described, widened
from pinnsweep.records.facts import Facts


def train_on_label(facts: Facts) -> str:
    return "; ".join(described(facts.box, facts.coordinates, 6, unlike=facts.domain)) or "all"


def reach_region(facts: Facts, sides: dict[str, str]) -> Window:
    """The part of the domain in which reach is measured."""
    return widened(facts.box, facts.domain, {facts.coordinates.index(name): side for name, side in sides.items()})
