"""Small BVH, FBX, glTF and .blend files, and ways to check what is loaded from them."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.loading import load_inputs
from blendspace.core.base.errors import BlendSpaceError
from playback import (
    BONES,
    add_object,
    make_action,
    make_rig,
    play,
)

JOINTS = {  # Name: parent, and offset in centimetres with Y up.
    "Hips": (None, (0, 95, 0)),
    "Spine": ("Hips", (0, 20, 2)),
    "Arm": ("Spine", (20, 30, 0)),
    "Hand": ("Arm", (30, -2, 3)),
    "Thigh": ("Hips", (-10, -5, 0)),
    "Shin": ("Thigh", (-1, -45, 4)),
}
RELAXED = BONES | {
    "Arm": ("Spine", (0.2, 0.02, 1.45), (0.2, 0.05, 1.45 - np.hypot(0.3, 0.05)), 0.4),
    "Hand": ("Arm", (0.2, 0.05, 1.45 - np.hypot(0.3, 0.05)), (0.25, 0.0, 0.95), 0.9),
}


def write_bvh(path, joints=JOINTS, frames=13, step="0.0333333", seed=0, prefix=""):
    def block(name):
        parent, offset = joints[name]
        children = [child for child in joints if joints[child][0] == name]
        moves = "3" if parent else "6 Xposition Yposition Zposition"
        return [
            *(f"{'JOINT' if parent else 'ROOT'} {prefix}{name}", "{", "OFFSET {} {} {}".format(*offset)),
            f"CHANNELS {moves} Zrotation Xrotation Yrotation",
            *([line for child in children for line in block(child)] or ["End Site", "{", "OFFSET 0 -20 5", "}"]),
            "}",
        ]

    time = np.linspace(0, 1, frames)[:, None]
    turns = 40 * np.sin(3 * time + np.random.default_rng(seed).uniform(0, 6, 3 * len(joints)))
    rows = [" ".join(f"{value:.4f}" for value in row) for row in np.hstack([[5, 90, 0] + time * [20, 4, 150], turns])]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "\n".join(["HIERARCHY", *block("Hips"), "MOTION", f"Frames: {frames}", f"Frame Time: {step}", *rows])
    )
    return path


def start(fps=30):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps


def export(path, **options):
    if path.suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    elif path.suffix == ".fbx":
        options = {"add_leaf_bones": False, "bake_anim_simplify_factor": 0} | options
        bpy.ops.export_scene.fbx(filepath=str(path), **options)
    else:
        form = "GLB" if path.suffix == ".glb" else "GLTF_SEPARATE"
        bpy.ops.export_scene.gltf(filepath=str(path), export_format=form, **options)
    return path


def write_rig(path, takes=("Walk",), bones=BONES, fps=30, skin=False, seed=0, mode="QUATERNION", **options):
    """Write a file with a take for each name, and return each one's world matrices on frames 1 to 21."""
    start(fps)
    bpy.context.scene.frame_end = 21
    rig = make_rig(bones=bones, mode=mode)
    if skin:
        mesh = bpy.data.meshes.new("Body")
        mesh.from_pydata([(0, 0, 0), (0.3, 0, 1), (0, 0, 1.7)], [], [(0, 1, 2)])
        body = add_object("Body", mesh, parent=rig)
        body.vertex_groups.new(name="Hips").add([0, 1, 2], 1, "REPLACE")
        body.modifiers.new("Skin", "ARMATURE").object = rig
    actions = [make_action(rig, name, seed=seed + 2 * index) for index, name in enumerate(takes)]
    motions = {action.name: play(rig, action, range(1, 22), names=list(bones)) for action in actions}
    export(path, **options)
    return motions


def seconds_of(action):
    render = bpy.context.scene.render
    return (action.frame_range[1] - action.frame_range[0]) * render.fps_base / render.fps


def sampled(rig, action, count, names=tuple(BONES), **options):
    return play(rig, action, np.linspace(*action.frame_range, count), names=list(names), **options)


def alone(path, count, names=tuple(JOINTS), scale=0.01):
    """Return world matrices from a plain import of a BVH or FBX file."""
    start()
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path), global_scale=scale)
    else:
        bpy.ops.import_scene.fbx(filepath=str(path))
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    return sampled(rig, rig.animation_data.action, count, names, from_rest=False)


def assert_same_joints(actual, expected, tolerance=1e-4):
    np.testing.assert_allclose(actual[..., :3, 3], expected[..., :3, 3], atol=tolerance)


def names_of(loaded):
    return [action.name for action in loaded.actions]


def refusal(*paths, **options):
    with pytest.raises(BlendSpaceError) as caught:
        load_inputs(paths, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
