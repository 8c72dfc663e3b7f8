"""Small rigs and actions made the way an animator makes them, and Blender's own playback to compare against."""

import bpy
import numpy as np

# Name: parent, head, tail, roll. No bone lies along an axis, so that a mix-up of frames cannot go unseen.
BONES = {
    "Hips": (None, (0.02, 0.05, 1.0), (0.0, 0.03, 1.15), 0.3),
    "Spine": ("Hips", (0.0, 0.03, 1.15), (0.01, 0.0, 1.5), -0.5),
    "Arm": ("Spine", (0.2, 0.02, 1.45), (0.5, 0.05, 1.4), 1.0),
    "Hand": ("Arm", (0.5, 0.05, 1.4), (0.7, 0.0, 1.41), 0.2),
    "Thigh": ("Hips", (-0.1, 0.0, 0.95), (-0.12, -0.06, 0.5), 2.0),
    "Shin": ("Thigh", (-0.12, -0.06, 0.5), (-0.11, 0.02, 0.08), -1.0),
}
ROTATION_MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def add_object(name, data=None, **settings):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    for setting, value in settings.items():
        setattr(obj, setting, value)
    return obj


def make_rig(name="Rig", bones=BONES, mode="QUATERNION", connected=()):
    rig = add_object(name, bpy.data.armatures.new(name))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head, tail, roll) in bones.items():
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.roll = head, tail, roll
        bone.parent = rig.data.edit_bones[parent] if parent else None
        bone.use_connect = bone_name in connected
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    return rig


def rotation_of(owner):
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")


def key(owner, prop, values):
    """Key `prop`, a property or a `["custom"]` one, at each frame of the mapping `values`."""
    for frame, value in values.items():
        if prop.startswith("["):
            owner[bpy.utils.unescape_identifier(prop[2:-2])] = value
        else:
            setattr(owner, prop, value)
        owner.keyframe_insert(prop, frame=frame)


def drive(owner, prop, index, source, path, expression="value"):
    driver = owner.driver_add(prop, index).driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "value", source, path
    driver.expression = expression


def wiggle(owners, frames=(1, 8, 21), props=("rotation",), seed=0):
    """Key seeded random values of `props` on every one of `owners`."""
    random = np.random.default_rng(seed)
    for owner in owners:
        for prop in (rotation_of(owner) if prop == "rotation" else prop for prop in props):
            rest, spread = np.array(AT_REST[prop]), 0.5 if prop.startswith("rotation") else 0.2
            key(owner, prop, {frame: rest + random.uniform(-spread, spread, len(rest)) for frame in frames})


def take_action(rig, name):
    """Return what has been keyed on `rig` as an action of its own, and leave the bones at rest."""
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    rig.animation_data.action = None
    rest(rig)
    return action


def make_action(rig, name="Walk", frames=(1, 8, 21), props=("rotation",), seed=0):
    """Return an action with `props` on every bone, and travel on the top ones."""
    wiggle(rig.pose.bones, frames, props, seed)
    wiggle([bone for bone in rig.pose.bones if not bone.parent], frames, ["location"], seed + 1)
    return take_action(rig, name)


def rest(rig):
    for bone in rig.pose.bones:
        for prop, value in AT_REST.items():
            setattr(bone, prop, value)


def curves_of(action):
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    return [curve for layer in action.layers for bag in layer.strips[0].channelbags for curve in bag.fcurves]


def assign(rig, action, slot=0):
    animation = rig.animation_data_create()
    animation.action, animation.use_nla = action, False
    if bpy.app.version >= (4, 4) and slot is not None:
        animation.action_slot = action.slots[slot]


def play(rig, action, frames, slot=0, names=None, from_rest=True):
    """Return the (frames, bones, 4, 4) world matrices that Blender shows, in scene units. This changes the rig."""
    if from_rest:
        rest(rig)
    assign(rig, action, slot)
    names = names or [bone.name for bone in rig.data.bones]
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        matrices.append([np.array(posed.matrix_world @ posed.pose.bones[name].matrix) for name in names])
    return np.array(matrices, float)


def key_data(action):
    return [
        (curve.data_path, curve.array_index, [(*point.co, *point.handle_left) for point in curve.keyframe_points])
        for curve in curves_of(action)
    ]


def snapshot(rig, ignore=()):
    """Return all that a user could notice had changed, apart from the actions in `ignore`."""
    scene, layer, animation = bpy.context.scene, bpy.context.view_layer, rig.animation_data
    kinds = [prop.identifier for prop in bpy.data.bl_rna.properties if prop.type == "COLLECTION"]
    return {
        "blocks": {
            kind: [(block.name, block.users) for block in getattr(bpy.data, kind) if block not in ignore]
            for kind in kinds
        },
        "keys": {action.name: key_data(action) for action in bpy.data.actions if action not in ignore},
        "time": (
            scene.frame_current_final,
            scene.frame_start,
            scene.frame_end,
            scene.render.fps,
            scene.render.fps_base,
        ),
        "focus": (scene.name, bpy.context.mode, layer.objects.active, list(layer.objects.selected)),
        "pose": [[tuple(getattr(owner, prop)) for prop in AT_REST] for owner in (rig, *rig.pose.bones)],
        "rig": (rig.data.pose_position, rig.hide_viewport, [bone.rotation_mode for bone in rig.pose.bones]),
        "animation": animation
        and (
            *(animation.action, getattr(animation, "action_slot", None), animation.use_nla, animation.use_tweak_mode),
            [(track.name, track.mute, [strip.action for strip in track.strips]) for track in animation.nla_tracks],
        ),
        "handlers": len(bpy.app.handlers.depsgraph_update_pre),
    }
