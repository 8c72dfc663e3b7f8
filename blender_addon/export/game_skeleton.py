"""Which bones a game gets, which of them carries the travel, and where they stand at rest.

An engine plays the root bone at its rest, and moves the actor by that bone's changes. So whatever else a clip does to
its root, such as holding it higher or turned, would be lost.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.skeleton import OBJECT
from ...core.formats.game_rig import clean_hierarchy, rigid
from ...core.maths import ground
from ...core.maths.ground import UP, YAW
from ...core.space.space import BlendSpace
from ..adapter.character import carrier_of

_AT_REST = 0.02  # Body sizes, or radians: how far a root bone may be from its rest, on average over a clip.
_QUARTER = np.pi / 2  # A rest pose that faces another way is off by whole ones. The rest of a turn is a stance.
_ASIDE = 1e-3  # Body sizes. Blender's importers pin a bone that is just at its parent's tail, and the hips must bob.


def game_bones(rig: Object, built: BlendSpace, every: bool, gets_root: bool) -> dict[int, int]:
    """Return the parent of each bone that the game gets: those that deform, hold something, or carry the travel."""
    skeleton = built.skeleton
    holding = {carrier_of(obj, rig) for obj in bpy.data.objects if obj.type != "ARMATURE"}
    kept = skeleton.deforms | np.isin(skeleton.names, [*holding]) | every | (not skeleton.deforms.any())
    kept[built.anchor] |= built.anchor in built.profile.roots or not gets_root
    kept[OBJECT] = False
    return clean_hierarchy(skeleton, kept, built.anchor if built.anchor in built.profile.roots else OBJECT)


def rest_move(built: BlendSpace) -> np.ndarray:
    """Return the (4, 4) move that stands the rest pose as the clips do: on their root, or over the point that turns."""
    moves, home = _root_moves(built), built.clip_set.home
    for option in (np.eye(4), rigid(moves[0])):
        if root_only_travels(built, option):
            return option
    turn = np.angle((moves[:, 0, 0] + moves[:, 1, 1] + 1j * (moves[:, 1, 0] - moves[:, 0, 1])).sum())
    quarters = 0 if built.profile.rest_faces_forward else round(turn / _QUARTER)
    anchor = np.append(built.skeleton.rest_world[built.anchor, :3, 3], 0.0)
    move = ground.between(
        anchor, np.array([*(home if _travels(built) else anchor)[:2], anchor[UP], quarters * _QUARTER])
    )
    move[:2, 3] += _ASIDE * built.profile.size * np.array([np.cos(home[YAW]), np.sin(home[YAW])])
    return move


def placement_in_pose(built: BlendSpace, start: np.ndarray) -> np.ndarray:
    """Return the (4,) placement at which the body of a clip with that `start` stands while its root is at home.

    Clips that travel keep their height, and turn about the root. Where none does, feet stay where they were keyed.
    """
    return np.where((np.arange(4) != UP) & _travels(built), built.clip_set.home, start)


def root_only_travels(built: BlendSpace, rest_moved: np.ndarray) -> bool:
    """Return whether a root bone carries the travel and nothing else, once the rest pose has had that (4, 4) move."""
    is_root = built.anchor in built.profile.roots
    return is_root and all(_is_slight(built, own) for own in np.linalg.inv(rest_moved) @ _root_moves(built))


def new_root_name(built: BlendSpace, bones: Collection[int]) -> str:
    taken = {built.skeleton.names[node].lower() for node in bones}
    options = itertools.chain(["root", "root_motion"], (f"root_motion_{number}" for number in itertools.count(2)))
    return next(name for name in options if name not in taken)


def to_origin(built: BlendSpace, turn: float) -> np.ndarray:
    """Return the (4, 4) move that takes the character to the origin, wherever it stands in the scene."""
    home, level = built.clip_set.home, 0.0
    if built.clip_set.feet:
        level = np.median([clip.start[UP] + clip.toes[..., 2].min() for clip in built.clips])
    floor = built.profile.floor_under(float(level))
    return ground.between(home, np.array([0.0, 0.0, home[UP] - floor, home[YAW] + turn]))


def _travels(built: BlendSpace) -> bool:
    return not all(clip.travel.stands for clip in built.clips)


def _root_moves(built: BlendSpace) -> np.ndarray:
    """Return the (clips, 4, 4) moves from the root's rest to its mean in each clip, travel aside."""
    usual = np.array([built.skeleton.world(clip.pose, [built.anchor])[:, 0].mean(axis=0) for clip in built.clips])
    usual[:, 2, 3] += [clip.start[UP] - built.clip_set.home[UP] for clip in built.clips]
    return usual @ np.linalg.inv(built.skeleton.rest_world[built.anchor])


def _is_slight(built: BlendSpace, move: np.ndarray) -> bool:
    change = move - np.eye(4)
    shift = np.linalg.norm(change @ built.skeleton.rest_world[built.anchor, :, 3]) / built.profile.size
    return bool(max(shift, np.abs(change[:3, :3]).max()) < _AT_REST)
