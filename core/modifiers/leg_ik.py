"""Moving feet: two-bone IK on a plain leg, or a shift of its control on an IK rig."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.profile import Foot, RigProfile
from ..anim.pose import LOCATION, ROTATION, Pose
from ..anim.skeleton import OBJECT, Skeleton
from ..ik import two_bone
from ..maths import quat
from ..maths.matrices import inverted, solved
from ..maths.segments import Segments, end_to_end
from ..maths.smoothing import envelope
from .body_tops import body_tops, carries

_SETTLE = 0.1  # Seconds over which the hips sink before a leg needs them to, and rise after.
_DEEPEST = 0.05  # Body sizes. Past this a foot falls short instead.
_SPRAWLING, _STRETCHED = 0.5, 0.95  # Of its span that such an ankle is under its hip at most; of its whole length.
_UP = np.array([0.0, 0.0, 1.0])


class Legs(NamedTuple):
    """World matrices of all that moving the feet has to know."""

    joints: np.ndarray  # (frames, feet, 3, 4, 4) thigh, shin and foot; the object's without a knee
    holders: np.ndarray  # (frames, feet, 4, 4) the bones whose keys place the toes
    over_hips: np.ndarray  # (frames, 4, 4) the hips' parent

    @classmethod
    def of(cls, skeleton: Skeleton, feet: Sequence[Foot], pose: Pose, hips: int = OBJECT) -> Legs:
        joints = [node for foot in feet for node in foot.joints or (OBJECT,) * 3]
        holders = [foot.holder for foot in feet]
        world = skeleton.world(pose, [*joints, *holders, max(int(skeleton.parents[hips]), OBJECT)])
        chains = world[:, : len(joints)].reshape(len(pose), len(feet), 3, 4, 4)
        for index, foot in enumerate(feet):
            if foot.ankle is not None and not foot.is_loose:
                chains[:, index, 2, :, 3] = chains[:, index, 1] @ np.append(foot.ankle, 1.0)
        return cls(chains, world[:, len(joints) : -1], world[:, -1])

    def toes(self, grips: np.ndarray) -> np.ndarray:
        """Return the (frames, feet, 3) world places of `grips`, which are in their holders' frames."""
        return np.einsum("ftrc,ftc->ftr", self.holders[..., :3, :3], grips) + self.holders[..., :3, 3]

    @property
    def hip_to_ankle(self) -> np.ndarray:
        return self.joints[:, :, 2, :3, 3] - self.joints[:, :, 0, :3, 3]

    @property
    def spans(self) -> np.ndarray:
        """(frames, feet) distances from hip to ankle; 0 for a foot without a knee."""
        return quat.length(self.hip_to_ankle)[..., 0]


def keyed_by_ik(profile: RigProfile, feet: Sequence[Foot]) -> np.ndarray:
    """Return the (nodes, 3) mask of what `move_feet` may change."""
    keyed = np.zeros((len(profile.skeleton), 3), bool)
    for foot in feet:
        if foot.joints:
            keyed[list(foot.joints), ROTATION] = keyed[list(body_tops(profile)), LOCATION] = True
        keyed[foot.tops[bool(foot.joints or foot.obstacle) :], LOCATION] = True
    return keyed


def leg_spans(feet: Sequence[Foot], skeleton: Skeleton, pose: Pose) -> np.ndarray:
    return Legs.of(skeleton, feet, pose).spans


def leg_reach(feet: Sequence[Foot], skeleton: Skeleton, pose: Pose) -> np.ndarray:
    """Return the (feet,) farthest that ankles may go from their hips, in motion made of the (frames, nodes) `pose`.

    A leg under the body gets no straighter than it ever is, and the hips sink instead. That would be no help to one
    that sprawls, which stretches.
    """
    legs = Legs.of(skeleton, feet, pose)
    own, whole = legs.spans.max(axis=0), quat.length(np.diff(legs.joints[0, :, :, :3, 3], axis=1)).sum(axis=(1, 2))
    sprawls = -legs.hip_to_ankle[..., 2].min(axis=0) < _SPRAWLING * own
    return np.maximum(own, _STRETCHED * whole * sprawls)


def pelvis_rise(
    profile: RigProfile,
    feet: Sequence[Foot],
    ankles: np.ndarray,
    reach: np.ndarray,
    *,
    lift: np.ndarray | float = 0.0,
    fps: float,
    loop: bool = False,
    segments: Segments | None = None,
) -> np.ndarray | None:
    """Return the (frames,) metres by which the hips rise: `lift`, less what it takes for the legs to `reach` `ankles`,
    which are (frames, feet, 3) from the hip joints. None if the hips cannot move, or do not carry every leg."""
    if not (feet and all(foot.joints for foot in feet) and carries(profile, [foot.tops[0] for foot in feet])):
        return None
    x, y, z = ankles.transpose(2, 0, 1)
    headroom = np.sqrt(np.maximum(reach * reach - x * x - y * y, 0.0)) + z
    sink = np.minimum(np.maximum(lift - headroom.min(axis=1), 0.0), _DEEPEST * profile.skeleton.size)
    return lift - _settled(sink, fps, loop, segments)


def rise_on_stiff_legs(
    profile: RigProfile, moves: np.ndarray, *, fps: float, loop: bool, segments: Segments | None
) -> np.ndarray | None:
    """As `pelvis_rise`, for legs that cannot bend: enough for no toe to be under its (frames, feet, 3) `moves`."""
    if not carries(profile, [foot.node for foot in profile.feet]):
        return None
    return _settled(np.maximum(moves[..., 2].max(axis=1), 0.0), fps, loop, segments)


def _settled(needed: np.ndarray, fps: float, loop: bool, segments: Segments | None) -> np.ndarray:
    reach = max(1, round(_SETTLE * fps))
    return end_to_end([envelope(needed[own], reach, loop) for own in (segments.slices if segments else [slice(None)])])


def move_feet(
    profile: RigProfile,
    feet: Sequence[Foot],
    pose: Pose,
    moves: np.ndarray,
    reach: np.ndarray,
    *,
    rise: np.ndarray | None = None,
    legs: Legs | None = None,
) -> Pose:
    """Return `pose` with each foot shifted by its (frames, feet, 3) world `moves`, and turned as it was.

    No ankle goes farther from its hip than its `reach`, which is (feet,) or (frames, feet). The hips `rise` by
    (frames,) metres. `legs` are those of `pose`, if they are at hand.
    """
    skeleton, pose = profile.skeleton, pose.copy()
    legs = legs or Legs.of(skeleton, feet, pose, profile.hips)
    goals = legs.hip_to_ankle + moves
    if rise is not None:
        for top in body_tops(profile):
            shift_bone(skeleton, pose, top, rise[:, None] * _UP, legs.over_hips if top == profile.hips else None)
        goals[..., 2] -= rise[:, None]
    goals = _within(goals, reach)
    if bending := [index for index, foot in enumerate(feet) if foot.joints]:
        _bend_legs(skeleton, pose, [feet[i] for i in bending], legs.joints.take(bending, 1), goals.take(bending, 1))
    for index, foot in enumerate(feet):
        if foot.joints:
            for rider in foot.riders:
                ankle, left_at = skeleton.world(pose, [foot.joints[2], rider])[..., :3, 3].swapaxes(0, 1)
                shift_bone(skeleton, pose, rider, ankle - left_at)
        elif foot.control is not None:
            shift_bone(skeleton, pose, foot.control, moves[:, index])
    return pose


def _within(goals: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Return (frames, feet, 3) `goals` drawn in to the legs' `reach`. A foot that falls short is never lowered, so an
    ankle above its hip, as a spider's is, comes in level."""
    level = np.minimum(np.maximum(goals[..., 2], 0.0), reach)
    goals[..., 2] = np.minimum(goals[..., 2], 0.0)
    goals *= np.minimum(np.sqrt(reach * reach - level * level)[..., None] / (quat.length(goals) + 1e-300), 1.0)
    goals[..., 2] += level
    return goals


def _bend_legs(skeleton: Skeleton, pose: Pose, feet: Sequence[Foot], world: np.ndarray, goals: np.ndarray) -> None:
    """Turn the joints in `pose`, which have (frames, feet, 3, 4, 4) `world` matrices, to put each ankle at its
    (frames, feet, 3) goal from its hip."""
    joints = np.array([foot.joints for foot in feet])
    for index, foot in enumerate(feet):
        if foot.ankle is not None and foot.is_loose:  # It goes to the goal by itself, and its shin goes after it.
            hip, ankle = skeleton.world(pose, joints[index, ::2].tolist())[..., :3, 3].swapaxes(0, 1)
            shift_bone(skeleton, pose, joints[index, 2], hip + goals[:, index] - ankle)
            world[:, index, 2, :, 3] = world[:, index, 1] @ np.append(foot.ankle, 1.0)
    world = world[..., :3, :]
    if skeleton.is_stretched:  # A leg is rigid only in the armature's own space.
        to_own = inverted(skeleton.world(pose, [OBJECT])[..., :3, :3])
        world, goals = to_own[:, None] @ world, (to_own @ goals[..., None])[..., 0]
    axes, heads = world[..., :3], world[..., 3]
    axes = axes / np.sqrt(np.einsum("...rc,...rc->...c", axes, axes) + 1e-300)[..., None, :]
    axes *= np.sign(np.linalg.det(axes[0]))[..., None, None]  # In a mirrored bone a turn goes the other way round.
    hinges = np.einsum("flrc,lc->flr", axes[:, :, 0], np.array([foot.hinge for foot in feet]))

    flex, swing = two_bone(heads[:, :, 1] - heads[:, :, 0], heads[:, :, 2] - heads[:, :, 1], goals, hinges)
    both = quat.mul(swing, flex)
    turns = np.stack([swing, flex, quat.inverse(both)], axis=2)  # The foot undoes what it inherits.
    for index, (_, shin_is_free, foot_is_free) in enumerate(skeleton.hinged[joints].tolist()):
        if shin_is_free:
            turns[:, index, 1] = both[:, index]
        if foot_is_free or feet[index].ankle is not None:
            turns[:, index, 2] = quat.IDENTITY
    turns[..., 1:] = np.einsum("...rc,...r->...c", axes, turns[..., 1:])  # From the world to each bone's own frame.
    turned = quat.unroll(quat.mul(pose.rotation.take(joints, axis=1), turns / quat.length(turns)))
    pose.rotation[:, joints[:, 2]] = turned[:, :, 2]
    pose.rotation[:, joints[:, :2]] = turned[:, :, :2]  # Last, as a leg with no foot bone has its shin there too.


def shift_bone(skeleton: Skeleton, pose: Pose, node: int, moves: np.ndarray, parent: np.ndarray | None = None) -> None:
    """Move a bone by (frames, 3) world `moves`. `parent` holds its parent's world matrices, if they are at hand."""
    parent = skeleton.world(pose, [skeleton.parents[node]])[:, 0] if parent is None else parent
    axes = parent[:, :3, :3].dot(skeleton.offsets[node, :3, :3].dot(skeleton.location_axes[node]))
    pose.location[:, node] += solved(axes, moves)
