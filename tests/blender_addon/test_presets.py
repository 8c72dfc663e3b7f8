"""Each preset finds its clips by what they do, and bakes what is asked of it as Blender plays the result."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.authoring.presets import PRESETS
from playback import play, rest, snapshot

TOES = ["toe.L", "toe.R"]
REQUESTS = {
    "speed": [(0.5,), (1.9,), (3.3,), (5.0,)],
    "turn": [(-45,), (20,)],
    "slope": [(-11,), (6,)],
    "strafe": [(-160,), (-70,), (20,), (110,)],
    "step_rotation": [(-150,), (-60,), (30,), (120,)],
    "idle_to_move": [(1.4, 50), (2.2, -30), (3.3, 0), (1.4, -75)],
    "speed_turn": [(0.6, 25), (2.0, -40), (4.5, 20)],
    "speed_strafe": [(0.5, 60), (0.9, -120), (0.7, 170)],
    "speed_turn_slope": [(1.6, 25, 6), (3.0, -20, -7), (3.8, 10, 10)],
    "speed_turn_slope_combined": [(1.4, 60, 15), (2.0, -45, -12), (3.5, 30, 10)],
    "trajectory": [(2.0, 30, 0), (0.8, 0, 70), (3.5, -40, 0)],
}
WITHIN = {"speed": 0.02, "turn_rate": 0.5, "travel_angle": 0.5, "slope": 0.5, "turn_angle": 0.5}


@pytest.fixture
def rig():
    """The demo character without its mesh, whose actions' names say nothing."""
    rig, actions = add_character(bpy.context.scene)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    for number, (name, action) in enumerate(actions.items()):
        action["was"], action.name = name, f"Take {number * 37 % 101:03}"
    return rig


def called(*names):
    return [next(action for action in bpy.data.actions if action.get("was") == name) for name in names]


def used(space):
    return {example.action["was"] + " mirrored" * example.mirror for example in space.examples if example.action}


def baked(space, point):
    (report,) = api.bake(space, point)["actions"]
    return bpy.data.actions[report["name"]]


def travel_of(rig, action, once):
    """Measure the root as Blender plays it. The character faces -Y, and a start is known by its last fifth."""
    root = play(rig, action, range(int(action.frame_range[1]) + 1), names=["root"])[:, 0]
    turned = root[:, :3, :3] @ np.linalg.inv(rig.data.bones["root"].matrix_local.to_3x3())
    yaw, steps = np.unwrap(np.arctan2(turned[:, 1, 0], turned[:, 0, 0])), np.diff(root[:, :3, 3], axis=0)
    flat = (steps[:, 0] + 1j * steps[:, 1]) * 1j * np.exp(-0.5j * (yaw[1:] + yaw[:-1]))
    speeds = np.linalg.norm(steps, axis=1) * 30
    return {
        "speed": speeds[round(0.8 * len(speeds)) * once :].mean(),
        "turn_rate": np.degrees(yaw[-1] - yaw[0]) * 30 / len(steps),
        "travel_angle": np.degrees(np.angle(flat.sum())),
        "slope": np.degrees(np.arctan2(steps[:, 2].sum(), np.abs(flat).sum())),
        "turn_angle": np.degrees(yaw[-1] - yaw[0]),
    }


def aim_of(matrices, neutral):
    """Return the yaw and pitch, in degrees, to which (..., 4, 4) `matrices` turn what points along -Y in `neutral`."""
    x, y, z = np.moveaxis(matrices[..., :3, :3] @ np.linalg.inv(neutral[..., :3, :3]) @ [0, -1, 0], -1, 0)
    return np.degrees(np.stack([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))], axis=-1))


def layered(rig, base, added, frames, bones):
    """Return (frames, bones, 4, 4) with `added`, if any, as an NLA strip set to Combine over `base`."""
    rest(rig)
    animation = rig.animation_data_create()
    animation.action, animation.use_nla = None, True
    for track in list(animation.nla_tracks):
        animation.nla_tracks.remove(track)
    for action, blend in ((base, "REPLACE"), (added, "COMBINE"))[: 1 + bool(added)]:
        animation.nla_tracks.new().strips.new(blend, 0, action).blend_type = blend
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        matrices.append([np.array(posed.matrix_world @ posed.pose.bones[bone].matrix) for bone in bones])
    return np.array(matrices)


def test_every_preset_is_tried_here():
    assert {*REQUESTS, "aim", "move_to_idle", "locomotion_set"} == {*PRESETS}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_preset_bakes_what_is_requested(rig, name):
    space = api.add_preset(rig, name)
    described = api.describe(space)
    axes = ["speed", "turn_rate", "travel_angle"] if name == "trajectory" else [a["name"] for a in described["axes"]]
    assert described["warnings"] == []
    for values in REQUESTS[name]:
        point = dict(zip(axes, values, strict=True))
        found = travel_of(rig, baked(space, point), once=not described["loop"])
        for axis, value in point.items():
            assert found[axis] == pytest.approx(value, abs=WITHIN[axis]), point


@pytest.mark.parametrize("name", ["speed_turn", "speed_strafe", "speed_turn_slope", "speed_turn_slope_combined"])
def test_a_presets_feet_stay_planted(rig, measure, name):
    space = api.add_preset(rig, name)
    for values in REQUESTS[name]:
        action = baked(space, dict(zip(space.axes.keys(), values, strict=True)))
        found = measure(rig, action.name, "root", TOES)
        assert found["slide"] < 0.05 and found["seam"] < 0.001


def test_clips_are_picked_by_what_they_do(rig):
    assert used(api.add_preset(rig, "speed")) == {"Idle", "Walk_Slow", "Walk", "Jog", "Run", "Sprint"}
    assert used(api.add_preset(rig, "turn")) == {"Walk_Left", "Walk", "Walk_Right"}
    assert {name[:7] for name in used(api.add_preset(rig, "strafe"))} == {"Strafe_"}
    space = api.add_preset(rig, "step_rotation")
    assert {name[:5] for name in used(space)} == {"Pivot", "Idle"} and space.axes[0].locked


def test_starts_that_lead_with_different_feet_are_halves_chosen_by_the_turn(rig):
    space = api.add_preset(rig, "idle_to_move")
    assert space.idle_to_move and space.axes["turn_angle"].chooses and space.axes["turn_angle"].locked
    for turn in (40, -40):  # The inside foot opens the turn, and the other stays put meanwhile.
        toes = play(rig, baked(space, {"speed": 2.0, "turn_angle": turn}), range(40), names=TOES)[..., :3, 3]
        leaves = (np.linalg.norm(toes - toes[0], axis=-1) > 0.03).argmax(axis=0)
        assert 0 < leaves[int(turn < 0)] < leaves[int(turn > 0)] - 3


def test_starts_with_different_numbers_of_steps_blend_without_sliding(rig):
    action = baked(api.add_preset(rig, "idle_to_move"), {"speed": 1.4, "turn_angle": -45})
    toes = play(rig, action, range(int(action.frame_range[1]) + 1), names=TOES)[..., :3, 3]
    # A walker always has a foot that is still.
    assert np.linalg.norm(np.diff(toes, axis=0), axis=-1).min(axis=1).max() * 30 < 0.05


def test_a_missing_side_is_mirrored_and_misfits_are_named(rig):
    warnings, actions = [], called("Jog", "Jog_Left", "Strafe_B")
    space = api.add_preset(rig, "turn", actions, warnings=warnings)
    assert used(space) == {"Jog", "Jog_Left", "Jog_Left mirrored"}
    assert len(warnings) == 1 and actions[2].name in warnings[0]
    assert travel_of(rig, baked(space, {"turn_rate": -30}), False)["turn_rate"] == pytest.approx(-30, abs=0.5)


def test_bakes_are_not_picked_as_clips(rig):
    baked(api.add_preset(rig, "speed"), {"speed": 1.9})
    assert len(api.add_preset(rig, "speed").examples) == 6


@pytest.mark.parametrize(
    ("name", "lacking"),
    [
        ("slope", "uphill"),
        ("strafe", "sideways"),
        ("idle_to_move", "set off"),
        ("aim", "held poses"),
        ("sped", "speed"),
    ],
)
def test_a_preset_says_what_is_lacking_and_changes_nothing(rig, name, lacking):
    bpy.data.batch_remove([action for action in bpy.data.actions if action["was"] not in ("Idle", "Walk", "Run")])
    before = snapshot(rig)
    with pytest.raises(api.BlendSpaceError, match=lacking):
        api.add_preset(rig, name, warp=False)
    assert snapshot(rig) == before and not rig.blend_spaces.spaces


def test_cancelling_between_members_leaves_no_space(rig):
    def cancel(*_):
        if len(rig.blend_spaces.spaces) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.add_preset(rig, "speed_turn_slope_combined", progress=cancel)
    assert not rig.blend_spaces.spaces


def test_the_demos_aim_offset_aims_where_asked_and_leaves_the_legs_alone(rig):
    space, bones = api.add_preset(rig, "aim"), ["hand.R", *TOES]
    centre, walk = called("Aim_Centre", "Walk")
    neutral, walking = layered(rig, centre, None, [0], bones), layered(rig, walk, None, [3, 14], bones)
    for point in [(60, 40), (-30, 20), (45, -10), (-15, -35)]:
        action = baked(space, {"yaw": point[0], "pitch": point[1]})
        found = aim_of(layered(rig, centre, action, [0], bones), neutral)[0, 0]
        assert found == pytest.approx(point, abs=2)
        assert np.abs(layered(rig, walk, action, [3, 14], bones) - walking)[:, 1:].max() < 1e-5


def test_the_robots_cannon_aims_where_asked_over_its_neutral_pose_and_its_walk(shared):
    rig = api.load_inputs([shared / "data" / "rig_godot_red_robot"], patterns=["Cannon*", "Walk-cycle", "*Pose*"]).rig
    bpy.context.scene.collection.objects.link(rig)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    warnings, actions, bones = [], bpy.data.actions, ["CannonAnimRecoil", "Body"]
    space = api.add_preset(rig, "aim", warnings=warnings)
    assert {e.action.name for e in space.examples if e.action} == {f"Cannon-{way}" for way in "NUDLR"}
    assert space.layer == "ADDITIVE" and "CANNONTRACKER" in space.joints and "Body" not in space.joints
    neutral = layered(rig, actions["Cannon-N"], None, [0], bones)
    walking = layered(rig, actions["Walk-cycle"], None, [0, 20, 40], bones)
    poses = [aim_of(layered(rig, actions[f"Cannon-{way}"], None, [0], bones), neutral)[0, 0] for way in "UDLR"]
    # The poses move a target that the cannon tracks, and half way to it is not half the angle. The preset says so.
    assert "constraint" in warnings[0]
    for point, within in [*((pose, 0.5) for pose in poses), ((20, 0), 4), ((0, 22), 4), ((15, 15), 4), ((-30, 30), 4)]:
        action = baked(space, {"yaw": point[0], "pitch": point[1]})
        found = aim_of(layered(rig, actions["Cannon-N"], action, [0], bones), neutral)[0, 0]
        assert found == pytest.approx(point, abs=within)
        over_walk = layered(rig, actions["Walk-cycle"], action, [0, 20, 40], bones)
        assert np.abs(aim_of(over_walk, neutral)[:, 0] - found).max() < 3  # The body sways under it.
        assert np.abs(over_walk - walking)[:, 1].max() < 1e-5


def test_a_library_of_everything_gives_only_its_gaits_and_no_aim(shared):
    rig = api.load_inputs([shared / "data" / "rig_kaykit_knight"]).rig
    names = {example.action.name for example in api.add_preset(rig, "speed_strafe").examples}
    assert {"Idle", "Walking_Backwards", "Running_Strafe_Left"} <= names
    assert all(name.startswith(("Idle", "Walking", "Running")) for name in names)
    with pytest.raises(api.BlendSpaceError, match="held poses"):
        api.add_preset(rig, "aim")


def test_an_idle_that_looks_about_is_taken_whatever_its_name(shared, capfd, tmp_path):
    fox = shared / "data" / "rig_khronos_fox"
    assert main(["build", str(fox), "--preset", "speed", "--out", str(tmp_path / "fox.blend")]) == 0
    assert "Survey" in capfd.readouterr().out
