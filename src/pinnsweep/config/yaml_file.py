"""Reads YAML 1.2 strictly: 1e-3 is a number, `no` is a word, and a key may not repeat."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, YAMLError

from pinnsweep.errors import InputError, excerpt

MAX_BYTES = 256 * 1024
MAX_NESTING = 30
MAX_VALUES = 200_000


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than {MAX_BYTES // 1024} KiB")
        yaml = YAML(typ="safe", pure=True)
        # Text copied from a web page has no-break spaces, which YAML would take for letters.
        root = yaml.compose(path.read_bytes().replace("\u00a0".encode(), b" "))
        if root is None:
            raise InputError("it is empty; it needs `studies`")
        _check(root, count(), (), False)
        return yaml.constructor.construct_document(root)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"nested more than {MAX_NESTING} deep") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(_explain(error)) from None


def _check(node: Any, seen: Iterator[int], keys: tuple[str, ...], in_brackets: bool) -> None:
    """Walks the document as its aliases would expand it, so that a bomb hits the limit."""
    if next(seen) > MAX_VALUES:
        raise InputError(f"with its aliases written out, it has more than {MAX_VALUES} values")
    if len(keys) > MAX_NESTING:
        raise InputError(f"nested more than {MAX_NESTING} deep")
    if isinstance(node, ScalarNode):
        if in_brackets and not node.style and node.value.count("(") > node.value.count(")"):
            raise InputError(
                f"{'.'.join(filter(None, keys))} (line {node.start_mark.line + 1}): YAML split "
                f"{excerpt(node.value)} at its comma. Put it in quotes, or on a line of its own"
            )
        return
    if not isinstance(node, MappingNode):
        for child in node.value:
            _check(child, seen, (*keys, ""), node.flow_style)
        return
    lines: dict[str, int] = {}
    for key, child in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, ScalarNode):
            raise InputError(f"line {line}: a key must be a plain name")
        if key.value in lines:
            name = ".".join(filter(None, (*keys, key.value)))
            raise InputError(f"{name}: this key is given twice, on lines {lines[key.value]} and {line}")
        lines[key.value] = line
        _check(child, seen, (*keys, key.value), node.flow_style)


def _explain(error: Exception) -> str:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    if mark is None:
        return f"not valid YAML in UTF-8: {str(error).splitlines()[0]}"
    hint = "indent with spaces, not tabs" if "'\\t'" in str(problem) else "check its indentation and quotes"
    return f"line {mark.line + 1}: not valid YAML ({problem}); {hint}"
