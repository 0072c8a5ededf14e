"""Numbers and places as a verdict words them."""

import math
from collections.abc import Iterable, Mapping, Sequence

from pinnsweep.geometry.window import Window, cut_faces

METRIC_NAMES = {
    "rel_l2_centred": "L2 error over the variation",
    "rel_l2": "relative L2 error",
    "rel_l1": "relative L1 error",
    "max_error": "largest error",
    "curve_error": "error of the loading curves",
    "rel_l2_largest": "relative L2 distance to the largest network",
    "rel_l1_largest": "relative L1 distance to the largest network",
}


def short(value: float) -> str:
    """Two digits: 0.14, 1e-3, 2.5e-5."""
    if not math.isfinite(value) or value == 0 or 0.02 <= abs(value) < 1e4:
        return f"{float(f'{value:.2g}'):g}"
    return scientific(value)


def scientific(value: float) -> str:
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa.removesuffix('.0')}e{int(exponent)}"


def rounded_down(value: float) -> str:
    """A promise is never rounded up."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1) if value > 0 else 1
    return short(math.floor(value / unit + 1e-9) * unit)


def stated(value: float) -> str:
    """A user's own threshold, with all its digits."""
    return short(value) if float(short(value)) == value else f"{value:g}"


def seeds(count: int) -> str:
    return "1 seed" if count == 1 else f"{count} seeds"


def parameters(row: Mapping[str, object]) -> str:
    """Seeds may choose unlike windows."""
    return f"{'up to ' if row['windows'] == 'auto' else ''}{row['parameters']} parameters"


def levels(row: Mapping[str, object], factors: Sequence[str]) -> str:
    """`width 8, lm`: what sets a cell apart."""
    named = {
        "width": "width {}",
        "depth": "depth {}",
        "points": "{} points",
        "features": "features {}",
        "windows": "windows {}",
        "train_on": "training on {}",
    }
    return ", ".join(named.get(factor, "{}").format(row[factor]) for factor in factors)


def prefixed(row: Mapping[str, object], factors: Sequence[str], sentence: str) -> str:
    return f"For {levels(row, factors)}: {sentence}" if factors else sentence[0].upper() + sentence[1:]


def settings_factors(factors: Sequence[str]) -> list[str]:
    """Those that a sentence on size does not name by itself."""
    return [factor for factor in factors if factor not in ("width", "optimizer")]


def past(distance: float, coordinates: Sequence[str], training: Window, region: Window) -> str:
    """`0.14 past t = 1`. Nothing was measured beyond the domain, which on some side may end sooner."""
    shortest = min(abs(each.end - each.at) for each in cut_faces(training, region))
    caveat = " (or to the domain's end)" if shortest < distance * (1 - 1e-9) else ""
    return f"{rounded_down(distance)} past {faces(coordinates, training, region)}{caveat}"


def nearest(epsilons: Iterable[float], tolerance: float) -> float:
    return min(epsilons, key=lambda epsilon: abs(math.log(epsilon / tolerance)))


def faces(coordinates: Sequence[str], training: Window, region: Window) -> str:
    """`t = 1`: where the training domain ends and the outside begins."""
    ends = [f"{coordinates[each.axis]} = {each.at:.4g}" for each in cut_faces(training, region)]
    return " and ".join(ends) if len(ends) <= 2 else "the training domain"
