"""Each modifier alone, on poses and targets that no evaluator would give it."""

from dataclasses import replace

import numpy as np
import pytest
from blendspace.core.analysis.profile import foot_points
from blendspace.core.anim.motion import Motion
from blendspace.core.maths import quat
from blendspace.core.modifiers.foot_lock import held, lock_feet
from blendspace.core.modifiers.layer import add_layer
from blendspace.core.modifiers.terrain import on_ground
from graphs import space
from pytest import approx


@pytest.fixture
def walk():
    """A space, the plan of one of its cycles, and that plan's foot targets before the lock."""
    built = space("turning")
    plan = built.evaluator(built.blend(np.array([1.0, 0.3]))).plan
    return built, plan, built.foot_curves.free_targets(plan)


def test_footprints_that_a_warp_has_moved_are_kept(walk):
    *_, targets = walk
    moved = targets.footprints + np.random.default_rng(0).uniform(-0.08, 0.08, targets.footprints.shape)
    toes = held(replace(targets, footprints=moved), fps=30).world[..., :2].swapaxes(0, 1).reshape(-1, 2)
    assert len(moved) >= 6
    for (start, end), footprint in zip(targets.intervals, moved, strict=True):
        assert np.abs(toes[int(np.ceil(start)) : int(end) + 1] - footprint).max(initial=0) < 1e-9


def test_the_lock_takes_any_pose_to_its_targets_and_leaves_the_rest_of_it(walk):
    built, plan, targets = walk
    skeleton, home = built.skeleton, built.clip_set.home
    pose = skeleton.rest.repeated(len(plan))
    pose.rotation[:, skeleton.index("head")] = quat.about([1, 0, 0], 0.4)
    before, narrow = pose.copy(), replace(targets, toes=targets.toes * [0.5, 0.7, 1] + [0, 0, 0.03])
    locked = lock_feet(Motion(pose, {}), profile=built.profile, home=home, targets=narrow, frames=plan.rows, fps=30)
    forward, left, up = narrow.toes[plan.rows].transpose(2, 0, 1)
    toes = foot_points(built.clip_set.feet, skeleton.world(locked.pose))
    assert toes == approx(np.dstack([left, -forward, up]), abs=1e-6)  # The demo faces -Y.
    others = ~built.foot_curves.keyed()[:, 1]
    assert (locked.pose.rotation[:, others] == before.rotation[:, others]).all()
    assert (pose.rotation == before.rotation).all() and (pose.location == before.location).all()


def test_planted_toes_stand_still_on_the_ground_that_is_given(walk):
    built, plan, targets = walk
    targets = held(replace(targets, changing=np.ones(len(plan.root), bool)), fps=30)
    incline, size = np.zeros((len(plan.root), 2)), built.profile.size
    toes = on_ground(targets, incline=incline, heights=lambda at: 0.1 * at[:, 0], fps=30, size=size).world
    over, down = toes[..., 2] - 0.1 * toes[..., 0] - targets.floor, targets.down
    assert over.min() > -1e-9 and over[down].max() < 0.005 < over.max()
    assert np.abs(np.diff(toes, axis=0)[down[1:] & down[:-1]]).max() < 1e-9


def test_a_layer_adds_its_difference_by_its_weights(walk):
    skeleton = walk[0].skeleton
    head, layer, weights = skeleton.index("head"), skeleton.rest.repeated(3), np.zeros((3, len(skeleton)))
    layer.rotation[:], weights[:, head] = quat.about([1, 0, 0], 0.4), [0, 0.5, 1]
    motion = add_layer(Motion(skeleton.rest.repeated(3), {}), layer=layer, reference=skeleton.rest, weights=weights)
    assert quat.to_rotvec(motion.pose.rotation)[..., 0] == approx(0.4 * weights)


def test_the_hips_do_not_sink_for_a_foot_that_is_above_them_and_out_of_reach(walk):
    built, plan, targets = walk
    skeleton, toes = built.skeleton, targets.toes.copy()
    toes[:, 0], toes[:, 1] = (2.0, 0.1, 1.3), (0.0, -0.1, 0.2)
    raised, rest = replace(targets, toes=toes, lift=0 * targets.lift), skeleton.rest.repeated(len(plan))
    options = {"profile": built.profile, "home": built.clip_set.home, "frames": plan.rows, "fps": 30}
    pose = lock_feet(Motion(rest, {}), targets=raised, **options).pose
    assert pose.location == approx(rest.location)
    assert foot_points(built.clip_set.feet, skeleton.world(pose))[:, 0, 2] == approx(1.3)


def test_a_toe_does_not_leap_where_the_next_clip_stands_on_a_higher_floor(walk):
    *_, targets = walk
    frames = len(targets.root)
    floor = targets.floor + np.interp(np.arange(frames), [frames / 2 - 5, frames / 2 + 5], [0, 0.2])[:, None]
    toes = np.dstack([targets.toes[..., :2], floor])
    rising = replace(targets, toes=toes, floor=floor, changing=np.ones(frames))
    heights = on_ground(rising, incline=np.zeros((frames, 2)), heights=None, fps=30, size=1.8).toes[..., 2]
    assert np.abs(np.diff(heights, axis=0)).max() < 0.04
