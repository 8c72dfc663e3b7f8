"""Placing, carrying and reaching on awkward rigs, each against what it has to come to."""

from dataclasses import replace

import numpy as np
import pytest
from blendspace.core.analysis.contacts import depth
from blendspace.core.analysis.finding import find_profile
from blendspace.core.anim.apply_root_motion import carry_between
from blendspace.core.anim.clip import Clip
from blendspace.core.demo import demo_clips, demo_skeleton
from blendspace.core.ik import two_bone
from blendspace.core.maths import ground, quat
from blendspace.core.maths.segments import Segments
from blendspace.core.modifiers.leg_ik import move_feet
from blendspace.core.modifiers.lock_intervals import intervals_of
from blendspace.core.modifiers.toe_hold import footprints, held_still, hold_offsets
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

PLAIN = demo_skeleton()
WALK = next(clip.pose for clip in demo_clips() if clip.name == "Walk")
CLIPS = [Clip("Walk", PLAIN, 1.0, WALK, np.ones((len(PLAIN), 3), bool))]
PROFILE = find_profile(CLIPS)
FEET = PROFILE.feet
RIGS = {
    "plain": {},
    "tiny and tipped": {"scales": {"": 0.01}, "tipped": True},
    "mirrored": {"scales": {"": (-1, 1, 1)}},
    "made taller": {"scales": {"": (1, 1, 1.25)}},
    "big feet": {"scales": {"foot.L": (1, 1.5, 1), "foot.R": (1.3, 1, 1)}},
    "hinged feet": {"hinged": ("foot.L", "foot.R")},
    "hinged shins": {"hinged": ("shin.L",)},
}


def rig(scales=None, hinged=(), tipped=False):
    skeleton, pose = replace(PLAIN, hinged=np.isin(PLAIN.names, hinged)), WALK.copy()
    for name, scale in (scales or {}).items():
        pose.scale[:, PLAIN.names.index(name)] = scale
    if tipped:
        pose.rotation[:, 0] = quat.from_rotvec(np.array([0.4, -0.2, 1.0]))
    return replace(skeleton, object_rest=pose[0, 0]), pose


@pytest.mark.parametrize("name", RIGS)
def test_bones_that_never_move_are_placed_like_the_others(name):
    skeleton, pose = rig(**RIGS[name])
    still = PLAIN.lineage[:, PLAIN.index("thigh.L")] | PLAIN.lineage[:, PLAIN.index("head")]
    pose[:, still] = pose[3:4, still]
    assert skeleton.world(pose) == approx(np.array([skeleton.world(pose[frame]) for frame in range(len(pose))]))


@pytest.mark.parametrize("parent_moves", [False, True])
@pytest.mark.parametrize("name", RIGS)
def test_a_carried_rig_is_where_its_path_says(name, parent_moves):
    skeleton, pose = rig(**RIGS[name])
    pose.location[:, 0, 0] += parent_moves * np.linspace(0, 1, len(pose))
    start, path = np.array([1.0, 2, 0.5, 0.3]), np.linspace([0, 0, 0, -4], [3, -1, 1, 5], len(pose))
    carried = skeleton.world(carry_between(skeleton, pose, start, path, [PLAIN.index("root")]))
    assert carried[:, 1:] == approx((ground.between(start, path)[:, None] @ skeleton.world(pose))[:, 1:], abs=1e-9)


@pytest.mark.parametrize("name", RIGS)
def test_a_moved_foot_arrives_and_is_turned_as_it_was(name):
    skeleton, pose = rig(**RIGS[name])
    ankles, size = [foot.joints[2] for foot in FEET], abs(pose.scale[0, 0, 0])
    before = skeleton.world(pose, ankles)
    hips = skeleton.world(pose, [foot.joints[0] for foot in FEET])[..., :3, 3]
    moves = 0.1 * (hips - before[..., :3, 3]) + size * np.array([0.02, 0.03, 0.0])
    moved = move_feet(replace(PROFILE, skeleton=skeleton), FEET, pose, moves, np.full(2, 9.0))
    before[..., :3, 3] += moves
    assert np.abs(skeleton.world(moved, ankles) - before).max() < 1e-6 * size


@pytest.mark.parametrize("slide", [0.1, 2.0])
def test_a_toe_is_held_alike_whichever_way_it_heads(slide):
    toes = np.linspace([[0.0, 0.0]], [[4 * slide, 0.0]], 41)
    planted = (np.arange(41) % 20 < 10)[:, None]
    held = held_still(toes, planted, np.ones((41, 1)), 30, 1.0)
    assert (np.ptp(held[20:30], axis=0).max() < 1e-9) == (slide < 1), "a long slide is only slowed"
    turned = held_still(ground.rotated(toes, 0.8), planted, np.ones((41, 1)), 30, 1.0)
    assert turned == approx(ground.rotated(held, 0.8))


def locked(toes, intervals, **options):
    """Return one foot's (frames,) `toes`, held through `intervals`."""
    toes, intervals = toes[:, None, None], np.array(intervals)
    spots = footprints(toes, intervals, np.ones((len(toes), 1)))
    return (toes + hold_offsets(toes, intervals, spots, 30, np.inf, **options))[:, 0, 0]


def held_until(edge):
    return locked(np.cumsum(0.002 * np.arange(30.0) ** 2) / 10, [[2.0, edge], [24.0, 28.0]])


def test_letting_go_between_frames_neither_pops_nor_jolts():
    edges = np.arange(8, 12, 0.01)
    held = np.array([held_until(edge) for edge in edges])
    assert np.abs(np.diff(held, axis=0)).max() < 0.02 * np.abs(held_until(12.0) - held_until(11.0)).max()
    jolts = np.abs(np.diff(held[:, :14], n=2)).max(axis=1)
    assert jolts[:300].max() <= jolts[::100].max() * 1.001
    assert all(np.ptp(toe[2 : int(edge) + 1]) < 1e-12 for toe, edge in zip(held, edges, strict=True))


@pytest.mark.parametrize("gap", [0.0, 1e-6, 0.5, 1.0])
def test_a_toe_that_is_let_go_just_before_a_one_shot_ends_does_not_snap_back(gap):
    held = locked(np.linspace(0.0, 0.1, 31), [[10.0, 30 - gap]], pin_ends=True)
    assert held[[0, -1]] == approx([0.0, 0.1])
    assert np.abs(np.diff(held))[10:].max() < 0.01, "held at the mean, it would jump 0.03"


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 12)), min_size=1, max_size=4), st.booleans())
def test_depth_is_the_distance_to_the_nearest_change(marks, cyclic):
    spans, frames = [(start, start + length) for start, length in marks], np.arange(0.25, 40, 0.5)
    around = np.arange(-39.75, 80, 0.5)
    laps = (-80, -40, 0, 40) if cyclic else (0,)
    down = np.any([(a + lap < around) & (around < b + lap) for a, b in spans for lap in laps], axis=0)
    found = depth(spans, frames, 40, cyclic)
    assert ((found > 0) == down[80:160]).all()
    if len(spans) == 1 and not cyclic:
        assert found == approx(np.minimum(frames - spans[0][0], spans[0][1] - frames))


def test_contacts_stop_exactly_at_the_ends_of_their_segments():
    margin = np.array([[1.0, 1, -1, 1, 1, 1], [-1, -1, 3, -1, -1, 1]]).T
    found = intervals_of(margin, Segments([4, 2]))
    assert found.tolist() == [[0, 1.5], [2.5, 3], [4, 5], [7.25, 8.75], [10.5, 11]]


def test_a_knock_kneed_leg_bends_forwards_and_never_jumps():
    thigh, hinge, goal = np.array([0.0, 0, -1]), np.array([1.0, 0, 0]), np.array([0.0, 0, -1.7])
    backwards = np.radians(np.linspace(-8, 8, 161))  # From a little bent, through straight, to overstretched.
    shins = np.column_stack([np.full(161, 0.09), np.sin(backwards), -np.cos(backwards)])
    _, swing = two_bone(*np.broadcast_arrays(thigh, shins, goal, hinge))
    knees = quat.mul_vec(swing, thigh)
    assert np.linalg.norm(np.diff(knees, axis=0), axis=1).max() < 0.005
    assert np.degrees(np.arctan2(*np.abs(knees[:, :2]).T)).max() < 15
