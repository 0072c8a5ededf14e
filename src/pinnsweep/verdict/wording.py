"""Numbers and places as a verdict words them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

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
_PARTS = {6: "million", 9: "billion", 12: "trillion"}


def short(value: float, digits: int = 2) -> str:
    """0.14, 1e-3, 2.5e-5."""
    rounded = float(f"{value:.{digits}g}")
    if not math.isfinite(value) or value == 0 or 0.02 <= abs(value) < 1e4:
        return f"{rounded:.{max(digits, 6)}g}"
    return scientific(value, digits)


def scientific(value: float, digits: int = 2) -> str:
    mantissa, exponent = f"{value:#.{digits - 1}e}".split("e")
    return f"{mantissa.rstrip('0').removesuffix('.')}e{int(exponent)}"


def near(error: float, tolerance: float) -> str:
    """With as many digits as it takes to stay on its side of the tolerance."""
    texts = (short(error, digits) for digits in range(2, 18))
    return next(text for text in texts if (float(text) <= tolerance) == (error <= tolerance))


def with_error(value: float, error: float) -> str:
    """To two digits of the error, and to at most ten in all."""
    if not (math.isfinite(value) and value and 0 < error < math.inf):
        return f"{value:.8g}"
    digits = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2, 1), 10)
    return f"{value:#.{digits}g}".replace(".e", "e").removesuffix(".") + f" \u00b1 {error:.2g}"


def percent(share: float, worded: Callable[[float], str] = short) -> str:
    """With the digits that `worded` gives it. A tiny one is in parts of a million, or of more."""
    if not math.isfinite(share):
        return "any amount"
    value = Decimal(worded(share))
    if value >= Decimal("1e-5") or not value:
        return f"{(100 * value).normalize():f}%"
    power, name = next((each for each in _PARTS.items() if value.scaleb(each[0]) >= 1), (12, _PARTS[12]))
    parts = value.scaleb(power).normalize()
    return f"{parts:f} {'part' if parts == 1 else 'parts'} in a {name}"


def rounded_down(value: float) -> str:
    """A promise is never rounded up."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1) if value > 0 else 1
    return short(math.floor(value / unit + 1e-9) * unit)


def stated(value: float) -> str:
    """A user's own threshold, with all its digits."""
    return short(value) if float(short(value)) == value else f"{value:g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def seeds(count: int) -> str:
    return counted(count, "seed")


def listed(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else names[0]


def interval(row: Mapping[str, float]) -> str:
    """Of the share of seeds that pass, rounded outwards."""
    return f"{math.floor(100 * row['pass_share_low'])}-{math.ceil(100 * row['pass_share_high'])}%"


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
    if factors:
        return f"For {levels(row, factors)}: {sentence[0].lower()}{sentence[1:]}"
    return sentence[0].upper() + sentence[1:]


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
