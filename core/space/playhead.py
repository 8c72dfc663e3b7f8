"""Playing a blend on a timeline, for the preview."""

from __future__ import annotations

import numpy as np

from ..clip import Extra
from ..maths import ground
from ..maths.ground import UP, YAW
from ..pose import interpolate
from .space import Blend, BlendSpace, Motion

_PAUSE = 0.5  # Seconds for which a one-shot holds its last pose before it plays again.


class Playhead:
    """Frame 0 of the timeline is frame 0 of a bake, until `continue_from` says otherwise."""

    def __init__(self, space: BlendSpace, blend: Blend) -> None:
        self.space, self.blend = space, blend
        self._cycle = space.cycle(blend)
        self._path = ground.from_steps(blend.steps, np.zeros(4))
        self.rewind()

    def rewind(self) -> None:
        self._shift, self._start = 0, self.blend.start

    def continue_from(self, earlier: Playhead, frame: float) -> None:
        """Take over at `frame` from another blend, at the same phase and in the same place."""
        self._shift = round(earlier.phase(frame) * self.blend.frames - frame)
        if self.space.spec.loop:
            here, travelled = earlier.placement(frame), self._travelled(frame)
            yaw = here[YAW] - travelled[YAW]
            self._start = np.append(ground.placed_at(np.append(here[:3], yaw), -travelled[:3]), yaw)

    def phase(self, frame: float) -> float:
        """Return how far through its cycle the blend is, from 0 to 1."""
        return self._locate(frame)[1] / max(self.blend.frames, 1)

    def placement(self, frame: float) -> np.ndarray:
        """Return the (4,) placement that the character has reached."""
        travelled = self._travelled(frame)
        return np.append(ground.placed_at(self._start, travelled[:3]), self._start[YAW] + travelled[YAW])

    def motion(self, frame: float, in_place: bool) -> Motion:
        """Return the one-frame motion to show."""
        at = np.array([self._locate(frame)[1]])
        extras = {
            channel: Extra(interpolate(e.values, np.floor(at) if e.discrete else at), e.rest, e.discrete)
            for channel, e in self._cycle.extras.items()
        }
        placement = self.blend.start if in_place else self.placement(frame)
        return self.space.placed(Motion(self._cycle.pose.sample(at), extras), placement[None])

    def _locate(self, frame: float) -> tuple[int, float]:
        """Return the number of whole cycles before `frame`, and the frame within its own."""
        frames, time = self.blend.frames, frame + self._shift
        if not self.space.spec.loop or not frames:
            return 0, min(time % (frames + 1 + round(_PAUSE * self.space.spec.fps)), frames)
        # As in a bake, the frame on which the first cycle ends shows its last pose, not the next one's first.
        laps = 0 if time == frames else int(time // frames)
        return laps, time - laps * frames

    def _travelled(self, frame: float) -> np.ndarray:
        laps, within = self._locate(frame)
        lap, part = self._path[-1], interpolate(self._path, np.array([within]))[0]
        # Each lap is the last one turned by the cycle's yaw: a geometric series.
        half = lap[YAW] / 2
        stretch = np.sin(laps * half) / np.sin(half) if abs(np.sin(half)) > 1e-9 else laps * np.cos((laps - 1) * half)
        before = np.array([*ground.rotated(lap[:2] * stretch, (laps - 1) * half), laps * lap[UP], laps * lap[YAW]])
        return np.append(ground.placed_at(before, part[:3]), before[YAW] + part[YAW])
