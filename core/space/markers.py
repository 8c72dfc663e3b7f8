"""What an example's markers mean: contacts, moments to keep in step, or events for the game."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..analysis.contacts import Span
from ..analysis.profile import RigProfile
from .spec import Example, Marker

FOOTSTEP = re.compile(r"foot_[lr]\d*_(down|up)")  # The names of the events that we find ourselves.
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SIDES = {"l", "r", "left", "right"}
_FOOT = re.compile(
    r"[lr]?(foot\w*|toes?|heel|ball|paw|hoof|leg|step)|plant|contact|land|down|front|fore|hind|back|rear"
)


def sync_markers(example: Example, profile: RigProfile) -> list[Marker]:
    """Return the markers that are contacts or keep clips in step: the example's own, and some of its action's."""
    own = {marker.name for marker in example.markers}
    posed = (marker for marker in game_events(example) if marker.name not in own)
    return [*example.markers, *(one for one in posed if example.sync_events or names_a_foot(one.name, profile))]


def game_events(example: Example) -> list[Marker]:
    """Return its action's pose markers. The footsteps of a bake that became an example are found anew."""
    return [marker for marker in example.events if not FOOTSTEP.fullmatch(marker.name)]


def names_a_foot(name: str, profile: RigProfile) -> bool:
    """Return whether `name` is a leg's bone, or says which foot lands and no more, as "Left" and "foot_r" do."""
    skeleton = profile.skeleton
    if name in skeleton.names[1:]:
        return any(skeleton.lineage[skeleton.index(name), [foot.node, *foot.leg]].any() for foot in profile.feet)
    words = [word.lower() for word in _WORDS.findall(name)]
    sided = any(word in _SIDES or word[1:] == "foot" for word in words)
    return sided and all(word in _SIDES or _FOOT.fullmatch(word) for word in words)


def spans_by_name(markers: Iterable[Marker], example: Example, cyclic: bool) -> dict[str, list[Span]]:
    """Return those of `markers` that lie in the example's clip, in its frames."""
    (first, last), end_of_clip = example.frames, len(example.clip) - 1
    per_frame = end_of_clip / (last - first) if last > first else 0.0
    spans: dict[str, list[Span]] = {}
    for name, *ends in sorted(markers):
        begin, end = ((frame - first) * per_frame for frame in ends)
        if per_frame and end >= 0 and begin <= end_of_clip:
            laps = end_of_clip * (begin // end_of_clip) * cyclic
            spans.setdefault(name, []).append((begin - laps, max(begin, end) - laps))
    return spans


def starts_of(spans: dict[str, list[Span]]) -> dict[str, list[float]]:
    return {name: sorted({begin for begin, _ in found}) for name, found in spans.items()}
