"""Reading back the JSON that we keep in properties and notes, which a script or a crash may have damaged."""

from __future__ import annotations

import json
import re
from typing import Any

_LARGEST = 3.5e38  # Blender's numbers are 32-bit.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def read_stored(text: str | bytes, shape: Any) -> Any:
    """Return the value in `text`, or None unless it has the `shape`.

    A shape is a type; a function that judges a value; `[shape]` for a list of any length; a tuple of shapes for a
    list of that length; a dictionary of the keys that are needed; or `{shape: shape}` for any number of keys.
    """
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if fits(value, shape) else None


def fits(value: Any, shape: Any) -> bool:
    if shape is float:  # Blender can hold a NaN, so that is what is given back.
        return type(value) is float or (type(value) is int and abs(value) < _LARGEST)
    if shape is int:
        return type(value) is int and abs(value) < 2**31
    if shape is str:
        return isinstance(value, str) and not _NOT_TEXT.search(value)
    if isinstance(shape, type):
        return isinstance(value, shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(fits(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and len(value) == len(shape) and all(map(fits, value, shape))
    if not isinstance(shape, dict):
        return bool(shape(value))
    return isinstance(value, dict) and all(
        key in value and fits(value[key], inner)
        if isinstance(key, str)
        else all(fits(name, key) and fits(item, inner) for name, item in value.items())
        for key, inner in shape.items()
    )
