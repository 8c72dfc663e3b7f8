"""Clips on other characters, judged by Blender's playback."""

import re

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character
from characters import Character, shift, turn
from clip_files import export, refusal, start
from playback import add_object, key, key_data, play, snapshot
from pytest import approx
from retargets import (
    RIGS,
    STOCKY,
    Played,
    assert_follows,
    degrees_between,
    demo_beside,
    disguised,
    figures,
    retargeted,
    stocky,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:io_scene_fbx")


def follows(source, action, target, bones=STOCKY, **options):
    made = retargeted(source, action, target)
    assert_follows(Played.of(source, action, RIGS["demo"]), Played.of(target, made, bones), **options)
    return made


@pytest.mark.parametrize("clip", ["Walk", "Run_Left", "Strafe_B"])
def test_an_a_pose_drives_a_t_pose_of_other_proportions_and_loops_stay_closed(clip):
    target = stocky().build()
    source, action = demo_beside(clip)
    made = follows(source, action, target)
    assert made.frame_range[:] == action.frame_range[:]
    first, last = play(target, made, made.frame_range)
    assert np.linalg.inv(first[0]) @ first == approx(np.linalg.inv(last[0]) @ last, abs=1e-4)


@pytest.mark.parametrize(
    "placement",
    [shift(3, -2) @ turn(90) @ np.diag([0.01, 0.01, 0.01, 1]), turn(90, "X"), np.diag([-1.0, 1, 1, 1])],
    ids=["centimetres", "Y up", "mirrored"],
)
def test_the_objects_own_transform_does_not_matter(placement):
    character = stocky().map_bones(lambda _, matrix: matrix @ np.diag([np.sign(np.linalg.det(placement)), 1, 1, 1]))
    target = character.map_bones(lambda _, matrix: shift(*placement[:3, 3]) @ matrix).build(placement)
    follows(*demo_beside("Walk"), target)


def test_a_character_walks_its_own_way_from_its_own_place_on_its_own_floor():
    target = stocky().build()
    target.location, target.rotation_euler.z = (5, 1, 2), np.pi / 2
    source, action = demo_beside("Walk")
    joints = Played.of(target, retargeted(source, action, target), STOCKY).joints
    hips = joints[:, :, 0].mean(axis=1)
    assert hips[0, :2] == approx([5, 1], abs=0.05) and degrees_between(hips[-1] - hips[0], np.array([1, 0, 0])) < 1
    assert joints[..., 3, 2].min() == approx(2.03, abs=0.002)


def test_a_gait_on_the_spot_stays_there_with_its_feet_going_back_at_one_speed():
    target = stocky().build()
    source, action = demo_beside("Walk", travels=False)
    world = play(target, follows(source, action, target), range(30))
    assert np.ptp(world[:, 0, :2, 3], axis=0).max() < 0.06


def test_a_slope_is_kept_and_scaled():
    target = stocky().build()
    source, action = demo_beside("Walk_Uphill")
    theirs, ours = (
        Played.of(source, action, RIGS["demo"]),
        Played.of(target, retargeted(source, action, target), STOCKY),
    )
    rises = [(one.joints[-1] - one.joints[0])[..., 2] / one.leg for one in (theirs, ours)]
    assert rises[0].min() > 0.1 and rises[1] == approx(rises[0], abs=1e-3)
    assert figures(theirs, ours)["slide"] < 0.02


def test_without_the_lock_limbs_point_exactly_as_the_sources_do():
    target = stocky().build()
    source, action = demo_beside("Run")
    ours = Played.of(target, retargeted(source, action, target, foot_lock=False), STOCKY)
    assert figures(Played.of(source, action, RIGS["demo"]), ours)["direction"] < 0.1


def test_spines_share_a_bend_and_twist_bones_a_roll():
    target = stocky().build()
    source, _ = demo_beside("Idle")
    for bone, rotation in (("chest", (0.966, 0.259, 0, 0)), ("hand.L", (0.707, 0, 0.707, 0))):
        key(source.pose.bones[bone], "rotation_quaternion", {0: (1, 0, 0, 0), 10: rotation})
    made = retargeted(source, source.animation_data.action, target, foot_lock=False)
    before, after = play(target, made, [0, 10], names=["Back1", "Back2", "Back3", "Back4", "ForearmTwist_l", "Fore_l"])
    turns = after[:, :3, :3] @ np.linalg.inv(before[:, :3, :3])
    angles = [np.degrees(np.arccos(min((np.trace(one) - 1) / 2, 1))) for one in (*turns[:4], turns[5].T @ turns[4])]
    assert angles[0] < 1 < angles[2] < 29 and angles[3:] == approx([30, 45], abs=1)


def test_feet_and_hands_that_hang_from_the_root_stay_on_their_limbs():
    character = stocky().attach("Root", None, shift())
    for bone in ("Pelvis", "Foot_l", "Foot_r", "Hand_l", "Hand_r"):
        character.parents[bone] = "Root"
    target = character.build()
    source, action = demo_beside("Walk")
    ours = Played.of(target, follows(source, action, target), STOCKY)
    assert (
        max(np.ptp(np.linalg.norm(ours.bone(*bone), axis=-1)) for bone in [("shin", "foot"), ("forearm", "hand")])
        < 1e-4
    )


def test_a_rig_with_ik_legs_gets_keys_on_its_targets_and_poles():
    character = stocky().attach("Root", None, shift())
    character.parents["Pelvis"] = "Root"
    for side in "lr":
        character.attach(f"FootIK_{side}", "Root", shift(*character.rests[f"Foot_{side}"][:3, 3] * [1, 1, 0]))
        character.attach(f"Ankle_target_{side}", f"FootIK_{side}", character.rests[f"Foot_{side}"])
        character.attach(f"Pole_{side}", "Root", shift(y=-0.6) @ character.rests[f"Calf_{side}"])
    target = character.build()
    for side in "lr":
        for name in ("FootIK", "Ankle_target", "Pole"):
            target.data.bones[f"{name}_{side}"].use_deform = False
        ik, copy = (
            target.pose.bones[f"{b}_{side}"].constraints.new(c) for b, c in [("Calf", "IK"), ("Foot", "COPY_ROTATION")]
        )
        ik.target, ik.subtarget = copy.target, copy.subtarget = target, f"Ankle_target_{side}"
        ik.pole_target, ik.pole_subtarget, ik.pole_angle, ik.chain_count = target, f"Pole_{side}", -np.pi / 2, 2
    made = follows(*demo_beside("Walk_Left"), target)
    keyed = {path.split('"')[1] for path, *_ in key_data(made)}
    assert {"FootIK_l", "Pole_r"} < keyed and "Ankle_target_l" not in keyed


def test_constraints_that_no_key_can_reach_are_named():
    target = stocky().build()
    ik = target.pose.bones["Calf_l"].constraints.new("IK")
    ik.target, ik.chain_count = add_object("Nail", location=(0.2, 0, 0.1)), 2
    source, action = demo_beside("Walk")
    assert re.search('constraints keep.*"Foot_l"', *api.retarget(source, [action], target)["warnings"])


@pytest.mark.parametrize(("legs", "pole"), [("ik", False), ("ik", True), ("fk", False)])
def test_rigify_gets_keys_on_the_controls_that_its_switches_choose(rigify, legs, pole):
    bpy.ops.wm.open_mainfile(filepath=rigify, load_ui=False)
    target = bpy.context.view_layer.objects.active
    for limb in ("thigh_parent.L", "thigh_parent.R", "upper_arm_parent.L"):
        target.pose.bones[limb]["IK_FK"], target.pose.bones[limb]["pole_vector"] = float(legs == "fk"), pole
    source, action = demo_beside("Walk_Right")
    made = follows(source, action, target, RIGS["rigify"])
    keyed = {path.split('"')[1] for path, *_ in key_data(made)}
    assert not [name for name in keyed if name.startswith(("DEF", "ORG", "MCH"))]
    assert keyed & {"foot_ik.L", "foot_fk.L"} == {f"foot_{legs}.L"} and ("thigh_ik_target.L" in keyed) == pole
    # And back, from the controls.
    again = retargeted(target, made, source)
    assert_follows(Played.of(target, made, RIGS["rigify"]), Played.of(source, again, RIGS["demo"]))


def assert_same_turns(source, action, copy, names):
    """Each bone of `copy` was made with the axes of the source's, rolled by a known angle."""
    frames = np.linspace(*action.frame_range, 12)
    result = api.retarget(source, [action], copy, foot_lock=False)
    assert result["map"] == {name: new for name, (new, _) in names.items()}
    theirs = play(source, action, frames, names=list(names))
    ours = play(copy, bpy.data.actions[result["actions"][0]["name"]], frames, names=[new for new, _ in names.values()])
    expected = theirs @ np.array([turn(roll, "Y") for _, roll in names.values()])
    assert max(degrees_between(expected[..., :3, axis], ours[..., :3, axis]).max() for axis in range(3)) < 1


def test_a_disguised_copy_moves_as_its_original_at_every_joint():
    source, action = demo_beside("Jog_Left")
    poses = {
        "upper_arm.L": turn(-55, "Y"),
        "upper_arm.R": turn(55, "Y"),
        "thigh.L": turn(-9, "Y"),
        "thigh.R": turn(9, "Y"),
    }
    assert_same_turns(
        source, action, *disguised(source, poses | {"shin.L": turn(20, "X"), "shin.R": turn(20, "X")}, 1.4)
    )


def test_a_disguised_copy_of_a_rig_with_fingers(shared):
    loaded = api.load_inputs([shared / "data/rig_quaternius_ual"], patterns=["Walk_Loop"])
    poses = {"DEF-upper_arm.L": turn(45, "Y"), "DEF-upper_arm.R": turn(-45, "Y"), "DEF-spine.002": turn(10, "X")}
    assert_same_turns(loaded.rig, *loaded.actions, *disguised(loaded.rig, poses, 0.6))


def test_a_clip_of_a_taller_character_stands_on_the_floor(tmp_path):
    for name, size in (("Idle", 1.0), ("Walk", 1.15)):
        character = Character.demo(name, travels=True).remove("root")
        character.map_bones(lambda _, matrix, size=size: np.diag([size, size, size, 1]) @ matrix).build()
        export(tmp_path / f"{name}.fbx", bake_anim_use_nla_strips=False)
    loaded = api.load_inputs([tmp_path])
    walk = Played.of(loaded.rig, loaded.actions[1], RIGS["demo"])
    assert re.search('"Walk.fbx": Retargeted .* 0.87', *loaded.warnings)
    assert walk.joints[..., 3, 2].min() == approx(0.022, abs=0.002)
    assert np.ptp(walk.joints[:, 0, 0, 1]) / walk.seconds == approx(1.4, rel=0.01)


def test_markers_ranges_and_properties_come_along_and_nothing_else_changes():
    target = stocky().build()
    source, action = demo_beside("Walk")
    source.animation_data_create().action = action
    key(source, '["noise"]', {0: 0.25, 20: 0.75})
    source.animation_data.action = None
    action.pose_markers.new("Step").frame, action["author"] = 7, "me"
    action.use_frame_range, action.frame_range, action.use_cyclic = True, (2, 20), True
    before = snapshot(target)
    made = retargeted(source, action, target)
    assert snapshot(target, ignore=[made]) == before
    assert [(marker.name, marker.frame) for marker in made.pose_markers] == [("Step", 7)]
    assert (made.frame_range[:], made.use_cyclic, made["author"]) == ((2, 20), True, "me")
    play(target, made, [20])
    assert target["noise"] == approx(0.75)


def test_cancelling_adds_nothing():
    target = stocky().build()
    source, action = demo_beside("Walk")
    before = snapshot(target)

    def cancel(label, done, total):
        if (label, done) == ("Retargeting", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.retarget(source, [action, action], target, progress=cancel)
    assert snapshot(target) == before and not api.bone_map(target)


@pytest.fixture(scope="module")
def real_clips(shared):
    """Files of clips, and by clip its playback and whether it is a walk."""
    files = [shared / "data/cmu_16_speed_turn/16_27.bvh", shared / "data/accad_male1/Male1_C11_RunTurnLeft90.bvh"]
    played = {}
    for file in files:
        loaded = api.load_inputs([file])
        played[file.stem] = Played.of(loaded.rig, *loaded.actions, RIGS["cmu"], 61), "Run" not in file.stem
    return files, played


@pytest.mark.parametrize(
    ("name", "file", "standing"),
    [
        ("demo", "", None),
        ("knight", "rig_kaykit_knight/Knight.glb", None),
        ("mannequiny", "zoo/mannequiny.glb", 0.024),
        ("kenney", "zoo/kenney_human.glb", None),
    ],
)
def test_raw_mocap_goes_on_real_characters(shared, real_clips, tmp_path, name, file, standing):
    start()
    if not file:
        add_character(bpy.context.scene)
    loaded = api.load_inputs(real_clips[0], character=shared / "data" / file if file else export(tmp_path / "a.blend"))
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    assert [action.name for action in loaded.actions] == list(real_clips[1])
    for action, (source, is_walk) in zip(loaded.actions, real_clips[1].values(), strict=True):
        assert_follows(source, Played.of(loaded.rig, action, RIGS[name], 61), standing, is_walk)


def test_a_rest_pose_in_the_air_is_stood_up_without_any_clip_of_its_own(shared, real_clips):
    bpy.ops.import_scene.gltf(filepath=str(shared / "data/zoo/mannequiny.glb"))
    bpy.data.batch_remove(bpy.data.actions)
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    (action,) = api.import_clips(rig, real_clips[0][:1]).actions
    ours = Played.of(rig, action, RIGS["mannequiny"], 61)
    assert_follows(real_clips[1][action.name][0], ours, 0.024)
    assert degrees_between(ours.bone("thigh", "upper_arm").mean(axis=(0, 1)), np.array([0, 0, 1])) < 12


def test_one_fox_walks_as_another_and_no_person_does(shared):
    fox, paws = shared / "data/zoo/fox.glb", [f"{leg}_Leg_Tip_{side}" for leg in ("Back", "Front") for side in "LR"]
    loaded = api.load_inputs([shared / "data/rig_khronos_fox"], character=fox, patterns=["Walk"])
    assert loaded.bone_map["b_LeftLeg01_015"] == "Back_Leg_Upper_L"
    assert loaded.bone_map["b_RightForeArm_07"] == "Front_Leg_Lower_R"
    tips = play(loaded.rig, *loaded.actions, np.linspace(*loaded.actions[0].frame_range, 22), names=paws)[..., :3, 3]
    assert np.abs(np.median(np.sort(tips[..., 2], axis=0)[:6], axis=0) - 0.03).max() < 0.06
    assert np.ptp(tips[..., 1], axis=0).min() > 0.4 and np.corrcoef(tips[:, :2, 1].T)[0, 1] < -0.5
    said = refusal(shared / "data/cmu_16_speed_turn/16_35.bvh", character=fox)
    assert said == '"16_35.bvh" does not match "fox.glb": it has 2 legs, not 4. Use clips of a like creature.'
