"""The limbs that a rig walks on, as stepping needs them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.profile import Foot, RigProfile, foot_points
from ..anim.clip import Clip
from ..anim.pose import Pose
from ..maths import quat
from ..maths.smoothing import ease
from ..maths.vectors import on_circle
from .easing import turn_joint

_LEG = 0.61  # Body sizes from a person's hips to a toe.
_HAND = 0.25  # Body sizes above the lowest foot at rest, from which a limb is no leg.
_ROLLING = 0.25  # Seconds.
_HEEL_UP, _TRAILING = np.radians(50), 0.3  # A foot's pitch when its toe is this many body sizes behind the hips.


class SteppingLegs:
    def __init__(self, profile: RigProfile, limbs: Sequence[Foot], clips: Sequence[Clip]) -> None:
        """The `limbs` are all that touch the floor in the `clips`, which in a fall or a roll includes hands."""
        self.profile, skeleton = profile, profile.skeleton
        world = np.concatenate([skeleton.rest_world[None], *(clip.world[:: 1 + len(clip) // 50] for clip in clips)])
        toes = foot_points(limbs, world)
        heights = toes[0, :, 2] - toes[0, :, 2].min(initial=np.inf)
        low = heights < _HAND * skeleton.size
        self.rows = np.flatnonzero(low | (low.sum() < 2))
        self.feet = [limbs[row] for row in self.rows.tolist()]
        # (feet, 3): a forefoot's contact point may stand higher than a hind foot's.
        self.raised = heights[self.rows, None] * [0, 0, low.sum() > 2]
        spans = np.linalg.norm(toes[:, self.rows] - world[:, profile.hips, None, :3, 3], axis=-1)
        # Of a person with such legs, as a large head or a tail does not lengthen a step.
        self.size = float(min(np.maximum(spans[0], np.median(spans, axis=0)), default=0.0)) / _LEG or skeleton.size
        # By row of `feet`, the ankles that roll. Paws have no heel, and an IK control turns its foot itself.
        self._ankles = {
            row: foot.pivot for row, foot in enumerate(self.feet) if foot.joints and foot.pivot and len(self.feet) == 2
        }
        self._soles = {row: _sole(ankle, clips) for row, ankle in self._ankles.items()}

    def toes(self, pose: Pose) -> np.ndarray:
        """Return (frames, feet, 3) contact points, which are level with each other when all stand."""
        return foot_points(self.feet, self.profile.skeleton.world(pose)) - self.raised

    def rolled(self, whole: Pose, toes: np.ndarray, fps: float) -> Pose:
        """Return `whole` with each foot flat, and its heel rising as its (frames, feet, 3) toe falls behind the hips.

        The first and last frames stay.
        """
        profile, whole, frames = self.profile, whole.copy(), np.arange(len(whole))
        world, amount = profile.skeleton.world(whole), ease(np.minimum(frames, frames[::-1]) / (_ROLLING * fps))
        ahead = on_circle(profile.heading(world, profile.hips), 0.0)
        for row, ankle in self._ankles.items():
            behind = quat.dot(world[:, profile.hips, :3, 3] - toes[:, row], ahead) / self.size
            axes, pitch = world[:, ankle, :3, :3], _HEEL_UP * ease(behind / _TRAILING)
            turn = quat.between(axes @ self._soles[row], np.sin(pitch) * ahead + np.cos(pitch) * [0, 0, 1])
            turn_joint(whole, ankle, axes, amount[:, None] * quat.to_rotvec(turn))
        return whole


def _sole(node: int, clips: Sequence[Clip]) -> np.ndarray:
    """Return (3,) which way is up in an ankle's frame, from the frames in which it is lowest."""
    ankle = np.concatenate([clip.world[:, node] for clip in clips])
    return np.median(ankle[ankle[:, 2, 3] <= np.quantile(ankle[:, 2, 3], 0.2), 2, :3], axis=0)
