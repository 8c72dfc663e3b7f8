"""The limbs that a rig walks on, as stepping needs them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.anatomy import Anatomy
from ..clip import Clip
from ..feet.legs import Foot, foot_points
from ..maths import quat
from ..maths.smoothing import ease
from ..pose import Pose

_LEG = 0.61  # Body sizes from a person's hips to a toe.
_HAND = 0.25  # Body sizes above the lowest foot at rest, from which a limb is no leg.
_ROLLING = 0.25  # Seconds.
_HEEL_UP, _TRAILING = np.radians(50), 0.3  # A foot's pitch when its toe is this many body sizes behind the hips.


class Legs:
    def __init__(self, anatomy: Anatomy, limbs: Sequence[Foot], clips: Sequence[Clip]) -> None:
        """The `limbs` are all that touch the floor in the `clips`, which in a fall or a roll includes hands."""
        self.anatomy, skeleton = anatomy, anatomy.skeleton
        world = np.concatenate([skeleton.rest_world[None], *(clip.world[:: 1 + len(clip) // 50] for clip in clips)])
        toes = foot_points(skeleton, limbs, world)
        heights = toes[0, :, 2] - toes[0, :, 2].min(initial=np.inf)
        low = heights < _HAND * skeleton.size
        self.rows = np.flatnonzero(low | (low.sum() < 2))
        self.feet = [limbs[row] for row in self.rows.tolist()]
        # (feet, 3): a forefoot's contact point may stand higher than a hind foot's.
        self.raised = heights[self.rows, None] * [0, 0, low.sum() > 2]
        spans = np.linalg.norm(toes[:, self.rows] - world[:, anatomy.hips, None, :3, 3], axis=-1)
        # Of a person with such legs, as a large head or a tail does not lengthen a step.
        self.size = float(min(np.maximum(spans[0], np.median(spans, axis=0)), default=0.0)) / _LEG or skeleton.size
        self._soles = [_sole(foot, clips) for foot in self.feet]

    def toes(self, pose: Pose) -> np.ndarray:
        """Return (frames, feet, 3) contact points, which are level with each other when all stand."""
        return foot_points(self.anatomy.skeleton, self.feet, self.anatomy.skeleton.world(pose)) - self.raised

    def rolled(self, whole: Pose, toes: np.ndarray, fps: float) -> Pose:
        """Return `whole` with each foot flat, and its heel rising as its (frames, feet, 3) toe falls behind the hips.

        The first and last frames stay, and so do paws, which have no heel.
        """
        anatomy, whole, frames = self.anatomy, whole.copy(), np.arange(len(whole))
        world, amount = anatomy.skeleton.world(whole), ease(np.minimum(frames, frames[::-1]) / (_ROLLING * fps))
        heading = anatomy.heading(world, anatomy.hips)
        ahead = np.column_stack([np.cos(heading), np.sin(heading), np.zeros(len(whole))])
        for foot, sole, toe in zip(self.feet, self._soles, toes.swapaxes(0, 1), strict=True):
            if foot.joints and len(self.feet) == 2:
                axes = world[:, foot.joints[2], :3, :3]
                behind = quat.dot(world[:, anatomy.hips, :3, 3] - toe, ahead) / self.size
                pitch = _HEEL_UP * ease(behind / _TRAILING)
                turn = quat.to_rotvec(quat.between(axes @ sole, np.sin(pitch) * ahead + np.cos(pitch) * [0, 0, 1]))
                own = np.linalg.solve(axes, quat.to_matrix(quat.from_rotvec(amount[:, None] * turn)) @ axes)
                whole.rotation[:, foot.joints[2]] = quat.mul(whole.rotation[:, foot.joints[2]], quat.from_matrix(own))
        return whole


def _sole(foot: Foot, clips: Sequence[Clip]) -> np.ndarray:
    """Return (3,) which way is up in the ankle's frame, from the frames in which it is lowest."""
    ankle = np.concatenate([clip.world[:, foot.joints[2] if foot.joints else foot.node] for clip in clips])
    return np.median(ankle[ankle[:, 2, 3] <= np.quantile(ankle[:, 2, 3], 0.2), 2, :3], axis=0)
