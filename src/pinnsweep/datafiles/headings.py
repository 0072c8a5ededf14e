"""Matches a file's headings to the names that are asked for."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from pinnsweep.datafiles.request import Request
from pinnsweep.errors import InputError, excerpt, suggestion

_TIME_UNIT = re.compile(r"[mμunp]?s|sec\w*|min\w*|h|hr|hours?|d|days?|a|yr?|years?")
_TEMPERATURE_UNIT = re.compile(r"K|(°|o|\ufffd|deg ?)?[CF]|[Kk]elvin|[Cc]elsius")


class Heading(NamedTuple):
    """As in `u (K) @ t=0.2, Re=100`."""

    text: str
    name: str
    unit: str
    parameters: dict[str, float]

    @classmethod
    def parse(cls, text: str) -> Self:
        text = " ".join(unicodedata.normalize("NFKC", text).split())
        before, _, after = text.partition("@")
        pairs = re.findall(r"([^\s=,;:]+) ?= ?([-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)", after)
        quantity = before.strip() if pairs else text
        match = re.fullmatch(r"(.+?) ?[(\[](.*)[)\]]", quantity)
        name, unit = match.groups() if match else (quantity, "")
        return cls(text, name, unit, {key: float(value.replace(",", ".")) for key, value in pairs})


class Part(NamedTuple):
    """One point per row of the file. A file with a column per time has a part for each time."""

    columns: dict[str, int]
    constants: dict[str, float]


def resembles(heading: str, label: str) -> bool:
    return Heading.parse(heading).name.casefold() == Heading.parse(label).name.casefold()


def names_a_time(heading: str) -> bool:
    return bool(re.search("time|date", heading, re.IGNORECASE))


def match_headings(
    texts: Sequence[str], numeric: Collection[int], request: Request, positions: dict[str, int], noun: str
) -> list[Part]:
    """`numeric` are the columns that hold numbers, and `positions` the names that need no heading."""
    headings = [Heading.parse(text) for text in texts]
    labels = {name: Heading.parse(label) for name, label in request.labels.items() if name not in positions}
    parameters = {key for heading in headings for key in heading.parameters}
    unfolded = {
        name: label.text
        for name, label in labels.items()
        if name in request.coordinates and label.text in parameters and label.text not in texts
    }
    labels = {name: label for name, label in labels.items() if name not in unfolded}
    exact = {name: [place] for name, place in positions.items()}
    exact |= _claim(headings, labels, exact, ignore_case=False)
    found = exact | _claim(headings, labels, exact, ignore_case=True)

    claimed = {headings[place].name for places in found.values() for place in places}
    spare = [
        heading.name
        for place, heading in enumerate(headings)
        if heading.name not in {"", *claimed} and (place in numeric or names_a_time(heading.name))
    ]
    keeps_case = any(label.name.islower() for name, label in labels.items() if name in exact)
    for name, label in labels.items():
        if name not in found and (name not in request.optional or name in dict(request.columns)):
            raise InputError(_missing(name, label, headings, found, noun))
        if name in found and name not in exact:
            heading = headings[found[name][0]]
            if not _case_is_style(label, heading, spare, keeps_case):
                raise InputError(
                    f"{excerpt(heading.text)} may be something other than '{label.text}'; "
                    f"say which {noun} is meant, as in `columns: {{{name}: {[*spare, heading.name][0]}}}`"
                )
    if not found.keys() & set(request.values):
        raise InputError(f"it has none of {', '.join(request.values)}; `columns` maps these to its own names")
    return _parts(headings, found, unfolded, noun)


def _claim(
    headings: list[Heading], labels: dict[str, Heading], settled: dict[str, list[int]], ignore_case: bool
) -> dict[str, list[int]]:
    """The columns of the names that are not settled yet."""
    fold = str.casefold if ignore_case else str
    picked = {key: value for label in labels.values() for key, value in label.parameters.items()}
    taken = {place for places in settled.values() for place in places}
    found: dict[str, list[int]] = {}
    # Labels that say more go first: `T (s)` leaves `T (K)` to a plain T.
    for name, label in sorted(labels.items(), key=lambda item: item[1].text == item[1].name):
        fitting = [
            place
            for place, heading in enumerate(headings)
            if fold(heading.name) == fold(label.name)
            and fold(label.unit) in ("", fold(heading.unit))
            and label.parameters.items() <= heading.parameters.items()
            and all((picked | label.parameters).get(key, value) == value for key, value in heading.parameters.items())
            and place not in taken
        ]
        if fitting and name not in settled:
            found[name] = [place for place in fitting if headings[place].text == label.text] or fitting
            taken.update(found[name])
    return found


def _case_is_style(label: Heading, heading: Heading, spare: list[str], keeps_case: bool) -> bool:
    """A single letter's case often has meaning, above all in t and T."""
    if label.name in ("t", "T"):
        own, other = (_TIME_UNIT, _TEMPERATURE_UNIT) if label.name == "t" else (_TEMPERATURE_UNIT, _TIME_UNIT)
        if other.fullmatch(heading.unit):
            return False
        if own.fullmatch(heading.unit):
            return True
        if any(len(name) > 1 for name in spare):
            return False
    return len(label.name) > 1 or label.name in "xyzXYZ" or not (spare and keeps_case)


def _missing(name: str, label: Heading, headings: list[Heading], found: dict[str, list[int]], noun: str) -> str:
    taken = {place for places in found.values() for place in places}
    free = [heading.text for place, heading in enumerate(headings) if heading.text and place not in taken]
    free += dict.fromkeys(key for heading in headings for key in heading.parameters)
    hint = f" ({suggestion(label.text, free)})" if free else ""
    verb = "headed" if noun == "column" else "named"
    return f"no {noun} is {verb} {excerpt(label.text)}{hint}; `columns: {{{name}: ...}}` says which {noun} holds {name}"


def _parts(headings: list[Heading], found: dict[str, list[int]], unfolded: dict[str, str], noun: str) -> list[Part]:
    by_stop: dict[str, dict[tuple[float, ...], int]] = {name: {} for name in found}
    for name, places in found.items():
        for place in places:
            parameters = headings[place].parameters
            stop = tuple(parameters[key] for key in unfolded.values() if key in parameters)
            if (first := by_stop[name].setdefault(stop, place)) != place:
                raise InputError(_several(name, headings[first], headings[place], noun))
    stops = dict.fromkeys(stop for each in by_stop.values() for stop in each if len(stop) == len(unfolded))
    if not stops:
        raise InputError(f"the {noun}s of {', '.join(found)} do not state {', '.join(unfolded.values())}")
    parts = []
    for stop in stops:
        constants, columns = dict(zip(unfolded, stop)), {}
        for name, places_by_stop in by_stop.items():
            if stop not in places_by_stop and () not in places_by_stop:
                raise InputError(f"no {noun} holds {name} at {_stated(constants.items())}")
            columns[name] = places_by_stop[stop if stop in places_by_stop else ()]
        parts.append(Part(columns, constants))
    return parts


def _several(name: str, first: Heading, second: Heading, noun: str) -> str:
    differing = [(key, value) for key, value in first.parameters.items() if second.parameters.get(key) != value]
    choice = f"{first.name} @ {_stated(differing)}" if differing else first.text
    fix = "rename all but one" if first.text == second.text else f'pick one, as in `columns: {{{name}: "{choice}"}}`'
    return f"several {noun}s could be '{name}', such as {excerpt(first.text)} and {excerpt(second.text)}; {fix}"


def _stated(parameters: Iterable[tuple[str, float]]) -> str:
    return ", ".join(f"{key}={value:.15g}" for key, value in parameters)
