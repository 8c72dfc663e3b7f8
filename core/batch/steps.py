"""From a step's table to the words of a command. The keys are the command's flags."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..base.errors import BlendSpaceError, quoted, unknown_name
from ..commands import COMMANDS, Flag
from .text import listed


@dataclass(frozen=True)
class Step:
    """One command. Its paths have forward slashes, and are relative to the job file's folder unless absolute."""

    words: list[str]
    reads: list[str]
    writes: list[str]

    @property
    def command(self) -> str:
        return self.words[0]


def make_step(command: str, values: Mapping[str, Any]) -> Step:
    """Return the step for a table of a job file, or refuse its keys and values."""
    step, described = Step([command], [], []), COMMANDS[command]
    given = {key: value for key, value in values.items() if value is not False and value not in ([], "")}
    for key, flag in described.flags.items():  # In the command's order, so that reordering keys changes nothing.
        group = described.group_of(key)
        present = [other for other in group if other in given]
        if len(present) > 1:
            raise BlendSpaceError(f"{quoted(present)} do not go together. Keep one.")
        if flag.required and not present:
            fix = "Add it" if group == [key] else f"Add it, or one of {quoted(group[1:])}"
            raise BlendSpaceError(f'"{key}" is missing. {fix}.')
        if key not in given:
            continue
        if flag.role:
            paths = _paths(flag, given[key])
            getattr(step, flag.role).extend(paths)
            step.words.extend(re.sub("^-", "./-", p) if flag.is_positional else f"{flag.name}={p}" for p in paths)
        else:
            step.words.extend(_words(flag, given[key]))
    return step


def _paths(flag: Flag, value: Any) -> list[str]:
    if flag.takes == "one" and len(listed(value)) > 1:
        raise BlendSpaceError(f'"{flag.key}" takes one path. Add another step for each of the others.')
    return [portable(item, flag.key) for item in listed(value)]


def _words(flag: Flag, value: Any) -> list[str]:
    key = flag.key
    if not flag.metavar:
        if value is not True:
            raise BlendSpaceError(f'"{key}" is {value!r}. Write true or false, without quotes.')
        return [flag.name]
    if flag.takes == "pairs":
        pairs = list(value.items()) if isinstance(value, dict) else listed(value)
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
            raise BlendSpaceError(f'"{key}" must be a table, as in {{ Walk = {{ speed = 1.5 }} }}.')
        return [word for pair in pairs for word in (flag.name, *(_text(item, key) for item in pair))]
    if isinstance(value, dict) and key != "at":  # One point is one value, but each limit or window is its own.
        value = [{name: item} for name, item in value.items()]
    texts = [_text(item, key) for item in listed(value)]
    if flag.takes == "one":
        texts = [("x" if key == "grid" else ",").join(texts)]
    for text in texts:
        if flag.choices and text.casefold() not in flag.choices:
            raise unknown_name(key.replace("_", " "), text, flag.choices)
        flag.value(text, f'"{key}"')
    return [f"{flag.name}={text.casefold() if flag.choices else text}" for text in texts]


def _text(value: Any, key: str) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_text(item, key)}" for name, item in value.items())
    if isinstance(value, list):
        return ",".join(_text(item, key) for item in value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise BlendSpaceError(f'"{key}" needs text or a number, not {str(value).lower()}.')
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def portable(path: Any, key: str) -> str:
    """Return a path as any system reads it, whichever slashes it was written with."""
    if not isinstance(path, str) or not path.strip() or re.search(r"[\x00-\x1f]", path):
        raise BlendSpaceError(f'"{key}" must be a path in quotes, not {path!r}.')
    text = path.strip().replace("\\", "/")
    if os.name != "nt" and re.match(r"[A-Za-z]:/", text):
        raise BlendSpaceError(f'"{path}" is on a Windows drive. Write it relative to the job file.')
    if re.search(r"[*?]", text):
        raise BlendSpaceError(f'"{path}" has a wildcard. Give its folder, or repeat the job with [each].')
    return posixpath.normpath(os.path.expanduser(text).replace("\\", "/"))
