"""Failures that the user can mend. They are shown without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """Something that the user supplied is wrong; the message says what."""


class CheckpointError(InputError):
    """A file is not a whole pinnsweep checkpoint."""


class MissingLibraryError(InputError, ImportError):
    """An optional library is needed; the message says how to install it."""


class RunError(RuntimeError):
    """A job of the pipeline failed; the message has the cause and the log's path."""


class ExtrapolationWarning(UserWarning):
    """A network was evaluated beyond its trusted range."""


@contextmanager
def under(key: str, joint: str = ": ") -> Iterator[None]:
    """Name the config key in any InputError raised inside. The `joint` is a dot where those start with a key."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}{joint}{error}") from None


def require_torch(needed_by: str) -> None:
    """It is optional, because on Linux it brings gigabytes of CUDA libraries. Importing it would cost seconds."""
    if find_spec("torch") is None:
        raise MissingLibraryError(
            f"{needed_by} needs PyTorch, which is not installed; run `make torch` in a checkout, or `pip install torch`"
        )


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[close[0]]}'?"
    return "known are " + ", ".join(list(by_lower_case.values())[:60]) + (", ..." if len(by_lower_case) > 60 else "")


def excerpt(text: object) -> str:
    """User text, quoted and short enough for a message."""
    text = str(text)
    return repr(text if len(text) <= 80 else text[:77] + "...")
