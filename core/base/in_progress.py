"""Knowing that a block of code is under way."""

from __future__ import annotations


class InProgress:
    """It is true inside a `with` block on it. Blocks may nest."""

    _depth = 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def __bool__(self) -> bool:
        return self._depth > 0
