"""An example made ready to blend: steps over the ground, a pose that stands at home, and what its feet do."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..analysis.contacts import Span
from ..analysis.root_motion import RootMotion
from ..anim.clip import Channel, ValueCurve
from ..anim.loops import close_pose, close_values
from ..anim.pose import Pose
from ..maths import ground

_CLOSED = 1e-5  # Metres.


@dataclass(frozen=True, eq=False)
class AnalyzedClip:
    name: str
    duration: float  # seconds, after the playback scale
    travel: RootMotion  # as it was found in the clip
    steps: np.ndarray  # (frames - 1, 4)
    pose: Pose  # (frames, nodes) without travel
    keyed: np.ndarray  # (nodes, 3)
    curves: Mapping[Channel, ValueCurve]
    start: np.ndarray  # (4,) where a bake of this example alone starts
    toes: np.ndarray  # (frames, feet, 3) forward, left and up from the path
    floor: np.ndarray  # (feet,) the lowest that each toe gets, over the ground
    reach: np.ndarray  # (feet,) from hip to ankle with the knee at its straightest; 0 without a knee
    contacts: tuple[list[Span], ...]  # for each foot
    markers: Mapping[str, list[float]]  # frames, by name
    cyclic: bool  # it loops, or nearly does
    cut: bool = False  # it is a stride from a raw take, so its first frame means nothing
    keeps_look: bool = False  # it is an animator's cycle, which the lock may only change a little
    events: Mapping[str, list[float]] = field(default_factory=dict)  # the frames of its pose markers, by name

    @cached_property
    def covered(self) -> np.ndarray:
        """(frames, 4) running totals of the steps, from which steps of any other length are cut."""
        return ground.accumulated(self.steps)

    @cached_property
    def strides(self) -> int:
        """How many a cycle holds. A foot that lands more often than the others only shuffles."""
        counts = sorted(filter(None, map(len, self.contacts)))
        return counts[(len(counts) - 1) // 2] if counts and self.cyclic and not self.travel.stands else 1

    @cached_property
    def duties(self) -> np.ndarray:
        """(feet,) the part of it that each is down."""
        return np.array([sum(up - down for down, up in spans) / max(len(self.steps), 1) for spans in self.contacts])

    @cached_property
    def mid_stances(self) -> np.ndarray:
        """(feet,) the frame in the middle of each one's longest contact, or else that on which it is lowest."""
        longest = (max(spans, key=lambda span: span[1] - span[0], default=None) for spans in self.contacts)
        lowest = self.toes[..., 2].argmin(axis=0)
        return np.array([np.mean(span or low) for span, low in zip(longest, lowest, strict=True)]) % max(
            len(self.steps), 1
        )

    @cached_property
    def looped(self) -> AnalyzedClip:
        """The clip with any gap between its ends taken out."""
        return (
            self if self.travel.seam < _CLOSED or len(self.pose) < 3 else self.closed(smoothly=not self.travel.closes)
        )

    def channels(self, name: str, nodes: np.ndarray) -> np.ndarray:
        """Return the (frames, nodes, ...) "location", "rotation" or "scale" of some nodes, gathered only once."""
        key = name, nodes.tobytes()
        if key not in self._gathered:
            self._gathered[key] = getattr(self.pose, name).take(nodes, axis=1)
        return self._gathered[key]

    def values(self, templates: Mapping[Channel, ValueCurve]) -> np.ndarray:
        """Return the (frames, channels) values of its curves, at rest where it has none, gathered only once."""
        key = tuple((channel, template.rest) for channel, template in templates.items())
        if key not in self._gathered:
            own = [self.curves[c].values if c in self.curves else np.full(len(self.pose), rest) for c, rest in key]
            self._gathered[key] = np.array(own, float).T.copy()
        return self._gathered[key]

    @cached_property
    def _gathered(self) -> dict[Hashable, np.ndarray]:
        return {}

    def closed(self, smoothly: bool) -> AnalyzedClip:
        curves = {
            channel: curve if curve.discrete else replace(curve, values=close_values(curve.values, smoothly))
            for channel, curve in self.curves.items()
        }
        return replace(
            self,
            travel=replace(self.travel, seam=0.0, closes=True),
            steps=np.diff(_without_kink(self.covered), axis=0) if smoothly else self.steps,
            pose=close_pose(self.pose, smoothly),
            curves=curves,
            toes=close_values(self.toes, smoothly),
        )


def _without_kink(covered: np.ndarray) -> np.ndarray:
    trend = np.linspace(0, 1, len(covered))[:, None] * covered[-1]
    return close_values(covered - trend, smoothly=True) + trend
