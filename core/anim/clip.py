"""A range of an action, sampled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .pose import Pose
from .skeleton import Skeleton

Channel = tuple[str, int]  # An F-curve's data path and array index.


@dataclass(frozen=True, eq=False)
class ValueCurve:
    """A keyed value that is no transform: a custom property, a constraint's influence."""

    values: np.ndarray  # (frames,)
    rest: float  # what it is in a clip that does not key it
    discrete: bool = False  # a switch or a count, which has no in-betweens


@dataclass(frozen=True, eq=False)
class Clip:
    """Evenly spaced samples, both ends included. A single pose has one sample and no duration."""

    name: str
    skeleton: Skeleton
    duration: float  # seconds
    pose: Pose  # (frames, nodes, ...) with unrolled rotations
    keyed: np.ndarray  # (nodes, 3) whether location, rotation and scale have curves
    curves: Mapping[Channel, ValueCurve] = field(default_factory=dict)
    evaluated: np.ndarray | None = None  # (frames, nodes, 4, 4) from Blender, on a rig with constraints or drivers
    warnings: tuple[str, ...] = ()
    gaits: tuple[Clip, ...] = ()  # a few of the rig's own, which show what the rig is if this one does not
    skipped: float = 0.0  # seconds that were cut from the start of the range that was read

    def __len__(self) -> int:
        return len(self.pose)

    def resampled(self, rows: np.ndarray) -> Clip:
        """Return the clip with these of its samples, at the same rate."""
        pose, interval = self.pose[rows], self.duration / (len(self) - 1)
        return replace(
            self,
            duration=interval * (len(rows) - 1),
            pose=pose.unrolled(),
            curves={key: replace(curve, values=curve.values[rows]) for key, curve in self.curves.items()},
            evaluated=None if self.evaluated is None else self.evaluated[rows],
            skipped=self.skipped + interval * rows[0],
        )

    @cached_property
    def unconstrained(self) -> np.ndarray:
        """(frames, nodes, 4, 4) world matrices from the channels alone."""
        return self.skeleton.world(self.pose)

    @property
    def world(self) -> np.ndarray:
        """(frames, nodes, 4, 4) world matrices as Blender shows them, in metres."""
        return self.unconstrained if self.evaluated is None else self.evaluated

    @cached_property
    def stirs(self) -> np.ndarray:
        """(nodes,) whether each moves at all in the world."""
        return np.logical_or.reduce(self.world != self.world[0], axis=(0, 2, 3))

    @cached_property
    def end_points(self) -> np.ndarray:
        """(2, 2, nodes, 3): in the first and the last frame, the joints and the tips."""
        ends = self.world[[0, -1]]
        return np.stack([ends[..., :3, 3], self.skeleton.tips(ends)], axis=1)
