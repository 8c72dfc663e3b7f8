from dataclasses import replace

import numpy as np
import pytest
from blendspace.core.anim.pose import LOCATION, SCALE, Pose
from blendspace.core.anim.skeleton import OBJECT, Skeleton
from blendspace.core.maths import quat
from blendspace.core.retarget.same_skeleton import SkeletonCopy, match_names

PARENTS = {"Hips": "", "Spine": "Hips", "Arm": "Spine", "Hand": "Arm", "Head": "Spine", "Leg": "Hips", "Foot": "Leg"}
HEADS = np.array(
    [[0, 0, 1], [0, 0.1, 1.2], [0.2, 0, 1.5], [0.6, 0.1, 1.5], [0, 0, 1.7], [-0.1, 0, 0.9], [-0.1, 0.1, 0]]
)


def turns(seed, *shape):
    return quat.from_rotvec(np.random.default_rng(seed).normal(0, 0.6, (*shape, 3)))


def skeleton(parents=PARENTS, seed=0, heads=None, rests=None):
    names = list(parents)
    if rests is None:
        rests = np.tile(np.eye(4), (len(names), 1, 1))
        rests[:, :3, :3] = quat.to_matrix(turns(seed, len(names)))
        rests[:, :3, 3] = np.resize(HEADS, (len(names), 3)) if heads is None else heads
    above = [names.index(parent) if parent else -1 for parent in parents.values()]
    return Skeleton.from_rest(names, above, rests, np.full(len(names), 0.1))


def motion(source, moves=(1,)):
    pose = source.rest.repeated(9)
    pose.rotation[:, 1:] = turns(5, 9, len(source) - 1)
    pose.location[:, moves] = np.random.default_rng(6).normal(0, 0.5, (9, len(moves), 3))
    return pose


def carry(source, target, pose, object_keyed=False):
    """Return the retargeter, both skeletons' world matrices, and the channels that the target needs."""
    retargeter = SkeletonCopy(source, target, match_names(source, target))
    keyed = np.ones((len(source), 3), bool)
    keyed[OBJECT] = object_keyed
    result, needed = retargeter.convert(source.world(pose), keyed)
    return retargeter, source.world(pose), target.world(result), needed


def placed(rig, turn=(0, 0, 0), scale=1.0, location=(0, 0, 0)):
    rest = Pose(np.array(location, float), quat.from_rotvec(np.array(turn, float)), np.ones(3) * scale)
    return replace(rig, object_rest=rest)


@pytest.mark.parametrize(
    "target",
    [
        skeleton(seed=1),
        skeleton(seed=1, heads=HEADS + np.array([3, 0, -1])),
        placed(skeleton(seed=1), (0, 0, 2), location=(1, 2, 0)),
        placed(skeleton(seed=1, heads=100 * HEADS[:, [0, 2, 1]] * [1, 1, -1]), (np.pi / 2, 0, 0), 0.01),
        placed(skeleton(seed=1, heads=HEADS * [-1, 1, 1]), scale=np.array([-1, 1, 1])),
        replace(skeleton(seed=1), hinged=np.arange(8) == 3),
    ],
    ids=["other axes", "other place", "turned", "centimetres with Y up", "mirrored", "hinged"],
)
def test_joints_follow_the_source_whatever_the_bones_axes(target):
    retargeter, theirs, ours, needed = carry(skeleton(), target, motion(skeleton()))
    np.testing.assert_allclose(ours[:, 1:, :3, 3], theirs[:, 1:, :3, 3], atol=1e-9)
    assert (np.flatnonzero(needed[:, LOCATION]).tolist(), needed[:, SCALE].any()) == ([1], False)
    assert retargeter.misfit() < 1e-9
    assert not retargeter.plays_unchanged([False] * 3)


def test_one_skeleton_in_another_rest_pose_keeps_its_bones_axes():
    source = skeleton()
    target = skeleton(rests=source.world(motion(source)[3])[1:])
    _, theirs, ours, _ = carry(source, target, motion(source))
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_object_travel_sliding_bones_and_scale_are_carried():
    source, target = skeleton(), placed(skeleton(seed=1), location=(4, 0, 0))
    pose = motion(source, moves=(OBJECT, 1, 4))
    pose.rotation[:, OBJECT] = turns(7, 9)
    pose.scale[:, 6] = np.linspace(0.5, 2, 9)[:, None]
    _, theirs, ours, needed = carry(source, target, pose, object_keyed=True)
    np.testing.assert_allclose(ours[..., :3, 3], theirs[..., :3, 3], atol=1e-9)
    np.testing.assert_allclose(np.linalg.det(ours), np.linalg.det(theirs), atol=1e-9)
    assert np.flatnonzero(needed[:, LOCATION]).tolist() == [OBJECT, 1, 4]


def test_longer_limbs_keep_their_length_and_count_as_a_misfit():
    retargeter, theirs, ours, _ = carry(skeleton(), skeleton(heads=1.2 * HEADS), motion(skeleton()))
    np.testing.assert_allclose(ours[:, 1], theirs[:, 1], atol=1e-9)
    np.testing.assert_allclose(
        (ours - ours[:, 1:2])[:, 1:, :3, 3], 1.2 * (theirs - theirs[:, 1:2])[:, 1:, :3, 3], atol=1e-9
    )
    assert (retargeter.resize, retargeter.misfit()) == (1, pytest.approx(1 / 6))


def test_a_source_in_another_unit_is_resized():
    source = skeleton(heads=100 * HEADS)
    retargeter, theirs, ours, _ = carry(source, skeleton(), motion(source))
    assert retargeter.resize == pytest.approx(0.01)
    np.testing.assert_allclose(ours[..., :3, 3], theirs[..., :3, 3] / 100, atol=1e-9)


def test_channels_play_unchanged_only_where_the_object_agrees_or_is_keyed():
    source, target = skeleton(), placed(skeleton(), location=(1, 0, 0))
    retargeter = SkeletonCopy(source, target, match_names(source, target))
    assert [retargeter.plays_unchanged([located, False, False]) for located in (False, True)] == [False, True]


def test_namespaces_and_end_bones_do_not_matter():
    parents = {f"rig1:{name}": parent and f"rig1:{parent}" for name, parent in PARENTS.items() if name != "Foot"}
    sources = match_names(skeleton(parents | {"Thumb": "rig1:Hand", "Tip": "Thumb"}), skeleton())
    assert sources.tolist() == [*range(7), -1]


@pytest.mark.parametrize(
    "parents",
    [
        {"Root": ""} | PARENTS | {"Hips": "Root"},
        PARENTS | {"Head": "Hips"},
        dict(list(PARENTS.items())[:5]) | {"Thigh": "Hips", "Shin": "Thigh"},
        {"Pelvis": ""},
    ],
)
def test_other_skeletons_do_not_match_by_name(parents):
    assert match_names(skeleton(parents), skeleton()) is None
