"""An engine plays the root bone at its rest. However a rig is put together, it then stands and moves as in Blender."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from characters import Character, shift, turn
from game_files import reimport
from playback import assign, curves_of, key
from pytest import approx
from walkers import played

BODY = ["hips", "head", "toe.L", "toe.R"]


def person():
    character = Character.demo("Walk", "Run")
    for clip in character.clips.values():
        clip |= {bone: character.shown(clip, bone) * np.ones((len(clip["hips"]), 1, 1)) for bone in character.parents}
    return character


def lies_down_at_rest():
    character = person()
    character.rests = {bone: shift(z=-0.7) @ turn(80, "X") @ rest for bone, rest in character.rests.items()}
    return character.build()


def faces_backwards_at_rest():
    character = person().remove("root")
    character.rests = {bone: turn(180) @ rest for bone, rest in character.rests.items()}
    return character.build()


def root_is_lower_in_the_run():
    character = person()
    character.clips["Run"]["root"] = shift(z=-0.08) @ character.clips["Run"]["root"]
    return character.build()


def hips_are_behind_the_origin():
    return person().remove("root").map_bones(lambda _, matrices: shift(y=0.4) @ matrices).build()


def object_is_the_hips():
    """As Blender imports many an .fbx. The object travels, at the height of each gait's hips."""
    character, heights = person().remove("root"), {"Walk": 0.95, "Run": 0.8}
    for name, clip in character.clips.items():
        clip |= {bone: shift(z=0.95 - heights[name]) @ matrices for bone, matrices in clip.items()}
    rig = character.build(shift(z=0.95))
    for name, speed in (("Walk", 1.4), ("Run", 4.0)):
        assign(rig, action := bpy.data.actions[name])
        last = action.frame_range[1]
        key(rig, "location", {0: (0, 0, heights[name]), last: (0, -speed * last / 30, heights[name])})
        for point in (point for curve in curves_of(action) for point in curve.keyframe_points):
            point.interpolation = "LINEAR"
    rig.location = (0, 0, 0.95)
    return rig


@pytest.mark.parametrize(
    ("make", "root"),
    [
        (lies_down_at_rest, "root"),
        (faces_backwards_at_rest, "root"),
        (root_is_lower_in_the_run, "root_motion"),
        (hips_are_behind_the_origin, "root"),
        (object_is_the_hips, "root"),
    ],
)
def test_a_character_whose_root_is_held_at_rest_stands_upright_on_the_floor(tmp_path, make, root):
    heights = {name: np.array([clip[bone][:, 2, 3] for bone in BODY]) for name, clip in person().clips.items()}
    bpy.ops.wm.read_homefile(use_empty=True)
    space = api.new_space(make(), [bpy.data.actions[name] for name in heights], ["speed"])
    made = api.export(space, tmp_path, "unity", warp=False, grid=[2])
    rig, actions = reimport(made["files"][0])
    rests = {bone.name: np.array(rig.matrix_world @ bone.matrix_local) for bone in rig.data.bones}
    assert made["root"] == root and rests["hips"][:3, 3] == approx([0, 0, 0.95], abs=0.05)
    assert rests["toe.L"][0, 3] > 0.05 and rests["toe.L"][1, 3] < -0.05
    for name, expected in heights.items():
        world = played(rig, actions[name], [root, *BODY])
        assert world[0, 0] == approx(rests[root], abs=1e-3)
        held = (rests[root] @ np.linalg.inv(world[:, :1]) @ world[:, 1:])[..., :3, 3]
        for extreme in (np.min, np.max):
            assert extreme(held[..., 2], axis=0) == approx(extreme(expected, axis=1), abs=0.01)
        assert held[:, 0, :2].mean(axis=0) == approx([0, 0], abs=0.1)


def test_a_walk_is_not_sunk_to_the_height_of_a_run_whose_object_is_lower():
    rig = object_is_the_hips()
    space = api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Run")], ["speed"])
    for made in api.bake(space, [{"speed": speed} for speed in (1.4, 3, 4)])["actions"]:
        lowest = [played(rig, action, ["toe.L"])[..., 2, 3].min() for action in (made["name"], "Walk")]
        assert lowest[0] == approx(lowest[1], abs=0.015)


def test_unity_takes_no_root_motion_from_the_hips_of_a_kept_skeleton_in_place(tmp_path):
    space = api.new_space(person().remove("root").build(), [bpy.data.actions["Walk"]], ["speed"], name="Go")
    api.export(space, tmp_path, "unity", warp=False, grid=[2], keep_skeleton=True, in_place=True)
    assert json.loads((tmp_path / "Go.unity.json").read_text())["root"] == "Rig"
