"""What finding a body's parts goes by: where its joints lie, and which of its bones are flesh."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..analysis.finding.contact_points import Points
from ..analysis.profile import RigProfile
from ..anim.clip import Clip
from ..maths import ground
from . import part_names
from .same_skeleton import bare_names
from .world_turns import angle_between

_SAMPLES = 40  # Frames of each clip.
_NO_BONE = 0.008  # Body sizes. A shorter one only adds a pivot.
_IN_LINE = np.radians(10)
_CENTRAL = 0.025  # Body sizes to the side of the spine.


class BoneLayout:
    def __init__(self, profile: RigProfile, clips: Sequence[Clip]) -> None:
        self.profile, self.clips = profile, clips
        self.skeleton = skeleton = profile.skeleton
        self.rest = skeleton.rest_world[:, :3, 3]
        self._points, self._names = Points(skeleton), bare_names(skeleton.names)
        self.skinned = self._points.skinned  # (nodes,)
        # (nodes,) whether each, or a bone below it, moves the skin. Without a skin, any may.
        self.bears_skin = skeleton.lineage[self.skinned].any(axis=0) | (not self.skinned.any())
        helps = self.named(part_names.HELPER) & ~(self.bears_skin & self.skinned.any())
        foreign = (helps | self.named(part_names.PROP)) & ~skeleton.lineage[profile.hips]
        # Some rigs call every joint a control.
        foreign &= 2 * foreign.sum() < len(skeleton) or self.named(part_names.PROP)
        self.is_flesh = ~skeleton.lineage[:, foreign].any(axis=1) & np.isin(np.arange(len(skeleton)), skeleton.body)
        self.is_flesh |= skeleton.lineage[self.is_flesh].any(axis=0)
        # Some converters give each bone copies of itself, as children on its own joint.
        above = np.maximum(skeleton.parents, 0)
        stems = np.array([re.sub(r"\.\d{3}$", "", name) for name in skeleton.names])
        self.is_copy = (stems == stems[above]) & (
            np.linalg.norm(self.rest - self.rest[above], axis=1) < 1e-4 * skeleton.size
        )
        self.is_flesh &= skeleton.lineage[~self.is_copy].any(axis=0)
        # What the legs hang from, well over the feet, is a pelvis whatever it is called.
        tops, feet = (
            [self.rest[node, 2] for node in nodes]
            for nodes in ([f.leg[0] for f in profile.feet], [f.node for f in profile.feet])
        )
        raised = (np.mean(tops) + np.mean(feet)) / 2 if tops and np.mean(tops) > np.mean(feet) else np.inf
        legs_from = {int(skeleton.parents[foot.leg[0]]) for foot in profile.feet}
        self.roots = [root for root in profile.roots if not (root in legs_from and self.rest[root, 2] > raised)]
        self.is_flesh[[0, *self.roots]] = False
        # (nodes, 3) forward, left and up from the hips. Clips show that better than a rest pose that may be anything.
        world = sampled(self.gaits) if clips and not profile.rest_faces_forward else skeleton.rest_world[None]
        hips = np.column_stack([world[:, profile.hips, :3, 3], profile.heading(world, profile.hips)])
        self.places = ground.seen_from(hips[:, None], world[..., :3, 3]).mean(axis=0)
        self.is_central = np.abs(self.places[:, 1]) < _CENTRAL * skeleton.size

    @property
    def gaits(self) -> list[Clip]:
        """The clips that the profile was found from."""
        return [clip for clip in self.clips if clip.name in self.profile.evidence] or list(self.clips)

    def named(self, pattern: re.Pattern[str]) -> np.ndarray:
        """Return (nodes,) whether each one's name, without its namespace, holds `pattern`."""
        return np.array([bool(pattern.search(name)) for name in self._names])

    def fork(self, nodes: Iterable[int]) -> int:
        """Return the lowest node that all of `nodes` are, or hang from."""
        return int(np.flatnonzero(self.skeleton.lineage[list(nodes)].all(axis=0))[-1])

    def path(self, top: int, *ends: int) -> list[int]:
        """Return the nodes down to the `ends` that are not `top` or above it."""
        return np.flatnonzero(self.skeleton.lineage[list(ends)].any(axis=0) & ~self.skeleton.lineage[top]).tolist()

    def under(self, nodes: Iterable[int]) -> np.ndarray:
        """Return (nodes,) whether each is one of `nodes`, or hangs from one."""
        return np.asarray(self.skeleton.lineage[:, list(nodes)].any(axis=1))

    def leaves(self, among: np.ndarray) -> list[int]:
        """Return the nodes of a (nodes,) mask that have none of it below them."""
        return np.flatnonzero(among & (self.skeleton.lineage[among].sum(axis=0) == 1)).tolist()

    def lengths(self, chain: Sequence[int]) -> np.ndarray:
        """Return the (bones - 1,) metres from each joint of `chain` to the next."""
        return np.linalg.norm(np.diff(self.rest[list(chain)], axis=0), axis=1)

    def joints(self, chain: Sequence[int]) -> list[int]:
        """Return a limb's `chain` without twist bones, mere pivots, and marks at its end."""
        twists, ends = self.named(part_names.TWIST), self.named(part_names.END) & ~self.skinned
        # In Auto-Rig Pro a twist bone starts each limb, and the bone that stretches is only its second half.
        stretches = self.named(part_names.STRETCH)
        for first, second in [(a, b) for a, b in itertools.pairwise(chain) if twists[a] and stretches[b]][:1]:
            twists[[first, second]] = False, True
        joints = [node for node in chain if not twists[node] and not ends[node]] or list(chain)
        lengths = [*self.lengths(joints), np.inf]
        return [node for node, length in zip(joints, lengths, strict=True) if length > _NO_BONE * self.skeleton.size]

    def is_second_half(self, before: int, node: int, after: int) -> bool:
        """Return whether `node` only carries on the bone `before` it, as "upper_arm.L.001" does."""
        stems = {re.sub(r"[\W\d_]", "", self.skeleton.names[one]) for one in (before, node)}
        return len(stems) == 1 and angle_between(*np.diff(self.rest[[before, node, after]], axis=0)) < _IN_LINE

    def end(self, node: int) -> np.ndarray | None:
        """Return the (3,) place at rest that is farthest out on a bone and on those below it, if anything shows it."""
        points = self._points
        # An exporter's mark at a bone's tail may lie far outside the skin.
        shown = self.is_flesh | (self.skeleton.marks_a_tail & ~self.skinned[self.skeleton.lineage[:, node]].any())
        own = self.skeleton.lineage[points.nodes, node] & shown[points.nodes]
        reach = np.linalg.norm(points.at_rest - self.rest[node], axis=1) * own
        return points.at_rest[reach.argmax()] if reach.max() > 0.01 * self.skeleton.size else None

    def stump_end(self, node: int) -> np.ndarray | None:
        """As `end`, for a leg with no foot bone. It stands on its sole, though a shoe's toe is farther out."""
        skin = self.skin(node) - self.rest[node]
        if not self.profile.rest_faces_forward or (depth := skin[:, 2].min(initial=0.0)) == 0:
            return self.end(node)
        sole = skin[skin[:, 2] < 0.75 * depth, :2]
        middle, play = (sole.min(axis=0) + sole.max(axis=0)) / 2, np.ptp(sole, axis=0) / 4
        return self.rest[node] + [*np.clip(0.0, middle - play, middle + play), depth]

    def skin(self, node: int, alone: bool = False) -> np.ndarray:
        """Return the (vertices, 3) places at rest of the skin on a bone and, unless `alone`, on those below it."""
        skin = self.skeleton.skin
        own = skin.nodes == node if alone else self.skeleton.lineage[skin.nodes, node]
        bones = self.skeleton.rest_world[skin.nodes[own], :3]
        return np.einsum("vij,vj->vi", bones[..., :3], skin.points[own]) + bones[..., 3]


def sampled(clips: Sequence[Clip]) -> np.ndarray:
    """Return the (frames, nodes, 4, 4) world matrices of some frames of each clip. The first may be a bind pose."""
    rows = (np.unique(np.linspace(min(1, len(clip) - 1), len(clip) - 1, _SAMPLES).astype(int)) for clip in clips)
    return np.concatenate([clip.world[own] for clip, own in zip(clips, rows, strict=True)])
