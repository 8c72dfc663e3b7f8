"""The mannequin's proportions and bones, in metres. It stands in an A pose, Z up, facing -Y, with its left at +X."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..maths import quat
from .shapes import pitch, roll, turned, undo

SIDES = np.array([1.0, -1.0])  # Left, then right, wherever an axis has two entries.
DOWN = np.array([0.0, 0.0, -1.0])
LIMB = 0.425  # The thigh and the shin are equally long.
UPPER_ARM, FOREARM, HAND = 0.29, 0.25, 0.17
HIPS = np.array([0.0, 0.0, 0.97])
# Limbs rest slightly bent, which tells an IK solver which way they fold.
REST_KNEE, REST_ELBOW, REST_SPREAD = 6.0, 10.0, 35.0

# Points of a flat foot, from the ground below its ankle.
ANKLE = np.array([0.0, 0.0, 0.085])
HEEL = np.array([0.0, 0.055, 0.0])
BALL = np.array([0.0, -0.135, 0.022])  # The toe bone's head, and the axle of a rounded sole.
TIP = np.array([0.0, -0.2, 0.0])

HIP_JOINT = np.array([0.09, 0.0, ANKLE[2] + 2 * LIMB * np.cos(np.radians(REST_KNEE / 2))])
SHOULDER_JOINT = np.array([0.185, 0.01, 1.42])
REST_ARMS = roll(-SIDES * REST_SPREAD)  # (2, 3, 3) from hanging straight down


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    parent: str
    head: np.ndarray  # (3,)
    tail: np.ndarray  # (3,)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.tail - self.head))

    @property
    def matrix(self) -> np.ndarray:
        """(4, 4) at rest. Y runs along the bone and X is the hinge, as near the world's X as it can be."""
        along = (self.tail - self.head) / self.length
        if self.name.startswith("shoulder"):
            hinge = np.cross(along, -DOWN)
        else:
            hinge = REST_ARMS[int(self.head[0] < 0), :, 0] if abs(self.head[0]) > 0.15 else np.eye(3)[0]
        hinge = hinge / np.linalg.norm(hinge)
        matrix = np.eye(4)
        matrix[:3] = np.stack([hinge, along, np.cross(hinge, along), self.head], axis=-1)
        return matrix


@cache
def bones() -> Mapping[str, Bone]:
    """Return the bones by name, depth first, which is how Blender lists them."""
    spine, chest, neck, head, crown = np.array(
        [[0, 0.005, 1.07], [0, 0.01, 1.22], [0, 0.015, 1.47], [0, 0.0, 1.57], [0, 0.0, 1.75]]
    )
    elbow = SHOULDER_JOINT + UPPER_ARM * turned(REST_ARMS[0], DOWN)
    reach = turned(REST_ARMS[0] @ pitch(-REST_ELBOW), DOWN)
    arm = [
        np.array([0.03, 0.01, 1.43]),
        SHOULDER_JOINT,
        elbow,
        elbow + FOREARM * reach,
        elbow + (FOREARM + HAND) * reach,
    ]
    foot = HIP_JOINT * [1, 1, 0]
    knee = HIP_JOINT + LIMB * turned(pitch(-REST_KNEE / 2), DOWN)
    leg = [HIP_JOINT, knee, foot + ANKLE, foot + BALL, foot + TIP + [0, 0, BALL[2]]]

    found = [Bone("root", "", np.zeros(3), np.array([0.0, 0.3, 0.0]))]
    found += _chain("root", ["hips", "spine", "chest", "neck", "head"], [HIPS, spine, chest, neck, head, crown])
    for parent, names, joints in (
        ("chest", ["shoulder", "upper_arm", "forearm", "hand"], arm),
        ("hips", ["thigh", "shin", "foot", "toe"], leg),
    ):
        for side, suffix in zip(SIDES, "LR", strict=True):
            found += _chain(parent, [f"{name}.{suffix}" for name in names], [joint * [side, 1, 1] for joint in joints])
    return {bone.name: bone for bone in found}


@cache
def demo_skeleton() -> Skeleton:
    names, listed = list(bones()), bones().values()
    return Skeleton.from_rest(
        names,
        [names.index(bone.parent) if bone.parent else -1 for bone in listed],
        np.array([bone.matrix for bone in listed]),
        np.array([bone.length for bone in listed]),
    )


def to_pose(turns: Mapping[str, np.ndarray], root: np.ndarray, hips: np.ndarray) -> Pose:
    """Return the channels for every bone's turn from rest, and the (frames, 3) places of the root and the hips.

    A turn is (frames, 3, 3), or (frames, 2, 3, 3) under the shared name of a pair. The root is given in the world, and
    everything else in the root's frame.
    """
    skeleton = demo_skeleton()
    posed = np.tile(np.eye(3), (len(root), len(skeleton), 1, 1))
    for node, name in enumerate(skeleton.names[2:], 2):
        part, _, side = name.partition(".")
        posed[:, node] = turns[part][:, "LR".index(side)] if side else turns[part]
    local = undo(posed[:, np.maximum(skeleton.parents, 0)]) @ posed
    local[:, 1] = turns["root"]
    rest = skeleton.rest_world[:, :3, :3]
    pose = Pose.identity(len(root), len(skeleton))
    pose.rotation[:] = quat.unroll(quat.from_matrix(undo(rest) @ local @ rest))
    pose.location[:, 1] = root @ rest[1]
    pose.location[:, 2] = (hips - HIPS) @ rest[2]
    return pose


def _chain(parent: str, names: list[str], joints: list[np.ndarray]) -> list[Bone]:
    return [Bone(*link) for link in zip(names, [parent, *names], joints, joints[1:], strict=False)]
