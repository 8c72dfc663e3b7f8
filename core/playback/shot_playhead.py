"""A shot seen as a playhead, so that the preview and the overlay treat a keyed request like a still one."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..anim.motion import Motion
from ..maths import ground
from ..space.blend import Blend
from .playhead import Playhead
from .sequence import Shot


class ShotPlayhead(Playhead):
    def __init__(self, shot: Shot, frame: float) -> None:
        self.space, self.shot, self._playback = shot.sequence.space, shot, shot.sequence.playbacks[0]
        self.query = self._playback.solved.queries[int(shot.row(frame))]

    @cached_property
    def blend(self) -> Blend:  # type: ignore[override]
        """Only the overlay needs it."""
        return self.space.blend(self.query)

    def moment(self, frame: float) -> object:
        return self.shot, frame

    def phase(self, frame: float) -> float:
        strides = self.strides(frame)
        return strides / self._strides % 1 if self.loops else strides

    def strides(self, frame: float) -> float:
        phase = float(self._playback.phase[int(self.shot.row(frame))])
        return phase if self.space.spec.loop else min(phase, 1.0)

    def placement(self, frame: float) -> np.ndarray:
        return self.shot.sequence.path[int(self.shot.row(frame))]

    def ahead(self, frame: float, in_place: bool, seconds: float) -> np.ndarray:
        path = self.shot.sequence.path[int(self.shot.row(frame)) :][: round(seconds * self.space.spec.fps) + 1]
        return ground.from_steps(ground.to_steps(path), self.shot.sequence.start) if in_place else path

    def motion(self, frame: float, in_place: bool) -> Motion:
        return self.shot.motion(frame, in_place)

    def _time(self, frame: float) -> float:
        return self.phase(frame) * self.blend.frames
