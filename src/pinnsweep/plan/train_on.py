"""What follows from a `train_on`: its name in the tables, and its outside."""

from pinnsweep.config.settings import Box
from pinnsweep.records.facts import Facts


def train_on_label(facts: Facts) -> str:
    parts = zip(facts.coordinates, facts.box, facts.domain)
    return "; ".join(f"{name} in [{box[0]:.6g}, {box[1]:.6g}]" for name, box, whole in parts if box != whole) or "all"


def reach_region(facts: Facts, sides: dict[str, str]) -> Box:
    """The part of the domain in which reach is measured."""
    return tuple(
        (box[0] if sides.get(name) == "upper" else whole[0], box[1] if sides.get(name) == "lower" else whole[1])
        for name, box, whole in zip(facts.coordinates, facts.box, facts.domain)
    )
