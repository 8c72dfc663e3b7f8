"""Finding the strides in a rig's raw takes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from bpy.types import Object

from ..core.cycles.choosing import choose_cycles
from ..core.errors import BlendSpaceError, quoted
from ..core.progress import Progress
from .actions.reading import Source, read_clips, source_range
from .spaces import saved_pose

Range = tuple[float, float]


def stride_ranges(
    rig: Object,
    sources: Sequence[Source],
    axes: Collection[str],
    root: str,
    forward: str,
    feet: Sequence[str],
    progress: Progress | None,
) -> tuple[list[list[Range] | None], list[str]]:
    """Return the frame ranges of each source's strides, or None where it is a loop already, and warnings."""
    with saved_pose.as_the_user_left_it(rig):
        clips = read_clips(rig, sources, progress)
    found, warnings = choose_cycles(clips, axes, root, forward, feet, progress)
    if all(strides == [] for strides in found):
        names = quoted(clip.name for clip in clips)
        raise BlendSpaceError(f"There is no steady gait to loop in {names}. Use takes with a whole stride at one pace.")
    ranges: list[list[Range] | None] = []
    for source, clip, strides in zip(sources, clips, found, strict=True):
        frames = np.linspace(*source_range(source, rig), len(clip)).tolist()
        ranges.append(None if strides is None else [(frames[s.first], frames[s.last]) for s in strides])
    return ranges, warnings
