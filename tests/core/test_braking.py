"""Planted feet stay put however hard the character brakes."""

import numpy as np
import pytest
from blendspace.core.drive.curve import Curve
from blendspace.core.drive.following import follow
from blendspace.core.drive.player import Player
from graphs import space
from shots import changing_speed, held_speed, toes_of


@pytest.mark.parametrize(("speed", "frames"), [(1.4, 1), (1.4, 7), (4, 7), (4, 20)])
def test_a_hard_stop_drags_no_foot_at_any_phase(speed, frames):
    for at in range(30, 62, 4):
        take = changing_speed(space("turning"), speed, 0, at, frames)
        assert held_speed(take) < 0.02
        if speed < 2:  # It does not get there by leaving the ground.
            assert (toes_of(take)[..., 2].min(axis=1) < 0.04).all()


@pytest.mark.parametrize("rise", [0.2, -0.2])
def test_nor_does_one_on_a_hill(rise):
    turning = space("turning")
    curve = Curve(np.array([[0, 0, 0], [0, -5.0, 0]]), turning.skeleton.size, lambda points: -rise * points[:, 1])
    for at in range(30, 50, 3):
        distances = np.cumsum(np.interp(np.arange(75), [at, at + 8], [1.4, 0])) / 30
        assert held_speed(follow(Player(turning), curve, distances, np.zeros(2))[0]) < 0.02
