"""Characters whose feet and heads are far from a person's in size, judged by Blender's playback."""

import bpy
import numpy as np
from characters import Character, shift, skin_with_boxes, turn
from playback import play
from pytest import approx
from retargets import (
    RIGS,
    STOCKY,
    Played,
    degrees_between,
    demo_beside,
    figures,
    on_both_sides,
    renamed,
    retargeted,
    stocky,
    with_boxes,
)


def lowest_skin(rig, skin, action, frames):
    heights = []
    for frame in frames:
        play(rig, action, [frame])
        mesh = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        heights.append(min(vertex.co.z for vertex in mesh.vertices))
    return np.array(heights)


def test_long_boots_do_not_fold_the_legs_up_in_a_run():
    target = on_both_sides(stocky(), {"Toe_*": ("Foot_*", (0.13, -0.55, 0.03))}).build()
    source, action = demo_beside("Run")
    ours = Played.of(target, retargeted(source, action, target), STOCKY)
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["direction"] < 8
    assert ours.joints[..., 3, 2].min() == approx(0.03, abs=2e-3)


def test_a_stump_leaves_the_floor_as_the_sources_heel_does_and_the_hips_stay_up():
    target = stocky().remove("Toe_l", "Toe_r", "Foot_l", "Foot_r").build()
    with_boxes(target, {"Calf_l": (0.13, 0, 0), "Calf_r": (-0.13, 0, 0)})
    source, action = demo_beside("Walk")
    made, theirs = retargeted(source, action, target), Played.of(source, action, RIGS["demo"])
    frames = np.linspace(*made.frame_range, len(theirs.joints))
    hip, knee = play(target, made, frames, names=["Thigh_l", "Calf_l"])[..., :3, 3].swapaxes(0, 1)
    assert degrees_between(knee - hip, theirs.bone("thigh", "shin")[:, 0]).mean() < 6


def test_a_foot_that_skids_on_the_spot_does_not_drag_the_targets_leg_away():
    """The source's feet lurch through their stances, so no speed of the ground suits them."""
    walker = Character.demo("Walk")
    clip = walker.clips["Walk"]
    for side in "LR":
        ahead = clip[f"foot.{side}"][:, 1, 3] - clip[f"foot.{side}"][:, 1, 3].mean()
        lurch = np.abs(ahead).max() * np.sin(np.pi * ahead / np.abs(ahead).max())
        for part, share in (("shin", 0.4), ("foot", 0.8), ("toe", 0.8)):
            clip[f"{part}.{side}"][:, 1, 3] += share * lurch
    target = stocky().build()
    source, action = walker.add_to_scene(), bpy.data.actions["Walk"]
    ours = Played.of(target, retargeted(source, action, target), STOCKY)
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["direction"] < 10


def test_a_character_whose_own_walk_wades_stands_on_the_floor_that_it_was_modelled_on():
    wader = renamed(Character.demo("Walk").remove("toe.L", "toe.R"), str.upper)
    for bone, matrices in wader.clips["Walk"].items():
        matrices[:, 2, 3] -= 0.2 * (bone != "ROOT")
    target = wader.build()
    skin = with_boxes(target, {f"FOOT.{side}": (x, -0.15, 0) for side, x in (("L", 0.1), ("R", -0.1))})
    source, action = demo_beside("Walk")
    made = retargeted(source, action, target)
    assert np.median(lowest_skin(target, skin, made, range(0, 30, 3))) == approx(0, abs=0.02)


def test_a_large_head_rests_on_the_floor_after_a_fall():
    faller = Character.demo("Walk")
    falling = [turn(-90 * share, "X") for share in np.minimum(np.linspace(0, 1.5, 30), 1)]
    faller.clips["Fall"] = {
        bone: np.array([shift(z=0.1 * fall[1, 2]) @ fall @ rest for fall in falling])
        for bone, rest in faller.rests.items()
        if bone != "root"
    }
    target = stocky().build()
    skin = skin_with_boxes(target, {"Skull": (0, 0, 1.8)}, width=0.35)
    skin_with_boxes(target, {name: target.data.bones[name].head_local for name in STOCKY}, width=0.01)
    source = faller.add_to_scene()
    made = retargeted(source, bpy.data.actions["Fall"], target)
    heights = lowest_skin(target, skin, made, range(0, 30, 2))
    assert heights.min() > -0.03 and heights[-1] < 0.03
    assert play(target, made, [29], names=["Pelvis"])[0, 0, 2, 3] < 0.15


def block_figure():
    """Return a rig whose legs are one bone each, and its skin. Its shoes reach far forward."""
    trunk = stocky().remove(*(name for name in stocky().parents if "_" in name))
    rig = on_both_sides(trunk, {"Leg_*": ("Pelvis", (0.15, 0, 0.3))}).build()
    skin = with_boxes(rig, {"Leg_l": (0.15, 0, 0), "Leg_r": (-0.15, 0, 0)})
    for vertex in skin.data.vertices:
        if vertex.co.z == 0:
            vertex.co.y = -0.22 if vertex.co.y < 0 else 0.12
    return rig, skin


def test_a_leg_of_one_bone_hangs_over_its_sole_and_steps_over_the_floor():
    target, skin = block_figure()
    source, action = demo_beside("Walk")
    made, theirs = retargeted(source, action, target), Played.of(source, action, RIGS["demo"])
    frames = np.linspace(*made.frame_range, len(theirs.joints))
    turns = play(target, made, frames, names=["Leg_l"])[:, 0] @ np.linalg.inv(target.data.bones["Leg_l"].matrix_local)
    assert degrees_between(-turns[:, :3, 2], theirs.bone("thigh", "foot")[:, 0]).mean() < 8
    assert lowest_skin(target, skin, made, frames[::2]).min() > -0.03


def test_a_broad_foot_does_not_dig_its_edge_in():
    walker = Character.demo("Walk")
    for side, sign in (("L", 1), ("R", -1)):
        pivots = np.array([shift(*place) for place in walker.clips["Walk"][f"toe.{side}"][:, :3, 3]])
        for bone in (f"foot.{side}", f"toe.{side}"):
            walker.clips["Walk"][bone] = (
                pivots @ turn(15 * sign, "Y") @ np.linalg.inv(pivots) @ walker.clips["Walk"][bone]
            )
    target = stocky().remove("Toe_l", "Toe_r").build()
    skin = skin_with_boxes(target, {"Foot_l": (0.13, -0.05, 0), "Foot_r": (-0.13, -0.05, 0)}, width=0.2)
    with_boxes(target, {})
    source = walker.add_to_scene()
    with_boxes(source, {})
    made = retargeted(source, bpy.data.actions["Walk"], target)
    assert lowest_skin(target, skin, made, range(0, 30, 2)).min() > -0.03
