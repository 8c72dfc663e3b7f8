"""Finding the strides in a rig's raw takes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from bpy.types import Object

from ...core.analysis.profile import RigProfile
from ...core.anim.clip import Clip
from ...core.authoring.stride_choice import choose_cycles
from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.progress import Progress
from ..adapter.reading import Source, source_range

Range = tuple[float, float]


def stride_ranges(
    rig: Object,
    sources: Sequence[Source],
    clips: Sequence[Clip],
    profile: RigProfile,
    axes: Collection[str],
    progress: Progress | None,
) -> tuple[list[list[Range] | None], list[str]]:
    """Return the frame ranges of each source's strides, or None where it is a loop already, and warnings."""
    found, warnings = choose_cycles(profile, clips, axes, progress)
    ranges: list[list[Range] | None] = []
    for source, clip, strides in zip(sources, clips, found, strict=True):
        frames = np.linspace(*source_range(source, rig), len(clip)).tolist()
        ranges.append(None if strides is None else [(frames[s.first], frames[s.last]) for s in strides])
    return ranges, warnings


def refuse_if_empty(ranges: Sequence[list[Range] | None], names: Sequence[str]) -> None:
    if all(strides == [] for strides in ranges):
        raise BlendSpaceError(
            f"There is no steady gait to loop in {quoted(names)}. Use takes with a whole stride at one pace."
        )
