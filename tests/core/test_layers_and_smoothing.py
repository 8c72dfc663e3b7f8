"""Mesh-space aims, smoothing of the weights by bone, and reversed examples."""

from dataclasses import replace

import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.demo import FPS
from blendspace.core.maths import quat
from blendspace.core.playback.bone_smoothing import LiveSmoothing
from blendspace.core.playback.player import Player
from blendspace.core.playback.playhead import Playhead
from blendspace.core.playback.sequence import BlendSequence
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec, Marker
from graphs import SKELETON
from pytest import approx
from vectors import example

ARM, HAND = SKELETON.index("upper_arm.L"), SKELETON.index("hand.L")


def gaits(**options):
    return BlendSpace(BlendSpaceSpec("Gaits", (Axis("speed"),), (example("Walk"), example("Run")), FPS, **options))


def degrees_between(first, second):
    return np.degrees(np.linalg.norm(quat.to_rotvec(quat.mul(quat.inverse(first), second)), axis=-1))


def walk_then_run(**options):
    speeds = np.where(np.arange(120) < 30, 1.4, 4.0)[:, None]
    return BlendSequence([Player(gaits(**options)).play(speeds)]).motion().pose.rotation


def test_smoothed_bones_come_into_a_new_gait_late_and_the_others_are_left_alone():
    apart = degrees_between(walk_then_run(), walk_then_run(bone_smoothing=(("upper_arm.L", 0.5), ("hand.L", 0.0))))
    arm = SKELETON.lineage[:, ARM] & ~SKELETON.lineage[:, HAND]
    assert apart[:, ~arm].max() < 1e-4 and apart[:30].max() < 1e-4
    elbow = apart[:, SKELETON.index("forearm.L")]
    assert elbow[30] > 30 and 0.04 < elbow[44] / elbow[30] < 0.16  # Nine tenths of the way in its half second.
    assert apart[90:].max() < 0.01


def test_the_preview_smooths_the_same_bones():
    space, smoothing = gaits(bone_smoothing=(("upper_arm.L", 0.5),)), LiveSmoothing()
    smoothing.motion(Playhead(space, space.blend([1.4])), 0, True, 1)
    head = Playhead(space, space.blend([4.0]))
    apart = np.array(
        [
            degrees_between(*(m.pose.rotation[0] for m in (smoothing.motion(head, f, True, 1), head.motion(f, True))))
            for f in range(1, 50)
        ]
    )
    assert apart[0].max() > 30 and apart[:, ~SKELETON.lineage[:, ARM]].max() < 1e-4 and apart[-1].max() < 1e-4


@pytest.mark.parametrize("name, loop", [("Walk_Left", True), ("Start_Walk", False)])
def test_a_reversed_example_is_its_clip_from_the_end(name, loop):
    def world(**options):
        one = replace(example(name, events=(Marker("hit", 3, 3),), **options), manual={"manual:x": 0.0})
        space = BlendSpace(BlendSpaceSpec(name, (Axis("manual:x"),), (one,), FPS, loop=loop, foot_lock=False))
        return SKELETON.world(space.motion(space.blend([0.0])).pose), space.clips[0].events["hit"]

    (forward, _), (backward, events) = world(), world(reverse=True)
    root = SKELETON.index("root")
    seen = [np.linalg.inv(frames[0, root]) @ frames[:, root:] for frames in (forward[::-1], backward)]
    assert seen[1] == approx(seen[0], abs=1e-4) and events == [len(forward) - 4]
