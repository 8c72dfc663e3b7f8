"""Moving feet: two-bone IK on a plain leg, or a shift of its control on an IK rig."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..analysis.profile import Foot, RigProfile
from ..maths import quat
from ..maths.matrices import inverted, solved
from ..pose import LOCATION, ROTATION, Pose
from ..skeleton import OBJECT, Skeleton

_SETTLE = 0.1  # Seconds over which the hips sink before a leg needs them to, and rise after.
_DEEPEST = 0.05  # Body sizes. Past this a foot falls short instead.
_NEXT, _LAST = np.array([1, 2, 0, 2, 0, 1]), np.array([2, 0, 1, 1, 2, 0])
_ONES = np.ones(3)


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

    @property
    def spans(self) -> np.ndarray:
        """(frames, feet) distances from hip to ankle; 0 for a foot without a knee."""
        apart = self.joints[:, :, 0, :3, 3] - self.joints[:, :, 2, :3, 3]
        return np.sqrt((apart * apart).dot(_ONES))


def keyed_by_ik(profile: RigProfile, feet: Sequence[Foot]) -> np.ndarray:
    """Return the (nodes, 3) mask of what `move_feet` may change."""
    keyed = np.zeros((len(profile.skeleton), 3), bool)
    for foot in feet:
        if foot.joints:
            keyed[list(foot.joints), ROTATION] = keyed[profile.hips, LOCATION] = True
        keyed[foot.tops[bool(foot.joints or foot.obstacle) :], LOCATION] = True
    return keyed


def leg_spans(feet: Sequence[Foot], skeleton: Skeleton, pose: Pose) -> np.ndarray:
    return Legs.of(skeleton, feet, pose).spans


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
    placed: Legs | None = None,
) -> Pose:
    """Return `pose` with each foot shifted by its (frames, feet, 3) world `moves`, and turned as it was.

    The hips rise by (frames,) `lift`, less what it takes to keep every ankle within its `reach` of its hip, which is
    (feet,) or (feet, frames). With no `lift`, they stay. Given the pose's `placed` legs, it changes `pose` itself.
    """
    if placed is None:
        pose, placed = pose.copy(), Legs.of(skeleton, feet, pose, hips)
    rows = [index for index, foot in enumerate(feet) if foot.joints]
    if rows:
        # With legs and frames as the last axis, each operation is one plain loop.
        world = placed.joints.transpose(2, 4, 3, 1, 0)[:, :, :3].take(rows, axis=3).reshape(3, 4, 3, -1)
        goal = world[2, 3] - world[0, 3] + moves.T.take(rows, axis=1).reshape(3, -1)
        spans = np.empty((len(rows), len(pose)))
        spans[:] = reach.reshape(len(feet), -1).take(rows, axis=0)
        most = np.square(spans.ravel())
        under_hips = all(foot.joints and skeleton.lineage[foot.joints[0], hips] for foot in feet)
        if lift is not None and under_hips and np.count_nonzero(skeleton.location_axes[hips]):
            headroom = np.sqrt(np.maximum(most - goal[0] * goal[0] - goal[1] * goal[1], 0.0)) - np.abs(goal[2])
            sink = np.maximum(lift - np.minimum.reduce(headroom.reshape(spans.shape)), 0.0)
            sink = np.minimum(sink, np.maximum(lift, 0.0) + _DEEPEST * skeleton.size)
            rise = np.zeros((len(pose), 3))
            rise[:, 2] = lift - envelope(sink, max(1, round(_SETTLE * fps)), loop)
            _shift(skeleton, pose, hips, rise, placed.over_hips)
            goal[2].reshape(spans.shape)[:] -= rise[:, 2]
        goal *= np.sqrt(most / np.maximum(_dot(goal, goal), most + 1e-300))
        for row, foot in enumerate(feet[index] for index in rows):
            if foot.joints and foot.ankle is not None and foot.is_loose:
                # It goes to the goal by itself, and the end of its shin goes after it.
                part = slice(row * len(pose), (row + 1) * len(pose))
                hip, ankle = skeleton.world(pose, foot.joints[::2])[..., :3, 3].swapaxes(0, 1)
                _shift(skeleton, pose, foot.joints[2], hip + goal[:, part].T - ankle)
                world[2, 3, :, part] = world[1, 3, :, part] + np.einsum("crn,c->rn", world[1, :3, :, part], foot.ankle)
        if skeleton.is_stretched:  # A leg is rigid only in the armature's own space.
            own = np.tile(inverted(skeleton.world(pose, [OBJECT])[:, 0, :3, :3]), (len(rows), 1, 1))
            world, goal = np.einsum("nrs,jcsn->jcrn", own, world), np.einsum("nrs,sn->rn", own, goal)
        _reach_for(skeleton, pose, [feet[row] for row in rows], world, goal)
    for index, foot in enumerate(feet):
        if foot.joints:
            for rider in foot.riders:
                ankle, left_at = skeleton.world(pose, [foot.joints[2], rider])[..., :3, 3].swapaxes(0, 1)
                _shift(skeleton, pose, rider, ankle - left_at)
        elif foot.control is not None:
            _shift(skeleton, pose, foot.control, moves[:, index])
    return pose


def _shift(skeleton: Skeleton, pose: Pose, node: int, moves: np.ndarray, parent: np.ndarray | None = None) -> None:
    """Move a bone by (frames, 3) world `moves`. `parent` holds its parent's world matrices, if they are at hand."""
    parent = skeleton.world(pose, [skeleton.parents[node]])[:, 0] if parent is None else parent
    axes = parent[:, :3, :3].dot(skeleton.offsets[node, :3, :3].dot(skeleton.location_axes[node]))
    pose.location[:, node] += solved(axes, moves)


def _reach_for(skeleton: Skeleton, pose: Pose, feet: Sequence[Foot], world: np.ndarray, goal: np.ndarray) -> None:
    """Turn the legs' joints in `pose` to put each ankle at the (3, n) `goal` from its hip.

    `world` is (joints, columns, 3, n), and n runs over each leg's frames in turn.
    """
    frames, joints = len(pose), np.array([foot.joints for foot in feet])
    axes = world[:, :3] / np.sqrt(np.einsum("jcrn,jcrn->jcn", world[:, :3], world[:, :3]) + 1e-300)[:, :, None]
    # In a mirrored bone a turn goes the other way round.
    axes *= np.sign(np.linalg.det(axes[..., ::frames].transpose(0, 3, 1, 2))).repeat(frames, axis=1)[:, None, None]
    thigh, shin = world[1:, 3] - world[:-1, 3]
    thigh2, shin2, goal2 = _dot(thigh, thigh), _dot(shin, shin), _dot(goal, goal)
    # The plane that the knee is bent in says nothing once it is straight, and there its usual hinge takes over.
    hinge = np.einsum("crn,nc->rn", axes[0], np.array([foot.hinge for foot in feet]).repeat(frames, axis=0))
    bend = _cross(thigh, shin)
    axis = bend / np.copysign(np.sqrt(thigh2 * shin2) + 1e-30, _dot(bend, hinge)) + 0.05 * hinge
    axis /= np.sqrt(_dot(axis, axis)) + 1e-30

    # Turning the shin by t takes it to along + level cos t + across sin t, and the law of cosines gives t.
    along, across = axis * _dot(shin, axis), _cross(axis, shin)
    level = shin - along
    cosine, sine = _dot(thigh, level), _dot(thigh, across)
    wanted = (goal2 - thigh2 - shin2) / 2 - _dot(thigh, along)
    wanted = np.minimum(np.maximum(wanted / (np.hypot(cosine, sine) + 1e-30), -1.0), 1.0)
    half = np.exp(0.5j * (np.arctan2(sine, cosine) + np.arccos(wanted)))
    whole = half * half
    leg = thigh + along + level * whole.real + across * whole.imag

    turns = np.empty((3, 4, len(goal2)))
    swing, flex, undo = turns
    swing[0], swing[1:] = np.sqrt(_dot(leg, leg) * goal2) + _dot(leg, goal) + 1e-30, _cross(leg, goal)
    flex[0], flex[1:] = half.real, axis * half.imag
    undo[0] = _dot(swing[1:], flex[1:]) - swing[0] * flex[0]
    undo[1:] = swing[0] * flex[1:] + flex[0] * swing[1:] + _cross(swing[1:], flex[1:])
    for row, (_, own_shin, own_foot) in enumerate(skeleton.hinged.take(joints).tolist()):
        own = slice(row * frames, (row + 1) * frames)
        if own_shin:  # It does not inherit the thigh's turn.
            flex[:, own] = -quat.inverse(undo[:, own].T).T
        if own_foot or feet[row].ankle is not None:
            undo[:, own] = quat.IDENTITY[:, None]
    turns[:, 1:] = np.einsum("jcrn,jrn->jcn", axes, turns[:, 1:])
    turns /= np.sqrt(np.einsum("jcn,jcn->jn", turns, turns))[:, None]
    local = turns.reshape(3, 4, len(feet), frames).transpose(3, 2, 0, 1)
    turned = np.column_stack([np.ones((len(feet), 2), bool), joints[:, 2] != joints[:, 1]])  # Some have no foot bone.
    pose.rotation[:, joints[turned]] = quat.unroll(quat.mul(pose.rotation.take(joints, axis=1), local))[:, turned]


def envelope(values: np.ndarray, reach: int, loop: bool) -> np.ndarray:
    """Return a smooth (frames,) curve that is nowhere below `values`."""
    if not np.count_nonzero(values):
        return np.zeros(len(values))
    around = np.arange(-2 * reach, 1)[:, None] + np.arange(len(values) + 2 * reach)
    windows = values[:-1].take(around, mode="wrap") if loop else values.take(around, mode="clip")
    return np.correlate(np.maximum.reduce(windows), _bell(reach))


@lru_cache(maxsize=16)
def _bell(reach: int) -> np.ndarray:
    kernel = np.hanning(2 * reach + 3)[1:-1]
    return kernel / kernel.sum()


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For (3, n) vectors, as is `_cross`. That way round, both take a third of the time of those in `quat`."""
    return _ONES.dot(a * b)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = a.take(_NEXT, axis=0) * b.take(_LAST, axis=0)
    return products[:3] - products[3:]
