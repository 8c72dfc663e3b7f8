"""What imported actions are called, and which of them the user asked for."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ...core.errors import BlendSpaceError, quoted

_LONGEST = 63  # Bytes in a name, before Blender 5.
_LAYER = re.compile(r"(base|anim)?[ _]?(layer|animation)[ _]?\d*", re.IGNORECASE)
_MEANINGLESS = re.compile(
    r"(mixamo\.com|(unreal |default )?take|anim(ation|stack)?|(armature|rig)?action|scene|default|motion|clip|)"
    r"[ _.]*\d*",
    re.IGNORECASE,
)


def clean_take(name: str) -> str:
    """Return "Walk" for "Armature|Walk|Layer0"."""
    parts = name.split("|")
    if len(parts) > 1 and _LAYER.fullmatch(parts[-1]):
        parts.pop()
    return parts[-1].strip()


class Names:
    """Hands out distinct names. They do not depend on `patterns`, so a name seen once can be asked for."""

    def __init__(self, taken: Iterable[str], patterns: Sequence[str]) -> None:
        self._taken, self._patterns = set(taken), patterns
        self._offered: list[str] = []

    def claim(self, path: Path, take: str, alone: bool) -> str:
        """Return the name for a `take` of the file at `path`; `alone` says that the file has no other."""
        if not take or (alone and _MEANINGLESS.fullmatch(take)):
            take = path.stem
        folder = path.absolute().parent.name
        hints = [path.stem, folder] if take != path.stem else [folder, path.suffix[1:]]
        endings = (f" ({_cut(str(hint), 24)})" for hint in itertools.chain(hints, itertools.count(2)))
        options = (_cut(take, _LONGEST - len(end.encode())) + end for end in itertools.chain([""], endings))
        name = next(option for option in options if option not in self._taken)
        self._taken.add(name)
        return name

    def offer(self, name: str) -> bool:
        """Note that the inputs have a clip called `name`, and return whether it is wanted."""
        self._offered.append(name)
        return not self._patterns or any(self._matches(name, pattern) for pattern in self._patterns)

    def check_patterns(self) -> None:
        for pattern in self._patterns:
            if self._offered and not any(self._matches(name, pattern) for name in self._offered):
                raise BlendSpaceError(f'No action matches "{pattern}". Choose from {quoted(self._offered, 100)}.')

    @staticmethod
    def _matches(name: str, pattern: str) -> bool:
        return name == pattern or fnmatchcase(name, pattern)


def _cut(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
