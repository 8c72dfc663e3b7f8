"""What a graph plays, against the demo's clips and their known motion."""

import numpy as np
import pytest
from blendspace.core.maths import quat
from blendspace.core.playback.player import Player
from blendspace.core.playback.sequence import BlendSequence
from graphs import SKELETON, Bands, Wire, clip, heads, node, play, space, states
from pytest import approx
from shots import off_path, planted_speed, winding
from vectors import example

TOES = ("toe.L", "toe.R")


def only(name, /, **nodes):
    return {"Only": node("state", motion=Wire(name)), **nodes}


def poses(result):
    return result.shot.sequence.motion().pose


def world(result):
    return SKELETON.world(poses(result))


def speeds(result):
    return np.linalg.norm(np.diff(heads(result, "root")[:, 0], axis=0), axis=1) * 30


def landings(result):
    """Return the frames on which feet land, in order, and which foot each is."""
    still = np.linalg.norm(np.diff(heads(result, *TOES)[..., :2], axis=0), axis=-1) * 30 < 0.02
    return np.nonzero(still[1:] & ~still[:-1])


@pytest.mark.parametrize("name", ["Walk", "Late_Run", "Idle", "Start_Walk", "Pivot_Left_90"])
def test_a_clip_plays_as_it_was_animated(name):
    loop = "Start" not in name and "Pivot" not in name
    pose = clip(name, loop).spec.examples[0].clip.pose
    result = play(only("clip", clip=node("play_clip", clip=name, loop=loop)), len(pose) - 1, foot_lock=False)
    assert np.abs(world(result) - SKELETON.world(pose)).max() < 1e-4
    assert np.flatnonzero(result.values["clip", "finished"]).tolist() == [len(pose) - 1]


def test_the_rate_scales_travel_and_laps():
    result = play(only("clip", clip=node("play_clip", clip="Walk", rate=2.0)), 64)
    assert speeds(result).mean() == approx(2.8, abs=0.02)
    assert np.flatnonzero(result.values["clip", "finished"]).tolist() == [16, 32, 48, 64]


@pytest.mark.parametrize("run", ["Run", "Late_Run"])
@pytest.mark.parametrize("at", [40, 51, 63])
def test_a_cross_fade_between_gaits_keeps_step_with_planted_feet(run, at):
    result = play(states("Walk", run, fade=0.6), 150, keys={at: run})
    assert result.changes() == [(0, "Walk"), (at, run)]
    frames, feet = landings(result)
    assert np.diff(feet).all() and np.diff(frames).min() >= 9 and np.diff(frames).max() <= 17
    assert planted_speed(heads(result, *TOES), 30)[0] < 0.02
    assert (speeds(result)[:32].mean(), speeds(result)[-40:].mean()) == approx((1.4, 4), abs=0.02)
    # Out of phase, the legs would cancel and there would be nothing for the lock to hold.
    loose = heads(play(states("Walk", run, fade=0.6), 150, False, keys={at: run}), *TOES)
    assert np.abs(loose - heads(result, *TOES)).max() < 0.15


def assert_slows_without_a_stutter(result):
    """Each foot lands in turn, and its swing has one peak of speed. No toe or knee jolts much more than a run's."""
    frames, feet = landings(result)
    assert np.diff(feet).all() and np.diff(frames).min() >= 9
    found = heads(result, *TOES, "shin.L", "shin.R")
    assert planted_speed(found[:, :2], 30)[0] < 0.02
    for foot in range(2):
        for swing in np.split(np.linalg.norm(np.diff(found[:, foot, :2], axis=0), axis=1) * 30, frames[feet == foot]):
            peaks = np.minimum(np.maximum.accumulate(swing[2:]), np.maximum.accumulate(swing[:1:-1])[::-1])
            assert (peaks - swing[2:]).max(initial=0) < 0.7
    keyed = heads(play(states("Run"), 40, foot_lock=False), *TOES, "shin.L", "shin.R")
    running = np.linalg.norm(np.diff(keyed, 2, axis=0), axis=-1)
    assert (np.abs(np.diff(found, 2, axis=0)).max(axis=(0, 2)) < 1.1 * running.max(axis=0)).all()


@pytest.mark.parametrize("at", range(20, 30))
def test_a_quick_fade_from_a_run_to_a_walk_does_not_stutter_at_any_phase(at):
    assert_slows_without_a_stutter(play(states("Run", "Walk"), 75, keys={at: "Walk"}))


@pytest.mark.parametrize("at", [22, 24])
def test_nor_does_a_request_that_drops_as_quickly(at):
    nodes = only(
        "space", speed=node("property", path="v"), space=node("blend_space", space="turning", speed=Wire("speed"))
    )
    assert_slows_without_a_stutter(play(nodes, 75, v=lambda frames: np.interp(frames, [at, at + 7], [4, 1.4])))


def test_a_blend_does_not_depend_on_the_foot_that_a_clip_starts_on():
    def blended(run):
        mix = node("blend", factor=0.4, a=Wire("playWalk"), b=Wire(f"play{run}"))
        return heads(play(only("mix", mix=mix, **states("Walk", run)), 90), "root", *TOES)

    assert np.abs(blended("Run") - blended("Late_Run")).max() < 0.002
    assert planted_speed(blended("Late_Run")[:, 1:], 30)[0] < 0.02


def test_interrupted_fades_do_not_pop():
    nodes, keys = states("Idle", "Walk", "Jog", fade=0.4), {20: "Walk", 26: "Jog", 31: "Idle", 36: "Jog", 37: "Walk"}
    whole = world(play(nodes, 60, False, keys=keys))[..., :3, 3]
    for at in keys:  # It parts from what would have happened without that key no faster than an S-curve does.
        undisturbed = world(play(nodes, 60, False, keys={f: state for f, state in keys.items() if f < at}))[..., :3, 3]
        gaps = np.linalg.norm(whole - undisturbed, axis=-1).max(axis=1)
        assert gaps[at] < 0.002 and 0 < gaps[at + 1] < 0.02
    result = play(nodes, 120, keys=keys | {70: "Idle"})
    assert planted_speed(heads(result, *TOES), 30)[0] < 0.02
    assert sum(result.values[f"play{name}", "motion"] for name in ("Idle", "Walk", "Jog")) == approx(1)


def test_a_cut_loses_no_travel():
    result = play(states("Walk", "Run", fade=0.0), 60, keys={30: "Run"})
    assert speeds(result).min() > 1.2
    assert result.values["playRun", "motion"][29:31].tolist() == [0, 1]


def test_a_one_shot_finishes_into_another_state_every_time():
    nodes = states("Idle", "Pivot_Left_90") | {
        "playPivot_Left_90": node("play_clip", clip="Pivot_Left_90", loop=False),
        "back": node("set_state", state="Idle", when=Wire("playPivot_Left_90.finished")),
        "me": node("character"),
    }
    result = play(nodes, 140, keys={10: "Pivot_Left_90", 60: "Idle", 61: "Pivot_Left_90"})
    assert [frame for frame, _ in result.changes()] == [0, 10, 59, 61, 110]
    assert np.degrees(np.ptp(result.shot.sequence.path[:, 3])) == approx(180, abs=8)
    assert result.values["me", "facing"][-1] == approx([0, 1, 0], abs=0.15)


@pytest.mark.parametrize("fade", [0.1, 0.3])
def test_a_start_hands_over_to_a_walk_on_the_right_foot(fade):
    nodes = only(
        "switch",
        start=node("play_clip", clip="Start_Walk", loop=False, early=fade),
        walk=node("play_clip", clip="Walk"),
        switch=node("switch", switch=Wire("start.finished"), if_false=Wire("start"), if_true=Wire("walk"), fade=fade),
    )
    result = play(nodes, 130)
    frames, feet = landings(result)
    assert np.diff(feet).all() and np.diff(frames[frames > 40]) == approx(16, abs=2)
    assert speeds(result)[45:].min() > 1.2
    assert planted_speed(heads(result, *TOES), 30)[0] < 0.02


def test_a_clip_cross_fades_when_its_name_changes():
    nodes = only(
        "clip",
        time=node("time"),
        late=node("compare", a=Wire("time.frame"), b=40, operation="at_least"),
        name=node("switch_text", switch=Wire("late"), if_false="Walk", if_true="Run"),
        clip=node("play_clip", clip=Wire("name")),
    )
    assert world(play(nodes, 90)) == approx(world(play(states("Walk", "Run"), 90, keys={40: "Run"})))


def test_a_space_gives_what_its_inputs_ask_for_and_says_what_it_cannot():
    nodes = only(
        "space",
        speed=node("property", path="speed"),
        space=node("blend_space", space="turning", speed=Wire("speed"), turn_rate=10.0),
    )
    result = play(nodes, 200, speed=lambda frames: np.interp(frames, [60, 90, 180, 181], [1.4, 3, 3, 9]))
    assert (speeds(result)[:60].mean(), speeds(result)[100:170].mean()) == approx((1.4, 3), abs=0.03)
    assert np.degrees(np.ptp(result.shot.sequence.path[:181, 3])) == approx(60, abs=1)
    assert len(result.warnings) == 1 and '"turning": Frames 181 to 200 ask for speed 9' in result.warnings[0]


def test_a_locked_axis_waits_for_the_end_of_the_cycle():
    nodes = only(
        "space", speed=node("property", path="v"), space=node("blend_space", space="locked", speed=Wire("speed"))
    )
    result = play(nodes, 60, v=lambda frames: np.where(frames < 5, 1.4, 4))
    assert speeds(result)[:31].max() < 1.7 and speeds(result)[38:].min() > 3.5
    assert_no_pop(heads(result, "hand.L", "head"))


def assert_no_pop(found):
    running = heads(play(states("Run"), 40), "hand.L", "head")
    assert np.abs(np.diff(found, 2, axis=0)).max() < 2 * np.abs(np.diff(running, 2, axis=0)).max()


def test_a_keyed_locked_axis_eases_to_its_new_value_from_the_end_of_the_cycle():
    stream = Player(space("locked")).play(np.where(np.arange(61) < 5, 1.4, 4.0)[:, None])
    asked = stream.solved.queries[:, 0]
    assert (asked[:32] == 1.4).all() and (np.diff(asked[31:39]) > 0).all() and (asked[39:] == 4).all()
    assert_no_pop(
        SKELETON.world(BlendSequence([stream]).motion().pose, map(SKELETON.index, ["hand.L", "head"]))[..., :3, 3]
    )


def adding(base, **options):
    return only("add", base=node("play_clip", clip=base), add=node("add", base=Wire("base"), **options))


@pytest.mark.parametrize("name", ["Walk", "Idle", "Aim_Up"])
def test_a_difference_added_back_onto_its_reference_gives_the_clip(name):
    added = poses(play(adding("Aim_Left", clip=name, reference="clip", reference_clip="Aim_Left"), 30, False))
    own = example(name).clip.pose
    own = own[np.minimum(np.arange(31), len(own) - 1)]
    # A layer leaves the travel to what it is added to.
    assert quat.to_matrix(added.rotation[:, 2:]) == approx(quat.to_matrix(own.rotation[:, 2:]), abs=1e-6)
    assert added.location[:, 2:] == approx(own.location[:, 2:], abs=1e-6)


def test_weight_zero_changes_nothing():
    plain, added = poses(play(states("Walk"), 40)), poses(play(adding("Walk", clip="Run", weight=0.0), 40))
    assert all(np.array_equal(vars(plain)[part], vars(added)[part]) for part in vars(plain))


@pytest.mark.parametrize("weight", [-1.5, 0.3, 4])
def test_stacked_layers_keep_rotations_unit_length(weight):
    nodes = adding("Walk", clip="Run", weight=weight, reference="rest")
    nodes |= only("top", top=node("add", base=Wire("add"), clip="Pivot_Left_90", loop=False, weight=weight))
    assert np.linalg.norm(poses(play(nodes, 60)).rotation, axis=-1) == approx(1, abs=1e-9)


def test_two_halves_stack_to_a_whole_within_the_mask():
    options = {"clip": "Aim_Up", "reference": "clip", "reference_clip": "Aim_Centre", "mask": ("neck",)}
    halves = adding("Walk", weight=0.5, **options) | only(
        "top", top=node("add", base=Wire("add"), weight=0.5, **options)
    )
    whole = play(adding("Walk", **options), 20)
    assert world(play(halves, 20)) == approx(world(whole))
    moved = np.abs(poses(whole).rotation - poses(play(states("Walk"), 20)).rotation).max(axis=(0, 2)) > 1e-9
    assert [SKELETON.names[bone] for bone in np.flatnonzero(moved)] == ["neck", "head"]


def test_a_layer_that_keeps_the_feet_moves_the_hips_alone():
    plain, loose, kept = (
        heads(play(adding("Walk", clip="Idle", **options), 90), "hips", *TOES)
        for options in ({"weight": 0.0}, {}, {"keep_feet": True})
    )
    assert np.abs(kept - plain)[:, 1:].max() < 0.001 < np.abs(loose - plain)[:, 1:].max()
    assert np.abs(kept - plain)[:, 0].max() > 0.01


def test_additive_clips_and_spaces_bring_their_own_reference():
    aimed = world(play(states("Aim_Up"), 2))
    space = adding("Aim_Centre", layer=Wire("aim")) | {"aim": node("blend_space", space="aim", **{"manual:up": 1.0})}
    assert world(play(space, 2)) == approx(aimed, abs=1e-6)
    assert world(play(adding("Aim_Centre", clip="More_Up"), 2)) == approx(aimed, abs=1e-6)


def test_a_layer_that_does_not_loop_starts_from_its_first_frame_whenever_it_is_wanted():
    nodes = adding("Aim_Centre", clip="Start_Walk", loop=False, weight=Wire("on")) | {"on": node("property", path="on")}
    result = play(nodes, 160, on=lambda frames: frames % 80 >= 10)
    found = world(result)
    assert found[10] == approx(found[0]) and found[90:160] == approx(found[10:80])
    assert np.abs(found[50] - found[0]).max() > 0.1
    assert np.flatnonzero(result.values["add", "finished"])[0] == 74


def on_the_ground(**more):
    """Run on grass, walk in the cave and trudge in mud."""
    nodes = {"under": node("ground_material", ground="Ground")}
    for material, speed in {"Mud": 0.8, "Cave": 1.4, "Grass": 3.0}.items():
        nodes |= {
            material: node("state", motion=Wire(f"play{material}"), fade=0.4),
            f"play{material}": node("blend_space", space="turning", speed=speed, **more),
            f"is{material}": node("is_material", material=Wire("under"), wanted=material),
            f"to{material}": node("set_state", state=material, when=Wire(f"is{material}")),
        }
    return nodes


def assert_changes_on_the_borders(result):
    (_, first), (cave, second), (mud, third) = result.changes()
    assert (first, second, third) == ("Grass", "Cave", "Mud")
    along = -heads(result, "root")[:, 0, 1]
    assert (np.searchsorted(along, 4) + 1, np.searchsorted(along, 9) + 1) == approx((cave, mud), abs=1)


def test_the_ground_chooses_the_gait_of_a_roaming_character():
    assert_changes_on_the_borders(play(on_the_ground(), 220))


@pytest.mark.parametrize("rise", [0.0, 0.08])
def test_it_follows_a_curve_through_changes_of_state_with_planted_feet(rise):
    nodes = on_the_ground(turn_rate=Wire("path")) | {"path": node("follow_curve", curve="Path", ground="Ground")}
    result = play(nodes, 450, path=winding(), rise=rise)
    assert_changes_on_the_borders(result)
    found = heads(result, "root", "hips", *TOES)
    assert off_path(found[:, 0], winding()).max() < 0.03 and off_path(found[:, 1], winding()).max() < 0.12
    slide, sunk = planted_speed(found[:, 2:], 30, Bands(rise).heights)
    assert slide < 0.02 and sunk < 0.01
    assert speeds(result)[-120:].mean() == approx(0.8, abs=0.02)


def test_it_laps_a_closed_curve_at_the_curves_turn_rate():
    angles = np.linspace(0, 2 * np.pi, 400)
    circle = 2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    nodes = only(
        "space",
        path=node("follow_curve", curve="Path"),
        space=node("blend_space", space="turning", speed=1.4, turn_rate=Wire("path")),
    )
    result = play(nodes, 600, path=circle)
    assert result.values["path", "turn_rate"] == approx(np.degrees(1.4 / 2), abs=0.5)
    assert np.linalg.norm(heads(result, "root")[:, 0], axis=1) == approx(2, abs=0.002)
    assert np.diff(result.shot.sequence.path[:, 3]) * 30 == approx(0.7, abs=0.15)
    assert planted_speed(heads(result, *TOES), 30)[0] < 0.02 and not result.warnings


def test_it_stops_at_the_end_of_a_curve_or_says_that_it_went_on():
    nodes, line = states("Strafe_L", "Idle") | {"path": node("follow_curve", curve="Path")}, np.eye(3)[:2] * 3
    result = play(nodes, 240, path=line)
    assert planted_speed(heads(result, *TOES), 30)[0] < 0.02
    assert np.degrees(result.shot.sequence.path[:, 3]) == approx(45, abs=1)
    assert len(result.warnings) == 1 and "goes straight on" in result.warnings[0]
    result = play(nodes | {"stop": node("set_state", state="Idle", when=Wire("path.arrived"))}, 240, path=line)
    assert heads(result, "root")[-1, 0] == approx(line[1], abs=0.2) and not result.warnings


def test_the_character_node_keeps_up_with_the_pose_over_many_changes():
    keys = {frame: ("Walk_Left", "Run", "Idle", "Strafe_L", "Jog")[frame % 5] for frame in range(0, 1500, 23)}
    result = play(states(*dict.fromkeys(keys.values())) | {"me": node("character")}, 1500, keys=keys)
    assert np.linalg.norm(result.values["me", "position"] - result.shot.sequence.path[:, :3], axis=1).max() < 0.12


def test_a_bone_carries_an_object_and_tells_other_nodes_where_it_was():
    nodes = states("Idle", "Walk") | {
        "walking": node("in_state", state="Walk"),
        "hand": node("bone_position", bone="hand.R", along=1.0, object="Light", carry=Wire("walking")),
        "parts": node("separate", vector=Wire("hand")),
    }
    result = play(nodes, 80, keys={20: "Walk"})
    tips, light = SKELETON.tails(world(result))[:, SKELETON.index("hand.R")], result.carried["Light"]
    assert light.matrices[:, :3, 3] == approx(tips) and light.held.tolist() == [False] * 20 + [True] * 61
    assert result.values["parts", "y"][1:] == approx(tips[:-1, 1], abs=0.05)


def test_frames_in_any_order_equal_the_whole():
    nodes = states("Walk", "Run") | adding("Jog", clip="Idle")
    whole = poses(play(nodes, 300, keys={70: "Only", 190: "Run"}))
    shot = play(nodes, 300, keys={70: "Only", 190: "Run"}).shot
    for frame in np.random.default_rng(0).permutation(301)[:20]:
        assert SKELETON.world(shot.motion(frame, False).pose[0]) == approx(SKELETON.world(whole[frame]), abs=1e-9)
