"""One file at a time through Blender's own importers, with their differences evened out."""

from __future__ import annotations

import io
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...core.anim.skeleton import Skeleton
from ...core.base.errors import BlendSpaceError, damaged
from ...core.base.folders import kind_of
from ...core.retarget.same_skeleton import bare_names
from ..adapter import curves, shape_keys, slots
from ..adapter.rig import frame_rate, rotation_property, scene_of
from ..adapter.scratch import Additions, bone_channels
from . import validation
from .blend_files import relinked_copy, unreadable_blend
from .bvh_files import import_bvh
from .fbx_files import apply_bind_scales, bind_scales
from .gltf_files import has_false_rest, mend_lengths, prepared
from .naming import clean_take
from .parents import above, key_on_rig
from .timing import rate_of_frame_time, set_rate, snap_rate
from .units import set_unit

GLTF_RATE = 30.0  # glTF has seconds, not frames.
_AT_REST = {"location": (0, 0, 0), "rotation_quaternion": (1, 0, 0, 0), "scale": (1, 1, 1)}
RigChooser = Callable[[Sequence[Object], Path], Object]
_Poses = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True)
class Imported:
    """A file's rig and the actions that animate it."""

    path: Path
    rig: Object
    takes: list[tuple[str, Action]]  # by the name that they have in the file
    rate: float  # the frames a second for which the keys are timed
    stated_rate: float | None  # the file's own, if it has one
    unit: float = 1.0  # the metres per unit that the file states


def import_file(
    path: Path,
    scene: Scene,
    scale: float | None,
    choose: RigChooser,
    target: Skeleton | None,
    unwanted: Collection[str],
) -> Imported:
    """Import `path` into `scene`, which must be current, empty and in metres.

    `scale` is metres per file unit, and `target` is the rig that the clips are for, if there is one yet. The takes
    that are `unwanted` are listed, but may lack their keys.
    """
    added = Additions()
    importers: dict[str, Any] = {
        "BVH": partial(_bvh, target),
        "FBX": _fbx,
        "glTF": partial(_gltf, target, unwanted),
        "blend": _blend,
    }
    return importers[kind_of(path)](path, scene, scale, lambda: choose(added.among(bpy.data.objects), path), added)


def _bvh(
    target: Skeleton | None, path: Path, scene: Scene, scale: float | None, find: Callable[[], Object], added: Additions
) -> Imported:
    _, action, frame_time = import_bvh(path, scene, scale or 1.0, target)
    rate = rate_of_frame_time(frame_time)
    return Imported(path, find(), [("", action)], rate, rate)


def _fbx(path: Path, scene: Scene, scale: float | None, find: Callable[[], Object], added: Additions) -> Imported:
    unit, stacks = validation.check_fbx(path)
    # Every supported Blender has this importer, and on long takes it is quicker than `wm.fbx_import`.
    with _poses_before_playback(added) as poses, bind_scales() as scales:
        _run(bpy.ops.import_scene.fbx, path, path, global_scale=(scale or unit) / unit)
    rig = find()
    actions = added.among(bpy.data.actions)
    takes = []
    for action in actions:
        if action.name.startswith(f"{rig.name}|"):
            takes.append((clean_take(_fbx_take(action.name, rig.name, stacks)), action))
    for name, action in takes:
        own = {
            obj: slots.all_curves(other)
            for obj in above(rig)
            for other in actions
            if other.name.startswith(f"{obj.name}|") and clean_take(_fbx_take(other.name, obj.name, stacks)) == name
        }
        key_on_rig(rig, action, slots.choose_slot(action, rig), own)
    takes = _settled(path, rig, [(name, action, None) for name, action in takes], poses)
    for armature, dropped in scales.items():
        apply_bind_scales(armature, dropped, [action for _, action in takes if armature == rig])
    for (name, action), key in itertools.product(takes, shape_keys.keys_of(rig) if slots.SLOTTED else ()):
        for other in (one for one in actions if one.name.startswith(f"{key.name}|")):
            if clean_take(_fbx_take(other.name, key.name, stacks)) == name:
                shape_keys.adopt(action, other, key.name)
    # The importer times its keys by the rounded rate.
    return Imported(path, rig, takes, scene.render.fps, snap_rate(frame_rate(scene)), unit)


def _gltf(
    target: Skeleton | None,
    unwanted: Collection[str],
    path: Path,
    scene: Scene,
    scale: float | None,
    find: Callable[[], Object],
    added: Additions,
) -> Imported:
    operator: Any = bpy.ops.import_scene.gltf
    options = {"disable_bone_shape": True} if "disable_bone_shape" in operator.get_rna_type().properties else {}
    units: Any = scene.unit_settings
    set_rate(scene, GLTF_RATE)
    units.scale_length = 1 / (scale or 1.0)  # The importer converts metres to the scene's unit.
    with prepared(path, bare_names(target.names[1:]) if target else (), unwanted) as readable:
        for guess in (True, False):
            with _poses_before_playback(added) as poses:
                _run(operator, path, readable, guess_original_bind_pose=guess, **options)
            rig = find()
            if not (guess and has_false_rest(rig, (poses.get(rig.name) or bone_channels(rig))["location"])):
                break
            added.remove()
    units.scale_length = 1.0
    if target is None:  # This rig is the one that stays.
        mend_lengths(rig)
    for name, action, slot in _stashed(rig):
        own = {obj: slots.slot_curves(*strip[1:]) for obj in above(rig) for strip in _stashed(obj) if strip[0] == name}
        key_on_rig(rig, action, slot, own)
    return Imported(path, rig, _settled(path, rig, _stashed(rig), poses, unwanted), GLTF_RATE, None)


def _blend(path: Path, scene: Scene, scale: float | None, find: Callable[[], Object], added: Additions) -> Imported:
    if bpy.data.filepath and Path(bpy.data.filepath).resolve() == path.resolve():
        raise BlendSpaceError(f'"{path}" is the open file, so its actions are here already. Choose another file.')
    libraries: Any = bpy.data.libraries
    try:
        with _appendable(path.absolute()) as file, libraries.load(str(file)) as (stored, wanted):
            names = list(stored.actions)
            wanted.actions, wanted.scenes, wanted.objects = list(names), list(stored.scenes), list(stored.objects)
    except (OSError, RuntimeError) as error:
        raise unreadable_blend(path) from error
    added.mute_scripts()  # The open file may be trusted to run Python, but this one is not.
    rig = find()
    if not rig.users_scene:
        (wanted.scenes[0] if wanted.scenes else scene).collection.objects.link(rig)
    home = scene_of(rig)
    if scale:
        set_unit(home, scale)
    played = slots.rig_actions(rig)
    takes = [(clean_take(name), action) for name, action in zip(names, wanted.actions, strict=True) if action in played]
    return Imported(path, rig, takes, frame_rate(home), frame_rate(home))


@contextmanager
def _appendable(path: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        # Most files link to nothing. Let Blender judge one that we cannot unpack.
        with suppress(BlendSpaceError):
            path = stack.enter_context(relinked_copy(path, to_append=True))
        yield path


def _run(operator: Any, path: Path, readable: Path, **options: Any) -> None:
    """Call an importer, which answers a bad file with any exception at all, and prints its traceback."""
    try:
        with redirect_stderr(io.StringIO()):
            finished = "FINISHED" in operator(filepath=str(readable.absolute()), **options)
    except AttributeError as error:
        raise BlendSpaceError(
            f'Cannot read "{path}" without Blender\'s {kind_of(path)} add-on. Enable it in Preferences > Add-ons.'
        ) from error
    except RuntimeError as error:
        if kind_of(path) == "glTF":
            validation.check_uncompressed(path)
        said = str(error).strip().removeprefix("Error: ").rstrip(".")
        detail = "" if "\n" in said or path.name in said else f" ({said})"
        raise damaged(path, f"it is cut off, damaged or no {kind_of(path)} file{detail}") from error
    if not finished:
        raise damaged(path, f"Blender's {kind_of(path)} importer refuses it")


@contextmanager
def _poses_before_playback(added: Additions) -> Iterator[_Poses]:
    """Collect the pose that an importer gives each rig, which its first action overwrites as the import ends."""
    poses: _Poses = {}

    def remember(*_: Any) -> None:
        for obj in added.among(bpy.data.objects):
            if obj.pose and obj.animation_data and obj.name not in poses:
                poses[obj.name] = bone_channels(obj)

    bpy.app.handlers.depsgraph_update_pre.append(remember)
    try:
        yield poses
    finally:
        bpy.app.handlers.depsgraph_update_pre.remove(remember)


def _settled(
    path: Path, rig: Any, takes: list[tuple[str, Action, Any]], poses: _Poses, unwanted: Collection[str] = ()
) -> list[tuple[str, Action]]:
    """Return the takes by name, each with the rig's curves alone, and complete.

    In the file, a channel without keys holds its node's own value, which need not be the bind pose that is our rest.
    """
    pose = poses.get(rig.name, {})
    posed = [
        (f"{slots.bone_path(rig.pose.bones[row].name)}.{prop}", pose[prop][row])
        for prop, rest in _AT_REST.items()
        if prop in pose
        for row in np.flatnonzero(np.abs(pose[prop] - rest).max(axis=1) > 1e-4).tolist()
        if not prop.startswith("rotation") or prop == rotation_property(rig.pose.bones[row].rotation_mode)
    ]
    settled = []
    for name, action, slot in takes:
        slots.keep_slot(action, slot or slots.choose_slot(action, rig), rig)
        found = slots.all_curves(action)
        points = curves.key_values([curve.keyframe_points for curve in found], "co")
        if not len(points):
            continue
        if not np.isfinite(points).all():
            raise damaged(path, f'"{name}" has a key that is not a number')
        keyed, bag = (
            {curve.data_path for curve in found},
            next(bag for bag in slots.bags(action) if not slots.SLOTTED or bag.slot.target_id_type != "KEY"),
        )
        first = np.array(action.frame_range[:1])
        for data_path, values in () if name in unwanted else posed:
            for index in range(len(values)) if data_path not in keyed else ():
                curves.set_keys(bag.fcurves.new(data_path, index=index), first, values[index : index + 1])
        settled.append((name, action))
    return sorted(settled, key=lambda take: take[0])


def _fbx_take(action: str, owner: str, stacks: Sequence[str]) -> str:
    """Return the take behind an action called "owner|take|layer", a name that Blender may have cut or numbered."""
    name = re.sub(r"\.\d{3}$", "", action).removeprefix(f"{owner}|")
    whole = [stack for stack in stacks if f"{name}|".startswith(f"{stack}|") or action == f"{owner}|{stack}"]
    cut = [stack for stack in stacks if stack.startswith(name)]
    return max(whole, key=len) if whole else cut[0] if len(cut) == 1 else name


def _stashed(obj: Object) -> list[tuple[str, Action, Any]]:
    """The glTF importer gives each animation an NLA track, whose name is the same in every Blender."""
    tracks: Any = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [
        (clean_take(track.name), strip.action, getattr(strip, "action_slot", None))
        for track in tracks
        for strip in track.strips
    ]
