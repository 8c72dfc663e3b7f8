"""A character as people download it."""

import bpy
import numpy as np
from characters import Character, skin_with_boxes, turn


async def import_as_mixamo_has_it(ui, path):
    """Gaits on the spot and a T-pose, on a skinned rig with no root bone, in centimetres under a scaled node."""
    with ui.over():
        bpy.context.scene.render.fps = 30
        character = Character.demo("Idle", "Walk", "Run").remove("root")
        character.clips["TPose"] = {bone: np.array([rest] * 2) for bone, rest in character.rests.items()}
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
        rig = character.add_to_scene(turn(90, "X") @ np.diag([0.01, 0.01, 0.01, 1]))
        skin_with_boxes(rig, {bone.name: bone.tail_local for bone in rig.data.bones}, width=4)
        bpy.ops.export_scene.gltf(filepath=path)
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
        bpy.ops.import_scene.gltf(filepath=path)
    await ui.checkpoint()
