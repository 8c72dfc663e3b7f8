"""Finding a rig's hips, root bones and facing from its shape and motion. Names are only hints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..clip import Clip
from ..errors import unknown_name
from ..maths.euler import unwrap, wrap
from ..maths.matrices import inverted
from ..maths.smoothing import quantile_of_sorted
from ..pose import LOCATION
from ..skeleton import OBJECT, Skeleton
from .sides import side_pairs

DIRECTIONS = {"-Y": (0.0, -1.0, 0.0), "+Y": (0.0, 1.0, 0.0), "+X": (1.0, 0.0, 0.0), "-X": (-1.0, 0.0, 0.0)}
_UP = np.array([0.0, 0.0, 1.0])
_ROOT_NAME = re.compile(r"root|master|traj|reference|motion|locator", re.IGNORECASE)
_HIPS_NAME = re.compile(r"hip|pelvis", re.IGNORECASE)
_GROUND_LEVEL = 0.15  # Of the body's size, above its lowest point.


@dataclass(frozen=True, eq=False)
class RigProfile:
    skeleton: Skeleton
    hips: int
    head: int
    roots: tuple[int, ...]  # ground-level bones that could carry travel, outermost first
    left: np.ndarray  # (3,) the character's left at rest, in the world
    root_offset: float = 0.0  # radians by which every clip turns the body from its root

    @property
    def forward(self) -> float:
        """The heading, in radians from +X, that the character faces when its root is at rest."""
        level = self.left if np.hypot(*self.left[:2]) > 0.5 else np.array([1.0, 0.0, 0.0])
        return float(np.arctan2(-level[0], level[1])) + self.root_offset

    @property
    def forward_name(self) -> str:
        facing = np.array([np.cos(self.forward), np.sin(self.forward), 0.0])
        return max(DIRECTIONS, key=lambda name: facing @ DIRECTIONS[name])

    def is_ground(self, node: int) -> bool:
        return node == OBJECT or node in self.roots

    def heading(self, world: np.ndarray, node: int) -> np.ndarray:
        """Return the (frames,) unwrapped heading of `node` from (frames, nodes, 4, 4) world matrices.

        It follows the node's sideways axis, which stays level when the body bows or rolls head over heels.
        """
        sideways = world[:, node, :2, :3] @ self._own_lefts[node]
        turned = self.root_offset if self.is_ground(node) else 0.0
        return unwrap(np.arctan2(-sideways[:, 0], sideways[:, 1])) + turned

    @cached_property
    def _own_lefts(self) -> np.ndarray:
        """(nodes, 3) the character's left in each node's frame at rest."""
        return inverted(self.skeleton.rest_world[:, :3, :3]) @ self.left


def find_profile(clips: Sequence[Clip], forward: str = "") -> RigProfile:
    """Return the profile of the clips' skeleton. `forward`, a key of `DIRECTIONS`, overrides the facing."""
    skeleton = clips[0].skeleton
    pairs = side_pairs(skeleton.names)
    sided = {node for pair in pairs for node in pair}
    central = [node for node in range(1, len(skeleton)) if node not in sided] or list(range(1, len(skeleton)))
    heights = np.max([_heights(clip) for clip in clips], axis=0)
    family = skeleton.lineage.sum(axis=0)

    def on_ground(node: int) -> bool:
        name = skeleton.names[node]
        if _HIPS_NAME.search(name):
            return False
        return heights[node] < _GROUND_LEVEL or bool(_ROOT_NAME.search(name) and _stays_level(clips, node))

    raised = [node for node in central if not on_ground(node)]
    # Rigs with controls hang the body on a helper bone; the hips are the bone below it that the animator moves.
    moved = np.any([clip.keyed[:, LOCATION] for clip in clips], axis=0)
    hips = max(raised or central, key=lambda node: family[node] * (1.5 if moved[node] else 1.0))
    roots = [
        node
        for node in central
        if on_ground(node)
        and (skeleton.lineage[hips, node] or (skeleton.parents[node] == OBJECT and _is_root_like(skeleton, node)))
    ]
    # A root beside the body comes first: it says less about the body's travel than one above it.
    roots.sort(key=lambda node: skeleton.lineage[hips, node])
    head = max((node for node in central if skeleton.lineage[node, hips]), key=lambda node: heights[node])

    if forward:
        return RigProfile(skeleton, hips, head, tuple(roots), np.cross(_UP, DIRECTIONS[direction_name(forward)]))
    left = _left_from_pairs(skeleton, pairs)
    if left is None:
        left = np.cross(_UP, _forward_from_shape(skeleton, clips, hips))
    profile = RigProfile(skeleton, hips, head, tuple(roots), left)
    return RigProfile(skeleton, hips, head, tuple(roots), left, _root_offset(profile, clips))


def direction_name(text: str) -> str:
    """Return the key of `DIRECTIONS` for `y`, `-Y`, `neg_y` and the like."""
    name = re.sub(r"^NEG(ATIVE)?_?", "-", text.strip().upper())
    name = name if name.startswith(("-", "+")) else "+" + name
    if name not in DIRECTIONS:
        raise unknown_name("forward direction", text, DIRECTIONS)
    return name


def _heights(clip: Clip) -> np.ndarray:
    """Return (nodes,) typical heights above the body's lowest point, in body sizes. The rest pose may lie down."""
    skeleton = clip.skeleton
    world = clip.world[:: max(1, len(clip) // 50)]
    heads = world[..., 2, 3]
    floor = np.minimum(heads, heads + world[..., 2, 1] * skeleton.lengths)[:, skeleton.body].min(axis=1, keepdims=True)
    return quantile_of_sorted(np.sort((heads - floor).T), 0.5) / skeleton.size


def _stays_level(clips: Sequence[Clip], node: int) -> bool:
    return all(np.ptp(clip.world[:, node, 2, :3], axis=0).max() < 1e-3 * _scale(clip, node) for clip in clips)


def _scale(clip: Clip, node: int) -> float:
    return float(np.linalg.norm(clip.world[0, node, :3, 0]))


def _is_root_like(skeleton: Skeleton, node: int) -> bool:
    return not skeleton.follows[node] and bool(_ROOT_NAME.search(skeleton.names[node]))


def _left_from_pairs(skeleton: Skeleton, pairs: Sequence[tuple[int, int]]) -> np.ndarray | None:
    """Use the pairs nearest the top of the hierarchy: they are fixed to the trunk, however the limbs lie at rest."""
    heads, tails = skeleton.rest_world[:, :3, 3], skeleton.tails(skeleton.rest_world)
    depth = skeleton.lineage.sum(axis=1)
    for points in (heads, tails):
        apart = [(depth[left], points[left] - points[right]) for left, right in pairs]
        apart = [(level, span) for level, span in apart if np.linalg.norm(span) > 0.02 * skeleton.size]
        if apart:
            top = min(level for level, _ in apart)
            total = np.sum([span for level, span in apart if level == top], axis=0)
            if np.linalg.norm(total) > 0.01 * skeleton.size:
                # In an object with a mirrored scale, the bones called left are on the right.
                return _squared_up(total, skeleton) * np.sign(np.linalg.det(skeleton.rest_world[OBJECT]))
    return None


def _squared_up(direction: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Return `direction` as a unit vector, on an axis of the armature if it is near one: actors are not symmetric."""
    axes = skeleton.rest_world[OBJECT, :3, :3]
    axes = axes / np.linalg.norm(axes, axis=0)
    unit = direction / np.linalg.norm(direction)
    along = unit @ axes
    best = np.abs(along).argmax()
    return axes[:, best] * np.sign(along[best]) if abs(along[best]) > np.cos(np.radians(10)) else unit


def _forward_from_shape(skeleton: Skeleton, clips: Sequence[Clip], hips: int) -> np.ndarray:
    """Without side names: where the feet point, or else where the clips go, or else Blender's usual -Y."""
    heads, tails = skeleton.rest_world[:, :3, 3], skeleton.tails(skeleton.rest_world)
    limbs = [node for node in skeleton.body if node != hips and skeleton.lineage[node, hips]]
    floor = min((tails[node, 2] for node in limbs), default=0.0)
    feet = [node for node in limbs if max(heads[node, 2], tails[node, 2]) < floor + 0.1 * skeleton.size]
    if len(feet) >= 2 and heads[hips, 2] > floor + 0.2 * skeleton.size:
        pointing = (tails - heads)[feet].sum(axis=0) * [1, 1, 0]
        if np.linalg.norm(pointing) > 0.05 * skeleton.size:
            return _squared_up(pointing, skeleton)
    travel = []
    for clip in clips:
        world = clip.world
        to_rest = skeleton.rest_world[hips, :3, :3] @ inverted(world[:-1, hips, :3, :3])
        travel.append((to_rest @ np.diff(world[:, hips, :3, 3], axis=0)[..., None]).sum(axis=0)[:, 0] * [1, 1, 0])
    agreed = np.sum(travel, axis=0)
    if np.linalg.norm(agreed) > max(0.8 * np.linalg.norm(travel, axis=1).sum(), 0.1 * skeleton.size):
        return _squared_up(agreed, skeleton)
    return np.array(DIRECTIONS["-Y"])


def _root_offset(profile: RigProfile, clips: Sequence[Clip]) -> float:
    """Return the quarter turns by which hips and head face away from the root in every clip, as after some imports."""
    if not profile.roots:
        return 0.0
    offsets = np.array(
        [
            np.angle(np.exp(1j * (profile.heading(c.world, node) - profile.heading(c.world, profile.roots[-1]))).sum())
            for c in clips
            for node in (profile.hips, profile.head)
        ]
    )
    turn = np.round(offsets[0] / (np.pi / 2)) * np.pi / 2
    root_moves = any(np.ptp(clip.world[:, profile.roots[-1]], axis=0).max() > 1e-4 for clip in clips)
    return float(turn) if root_moves and np.abs(wrap(offsets - turn)).max() < np.radians(25) else 0.0
