"""What the report knows of a study's figures."""

from dataclasses import dataclass

Tile = tuple[int, int, int, int]
"""A panel or a legend, as the left, top, right and bottom of its pixels in the PNG."""


@dataclass(frozen=True)
class SavedFigure:
    name: str
    caption: str
    rows: list[list[Tile]]


@dataclass(frozen=True)
class SavedFigures:
    figures: list[SavedFigure]
