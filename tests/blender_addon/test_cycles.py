import json
from html.parser import HTMLParser

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.core.anim.pose import Pose
from blendspace.core.maths import quat
from mannequins import CLIPS, add, knee_bend, mannequin, points, slide, stretch
from playback import key_data
from pytest import approx
from walkers import inside, motion, played


def raw(pose, seed=0):
    """Return `pose` with a slow wander in every joint, as no actor repeats a stride exactly."""
    random = np.random.default_rng(seed)
    time = np.arange(len(pose))[:, None, None] / 30
    wander = 0.03 * np.sin(time * random.uniform(1, 3, (1, 1, 3)) + random.uniform(0, 6, (1, len(pose.location[0]), 3)))
    wander[:, :2] = 0
    return Pose(pose.location, quat.mul(pose.rotation, quat.from_rotvec(wander)), pose.scale)


def joined(*poses):
    """Return the poses one after another, each carrying on from where the last one's root ended."""
    whole = poses[0]
    for pose in poses[1:]:
        pose, end = pose.copy(), whole[-1, 1]
        pose.location[:, 1] = end.location + quat.mul_vec(end.rotation, pose.location[:, 1])
        pose.rotation[:, 1] = quat.mul(end.rotation, pose.rotation[:, 1])
        whole = Pose(
            *(np.concatenate([getattr(whole, p)[:-1], getattr(pose, p)]) for p in ("location", "rotation", "scale"))
        )
    return whole


def positions(space):
    return np.array([list(example["position"].values()) for example in api.describe(space)["examples"]])


def test_a_raw_take_becomes_a_clean_loop_and_is_not_changed():
    rig = mannequin()
    pose = raw(stretch("Walk", 5, 70))
    pose[0] = Pose.identity(len(pose.location[0]))  # A rest-pose first frame.
    take = add(rig, "Take", pose, frames=np.arange(10, 81))
    source = key_data(take)
    space = api.new_space(rig, [take], ["speed"], cycles=True)
    (example,) = space.examples
    assert example.frame_start > 10
    assert example.frame_end - example.frame_start == 32
    name = api.bake(space, {"speed": 1.4}, cycles=2)["actions"][0]["name"]
    joints = played(rig, name)[..., :3, 3]
    jolts = np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).max(axis=1)
    assert jolts.max() < 1.3 * np.linalg.norm(np.diff(played(rig, take)[1:, :, :3, 3], 2, axis=0), axis=-1).max()
    assert joints[32] - joints[0] == approx(np.tile([0, -1.4 * 32 / 30, 0], (len(joints[0]), 1)), abs=1e-4)
    assert slide(rig, name, part=0.4) < 0.002
    assert key_data(take) == source


def test_a_turning_take_keeps_its_turn_and_a_long_one_gives_several_strides():
    rig = mannequin()
    turning = add(rig, "Turning", raw(joined(stretch("Walk", 0, 32), stretch("Walk_Left", 0, 45))))
    assert positions(api.new_space(rig, [turning], cycles=True))[-1] == approx([1.4, 60], rel=0.05)
    long = add(rig, "Long", raw(joined(stretch("Walk", 0, 96), stretch("Jog_Right", 0, 88), stretch("Run", 0, 80))))
    assert positions(api.new_space(rig, [long], cycles=True)) == approx(np.array([[1.4, 0], [2.6, -60], [4, 0]]), abs=2)


def test_the_button_finds_cycles_and_flags_what_has_none():
    rig = mannequin()
    takes = [add(rig, "Run"), add(rig, "Take", raw(stretch("Walk", 7, 55))), add(rig, "Pivot_Left_90")]
    takes += [add(rig, name, raw(stretch(clip, 3, 75))) for name, clip in [("Slow", "Walk_Slow"), ("Back", "Strafe_B")]]
    takes.append(add(rig, "Half", stretch("Walk", 0, 20)))
    space = api.new_space(rig, [take for take in takes if take.name != "Pivot_Left_90"], ["speed"])
    warnings = api.find_cycles(space)["warnings"]
    assert [(example.name, example.close_loop, example.mute) for example in space.examples] == [
        ("Run", False, False),
        ("Take", True, False),
        ("Slow", True, False),
        ("Back", False, True),
        ("Half", False, True),
    ]
    assert 'steady gait to loop: "Half"' in warnings[0]
    assert '"Back": strides that go another way' in warnings[1]
    with pytest.raises(api.BlendSpaceError, match='no steady gait to loop in "Half"'):
        api.new_space(rig, takes[-1:], cycles=True)


def test_raw_takes_that_were_not_cut_get_a_hint():
    rig = mannequin()
    space = api.new_space(rig, [add(rig, name, stretch(name, 5, 110)) for name in ("Walk", "Run")], ["speed"])
    assert not space.loop
    assert "Find Cycles" in api.describe(space)["warnings"][0]


def test_the_suggested_few_are_the_corners():
    rig = mannequin()
    names = ["Walk", "Jog", "Jog_Left", "Walk_Left", "Walk_Right", "Run", "Run_Left", "Run_Right"]
    space = api.new_space(rig, [add(rig, name) for name in names], ["speed", "turn_rate"])
    assert api.suggest_examples(space, 4, mute_others=True) == ["Walk_Left", "Walk_Right", "Run_Left", "Run_Right"]
    assert len(api.describe(space)["examples"]) == 4


@pytest.mark.parametrize(
    ("path", "scale", "patterns", "body", "leg"),
    [
        ("cmu_16_speed_turn", 0.056444, ["16_[1-5][3689]"], "Hips", "{}UpLeg {}Leg {}Foot {}ToeBase"),
        ("accad_male1", 0.01, ["*B3_*", "*B1[023]_*", "*C0[34]_*"], "Hips", "{}UpLeg {}Leg {}Foot {}ToeBase"),
        (
            "o3de_root_motion/Run1.fbx",
            None,
            [],
            "root",
            "{0[0]}_leg_JNT {0[0]}_knee_JNT {0[0]}_foot_JNT {0[0]}_toe_JNT",
        ),
    ],
)
def test_real_takes_give_loops_with_planted_feet(shared, measure, path, scale, patterns, body, leg):
    loaded = api.load_inputs([shared / "data" / path], scale=scale, patterns=patterns)
    rig, space = loaded.rig, api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True)
    toes = [leg.replace("{}", side).format(side).split()[-1] for side in ("Left", "Right")]
    for point in inside(space, 6):
        loose = measure(rig, api.bake(space, point, foot_lock=False)["actions"][0]["name"], body, toes)
        found = measure(rig, api.bake(space, point)["actions"][0]["name"], body, toes)
        assert (found["speed"], found["turn_rate"]) == (
            approx(point["speed"], rel=0.01),
            approx(point["turn_rate"], abs=0.5),
        )
        assert max(found["seam"], abs(found["climb"])) < 0.001
        assert found["walk_slide" if point["speed"] < 1.3 else "slide"] < 0.02
        assert found["jolt"] < 1.3 * loose["jolt"]


def test_mocap_whose_rest_pose_is_not_standing_can_be_mirrored(shared):
    loaded = api.load_inputs([shared / "data" / "accad_male1"], scale=0.01, patterns=["*B3_*", "*B10_*"])
    rig, space = loaded.rig, api.new_space(loaded.rig, loaded.actions, ["turn_rate"], cycles=True)
    row = int(positions(space)[:, 0].argmax())
    turn = positions(space)[row, 0]
    api.add_mirror(space, row)
    left, right = (
        api.bake(space, {"turn_rate": rate}, foot_lock=False)["actions"][0]["name"] for rate in (turn, -turn)
    )
    assert motion(rig, right, "Hips")["turn_rate"] == approx(-turn, abs=0.5)
    for bone in ("Hand", "ForeArm", "Leg", "ToeBase"):
        heights = [points(rig, name, [side + bone])[:, 0, 2] for name, side in ((left, "Left"), (right, "Right"))]
        assert heights[1] == approx(heights[0], abs=0.05)


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags += [tag, *(name for name, _ in attrs)]

    def handle_data(self, data):
        self.text += data


def test_check_finds_faults_says_what_to_do_and_sets_the_exit_code(tmp_path, capfd):
    rig = mannequin()
    names = ["Walk", "Walk_Left", "Walk_Right", "Jog_Left", "Run", "Run_Right"]
    actions = [add(rig, name) for name in names]
    actions[0].name = "<script>Walk</script>"
    space = api.new_space(rig, actions, ["speed", "turn_rate"], name="<i>Mine")
    good = api.check(space, grid=[4], report=tmp_path / "page.html")
    assert good["passed"]
    assert good["advice"][0] == 'No example turns left above 2.6 m/s: mirror "Run_Right".'
    page = Tags((tmp_path / "page.html").read_text("utf-8"))
    assert {"svg", "rect", "path"} <= set(page.tags)
    assert not {"script", "i", "src", "href"} & set(page.tags)
    assert "<script>Walk</script>" in page.text

    space.foot_lock = False
    bad = api.check(space, grid=[4], limits={"slide": 0.02})
    assert not bad["passed"]
    assert "Foot Lock" in bad["advice"][0]
    worst = api.bake(space, bad["figures"]["slide"]["at"])["actions"][0]["name"]
    assert 0.02 < slide(rig, worst, part=0.3) < 2 * bad["figures"]["slide"]["worst"]

    space.foot_lock = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "space.blend"))
    for limit, code in [("slide=0.02", 0), ("coverage=99", 1), ("slip=1", 2)]:
        capfd.readouterr()
        assert main(["check", str(tmp_path / "space.blend"), "--grid", "4", "--limit", limit, "--json"]) == code
        assert json.loads(capfd.readouterr().out).get("passed") == [True, False, None][code]


def test_check_measures_misses_trims_and_seams():
    rig = mannequin()
    space = api.new_space(rig, [add(rig, "Walk"), add(rig, "Raw", raw(CLIPS["Run"].pose))], ["speed"], loop=True)
    space.foot_lock = False
    api.set_position(space, "Walk", {"speed": 1.0})
    figures = api.check(space, grid=[5])["figures"]
    assert figures["stride_trim"]["worst"] == approx(15)
    assert figures["miss"]["measured"] == approx({"speed": 1.4 * 0.85}, abs=1e-3)
    assert (figures["seam"]["passed"], figures["seam"]["examples"]) == (False, ["Raw"])


def test_commands_take_raw_files_to_a_rooted_bake(shared, tmp_path, capfd):
    takes = [str(shared / "data" / "cmu_16_speed_turn" / f"16_{number}.bvh") for number in (15, 24, 35, 38)]
    space, baked = str(tmp_path / "space.blend"), str(tmp_path / "baked.blend")
    assert (
        main(
            [
                "build",
                *takes,
                "--scale",
                "0.056444",
                "--cycles",
                "--mirror",
                "16_[23][48]",
                "--keep",
                "6",
                "--out",
                space,
            ]
        )
        == 0
    )
    capfd.readouterr()
    assert main(["bake", space, "--at", "speed=2,turn_rate=-25", "--add-root", "--out", baked, "--json"]) == 0
    result = json.loads(capfd.readouterr().out)
    bpy.ops.wm.open_mainfile(filepath=baked)
    rig, name = bpy.data.objects[result["armature"]], result["actions"][0]["name"]
    found = motion(rig, name, "root")
    assert (found["speed"], found["turn_rate"], found["travel_angle"]) == approx((2, -25, 0), abs=0.01)
    assert knee_bend(rig, name, [("LeftUpLeg", "LeftLeg", "LeftFoot")]) > 1
