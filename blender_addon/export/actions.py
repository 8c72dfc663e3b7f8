"""Actions as the clips of one .glb or .fbx file, with the skinned mesh."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Action, Object

from ...core.anim.pose import Pose
from ...core.base.progress import Steps
from ...core.formats.game_rig import GameRig
from ..adapter.reading import Source, sample_clips
from ..adapter.rig import read_skeleton
from .clips import unique_names
from .presets import PRESETS
from .writing import Z_TO_Y_UP, character_file, is_built_y_up


def actions_file(rig: Object, actions: Sequence[Action], suffix: str) -> Steps[tuple[bytes, list[str]]]:
    """Return the file's content, and warnings. The clips are as Blender plays them, with every constraint."""
    preset, skeleton = PRESETS[""], read_skeleton(rig)
    game = GameRig(skeleton, Z_TO_Y_UP if is_built_y_up(suffix, preset) else np.eye(4))
    (names, warnings), poses = unique_names(action.name for action in actions), dict[str, Pose]()
    for name, action in zip(names, actions, strict=True):
        yield "Baking clips", len(poses), len(actions)
        world = sample_clips(rig, [Source(action)], skeleton=skeleton)[0].world
        world = world if len(world) > 1 else world[[0, 0]]  # Engines drop a clip that has no length.
        poses[name] = game.pose(world, np.eye(4)[None])
    yield "Exporting the character", 0, 1
    content, said = character_file(suffix, rig, skeleton, game, skeleton.names[1], poses, preset)
    return content, [*warnings, *said]
