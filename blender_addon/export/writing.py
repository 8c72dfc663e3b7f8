"""A plain copy of a character in a scene of its own, written by Blender's exporters.

The copy has no constraints, no object scale and no action but the clips, so the exporters have nothing to get wrong
and never touch the user's objects.
"""

from __future__ import annotations

import contextlib
import io
import logging
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import addon_utils
import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.anim.pose import Pose
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.base.errors import BlendSpaceError
from ...core.formats.fbx import self_contained
from ...core.formats.game_rig import GameRig
from ...core.formats.glb import with_times_scaled
from ...core.formats.images import without_image_text
from ..adapter import slots
from ..adapter.rig import scene_of
from ..adapter.scratch import Additions, scratch_scene
from ..adapter.textures import image_files, images_of, missing_images
from ..adapter.writing import write_action
from .meshes import skinned_copies
from .presets import EnginePreset

SUFFIXES = (".glb", ".fbx")
Z_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def is_built_y_up(suffix: str, preset: EnginePreset) -> bool:
    """The FBX exporter leaves its change of axes on the armature's node. Bones built Y up cancel it."""
    return suffix == ".fbx" and preset.y_up


def character_file(
    suffix: str,
    rig: Object,
    source: Skeleton,
    game: GameRig,
    root: str,
    clips: Mapping[str, Pose],
    preset: EnginePreset,
) -> tuple[bytes, list[str]]:
    """Return a file of `game` with the meshes of `rig` and the (frames, nodes) `clips`, and warnings."""
    render, additions = scene_of(rig).render, Additions()
    try:
        with tempfile.TemporaryDirectory() as folder, scratch_scene() as scene:
            scene.render.fps, scene.render.fps_base = render.fps, render.fps_base
            scene.unit_settings.scale_length = 1 / preset.units_per_metre
            scene.frame_start = scene.frame_current = 0
            armature = _armature(game, scene)
            armature.rotation_euler[0] = math.pi / 2 * is_built_y_up(suffix, preset)
            to_file = game.to_file @ source.rest_world[OBJECT]
            meshes, warnings = skinned_copies(rig, source, scene, armature, to_file, root)
            _stack(armature, game.skeleton, clips)
            wanted = {armature: preset.armature or rig.name, **meshes}
            path = Path(folder, f"character{suffix}")
            with _named(wanted, game.skeleton.names):
                _export(path, preset)
            images, content = images_of(meshes), path.read_bytes()
            if suffix == ".fbx":
                content = self_contained(content, image_files(images, Path(folder)))
            else:
                content = without_image_text(content)
            return content, [*missing_images(images), *warnings]
    finally:
        additions.remove()


def _armature(game: GameRig, scene: Scene) -> Any:
    data, skeleton = bpy.data.armatures.new("Skeleton"), game.skeleton
    armature = bpy.data.objects.new(".Exporting", data)
    scene.collection.objects.link(armature)
    scene.view_layers[0].objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        bones: list[Any] = [None]
        for node, rest in enumerate(game.rests, 1):
            bone = data.edit_bones.new(skeleton.names[node])
            bone.tail = (0.0, skeleton.lengths[node], 0.0)
            bone.matrix, bone.parent = Matrix(rest.tolist()), bones[skeleton.parents[node]]
            bones.append(bone)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def _stack(armature: Any, skeleton: Skeleton, clips: Mapping[str, Pose]) -> None:
    """Give each clip an NLA track. Both exporters can take those, and then leave the file's other actions out."""
    keyed = np.ones((len(skeleton), 3), bool)
    keyed[OBJECT] = False
    animation = armature.animation_data_create()
    for name, pose in clips.items():
        action = write_action(".Exporting", armature, skeleton, pose, keyed)
        track = animation.nla_tracks.new()
        strip = track.strips.new(name, 0, action)
        track.name = strip.name = name
        # Outside its strip, a clip leaves the rig at rest, and the exporters take the bind pose from there.
        strip.extrapolation = "NOTHING"
        if slots.SLOTTED:
            strip.action_slot = action.slots[0]
    bpy.context.scene.frame_set(-1)  # type: ignore[union-attr]


@contextlib.contextmanager
def _named(wanted: Mapping[Object, str], bones: Iterable[str]) -> Iterator[None]:
    """Give our objects these names for a while. Names are unique in a file, so their holders have to lend them."""
    taken = set(bones)
    lent: list[tuple[Object, str]] = []
    try:
        for obj, name in wanted.items():
            while name in taken:  # Engines find bones by name among all nodes.
                name = f"{name[:14] if len(name.encode()) > 56 else name}_{obj.type.lower()[:4]}"
            taken.add(name)
            if holder := bpy.data.objects.get((name, None)):
                lent.append((holder, name))
                holder.name = ".Lent"
            obj.name = name
        yield
    finally:
        for obj in wanted:
            obj.name = ".Exporting"
        for holder, name in lent:
            holder.name = name


def _export(path: Path, preset: EnginePreset) -> None:
    is_fbx = path.suffix == ".fbx"
    module = "io_scene_fbx" if is_fbx else "io_scene_gltf2"
    if not addon_utils.check(module)[1]:
        addon_utils.enable(module)
    quiet = logging.root.manager.disable
    logging.disable(logging.INFO)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            done = _fbx(path, preset) if is_fbx else _glb(path)
    except (RuntimeError, AttributeError) as error:
        cause = str(error).strip().splitlines()
        raise BlendSpaceError(
            f"Blender's {path.suffix} exporter failed: {next((c for c in cause[::-1] if 'Error' in c), error)}. "
            "Check that it is enabled, and that it can export this character from File > Export."
        ) from error
    finally:
        logging.disable(quiet)
    if "FINISHED" not in done or not path.is_file() or not path.stat().st_size:
        raise BlendSpaceError(f"Blender's {path.suffix} exporter wrote nothing. See the system console for its reason.")


def _fbx(path: Path, preset: EnginePreset) -> set[Any]:
    return bpy.ops.export_scene.fbx(
        filepath=str(path),
        object_types={"ARMATURE", "MESH"},
        apply_scale_options="FBX_SCALE_ALL",  # The unit goes in the header, and no node is scaled.
        axis_forward="-Z" if preset.y_up else "Y",
        axis_up="Y" if preset.y_up else "Z",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=True,
        bake_anim_simplify_factor=0.0,
        path_mode="STRIP",  # Its own embedding loses images that are painted, linked, or share a file name.
    )


def _glb(path: Path) -> set[Any]:
    # The exporter multiplies by the frame rate's base where it should divide, so it is given none.
    render = bpy.context.scene.render  # type: ignore[union-attr]
    base, render.fps_base = render.fps_base, 1.0
    done = bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_animation_mode="NLA_TRACKS",
        export_anim_slide_to_zero=True,
        export_morph_animation=False,
    )
    if "FINISHED" in done and base != 1:
        path.write_bytes(with_times_scaled(path.read_bytes(), base))
    return done
