"""`[each]`: lists, such as of characters, over which a job that mentions `{character}` is repeated."""

from __future__ import annotations

import glob
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..base.errors import BlendSpaceError, unknown_name
from ..base.limits import JOBS
from .text import folded, listed, table

Item = dict[str, Any]  # Has at least "name".
_MENTION = re.compile(r"\{\{|\}\}|\{\s*([\w-]+)(?:\.([\w-]+))?\s*\}")


def read_lists(value: Any, folder: Path) -> dict[str, list[Item]]:
    lists = {}
    for name, entries in table(value, "[each]").items():
        lists[name] = [item for entry in listed(entries) for item in _items(entry, name, folder)]
        if not lists[name]:
            raise BlendSpaceError(f'The list "{name}" is empty. Add a name to it.')
    return lists


def _items(entry: Any, name: str, folder: Path) -> list[Item]:
    if isinstance(entry, str) and re.search(r"[*?]", entry):
        try:
            paths = [Path(path) for path in glob.glob(entry.strip().replace("\\", "/"), root_dir=folder)]
        except RecursionError:  # No real folder lies so deep.
            paths = []
        if not paths:
            raise BlendSpaceError(f'Nothing matches "{entry}" of the list "{name}". Paths start at the job file.')
        return [
            {"name": path.name if (folder / path).is_dir() else path.stem, "path": path.as_posix()}
            for path in sorted(paths, key=Path.as_posix)
        ]
    item = table(entry, f'An entry of "{name}"') if isinstance(entry, dict) else {"name": entry}
    if not isinstance(item.get("name"), str | int | float):
        raise BlendSpaceError(f'An entry of the list "{name}" has no name. Write "hero", or {{ name = "hero" }}.')
    return [{key: own.strip() if isinstance(own, str) else own for key, own in item.items()}]


def mentions(value: Any) -> list[str]:
    """Return the lists that the text anywhere in `value` mentions."""
    if isinstance(value, str):
        return [folded(found[1]) for found in _MENTION.finditer(value) if found[1]]
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return list(dict.fromkeys(name for part in parts for name in mentions(part)))


def choices(value: Any, lists: Mapping[str, list[Item]], before: int) -> Iterator[dict[str, Item]]:
    """Yield every way to take one item from each list that `value` mentions. There are `before` jobs already."""
    names = sorted(set(mentions(value)))
    for name in names:
        if name not in lists:
            raise BlendSpaceError(f"{unknown_name('list', name, lists)} Lists are given under [each].")
    JOBS.check(before + math.prod(len(lists[name]) for name in names), "The file would have")
    for items in itertools.product(*(lists[name] for name in names)):
        yield dict(zip(names, items, strict=True))


def filled(value: Any, chosen: Mapping[str, Item]) -> Any:
    """Return `value` with its mentions replaced. A mention that stands alone may be a number, a list or a table."""
    if isinstance(value, dict):
        return {key: filled(item, chosen) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, chosen) for item in value]
    if not isinstance(value, str):
        return value

    def meant(found: re.Match[str]) -> Any:
        if not found[1]:
            return found[0][0]
        item, field = chosen[folded(found[1])], folded(found[2] or "name")
        if field not in item:
            raise unknown_name(f'value of "{item["name"]}"', field, item)
        return item[field]

    whole = _MENTION.fullmatch(value.strip())
    return meant(whole) if whole else _MENTION.sub(lambda found: str(meant(found)), value)
