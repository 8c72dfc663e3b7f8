"""Finding a rig's feet, and what moves each one, from its shape in motion. Names are only hints."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.profile import RigProfile
from ..clip import Clip
from ..maths import quat
from ..maths.matrices import inverted
from ..maths.smoothing import quantile_of_sorted
from ..pose import LOCATION
from ..skeleton import Skeleton

# All in body sizes.
_NEAR_FLOOR = 0.1
_SAME_HEIGHT = 0.02
_SAME_FOOT = 0.04
_FOOT_LENGTH = 0.15
_KNEE_HEIGHT = 0.65  # Of the hips' height.
_TOE_NAME = re.compile(r"toe|ball", re.IGNORECASE)
_NO_FOOT_NAME = re.compile(r"tail|cape|cloth|coat|dress|skirt|weapon|sword|shield|prop|slot|pole|camera", re.IGNORECASE)
_SAMPLES = 600


@dataclass(frozen=True, eq=False)
class Foot:
    """It is planted at `node`'s head or tail. `joints` or a `control` can move it, or `obstacle` says why not."""

    name: str
    node: int
    at_tail: bool = False
    joints: tuple[int, int, int] | None = None  # thigh, shin and foot: their heads are the hip, knee and ankle
    hinge: np.ndarray | None = None  # (3,) the axis that the knee bends about, in the thigh's frame
    control: int | None = None
    riders: tuple[int, ...] = ()  # loose bones that are keyed to stay on the ankle, as engines' IK targets are
    obstacle: str = ""


def foot_points(skeleton: Skeleton, feet: Sequence[Foot], world: np.ndarray) -> np.ndarray:
    """Return (frames, feet, 3) contact points from (frames, nodes, 4, 4) world matrices."""
    nodes = [foot.node for foot in feet]
    along = skeleton.lengths[nodes] * [foot.at_tail for foot in feet]
    return world[:, nodes][..., :3, 3] + world[:, nodes][..., :3, 1] * along[:, None]


def find_feet(profile: RigProfile, clips: Sequence[Clip], names: Sequence[str] = ()) -> tuple[Foot, ...]:
    """Return the feet, the hind left one first. `names` are the toe bones, if they are not to be detected."""
    poses = _Poses(profile, clips)
    if names:
        nodes = list(dict.fromkeys(profile.skeleton.index(name) for name in names))
        return tuple(poses.foot([node], node, False, nodes) for node in nodes)
    limbs = poses.limbs_on_floor()
    tips = [poses.tip(limb) for limb in limbs]
    found = [poses.foot(limb, *tip, [node for node, _ in tips]) for limb, tip in zip(limbs, tips, strict=True)]
    feet = list({foot.control or foot.node: foot for foot in found}.values())
    # A part that hangs beside a foot with a control is not another foot.
    controls = [foot.control for foot in feet if foot.control]
    feet = [
        f
        for f in feet
        if not (
            f.obstacle
            and controls
            and poses.together(profile.skeleton.children(profile.skeleton.parents[f.node]), controls, _FOOT_LENGTH)
        )
    ]
    if len(feet) < 2:
        return ()
    places = poses.from_hips(foot_points(profile.skeleton, feet, poses.world)).mean(axis=0)
    ahead, left = (places - places.mean(axis=0))[:, :2].T
    order = np.lexsort((-left, (ahead > 0) & (len(feet) > 2)))
    return tuple(feet[index] for index in order)


class _Poses:
    """A few hundred frames from all the clips."""

    def __init__(self, profile: RigProfile, clips: Sequence[Clip]) -> None:
        self.profile, self.skeleton = profile, profile.skeleton
        count = min(max(8, _SAMPLES // len(clips)), max(map(len, clips)))  # The same for all, so that each has one say.
        picks = [np.linspace(0, len(clip) - 1, count).astype(int) for clip in clips]
        by_node = np.empty((len(self.skeleton), len(clips), count, 4, 4))  # As `Skeleton.world` lays it out.
        for row, (clip, frames) in enumerate(zip(clips, picks, strict=True)):
            by_node[:, row] = clip.world.swapaxes(0, 1).take(frames, axis=1)
        self.world = by_node.reshape(len(by_node), -1, 4, 4).swapaxes(0, 1)
        self.by_keys = self.world
        if clips[0].evaluated is not None:
            self.by_keys = np.concatenate([self.skeleton.world(c.pose[f]) for c, f in zip(clips, picks, strict=True)])
        self.heads, self.tails = self.world[..., :3, 3], self.skeleton.tails(self.world)
        self.slid = np.any([clip.keyed[:, LOCATION] for clip in clips], axis=0)
        trunk = {*profile.roots, *self.skeleton.ancestors(profile.hips), profile.hips}
        self.limbs = [
            node
            for node in self.skeleton.body.tolist()
            if node not in trunk and not _NO_FOOT_NAME.search(self.skeleton.names[node])
        ]
        carried = [node for node in self.limbs if self.skeleton.lineage[node, profile.hips]]
        carried = carried or self.limbs or [profile.hips]
        ends = np.array([self.heads[..., 2].T, self.tails[..., 2].T])
        floor = ends[:, carried].min(axis=(0, 1))
        # How low each end of each bone gets for a good part of the time.
        heights = np.sort(ends - floor)
        self.head_low, self.tail_low = quantile_of_sorted(heights, 0.25) / self.skeleton.size

    def from_hips(self, points: np.ndarray) -> np.ndarray:
        heading = self.profile.heading(self.world, self.profile.hips)[:, None]
        offsets = points - self.heads[:, self.profile.hips, None]
        flat = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(-1j * heading)
        return np.stack([flat.real, flat.imag, offsets[..., 2]], axis=-1)

    def limbs_on_floor(self) -> list[list[int]]:
        """Return the low bones of each limb that reaches the floor."""
        lineage, hips = self.skeleton.lineage, self.profile.hips
        low = [node for node in self.limbs if min(self.head_low[node], self.tail_low[node]) < _NEAR_FLOOR]
        # Bones that meet at or below the knee are one foot.
        forks = [n for n in self.limbs if n in low or self.head_low[n] < _KNEE_HEIGHT * self.head_low[hips]]
        groups: dict[int, list[int]] = {}
        for node in low:
            groups.setdefault(next(top for top in forks if lineage[node, top]), []).append(node)
        legs = [group for top, group in groups.items() if lineage[top, hips]]
        # Beside real legs, loose bones are only their controls, or IK targets left by an export.
        kept: list[list[int]] = []
        for group in legs if len(legs) >= 2 else groups.values():
            if not any(self.together(group, other, _SAME_FOOT) for other in kept):
                kept.append(group)
        # Whatever hangs to the floor without ever stepping is clothing.
        seen = inverted(self.world[:, hips])[:, None] @ self.world[:, [group[-1] for group in kept]]
        swings = np.ptp(seen[..., :3, 3], axis=0).max(axis=-1) * np.linalg.norm(self.world[0, hips, :3, 0])
        least = 0.1 * swings.max(initial=0.0) * (swings.max(initial=0.0) > _NEAR_FLOOR * self.skeleton.size)
        return [group for group, swing in zip(kept, swings, strict=True) if swing >= least]

    def tip(self, limb: list[int]) -> tuple[int, bool]:
        """Return the ball of a foot, the first of its joints that lies on the floor, and whether that is a tail."""
        named = [node for node in limb if _TOE_NAME.search(self.skeleton.names[node])]
        if named and self.head_low[named[0]] < _NEAR_FLOOR:
            return named[0], False
        lowest = self.head_low[limb].min()
        if lowest < _NEAR_FLOOR:
            node = next(node for node in limb if self.head_low[node] < lowest + _SAME_HEIGHT)
            # Without a toe, the foot bone slopes down from the ankle to the ball.
            along = self.skeleton.rest_world[node, :3, 1]
            slopes = -0.8 < along[2] / np.linalg.norm(along) < -0.1 and self.tail_low[node] < lowest - _SAME_HEIGHT
            return node, bool(slopes and not self.skeleton.children(node))
        return min(limb, key=lambda node: self.tail_low[node]), True

    def foot(self, limb: list[int], node: int, at_tail: bool, all_feet: Sequence[int]) -> Foot:
        skeleton, name = self.skeleton, self.skeleton.names[node]
        off = self.world[:, node, :3] - self.by_keys[:, node, :3]
        constrained = np.abs(off @ [0.0, skeleton.lengths[node], 0.0, 1.0]).max() > 1e-3 * skeleton.size
        if constrained or not skeleton.lineage[node, self.profile.hips]:
            control = self._control(limb)
            if control is None:
                return Foot(name, node, at_tail, obstacle="constraints place it, and no keyed IK control stays with it")
            # Short of a toe, the end of an IK chain is best known by its control.
            carried = [n for n in self.limbs if skeleton.lineage[n, control]]
            toes = [n for n in (node, *carried) if _TOE_NAME.search(skeleton.names[n])]
            point = (toes[0], at_tail and toes[0] == node) if toes else (control, False)
            return Foot(skeleton.names[point[0]], *point, control=control)
        shared = skeleton.lineage[[other for other in all_feet if other != node]].sum(axis=0)
        chain = [
            joint
            for joint in [*skeleton.ancestors(node), node]
            if skeleton.lineage[joint, self.profile.hips] and joint != self.profile.hips and not shared[joint]
        ]
        joints = self._hip_knee_ankle(chain)
        if joints is None:
            return Foot(name, node, at_tail, obstacle="its leg has no knee that bends, between a thigh and a foot bone")
        hip, knee, ankle = (self.heads[:, joint] for joint in joints)
        bends = np.linalg.solve(self.world[:, joints[0], :3, :3], quat.cross(knee - hip, ankle - knee)[..., None])
        hinge = bends[..., 0].sum(axis=0)
        loose = self.slid & ~skeleton.follows & ~skeleton.lineage[:, self.profile.hips]
        loose[loose] = (
            np.linalg.norm(self.heads[:, loose] - ankle[:, None], axis=-1).max(axis=0) < 0.005 * skeleton.size
        )
        riders = tuple(np.flatnonzero(loose & ~loose[skeleton.parents]).tolist())
        return Foot(name, node, at_tail, joints, hinge / max(np.linalg.norm(hinge), 1e-30), riders=riders)

    def together(self, group: list[int], other: list[int], within: float) -> bool:
        ends, other_ends = (np.concatenate([self.heads[:, g], self.tails[:, g]], axis=1)[::4] for g in (group, other))
        apart = np.linalg.norm(ends[:, :, None] - other_ends[:, None], axis=-1)
        return bool(np.quantile(apart, 0.9, axis=0).min() < within * self.skeleton.size)

    def _control(self, limb: list[int]) -> int | None:
        """Return the bone, outside the body's own hierarchy, whose location keys take an end of `limb` along."""
        skeleton, hips = self.skeleton, self.profile.hips
        free = self.slid & skeleton.location_axes.any(axis=(1, 2))
        free &= ~skeleton.lineage[hips] & ~skeleton.lineage[:, hips]
        free[list(self.profile.roots)] = False
        nodes = np.flatnonzero(free)
        ends = np.concatenate([self.heads[:, limb], self.tails[:, limb]], axis=1)
        apart = np.linalg.norm(self.heads[:, nodes, None] - ends[:, None], axis=-1) / skeleton.size
        # Within a foot's length, and at a steady distance, except where the leg cannot quite reach.
        low, high = np.quantile(apart, [0.1, 0.9], axis=0)
        keeping = nodes[((high < _FOOT_LENGTH) & (high - low < 0.03)).any(axis=1)]
        nodes = nodes[skeleton.lineage[keeping][:, nodes].any(axis=0) & (high.min(axis=1) < _FOOT_LENGTH)]
        # One with a constraint of its own, such as Child Of, is the control only if there is no plainer one.
        nodes = nodes if skeleton.follows[nodes].all() else nodes[~skeleton.follows[nodes]]
        # A bone that only rides on its parent has keys too, if the animator keys everything.
        local = inverted(self.by_keys[:, skeleton.parents[nodes]]) @ self.by_keys[:, nodes]
        travel = np.ptp(local[..., :3, 3], axis=0).max(axis=-1)
        return int(nodes[travel.argmax()]) if len(nodes) else None

    def _hip_knee_ankle(self, chain: list[int]) -> tuple[int, int, int] | None:
        """Return the joints around the longest two segments in a row, passing over twist bones and empty ones."""
        joints = [
            node
            for node, below in itertools.zip_longest(chain, chain[1:])
            if below is None or np.linalg.norm(self.heads[0, node] - self.heads[0, below]) > 1e-3 * self.skeleton.size
        ]
        if len(joints) < 3:
            return None
        segments = np.diff(self.heads[:, joints], axis=1)
        segments /= np.maximum(np.linalg.norm(segments, axis=-1, keepdims=True), 1e-30)
        bends = (segments[:, 1:] * segments[:, :-1]).sum(axis=-1).min(axis=0) < np.cos(np.radians(4))
        joints = [joint for joint, bent in zip(joints, [True, *bends, True], strict=True) if bent]
        if len(joints) < 3:
            return None
        lengths = np.linalg.norm(np.diff(self.heads[0, joints], axis=0), axis=-1)
        first = int((lengths[1:] * lengths[:-1]).argmax())
        return joints[first], joints[first + 1], joints[first + 2]
