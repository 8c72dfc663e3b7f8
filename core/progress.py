"""How long work reports on itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Progress = Callable[[str, int, int], None]  # What is being done, how many are finished, and of how many.
_Item = TypeVar("_Item")


def tracked(items: Sequence[_Item], progress: Progress | None, label: str) -> Iterator[_Item]:
    """Yield `items`, telling `progress` before each one and after the last."""
    for done, item in enumerate(items):
        if progress:
            progress(label, done, len(items))
        yield item
    if progress:
        progress(label, len(items), len(items))
