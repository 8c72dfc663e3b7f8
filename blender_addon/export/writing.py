"""A plain copy of a character in a scene of its own, written by Blender's exporters.

The copy has no constraints, no object scale and no action, so the exporters have nothing to get wrong and never touch
the user's objects. The clips are then added to what they wrote.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import logging
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import addon_utils
import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.anim.clip import Channel
from ...core.anim.pose import Pose
from ...core.anim.shape_keys import shape_channel
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.base.errors import BlendSpaceError
from ...core.formats.fbx import self_contained
from ...core.formats.fbx_takes import with_takes
from ...core.formats.game_rig import GameRig
from ...core.formats.glb import with_animations
from ...core.formats.images import without_image_text
from ...core.maths import quat
from ..adapter.scratch import Additions, scratch_scene
from ..adapter.textures import image_files, images_of, missing_images
from ..loading.timing import set_rate
from .meshes import shape_keys_of, skinned_copies
from .presets import EnginePreset

SUFFIXES = (".glb", ".fbx")
_LONGEST = 63  # Bytes in the name of an NLA clip.
Z_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def is_built_y_up(suffix: str, preset: EnginePreset) -> bool:
    """The FBX exporter leaves its change of axes on the armature's node. Bones built Y up cancel it."""
    return suffix == ".fbx" and preset.y_up


def unique_names(wanted: Iterable[str], unfit: str = "$^") -> tuple[list[str], list[str]]:
    """Return names that fit in a file and differ by more than letter case, and a warning for each that changed.

    What matches `unfit` becomes an underscore.
    """
    unique: dict[str, str] = {}
    warnings = []
    for name in wanted:
        plain = re.sub(unfit, "_", name or "Clip")
        for number in itertools.count(1):
            ending = f"_{number}" * (number > 1)
            fitted = plain.encode()[: _LONGEST - len(ending)].decode(errors="ignore") + ending
            if fitted.casefold() not in unique:
                break
        unique[fitted.casefold()] = fitted
        if fitted != plain:
            warnings.append(f'The name "{name}" is too long or used twice, so that clip is called "{fitted}".')
    return list(unique.values()), warnings


class FileTake(NamedTuple):
    pose: Pose  # (frames, nodes)
    shapes: Mapping[Channel, np.ndarray]  # (frames,) values of the rig's own meshes' shape keys


def character_file(
    suffix: str,
    rig: Object,
    source: Skeleton,
    game: GameRig,
    takes: Mapping[str, FileTake],
    sources: list[Object],
    preset: EnginePreset,
    fps: float,
) -> tuple[bytes, list[str]]:
    """Return a file of `game` with the `takes` and the meshes `sources` of `rig`, and warnings."""
    additions = Additions()
    try:
        with tempfile.TemporaryDirectory() as folder, scratch_scene() as scene:
            set_rate(scene, fps)
            scene.unit_settings.scale_length = 1 / preset.units_per_metre
            scene.frame_start, scene.frame_current, scene.frame_end = 0, 0, 1
            armature = _armature(game, scene)
            armature.rotation_mode = "QUATERNION"
            armature.rotation_quaternion = quat.about([1, 0, 0], math.pi / 2 * is_built_y_up(suffix, preset)).tolist()
            to_file = game.rest_to_file @ source.rest_world[OBJECT]
            meshes, warnings = skinned_copies(rig, source, sources, scene, armature, to_file) if sources else ({}, [])
            shapes = {obj: found for obj, own in meshes.items() if (found := _shapes(own, takes))}
            wanted = {armature: preset.armature or rig.name, **{obj: own.name for obj, own in meshes.items()}}
            path = Path(folder, f"character{suffix}")
            with _named(wanted, game.skeleton.names):
                _export(path, preset, bool(takes))
                by_name = {obj.name: found for obj, found in shapes.items()}
                nodes = [armature.name, *game.skeleton.names[1:]]
            images, content = images_of(meshes), path.read_bytes()
            poses = {name: take.pose for name, take in takes.items()}
            if suffix == ".fbx":
                content = self_contained(content, image_files(images, Path(folder)))
                content = with_takes(content, nodes, poses, by_name, fps)
            else:
                content = with_animations(without_image_text(content), nodes, poses, by_name, fps)
            return content, [*missing_images(images), *warnings]
    finally:
        additions.remove()


def _shapes(mesh: Object, takes: Mapping[str, FileTake]) -> dict[str, dict[str, np.ndarray]]:
    """Return the values of the shape keys of one of the rig's meshes, by shape key and by take."""
    keys, found = shape_keys_of(mesh), {}
    for block in keys.key_blocks if keys else ():
        channel = shape_channel(keys.name, block.name)
        if any(channel in take.shapes for take in takes.values()):
            found[block.name] = {
                name: take.shapes.get(channel, np.zeros(len(take.pose))) for name, take in takes.items()
            }
    return found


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


def _export(path: Path, preset: EnginePreset, has_takes: bool) -> None:
    is_fbx = path.suffix == ".fbx"
    module = "io_scene_fbx" if is_fbx else "io_scene_gltf2"
    if not addon_utils.check(module)[1]:
        addon_utils.enable(module)
    quiet = logging.root.manager.disable
    logging.disable(logging.INFO)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            done = _fbx(path, preset, has_takes) if is_fbx else _glb(path)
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


def _fbx(path: Path, preset: EnginePreset, has_takes: bool) -> set[Any]:
    return bpy.ops.export_scene.fbx(
        filepath=str(path),
        object_types={"ARMATURE", "MESH"},
        apply_scale_options="FBX_SCALE_ALL",  # The unit goes in the header, and no node is scaled.
        axis_forward="-Z" if preset.y_up else "Y",
        axis_up="Y" if preset.y_up else "Z",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        bake_anim=has_takes,  # One at rest, of the whole scene, for ours to be copied from.
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0.0,
        path_mode="STRIP",  # Its own embedding loses images that are painted, linked, or share a file name.
    )


def _glb(path: Path) -> set[Any]:
    return bpy.ops.export_scene.gltf(
        filepath=str(path), export_format="GLB", use_active_scene=True, export_animations=False
    )
