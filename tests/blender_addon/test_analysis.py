import math
import re

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.demo import demo_clips
from mathutils import Matrix
from playback import make_rig, take_action
from pytest import approx
from walkers import BONES, arc, bend, cycle, walker


def found(rig, action, **options):
    return api.analyze(rig, [action], **options)["clips"][0]


@pytest.mark.parametrize("on", ["Root", "Hips", "object"])
def test_every_value_of_a_known_path(on):
    rig = walker(root=on == "Root")
    clip = found(rig, cycle(rig, "Climb", 2, frames=45, on=on, turn=-40, direction=120, slope=10))
    flat = 2 * math.cos(math.radians(10))
    assert clip["motion"] == on.lower()
    assert {
        name: clip[name] for name in ("duration", "speed", "turn_rate", "turn_angle", "travel_angle", "slope")
    } == approx(
        {"duration": 1.5, "speed": 2, "turn_rate": -40, "turn_angle": -60, "travel_angle": 120, "slope": 10}, abs=2e-3
    )
    assert (clip["velocity_forward"], clip["velocity_left"]) == approx((-flat / 2, flat * 0.75**0.5), abs=1e-3)
    assert clip["distance"] == approx(arc(1.5, 2, -40, 120, 10).translation.length, abs=1e-3)


@pytest.mark.parametrize("on", ["Hips", "Root"])
@pytest.mark.parametrize("speed", [0, 0.3])
def test_sway_is_not_speed_or_turn(on, speed):
    rig = walker(root=on == "Root")
    clip = found(rig, cycle(rig, "Waddle", speed, on=on, sway=0.06))
    assert (clip["speed"], clip["turn_rate"], clip["slope"]) == approx((speed, 0, 0), abs=2e-3)


def test_sway_is_not_speed_in_a_take_that_does_not_loop():
    def waddle(time):
        return (
            arc(time, 0.5)
            @ Matrix.Translation((0.05 * math.sin(6 * time), 0, 0))
            @ Matrix.Rotation(0.15 * math.cos(6 * time), 4, "Z")
        )

    rig = walker(root=False)
    bend(rig, "Leg.L", {0: 0, 140: 40})
    clip = found(rig, cycle(rig, "Take", frames=140, on="Hips", path=waddle))
    assert not clip["loops"]
    assert clip["speed"] == approx(0.5, rel=0.02)  # The hips' own path is 9% longer.
    assert abs(clip["turn_rate"]) < 0.2  # From end to end, the hips turn 3 degrees a second.


def test_a_window_gives_the_final_speed_of_a_start():
    rig = walker()
    start = cycle(rig, "Start", frames=60, path=lambda time: arc(1, time**2 if time < 1 else 2 * time - 1))
    assert found(rig, start)["speed"] == approx(1.5, abs=1e-4)
    assert found(rig, start, window=(0.77, 1))["speed"] == approx(2, abs=1e-4)
    with pytest.raises(api.BlendSpaceError, match="window"):
        found(rig, start, window=(1, 0.5))


def test_travel_on_the_hips_of_a_rig_with_an_unused_root():
    rig = walker()
    clip = found(rig, cycle(rig, "Walk", 1.5, on="Hips"))
    assert (clip["motion"], clip["root"], clip["speed"]) == ("hips", "Hips", approx(1.5, abs=1e-4))


def test_root_and_forward_can_be_overridden():
    rig = walker()
    walk = cycle(rig, "Walk", 1.5, on="Hips")
    assert found(rig, walk, root="Root")["motion"] == "in_place"
    assert found(rig, walk, forward="+X")["travel_angle"] == approx(-90, abs=1e-3)
    with pytest.raises(api.BlendSpaceError, match='Did you mean "Hips"'):
        found(rig, walk, root="hips")
    with pytest.raises(api.BlendSpaceError, match="forward direction"):
        found(rig, walk, forward="up")


@pytest.mark.parametrize("names", [("{}.L", "{}.R"), ("Left{}", "Right{}"), ("l_{}", "r_{}"), ("{}L_01", "{}R_07")])
def test_forward_comes_from_the_rig_not_from_the_travel(names):
    """The rig faces +X, and walks along -Y: to its right."""
    turn = Matrix.Rotation(math.pi / 2, 4, "Z")

    def renamed(name):
        return name and (names["LR".index(name[-1])].format(name[:-2]) if "." in name and name != "Arm.L" else name)

    bones = {
        renamed(name): (parent, *((turn @ Matrix.Translation(end)).translation for end in ends), 0)
        for name, (parent, *ends, _) in BONES.items()
        if name != "Arm.R"
    }
    rig = make_rig(bones=bones)
    clip = found(rig, cycle(rig, "Strafe", 1))
    assert (clip["forward"], clip["travel_angle"]) == ("+X", approx(-90, abs=1e-3))


def test_a_root_that_a_constraint_moves_is_measured():
    rig = make_rig(bones={**BONES, "Control": (None, (0, 0, 0), (0, 0, 0.2), 0.0)})
    follow = rig.pose.bones["Root"].constraints.new("COPY_TRANSFORMS")
    follow.target, follow.subtarget = rig, "Control"
    clip = found(rig, cycle(rig, "Walk", 1.5, turn=30, on="Control"))
    assert (clip["motion"], clip["speed"], clip["turn_rate"]) == ("root", approx(1.5, abs=1e-4), approx(30, abs=1e-3))


def test_speeds_are_in_metres_whatever_the_scene_unit():
    rig = walker()
    walk = cycle(rig, "Walk", 1.5)
    bpy.context.scene.unit_settings.scale_length = 0.1
    assert found(rig, walk)["speed"] == approx(0.15, abs=1e-5)


def test_an_unreadable_action_need_not_stop_the_rest():
    rig = walker()
    cycle(rig, "Walk", 1.5)
    bend(rig, "Head", {0: 0, 1_000_000: 5})
    take_action(rig, "Endless")
    result = api.analyze(rig, skip_unreadable=True)
    assert [clip["name"] for clip in result["clips"]] == ["Walk"]
    assert '"Endless"' in result["warnings"][0]


def test_the_demo_clips_measure_their_true_values():
    rig, actions = add_character(bpy.context.scene)
    truths = [clip for clip in demo_clips() if clip.loop and len(clip.pose) > 1]
    for truth, clip in zip(truths, api.analyze(rig, [actions[t.name] for t in truths])["clips"], strict=True):
        angles = [math.degrees(angle) for angle in (truth.turn_rate, truth.travel_angle, truth.slope)]
        assert [clip[name] for name in ("speed", "turn_rate", "travel_angle", "slope")] == approx(
            [truth.speed, *angles], abs=0.01
        )


@pytest.mark.parametrize(
    ("folder", "patterns", "scale"),
    [("cmu_16_speed_turn", ["16_?[1379]"], 0.056444), ("o3de_root_motion/Run1.fbx", [], None)],
)
def test_real_takes_agree_with_their_published_figures(shared, folder, patterns, scale):
    notes = (shared / "data" / folder.split("/")[0] / "SOURCE.md").read_text()
    rows = [
        [cell.strip() for cell in line.split("|")[1:]] for line in re.findall(r"^\| \S+\.(?:bvh|fbx).*", notes, re.M)
    ]
    published = {row[0][:-4]: (float(row[-9]), float(row[-7])) for row in rows if "jump" not in row[1]}
    loaded = api.load_inputs([shared / "data" / folder], patterns=patterns, scale=scale)
    clips = [clip for clip in api.analyze(loaded.rig, loaded.actions)["clips"] if clip["name"] in published]
    assert clips
    for clip in clips:
        speed, turn = published[clip["name"]]
        assert clip["speed"] == approx(speed, rel=0.05), clip["name"]
        assert abs(turn) < 20 or clip["turn_angle"] * turn > 0, clip["name"]


def test_the_suggested_examples_pass_over_an_animators_scratch_actions(robot):
    space = api.new_space(robot.id_data, list(bpy.data.actions), pick=True)
    assert [example.name for example in space.examples] == [
        "Idle-cycle",
        "TurnLeft-cycle",
        "TurnRight-cycle",
        "Walk-cycle",
    ]
