"""Adds the mannequin's rig, skin and actions to a scene."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...core.anim.pose import LOCATION, ROTATION
from ...core.demo import DemoClip, demo_clips, demo_skeleton
from ...core.demo.body import bones
from ...core.demo.catalogue import LOWEST_FPS
from ..adapter.rig import frame_rate, metres_per_unit
from ..adapter.writing import write_action
from .mesh import new_skin

NAME = "Mannequin"


def add_character(
    scene: Scene, make_clips: Callable[[float], Sequence[DemoClip]] = demo_clips
) -> tuple[Object, dict[str, Action]]:
    """Add the mannequin at the origin, and return its rig and an action for each clip, by the clip's name.

    It is life-size in the scene's units and moves at its true speeds at the scene's frame rate. Building bones takes
    Edit Mode, so whatever was being edited or posed goes back to Object Mode, and the rig ends up active and selected.
    """
    context: Any = bpy.context
    # Blender refuses to change a hidden object's mode, so that one is left as it is.
    if context.mode != "OBJECT" and context.active_object and context.active_object.visible_get():
        bpy.ops.object.mode_set(mode="OBJECT")
    units = 1 / metres_per_unit(scene)
    rig = _add_rig(scene, units)
    scene.collection.objects.link(new_skin(rig, units))
    # A scene too slow to show a stride gets keys between its frames.
    keys_a_frame = math.ceil(LOWEST_FPS / frame_rate(scene))
    clips = make_clips(frame_rate(scene) * keys_a_frame)
    return rig, {clip.name: _write(rig, clip, units, keys_a_frame) for clip in clips}


def _add_rig(scene: Scene, units: float) -> Object:
    armature = bpy.data.armatures.new(NAME)
    armature.display_type = "STICK"
    rig = bpy.data.objects.new(NAME, armature)
    rig.show_in_front = True
    context: Any = bpy.context
    # Mode changes only work in the scene on show, so for any other the rig is built here and then moved.
    context.scene.collection.objects.link(rig)
    layer = context.view_layer
    layer.update()
    active, selected = layer.objects.active, list(layer.objects.selected)
    _select(layer, rig, [rig])
    if context.space_data and getattr(context.space_data, "local_view", None):
        rig.local_view_set(context.space_data, True)
    with context.temp_override(active_object=rig, object=rig):
        bpy.ops.object.mode_set(mode="EDIT")
        for bone in bones().values():
            made = armature.edit_bones.new(bone.name)
            made.head, made.tail = (bone.head * units).tolist(), (bone.tail * units).tolist()
            made.align_roll(bone.matrix[:3, 2].tolist())
            made.parent = armature.edit_bones.get(bone.parent)
            made.use_deform = bool(bone.parent)
        bpy.ops.object.mode_set(mode="OBJECT")
    if scene != context.scene:
        scene.collection.objects.link(rig)
        context.scene.collection.objects.unlink(rig)
        _select(layer, active, selected)
    return rig


def _select(layer: Any, active: Object | None, selected: list[Object]) -> None:
    for obj in list(layer.objects.selected):
        obj.select_set(False, view_layer=layer)
    for obj in selected:
        obj.select_set(True, view_layer=layer)
    layer.objects.active = active


def _write(rig: Object, clip: DemoClip, units: float, keys_a_frame: int) -> Action:
    skeleton = demo_skeleton()
    keyed = np.zeros((len(skeleton), 3), bool)
    keyed[1:, ROTATION] = True
    keyed[[skeleton.index("root"), skeleton.index("hips")], LOCATION] = True
    frames = np.arange(len(clip.pose)) / keys_a_frame
    pose = replace(clip.pose, location=clip.pose.location * units)
    action = write_action(clip.name, rig, skeleton, pose, keyed, frames=frames)
    if clip.loop:
        action.use_frame_range = True
        action.frame_start, action.frame_end = 0.0, float(frames[-1])
        action.use_cyclic = True
    return action
