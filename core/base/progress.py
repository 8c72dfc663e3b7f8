"""How long work reports on itself: always by a label, how many are done, and of how many.

Work calls a `Progress` with each report. Work that must pause for the interface yields them as `Steps`, which `finish`
runs for a caller that has a `Progress`.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

Progress = Callable[[str, int, int], None]  # It may raise to cancel.
_Item = TypeVar("_Item")
Steps = Generator[tuple[str, int, int], None, _Item]  # Closing it cancels it.


def tracked(items: Sequence[_Item], progress: Progress | None, label: str) -> Iterator[_Item]:
    """Yield `items`, telling `progress` before each one and after the last."""
    for done, item in enumerate(items):
        if progress:
            progress(label, done, len(items))
        yield item
    if progress:
        progress(label, len(items), len(items))


def as_part(steps: Steps[_Item], index: int, count: int) -> Steps[_Item]:
    """Run `steps` as part `index`, from 0, of `count` equal ones, and report on the whole."""
    with closing(steps):
        while True:
            try:
                label, done, total = next(steps)
            except StopIteration as end:
                return end.value
            yield label, index * total + done, count * total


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
