"""What `analyze` says about clips."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..clip import Clip
from ..cycles.last_frame import with_closing_frames
from ..feet.legs import find_feet
from ..feet.treadmill import with_stride
from ..skeleton import OBJECT
from ..space.axes import KINDS, Axis, tidy
from .measures import WHOLE, measure
from .profile import find_profile
from .travel import OBJECT_NAME


def describe_clips(
    clips: Sequence[Clip],
    root: str = "",
    forward: str = "",
    window: tuple[float, float] = WHOLE,
    toes: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """Return a row for each clip, in file units, measured over `window`."""
    Axis("speed", window=window)  # Refuses a bad window.
    profile = find_profile(clips, forward)
    skeleton = profile.skeleton
    feet = find_feet(profile, clips, toes)
    rows = []
    for clip, keyed in zip(*with_closing_frames(profile, clips, root), strict=True):
        travel = with_stride(clip, keyed, feet)
        values = measure(travel.steps, clip.duration, skeleton.size, window)
        rows.append(
            {
                "name": clip.name,
                "duration": tidy(clip.duration),
                "motion": travel.motion,
                **{name: tidy(value / KINDS[name].in_core) for name, value in values.items()},
                "loops": travel.closes,
                "seam": tidy(travel.seam),
                "root": OBJECT_NAME if travel.anchor == OBJECT else skeleton.names[travel.anchor],
                "forward": profile.forward_name,
                "feet": [foot.name for foot in feet],
            }
        )
    return rows
