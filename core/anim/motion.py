"""What the evaluator makes, and modifiers change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .clip import Channel, ValueCurve
from .pose import Pose, interpolate, joined


@dataclass(frozen=True, eq=False)
class Motion:
    """Channels to key or show, one sample a frame."""

    pose: Pose  # (frames, nodes)
    curves: Mapping[Channel, ValueCurve]
    reference: Motion | None = None  # one frame, if what gets keyed is the difference from it

    def __getitem__(self, frames: np.ndarray | slice) -> Motion:
        curves = {channel: ValueCurve(e.values[frames], e.rest, e.discrete) for channel, e in self.curves.items()}
        return Motion(self.pose[frames], curves, self.reference)

    def sample(self, frames: np.ndarray) -> Motion:
        """Return the motion at (count,) fractional frames."""
        curves = {
            channel: replace(e, values=interpolate(e.values, np.floor(frames) if e.discrete else frames))
            for channel, e in self.curves.items()
        }
        return Motion(self.pose.sample(frames), curves, self.reference)


def joined_motions(motions: Sequence[Motion]) -> Motion:
    """Return motions with the same channels, one after another."""
    if len(motions) == 1:
        return motions[0]
    curves = {
        channel: replace(curve, values=np.concatenate([motion.curves[channel].values for motion in motions]))
        for channel, curve in motions[0].curves.items()
    }
    return Motion(joined([motion.pose for motion in motions]), curves)
