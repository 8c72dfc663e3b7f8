"""A `Document` as versioned JSON, for scripts. Values that are the default are left out."""

from __future__ import annotations

import json
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from ...base.errors import BlendSpaceError
from ...base.stored_json import fits
from .document import ROOTS, Document
from .limits import MOST_DEPTH, MOST_ELEMENTS, too_large
from .reader import from_tree
from .writer import to_tree

FORMAT, VERSION = "blendspace.cryengine", 1
_CORNERS = 8  # p0 to p7
_hints = cache(get_type_hints)


def to_json(document: Document) -> str:
    head = {"format": FORMAT, "version": VERSION, "kind": document.kind}
    return json.dumps(head | plain(document), indent=1, ensure_ascii=False) + "\n"


def from_json(text: str, warnings: list[str]) -> Document:
    """Return the checked document."""
    try:
        data = json.loads(text)
        if not isinstance(data, dict) or data.pop("format", None) != FORMAT:
            raise BlendSpaceError("This JSON is not a CryEngine blend space. Make one with `blendspace convert`.")
        if (version := data.pop("version", None)) != VERSION:
            raise BlendSpaceError(
                f"It is version {version} of the format, and this reads {VERSION}. Update the add-on."
            )
        _check_size(data)
        document = typed(Document, data)
    except BlendSpaceError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise BlendSpaceError(f"The JSON is damaged ({error}). Correct it, or convert the file again.") from None
    if document.kind not in ROOTS:
        raise BlendSpaceError('Its "kind" is unknown. Make it "bspace" or "comb".')
    slots = 2 ** len(document.dimensions)
    if any(not len(point.examples) == len(point.weights) <= slots for point in document.grid):
        raise BlendSpaceError(f'Each point of its "grid" needs a weight for each example, {slots} at most. Correct it.')
    if any(len(face.corners) > _CORNERS for face in document.faces):
        raise BlendSpaceError(f"A face has over {_CORNERS} corners, which no CryEngine file can hold. Split it.")
    return from_tree(to_tree(document), warnings)


def _check_size(data: object) -> None:
    level = [data]
    for _ in range(2 * MOST_DEPTH + 4):  # An element is a dictionary in a list.
        if sum(isinstance(item, dict) for item in level) > MOST_ELEMENTS:
            raise too_large()
        if not all(fits(item, str) for item in level if isinstance(item, str)):
            raise BlendSpaceError("The JSON escapes a character that text cannot hold. Remove it.")
        nested = (item for item in level if isinstance(item, list | dict))
        level = [inner for item in nested for inner in ([*item, *item.values()] if isinstance(item, dict) else item)]
    if level:
        raise BlendSpaceError(f"Its elements nest over {MOST_DEPTH} deep. Convert the file again.")


def plain(value: Any) -> Any:
    """Return any part of a document as lists, dictionaries and numbers."""
    if not is_dataclass(value):
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value
    return {
        field.name: plain(getattr(value, field.name))
        for field in fields(value)
        if field.compare
        and getattr(value, field.name)
        != (field.default if field.default_factory is MISSING else field.default_factory())
    }


def typed(kind: Any, value: Any, name: str = "the file") -> Any:
    """Return `plain`'s `value` as the type `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else typed(arguments[0], value, name)
    if origin in (list, tuple) and isinstance(value, list):
        return origin(typed(arguments[0], item, name) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: typed(str, item, key) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        hints = _hints(kind)
        needed = {field.name for field in fields(kind) if field.default is field.default_factory}
        if odd := sorted(value.keys() - hints.keys()) or sorted(needed - value.keys()):
            raise BlendSpaceError(f'In {name}, "{odd[0]}" is unknown or missing. The keys are {", ".join(hints)}.')
        return kind(**{key: typed(hints[key], item, f'"{key}"') for key, item in value.items()})
    same = type(value) is kind or (type(value) in (int, float) and kind in (int, float, bool) and kind(value) == value)
    if same and (kind is not int or abs(value) < 2**31):
        return kind(value)
    raise BlendSpaceError(f"{json.dumps(value)[:40]} is the wrong kind of value for {name}. Correct it.")
