"""A four-legged character for the manual's pictures: it stands, walks and gallops on the spot."""

import bmesh
import bpy
import numpy as np
from blendspace.blender_addon.adapter.rig import read_skeleton
from blendspace.blender_addon.adapter.writing import write_action
from blendspace.core.maths import quat
from mathutils import Matrix, Vector
from playback import add_object, make_rig

_HIP, _KNEE, _ANKLE, _FOLD = 0.6, 0.33, 0.06, 0.1  # Heights, and how far a knee stands out.
_LEGS = {"Front.L": (0.1, -0.3), "Front.R": (-0.1, -0.3), "Hind.L": (0.1, 0.3), "Hind.R": (-0.1, 0.3)}
_GAITS = {  # frames, metres that a planted paw goes, the part of the cycle that it is down, and when each lands
    "Idle": (30, 0.0, 1.0, (0, 0, 0, 0)),
    "Walk": (28, 0.42, 0.65, (0.25, 0.75, 0, 0.5)),
    "Gallop": (16, 0.5, 0.32, (0.5, 0.62, 0, 0.12)),
}


def add_dog():
    bones = {
        "Hips": (None, (0, 0.36, 0.63), (0, 0, 0.63), 0.13),
        "Chest": ("Hips", (0, 0, 0.63), (0, -0.36, 0.63), 0.15),
        "Neck": ("Chest", (0, -0.36, 0.65), (0, -0.52, 0.84), 0.08),
        "Head": ("Neck", (0, -0.5, 0.86), (0, -0.76, 0.8), 0.085),
        "Tail": ("Hips", (0, 0.4, 0.68), (0, 0.68, 0.84), 0.03),
    }
    for leg, (x, y) in _LEGS.items():
        knee = (x, y - np.sign(y) * _FOLD, _KNEE)
        bones[f"Upper{leg}"] = "Chest" if y < 0 else "Hips", (x, y, _HIP), knee, 0.06
        bones[f"Lower{leg}"] = f"Upper{leg}", knee, (x, y, _ANKLE), 0.035
        bones[f"Paw{leg}"] = f"Lower{leg}", (x, y, _ANKLE), (x, y - 0.1, 0.03), 0.035
    rig = make_rig("Dog", {name: (*bone[:3], 0.0) for name, bone in bones.items()})
    _skin(rig, {name: bone[3] for name, bone in bones.items()})
    for name, gait in _GAITS.items():
        _animate(rig, name, *gait)
    bpy.context.view_layer.objects.active = rig
    return rig


def _skin(rig, radii):
    shape, skin = bmesh.new(), add_object("Coat", bpy.data.meshes.new("Coat"), parent=rig)
    weights = shape.verts.layers.deform.verify()
    for name, radius in radii.items():
        bone, group = rig.data.bones[name], skin.vertex_groups.new(name=name)
        stretch = Matrix.LocRotScale(Vector((0, bone.length / 2, 0)), None, (radius, 0.72 * bone.length, radius))
        made = bmesh.ops.create_icosphere(shape, subdivisions=3, radius=1, matrix=bone.matrix_local @ stretch)
        for vertex in made["verts"]:
            vertex[weights][group.index] = 1.0
    shape.to_mesh(skin.data)
    skin.data.shade_smooth()
    skin.modifiers.new("Armature", "ARMATURE").object = rig


def _animate(rig, name, frames, stride, duty, landings):
    skeleton = read_skeleton(rig)
    pose, keyed = skeleton.rest.repeated(frames + 1), np.zeros((len(skeleton), 3), bool)
    length, rest = np.hypot(_HIP - _KNEE, _FOLD), np.arctan2(_FOLD, _HIP - _KNEE)
    for (leg, (_, y)), landing in zip(_LEGS.items(), landings, strict=True):
        phase = (np.linspace(0, 1, frames + 1) - landing) % 1
        swing = np.clip((phase - duty) / max(1 - duty, 1e-9), 0, 1)
        behind = stride * (np.minimum(phase / duty, 1) - swing**2 * (3 - 2 * swing) - 0.5)
        below = _HIP - _ANKLE - 0.03 * bool(stride) - 0.25 * stride * np.sin(np.pi * swing)
        bend = np.sign(y) * (np.arccos(np.minimum(np.hypot(behind, below) / (2 * length), 1)) - rest)
        pitch = np.arctan2(behind, below)
        for bone, angle in (("Upper", pitch - bend), ("Lower", 2 * bend), ("Paw", -pitch - bend)):
            node = skeleton.index(bone + leg)
            pose.rotation[:, node], keyed[node, 1] = quat.about(skeleton.rest_world[node, 0, :3], angle), True
    hips = skeleton.index("Hips")
    pose.location[:, hips], keyed[hips, :2] = -0.03 * bool(stride) * skeleton.rest_world[hips, 2, :3], True
    write_action(name, rig, skeleton, pose, keyed)
