"""Leaning and twisting the trunk, and pointing the knees and the feet. The toes have still to be put in place."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..analysis.profile import RigProfile, foot_points
from ..anim.motion import Motion
from ..anim.pose import LOCATION, ROTATION, Pose
from ..anim.skeleton import Skeleton
from ..maths import ground, quat
from .body_tops import body_tops
from .leg_ik import shift_bone


@dataclass(frozen=True, eq=False)
class Posture:
    """What is added to a pose, in radians and metres as the root sees them."""

    yaws: np.ndarray  # (frames, 3) of the pelvis, the chest and the head
    tilts: np.ndarray  # (frames, 4) of the legs and those three. Complex: forward, plus i times left
    knee_yaws: np.ndarray  # (frames, feet)
    foot_yaws: np.ndarray  # (frames, feet)
    shift: np.ndarray  # (frames, 3) of the hips

    def __getitem__(self, frames: np.ndarray) -> Posture:
        return Posture(*(values[frames] for values in vars(self).values()))


class Trunk:
    """The bones that a posture turns, and the body's measures."""

    def __init__(self, profile: RigProfile, gait: Pose, standing: Pose, heading: float, keyed: np.ndarray) -> None:
        """`standing` is one frame of the `gait`, which faces `heading`, and the clips key the (nodes, 3) `keyed`."""
        skeleton, feet, lineage = profile.skeleton, profile.feet, profile.skeleton.lineage
        self.profile, self.size, self.is_biped = profile, profile.size, len(feet) <= 2
        world, facing = skeleton.world(standing), np.array([0.0, 0.0, 0.0, heading])
        heads = ground.seen_from(facing, world[0, :, :3, 3])
        thighs = [foot.joints[0] if foot.joints else (*foot.leg, foot.node)[0] for foot in feet]
        toes = ground.seen_from(facing, foot_points(feet, world)[0])
        aside = heads[thighs, 1] + toes[:, 1]  # A run may plant both feet on one line.
        self.sides = np.sign(aside - aside.mean())  # (feet,) 1 on the left
        self.half_width = float(np.ptp(heads[thighs, 1]) / 2)
        self.leg_width = self._leg_width(world[0], facing)

        # The twist is shared by the bones from the last that carries the hind legs to the one that carries the arms.
        self.top, *beside = body_tops(profile)
        spine = np.flatnonzero(lineage[profile.head] & lineage[:, self.top]).tolist() or [self.top]
        carried = lineage[thighs][:, spine].sum(axis=1) - 1
        carried[lineage[thighs][:, beside].any(axis=1)] = 0
        pelvis, shoulders = int(carried.min()), int(carried.max())
        self.bends = not self.is_biped and shoulders > pelvis >= 0
        chest = shoulders if self.bends else self._chest(spine, thighs)
        pelvis, chest = min(pelvis, chest - 1) if chest else pelvis, chest
        ups = np.interp(np.arange(len(spine)), [pelvis, chest + 1e-9, len(spine) - 1 + 2e-9], [0, 1, 2])
        free = ~skeleton.follows[spine]
        self.spine = np.array(spine)[free]
        self.shares = np.maximum(1 - np.abs(ups[free, None] - np.arange(3)), 0.0)  # (spine, 3) of pelvis, chest, head

        # A control that no clip turns may not turn its foot.
        self.thighs = {i: n for i, n in enumerate(thighs) if not skeleton.follows[n] and feet[i].control is None}
        self.ankles = {
            index: foot.pivot
            for index, foot in enumerate(feet)
            if foot.pivot is not None and (foot.joints or keyed[foot.pivot, ROTATION])
        }
        self.poles = self._poles(heads, toes) if self.is_biped else {}
        self.riders = self._riders(beside, gait, thighs) if len(self.spine) else {}

    def keyed(self) -> np.ndarray:
        """Return the (nodes, 3) mask of what `set_posture` changes."""
        keyed = np.zeros((len(self.profile.skeleton), 3), bool)
        keyed[[*self.spine, *self.thighs.values(), *self.ankles.values(), *self.riders], ROTATION] = True
        keyed[[self.top, *self.poles, *self.riders], LOCATION] = True
        return keyed

    def _riders(self, beside: list[int], gait: Pose, thighs: list[int]) -> dict[int, int]:
        """Return, for each bone `beside` the spine, the row of `spine` that it goes with: the hips for a leg, and
        otherwise that of the joint which it stays nearest to in the `gait`."""
        skeleton, lineage = self.profile.skeleton, self.profile.skeleton.lineage
        riders = {node: 0 for node in beside if lineage[thighs, node].any()}
        if waiting := [node for node in beside if node not in riders]:
            rows = lineage[:, self.spine].sum(axis=1) - 1
            rows[lineage[:, list(riders)].any(axis=1)] = 0
            places = skeleton.world(gait[:: 1 + len(gait) // 8])[..., :3, 3]
            apart = np.linalg.norm(places[:, waiting, None] - places[:, None], axis=-1).max(axis=0)
            for _ in waiting:  # Nearest first, so that a hand goes with its arm.
                gaps = np.where((rows[waiting, None] < 0) & (rows >= 0), apart, np.inf)
                row, host = np.unravel_index(gaps.argmin(), gaps.shape)
                riders[waiting[row]] = rows[lineage[:, waiting[row]]] = int(rows[host])
        return riders

    def _chest(self, spine: list[int], thighs: list[int]) -> int:
        """Return the row of `spine` from which most branches off, legs and head aside."""
        lineage = self.profile.skeleton.lineage
        others = lineage[~lineage[:, thighs].any(axis=1)][:, spine].sum(axis=0)
        branching = -np.diff(others)
        return int(branching[1:].argmax()) + 1 if len(branching) > 1 else len(spine) - 1

    def _leg_width(self, world: np.ndarray, facing: np.ndarray) -> float:
        """Return how wide the skin of the widest foot or shin is, in metres."""
        skin, lineage = self.profile.skeleton.skin, self.profile.skeleton.lineage
        points = np.einsum("vij,vj->vi", world[skin.nodes, :3, :3], skin.points) + world[skin.nodes, :3, 3]
        aside = ground.seen_from(facing, points)[:, 1]
        legs = [lineage[skin.nodes][:, list(foot.leg[1:] or foot.leg)].any(axis=1) for foot in self.profile.feet]
        return max((float(np.ptp(aside[own])) for own in legs if own.any()), default=0.06 * self.size)

    def _poles(self, heads: np.ndarray, toes: np.ndarray) -> dict[int, int]:
        """Return, with their feet, the loose controls that IK knees point at: those that are ahead of the legs."""
        profile, skeleton = self.profile, self.profile.skeleton
        if all(foot.control is None for foot in profile.feet):
            return {}
        hips, floor = heads[profile.hips], toes[:, 2].min()
        loose = np.isin(skeleton.parents, [0, *profile.roots]) & ~skeleton.deforms & ~skeleton.follows
        loose &= np.abs((heads[:, 2] - floor) / (hips[2] - floor) - 0.55) < 0.3
        loose &= (heads[:, 0] > hips[0] + 0.05 * self.size) & skeleton.movable
        return {n: int(np.abs(toes[:, 1] - heads[n, 1]).argmin()) for n in np.flatnonzero(loose).tolist()}


def set_posture(motion: Motion, *, trunk: Trunk, posture: Posture, heading: float) -> Motion:
    """Add `posture` to `motion`, which faces `heading`."""
    skeleton, hips, pose = trunk.profile.skeleton, trunk.top, motion.pose.copy()
    thighs, ankles, legs = list(trunk.thighs), list(trunk.ankles), posture.tilts[:, :1]
    own = [*trunk.thighs.values(), *trunk.ankles.values()]
    riders = {node: row for node, row in trunk.riders.items() if node not in own}
    nodes, shares = [*trunk.spine.tolist(), *riders, *own], np.vstack([trunk.shares, trunk.shares[[*riders.values()]]])
    yaws = np.hstack([posture.yaws @ shares.T, posture.knee_yaws[:, thighs], posture.foot_yaws[:, ankles]])
    tilts = np.hstack([posture.tilts[:, 1:] @ shares.T, legs.repeat(len(thighs), 1), 0 * legs.repeat(len(ankles), 1)])
    about = 1j * tilts * np.exp(1j * heading)
    turns = quat.mul(quat.from_rotvec(np.dstack([about.real, about.imag, 0 * yaws])), quat.about([0, 0, 1], yaws))
    world = skeleton.world(pose, [*nodes, hips, int(skeleton.parents[hips]), *trunk.poles])
    _turn_bones(trunk, pose, nodes, world[:, : len(nodes), :3, :3], turns)

    (hip, over_hips), poles = world[:, len(nodes) :][:, :2].swapaxes(0, 1), world[:, len(nodes) + 2 :]
    shift_bone(skeleton, pose, hips, ground.placed_at(np.array([0, 0, 0, heading]), posture.shift), over_hips)
    if trunk.riders:
        spine = skeleton.world(pose, trunk.spine.tolist())[..., :3, 3]
        for node, row in trunk.riders.items():
            head, host = world[:, nodes.index(node), :3, 3], world[:, row, :3, 3]
            shift_bone(skeleton, pose, node, spine[:, row] + quat.mul_vec(turns[:, row], head - host) - head)
    for (node, foot), matrix in zip(trunk.poles.items(), poles.swapaxes(0, 1), strict=True):
        away = (matrix - hip)[:, :2, 3]
        moves = ground.rotated(away, posture.knee_yaws[:, foot]) - away
        shift_bone(skeleton, pose, node, np.pad(moves, ((0, 0), (0, 1))))
    return replace(motion, pose=pose)


def _turn_bones(trunk: Trunk, pose: Pose, nodes: list[int], axes: np.ndarray, turns: np.ndarray) -> None:
    """Turn `nodes`, which have (frames, nodes, 3, 3) world `axes`, by (frames, nodes, 4) `turns` in the world."""
    own, (inherits, parents) = np.array(nodes, int), _inheritance(trunk.profile.skeleton, tuple(nodes))
    inherited = np.where(inherits, turns[:, parents], quat.IDENTITY)
    change = quat.mul(quat.inverse(inherited), turns)
    axes = (
        axes / (np.linalg.norm(axes, axis=-2, keepdims=True) + 1e-30) * np.sign(np.linalg.det(axes[0]))[:, None, None]
    )
    change[..., 1:] = np.einsum("fnrc,fnr->fnc", axes, change[..., 1:])  # From the world to each bone's own frame.
    pose.rotation[:, own] = quat.unroll(quat.normalize(quat.mul(pose.rotation[:, own], change)))


@lru_cache(maxsize=16)
def _inheritance(skeleton: Skeleton, nodes: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return (nodes, 1) whether each inherits the turn of another of them, and (nodes,) the row of that one.

    It is the nearest above it, unless a hinge lies between.
    """
    own = np.array(nodes, int)
    above = skeleton.lineage[own][:, own] & ~np.eye(len(own), dtype=bool)
    last_hinge = np.where(skeleton.lineage[own] & skeleton.hinged, np.arange(len(skeleton)), -1).max(axis=1)
    above &= own >= last_hinge[:, None]
    return above.any(axis=1)[:, None], (above * own).argmax(axis=1)
