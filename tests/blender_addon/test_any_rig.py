"""Each way in which strangers' rigs differ from ours, one at a time, on motion whose truth is known."""

import bpy
import numpy as np
import pytest
from any_rigs import RUN, WALK, bake, read, speed_space
from blendspace.blender_addon import api
from characters import Character, crawler, shift, skin_with_boxes, turn
from mannequins import CLIPS, TOES, points, slide
from mathutils import Matrix
from playback import assign, curves_of, key
from pytest import approx
from walkers import played


def loose_feet(*clips):
    """An IK rig as glTF has it: the feet hang from the root, and the legs end at the shins."""
    character = Character.demo(*clips)
    character.parents |= {"foot.L": "root", "foot.R": "root"}
    return character


def test_feet_that_hang_from_the_root_are_found():
    result = api.analyze(loose_feet("Idle", "Walk", "Run").remove(*TOES).build())
    assert (result["rig"]["feet"], result["warnings"]) == (["foot.L", "foot.R"], [])
    assert result["rig"]["legs"][0] == ["thigh.L", "shin.L", "foot.L"]
    assert [clip["speed"] for clip in result["clips"]] == approx([0, RUN, WALK], rel=0.05)


def test_feet_that_hang_from_the_root_are_locked_and_their_legs_go_with_them():
    character = loose_feet("Idle", "Walk", "Run")
    ankle = np.linalg.inv(character.rests["shin.L"]) @ character.rests["foot.L"][:, 3]
    rig = character.build()
    space = speed_space(rig)
    assert slide(rig, bake(space, 2.2, foot_lock=False, names=["Loose"])) > 0.02
    for speed in (0.7, 2.2):
        locked = bake(space, speed)
        assert slide(rig, locked) < 0.002
        shin, foot = played(rig, locked, ["shin.L", "foot.L"]).swapaxes(0, 1)
        assert shin @ ankle == approx(foot[..., 3], abs=1e-3)


@pytest.mark.parametrize("travels", [False, True])
def test_fingers_that_swing_along_the_floor_are_no_feet(travels):
    character = Character.demo("Idle", "Walk", "Run", travels=travels)
    for side, x in (("L", 0.3), ("R", -0.3)):
        character.attach(f"tip.{side}", f"hand.{side}", shift(x, 0, 0.1))
        for clip in character.clips.values():
            clip[f"tip.{side}"] = np.array([shift(x, y, z - 0.8) for _, y, z in clip[f"hand.{side}"][:, :3, 3]])
    clips = read(character.build())
    assert (clips["Walk"]["feet"], clips["Walk"]["speed"], clips["Run"]["speed"]) == (TOES, approx(WALK), approx(RUN))


@pytest.mark.parametrize("pairs", [2, 3, 4])
def test_many_legs_are_feet_and_a_belly_and_a_tail_are_not(pairs):
    rig = crawler(pairs).build()
    clip = read(rig)["Walk"]
    assert sorted(clip["feet"]) == [f"tip{pair}.{side}" for pair in range(pairs) for side in "LR"]
    assert (clip["speed"], clip["travel_angle"]) == approx((0.5, 0), abs=0.002)
    assert slide(rig, bake(speed_space(rig), 0.3), clip["feet"]) < 0.002


def test_a_hand_keyed_stance_is_one_contact_and_keeps_its_look():
    rig = crawler(2, speed=0.8, eased=True).build()
    space = api.new_space(rig, [bpy.data.actions["Walk"]], ["speed"])
    assert [len(spans) for spans in api.contacts(space, 0).values()] == [1] * 4
    speed = api.describe(space)["examples"][0]["position"]["speed"]
    locked = played(rig, bake(space, speed, in_place=True))[..., :3, 3]
    moved = np.linalg.norm(locked - played(rig, "Walk")[..., :3, 3], axis=-1).max()
    assert 0.002 < moved < 0.03 * api.analyze(rig)["rig"]["size"]


def test_legs_of_one_bone_stand_on_their_skin():
    phases = np.linspace(0, 2 * np.pi, 25)
    rests = {"body": shift(z=0.4), "head": shift(z=0.8), "a": shift(0.1, 0, 0.4), "b": shift(-0.1, 0, 0.4)}
    walk = {
        leg: np.array([rests[leg] @ turn(side * 25 * np.sin(p), "X") for p in phases])
        for leg, side in zip("ab", (1, -1), strict=True)
    }
    rig = Character({"body": None, "head": "body", "a": "body", "b": "body"}, rests, {"Walk": walk}).build()
    skin_with_boxes(rig, {"a": (0.1, 0, 0), "b": (-0.1, 0, 0), "body": (0, 0, 0.8), "head": (0, 0, 1)})
    clip = read(rig)["Walk"]
    at_the_bottom = 0.4 * np.radians(25) * 2 * np.pi / 0.8
    assert (clip["feet"], clip["travel_angle"], clip["speed"]) == (["a", "b"], 0, approx(at_the_bottom, rel=0.05))


def test_legs_that_end_at_the_shin_are_locked_by_their_soles():
    character = crawler(2)
    tips = [bone for bone in character.parents if bone.startswith("tip")]
    ends = {character.parents[tip]: character.rests[tip][:3, 3] for tip in tips}
    rig = character.remove(*tips).build()
    skin_with_boxes(rig, ends | {"body": (0, 0, 0.4), "head": (0, -0.7, 0.4)}, width=0.002)
    space = speed_space(rig)
    assert (sorted(api.describe(space)["feet"]), api.check(space)["figures"]["slide"]["passed"]) == (sorted(ends), True)

    def slowest(action):
        soles = played(rig, action, list(ends)) @ (0, 0.32, 0, 1)
        return np.sort(np.linalg.norm(np.diff(soles, axis=0), axis=-1), axis=0)[:5].mean() * 30

    assert slowest(bake(space, 0.25)) < 0.003 < slowest(bake(space, 0.25, foot_lock=False, warp=False))


def test_a_foot_that_is_down_for_one_frame_gives_the_speed():
    character = Character.demo("Idle")
    stand = {bone: matrices[0] for bone, matrices in character.clips["Idle"].items()}
    keys = [(0, -0.4, 0.2), (2, -0.3, 0.12), (3, -0.14, 0), (4, 0.14, 0), (6, 0.5, 0.4), (12, 0, 0.1), (16, -0.4, 0.2)]
    at, back, up = np.transpose(keys)
    run = {bone: np.array([matrix] * 17) for bone, matrix in stand.items()}
    for side, phases in (("L", np.arange(17) % 16), ("R", (np.arange(17) + 8) % 16)):
        for bone, share in (("shin", 0.5), ("foot", 1), ("toe", 1)):
            moves = [shift(0, share * np.interp(p, at, back), share * np.interp(p, at, up)) for p in phases]
            run[f"{bone}.{side}"] = moves @ run[f"{bone}.{side}"]
    character.clips["Run"] = run
    assert read(character.build())["Run"]["speed"] == approx(0.28 * 30, rel=0.02)


def test_a_gait_on_the_spot_that_drifts_is_read_by_its_feet():
    character = Character.demo("Walk").remove("root")
    walk = character.clips["Walk"]
    drift = np.array([shift(x=x) for x in np.linspace(0, 0.05, len(walk["hips"]))])
    character.clips["Walk"] = {bone: drift @ matrices for bone, matrices in walk.items()}
    assert read(character.build())["Walk"]["speed"] == approx(WALK, rel=0.02)


def test_a_loop_whose_last_frame_is_held_is_closed():
    character = Character.demo("Run")
    for matrices in character.clips["Run"].values():
        matrices[-1] = matrices[-2]
    clip = read(character.build())["Run"]
    assert (clip["seam"], clip["speed"], clip["duration"]) == approx(
        (0, RUN, (len(CLIPS["Run"].pose) - 1) / 30), abs=1e-3
    )


@pytest.mark.parametrize("travels", [False, True])
def test_a_rest_pose_that_is_a_twisted_frame_skews_nothing(travels):
    character = Character.demo("Idle", "Walk", "Run", "Strafe_B", travels=travels).remove("root")
    character.rests = {bone: turn(-10) @ matrices[0] for bone, matrices in character.clips["Run"].items()}
    clips = read(character.build())
    assert [abs(clips[name]["travel_angle"]) for name in ("Walk", "Run", "Strafe_B")] == approx([0, 0, 180], abs=0.1)


def test_a_rest_pose_that_is_folded_skews_nothing():
    """Maya's joints point along their own X, and a BVH's rest pose has every joint unturned."""
    character = Character.demo("Walk", "Run", "Strafe_B", travels=True)
    frames = {
        bone: turn(-90 if bone.endswith(".R") else 90) @ turn(90 * ("." not in bone), "X") for bone in character.parents
    }
    character.map_bones(lambda bone, matrices: matrices @ frames[bone] if bone != "root" else matrices)
    offsets = {
        b: (np.linalg.inv(character.rests[p]) @ character.rests[b])[:3, 3] for b, p in character.parents.items() if p
    }
    for bone, offset in offsets.items():
        character.rests[bone] = character.rests[character.parents[bone]] @ shift(*offset)
    clips = read(character.build())
    assert [abs(clips[name]["travel_angle"]) for name in ("Walk", "Run", "Strafe_B")] == approx([0, 0, 180], abs=0.1)
    assert clips["Walk"]["feet"] == TOES


def test_a_walk_that_looks_over_its_shoulder_still_goes_straight_back():
    character = Character.demo("Idle", "Walk", "Strafe_L", "Strafe_R", "Strafe_BL").remove("root")
    character.clips["Backward"] = {bone: turn(45) @ m for bone, m in character.clips.pop("Strafe_BL").items()}
    rig = character.build()
    assert abs(read(rig)["Backward"]["travel_angle"]) == approx(180, abs=0.1)
    assert "Backward" in api.add_preset(rig, "speed_strafe").examples


def test_sides_that_are_named_as_the_viewer_sees_them_do_not_turn_the_rig_round():
    character = Character.demo("Idle", "Walk")
    rig = character.build()
    for old, new in ((".L", ".x"), (".R", ".L"), (".x", ".R")):
        for action in bpy.data.actions:
            for curve in curves_of(action):
                curve.data_path = curve.data_path.replace(old, new)
        for bone in rig.data.bones:
            bone.name = bone.name.replace(old, new)
    clip = read(rig)["Walk"]
    assert (clip["forward"], clip["travel_angle"], clip["feet"]) == ("-Y", approx(0, abs=0.1), TOES[::-1])


def test_unreals_ik_bones_are_neither_root_nor_feet():
    character = Character.demo("Idle", "Walk", "Run")
    for name in ("ik_foot_root", "ik_hand_root"):
        character.attach(name, None, np.eye(4))
    for side in "LR":
        character.attach(f"ik_foot_{side.lower()}", "ik_foot_root", character.rests[f"foot.{side}"], f"foot.{side}")
        character.attach(f"ik_hand_{side.lower()}", "ik_hand_root", character.rests[f"hand.{side}"], f"hand.{side}")
    clip = read(character.remove("root").build())["Walk"]
    assert (clip["root"], clip["feet"], clip["speed"]) == ("hips", TOES, approx(WALK))


def test_tails_that_an_importer_guessed_change_nothing():
    character = Character.demo("Idle", "Walk", "Run").remove("root")
    expected = api.analyze(character.build())
    character.lengths = dict.fromkeys(character.parents, 30.0)
    found = api.analyze(character.build())
    assert (found["rig"]["feet"], found["warnings"]) == (TOES, [])
    assert found["rig"]["size"] == approx(expected["rig"]["size"], abs=1e-3)
    assert [clip["speed"] for clip in found["clips"]] == approx([0, RUN, WALK], abs=1e-3)


@pytest.mark.parametrize("height", [0.0, 0.3])
def test_an_export_stands_on_the_floor_that_the_rig_stands_on(tmp_path, height):
    """The top bone is low but off the ground, and the feet are top bones too. The whole may be raised."""
    character = Character.demo("Idle", "Walk").remove(*TOES)
    character.parents |= {"foot.L": None, "foot.R": None}
    ankle = character.clips["Idle"]["foot.L"][:, 2, 3].min()
    character.map_bones(lambda bone, matrices: shift(z=height + 0.2 * (bone == "root")) @ matrices)
    api.export(speed_space(character.build(shift(z=height))), tmp_path / "out.glb", format="glb", warp=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "out.glb"))
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    idle = next(action for action in bpy.data.actions if action.name.startswith("Idle"))
    assert points(rig, idle, ["foot.L"])[..., 2].min() == approx(ankle, abs=1e-3)


def test_a_clip_that_is_no_gait_has_the_feet_that_the_rigs_gaits_show():
    character = crawler(2)
    character.clips["Roll"] = {"body": np.array([shift(z=0.3) @ turn(150 + frame, "Y") for frame in range(10)])}
    character.rests = {bone: turn(60, "X") @ rest for bone, rest in character.rests.items()}
    rig = character.build()
    assert read(rig, actions=[bpy.data.actions["Roll"]])["Roll"]["feet"] == read(rig)["Walk"]["feet"] != []


def test_a_bind_pose_at_both_ends_of_a_loop_is_left_out():
    character = Character.demo("Walk")
    walk = character.clips["Walk"]
    character.clips["Walk"] = {b: np.array([character.rests[b], *m, character.rests[b]]) for b, m in walk.items()}
    rig = character.build()
    baked = played(
        rig,
        bake(api.new_space(rig, list(bpy.data.actions), ["speed"]), WALK, in_place=True, foot_lock=False),
        ["hand.L"],
    )
    assert baked[:, 0] == approx(walk["hand.L"], abs=0.002)


def test_an_object_that_is_the_pelvis_does_not_twist_its_gait_aside():
    character = Character.demo("Run", travels=True).remove("root")
    pelvis = character.clips["Run"]["hips"] @ np.linalg.inv(character.rests["hips"]) @ shift(z=0.97)
    character.clips["Run"] = {b: shift(z=0.97) @ np.linalg.inv(pelvis) @ m for b, m in character.clips["Run"].items()}
    rig = character.build(shift(z=0.97))
    rig.rotation_mode = "QUATERNION"
    assign(rig, bpy.data.actions["Run"])
    key(rig, "location", dict(enumerate(pelvis[:, :3, 3])))
    key(rig, "rotation_quaternion", {frame: Matrix(m).to_quaternion() for frame, m in enumerate(pelvis.tolist())})
    clip = read(rig)["Run"]
    assert (clip["motion"], clip["speed"], clip["travel_angle"]) == ("object", approx(RUN, rel=0.01), approx(0, abs=1))


def test_an_idle_that_turns_the_object_aside_does_not_turn_the_gaits():
    rig = Character.demo("Idle", "Walk").build()
    rig.rotation_mode = "XYZ"
    for name, degrees in (("Idle", 40), ("Walk", 0)):
        assign(rig, bpy.data.actions[name])
        key(rig, "rotation_euler", {1: (0, 0, np.radians(degrees))})
    for order in (["Idle", "Walk"], ["Walk", "Idle"]):
        walk = read(rig, actions=[bpy.data.actions[name] for name in order])["Walk"]
        assert (walk["speed"], walk["travel_angle"]) == (approx(WALK, rel=0.01), approx(0, abs=1))


def test_an_idle_whose_root_turns_over_still_feet_is_in_place():
    character = Character.demo("Idle", "Walk")
    roots = character.clips["Idle"]["root"]
    turns = np.array([turn(70 * np.sin(phase)) for phase in np.linspace(0, np.pi, len(roots))])
    character.clips["Idle"]["root"] = turns @ roots
    assert read(character.build())["Idle"]["motion"] == "in_place"


def test_a_foot_in_pieces_that_hang_from_nothing_is_one_foot_and_is_not_torn_off():
    character = Character.demo("Idle", "Walk").remove("root")
    ends = {parent: character.rests[bone][:3, 3] for bone, parent in character.parents.items() if parent}
    ends |= {toe: character.rests[toe][:3, 3] + (0, -0.08, 0) for toe in TOES}
    character.parents = dict.fromkeys(character.parents)
    rig = character.build()
    skin_with_boxes(rig, ends)
    result = api.describe(speed_space(rig))
    assert [foot[-1] for foot in result["feet"]] == ["L", "R"]
    assert result["examples"][1]["position"] == {"speed": approx(WALK, rel=0.01)}
    assert "do not hang from each other" in result["warnings"][0]


def test_a_twist_bone_that_carries_the_skin_of_the_foot_is_no_foot():
    character = Character.demo("Walk")
    for side in "LR":
        character.attach(f"twist.{side}", f"shin.{side}", shift(z=-0.25) @ character.rests[f"shin.{side}"])
    rig = character.build()
    soles = {f"twist.{side}": (x, 0, 0) for side, x in (("L", 0.09), ("R", -0.09))}
    skin_with_boxes(rig, soles | {"hips": (0, 0, 1.4), "head": (0, 0, 1.75)})
    clip = read(rig)["Walk"]
    assert (clip["feet"], clip["speed"]) == (TOES, approx(WALK, rel=0.01))


@pytest.mark.parametrize("name", ["Walk", "Marche"])
def test_legs_that_only_swing_are_a_gait_in_any_language(name):
    character = Character.demo("Walk")
    walk = character.clips.pop("Walk")
    swing = 20 * np.sin(np.linspace(0, 2 * np.pi, len(walk["hips"])))
    character.clips[name] = {bone: np.tile(rest, (len(swing), 1, 1)) for bone, rest in character.rests.items()}
    hip = character.rests["thigh.L"][2, 3]
    for side, sign in (("L", 1), ("R", -1)):
        about_hip = np.array([shift(z=hip) @ turn(sign * angle, "X") @ shift(z=-hip) for angle in swing])
        for bone in (f"thigh.{side}", f"shin.{side}", f"foot.{side}", f"toe.{side}"):
            character.clips[name][bone] = about_hip @ character.rests[bone]
    clip = read(character.build())[name]
    fastest = hip * np.radians(20) * 2 * np.pi / clip["duration"]
    assert (clip["speed"], clip["travel_angle"]) == (approx(0.9 * fastest, rel=0.15), approx(0, abs=1))


def test_a_pole_target_that_dips_under_the_floor_is_no_foot():
    character = loose_feet("Idle", "Walk", "Run").remove(*TOES)
    ends = {parent: character.rests[bone][:3, 3] for bone, parent in character.parents.items() if "foot" not in bone}
    for side in "LR":
        ankle = character.rests[f"foot.{side}"]
        ends[f"foot.{side}"] = ankle[:3, 3] + (0, -0.15, -0.06)
        character.attach(f"knee.{side}", f"foot.{side}", shift(y=-1.2, z=0.4) @ ankle)
    rig = character.build()
    skin_with_boxes(rig, {bone: end for bone, end in ends.items() if bone not in (None, "root")})
    for names in (["Walk"], ["Run"], ["Idle", "Walk", "Run"]):
        assert api.analyze(rig, [bpy.data.actions[name] for name in names])["rig"]["feet"] == ["foot.L", "foot.R"]


def test_a_skin_that_is_not_rendered_still_shows_the_soles():
    rig = Character.demo("Walk").remove(*TOES, "foot.L", "foot.R").build()
    skin_with_boxes(rig, {"shin.L": (0.09, 0, 0), "shin.R": (-0.09, 0, 0), "hips": (0, 0, 1.6)})
    shown = read(rig)["Walk"]["speed"]
    for child in rig.children:
        child.hide_render = True
    assert len(rig.children) > 0
    assert read(rig)["Walk"]["speed"] == shown


@pytest.mark.parametrize("degrees", [90, -90])
def test_a_rig_that_walks_lying_down_gets_a_message_and_no_speeds(degrees):
    rig = Character.demo("Walk", "Run").build()
    rig.rotation_mode, rig.rotation_euler = "XYZ", (np.radians(degrees), 0, 0)
    result = api.analyze(rig)
    assert [clip["speed"] for clip in result["clips"]] == [0, 0]
    assert ["lying down" in warning for warning in result["warnings"]] == [True]


def test_the_twist_of_the_hips_in_one_rough_stride_is_no_turn():
    character = Character.demo("Run", travels=True).remove("root")
    run = character.clips["Run"]
    twists = [turn(15 * np.sin(phase)) for phase in np.linspace(0, 2 * np.pi, len(run["hips"]))]
    run["hips"] = np.array(
        [shift(*m[:3, 3]) @ t @ shift(*-m[:3, 3]) @ m for m, t in zip(run["hips"], twists, strict=True)]
    )
    character.clips["Run"] = {bone: matrices[:-1] for bone, matrices in run.items()}
    clip = read(character.build())["Run"]
    assert (clip["speed"], clip["turn_rate"]) == (approx(RUN, rel=0.02), approx(0, abs=2))


def test_a_skin_that_lies_far_from_its_bones_is_no_evidence():
    character = Character.demo("Walk")
    rig = character.build()
    skin_with_boxes(rig, {bone: rest[:3, 3] + (0, -0.05, 0) for bone, rest in character.rests.items()})
    rig.children[0].location.x = 15
    clip = read(rig)["Walk"]
    assert (clip["feet"], clip["speed"]) == (TOES, approx(WALK, rel=0.01))
