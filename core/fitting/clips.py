"""A baked blend as a game holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.clip import Channel
from ..anim.loops import close_pose
from ..anim.pose import Pose, interpolate, mix
from ..maths import ground, quat
from ..space.events import EventsAndCurves, repeating


@dataclass(frozen=True, eq=False)
class GameClip:
    pose: Pose  # (frames, nodes) of the game's skeleton, standing at home
    steps: np.ndarray  # (frames - 1, 4) of the root
    walked: np.ndarray  # the same, as the feet take them
    start: np.ndarray  # (4,) placement
    found: EventsAndCurves
    shapes: Mapping[Channel, np.ndarray]  # (frames,) values of shape keys
    position: np.ndarray  # (axes,) in the space, in core units
    weights: np.ndarray  # (examples,) that it was blended from
    strides: int = 1
    paced: bool = True  # false for an idle or a pose, which has no say in a cycle's length
    example: int = -1  # the one that it is, if any

    @property
    def frames(self) -> int:
        return len(self.steps)

    def repeated(self, cycles: int) -> GameClip:
        if cycles == 1:
            return self
        steps, walked = (np.tile(own, (cycles, 1)) for own in (self.steps, self.walked))
        return replace(
            self._rows(repeating(self.frames, cycles)),
            steps=steps,
            walked=walked,
            found=self.found.repeated(cycles, self.frames),
            strides=self.strides * cycles,
        )

    def with_strides(self, strides: int) -> GameClip:
        """Return a cycle with that many strides. Engines stretch whole clips to one length, so all need as many."""
        longer = self.repeated(-(-strides // self.strides))
        if longer.strides == strides:
            return longer
        last = round(longer.frames * strides / longer.strides)
        cut = longer._rows(np.arange(last + 1))
        steps, walked, found = cut.steps[:last], cut.walked[:last], cut.found.between(0, last)
        return replace(cut, pose=close_pose(cut.pose), steps=steps, walked=walked, found=found, strides=strides)

    def held(self, frames: int, strides: int) -> GameClip:
        """Return its first pose, held for as long as a gait's cycle."""
        rows, still = np.zeros(frames + 1, int), np.zeros((frames, 4))
        found = EventsAndCurves([], {name: values[rows] for name, values in self.found.curves.items()})
        return replace(self._rows(rows), steps=still, walked=still, found=found, strides=strides)

    def _rows(self, rows: np.ndarray) -> GameClip:
        return replace(self, pose=self.pose[rows], shapes={key: values[rows] for key, values in self.shapes.items()})


def at_phases(steps: np.ndarray, count: int) -> np.ndarray:
    """Return (frames, 4) steps as `count` of them."""
    return np.diff(interpolate(ground.accumulated(steps), np.linspace(0, len(steps), count + 1)), axis=0)


def extrapolated(clips: Sequence[GameClip], weights: np.ndarray) -> GameClip:
    """Return the mix of `clips` at equal phase, by weights of any sign. It has the first one's events and curves."""
    first = clips[0]
    frames = max(round(weights @ [clip.frames for clip in clips]), 1)
    times = [np.linspace(0, clip.frames, frames + 1) for clip in clips]
    pose = mix([clip.pose.sample(at) for clip, at in zip(clips, times, strict=True)], weights)
    events = [event._replace(frame=event.frame * frames / first.frames) for event in first.found.events]
    return replace(
        first,
        pose=replace(pose, rotation=quat.unroll(pose.rotation)),
        steps=quat.weighted(weights, np.array([at_phases(clip.steps, frames) for clip in clips])),
        walked=quat.weighted(weights, np.array([at_phases(clip.walked, frames) for clip in clips])),
        found=EventsAndCurves(events, {name: interpolate(own, times[0]) for name, own in first.found.curves.items()}),
        shapes={key: interpolate(own, times[0]) for key, own in first.shapes.items()},
        paced=True,
        example=-1,
    )
