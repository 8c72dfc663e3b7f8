"""Which strides of a pile of takes belong in one space."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from ..analysis.axes import DIRECTIONS, MANUAL, TURNS, parts_of
from ..analysis.cycles.loop_ends import with_closing_frames
from ..analysis.cycles.strides import Stride, find_strides
from ..analysis.in_place import with_stride
from ..analysis.profile import RigProfile
from ..analysis.root_motion import find_travel
from ..anim.clip import Clip
from ..base.errors import BlendSpaceError, quoted
from ..base.progress import Progress, tracked
from ..maths.euler import wrap

_OFF_COURSE = np.radians(25)
_SAME_TURN = np.radians(8)  # A second.
_OTHER_POSTURE = 0.12  # Of the usual height of the hips.


def choose_cycles(
    profile: RigProfile, clips: Sequence[Clip], axes: Collection[str], progress: Progress | None = None
) -> tuple[list[list[Stride] | None], list[str]]:
    """Return each clip's strides, or None for a clip that is a loop already, and warnings about what was left out.

    Strides that the `axes` could not tell from the rest, such as a walk backwards on a speed axis, are left out.
    """
    axes = {part for axis in axes for part in parts_of(axis)}
    mended, travels = with_closing_frames(profile, clips)
    size = profile.skeleton.size
    raw = [index for index, travel in enumerate(travels) if not travel.closes or travel.seam > 0.03 * size]
    raw += [i for i, t in enumerate(travels) if i not in raw and t.seam > 0.002 * size and clips[i].duration > 2.5]
    if any(mended[index] is not clips[index] for index in raw):
        travels = find_travel(profile, clips)
    if raw and not profile.feet:
        raise BlendSpaceError(
            "Strides are found by the feet, and none were. Pick them in the Rig panel, or with --feet."
        )
    by_hand = any(axis.startswith(MANUAL) for axis in axes)  # A manual axis may be there to tell them apart.
    straight = not by_hand and not TURNS & set(axes)
    found = {
        index: find_strides(profile, clips[index], with_stride(profile, clips[index], travels[index]), straight)
        for index in tracked(raw, progress, "Finding strides")
    }
    unsteady = quoted((clips[index].name for index in raw if not found[index]), most=40)
    turning = " Strides that turn need a turn_rate axis." * straight
    warnings = [f"Left out, for want of a steady gait to loop: {unsteady}.{turning}"] if unsteady else []

    everything = [stride for strides in found.values() for stride in strides]
    going = [stride for stride in everything if stride.speed > 0.15 * size]
    if going and not DIRECTIONS & set(axes):
        directions = np.array([stride.direction for stride in going])
        company = (np.abs(wrap(directions[:, None] - directions)) < _OFF_COURSE / 2).sum(axis=1)
        usual = directions[company.argmax()]
        strays = {stride for stride in going if abs(wrap(stride.direction - usual)) > _OFF_COURSE}
        warnings += _drop(clips, found, strays, "strides that go another way. To use those, add a travel_angle axis")
    if everything and not by_hand:
        usual = np.median([stride.height for stride in everything])
        strays = {stride for stride in everything if abs(stride.height - usual) > _OTHER_POSTURE * usual}
        warnings += _drop(
            clips, found, strays, "strides in another posture, such as a crouch. Give those their own space"
        )
    # Of strides that would sit in the same place, only the one that loops best is any use.
    kept: list[Stride] = []
    for stride in sorted((stride for strides in found.values() for stride in strides), key=lambda stride: stride.gap):
        if not any(_alike(stride, other, size) for other in kept):
            kept.append(stride)
    if not by_hand and "slope" not in axes:
        found = {index: [stride for stride in strides if stride in kept] for index, strides in found.items()}
    return [found.get(index) for index in range(len(clips))], warnings


def _alike(stride: Stride, other: Stride, size: float) -> bool:
    if max(stride.speed, other.speed) < 0.02 * size and max(abs(stride.turn_rate), abs(other.turn_rate)) < _SAME_TURN:
        return True
    same_pace = abs(stride.speed - other.speed) < 0.05 * size and abs(stride.turn_rate - other.turn_rate) < _SAME_TURN
    return same_pace and abs(wrap(np.array(stride.direction - other.direction))) < _OFF_COURSE / 2


def _drop(clips: Sequence[Clip], found: dict[int, list[Stride]], strays: set[Stride], what: str) -> list[str]:
    affected = [index for index, strides in found.items() if strays.intersection(strides)]
    for index in affected:
        found[index] = [stride for stride in found[index] if stride not in strays]
    return [f"Left out of {quoted(clips[index].name for index in affected)}: {what}."] if affected else []
