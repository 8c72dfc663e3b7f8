"""Properties of whole spaces, on the demo's clips, without Blender."""

from functools import cache
from itertools import pairwise

import numpy as np
from blendspace.core.analysis.axes import Axis
from blendspace.core.anim.clip import Clip
from blendspace.core.demo import FPS, demo_clips, demo_skeleton
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec, Example
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

NAMES = ("Idle", "Turn_Left", "Turn_Right", "Walk", "Walk_Left", "Jog_Right", "Run", "Run_Left", "Sprint")
queries = st.tuples(st.floats(-1, 7), st.floats(-1.5, 1.5)).map(np.array)


@cache
def space(names=NAMES):
    skeleton, poses = demo_skeleton(), {clip.name: clip.pose for clip in demo_clips()}
    keyed = np.ones((len(skeleton), 3), bool)
    examples = tuple(Example(n, Clip(n, skeleton, (len(poses[n]) - 1) / FPS, poses[n], keyed)) for n in names)
    return BlendSpace(BlendSpaceSpec("Test", (Axis("speed"), Axis("turn_rate")), examples, FPS))


def joints(built, query):
    return built.skeleton.world(built.cycle(built.blend(query)).pose)[..., :3, 3]


@given(queries)
def test_any_request_gives_a_closed_loop_above_the_floor(query):
    found = joints(space(), query)
    assert found[-1] == approx(found[0], abs=1e-6)
    assert found[..., 2].min() > -1e-6


@given(queries)
def test_a_blend_ignores_the_examples_order(query):
    assert joints(space(NAMES[::-1]), query) == approx(joints(space(), query), abs=1e-5)


@given(queries)
def test_a_request_is_met_or_warned_about(query):
    blend = space().blend(query)
    met = blend.measured[0] == approx(query[0], rel=0.01, abs=0.01) and abs(blend.measured[1] - query[1]) < np.radians(
        0.5
    )
    assert met != bool(blend.warnings)


def test_scrubbing_never_jumps():
    first_poses = np.array([joints(space(), np.array([speed, 0.2]))[0] for speed in np.arange(0.02, 4, 0.02)])
    assert np.linalg.norm(np.diff(first_poses, axis=0), axis=-1).max() < 0.05


def test_no_foot_pops_anywhere_in_the_cycle_between_a_walk_and_a_run():
    cycles = [joints(space(), np.array([speed, 0.0])) for speed in np.arange(1.2, 2.8, 0.01)]
    jumps = [np.linalg.norm(a - b, axis=-1).max() for a, b in pairwise(cycles) if a.shape == b.shape]
    assert len(jumps) > 140
    assert max(jumps) < 0.02
