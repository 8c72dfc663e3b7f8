"""Which bones are each other's left and right, by name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

# A swap only counts if the rig has the bone that it spells, so the patterns can afford to be generous.
_LEFT = re.compile(r"Left|left|LEFT|Lf|lf|L|(?<![A-Za-z])l|l(?![A-Za-z])")
_RIGHT = {"Left": "Right", "left": "right", "LEFT": "RIGHT", "Lf": "Rt", "lf": "rt", "L": "R", "l": "r"}
_SERIAL = re.compile(r"_\d+$")  # Some exporters number every bone, so that the two sides' names end differently.


def side_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """Return the (left, right) indices of the names that pair up, in the order of `names`."""
    exact = {name: index for index, name in enumerate(names)}
    stems = [_SERIAL.sub("", name) for name in names]
    loose = {stem: index for index, stem in enumerate(stems) if stems.count(stem) == 1}
    pairs = []
    for left, name in enumerate(names):
        found = [exact[other] for other in _right_spellings(name) if other in exact]
        if not found and stems[left] in loose:
            found = [loose[other] for other in _right_spellings(stems[left]) if other in loose]
        if found:
            pairs.append((left, found[0]))
    return pairs


def _right_spellings(name: str) -> list[str]:
    spellings = []
    for match in _LEFT.finditer(name):
        for word in dict.fromkeys([match[0], match[0][0]]):  # "lfemur" starts with "l", not with "lf".
            spellings.append(name[: match.start()] + _RIGHT[word] + name[match.start() + len(word) :])
    return spellings


def other_side(name: str, names: Iterable[str]) -> str:
    """Return the one of `names` that is `name`'s other side, or `name` itself."""
    listed = list(names)
    swaps = {listed[a]: listed[b] for pair in side_pairs(listed) for a, b in (pair, pair[::-1])}
    return swaps.get(name, name)
