"""Smoothing the weights by bone: when a request changes, some bones come into the new blend later than the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..maths.spring import followed
from ..space.mixing import WeightedClip, WeightedClips
from ..space.plan import SmoothedBones
from .player import Playback
from .playhead import Playhead, RequestSpring


def smoothed_bones(parts: Mapping[Playback, Sequence[WeightedClip]], by_level: bool) -> list[SmoothedBones]:
    """Return the playbacks' `parts` again for each set of bones that smooth their weights alike."""
    times = np.array([playback.space.bone_smoothing for playback in parts])
    return [
        SmoothedBones(
            mask,
            WeightedClips(
                replace(part, by_frame=weights * (one.level if by_level else 1.0), first=one.first)
                for one, time in zip(parts, seconds, strict=True)
                for part in parts[one]
                for weights in [followed(part.weights, time, one.space.spec.fps)]
            ),
        )
        for seconds, mask in _groups(times)
    ]


class LiveSmoothing:
    """For a preview, which is not told what comes next. Each set of bones plays a request that trails the real one."""

    def __init__(self) -> None:
        self._springs: dict[float, RequestSpring] = {}  # by smoothing time

    def motion(self, head: Playhead, frame: float, in_place: bool, frames_played: float) -> Motion:
        """As `Playhead.motion`, so many frames after the last call."""
        space, request, replaced = head.space, head.blend.requested, []
        for (seconds,), mask in _groups(space.bone_smoothing[None]):
            spring = self._springs.get(seconds, RequestSpring(request))
            spring = spring.towards(space, request, np.full(len(request), seconds), frames_played / space.spec.fps)
            self._springs[seconds] = spring
            if not np.array_equal(spring.query, request):
                own = Playhead(space, space.blend(spring.query))
                own.continue_from(head, frame)
                replaced.append((mask, own.at_home(frame).pose))
        if not replaced:
            return head.motion(frame, in_place)
        motion = head.at_home(frame)
        for mask, pose in replaced:
            motion.pose[:, mask] = pose[:, mask]
        return space.placed(motion, head.blend.start if in_place else head.placement(frame))


def _groups(times: np.ndarray) -> Iterator[tuple[list[float], np.ndarray]]:
    """Yield each distinct column of (count, nodes) smoothing times, but for zeros, and its (nodes,) mask."""
    for column in np.unique(times, axis=1).T if times.any() else ():
        if column.any():
            yield column.tolist(), (times == column[:, None]).all(axis=0)
