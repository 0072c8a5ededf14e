"""The code that a module depends on, read from its imports without running them."""

import re
from functools import cache
from pathlib import Path

from pinnsweep.files import digest

PACKAGE = Path(__file__).parents[1]
# Parsing every module would take longer than the rest of planning. A test holds this to what Python sees.
_IMPORT = re.compile(r"^ *(?:from pinnsweep([\w.]*) import (\([^)]*\)|.*)|import pinnsweep([\w.]*))", re.MULTILINE)
_LOADS_BY_NAME = re.compile(r"\b(import_module|PackageLoader)\(")


@cache
def code_digest(module: str) -> str:
    """`module` is named from the package's top, as `jobs.measure`."""
    return digest({path.relative_to(PACKAGE).as_posix(): _text(path) for path in code_files(module)})


def code_files(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = set(_run_by_importing(module))
    while waiting:
        found |= waiting
        waiting = {each for path in waiting for each in _used_by(path)} - found
    # The top's own imports serve its own functions alone, so they are not followed.
    return found | {PACKAGE / "__init__.py"}


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def _used_by(path: Path) -> set[Path]:
    """Late imports count too. A module that loads others by name may use anything in its folder."""
    used: set[Path] = set()
    for source, names, whole in _IMPORT.findall(_text(path)):
        for module in (source or whole, *(f"{source}.{name}" for name in re.findall(r"\w+", names))):
            used |= _run_by_importing(module.lstrip("."))
    if _LOADS_BY_NAME.search(_text(path)):
        used |= {each for pattern in ("[!.]*.py", "[!.]*.html") for each in path.parent.rglob(pattern)}
    return used


@cache
def _run_by_importing(module: str) -> frozenset[Path]:
    """The module's file, and those of the packages around it."""
    if not module:
        return frozenset()
    stem = PACKAGE.joinpath(*module.split("."))
    own = {path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()}
    return _run_by_importing(module.rpartition(".")[0]) | own
