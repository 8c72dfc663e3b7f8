"""Clips and rigs as they come from libraries, other packages and people in a hurry."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.core.anim.pose import Pose
from blendspace.core.demo import demo_skeleton
from blendspace.core.maths import quat
from mannequins import CLIPS, TOES, add, in_place, mannequin, points, slide, stretch
from playback import key, take_action
from pytest import approx
from walkers import motion, played

ROOT, HIPS = 1, 2


def bake(space, point, **options):
    return api.bake(space, point, **options)["actions"][0]["name"]


def onto_hips(pose, travel=True):
    """Return `pose` with its root's turn, and its travel too, moved onto the hips."""
    skeleton = demo_skeleton()
    hips, moved = skeleton.world(pose)[:, HIPS], pose.copy()
    moved.rotation[:, ROOT] = quat.IDENTITY
    moved.location[:, ROOT] *= not travel
    basis = np.linalg.inv(skeleton.world(moved)[:, ROOT] @ skeleton.offsets[HIPS]) @ hips
    moved.location[:, HIPS], moved.rotation[:, HIPS] = basis[:, :3, 3], quat.from_matrix(basis)
    return moved


def with_bones(rig, bones):
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail) in bones.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")


def test_forward_and_backward_clips_never_cancel():
    rig = mannequin()
    space = api.new_space(rig, [add(rig, n) for n in ("Idle", "Walk", "Run", "Strafe_B")], ["speed", "travel_angle"])
    for speed, angle, backwards in [(2, 1, False), (2, 40, False), (0.7, 180, True), (0.7, -170, True)]:
        found = api.evaluate(space, {"speed": speed, "travel_angle": angle})
        assert found["measured"]["speed"] == approx(speed, rel=0.01)
        assert set(found["weights"]) <= ({"Idle", "Strafe_B"} if backwards else {"Idle", "Walk", "Run"})
    api.remove_axis(space, "travel_angle")
    assert 'No axis tells "Strafe_B"' in api.describe(space)["warnings"][0]


@pytest.mark.parametrize("kind", ["root", "hips", "in_place"])
@pytest.mark.parametrize("name", ["Walk", "Jog", "Run_Left"])
def test_a_loop_without_its_closing_frame_is_the_same_loop(kind, name):
    rig, truth = mannequin(), CLIPS[name]
    pose = {"root": truth.pose, "hips": onto_hips(truth.pose), "in_place": in_place(name)}[kind]
    clip, whole = api.analyze(rig, [add(rig, name, pose[:-1]), add(rig, "Whole", pose)])["clips"]
    assert (clip["motion"], clip["loops"], clip["duration"]) == (kind, True, approx((len(pose) - 1) / 30, abs=1e-5))
    assert (clip["speed"], clip["turn_rate"]) == (
        approx(whole["speed"], rel=0.01),
        approx(np.degrees(truth.turn_rate), abs=1),
    )
    baked = bake(
        api.new_space(rig, [bpy.data.actions[name]], ["speed"]), None, foot_lock=False, in_place=kind == "in_place"
    )
    assert points(rig, baked)[:-1] == approx(points(rig, name), abs=1e-4)


@pytest.mark.parametrize("node", [ROOT, HIPS])
def test_drift_does_not_hide_an_in_place_gait(node):
    rig, pose = mannequin(), in_place("Run")
    pose.location[:, node, 0] += np.linspace(0, 0.01, len(pose))
    clip = api.analyze(rig, [add(rig, "Run", pose)])["clips"][0]
    assert (clip["motion"], clip["speed"]) == ("in_place", approx(4, rel=0.01))


def test_a_treadmill_take_gives_a_cycle():
    rig, pose = mannequin(), stretch("Run", 3, 110)
    pose[:, ROOT] = Pose.identity(len(pose))
    (example,) = api.describe(api.new_space(rig, [add(rig, "Take", pose)], ["speed"], cycles=True))["examples"]
    assert (example["duration"], example["position"]["speed"]) == approx((20 / 30, 4), rel=0.01)


def test_cycles_go_straight_without_a_turn_axis(shared):
    loaded = api.load_inputs([shared / "data" / "o3de_inbetween_corpus" / "Walk1.bvh"], scale=0.01)
    space = api.new_space(loaded.rig, loaded.actions, ["speed"], cycles=True)
    for baked in api.bake(space, api.grid(space, [4]))["actions"]:
        assert motion(loaded.rig, baked["name"], "C_pelvis_JNT")["turn_rate"] == approx(0, abs=0.01)


def test_a_root_that_travels_under_hips_that_turn():
    rig = mannequin()
    actions = [add(rig, "Walk"), add(rig, "Walk_Left", onto_hips(CLIPS["Walk_Left"].pose, travel=False))]
    name = bake(api.new_space(rig, actions), {"turn_rate": 30})
    found = motion(rig, name, "root")
    assert (found["turn_rate"], found["speed"], slide(rig, name)) == approx((30, 1.4, 0), abs=0.03)


def test_a_turn_on_the_spot_on_the_hips_measures_its_angle():
    rig = mannequin()
    clips = api.analyze(rig, [add(rig, n, onto_hips(CLIPS[n].pose)) for n in ("Pivot_Left_90", "Start_Right_90")])
    assert [clip["turn_angle"] for clip in clips["clips"]] == [approx(90, abs=1), approx(-90, abs=10)]


def test_a_mirrored_object_still_walks_forward():
    rig = mannequin()
    walk = add(rig, "Walk")
    rig.scale.x = -1
    assert api.analyze(rig, [walk])["clips"][0]["velocity_forward"] == approx(1.4, abs=1e-4)


def test_the_height_that_a_clip_was_recorded_at_does_not_matter():
    rig, raised = mannequin(), CLIPS["Run"].pose.copy()
    raised.location[:, ROOT] += quat.mul_vec(
        quat.from_matrix(np.array(rig.data.bones["root"].matrix_local).T), np.array([0, 0, 0.2])
    )
    name = bake(api.new_space(rig, [add(rig, "Walk"), add(rig, "Run", raised)], ["speed"]), {"speed": 2.7})
    assert points(rig, name)[..., 2].min() == approx(points(rig, "Walk")[..., 2].min(), abs=0.002)


def test_long_clothing_is_no_foot():
    rig = mannequin()
    walk = add(rig, "Walk", in_place("Walk"))
    with_bones(rig, {f"flap.{s}": ("hips", (x, 0.2, 0.1), (x, 0.2, 0.02)) for s, x in (("L", 0.3), ("R", -0.3))})
    clip = api.analyze(rig, [walk])["clips"][0]
    assert (clip["feet"], clip["speed"]) == (TOES, approx(1.4, rel=0.01))


def test_a_foot_without_a_toe_is_planted_at_its_ball():
    rig = mannequin()
    run = add(rig, "Run_Left", in_place("Run_Left"))
    bpy.ops.object.mode_set(mode="EDIT")
    for toe in TOES:
        rig.data.edit_bones.remove(rig.data.edit_bones[toe])
    bpy.ops.object.mode_set(mode="OBJECT")
    clip = api.analyze(rig, [run])["clips"][0]
    assert (clip["speed"], clip["turn_rate"]) == approx((4, 60), rel=0.01)


def test_an_engines_ik_bones_stay_on_the_locked_feet():
    rig = mannequin()
    actions = [add(rig, name) for name in ("Walk", "Run_Left")]
    with_bones(rig, {"ik_foot": ("root", (0, 0, 0), (0, 0.1, 0))})
    for action in actions:
        root, foot = played(rig, action, ["root", "foot.L"]).swapaxes(0, 1)
        rest = np.array(rig.data.bones["root"].matrix_local.inverted() @ rig.data.bones["ik_foot"].matrix_local)
        key(rig.pose.bones["ik_foot"], "location", dict(enumerate((np.linalg.inv(root @ rest) @ foot)[:, :3, 3])))
        take_action(rig, action.name)
    target, ankle = points(
        rig, bake(api.new_space(rig, actions, ["speed"]), {"speed": 2.2}), ["ik_foot", "foot.L"]
    ).swapaxes(0, 1)
    assert target == approx(ankle, abs=1e-4)


def test_feet_that_do_not_inherit_rotation_turn_with_the_character():
    rig, skeleton = mannequin(), demo_skeleton()
    actions = []
    for name in ("Walk", "Run_Left"):
        pose, world = CLIPS[name].pose.copy(), skeleton.world(CLIPS[name].pose)
        for foot in (skeleton.index("foot.L"), skeleton.index("foot.R")):
            rig.data.bones[skeleton.names[foot]].use_inherit_rotation = False
            pose.rotation[:, foot] = quat.from_matrix(np.linalg.inv(skeleton.rest_world[foot]) @ world[:, foot])
        actions.append(add(rig, name, pose))
    name = bake(api.new_space(rig, actions, ["speed"]), {"speed": 2.5}, cycles=3)
    root, toe = played(rig, name, ["root", "toe.L"]).swapaxes(0, 1)
    assert np.linalg.inv(root[-1]) @ toe[-1] == approx(np.linalg.inv(root[0]) @ toe[0], abs=1e-4)
    assert slide(rig, name) < 0.002
