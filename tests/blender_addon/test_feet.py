import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from mannequins import CLIPS, TOES, add, in_place, knee_bend, mannequin, points, slide
from mathutils import Matrix
from playback import curves_of, key, key_data, play, take_action
from pytest import approx
from walkers import cycle, inside, motion, played, previewed, walker

GAITS = ["Idle", "Walk", "Walk_Left", "Walk_Right", "Jog", "Run", "Run_Left", "Run_Right"]


def space_of(names, axes=("speed", "turn_rate"), rig=None):
    rig = rig or mannequin()
    return api.new_space(rig, [add(rig, name) for name in names], axes)


def bake(space, point, **options):
    return api.bake(space, point, **options)["actions"][0]["name"]


@pytest.mark.parametrize("scale", [0.01, 40])
def test_feet_are_found_without_names_at_any_scale(scale):
    numbers = {}
    rig = mannequin(lambda name: numbers.setdefault(name, f"j{len(numbers)}"))
    walk = add(rig, "Walk")
    rig.scale = [scale] * 3
    clip = api.analyze(rig, [walk])["clips"][0]
    assert (clip["feet"], clip["travel_angle"]) == ([numbers[toe] for toe in TOES], approx(0, abs=0.01))


@pytest.mark.parametrize("name", ["Walk", "Run", "Strafe_L", "Turn_Left", "Walk_Uphill"])
def test_contacts_cover_the_true_ones_and_little_more(name):
    truth, last = CLIPS[name].contacts[:-1], len(CLIPS[name].pose) - 1
    for column, ((down, up),) in enumerate(api.contacts(space_of([name]), 0).values()):
        found = (np.arange(last) - down + 0.5) % last <= up - down + 1
        assert found[truth[:, column]].all()
        assert found.sum() <= truth[:, column].sum() + 4  # The heel strikes before the ball is down.


def test_foot_lock_stops_the_slide_without_a_snap():
    space = space_of(GAITS)
    rig = space.id_data
    straightest = min(knee_bend(rig, name) for name in GAITS)
    floor = min(points(rig, name)[..., 2].min() for name in GAITS)
    loose_slides = []
    for point in inside(space, 10):
        loose = bake(space, point, foot_lock=False, names=["Loose"], cycles=2)
        locked = bake(space, point, cycles=2)
        loose_slides.append(slide(rig, loose))
        assert slide(rig, locked) < 0.002
        assert knee_bend(rig, locked) > straightest - 0.1
        assert points(rig, locked)[..., 2].min() > floor - 0.001
        jolts = [np.linalg.norm(np.diff(points(rig, name), 2, axis=0), axis=-1).max() for name in (locked, loose)]
        assert jolts[0] < 1.3 * jolts[1]
    assert max(loose_slides) > 0.04


def test_the_preview_is_locked_like_the_bake():
    space, point = space_of(GAITS), {"speed": 2, "turn_rate": 25}
    baked = played(space.id_data, bake(space, point, cycles=2))
    assert previewed(space, point, range(len(baked))) == approx(baked, abs=1e-4)


def test_foot_lock_hardly_changes_a_clean_clip():
    space = space_of(["Walk", "Run"], ["speed"])
    for name in ("Walk", "Run"):
        baked = bake(space, {"speed": CLIPS[name].speed})
        assert played(space.id_data, baked)[..., :3, 3] == approx(played(space.id_data, name)[..., :3, 3], abs=0.012)


def test_a_walk_run_mix_keeps_its_bob():
    space = space_of(["Walk", "Jog"], ["speed"])

    def bob(action):
        return np.ptp(points(space.id_data, action, ["hips"])[:, 0, 2])

    baked = api.bake(space, {"speed": 1.8})["actions"][0]
    expected = sum(weight * bob(name) for name, weight in baked["weights"].items())
    assert bob(bake(space, {"speed": 1.8}, foot_lock=False, names=["Loose"])) < 0.7 * expected
    assert bob(baked["name"]) > 0.85 * expected


def test_in_place_clips_travel_as_their_feet_say():
    rig = mannequin()
    truths = [clip for clip in CLIPS.values() if clip.loop and len(clip.pose) > 1]
    actions = [add(rig, truth.name, in_place(truth.name)) for truth in truths]
    for truth, clip in zip(truths, api.analyze(rig, actions)["clips"], strict=True):
        assert (clip["motion"], clip["speed"]) == ("in_place", approx(truth.speed, rel=0.03, abs=0.001))
        angles = [math.degrees(angle) for angle in (truth.turn_rate, truth.travel_angle, truth.slope)]
        assert [clip[name] for name in ("turn_rate", "travel_angle", "slope")] == approx(angles, abs=0.5), truth.name
    space = api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Run")], ["speed"])
    name = bake(space, {"speed": 3})
    assert (motion(rig, name, "root")["speed"], slide(rig, name)) == approx((3, 0), abs=0.002)
    space.examples[0].travel_from_feet = False
    assert api.describe(space)["examples"][0]["position"] == {"speed": 0}


@pytest.mark.parametrize(
    ("folder", "scale", "directions", "still"),
    [
        (
            "rig_quaternius_ual",
            None,
            {"Walk_Loop": 0, "Jog_Fwd_Loop": 0, "Sprint_Loop": 0},
            ["Idle_Loop", "Dance_Loop", "Swim*"],
        ),
        (
            "rig_kaykit_knight",
            None,
            {
                "Walking_A": 0,
                "Running_A": 0,
                "Walking_Backwards": 180,
                "Running_Strafe_Left": 60,
                "Running_Strafe_Right": -60,
            },
            ["Idle", "*Attack_Chop", "Jump_*", "Cheer"],
        ),
        ("rig_khronos_fox", 0.01, {"Walk": 0, "Run": 0}, ["Survey"]),
    ],
)
def test_library_clips_get_their_directions_and_planted_feet(shared, folder, scale, directions, still):
    loaded = api.load_inputs([shared / "data" / folder], scale=scale, patterns=[*directions, *still])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    clips = api.analyze(loaded.rig, loaded.actions)["clips"]
    assert {
        clip["name"]: abs(clip["travel_angle"] - directions[clip["name"]]) < 3 for clip in clips if clip["speed"]
    } == dict.fromkeys(directions, True)
    space = api.new_space(loaded.rig, [bpy.data.actions[name] for name in directions], ["speed", "travel_angle"])
    for example in api.describe(space)["examples"]:
        name = bake(space, example["position"])
        assert motion(loaded.rig, name, clips[0]["root"])["speed"] == approx(example["position"]["speed"], rel=0.01)
        assert slide(loaded.rig, name, clips[0]["feet"], part=0.06) < 0.02, example["name"]


def test_the_robot_is_planted_through_its_controls(robot):
    rig, controls = robot.id_data, ["L-LEGIK", "R-LEGIK", "L-ARMIK", "R-ARMIK"]
    assert api.describe(robot)["feet"] == controls
    for point in inside(robot, 6):
        loose = slide(rig, bake(robot, point, foot_lock=False), controls)
        assert slide(rig, bake(robot, point), controls) < 0.002 < loose


def to_fk(rig, action):
    """Key the FK controls where the IK legs are in `action`, and take out its IK keys."""
    pairs = [(f"{part}_fk.{side}", f"ORG-{part}.{side}") for part in ("thigh", "shin", "foot") for side in "LR"]
    for frame in range(int(action.frame_range[1]) + 1):
        play(rig, action, [frame], from_rest=False)
        for control, bone in pairs:
            rig.pose.bones[control].matrix = rig.pose.bones[bone].matrix
            bpy.context.view_layer.update()
            rig.pose.bones[control].keyframe_insert("rotation_quaternion", frame=frame)
    for curve in curves_of(action):
        curve.mute = "foot_ik" in curve.data_path
    take_action(rig, action.name)


@pytest.mark.parametrize("legs", ["IK", "FK"])
def test_a_rigify_rig_blends_plays_and_is_locked(rigify, legs):
    bpy.ops.wm.open_mainfile(filepath=rigify, load_ui=False)
    rig = bpy.context.view_layer.objects.active
    bones, actions = rig.pose.bones, []
    for name, stride, frames, turn in [("Slow", 0.6, 36, 0), ("Fast", 1.0, 24, 0.6)]:
        for frame in range(frames + 1):
            phase = frame / frames
            path = Matrix.Rotation(turn * phase / 2, 4, "Z") @ Matrix.Translation((0, -stride * phase, 0))
            key(bones["root"], "location", {frame: path.translation})
            key(bones["root"], "rotation_quaternion", {frame: Matrix.Rotation(turn * phase, 4, "Z").to_quaternion()})
            key(bones["torso"], "location", {frame: (0, 0, -0.12 + 0.01 * math.cos(4 * math.pi * phase))})
            twist = Matrix.Rotation(0.1 * math.sin(2 * math.pi * phase), 4, "Z").to_quaternion()
            key(bones["hips"], "rotation_quaternion", {frame: twist})
            for side, own in (("L", phase % 1), ("R", (phase + 0.5) % 1)):
                swing = max(own - 0.6, 0) / 0.4
                back = stride * (own - 0.3 - swing * swing * (3 - 2 * swing))
                key(bones[f"foot_ik.{side}"], "location", {frame: (0, back, 0.1 * math.sin(math.pi * swing) ** 2)})
        actions.append(take_action(rig, name))
    if legs == "FK":
        for action in actions:
            to_fk(rig, action)
        bones["thigh_parent.L"]["IK_FK"] = bones["thigh_parent.R"]["IK_FK"] = 1.0
        rig.update_tag()
    space = api.new_space(rig, actions, ["speed"])
    toes = ["DEF-toe.L", "DEF-toe.R"]
    assert (api.describe(space)["feet"], api.describe(space)["warnings"]) == (toes, [])
    loose = slide(rig, bake(space, {"speed": 0.9}, foot_lock=False), toes, 0.4)
    name = bake(space, {"speed": 0.9})
    assert motion(rig, name, "root")["speed"] == approx(0.9, rel=0.01)
    # Constraints turn FK legs with the hips, which the lock does not see.
    assert slide(rig, name, toes, 0.4) < (0.002 if legs == "IK" else 0.01) < loose / 2
    baked = played(rig, name)
    assert previewed(space, {"speed": 0.9}, range(len(baked))) == approx(baked, abs=2e-3)

    warping = api.new_space(rig, actions[:1], ["speed", "turn_rate", "travel_angle"])
    for asked in ({"turn_rate": 60}, {"travel_angle": 80}, {"travel_angle": -150}):
        name = bake(warping, {"speed": 0.5, **asked})
        assert {key: motion(rig, name, "root")[key] for key in asked} == approx(asked, abs=1)
        assert slide(rig, name, toes, 0.4) < (0.005 if legs == "IK" else 0.02)
        bones = ["DEF-upper_arm.L", "DEF-upper_arm.R", "DEF-thigh.L", "DEF-thigh.R", "DEF-shin.L", "DEF-foot.L"]
        left, right, hip, other, knee, ankle = played(rig, name, bones)[0, :, :2, 3] @ [1, 1j]
        chest, pelvis, bend = np.angle([left - right, hip - other, 1j * (knee - (hip + ankle) / 2)], deg=True)
        if asked.get("travel_angle") == 80:
            assert abs(chest) < 20 and 45 < pelvis < 75 and 40 < bend < 110, (chest, pelvis, bend)


def test_a_rig_that_cannot_be_locked_says_why():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    assert '"Leg.L" and "Leg.R" cannot be locked: its leg has no knee' in api.describe(space)["warnings"][0]
    space.feet = "Paw"
    with pytest.raises(api.BlendSpaceError, match='no bone called "Paw"'):
        api.describe(space)


def test_edited_contacts_are_used_and_kept(tmp_path):
    space = space_of(["Walk", "Run"], ["speed"])
    rig, source = space.id_data, key_data(bpy.data.actions["Walk"])
    api.set_contacts(space, "Walk", {"toe.L": [(2, 20)]})
    toe = points(rig, bake(space, {"speed": 1.4}))[:, 0]
    assert np.linalg.norm(toe[18] - toe[8], axis=-1) > 0  # It lifts, as the source does,
    assert (
        np.linalg.norm((toe[18] - toe[8])[:2])
        < 1e-4
        < np.linalg.norm(np.diff(points(rig, "Walk")[[8, 18], 0, :2], axis=0))
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edited.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "edited.blend"))
    space = api.find_space()
    assert api.contacts(space, "Walk")["toe.L"] == [(2, 20)]
    api.set_contacts(space, "Walk", None)
    assert api.contacts(space, "Walk")["toe.L"] != [(2, 20)]
    assert key_data(bpy.data.actions["Walk"]) == source


def test_contacts_can_be_moved_on_the_timeline():
    space, scene = space_of(["Walk", "Run"], ["speed"]), bpy.context.scene
    scene.timeline_markers.new("Mine", frame=9)
    scene.frame_set(77)
    head = space.id_data.pose.bones["head"]
    head.rotation_quaternion = (0, 0, 1, 0)
    bpy.ops.blendspace.edit_contacts()
    with pytest.raises(api.BlendSpaceError, match="Keep or discard"):
        api.remove_space(space)
    assert (space.id_data.animation_data.action.name, len(scene.timeline_markers)) == ("Walk", 5)
    scene.timeline_markers["\u25bc toe.R"].frame = 17
    scene.timeline_markers["\u25b2 toe.R"].frame = 1
    bpy.ops.blendspace.finish_contacts()
    assert api.contacts(space, "Walk")["toe.R"] == [(17, 33)]
    assert (scene.timeline_markers.keys(), scene.frame_current, scene.use_preview_range) == (["Mine"], 77, False)
    assert (space.id_data.animation_data.action, head.rotation_quaternion[:]) == (None, (0, 0, 1, 0))


@pytest.mark.parametrize("place", ["root", "hips", "object"])
def test_root_motion_goes_where_it_is_asked(place):
    space, point = space_of(GAITS[:4]), {"speed": 1, "turn_rate": 20}
    rig = space.id_data
    expected = played(rig, bake(space, point))
    world = played(rig, bake(space, point, root_motion=place))
    assert world[:, 1:] == approx(expected[:, 1:], abs=1e-4)
    assert (rig.location.length > 0.5, rig.pose.bones["root"].location.length > 0.5) == (
        place == "object",
        place == "root",
    )


def test_a_root_bone_is_added_to_a_copy():
    rig = walker(root=False, centimetres=True)
    space = api.new_space(rig, [cycle(rig, f"Gait{n}", n, turn=20, on="Hips", sway=0.03) for n in (1, 3)], ["speed"])
    with pytest.raises(api.BlendSpaceError, match="no root bone"):
        api.bake(space, {"speed": 2}, root_motion="root")
    names = rig.data.bones.keys()
    expected = played(rig, bake(space, {"speed": 2}), names)
    copy = api.add_root_bone(rig)
    name = bake(api.find_space(rig=copy), {"speed": 2})
    assert played(copy, name, names) == approx(expected, abs=1e-4)
    assert (motion(copy, name, "root")["speed"], rig.data.bones.keys()) == (approx(2, rel=1e-3), names)
    assert points(copy, name, ["root"])[..., 2] == approx(0, abs=1e-5)
