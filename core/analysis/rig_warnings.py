"""Where a rig or a clip may have been read wrong, and what the user can do about it."""

from __future__ import annotations

from collections.abc import Sequence

from ..base.errors import quoted
from .profile import RigProfile

PLAUSIBLE_SIZES = (0.15, 12.0)  # Metres: a mouse to a giant.
PERSON = 1.7  # Metres.


class SizeWarning(str):
    """A kind of its own, as the loader may already have said the same with the file's own units in mind."""


def of_size(profile: RigProfile) -> list[str]:
    size = profile.skeleton.size
    if PLAUSIBLE_SIZES[0] <= size <= PLAUSIBLE_SIZES[1]:
        return []
    return [
        SizeWarning(
            f"The rig measures {size:.3g} m, so its speeds may be in the wrong unit. Scaling its object by "
            f"{PERSON / size:.2g} would make it the size of a person."
        )
    ]


def of_feet(profile: RigProfile) -> list[str]:
    if profile.lies_down:
        return [
            "The rig walks lying down, so nothing can be measured or planted. Turn its object until it stands along "
            "+Z, or import it again with another up axis."
        ]
    return [
        "No feet were found, so in-place clips read as standing and nothing is planted. Pick the feet in the Rig "
        "panel, or with --feet. For a rig that has none, turn Foot Lock off."
    ] * (not profile.feet)


def of_unread(profile: RigProfile, clips: Sequence[str]) -> list[str]:
    """Return a warning for the `clips` that seem to be gaits, but whose speed the feet did not give."""
    if not clips or not profile.feet:
        return []
    return [
        f"{quoted(clips)} {'reads' if len(clips) == 1 else 'read'} 0 m/s, as {quoted(f.name for f in profile.feet)} "
        "do not push along a floor there. If those are not the feet, pick them in the Rig panel, or with --feet. "
        "Or else give the speed as the example's position, or with --position."
    ]
