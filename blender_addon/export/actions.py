"""Actions as the clips of one .glb or .fbx file, with the skinned mesh."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Action, Object

from ...core.base.progress import Steps
from ...core.formats.game_rig import GameRig
from ..adapter.character import meshes_of
from ..adapter.reading import Source, sample_clips
from ..adapter.rig import frame_rate, read_skeleton, scene_of
from .presets import PRESETS
from .writing import Z_TO_Y_UP, FileTake, character_file, is_built_y_up, unique_names


def actions_file(rig: Object, actions: Sequence[Action], suffix: str) -> Steps[tuple[bytes, list[str]]]:
    """Return the file's content, and warnings. The clips are as Blender plays them, with every constraint."""
    preset, skeleton = PRESETS[""], read_skeleton(rig)
    parents = {node: int(skeleton.parents[node]) for node in range(1, len(skeleton))}
    game = GameRig(skeleton, parents, Z_TO_Y_UP if is_built_y_up(suffix, preset) else np.eye(4))
    (names, warnings), takes = unique_names(action.name for action in actions), dict[str, FileTake]()
    for name, action in zip(names, actions, strict=True):
        yield "Baking clips", len(takes), len(actions)
        world = sample_clips(rig, [Source(action)], skeleton=skeleton)[0].world
        world = world if len(world) > 1 else world[[0, 0]]  # Engines drop a clip that has no length.
        takes[name] = FileTake(game.pose(world), {})
    yield "Exporting the character", 0, 1
    content, said = character_file(
        suffix, rig, skeleton, game, takes, meshes_of(rig), preset, frame_rate(scene_of(rig))
    )
    return content, [*warnings, *said]
