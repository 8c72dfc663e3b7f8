"""TOML as people save it: in any Windows encoding, with backslashes in paths and a word processor's quotes."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from ..base.errors import BlendSpaceError
from ..formats.text import read_text

MAX_DEPTH, MAX_LENGTH = 32, 4096
_LONG_KEY = re.compile(rf"(?<![\w-])(?:[\w-]++[ \t]*+\.[ \t]*+){{{MAX_DEPTH + 1}}}")
_TOKEN = re.compile(
    r"""(?P<kept>\#.*|"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|'[^'\n]*')
    |"(?P<basic>(?:\\.|[^"\\\n])*+)"
    |[\u201c\u201d\u201e](?P<double>[^"\u201c\u201d\n]*)["\u201c\u201d]
    |[\u2018\u2019](?P<single>[^'\u2018\u2019\n]*)['\u2018\u2019]
    |(?P<unclosed>["\u201e].*)
    |(?P<truth>\b(?:True|TRUE|False|FALSE)\b)
    |(?P<blank>[\u00a0\u202f\u3000\u200b\ufeff\x1a])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r'\\(?:[\\"]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})')
_HINTS = {
    r"^\s*```": "Remove the lines of backticks.",
    r'\\"': "Remove the backslash at the end of the path.",
    r"[\u201c\u201d\u2018\u2019]": 'Use straight quotes: "like this".',
    r"[={]\s*[+-]?[0-9]+,[0-9]": "Write decimals with a point.",
    r"^\s*(;|//)": "Start a comment with #.",
    r";": "Separate values with commas.",
    r"^\s*[\w.-]+\s*:": "Write KEY = VALUE.",
    r"""=\s*(?!true\b|false\b)(?![0-9.+-]+\s*$)[^\s"'\[{]""": "Put text in quotes.",
    r"(?i)^\s*\[[\w.]+\]": "To give several jobs, or several steps of one kind, use double brackets: [[job]].",
}


def read_toml(path: Path) -> dict[str, Any]:
    text = re.sub(r"(?<!\r)\r++\n|\r", "\n", read_text(path, "a job file", "TOML"))
    too_deep = BlendSpaceError(f'"{path}" nests lists or tables over {MAX_DEPTH} deep. Check its brackets and dots.')
    if _LONG_KEY.search(text):  # tomllib would take the square of its length.
        raise too_deep
    try:
        document = tomllib.loads(_TOKEN.sub(_mended, text))
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, line[:500])), "Correct its TOML.")
        raise BlendSpaceError(f'Cannot read "{path}": {error}, in `{line.strip()[:80]}`. {hint}') from None
    except ValueError:  # Python refuses an integer of thousands of digits.
        raise BlendSpaceError(f'"{path}" has a number that is far too long. Correct it.') from None
    if _depth(path, document) > MAX_DEPTH:
        raise too_deep
    return document


def _depth(path: Path, document: dict[str, Any]) -> int:
    """Return how deep the document nests, and refuse any value that no command could take."""
    level: list[Any] = [document]
    depth = 0
    while level := [inner for item in level for inner in _parts(item)]:
        depth += 1
        if any(isinstance(item, str) and "\0" in item for item in level):
            raise BlendSpaceError(f'"{path}" has a null character (\\u0000) in its text. Remove it.')
        if any(isinstance(item, str) and len(item) > MAX_LENGTH for item in level):
            raise BlendSpaceError(f'"{path}" has a name or a path of over {MAX_LENGTH:,} characters. Check its quotes.')
        if any(isinstance(item, int) and abs(item) >= 2**63 for item in level):
            raise BlendSpaceError(f'"{path}" has a number that is far too long. Correct it.')
    return depth


def _parts(value: Any) -> list[Any]:
    return [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []


def _mended(token: re.Match[str]) -> str:
    kind = token.lastgroup or "kept"
    text = token[kind]
    if kind in ("kept", "unclosed", "truth", "blank"):
        return {"truth": text.lower(), "blank": " "}.get(kind, text)
    # No value needs a tab or a line break, so "clips\new" is a path. TOML would silently misread it.
    if kind == "single" or "\\" in _ESCAPE.sub("", text):
        text = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{text}"'


def table(value: Any, what: str) -> dict[str, Any]:
    """Return a table with its keys in lower case and with underscores, so `In-Place` is `in_place`."""
    if not isinstance(value, dict):
        raise BlendSpaceError(f"{what} must be a table of keys and values, not {value!r}.")
    found: dict[str, Any] = {}
    for key, item in value.items():
        if folded(key) in found:
            raise BlendSpaceError(f'{what} gives "{folded(key)}" twice, in two spellings. Keep one.')
        found[folded(key)] = item
    return found


def folded(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lstrip("-").casefold())


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
