"""A face for a test's rig, whose shape keys are keyed as an animator keys them."""

import bpy
from playback import add_object, key


def add_face(rig, bone, names=("Smile", "Blink.L", "Blink.R")):
    """Return a skinned triangle. Each of its shape keys lifts one corner by 0.1."""
    mesh = bpy.data.meshes.new("Face")
    mesh.from_pydata([(0, 0, 1.6), (0.1, 0, 1.6), (0, 0.1, 1.7)], [], [(0, 1, 2)])
    face = add_object("Face", mesh, parent=rig)
    face.vertex_groups.new(name=bone).add([0, 1, 2], 1, "REPLACE")
    face.modifiers.new("Skin", "ARMATURE").object = rig
    face.shape_key_add(name="Basis")
    for corner, name in enumerate(names):
        added = face.shape_key_add(name=name, from_mix=False)
        added.data[corner].co.z += 0.1
        added.value = 0.0
    return face


def key_face(face, action, values, apart=False):
    """Key `values`, by shape key and frame: in a slot of `action`, or `apart` in one that is named after it."""
    keys, apart = face.data.shape_keys, apart or bpy.app.version < (4, 4)
    animation = keys.animation_data_create()
    animation.action = bpy.data.actions.new(f"{action.name}_Face") if apart else action
    animation.action.use_fake_user = True
    if not apart:
        animation.action_slot = action.slots.new("KEY", keys.name)
    for name, by_frame in values.items():
        key(keys.key_blocks[name], "value", by_frame)
        keys.key_blocks[name].value = 0.0
    animation.action = None


def shown(face, frames, name="Smile"):
    """Return a shape key's value on each frame, as Blender evaluates it."""
    values = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        keys = face.data.shape_keys.evaluated_get(bpy.context.evaluated_depsgraph_get())
        values.append(keys.key_blocks[name].value)
    return values
