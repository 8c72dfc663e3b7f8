"""What moves each foot: its own leg, FK controls that the leg copies, or an IK control."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.skeleton import OBJECT
from ...maths import quat
from ...maths.matrices import inverted, solved
from .. import name_hints
from ..profile import Foot, foot_points
from .evidence import Evidence
from .limbs import Limb, hip_knee_ankle

# In body sizes.
_UNMOVED = 1e-3  # By constraints.
_SAME_JOINT = 0.005
_FOOT_LENGTH = 0.15
_STEADY = 0.03  # How much the distance from a foot to its control may vary, as the foot rolls.
_BALL, _PAD = 0.165, 0.025  # Leg lengths from a person's ankle forward to the ball, and from there to the floor.
_NO_KNEE = "its leg has no knee that bends"
_IN_PIECES = "the bones of its leg do not hang from each other"
_NO_CONTROL = "constraints place it, and no keyed control stays with it"


def make_feet(seen: Evidence, limbs: Sequence[Limb], hips: int, roots: Sequence[int]) -> tuple[Foot, ...]:
    feet = [_foot(seen, limb, hips, roots) for limb in limbs]
    if any(foot.obstacle == _IN_PIECES for foot in feet):  # So are the others, even if a clip hardly shows it.
        feet = [foot if foot.control is None else replace(foot, control=None, obstacle=_IN_PIECES) for foot in feet]
    return tuple({foot.control or foot.node: foot for foot in feet}.values())


def with_balls(seen: Evidence, feet: Sequence[Foot], forward: float) -> tuple[Foot, ...]:
    """Return a person's feet, with those that have no toe joint planted at the ball, if the gaits roll over it.

    The rest pose has to stand on the object's origin, facing `forward`.
    """
    rest, moved = seen.skeleton.rest_world, []
    for foot in feet:
        hip, ankle = rest[foot.leg[0], :3, 3], rest[foot.node, :3, 3]
        leg, height = np.linalg.norm(hip - ankle), ankle[2] - rest[OBJECT, 2, 3]
        if len(feet) != 2 or not foot.joints or foot.joints[2] != foot.node or foot.point.any() or height > 0.25 * leg:
            return tuple(feet)
        way = _BALL * leg * np.array([np.cos(forward), np.sin(forward), 0.0]) - [0, 0, max(height - _PAD * leg, 0.0)]
        moved.append(replace(foot, point=solved(rest[foot.node, :3, :3], way)))

    def time_down(these: Sequence[Foot]) -> float:
        heights = [foot_points(these, sample.world)[..., 2] for sample in seen.samples]
        return float(np.mean([(z < z.min(axis=0) + 0.01 * seen.skeleton.size).mean() for z in heights]))

    return tuple(moved if feet and time_down(moved) > 1.1 * time_down(feet) else feet)


def _foot(seen: Evidence, limb: Limb, hips: int, roots: Sequence[int]) -> Foot:
    skeleton, node = seen.skeleton, int(seen.points.nodes[limb.contact])
    above = [int(skeleton.parents[limb.shin]), limb.shin] if limb.shin else []
    foot = Foot(skeleton.names[node], node, seen.points.offsets[limb.contact], leg=(*above, *limb.chain))
    joints, ankle = _joints(seen, limb)
    if joints:
        foot = replace(foot, leg=foot.leg[foot.leg.index(joints[0]) :])
    if _is_constrained(seen, [*above, *limb.chain]):
        copied = joints and ankle is None and _fk_controls(seen, joints)
        if copied:
            return replace(foot, joints=copied, hinge=_hinge(seen, copied[0], seen.places[:, list(copied)]))
        control = _control(seen, limb, hips, roots)
        if control is None:
            return replace(foot, obstacle=_NO_CONTROL)
        # Short of a toe, the end of an IK chain is best known by its control.
        carried = [int(n) for n in np.flatnonzero(skeleton.lineage[:, control] & skeleton.deforms)]
        is_ball = not foot.point.any() and seen.low[node] < seen.low[control] - 2 * _SAME_JOINT * skeleton.size
        toes = [n for n in (node, *carried) if name_hints.TOE.search(skeleton.names[n])]
        node = toes[0] if toes else node if is_ball else control
        return Foot(skeleton.names[node], node, control=control, leg=foot.leg)
    if joints is None:
        if not limb.is_loose:
            return replace(foot, obstacle=_NO_KNEE)
        others = [n for n in seen.points.nodes[limb.points] if not skeleton.lineage[n, limb.chain[0]]]
        in_pieces = (
            limb.shin is None and (seen.slides[others] > _STEADY * skeleton.size)[seen.points.skinned[others]].any()
        )
        return replace(foot, obstacle=_IN_PIECES) if in_pieces else replace(foot, control=limb.chain[0])
    places = seen.places[:, [joints[0], joints[1], limb.contact if joints[2] == joints[1] else joints[2]]]
    loose = seen.slid & ~skeleton.follows & ~skeleton.lineage[:, hips] & ~skeleton.lineage[:, foot.leg].any(axis=1)
    gaps = np.linalg.norm(seen.world[..., :3, 3][:, loose] - places[:, 2:], axis=-1)
    loose[loose] = gaps.max(axis=0) < _SAME_JOINT * skeleton.size
    riders = tuple(np.flatnonzero(loose & ~loose[skeleton.parents]).tolist())
    return replace(foot, joints=joints, hinge=_hinge(seen, joints[0], places), ankle=ankle, riders=riders)


def _joints(seen: Evidence, limb: Limb) -> tuple[tuple[int, int, int] | None, np.ndarray | None]:
    """Return the thigh, shin and foot, and where the ankle is in the shin's frame if the foot does not hang there."""
    if limb.is_loose:
        if limb.shin is None:
            return None, None
        thigh, ankle = int(seen.skeleton.parents[limb.shin]), limb.chain[0]
        if seen.points.is_trunk[thigh] or hip_knee_ankle(seen, [thigh, limb.shin, ankle]) is None:
            return None, None
        return (thigh, limb.shin, ankle), np.median(seen.within(limb.shin, seen.places[:, ankle]), axis=0)
    points = [*limb.chain, *[limb.contact] * bool(seen.points.is_end[limb.contact])]
    joints = hip_knee_ankle(seen, points)
    if joints is None:
        return None, None
    thigh, shin, ankle = joints
    if seen.points.is_end[ankle]:
        return (thigh, shin, shin), np.median(seen.within(shin, seen.places[:, ankle]), axis=0)
    return (thigh, shin, ankle), None


def _hinge(seen: Evidence, thigh: int, places: np.ndarray) -> np.ndarray:
    """Return the (3,) axis in the thigh's frame that a knee bends about, from (frames, 3, 3) hip, knee and ankle."""
    upper, lower = np.diff(places, axis=1).swapaxes(0, 1)
    hinge = solved(seen.world[:, thigh, :3, :3], quat.cross(upper, lower)).sum(axis=0)
    return hinge / max(np.linalg.norm(hinge), 1e-30)


def _is_constrained(seen: Evidence, nodes: list[int]) -> bool:
    tips = (seen.skeleton.tips(world)[:, nodes] for world in (seen.world, seen.by_keys))
    return seen.by_keys is not seen.world and np.abs(np.subtract(*tips)).max() > _UNMOVED * seen.skeleton.size


def _fk_controls(seen: Evidence, joints: tuple[int, int, int]) -> tuple[int, int, int] | None:
    """Return a chain of bones that lies on a leg's `joints`, and whose own keys bend its knee."""
    skeleton, count = seen.skeleton, len(seen.skeleton)
    lies_on = seen.apart(joints, range(count)) < _SAME_JOINT * skeleton.size
    turned = np.any([sample.clip.pose.varying() for sample in seen.samples], axis=0)
    for ankle in np.flatnonzero(lies_on[2])[::-1].tolist():
        thighs, shins = (np.flatnonzero(skeleton.lineage[ankle] & turned & row) for row in lies_on[:2])
        if len(thighs) and len(shins):
            ends = [int(thighs[-1]), ankle]
            keyed, shown = (
                np.linalg.norm(np.diff(w[..., :3, 3][:, ends], axis=1), axis=-1) for w in (seen.by_keys, seen.world)
            )
            if np.abs(keyed - shown).max() < _SAME_JOINT * skeleton.size:
                feet = np.flatnonzero(lies_on[2] & skeleton.lineage[:, shins[-1]] & turned)
                return ends[0], int(shins[-1]), int(feet[0]) if len(feet) else ankle
    return None


def _control(seen: Evidence, limb: Limb, hips: int, roots: Sequence[int]) -> int | None:
    """Return the bone, outside the body's own hierarchy, whose location keys take `limb` along."""
    skeleton = seen.skeleton
    free = seen.slid & skeleton.movable & ~skeleton.lineage[hips] & ~skeleton.lineage[:, hips]
    free[list(roots)] = False
    nodes = np.flatnonzero(free)
    apart = np.linalg.norm(seen.places[:, nodes, None] - seen.places[:, None, limb.points], axis=-1) / skeleton.size
    # Within a foot's length, and at a steady distance, except where the leg cannot quite reach.
    low, high = np.quantile(apart, [0.1, 0.9], axis=0)
    keeping = nodes[((high < _FOOT_LENGTH) & (high - low < _STEADY)).any(axis=1)]
    nodes = nodes[skeleton.lineage[keeping][:, nodes].any(axis=0) & (high.min(axis=1) < _FOOT_LENGTH)]
    # One with a constraint of its own, such as Child Of, is the control only if there is no plainer one.
    nodes = nodes if skeleton.follows[nodes].all() else nodes[~skeleton.follows[nodes]]
    # A bone that only rides on its parent has keys too, if the animator keys everything.
    local = inverted(seen.by_keys[:, skeleton.parents[nodes]]) @ seen.by_keys[:, nodes]
    travel = np.ptp(local[..., :3, 3], axis=0).max(axis=-1)
    return int(nodes[travel.argmax()]) if len(nodes) else None
