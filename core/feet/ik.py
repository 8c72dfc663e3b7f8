"""Moving feet: two-bone IK on a plain leg, or a shift of its control on an IK rig."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.carriers import carry
from ..maths import quat
from ..pose import Pose
from ..skeleton import OBJECT, Skeleton
from .legs import Foot

_SETTLE = 0.1  # Seconds over which the hips sink before a leg needs them to, and rise after.
_DEEPEST = 0.05  # Body sizes. Past this a foot falls short instead.


def joint_matrices(feet: Sequence[Foot], skeleton: Skeleton, pose: Pose) -> np.ndarray:
    """Return the (frames, feet, 3, 4, 4) world matrices of thigh, shin and foot; the object's without a knee."""
    joints = [node for foot in feet for node in foot.joints or (OBJECT,) * 3]
    return skeleton.world(pose, joints).reshape(len(pose), len(feet), 3, 4, 4)


def leg_spans(feet: Sequence[Foot], skeleton: Skeleton, pose: Pose, placed: np.ndarray | None = None) -> np.ndarray:
    """Return the (frames, feet) distances from hip to ankle; 0 for a foot without a knee.

    `placed` are the pose's `joint_matrices`, if they are at hand.
    """
    heads = (joint_matrices(feet, skeleton, pose) if placed is None else placed)[..., :3, 3]
    return np.linalg.norm(heads[:, :, 0] - heads[:, :, 2], axis=-1)


def move_feet(
    skeleton: Skeleton,
    hips: int,
    feet: Sequence[Foot],
    pose: Pose,
    moves: np.ndarray,
    lift: np.ndarray | None,
    reach: np.ndarray,
    loop: bool,
    fps: float,
    placed: np.ndarray | None = None,
) -> Pose:
    """Return `pose` with each foot shifted by its (frames, feet, 3) world `moves`, and turned as it was.

    The hips rise by (frames,) `lift`, less what it takes to keep every ankle within its `reach` of its hip, which is
    (feet,) or (feet, frames). With no `lift`, they stay. `placed` is as for `leg_spans`.
    """
    legs = {index: foot.joints for index, foot in enumerate(feet) if foot.joints}
    rows = list(legs)
    before = (joint_matrices(feet, skeleton, pose) if placed is None else placed)[:, rows]
    goals = before[:, :, 2, :3, 3] + moves[:, rows]
    spans = np.reshape(reach, (len(feet), -1))[rows].T  # (1 or frames, legs)
    rise = np.zeros(len(pose))
    if lift is not None and len(legs) == len(feet) and skeleton.location_axes[hips].any():
        headroom = _headroom(before[:, :, 0, :3, 3], goals, spans).min(axis=1)
        sink = np.clip(lift - headroom, 0.0, _DEEPEST * skeleton.size + np.maximum(lift, 0.0))
        rise = lift - envelope(sink, max(1, round(_SETTLE * fps)), loop)
    pose = carry(skeleton, pose, _shifts(rise[:, None] * [0.0, 0.0, 1.0]), [hips])
    if legs:
        _reach_for(skeleton, pose, [feet[row] for row in rows], before, goals - rise[:, None, None] * [0, 0, 1], spans)
    for index, foot in enumerate(feet):
        if index in legs:
            for rider in foot.riders:
                ankle, left_at = skeleton.world(pose, [legs[index][2], rider])[..., :3, 3].swapaxes(0, 1)
                pose = carry(skeleton, pose, _shifts(ankle - left_at), [rider])
        elif foot.control is not None:
            pose = carry(skeleton, pose, _shifts(moves[:, index]), [foot.control])
    return pose


def _reach_for(
    skeleton: Skeleton, pose: Pose, feet: Sequence[Foot], world: np.ndarray, goal: np.ndarray, reach: np.ndarray
) -> None:
    """Turn the legs' joints in `pose`, whose (frames, legs, 3, 4, 4) `world` matrices are given, to put their ankles
    at the (frames, legs, 3) `goal`."""
    joints, hinges = np.array([foot.joints for foot in feet]), np.array([foot.hinge for foot in feet])
    axes = world[..., :3, :3]
    hip, knee, ankle = world[..., :3, 3].transpose(2, 0, 1, 3)
    thigh, shin = knee - hip, ankle - knee
    # The plane that the knee is bent in says nothing once it is straight, and there its usual hinge takes over.
    hinge = _unit((axes[:, :, 0] @ hinges[..., None])[..., 0]) * np.sign(np.linalg.det(axes[0, :, 0]))[:, None]
    bend = quat.cross(_unit(thigh), _unit(shin))
    axis = _unit(bend * np.copysign(1.0, quat.dot(bend, hinge)) + 0.05 * hinge)

    # Turning the shin by t gives thigh . shin = along + cosine cos t + sine sin t, and the law of cosines gives that.
    along = quat.dot(thigh, axis) * quat.dot(shin, axis)
    cosine, sine = quat.dot(thigh, shin) - along, quat.dot(thigh, quat.cross(axis, shin))
    distance = np.minimum(np.linalg.norm(goal - hip, axis=-1, keepdims=True), reach[..., None])
    wanted = (distance**2 - quat.dot(thigh, thigh) - quat.dot(shin, shin)) / 2 - along
    angle = np.arctan2(sine, cosine) + np.arccos(np.clip(wanted / np.maximum(np.hypot(cosine, sine), 1e-30), -1, 1))
    flex = quat.from_rotvec(axis * angle)
    swing = quat.between(thigh + quat.mul_vec(flex, shin), goal - hip)
    both = quat.mul(swing, flex)
    # The foot undoes the leg's turn, unless it never inherited it.
    _, own_shin, own_foot = skeleton.hinged[joints].T[..., None]
    level = np.where(own_foot, quat.IDENTITY, quat.inverse(both))
    turns = np.stack([swing, np.where(own_shin, both, flex), level], axis=2)
    own = quat.from_matrix(np.linalg.solve(axes, quat.to_matrix(turns) @ axes))
    pose.rotation[:, joints] = quat.unroll(quat.mul(pose.rotation[:, joints], own))


def _headroom(hip: np.ndarray, goal: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Return (frames, legs) how far each hip could rise and still reach `goal`; negative if it must sink."""
    away = goal - hip
    return np.sqrt(np.maximum(reach**2 - away[..., 0] ** 2 - away[..., 1] ** 2, 0.0)) - np.abs(away[..., 2])


def envelope(values: np.ndarray, reach: int, loop: bool) -> np.ndarray:
    """Return a smooth (frames,) curve that is nowhere below `values`."""
    around = np.arange(-2 * reach, len(values) + 2 * reach)
    padded = values[:-1].take(around, mode="wrap") if loop else values.take(around, mode="clip")
    widened = padded[np.arange(2 * reach + 1)[:, None] + np.arange(len(values) + 2 * reach)].max(axis=0)
    kernel = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(widened, kernel / kernel.sum(), "valid")


def _shifts(vectors: np.ndarray) -> np.ndarray:
    matrices = np.eye(4)[None].repeat(len(vectors), axis=0)
    matrices[:, :3, 3] = vectors
    return matrices


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(quat.dot(vectors, vectors)), 1e-30)
