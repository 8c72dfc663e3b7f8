"""Braking: where it must, and with planted feet however hard."""

import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.paths.curve import PathCurve
from blendspace.core.paths.following import follow, pivot_of, turning_back
from blendspace.core.playback.player import Player
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec
from graphs import Wire, example, heads, node, play, space, states
from pytest import approx
from shots import TURNING, assert_steps_round, changing_speed, planted_speed, shortfall, toes_of


@pytest.mark.parametrize(("speed", "frames"), [(1.4, 1), (1.4, 7), (4, 7), (4, 20)])
def test_a_hard_stop_drags_no_foot_at_any_phase(speed, frames):
    for at in range(30, 62, 4):
        sequence = changing_speed(space("turning"), speed, 0, at, frames)
        assert planted_speed(toes_of(sequence), 30)[0] < 0.02 and shortfall(sequence) < 0.02
        if speed < 2:  # It does not get there by leaving the ground.
            assert (toes_of(sequence)[..., 2].min(axis=1) < 0.04).all()


@pytest.mark.parametrize("rise", [0.2, -0.2])
def test_nor_does_one_on_a_hill(rise):
    turning = space("turning")
    curve = PathCurve(np.array([[0, 0, 0], [0, -5.0, 0]]), turning.skeleton.size, lambda points: -rise * points[:, 1])
    for at in range(30, 50, 3):
        distances = np.cumsum(np.interp(np.arange(75), [at, at + 8], [1.4, 0])) / 30
        sequence = follow(Player(turning), curve, distances, np.zeros(2))[0]
        assert planted_speed(toes_of(sequence), 30, lambda points: -rise * points[..., 1])[0] < 0.02
        assert shortfall(sequence) < 0.02


@pytest.mark.parametrize("end", [(0.3, 1, 0), (0, 0, 0)], ids=["open", "closed"])
@pytest.mark.parametrize("motion", ["space", "clip"])
def test_a_graph_brakes_and_steps_round_where_its_curve_doubles_back(motion, end):
    nodes = states("Walk") | {"path": node("follow_curve", curve="Path")}
    if motion == "space":
        nodes["playWalk"] = node("blend_space", space="turning", speed=2.0, turn_rate=Wire("path"))
    result = play(nodes, 300 if end[1] == 0 else 200, path=np.array([(0, 0, 0), (0, -3.0, 0), end]))
    found = heads(result, *TURNING)
    assert_steps_round(found)
    assert result.shot.sequence.path[0, 3] == approx(-np.pi / 2, abs=0.02)
    assert found[:, 0, 1].min() == approx(-3, abs=0.01)
    speeds = np.linalg.norm(np.diff(found[:, 0], axis=0), axis=1) * 30
    assert [speeds[:40].max(), speeds[140:].max()] == approx([2 if motion == "space" else 1.4] * 2, abs=0.06)
    assert np.abs(np.diff(speeds)).max() * 30 < 4


def test_a_slow_walker_takes_its_time_to_stop_and_set_off():
    slow = BlendSpace(
        BlendSpaceSpec("slow", (Axis("speed"),), (example("Idle"), example("Walk", playback_scale=0.4)), 30)
    )
    there_and_back = np.array([[0, 0, 0], [0, -2.0, 0], [0, 0, 0], [0, -2, 0]])
    curve = PathCurve(there_and_back, slow.skeleton.size, None, pivot_of(Player(slow)))
    speeds = np.diff(curve.distances(curve.seconds(0.56), 0, 30)) * 30
    assert np.abs(speeds[10:] - speeds[:-10]).max() * 3 == approx(0.56 / 0.7, rel=0.1)
    assert "(2 m and 4 m along)" in turning_back(curve.doubles_back, 1)[0]
