"""What imported actions are called, and which of them the user asked for."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from bpy.types import Action

from ...core.base.errors import BlendSpaceError, quoted
from ..adapter import curves, slots
from .validation import take_names

_LONGEST = 63  # Bytes in a name, before Blender 5.
_LAYER = re.compile(r"(base|anim)?[ _]?(layer|animation)[ _]?\d*(\.\d{3})?", re.IGNORECASE)
_MODEL_AT_CLIP = re.compile(r"(.*)@([^\W\d].*)")  # Unity's way to name files. "walk@60fps" is not of that kind.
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


def moves(action: Action) -> bool:
    keys = (curves.points(curve, "co")[:, 1] for curve in slots.all_curves(action) if len(curve.keyframe_points))
    return any(np.ptp(values) > 1e-4 for values in keys)


def without_placeholders(takes: list[tuple[str, Action]]) -> list[tuple[str, Action]]:
    """Leave out a still "Take 001" beside a real take, as in files from Mixamo, Maya and 3ds Max.

    Beside Mixamo's own take, one that moves is no clip either: it came with the character that was uploaded.
    """
    if any(name == "mixamo.com" for name, _ in takes):
        return [(name, action) for name, action in takes if name == "mixamo.com" or not _MEANINGLESS.fullmatch(name)]
    return [(name, action) for name, action in takes if not _MEANINGLESS.fullmatch(name) or moves(action)] or takes


def repeated_takes(files: Sequence[Path]) -> set[str]:
    """Return the names that several files each give to their one take. Those tell no clip from another."""
    if len(files) < 2:
        return set()
    # Only importing shows whether a "Take 001" beside it is a clip too, so the files have to be alike in that.
    uses = Counter(frozenset(map(clean_take, take_names(file))) for file in files)
    alike = ([name for name in takes if not _MEANINGLESS.fullmatch(name)] for takes in uses if uses[takes] > 1)
    return {names[0] for names in alike if len(names) == 1}


class Names:
    """Hands out distinct names. They do not depend on `patterns`, so a name seen once can be asked for."""

    def __init__(
        self, taken: Iterable[str], patterns: Sequence[str], files: Sequence[Path], by_source: bool = False
    ) -> None:
        """With `by_source`, patterns also match what a clip is called in its file, if that name was taken."""
        self._by_source = by_source
        self._taken, self._patterns, self._repeated = set(taken), patterns, repeated_takes(files)
        self._aliases: dict[str, tuple[str, ...]] = {}  # Patterns also match the whole of "Model@Clip".
        self._offered: list[str] = []
        self.sources: dict[str, str] = {}  # By name, what the clip is called in its file.
        self.passed_over: dict[str, list[str]] = {}  # By name, those that it would have been, had they been free.

    def claim(self, path: Path, take: str, alone: bool) -> str:
        """Return the name for a `take` of the file at `path`; `alone` says that the file has no other."""
        folder = path.absolute().parent.name
        hints = [path.stem, folder] if take != path.stem else [folder, path.suffix[1:]]
        aliases: tuple[str, ...] = ()
        if not take or (alone and (take in self._repeated or _MEANINGLESS.fullmatch(take))):
            parts = _MODEL_AT_CLIP.fullmatch(path.stem)
            model, take = parts.groups() if parts else ("", path.stem)
            aliases = (path.stem,) if parts else ()
            hints = [*filter(None, [model]), folder, path.suffix[1:]]
        endings = (f" ({_cut(str(hint), 24)})" for hint in itertools.chain(hints, itertools.count(2)))
        options = (_cut(take, _LONGEST - len(end.encode())) + end for end in itertools.chain([""], endings))
        passed = []
        while (name := next(options)) in self._taken:
            passed.append(name)
        self._taken.add(name)
        self.sources[name] = take
        self.passed_over[name], self._aliases[name] = [*passed, *aliases], (*aliases, *[take] * self._by_source)
        return name

    def offer(self, name: str) -> bool:
        """Note that the inputs have a clip called `name`, and return whether it is wanted."""
        self._offered.append(name)
        return not self._patterns or any(self._matches(name, pattern) for pattern in self._patterns)

    def unwanted(self, path: Path) -> set[str]:
        """Return those takes of the file at `path` that no pattern can match, as far as is sure before importing it."""
        takes = take_names(path) if self._patterns else []
        names = {clean_take(take) for take in takes if _cut(take, _LONGEST) == take}
        if len(names) < len(takes) or names & self._taken:  # Some will get other names.
            return set()
        own = (name for name in names - self._repeated if not _MEANINGLESS.fullmatch(name))
        return {name for name in own if not any(self._matches(name, pattern) for pattern in self._patterns)}

    def check_patterns(self) -> None:
        for pattern in self._patterns:
            if self._offered and not any(self._matches(name, pattern) for name in self._offered):
                raise BlendSpaceError(f'No action matches "{pattern}". Choose from {quoted(self._offered, 100)}.')

    def _matches(self, name: str, pattern: str) -> bool:
        known_as = (name, clean_take(name), *self._aliases.get(name, ()))
        return any(one == pattern or fnmatchcase(one, pattern) for one in known_as)


def _cut(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
