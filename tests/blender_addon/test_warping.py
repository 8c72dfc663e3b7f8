"""An idle, a walk and a run give every other motion. It is measured as Blender plays it."""

import json
import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.editing.request_keys import key_request
from mannequins import CLIPS, TOES, add, mannequin, points, slide
from pytest import approx
from shots import add_curve, planted_speed
from walkers import cycle, motion, played, walker

AXES = ["speed", "turn_rate", "travel_angle", "slope"]
LEGS = [f"{bone}.{side}" for side in "LR" for bone in ("thigh", "shin", "foot", "toe")]


@pytest.fixture
def rig():
    rig = mannequin()
    for name in ("Idle", "Walk", "Run"):
        add(rig, name)
    return rig


@pytest.fixture
def space(rig):
    return api.new_space(rig, list(bpy.data.actions), AXES)


def bake(space, point, **options):
    made = api.bake(space, point, **options)
    assert not made["warnings"]
    return made["actions"][0]["name"]


def from_root(rig, action, names):
    """Return (frames, bones, 3) joints as forward, left and up from the root."""
    world = played(rig, action, ["root", *names])
    turned = world[:, 0, :3, :3] @ np.linalg.inv(rig.data.bones["root"].matrix_local.to_3x3())
    x, y, z = np.moveaxis((world[:, 1:, :3, 3] - world[:, :1, :3, 3]) @ turned, -1, 0)
    return np.stack([-y, x, z], axis=-1)


def facing(rig, action, bone):
    left, right = from_root(rig, action, [f"{bone}.L", f"{bone}.R"]).mean(axis=0)
    return math.degrees(math.atan2(right[0] - left[0], left[1] - right[1]))


def clearance(rig, action):
    legs = points(rig, action, LEGS).reshape(-1, 2, 4, 1, 3)[:, :, 1:]
    along = (legs[:, :, :-1] + np.linspace(0, 1, 8)[:, None] * np.diff(legs, axis=2)).reshape(len(legs), 2, -1, 3)
    return np.linalg.norm(along[:, 0, :, None] - along[:, 1, None], axis=-1).min()


def trunk(rig, action):
    """Return the (frames, 2) degrees by which the head is ahead of the hips, and left of them."""
    hips, head = from_root(rig, action, ["hips", "head"]).swapaxes(0, 1)
    return np.degrees(np.arctan2((head - hips)[:, :2], (head - hips)[:, 2:]))


@pytest.mark.parametrize(
    "point",
    [
        {"speed": 0.4},
        {"speed": 5.6},
        {"speed": 3, "turn_rate": 20},
        {"speed": 1.4, "turn_rate": -120},
        {"speed": 1.4, "slope": 25},
        {"speed": 4, "slope": -20},
        {"speed": 1.1, "turn_rate": 40, "travel_angle": -140, "slope": 10},
    ],
)
def test_what_no_clip_does_is_delivered_with_planted_feet(rig, space, point):
    action = bake(space, point)
    found = motion(rig, action, "root")
    assert [found[axis] for axis in AXES] == approx([point.get(axis, 0) for axis in AXES], rel=0.01, abs=0.05)
    assert slide(rig, action, part=0.15) < 0.01 and clearance(rig, action) > 0.06
    joints = from_root(rig, action, LEGS)
    assert joints[-1] == approx(joints[0], abs=1e-4)


def test_the_whole_circle_faces_ahead_and_no_leg_passes_through_the_other(rig, space):
    for speed, angles in ((1.4, [45, 90, 100, 106, 111, 116, 122, 135, 180, -111]), (4, [-90, 100, 103, 107, 150])):
        for angle in angles:
            action = bake(space, {"speed": speed, "travel_angle": angle})
            chest, hips = (facing(rig, action, bone) for bone in ("upper_arm", "thigh"))
            assert abs(chest) < 15 and abs(hips - chest) < 65 and clearance(rig, action) > 0.1, (speed, angle)
            assert hips > 50 or angle != 90
    space.warp.stance = -0.17
    assert clearance(rig, bake(space, {"speed": 1.4})) < 0.06
    assert api.check(space, grid=[2, 1, 1, 1])["figures"]["crossing"]["worst"] > 1


def test_a_turn_is_leant_into_and_the_trunk_by_less(rig, space):
    def leans(action):
        hips, *toes = from_root(rig, action, ["hips", *TOES]).swapaxes(0, 1)
        over = np.mean([(hips - toe)[toe[:, 2] < 0.03].mean(axis=0) for toe in toes], axis=0)
        return math.degrees(math.atan2(over[1], over[2])), trunk(rig, action)[:, 1].mean()

    balance, point = math.degrees(math.atan(4 * math.radians(60) / 9.81)), {"speed": 4, "turn_rate": 60}
    assert np.divide(leans(bake(space, point)), balance) == approx([0.85, 0.48], abs=0.1)
    assert 3 < facing(rig, bake(space, point), "upper_arm") < 12
    space.warp.lean = 0
    assert leans(bake(space, point)) == approx([0, 0], abs=1.5)


def test_stride_and_cadence_share_a_change_of_speed(space):
    def frames(speed):
        return api.evaluate(space, {"speed": speed})["frames"]

    assert frames(5.6) == round(frames(4) / 1.4**0.4) and frames(0.7) == round(frames(1.4) * 2**0.4)
    space.warp.stride = 1
    assert frames(5.6) == frames(4) and frames(0.7) == frames(1.4)


def test_a_slow_walk_takes_no_limp_from_a_staggered_idle():
    rig, walk = mannequin(), CLIPS["Walk"].pose
    staggered = walk[np.zeros(40, int)]
    space = api.new_space(rig, [add(rig, "Idle", staggered), add(rig, "Walk")], ["speed"])
    for warp in (True, False):
        ahead = np.diff(from_root(rig, bake(space, {"speed": 0.5}, warp=warp), TOES)[..., 0])
        assert (-ahead.min() == approx(ahead.max(), rel=0.1)) == warp
        space.warp.enabled = warp
        assert api.check(space, grid=[5])["figures"]["limp"]["passed"] == warp


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ([0, 0, 0, 0], [0.02, 0, 0, 0]),
        ([0, 0, 0, 0], [0, 4, 0, 0]),
        ([1.4, 0, 110, 0], [0, 0, 2, 0]),
        ([4, 0, 0, 0], [0, 9, 9, 0]),
    ],
)
def test_nothing_jumps_down_to_the_idle_or_through_the_side_shuffle(rig, space, start, step):
    def joints(part):
        point = dict(zip(AXES, np.add(start, np.multiply(step, part)), strict=True))
        found = points(rig, bake(space, point, in_place=True, names=["Near"]), [*LEGS, "head", "hand.L"])
        return np.apply_along_axis(lambda v: np.interp(np.linspace(0, 1, 16), np.linspace(0, 1, len(v)), v), 0, found)

    here, near, far = map(joints, (0, 0.1, 1))
    assert np.abs(near - here).max() < np.abs(far - here).max() / 5


def test_real_examples_come_first_and_the_warp_begins_at_their_hull(rig):
    add(rig, "Walk_Left"), add(rig, "Run_Left")
    space = api.new_space(rig, list(bpy.data.actions), AXES[:2])
    inside = {"speed": 2.5, "turn_rate": 30}
    assert points(rig, bake(space, inside), LEGS) == approx(
        points(rig, bake(space, inside, warp=False), LEGS), abs=1e-5
    )
    beyond = api.evaluate(space, {"speed": 1.4, "turn_rate": 100})
    assert beyond["weights"]["Walk_Left"] > 0.98 and beyond["measured"]["turn_rate"] == approx(100)


def test_past_what_a_warp_can_do_it_says_so(space):
    made = api.evaluate(space, {"speed": 5, "turn_rate": 120})
    assert made["measured"]["turn_rate"] == approx(70, abs=1) and "No mix or warp" in made["warnings"][0]


def test_a_shot_leans_into_a_curve_and_into_speed_with_no_axis_for_either(rig):
    space, round_ = api.new_space(rig, list(bpy.data.actions), ["speed"]), np.linspace(0, 2.5, 60)
    curve = add_curve(5 * np.column_stack([1 - np.cos(round_), -np.sin(round_), 0 * round_]))
    made = api.drive(space, curve, speed=4)
    action = made["actions"][0]["name"]
    assert np.median(trunk(rig, action)[:, 1]) == approx(0.48 * math.degrees(math.atan(16 / 5 / 9.81)), abs=2.5)
    assert planted_speed(points(rig, action), 30)[0] < 0.02 and not made["warnings"]

    bpy.context.scene.frame_end = 150
    key_request(space, {30: {0: 1.4}, 55: {0: 4.0}, 100: {0: 4.0}, 125: {0: 1.4}})
    pitch = trunk(rig, api.bake_timeline(space)["actions"][0]["name"])[:, 0]
    assert pitch[38:46].mean() > pitch[70:90].mean() + 5 and pitch[108:116].mean() < pitch[:20].mean() - 3


@pytest.mark.parametrize(("axis", "ends", "frames"), [(2, (0, 180), 9), (2, (0, 180), 60), (1, (90, -90), 6)])
def test_no_leg_pops_or_meets_the_other_as_a_shot_changes_direction(rig, space, axis, ends, frames):
    bpy.context.scene.frame_end = 120
    key_request(space, {30: {0: 1.4, axis: ends[0]}, 30 + frames: {axis: ends[1]}})
    action = api.bake_timeline(space)["actions"][0]["name"]
    knees = from_root(rig, action, ["shin.L", "shin.R"])
    assert np.linalg.norm(np.diff(knees, axis=0), axis=-1).max() < 0.16 and clearance(rig, action) > 0.06


def test_a_fighting_stance_is_kept_on_the_spot_and_stepped_into_at_a_stop():
    rig, guard = mannequin(), CLIPS["Walk"].pose[np.full(40, 2)]
    add(rig, "Idle", guard), add(rig, "Walk")
    stance = np.diff(from_root(rig, "Idle", TOES)[0, :, 0])
    turning = bake(api.add_preset(rig, "speed_turn"), {"turn_rate": 45})
    assert np.diff(from_root(rig, turning, TOES)[..., 0]).mean() == approx(stance, rel=0.15)
    stop = api.add_preset(rig, "move_to_idle").examples[-1].action
    assert np.linalg.norm(np.diff(points(rig, stop), axis=0), axis=-1).max() < 0.2
    assert np.diff(from_root(rig, stop, TOES)[-1, :, 0]) == approx(stance, abs=0.005)


def test_a_set_has_one_shots_that_join_its_idle_and_its_gaits(rig):
    whole = api.add_preset(rig, "locomotion_set")
    assert len(rig.blend_spaces.spaces) == 6 and [axis.kind for axis in whole.axes] == AXES
    bones = [*LEGS, "head", "hand.R"]
    first = {speed: from_root(rig, bake(whole, {"speed": speed}), bones)[0] for speed in (0, 1.4, 4)}
    for name, point, ends in [
        ("Idle to Move", {"speed": 4, "turn_angle": -135}, (0, 4)),
        ("Idle to Move", {"speed": 1.4, "turn_angle": 40}, (0, 1.4)),
        ("Move to Idle", {"speed": 4}, (4, 0)),
        ("Step Rotation", {"turn_angle": 130}, (0, 0)),
        ("Step Rotation", {"turn_angle": -50}, (0, 0)),
    ]:
        action = bake(api.find_space(name), point)
        assert motion(rig, action, "root")["turn_angle"] == approx(point.get("turn_angle", 0), abs=1)
        assert from_root(rig, action, bones)[[0, -1]] == approx(np.array([first[end] for end in ends]), abs=0.005)
        assert slide(rig, action, part=0.25) < 0.005 and clearance(rig, action) > 0.06, (name, point)
    assert trunk(rig, "Start_speed4_angle0")[:, 0].max() > 15 and trunk(rig, "Stop_speed4")[:, 0].min() < -3
    assert all(api.check(space, grid=[3])["passed"] for space in rig.blend_spaces.spaces)


def test_real_stops_are_taken_before_any_are_made(rig):
    api.remove_space(api.add_preset(rig, "move_to_idle"))
    for name in ("Stop_speed1.4", "Stop_speed4"):
        del bpy.data.actions[name]["blend_spaces_bake"]
    count = len(bpy.data.actions)
    assert len(api.add_preset(rig, "move_to_idle").examples) == 2 and len(bpy.data.actions) == count


def test_make_example_gives_the_animator_an_action_that_the_space_then_plays(rig, space):
    api.set_request(space, {"speed": 2, "turn_rate": 50})
    assert bpy.ops.blendspace.make_example() == {"FINISHED"}
    action = space.examples[-1].action
    assert api.evaluate(space, {"speed": 2, "turn_rate": 50})["weights"][action.name] > 0.99
    assert "blend_spaces_bake" not in action


def test_the_command_builds_a_set_or_only_what_the_examples_reach(rig, tmp_path, capfd):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))

    def fastest(*flags):
        capfd.readouterr()
        assert (
            main(
                ["build", str(tmp_path / "hero.blend"), "--out", str(tmp_path / "a.blend"), "--force", "--json", *flags]
            )
            == 0
        )
        return json.loads(capfd.readouterr().out)["axes"][0]["max"]

    assert fastest("--preset", "locomotion_set") == approx(5.6) and fastest("--no-warp") == approx(4)


def test_legs_without_knees_stay_out_of_the_floor_in_a_turn():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Run", 3.0)], AXES[:2])
    made = api.bake(space, [{"speed": 3, "turn_rate": turn} for turn in (0, 60)])["actions"]
    end = [0, rig.data.bones["Leg.L"].length, 0, 1]
    straight, turning = ((played(rig, one["name"], ["Leg.L", "Leg.R"]) @ end)[..., 2].min() for one in made)
    assert turning > straight - 0.002


def test_a_preset_picks_only_among_the_actions_that_it_is_given(rig):
    given = [bpy.data.actions[name] for name in ("Idle", "Run")]
    space = api.build_space(rig, given, preset="speed", pick=True)
    assert {example.action for example in space.examples} == set(given)


def test_a_run_that_is_slowed_to_a_walks_speed_stands_up(rig):
    space = api.new_space(rig, [bpy.data.actions[name] for name in ("Idle", "Run")], ["speed"])
    idle, slow, run = (
        from_root(rig, bake(space, {"speed": speed}), ["hips", "head"]).mean(axis=0)
        for speed in (0, 0.6, CLIPS["Run"].speed)
    )
    assert abs(slow - idle).max() < 0.4 * abs(run - idle).max()
