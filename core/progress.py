"""How long work reports on itself."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from queue import SimpleQueue
from typing import Any, TypeVar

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


def finish(steps: Steps[_Item], progress: Progress | None) -> _Item:
    """Run `steps` to the end, and return their result."""
    with closing(steps):
        while True:
            try:
                report = next(steps)
            except StopIteration as end:
                return end.value
            if progress:
                progress(*report)


def as_steps(work: Callable[[Progress], _Item]) -> Steps[_Item]:
    """Pause `work` at each of its reports. It must not touch Blender: it runs on a thread, while we wait."""
    said: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    go_on: SimpleQueue[bool] = SimpleQueue()

    def pause(*report: Any) -> None:
        said.put(("report", report))
        if not go_on.get():
            raise GeneratorExit

    def run() -> None:
        try:
            said.put(("result", work(pause)))
        except BaseException as error:
            said.put(("error", error))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while (message := said.get())[0] == "report":
            yield message[1]
            go_on.put(True)
    finally:
        go_on.put(False)
        thread.join()
    if message[0] == "error":
        raise message[1]
    return message[1]
