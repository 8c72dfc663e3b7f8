"""A target's driven bones as a simple skeleton of their own, on which a clip is posed and its feet are planted.

Each limb hangs from the trunk in one piece, whatever the rig does. The bones' axes are the world's, in metres.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..analysis.profile import Foot
from ..anim.pose import Pose
from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat
from ..maths.euler import unwrap
from . import part_names
from .body import BodyParts
from .bone_pairs import Drive, bone_above, split_part
from .legs import LEG
from .reference_pose import Stance
from .world_turns import unit

_NEXT = {"upper_arm": "forearm", "forearm": "hand", "thigh": "shin", "shin": "foot"}
_ON_THE_BONE = 0.05  # Of a bone's length, from its axis.


class _Twist(NamedTuple):
    """A twist bone takes a `share` of how far the row `after` is rolled from the row `before`, about `axis`."""

    row: int
    limb: int
    before: int
    after: int
    axis: np.ndarray
    share: float


class SimpleRig:
    def __init__(self, stance: Stance, drives: Mapping[int, Drive], idle: Iterable[int]) -> None:
        """It has the legs and the `idle` bones too, though nothing drives them."""
        self.body = body = stance.body
        twists = _twist_bones(body, drives)
        legs = [node for leg in body.legs for part in LEG for node in body.parts.get(part + leg, ())]
        parents = _parents(body, [*body.parts["hips"], *drives, *legs, *idle, *twists])
        if "root" in body.parts:
            parents[body.parts["root"][0]] = OBJECT
        self.nodes = [OBJECT, *parents]  # the body's, by row
        self.rows = rows = {node: row for row, node in enumerate(self.nodes)}
        self.rest = body.layout.rest[self.nodes] * (np.array(self.nodes) != OBJECT)[:, None]
        matrices = np.tile(np.eye(4), (len(parents), 1, 1))
        matrices[:, :3, 3] = self.rest[1:]
        names = [body.skeleton.names[node] for node in parents]
        self.skeleton = Skeleton.from_rest(
            names, [rows[n] - 1 for n in parents.values()], matrices, np.ones(len(names))
        )
        self.feet = {leg: self._foot(stance, leg) for leg in body.legs}
        # Row 1 carries the body.
        self.profile = replace(body.profile, skeleton=self.skeleton, hips=1, roots=(), feet=tuple(self.feet.values()))
        self._twists = [self._twist(node, *found) for node, found in twists.items()]

    def row(self, part: str) -> int | None:
        return self.rows.get(self.body.bone(part))  # type: ignore[arg-type]

    def pose(self, turns: np.ndarray) -> Pose:
        """Return the pose in which the bones have their (frames, rows, 4) turns from rest, in the world."""
        pose = Pose.identity(*turns.shape[:2])
        pose.rotation[:, 1:] = quat.mul(quat.inverse(turns.take(self.skeleton.parents[1:], axis=1)), turns[:, 1:])
        return pose

    def turns(self, pose: Pose) -> np.ndarray:
        """The inverse of `pose`, in which twist bones also take their shares."""
        turns = list(pose.rotation.swapaxes(0, 1))
        for row, parent in enumerate(self.skeleton.parents.tolist()):
            if parent > OBJECT:
                turns[row] = quat.mul(turns[parent], turns[row])
        for twist in self._twists:
            between = quat.unroll(quat.mul(quat.inverse(turns[twist.before]), turns[twist.after]))
            angles = unwrap(2 * np.arctan2(between[:, 1:] @ twist.axis, between[:, 0]))
            angles -= 2 * np.pi * np.round(np.median(angles) / (2 * np.pi))
            turns[twist.row] = quat.mul(turns[twist.limb], quat.about(twist.axis, twist.share * angles))
        return np.stack(turns, axis=1)

    def _foot(self, stance: Stance, leg: str) -> Foot:
        thigh, shin, ankle = (self.row(part + leg) for part in LEG[:3])
        assert thigh
        holder, sole = ankle or shin or thigh, stance.soles[leg]
        foot = Foot(sole.foot.name, holder, sole.ball - self.rest[holder])
        if not (shin and self.skeleton.lineage[shin, thigh] and self.skeleton.lineage[holder, shin]):
            return foot
        return replace(foot, joints=(thigh, shin, holder), hinge=stance.hinge(leg), ankle=None if ankle else foot.point)

    def _twist(self, node: int, limb: int, following: int, along: float) -> _Twist:
        row, own, after = self.rows[node], self.rows[limb], self.rows[following]
        axis = unit(self.rest[after] - self.rest[own])
        if split_part(self.body.part_of(limb))[0] in ("forearm", "shin"):
            return _Twist(row, own, own, after, axis, along)
        # At a shoulder or a hip, the skin keeps some of the trunk's roll.
        return _Twist(row, own, int(self.skeleton.parents[own]), own, axis, (along - 1) / 2)


def _twist_bones(body: BodyParts, drives: Mapping[int, Drive]) -> dict[int, tuple[int, int, float]]:
    """Return, for each bone that shares out a limb's roll, that limb's bone, the next, and how far along it lies."""
    skeleton, rest, named = body.skeleton, body.layout.rest, body.layout.named(part_names.TWIST)
    found = {}
    for part, (limb, *_) in body.parts.items():
        kind, ending = split_part(part)
        following = body.bone(_NEXT.get(kind, "") + ending)
        if following not in drives or limb not in drives:
            continue
        assert following
        way = rest[following] - rest[limb]
        for node in np.flatnonzero(skeleton.lineage[:, limb] & ~skeleton.lineage[:, following]).tolist():
            along = float((rest[node] - rest[limb]) @ way / (way @ way + 1e-30))
            on_axis = np.linalg.norm(rest[node] - rest[limb] - along * way) < _ON_THE_BONE * np.linalg.norm(way)
            in_chain, is_lower = skeleton.lineage[following, node], kind in ("forearm", "shin")
            shares = (named[node] or (in_chain and along > 0.1)) if is_lower else named[node] and not in_chain
            if shares and on_axis and node not in drives and not body.part_of(node):
                found[node] = limb, following, float(np.clip(along if along > 0.1 or not is_lower else 0.5, 0, 1))
    return found


def _parents(body: BodyParts, nodes: list[int]) -> dict[int, int]:
    """Return the parent of each of `nodes` among the others, parents first. The first one carries all the rest."""
    skeleton, wanted = body.skeleton, set(nodes) - set(body.parts.get("root", ()))
    parents: dict[int, int] = {}

    def place(node: int) -> None:
        if node in parents:
            return
        above = [one for one in skeleton.ancestors(node) if one in wanted]
        if above:
            place(above[-1])
        part = body.part_of(node)
        chain = body.parts.get(part, (node,))
        by_part = chain[chain.index(node) - 1] if node != chain[0] else bone_above(body, part)
        # A foot, a hand or an arm may hang from the trunk or the root, where its IK control was.
        is_loose = (
            split_part(part)[0] in ("foot", "toe", "hand", "shoulder", "upper_arm")
            and by_part in parents
            and by_part not in above
        )
        if above and not is_loose:
            parents[node] = above[-1]
        else:
            parents[node] = by_part if by_part in parents else next(iter(parents), OBJECT)

    order = [node for chain in body.parts.values() for node in chain if node in wanted]
    for node in (*body.parts["hips"], *order, *sorted(wanted)):
        place(node)
    return parents
