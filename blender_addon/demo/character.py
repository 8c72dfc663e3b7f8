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
from ..adapter.scratch import editing_bones, scratch_scene
from ..adapter.writing import write_action
from ..editing.selection import select_only
from .mesh import new_skin

NAME = "Mannequin"


def add_character(
    scene: Scene, make_clips: Callable[[float], Sequence[DemoClip]] = demo_clips
) -> tuple[Object, dict[str, Action]]:
    """Add the mannequin at the origin, and return its rig and an action for each clip, by the clip's name.

    It is life-size in the scene's units and moves at its true speeds at the scene's frame rate. In the scene on show,
    the rig ends up active and selected, in Object Mode.
    """
    context: Any = bpy.context
    units = 1 / metres_per_unit(scene)
    rig = _new_rig(units)
    for obj in (rig, new_skin(rig, units)):
        scene.collection.objects.link(obj)
    if scene == context.scene:
        select_only(context, rig)
        if getattr(context.space_data, "local_view", None):
            rig.local_view_set(context.space_data, True)
    # A scene too slow to show a stride gets keys between its frames.
    keys_a_frame = math.ceil(LOWEST_FPS / frame_rate(scene))
    clips = make_clips(frame_rate(scene) * keys_a_frame)
    return rig, {clip.name: _write(rig, clip, units, keys_a_frame) for clip in clips}


def _new_rig(units: float) -> Object:
    armature = bpy.data.armatures.new(NAME)
    rig = bpy.data.objects.new(NAME, armature)
    armature.display_type, rig.show_in_front = "STICK", True
    with scratch_scene() as scratch:
        scratch.collection.objects.link(rig)
        with editing_bones(rig) as edit_bones:
            for bone in bones().values():
                made = edit_bones.new(bone.name)
                made.head, made.tail = (bone.head * units).tolist(), (bone.tail * units).tolist()
                made.align_roll(bone.matrix[:3, 2].tolist())
                made.parent, made.use_deform = edit_bones.get(bone.parent), bool(bone.parent)
    return rig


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
