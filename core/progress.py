"""How long work reports on itself."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

Progress = Callable[[str, int, int], None]  # What is being done, how many are finished, and of how many.
_Item = TypeVar("_Item")
Steps = Generator[tuple[str, int, int], None, _Item]  # Work that pauses at each report. Closing it cancels it.


def tracked(items: Sequence[_Item], progress: Progress | None, label: str) -> Iterator[_Item]:
    """Yield `items`, telling `progress` before each one and after the last."""
    for done, item in enumerate(items):
        if progress:
            progress(label, done, len(items))
        yield item
    if progress:
        progress(label, len(items), len(items))


def finish(steps: Steps[_Item], progress: Progress | None = None) -> _Item:
    """Run `steps` to the end, and return their result."""
    with closing(steps):
        while True:
            try:
                report = next(steps)
            except StopIteration as end:
                return end.value
            if progress:
                progress(*report)
