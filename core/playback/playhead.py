"""Playing blends on a timeline, for the preview."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..anim.motion import Motion
from ..anim.pose import interpolate
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import YAW
from ..maths.spring import STIFFNESS, damped
from ..space.blend import Blend
from ..space.space import BlendSpace

_PAUSE = 0.5  # Seconds for which a one-shot holds its last pose before it plays again.
_AHEAD = 48  # Frames that playback works out at once, which costs little more than one.


class _Ready(NamedTuple):
    setting: tuple[float, bytes, bool]  # the shift, the start, and whether in place
    first: float  # frame
    motion: Motion


class Playhead:
    """Frame 0 of the timeline is frame 0 of a bake, until `continue_from` says otherwise."""

    def __init__(self, space: BlendSpace, blend: Blend) -> None:
        self.space, self.blend = space, blend
        self._path = ground.from_steps(blend.steps, np.zeros(4))
        self._ready: _Ready | None = None
        self.rewind()

    @cached_property
    def _cycle(self) -> Motion:
        return self.space.cycle(self.blend)

    @cached_property
    def _strides(self) -> int:
        """How many strides the cycle holds."""
        for index, part in zip(np.flatnonzero(self.blend.weights), self.blend.parts, strict=True):
            if self.space.paced[index]:
                laps = (part.frames[-1] - part.frames[0]) / (len(part.clip.pose) - 1)
                return max(round(laps * self.space.strides[index]), 1)
        return 1

    def rewind(self) -> None:
        self._shift, self._start = 0.0, self.blend.start

    def continue_from(self, earlier: Playhead, frame: float) -> None:
        """Take over at `frame` from another blend, at the same phase and in the same place."""
        paused = 0.0 if earlier.loops else max(earlier._time(frame) - earlier.blend.frames, 0.0)
        here = earlier.placement(frame)
        # One blend's cycle may hold more strides than the next one's, and it is the feet that must not jump.
        phase = earlier.strides(frame) / self._strides % 1 if earlier.loops else earlier.phase(frame)
        self._shift = phase * self.blend.frames + paused - frame
        self._stand_at(here, frame)

    def jump(self, frame: float, to: float) -> None:
        """Show at `to` the phase that `frame` would have had, back at the start, as when playback comes round."""
        self._shift += frame - to
        self._stand_at(self.blend.start, to)

    def laps_between(self, since: float, frame: float) -> bool:
        """Return whether a cycle ends between the two frames, or a one-shot starts again."""
        before, now, frames = self._time(since), self._time(frame), self.blend.frames
        return not frames or (before // frames != now // frames if self.loops else now < before)

    @property
    def idles(self) -> bool:
        return self.loops and not self.blend.weights[self.space.paced].any()

    @property
    def loops(self) -> bool:
        return self.space.spec.loop and self.blend.frames > 0

    def moment(self, frame: float) -> object:
        """Return a value that is equal whenever the same is shown."""
        return self, self.phase(frame)

    def phase(self, frame: float) -> float:
        """Return how far through its cycle the blend is, from 0 to 1."""
        return self._locate(frame)[1] / max(self.blend.frames, 1)

    def strides(self, frame: float) -> float:
        """Return how many strides a loop has taken, or how far a one-shot has got."""
        return (self._locate(frame)[0] + self.phase(frame)) * (self._strides if self.loops else 1)

    def placement(self, frame: float) -> np.ndarray:
        """Return the (4,) placement that the character has reached."""
        return ground.after(self._start, self._travelled(*self._locate(frame)))

    def ahead(self, frame: float, in_place: bool, seconds: float) -> np.ndarray:
        """Return the (frames, 4) path from where the character is shown. A one-shot's is the whole of it."""
        if not self.loops:
            return ground.from_steps(self.blend.steps, self.blend.start)
        frames = (int(self._locate(frame)[1]) + np.arange(round(seconds * self.space.spec.fps))) % self.blend.frames
        return ground.from_steps(self.blend.steps[frames], self.blend.start if in_place else self.placement(frame))

    def at_home(self, frame: float) -> Motion:
        """Return a copy of the one-frame motion, before it is placed."""
        return self._cycle.sample(np.array([self._locate(frame)[1]], float))

    def motion(self, frame: float, in_place: bool) -> Motion:
        """Return the one-frame motion to show."""
        setting, ready = (self._shift, self._start.tobytes(), in_place), self._ready
        row = frame - ready.first if ready and ready.setting == setting else -1.0
        if ready is None or row % 1 or not 0 <= row < len(ready.motion.pose):
            plays = ready is not None and row % 1 == 0 and 0 < row < len(ready.motion.pose) + 4  # It may drop frames.
            laps, within = np.array([self._locate(frame + step) for step in range(_AHEAD if plays else 1)]).T
            path = self.blend.start if in_place else ground.after(self._start, self._travelled(laps, within))
            self._ready = ready = _Ready(setting, frame, self.space.placed(self._cycle.sample(within), path))
            row = 0
        return ready.motion[int(row) : int(row) + 1] if len(ready.motion.pose) > 1 else ready.motion

    def _stand_at(self, here: np.ndarray, frame: float) -> None:
        if self.space.spec.loop:
            travelled = self._travelled(*self._locate(frame))
            yaw = here[YAW] - travelled[YAW]
            self._start = np.append(ground.placed_at(np.append(here[:3], yaw), -travelled[:3]), yaw)

    def _time(self, frame: float) -> float:
        time = frame + self._shift
        return time if self.loops else time % (self.blend.frames + 1 + round(_PAUSE * self.space.spec.fps))

    def _locate(self, frame: float) -> tuple[int, float]:
        """Return the number of whole cycles before `frame`, and the frame within its own."""
        frames, time = self.blend.frames, self._time(frame)
        if not self.loops:
            return 0, min(time, frames)
        # As in a bake, the frame on which the first cycle ends shows its last pose, not the next one's first.
        laps = 0 if time == frames else int(time // frames)
        return laps, time - laps * frames

    def _travelled(self, laps: np.ndarray | int, within: np.ndarray | float) -> np.ndarray:
        """Return (..., 4) placements, seen from the start, after (...) whole `laps` and frames `within` the next."""
        before = ground.repeated(self._path[-1], laps)
        return ground.after(before, interpolate(self._path, np.ravel(within)).reshape(before.shape))


@dataclass(frozen=True, eq=False)
class RequestSpring:
    """A query that follows the request on a critically damped spring. Both are (axes,), in core units."""

    query: np.ndarray
    velocity: np.ndarray | float = 0.0

    def towards(self, space: BlendSpace, request: np.ndarray, smoothing: np.ndarray, seconds: float) -> RequestSpring:
        """Return the spring `seconds` later. `smoothing` is (axes,) seconds, and 0 follows at once."""
        gap = self.query - request
        gap = np.where([axis.wraps for axis in space.axes], wrap(gap), gap)
        gap, velocity = damped(gap, self.velocity, smoothing, seconds)
        # Arriving exactly lets the preview stop solving.
        moving = np.abs(gap) + np.abs(velocity) * smoothing / STIFFNESS > 1e-3 * np.ptp(space.ranges, axis=1) + 1e-9
        return RequestSpring(request + gap * moving, velocity * moving)
