"""What `analyze` says about a rig and its clips."""

from __future__ import annotations

from typing import Any

from ..anim.clip import Clip
from ..anim.skeleton import OBJECT
from .axes import KINDS, Axis, tidy
from .measures import WHOLE, measure
from .profile import OBJECT_NAME, RigProfile
from .root_motion import RootMotion


def describe_rig(profile: RigProfile) -> dict[str, Any]:
    names = profile.skeleton.names
    return {
        "size": tidy(profile.skeleton.size),
        "floor": tidy(profile.floor),
        "forward": profile.forward_name,
        "hips": names[profile.hips],
        "head": names[profile.head],
        "roots": [names[node] for node in profile.roots],
        "feet": [foot.name for foot in profile.feet],
        "legs": [[names[node] for node in foot.leg] for foot in profile.feet],
        "feet_known": profile.feet_known,
    }


def describe_clip(
    profile: RigProfile, clip: Clip, travel: RootMotion, window: tuple[float, float] = WHOLE
) -> dict[str, Any]:
    """Return a clip's row, in file units, measured over `window`."""
    Axis("speed", window=window)  # Refuses a bad window.
    values = measure(travel.steps, clip.duration, profile.skeleton.size, window)
    return {
        "name": clip.name,
        "duration": tidy(clip.duration),
        "motion": travel.motion if travel.stride is None else "in_place",
        **{name: tidy(value / KINDS[name].in_core) for name, value in values.items()},
        "loops": travel.closes,
        "seam": tidy(travel.seam),
        "root": OBJECT_NAME if travel.anchor == OBJECT else profile.skeleton.names[travel.anchor],
        "forward": profile.forward_name,
        "feet": [foot.name for foot in profile.feet],
    }
