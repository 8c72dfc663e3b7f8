"""Importing and evaluating without touching the user's scene, and clearing up afterwards."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}
_NOT_OURS = {"all_ids", "screens", "shape_keys", "window_managers", "workspaces"}  # Shape keys go with their mesh.


class Additions:
    """The data-blocks that have been added to the file since this was made."""

    def __init__(self) -> None:
        self._before = {block.session_uid for block in all_blocks()}

    def among(self, blocks: Any) -> list[Any]:
        """Return the new ones of `blocks`, oldest first."""
        new = (block for block in blocks if block.session_uid not in self._before)
        return sorted(new, key=lambda block: block.session_uid)

    def keep(self, block: ID) -> None:
        self._before.add(block.session_uid)

    def mute_scripts(self) -> None:
        """Mute every driver that needs Python."""
        blocks = self.among([*all_blocks(), *bpy.data.shape_keys])
        trees = (getattr(block, "node_tree", None) for block in blocks)
        for holder in (*blocks, *trees):
            for curve in getattr(getattr(holder, "animation_data", None), "drivers", ()):
                curve.mute |= needs_python(curve)

    def remove(self) -> None:
        bpy.data.batch_remove(self.among(all_blocks()))


@contextmanager
def temporary(*blocks: Any) -> Iterator[tuple[Any, ...]]:
    """Yield new data-blocks, and remove them afterwards."""
    try:
        yield blocks
    finally:
        bpy.data.batch_remove(blocks)


@contextmanager
def visible_copy(obj: Object) -> Iterator[Any]:
    """Yield a copy to evaluate. Blender skips a hidden object, and the preview follows a rig itself into any scene."""
    with temporary(obj.copy()) as (copy,):
        copy.hide_viewport = False
        yield copy


@contextmanager
def alone(obj: Object, like: Scene) -> Iterator[Scene]:
    """Yield a scene of just `obj` and what it depends on, whose frame can be set without touching the user's."""
    with temporary(bpy.data.scenes.new(".Blend Spaces")) as (scene,):
        scene.render.fps, scene.render.fps_base = like.render.fps, like.render.fps_base
        scene.collection.objects.link(obj)
        yield scene


def evaluated(obj: Object, scene: Scene, frame: float) -> Any:
    """Return `obj` as it is on a `frame` of the scene that it is `alone` in."""
    scene.frame_set(int(frame // 1), subframe=frame % 1)
    return obj.evaluated_get(scene.view_layers[0].depsgraph)


@contextmanager
def scratch_scene() -> Iterator[Scene]:
    """Make an empty scene the current one for a while. Importers change the mode, selection and frame rate of it."""
    # In Blender 4.2, after Rigify's Generate and a change of file, setting the scene of `context.window` can crash.
    windows = bpy.data.window_managers[0].windows
    window: Any = next((window for window in windows if window == bpy.context.window), windows[0])
    scene, layer = window.scene, window.view_layer
    # A change of scene resets each view's camera, and plays the current frame again over poses that are not keyed yet.
    views = [space for area in window.screen.areas for space in area.spaces if space.type == "VIEW_3D"]
    cameras = [(view, view.camera) for view in views if view.use_local_camera]
    regions = [region for view in views for region in (view.region_3d, *view.region_quadviews) if region]
    through_camera = [region for region in regions if region.view_perspective == "CAMERA"]
    played = [obj for obj in scene.objects if obj.animation_data and not obj.library]
    poses = [(obj, {name: getattr(obj, name)[:] for name in CHANNELS}, bone_channels(obj)) for obj in played]
    scratch = bpy.data.scenes.new(".Blend Spaces import")
    try:
        with bpy.context.temp_override(window=window):  # type: ignore[attr-defined]
            window.scene = scratch
            yield scratch
    finally:
        window.scene, window.view_layer = scene, layer
        bpy.data.scenes.remove(scratch)
        for view, camera in cameras:
            view.camera = camera
        for region in through_camera:
            region.view_perspective = "CAMERA"
        for obj, placement, pose in poses:
            for name, value in placement.items():
                setattr(obj, name, value)
            for name, values in pose.items():
                obj.pose.bones.foreach_set(name, values.ravel())
            obj.update_tag()


@contextmanager
def editing_bones(rig: Any) -> Iterator[Any]:
    """Yield the edit bones of a rig in the scratch scene."""
    layer: Any = bpy.context.view_layer
    layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        yield rig.data.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def needs_python(curve: Any) -> bool:
    return curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression


def bone_channels(obj: Object) -> dict[str, np.ndarray]:
    """Return the present (bones, 3 or 4) values of each transform property; nothing if `obj` is no armature."""
    if obj.pose is None:
        return {}
    channels = {name: np.empty((len(obj.pose.bones), width), np.float32) for name, width in CHANNELS.items()}
    for name, values in channels.items():
        obj.pose.bones.foreach_get(name, values.ravel())
    return channels


def all_blocks() -> Iterator[ID]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION" and prop.identifier not in _NOT_OURS:
            yield from getattr(bpy.data, prop.identifier)
