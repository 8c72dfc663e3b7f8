"""From a step's table to the words of a command. What the keys are is up to the command line."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import BlendSpaceError, unknown_name
from .text import listed


@dataclass(frozen=True)
class Flag:
    option: str  # Empty for a positional argument.
    takes: str  # "nothing", "one", "many" or "pairs".
    required: bool = False
    role: str = ""  # "reads" or "writes", if it is a path.
    rivals: tuple[str, ...] = ()  # The keys that cannot be given with it.
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """One command. Its paths have forward slashes, and are relative to the job file's folder unless absolute."""

    words: list[str]
    reads: list[str]
    writes: list[str]

    @property
    def command(self) -> str:
        return self.words[0]


def make_step(command: str, values: Mapping[str, Any], flags: Mapping[str, Flag]) -> Step:
    step = Step([command], [], [])
    for key, flag in flags.items():  # In the command's order, so that reordering keys changes nothing.
        value = values.get(key, False)
        if value is False or value in ([], ""):
            if flag.required:
                raise BlendSpaceError(f'"{key}" is missing. Add it.')
            continue
        if flag.takes == "nothing":
            if value is not True:
                raise BlendSpaceError(f'"{key}" is {value!r}. Write true or false, without quotes.')
            step.words.append(flag.option)
        elif flag.takes == "pairs":
            for pair in value.items() if isinstance(value, dict) else listed(value):
                if not isinstance(pair, list | tuple) or len(pair) != 2:
                    raise BlendSpaceError(f'"{key}" must be a table, as in {{ Walk = {{ speed = 1.5 }} }}.')
                step.words.extend([flag.option, *(_text(item, key) for item in pair)])
        else:
            texts = _texts(key, value, flag)
            if flag.role:
                getattr(step, flag.role).extend(texts)
            step.words.extend(f"{flag.option}={text}" if flag.option else re.sub("^-", "./-", text) for text in texts)
    return step


def _texts(key: str, value: Any, flag: Flag) -> list[str]:
    if flag.role:
        if flag.takes == "one" and len(listed(value)) > 1:
            raise BlendSpaceError(f'"{key}" takes one path. Add another step for each of the others.')
        return [portable(item, key) for item in listed(value)]
    if flag.takes == "many":
        if isinstance(value, dict) and key != "at":  # One point is one value, but each limit or window is its own.
            value = [{name: item} for name, item in value.items()]
        return [_text(item, key) for item in listed(value)]
    text = ("x" if key == "grid" else ",").join(_text(item, key) for item in listed(value))
    if flag.choices and text.casefold() not in flag.choices:
        raise unknown_name(key.replace("_", " "), text, flag.choices)
    return [text.casefold() if flag.choices else text]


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
