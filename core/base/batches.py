"""Sorting work into batches. Most arrays here are so small that numpy's cost is by the call."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def batches(kinds: Iterable[Hashable]) -> list[list[int]]:
    """Return the indices of the items of each kind."""
    found: dict[Hashable, list[int]] = {}
    for index, kind in enumerate(kinds):
        found.setdefault(kind, []).append(index)
    return list(found.values())


def in_runs(items: Iterable[_Item], size: Callable[[_Item], int], enough: int) -> Iterator[list[_Item]]:
    """Yield `items` in order, as many at a time as it takes for their sizes to come to `enough`."""
    run, total = [], 0
    for item in items:
        run.append(item)
        if (total := total + size(item)) >= enough:
            yield run
            run, total = [], 0
    if run:
        yield run
