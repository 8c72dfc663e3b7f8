"""Clips that start on different feet, hold several strides or are mirrored, as users of other tools asked for."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.core.demo import demo_skeleton
from mannequins import CLIPS, add, mannequin, points, slide, stretch
from playback import key, take_action
from pytest import approx
from walkers import bend, bent, cycle, played, walker


def bake(space, point, **options):
    return api.bake(space, point, **options)["actions"][0]["name"]


def even_blend(rig, *actions):
    return played(rig, bake(api.new_space(rig, actions, ["manual:mix"]), {"mix": 0.5}, foot_lock=False))


@pytest.mark.parametrize("order", [1, -1])
def test_a_clip_that_starts_on_the_other_foot_blends_in_step(order):
    rig = mannequin()
    actions = [add(rig, "Walk"), add(rig, "Shifted", stretch("Walk", 16, 32))]
    assert even_blend(rig, *actions[::order]) == approx(played(rig, "Walk"), abs=1e-3)


def test_a_clip_of_two_strides_blends_stride_by_stride():
    rig = mannequin()
    twice = add(rig, "Twice", stretch("Walk", 0, 64))
    assert even_blend(rig, add(rig, "Walk"), twice) == approx(played(rig, twice), abs=1e-3)


@pytest.mark.parametrize("stored", ["in the space", "in the action"])
def test_markers_keep_motion_without_feet_in_step(stored):
    """An arm peaks at 0 and dips at 0.5 of one clip, and at 0.6 of the other, which also starts elsewhere."""
    rig = walker()
    marks = {"A": {"Left": 0, "Right": 20}, "B": {"Left": 16, "Right": 40}}
    bend(rig, "Arm.L", {0: 30, 20: -30, 40: 30})
    actions = [take_action(rig, "A")]
    bend(rig, "Arm.L", {0: -30, 16: 30, 40: -30})
    actions.append(take_action(rig, "B"))
    space = api.new_space(rig, actions, ["manual:mix"])
    for example, frames in marks.items():
        for name, frame in frames.items():
            if stored == "in the space":
                api.add_marker(space, example, name, frame)
            else:
                bpy.data.actions[example].pose_markers.new(name).frame = frame
    swing = bent(rig, bake(space, {"mix": 0.5}))
    assert (swing[0], swing[22], swing[40]) == approx((30, -30, 30), abs=0.01)  # 22 of 40 frames is 0.55.


def test_an_idle_does_not_set_the_pace_or_hold_the_feet_down():
    rig = mannequin()
    space = api.new_space(rig, [add(rig, "Idle"), add(rig, "Walk")], ["speed"])
    name = bake(space, {"speed": 0.3})
    assert len(played(rig, name)) - 1 == round((len(CLIPS["Walk"].pose) - 1) / 0.65)  # Its slowest cadence.
    assert slide(rig, name, part=0.4) < 0.002


def test_a_take_that_does_not_loop_is_named():
    rig = mannequin()
    space = api.new_space(rig, [add(rig, "Walk"), add(rig, "Raw", stretch("Jog", 3, 57))], ["speed"])
    assert any('steps of "Raw" could not be matched' in warning for warning in api.describe(space)["warnings"])


def test_mirroring_swaps_sides_and_a_rate_doubles_values():
    rig = walker()
    key(rig.pose.bones["Arm.L"], '["grip"]', {0: 0.7})
    rig.pose.bones["Arm.R"]["grip"] = 0.0
    action = cycle(rig, "Veer", 1, direction=90, turn=30)
    space = api.new_space(rig, [action], ["velocity_left", "turn_rate"])
    api.add_mirror(space, "Veer")
    api.add_mirror(space, "Veer mirrored")
    api.add_example(space, action, playback_scale=2)
    found = np.array([list(example["position"].values()) for example in api.describe(space)["examples"]])
    assert found == approx(np.array([[1, 30], [-1, -30], [1, 30], [2, 60]]), abs=1e-3)
    hands = [
        played(rig, name, [bone])[:, 0, :3, 1]
        for name, bone in [(action, "Arm.L"), (bake(space, {"velocity_left": -1, "turn_rate": -30}), "Arm.R")]
    ]
    assert hands[1] == approx(hands[0] * [-1, 1, 1], abs=1e-4)
    assert rig.pose.bones["Arm.R"]["grip"] == approx(0.7)


@pytest.mark.parametrize("naming", ["{bone}.{side}", "mixamorig:{word}{bone}", "{small}_{bone}", "Bip01 {side} {bone}"])
def test_a_mirror_is_a_reflection_whatever_the_rolls_and_names(naming):
    def rename(name):
        bone, _, side = name.partition(".")
        return (
            naming.format(bone=bone, side=side, small=side.lower(), word={"L": "Left"}.get(side, "Right"))
            if side
            else name
        )

    random = np.random.default_rng(0)
    names = demo_skeleton().names[1:]
    rig = mannequin(rename, {name: random.uniform(-3, 3) for name in names})
    space = api.new_space(rig, [add(rig, "Run_Left")], ["turn_rate"])
    api.add_mirror(space, 0)
    swapped = [name[:-1] + {"L": "R", "R": "L"}[name[-1]] if "." in name else name for name in names]
    mirrored = points(rig, bake(space, {"turn_rate": -60}, foot_lock=False), [rename(name) for name in swapped])
    assert mirrored == approx(points(rig, "Run_Left", [rename(name) for name in names]) * [-1, 1, 1], abs=1e-4)
    # The mirror starts on the other foot, so a straight run comes out only if its contacts were swapped too.
    assert slide(rig, bake(space, {"turn_rate": 0}, foot_lock=False), [rename("toe.L"), rename("toe.R")]) < 0.1
