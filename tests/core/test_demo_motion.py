"""The demo's clips move as they say they do, and as a person would."""

import numpy as np
import pytest
from blendspace.core.demo import FPS, demo_clips, demo_skeleton
from blendspace.core.demo.body import ANKLE, BALL, HEEL, TIP
from blendspace.core.maths import quat

SKELETON = demo_skeleton()
CLIPS = {clip.name: clip for clip in demo_clips()}
MOVING = [name for name, clip in CLIPS.items() if len(clip.pose) > 1]
LOOPS = [name for name, clip in CLIPS.items() if clip.loop]
GAITS = [name for name in LOOPS if name != "Idle"]
RUNS = [name for name in GAITS if CLIPS[name].speed > 2]
WALKS = [name for name in GAITS if name not in RUNS]


def world(clip, *bones):
    return SKELETON.world(clip.pose, [SKELETON.index(bone) for bone in bones])


def places(clip, *bones):
    return world(clip, *bones)[..., :3, 3]


def turns(clip, *bones):
    """Rotations from rest, in the world."""
    rest = SKELETON.rest_world[[SKELETON.index(bone) for bone in bones], :3, :3]
    return world(clip, *bones)[..., :3, :3] @ rest.swapaxes(-1, -2)


def root_yaw(clip):
    turn = turns(clip, "root")[:, 0]
    return np.unwrap(np.arctan2(turn[:, 1, 0], turn[:, 0, 0]))


def knees(clip):
    along = world(clip, "thigh.L", "thigh.R", "shin.L", "shin.R")[..., :3, 1]
    return np.degrees(np.arccos((along[:, :2] * along[:, 2:]).sum(axis=-1)))


def sole_heights(clip):
    """(frames, 2): each foot's lowest point above the ground."""
    up = np.array([0, np.sin(clip.slope), np.cos(clip.slope)])
    ankles, balls = places(clip, "foot.L", "foot.R"), places(clip, "toe.L", "toe.R")
    heels = ankles + turns(clip, "foot.L", "foot.R") @ (HEEL - ANKLE)
    tips = balls + turns(clip, "toe.L", "toe.R") @ (TIP - BALL)
    return np.min([heels @ up, balls @ up - BALL[2], tips @ up], axis=0)


def around(clip, values):
    """A loop's values carried on past its seam."""
    return np.concatenate([values, values[1:3]]) if clip.loop else values


def test_the_catalogue_has_every_family():
    hands = ("Left", "Right")
    assert set(CLIPS) == {
        *("Idle", "Walk_Slow", "Walk", "Jog", "Run", "Sprint", "Start_Walk", "Start_Jog", "Start_Run", "Aim_Centre"),
        *(f"{gait}_{hand}" for gait in ("Walk", "Jog", "Run", "Turn", "Aim", "Aim_Up", "Aim_Down") for hand in hands),
        *(f"Strafe_{way}" for way in ("F", "FL", "L", "BL", "B", "BR", "R", "FR")),
        *(f"{gait}_{way}hill" for gait in ("Walk", "Run") for way in ("Up", "Down")),
        *(f"Start_{hand}_90" for hand in hands),
        *(f"Pivot_{hand}_{angle}" for hand in hands for angle in (90, 180)),
        *("Aim_Up", "Aim_Down"),
    }


def test_left_and_uphill_are_positive():
    assert places(CLIPS["Walk"], "root")[-1, 0, 1] < -1
    for name in ("Walk_Left", "Strafe_L", "Start_Left_90"):
        assert places(CLIPS[name], "root")[-1, 0, 0] > 0.3
    assert places(CLIPS["Walk_Uphill"], "root")[-1, 0, 2] > 0.3
    assert np.degrees(
        [CLIPS["Walk_Left"].turn_rate, CLIPS["Strafe_L"].travel_angle, CLIPS["Walk_Uphill"].slope]
    ) == pytest.approx([60, 90, 15])


@pytest.mark.parametrize("fps", [15, 24, 29.97, 30, 60])
def test_roots_move_as_stated_and_planted_toes_are_still_at_any_rate(fps):
    for clip in demo_clips(fps):
        if len(clip.pose) == 1:
            continue
        root, yaw = places(clip, "root")[:, 0], root_yaw(clip)
        assert [*root[0], yaw[0]] == pytest.approx([0] * 4, abs=1e-9), clip.name
        assert turns(clip, "root")[:, 0, 2, 2] == pytest.approx(1), clip.name
        assert yaw[-1] == pytest.approx(clip.turn_angle), clip.name
        steady = slice(0 if clip.loop else 4 * (len(root) - 1) // 5, None)
        steps = np.diff(root, axis=0)[steady]
        assert np.linalg.norm(steps, axis=-1) * fps == pytest.approx(clip.speed, rel=1e-3), clip.name
        if clip.loop:
            assert np.diff(yaw) * fps == pytest.approx(clip.turn_rate), clip.name
        if clip.loop and clip.speed:
            heading = np.arctan2(steps[0, 0], -steps[0, 1]) - yaw[1] / 2
            assert np.exp(1j * heading) == pytest.approx(np.exp(1j * clip.travel_angle), abs=1e-4), clip.name
            assert np.arctan2(steps[0, 2], np.hypot(*steps[0, :2])) == pytest.approx(clip.slope), clip.name
        slide = np.linalg.norm(np.diff(places(clip, "toe.L", "toe.R"), axis=0), axis=-1)
        planted = clip.contacts[1:] & clip.contacts[:-1]
        assert slide[planted].max() < 1e-9 < slide[~planted].min(initial=1), clip.name
        assert sole_heights(clip).min() > -1e-4, clip.name


@pytest.mark.parametrize("name", LOOPS)
def test_cycles_close_in_pose_and_velocity(name):
    pose = CLIPS[name].pose[:, 2:]
    for channel in (pose.location, pose.rotation):
        assert channel[-1] == pytest.approx(channel[0], abs=1e-7)
    # Ten times as many frames show a kink at the seam as an acceleration that nothing else in the clip comes near.
    fine = next(clip for clip in demo_clips(10 * FPS) if clip.name == name).pose[:, 2:]
    for channel in (fine.location, fine.rotation):
        seam = np.abs(channel[1] - 2 * channel[0] + channel[-2]).max()
        assert seam <= 1.2 * np.abs(np.diff(channel, 2, axis=0)).max()


@pytest.mark.parametrize("name", GAITS)
def test_the_left_foot_lands_first_and_the_right_at_half(name):
    contacts = CLIPS[name].contacts[:-1]
    landings = contacts & ~np.roll(contacts, 1, axis=0)
    assert np.argwhere(landings).tolist() == [[0, 0], [len(contacts) / 2, 1]]


@pytest.mark.parametrize("name", MOVING)
def test_knees_neither_lock_nor_pop_and_hips_never_jerk(name):
    clip = CLIPS[name]
    running = clip.speed > 2
    bend = around(clip, knees(clip))
    assert bend.min() > 4
    assert np.abs(np.diff(bend, 2, axis=0)).max() < (40 if running else 12)
    hips = around(clip, np.diff(places(clip, "root", "hips"), axis=1)[:, 0, 2])
    assert np.abs(np.diff(hips, 2)).max() * FPS**2 < (25 if running else 6)


@pytest.mark.parametrize("name", WALKS)
def test_a_walk_stands_tall_and_keeps_a_foot_down(name):
    clip = CLIPS[name]
    assert sole_heights(clip).min(axis=1).max() < 1e-6
    assert np.diff(places(clip, "root", "hips"), axis=1)[:, 0, 2].max() > 0.94


@pytest.mark.parametrize("name", RUNS)
def test_a_run_falls_freely_between_steps(name):
    clip = next(clip for clip in demo_clips(10 * FPS) if clip.name == name)
    flying = sole_heights(clip).min(axis=1) > 0.005
    falling = np.diff(places(clip, "hips")[:, 0, 2], 2)[flying[1:-1]] * (10 * FPS) ** 2
    assert flying.mean() > 0.15
    assert np.median(falling) == pytest.approx(-9.81, rel=0.03)


def test_a_walk_strikes_with_the_heel_and_swings_the_opposite_arm():
    clip = CLIPS["Walk"]
    toes_up = np.degrees(np.arcsin(-turns(clip, "foot.L")[:, 0, 2, 1]))[sole_heights(clip)[:, 0] < 1e-6]
    assert toes_up.max() > 12 and toes_up.min() < -45
    ahead = -np.diff(places(clip, "foot.R", "foot.L", "hand.R", "hand.L")[..., 1], axis=1)
    assert np.corrcoef(ahead[:, 0], ahead[:, 2])[0, 1] < -0.9


def test_runners_lean_into_a_turn():
    for name, side in (("Run_Left", 1), ("Run_Right", -1)):
        root, head = np.moveaxis(world(CLIPS[name], "root", "head"), 1, 0)
        assert (side * (np.linalg.inv(root) @ head)[:, 0, 3]).min() > 0.12


def leg_gap(pose):
    """The least distance between the centre lines of the two legs, from the knees down."""
    posed = SKELETON.world(pose)
    heads, tails = posed[..., :3, 3], SKELETON.tails(posed)
    left, right = (
        np.concatenate(np.linspace(heads[:, nodes], tails[:, nodes], 8), axis=1)
        for nodes in ([SKELETON.index(f"{bone}.{side}") for bone in ("shin", "foot", "toe")] for side in "LR")
    )
    return np.linalg.norm(left[:, :, None] - right[:, None], axis=-1).min()


@pytest.mark.parametrize("name", MOVING)
def test_legs_never_meet(name):
    assert leg_gap(CLIPS[name].pose) > 0.11


@pytest.mark.parametrize("name", MOVING)
def test_hands_stay_out_of_the_hips_and_thighs(name):
    hands, thighs = (
        world(CLIPS[name], "hand.L", "hand.R"),
        places(CLIPS[name], "thigh.L", "thigh.R", "shin.L", "shin.R"),
    )
    hands = np.linspace(hands[..., :3, 3], hands[..., :3, 3] + 0.16 * hands[..., :3, 1], 4)
    thighs = np.linspace(thighs[:, :2], thighs[:, 2:], 12)
    assert np.linalg.norm(hands[:, None] - thighs, axis=-1).min() > 0.09


def test_neighbouring_strafes_blend_without_the_legs_meeting():
    poses = [CLIPS[name].pose for name in CLIPS if name.startswith("Strafe")]
    poses = [pose.sample(np.linspace(0, len(pose) - 1, 41)) for pose in poses]
    for first, second in zip(poses, poses[1:] + poses[:1], strict=True):
        mixed = first.copy()
        mixed.location[:] = (first.location + second.location) / 2
        mixed.rotation[:] = quat.average(np.array([first.rotation, second.rotation]), np.array([0.5, 0.5]))
        assert leg_gap(mixed) > 0.11


@pytest.mark.parametrize("name", [name for name in MOVING if name not in LOOPS])
def test_one_shots_join_up_with_standing_and_with_their_gait(name):
    def shape(clip, frame):
        posed = SKELETON.world(clip.pose[frame])
        return (np.linalg.inv(posed[1]) @ posed[1:])[:, :3, 3]

    clip = CLIPS[name]
    gait = {0.0: "Idle", 1.4: "Walk", 2.6: "Jog", 4.0: "Run"}[clip.speed]
    assert np.abs(shape(clip, 0) - shape(CLIPS["Idle"], 0)).max() < 0.03
    assert np.abs(shape(clip, -1) - shape(CLIPS[gait], 0)).max() < (0.01 if clip.speed else 0.03)
    assert np.abs(shape(clip, 1) - shape(clip, 0)).max() < 0.002


@pytest.mark.parametrize("name", [name for name in CLIPS if name not in MOVING])
def test_aim_poses_look_and_point_where_they_say(name):
    yaw, pitch = CLIPS[name].aim
    assert (np.sign(yaw), np.sign(pitch)) == (("Left" in name) - ("Right" in name), ("Up" in name) - ("Down" in name))
    sight = np.array([np.sin(yaw) * np.cos(pitch), -np.cos(yaw) * np.cos(pitch), np.sin(pitch)])
    assert turns(CLIPS[name], "head")[0, 0] @ [0, -1, 0] == pytest.approx(sight)
    assert world(CLIPS[name], "hand.R")[0, 0, :3, 1] == pytest.approx(sight)
    assert np.linalg.norm(np.diff(places(CLIPS[name], "hand.L", "hand.R"), axis=1)) < 0.08


def test_the_shared_clips_cannot_be_changed_by_accident():
    with pytest.raises(ValueError, match="read-only"):
        CLIPS["Walk"].pose.location[0] = 0
