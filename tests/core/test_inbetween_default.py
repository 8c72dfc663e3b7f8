"""The filling that needs no model, against motion whose truth is known."""

import numpy as np
import pytest
from blendspace.core.demo import demo_skeleton
from blendspace.core.inbetween import easing, rhythm
from blendspace.core.maths import quat


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("hertz", [1.0, 2.6])
def test_a_swing_goes_on_through_a_whole_cycle(fps, hertz):
    gap, time = round(fps / hertz), np.arange(3 * fps) / fps
    true = (0.2 * time + 0.05 * np.sin(2 * np.pi * hertz * time + 1))[:, None, None]
    made = rhythm.carried(np.delete(true, np.s_[fps : fps + gap], axis=0), fps, gap, fps)
    straight = np.linspace(true[fps - 1], true[fps + gap], gap + 2)[1:-1]
    assert np.abs(made - true[fps : fps + gap]).max() < 0.3 * np.abs(straight - true[fps : fps + gap]).max()


def test_a_move_between_two_holds_does_not_wobble():
    made = rhythm.carried(np.repeat([0.0, 1.0], 30)[:, None, None], 30, 20, 30).ravel()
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
