"""Rigs that are not built as a mocap skeleton is, judged by Blender's playback."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.retargeting.retargeter import read_character
from characters import Character, shift, skin_with_boxes, turn
from playback import play
from pytest import approx
from retargets import (
    RIGS,
    SIDES,
    STOCKY,
    Played,
    assert_follows,
    degrees_between,
    demo_beside,
    figures,
    on_both_sides,
    renamed,
    retargeted,
    stocky,
    with_boxes,
)


def skinned(rig):
    with_boxes(rig, {})
    return rig


def map_of(character):
    target = character.build()
    source, action = demo_beside("Walk")
    return api.retarget(source, [action], target)["map"]


def test_a_leg_that_stands_on_its_toes_bends_at_its_knee_and_not_at_its_hock():
    legs = {
        "A_*": ("Pelvis", (0.13, 0, 0.7)),
        "B_*": ("A_*", (0.13, -0.12, 0.52)),
        "C_*": ("B_*", (0.13, 0.14, 0.3)),
        "D_*": ("C_*", (0.13, -0.02, 0.02)),
    }
    found = map_of(on_both_sides(stocky().remove(*STOCKY[:4], *STOCKY[7:11]), legs))
    assert [found[f"{part}.L"] for part in ("thigh", "shin", "foot", "toe")] == ["A_l", "B_l", "C_l", "D_l"]


def test_a_straight_leg_of_three_pieces_swings_from_its_top():
    legs = {
        "Leg1_*": ("Pelvis", (0.13, 0, 0.66)),
        "Leg2_*": ("Leg1_*", (0.13, 0, 0.5)),
        "Leg3_*": ("Leg2_*", (0.13, 0, 0.33)),
        "Foot_*": ("Leg3_*", (0.13, 0, 0.1)),
        "Toe_*": ("Foot_*", (0.13, -0.14, 0.03)),
    }
    found = map_of(on_both_sides(stocky().remove(*STOCKY[:4], *STOCKY[7:11]), legs))
    assert (found["thigh.R"], found["shin.R"]) == ("Leg1_r", "Leg3_r")


def test_a_long_bone_out_from_the_spine_is_a_collar_bone():
    arms = {"W_*": ("Back4", (0, 0, 1.13))}
    arms |= {
        f"{name}_*": (f"{above}_*", (x, 0, 1.13)) for above, name, x in zip("WXY", "XYZ", (0.3, 0.58, 0.8), strict=True)
    }
    character = stocky()
    character.remove(
        *(name for name in list(character.parents) if name.startswith(("Collar", "Upper", "Fore", "Hand")))
    )
    found = map_of(on_both_sides(character, arms))
    assert (found["upper_arm.L"], found["forearm.L"]) == ("X_l", "Y_l")


def test_a_shin_is_no_thigh_and_a_bone_over_a_leg_is_no_arm():
    legs = {
        "Side_*": ("Pelvis", (0.1, 0, 0.8)),
        "Haunch_*": ("Side_*", (0.4, 0, 0.8)),
        "Shin_*": ("Haunch_*", (0.4, -0.02, 0.62)),
        "Cannon_*": ("Shin_*", (0.4, -0.03, 0.32)),
        "Paw_*": ("Cannon_*", (0.4, 0, 0.02)),
    }
    trunk = stocky()
    trunk.remove(*(name for name in list(trunk.parents) if "_" in name))
    found = map_of(on_both_sides(trunk, legs))
    assert (found["thigh.L"], found["shin.L"]) == ("Haunch_l", "Shin_l") and "upper_arm.L" not in found


def test_a_leg_of_one_bone_keeps_its_foot():
    legs = {
        "Leg_*": ("Pelvis", (0.13, 0, 0.3)),
        "Foot_*": ("Leg_*", (0.13, 0, 0.12)),
        "FootEnd_*": ("Foot_*", (0.13, -0.12, 0)),
    }
    found = map_of(on_both_sides(stocky().remove(*STOCKY[:4], *STOCKY[7:11]), legs))
    assert (found["thigh.L"], found["foot.L"]) == ("Leg_l", "Foot_l")


def test_legs_that_are_connected_to_bones_beside_the_hips_go_with_the_hips():
    character = on_both_sides(stocky().attach("Root", None, shift()), {"Side_*": ("Root", (0, 0, 0.66))})
    character.parents |= {"Pelvis": "Root", "Thigh_l": "Side_l", "Thigh_r": "Side_r"}
    target = character.build()
    bpy.ops.object.mode_set(mode="EDIT")
    for thigh in (target.data.edit_bones[f"Thigh_{side}"] for side in SIDES):
        thigh.parent.tail, thigh.use_connect = thigh.head, True
    bpy.ops.object.mode_set(mode="OBJECT")
    source, action = demo_beside("Walk")
    assert_follows(
        Played.of(source, action, RIGS["demo"]), Played.of(target, retargeted(source, action, target), STOCKY)
    )


def test_the_loose_pieces_of_auto_rig_pro_move_as_one_body():
    names = {"Pelvis": "root.x", "Nape": "neck.x", "Skull": "head.x"} | {
        f"Back{n}": f"spine_0{n}.x" for n in range(1, 5)
    }
    ours = "thigh_twist leg_stretch foot toes_01 shoulder c_arm_twist_offset forearm_stretch forearm_twist hand"
    for old, new in zip(
        ["Thigh", "Calf", "Foot", "Toe", "Collar", "Upper", "Fore", "ForearmTwist", "Hand"], ours.split(), strict=True
    ):
        names |= {f"{old}_{side}": f"{new}.{side}" for side in SIDES}
    character = renamed(stocky(), names.get).attach("c_traj", None, shift())
    on_both_sides(
        character, {"thigh_stretch.*": ("c_traj", (0.13, -0.01, 0.48)), "arm_stretch.*": ("c_traj", (0.36, 0, 1.13))}
    )
    character.parents |= {
        name: "c_traj" for name in character.parents if "stretch" in name or name in ("root.x", "head.x")
    }
    target = skinned(character.build())
    source, action = demo_beside("Walk")
    made = retargeted(source, action, target)
    assert_follows(Played.of(source, action, RIGS["demo"]), Played.of(target, made, [names[one] for one in STOCKY]))
    arm = play(target, made, range(0, 30, 3), names=["c_arm_twist_offset.l", "arm_stretch.l", "forearm_stretch.l"])[
        ..., :3, 3
    ]
    assert arm[:, 1] == approx((arm[:, 0] + arm[:, 2]) / 2, abs=1e-3)


@pytest.mark.parametrize("number", ["", "_0{}"], ids=["as exported", "as Sketchfab numbers them"])
def test_rigifys_limbs_hang_from_the_bones_that_stand_for_their_parents(number):
    names = dict(zip(STOCKY, RIGS["rigify"], strict=True))
    names |= {name: f"DEF-spine{f'.00{row}' * bool(row)}" for row, name in enumerate(list(stocky().parents)[:7])}
    character = renamed(stocky().remove("Collar_l", "Collar_r", "ForearmTwist_l", "ForearmTwist_r"), names.get)
    for bone in ("spine", "spine.004"):  # The legs, and the arms and the neck, hang from the rig's own mechanism.
        limbs = [name for name, parent in character.parents.items() if parent == f"DEF-{bone}" and name[-1] in "LR5"]
        character.attach(f"ORG-{bone}", None, character.rests[f"DEF-{bone}"]).parents |= dict.fromkeys(
            limbs, f"ORG-{bone}"
        )
    numbered = {name: name + number.format(row) for row, name in enumerate(character.parents)}
    target = renamed(character, numbered.get).build()
    source, action = demo_beside("Walk")
    ours = Played.of(target, retargeted(source, action, target), [numbered[name] for name in RIGS["rigify"]])
    assert_follows(Played.of(source, action, RIGS["demo"]), ours)
    assert api.bone_map(target)["chest"] == numbered["DEF-spine.004"]


def test_a_prop_stays_in_the_hand_that_the_characters_own_walk_has_it_in():
    character, grip = Character.demo("Walk"), shift(0, 0.06, 0.02) @ turn(70, "X")
    character.attach("Spear", "hips", character.rests["hand.R"] @ grip, follows="hand.R")
    character.attach("Pouch", "hips", shift(0.05) @ character.rests["hand.L"], follows="hips")
    character.rests["Spear"] = shift(-1, 0, 1)
    target = skinned(renamed(character, str.upper).build())
    source, action = demo_beside("Run_Left")
    names = ["HAND.R", "SPEAR", "HIPS", "POUCH"]
    hand, spear, hips, pouch = play(target, retargeted(source, action, target), range(15), names=names).swapaxes(0, 1)
    assert spear == approx(hand @ grip, abs=1e-3)
    assert pouch == approx(hips @ np.linalg.inv(character.rests["hips"]) @ character.rests["Pouch"], abs=1e-3)


def test_arms_that_the_source_lacks_hang_down():
    walker = Character.demo("Walk")
    walker.remove(
        *(name for name in list(walker.parents) if name.startswith(("shoulder", "upper_arm", "forearm", "hand")))
    )
    target = stocky().build()
    made = retargeted(walker.add_to_scene(), bpy.data.actions["Walk"], target)
    ours = Played.of(target, made, STOCKY)
    assert degrees_between(ours.bone("upper_arm", "hand"), np.array([0, 0, -1])).max() < 25


def test_a_stride_on_the_spot_is_as_long_as_the_targets_own_legs_make_it():
    """The source steps further than its legs swing, as a cartoon does by its hips and its boots."""
    walker = Character.demo("Walk")
    clip = walker.clips["Walk"]
    swing = 0.8 * (clip["foot.L"][:, 1, 3] - clip["foot.R"][:, 1, 3]) / 2
    for side, sign in (("L", 1), ("R", -1)):
        for bone in (f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe")):
            clip[bone][:, 1, 3] += sign * swing
    target = stocky().build()
    source, action = walker.add_to_scene(), bpy.data.actions["Walk"]
    ours = Played.of(target, retargeted(source, action, target), STOCKY)
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["direction"] < 8


def test_a_boxer_whose_hips_are_turned_walks_the_way_that_he_looks():
    boxer = Character.demo("Walk", travels=True)
    boxer.rests |= {bone: turn(35) @ rest for bone, rest in boxer.rests.items() if bone != "root"}
    clip = boxer.clips["Walk"]
    clip["hips"][:, :3, :3] = turn(35)[:3, :3] @ clip["hips"][:, :3, :3]
    target = renamed(boxer.remove("toe.L", "toe.R"), str.upper).build()
    source, action = demo_beside("Jog")
    made = retargeted(source, action, target)
    start, end = play(target, made, made.frame_range, names=["HIPS"])[:, 0, :3, 3]
    assert degrees_between(end - start, np.array([0, -1, 0])) < 2


def test_limbs_of_one_bone_may_hang_from_bones_out_of_the_spine():
    trunk = stocky()
    trunk.remove(*(name for name in list(trunk.parents) if "_" in name))
    limbs = {"A_*": ("Pelvis", (0, 0, 0.66)), "B_*": ("A_*", (0.2, 0, 0.4))}
    limbs |= {"C_*": ("Back4", (0, 0, 1.13)), "D_*": ("C_*", (0.3, 0, 1.13))}
    target = on_both_sides(trunk, limbs).build()
    ends = {"A_*": (0.2, 0, 0.4), "B_*": (0.2, 0, 0), "C_*": (0.3, 0, 1.13), "D_*": (0.7, 0, 1.13)}
    ends = {n.replace("*", side): (sign * x, y, z) for n, (x, y, z) in ends.items() for side, sign in SIDES.items()}
    skin_with_boxes(target, ends | {"Pelvis": (0, 0, 1.1), "Skull": (0, 0, 1.5)})
    source, action = demo_beside("Walk")
    found = api.retarget(source, [action], target)["map"]
    assert (found["thigh.L"], found["upper_arm.R"]) == ("B_l", "D_r") and "shin.L" not in found


def test_a_twist_bone_is_no_foot_though_the_foot_has_no_skin():
    character = renamed(Character.demo("Walk"), str.upper)
    for side in "LR":
        low = 0.8 * character.rests[f"FOOT.{side}"][:3, 3] + 0.2 * character.rests[f"SHIN.{side}"][:3, 3]
        character.attach(f"TWIST.{side}", f"SHIN.{side}", shift(*low), follows=f"SHIN.{side}")
    target = character.build()
    bones = [bone for bone in target.data.bones if bone.parent and not bone.name.startswith(("FOOT", "TOE"))]
    skin_with_boxes(target, {b.name: np.multiply(b.head_local, (1, 1, "TWIST" not in b.name)) for b in bones})
    target.data.bones["HEAD"].name = "SKULL"
    walker = stocky().add_to_scene()
    assert api.retarget(target, [bpy.data.actions["Walk"]], walker)["map"]["FOOT.L"] == "Foot_l"


def test_a_knee_that_is_modelled_past_straight_bends_forward_as_its_own_walk_does():
    character = renamed(Character.demo("Walk"), str.upper)
    for side in "LR":
        for joint, degrees, bones in (
            ("THIGH", 25, "THIGH SHIN FOOT TOE"),
            ("SHIN", -50, "SHIN FOOT TOE"),
            ("FOOT", 25, "FOOT TOE"),
        ):
            pivot = shift(*character.rests[f"{joint}.{side}"][:3, 3])
            for bone in (f"{name}.{side}" for name in bones.split()):
                character.rests[bone] = pivot @ turn(degrees, "X") @ np.linalg.inv(pivot) @ character.rests[bone]
    target = character.attach("HAT", "HEAD", shift(z=1.9)).build()
    source, action = demo_beside("Jog")
    ours = Played.of(target, retargeted(source, action, target), [name.upper() for name in RIGS["demo"]])
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["direction"] < 10


def test_a_vrm_is_a_character(tmp_path):
    skinned(stocky().build())
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "avatar.glb"))
    Character.demo("Walk").build()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"), copy=True)
    avatar = (tmp_path / "avatar.glb").rename(tmp_path / "avatar.vrm")
    assert api.bone_map(api.load_inputs([tmp_path / "walk.blend"], character=avatar).rig)["shin.L"] == "Calf_l"


def test_a_file_of_clips_that_rests_on_a_frame_with_its_head_back_does_not_bow_the_targets():
    walker = Character.demo("Walk")
    walker.rests["head"] = walker.rests["head"] @ turn(25, "X")
    pivot = shift(*walker.rests["forearm.L"][:3, 3])
    for bone in ("forearm.L", "hand.L"):
        walker.rests[bone] = pivot @ turn(-80, "Y") @ np.linalg.inv(pivot) @ walker.rests[bone]
    target = stocky().build()
    made = retargeted(walker.add_to_scene(), bpy.data.actions["Walk"], target)
    turns = play(target, made, range(0, 30, 3), names=["Skull"])[:, 0] @ np.linalg.inv(
        target.data.bones["Skull"].matrix_local
    )
    assert degrees_between(turns[:, :3, 2], np.array([0, 0, 1])).max() < 8


def test_a_rest_pose_with_twisted_hips_does_not_turn_the_walk():
    walker = Character.demo("Walk", travels=True)
    walker.rests |= {bone: turn(9) @ turn(6, "Y") @ rest for bone, rest in walker.rests.items() if bone != "root"}
    target = stocky().build()
    made = retargeted(walker.add_to_scene(), bpy.data.actions["Walk"], target)
    start, end = play(target, made, made.frame_range, names=["Pelvis"])[:, 0, :3, 3]
    assert degrees_between(end - start, np.array([0, -1, 0])) < 1


def test_a_limb_ends_where_its_skin_does_and_not_where_an_exporter_marks_a_tail():
    character = on_both_sides(
        stocky().remove("Toe_l", "Toe_r", "Foot_l", "Foot_r"), {"Calf_*_end": ("Calf_*", (0.13, -0.3, -0.1))}
    )
    target = character.build()
    ends = {bone.name: bone.head_local for bone in target.data.bones if not bone.name.endswith("_end")}
    skin_with_boxes(target, ends | {"Calf_l": (0.13, -0.02, 0), "Calf_r": (-0.13, -0.02, 0)})
    layout = next(read_character(target, "").bodies()).layout
    assert layout.end(layout.skeleton.index("Calf_l")) == approx([0.13, -0.02, 0], abs=0.05)


@pytest.mark.parametrize("face", [(), ("Muzzle", "Chin")], ids=["alone", "with a muzzle and a jaw"])
def test_a_head_is_told_from_its_neighbours_that_have_as_much_skin(face):
    character = stocky()
    for row, bone in enumerate(face):
        character.attach(bone, "Skull", shift(0, -0.1, 1.4 - 0.1 * row))
    target = skinned(character.build())
    skin_with_boxes(target, dict.fromkeys(["Pelvis", *face], (0, -0.2, 1.4)))
    skin_with_boxes(target, {"Nape": (0, 0, 1.25)})
    skin_with_boxes(target, {"Nape": (0, 0, 1.28), "Skull": (0, 0, 1.5)})
    source, action = demo_beside("Walk")
    assert api.retarget(source, [action], target)["map"]["head"] == "Skull"


def test_a_neck_that_is_named_after_its_head_is_still_the_neck():
    names = {"Nape": "head1_neck", "Skull": "head1_head"}
    assert map_of(renamed(stocky(), lambda name: names.get(name, name)))["head"] == "head1_head"


def test_a_rig_with_no_skin_stands_as_it_rests_though_its_only_clip_is_in_the_air():
    jumper = renamed(Character.demo("Run"), str.upper).attach("HAT", "HEAD", shift(z=1.9))
    for bone, matrices in jumper.clips["Run"].items():
        matrices[:, 2, 3] += 0.15 * (bone != "ROOT")
    target = jumper.build()
    source, action = demo_beside("Walk")
    ours = Played.of(target, retargeted(source, action, target), [name.upper() for name in RIGS["demo"]])
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["height"] < 0.015
