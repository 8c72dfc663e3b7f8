"""The filling that needs no model, against motion whose truth is known."""

from itertools import pairwise

import numpy as np
import pytest
from blendspace.core.analysis.profile import foot_points
from blendspace.core.anim.clip import Clip
from blendspace.core.anim.pose import joined
from blendspace.core.anim.root_bones import carry
from blendspace.core.demo import demo_skeleton
from blendspace.core.inbetween import easing, periodic_motion
from blendspace.core.inbetween.filling import Filler
from blendspace.core.inbetween.toe_paths import End, toe_goals
from blendspace.core.maths import ground, quat
from inbetweens import standing
from mannequins import stretch


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("hertz", [1.0, 2.6])
def test_a_swing_goes_on_through_a_whole_cycle(fps, hertz):
    gap, time = round(fps / hertz), np.arange(3 * fps) / fps
    true = (0.2 * time + 0.05 * np.sin(2 * np.pi * hertz * time + 1))[:, None, None]
    made = periodic_motion.carried(np.delete(true, np.s_[fps : fps + gap], axis=0), fps, gap, fps)
    straight = np.linspace(true[fps - 1], true[fps + gap], gap + 2)[1:-1]
    assert np.abs(made - true[fps : fps + gap]).max() < 0.3 * np.abs(straight - true[fps : fps + gap]).max()


def test_a_move_between_two_holds_does_not_wobble():
    made = periodic_motion.carried(np.repeat([0.0, 1.0], 30)[:, None, None], 30, 20, 30).ravel()
    assert (np.diff(np.r_[0, made, 1]) > 0).all() and made[0] < 0.02 and made[-1] > 0.98


def test_hips_bob_as_they_travel_and_a_still_bone_stays_still():
    skeleton, time = demo_skeleton(), np.arange(70) / 30
    true, hips = skeleton.rest[None][[0] * 70].copy(), skeleton.index("hips")
    path = np.column_stack([np.sin(time), 3 * time, 0.04 * np.sin(17 * time)])
    true.location[:, hips] = path @ skeleton.rest_world[hips, :3, :3]
    true.location[:, hips + 1, 0] = time  # Keys that a connected bone ignores.
    true.rotation[:, hips + 2] = quat.about([1, 2, 2] / np.float64(3), 0.5 * np.sin(8 * time))
    before, after = true[:25], true[45:]
    made = easing.continued(skeleton, before, easing.eased(before, after, 20, 30), after, 30)
    assert np.abs(made.location - true.location[25:45]).max() < 0.015
    assert np.abs(made.rotation - true.rotation[25:45]).max() < 0.04
    assert (made.rotation[:, -1] == true.rotation[0, -1]).all()


def toes_between(keys):
    """Return (frames, feet, 3) toes for a standing pose that is keyed at each frame's (x, y, z, yaw)."""
    skeleton, frames = demo_skeleton(), list(keys)
    poses = carry(
        skeleton, standing(0.04).repeated(len(keys)), ground.to_matrix(np.array([*keys.values()], float)), [1]
    )
    filler = Filler([Clip("Keys", skeleton, 1.0, poses, np.ones((len(skeleton), 3), bool))], 30)
    pose = joined([poses[[np.searchsorted(frames, frame)]] for frame in range(frames[-1] + 1)])
    made, _ = filler.fill(pose, [(a + 1, b - 1) for a, b in pairwise(frames)])
    return foot_points(filler.feet, skeleton.world(made))


def moving(toes):
    return np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1) > 0.01


@pytest.mark.parametrize(("frames", "place"), [(40, (0, -1, 0, 0)), (70, (0, -2.5, 0, 0)), (30, (0, 0, 0, 1.6))])
def test_feet_take_turns_from_one_stand_to_another(frames, place):
    toes = toes_between({0: (0, 0, 0, 0), frames: place})
    assert moving(toes).any(axis=0).all() and not moving(toes).all(axis=1).any()
    assert (np.ptp(toes[..., 2], axis=0) > 0.04).all()


def test_feet_leave_together_for_a_key_in_the_air():
    toes = toes_between({0: (0, 0, 0, 0), 16: (0, -0.9, 0.4, 0), 32: (0, -1.8, 0, 0)})
    assert np.abs(toes[:, 0, 1:] - toes[:, 1, 1:]).max() < 0.01
    assert (np.diff(toes[:17, 0, 2]) > -1e-3).all()


@pytest.mark.parametrize("name", ["Run", "Run_Left"])
def test_a_runners_toe_does_not_jerk_beside_a_key_at_any_phase(name):
    skeleton, true = demo_skeleton(), stretch(name, 0, 90)
    filler = Filler([Clip(name, skeleton, 3.0, true, np.ones((len(skeleton), 3), bool))], 30)

    def jolts(pose):
        return np.linalg.norm(np.diff(foot_points(filler.feet, skeleton.world(pose)), 2, axis=0), axis=-1)

    for first in range(10, 20):
        before, after = true[:first], true[first + 36 :]
        made = joined([before[-2:], filler.between(before, after, 36), after[:2]])
        assert jolts(made)[[0, 1, -2, -1]].max() < 1.5 * jolts(true).max()


def test_a_straight_knee_that_leans_sideways_still_folds_forwards():
    skeleton = demo_skeleton()
    filler = Filler([Clip("Stand", skeleton, 0.0, standing(0.04)[None], np.ones((len(skeleton), 3), bool))], 30)
    pose, (thigh, shin, _) = standing(0.04).repeated(3), filler.feet[0].joints
    rest = skeleton.rest_world[:, :3, :3]
    upper, lower = np.diff(skeleton.rest_world[[thigh, shin, shin + 1], :3, 3], axis=0)
    pose.rotation[:, thigh] = quat.IDENTITY
    pose.rotation[:, shin] = quat.between(lower @ rest[shin], (upper + np.array([0.04, 0, 0])) @ rest[shin])
    world = skeleton.world(pose)
    made = filler.with_toes_at(pose, foot_points(filler.feet, world) + np.array([0, 0, 0.15]))
    knee = skeleton.world(made)[0, shin, :3, 3] - world[0, shin, :3, 3]
    assert abs(knee[0]) < 0.3 * -knee[1]


def test_a_quadruped_trots_with_its_forefeet_under_its_shoulders():
    hips = np.linspace([0, 0, 0.5], [2, 0, 0.5], 81)
    toes = hips[:, None] + [[0, 0.1, -0.5], [0, -0.1, -0.5], [0.7, 0.1, -0.5], [0.7, -0.1, -0.5]]
    goals, _ = toe_goals(toes, hips, 0.0, End(toes[0], None, 0.0), End(toes[-1], None, 0.0), 0.8, 30)
    assert np.abs(goals - toes).max() < 0.25
    assert (moving(goals) == moving(goals)[:, ::-1]).all() and moving(goals).all(axis=1).mean() < 0.05
