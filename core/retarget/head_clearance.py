"""Keeping a head that is larger than the source's out of the floor, as in a fall or a roll."""

from __future__ import annotations

import numpy as np

from ..anim.pose import Pose
from ..maths import quat
from .simple_rig import SimpleRig
from .world_turns import UP, unit

_MOST_TILT = np.radians(35)  # By which the trunk is propped up on its head, before the hips leave the floor too.


class HeadClearance:
    def __init__(self, simple: SimpleRig) -> None:
        body = simple.body
        self._simple, self._head = simple, simple.row("head")
        nodes = [node for part in ("spine", "neck", "head") for node in body.parts.get(part, ())]
        self._trunk = [simple.rows[node] for node in nodes if node in simple.rows]
        self._skin = np.empty((0, 3))  # (vertices, 3) from the head's joint, at rest
        if self._head:
            # Hair and ears with bones of their own would give way.
            self._skin = body.layout.skin(simple.nodes[self._head], alone=True) - simple.rest[self._head]

    def lifted(self, pose: Pose, turns: np.ndarray, floor: np.ndarray) -> tuple[Pose, np.ndarray]:
        """Return `pose` and its (frames, rows, 4) `turns`, with the head no lower than the (frames,) `floor`."""
        if not len(self._skin) or not (depths := self._depths(pose, floor)).any():
            return pose, turns
        pivot, head = self._simple.skeleton.world(pose, [self._trunk[0], self._trunk[-1]]).swapaxes(0, 1)
        arm = head[:, :3, 3] + head[:, :3, :3] @ self._skin.mean(axis=0) - pivot[:, :3, 3]
        sines, length = unit(arm)[:, 2], quat.length(arm)[:, 0] + 1e-30
        tilts = np.arcsin(np.minimum(sines + depths / length, 1.0)) - np.arcsin(np.minimum(sines, 1.0))
        # A head that is right under the hips has no side to tilt to.
        tilts = np.minimum(tilts, _MOST_TILT * (1 - sines**2))
        turns = turns.copy()
        turns[:, self._trunk] = quat.mul(quat.about(unit(quat.cross(arm, UP)), tilts)[:, None], turns[:, self._trunk])
        tilted = self._simple.pose(turns)
        tilted.location[:] = pose.location
        tilted.location[:, 1, 2] += self._depths(tilted, floor)
        return tilted, turns

    def _depths(self, pose: Pose, floor: np.ndarray) -> np.ndarray:
        """Return the (frames,) metres by which the head is under the floor."""
        heights = self._simple.skeleton.world(pose, self._trunk[-1:])[:, 0, 2]
        depths = floor - heights[:, 3]
        near = depths > -quat.length(self._skin).max()
        depths[near] -= (heights[near, :3] @ self._skin.T).min(axis=1)
        return np.maximum(depths, 0.0)
