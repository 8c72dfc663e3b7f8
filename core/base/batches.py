"""Sorting work into batches. Most arrays here are so small that numpy's cost is by the call."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator


def batches(kinds: Iterable[Hashable], sizes: Iterable[int], most: int) -> Iterator[list[int]]:
    """Yield the indices of items of one kind, as many at a time as it takes for their sizes to reach `most`."""
    waiting: dict[Hashable, tuple[list[int], int]] = {}
    for index, (kind, size) in enumerate(zip(kinds, sizes, strict=True)):
        batch, total = waiting.pop(kind, ([], 0))
        batch.append(index)
        if total + size >= most:
            yield batch
        else:
            waiting[kind] = batch, total + size
    yield from (batch for batch, _ in waiting.values())
