"""Rotation and Bézier maths against worked values and, where Blender is installed, its own."""

import itertools

import numpy as np
import pytest
from blendspace.core.maths import euler, quat

ORDERS = ["".join(order) for order in itertools.permutations("XYZ")]
X, Y, Z = np.eye(3)


@pytest.fixture(scope="module")
def mathutils():
    pytest.importorskip("bpy")
    return pytest.importorskip("mathutils")


def random_quats(*shape, seed=0):
    return quat.normalize(np.random.default_rng(seed).normal(size=(*shape, 4)))


def assert_same_rotation(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(quat.to_matrix(np.array(actual)), quat.to_matrix(np.array(expected)), atol=tolerance)


def test_products_vectors_and_matrices_agree_with_blender(mathutils):
    for a, b, vector in zip(random_quats(20), random_quats(20, seed=1), random_quats(20, seed=2)[:, 1:], strict=True):
        theirs = mathutils.Quaternion(a)
        np.testing.assert_allclose(quat.mul(a, b), theirs @ mathutils.Quaternion(b), atol=1e-6)
        np.testing.assert_allclose(quat.mul_vec(a, vector), theirs @ mathutils.Vector(vector), atol=1e-6)
        np.testing.assert_allclose(quat.to_matrix(a), np.array(theirs.to_matrix()), atol=1e-6)
        np.testing.assert_allclose(quat.inverse(a), theirs.inverted(), atol=1e-6)
        assert_same_rotation(quat.from_rotvec(vector), mathutils.Quaternion(vector), 1e-6)
        assert_same_rotation(quat.average(np.array([a, b]), np.array([0.7, 0.3])), theirs.slerp(b, 0.3), 1e-5)
    np.testing.assert_array_equal(quat.normalize(np.zeros(4)), mathutils.Quaternion((0, 0, 0, 0)).normalized())


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_agree_with_blender(mathutils, order):
    for angles in np.random.default_rng(0).uniform(-7, 7, (20, 3)):
        assert_same_rotation(euler.to_quat(angles, order), mathutils.Euler(angles, order).to_quaternion(), 3e-6)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("off_lock", [0, 1e-9, 1e-7, 1e-5, 1])
def test_euler_round_trip_even_in_gimbal_lock(order, off_lock):
    angles = np.random.default_rng(0).uniform(-3, 3, (30, 2, 3))
    angles[..., "XYZ".index(order[1])] = np.array([1, -1]) * (np.pi / 2 - off_lock)
    quats = euler.to_quat(angles, order)
    assert_same_rotation(euler.to_quat(euler.from_quat(quats, order), order), quats, 1e-6)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("step", [7.1, 10], ids=["past gimbal lock", "through gimbal lock"])
def test_euler_curves_stay_smooth_over_several_turns(order, step):
    angles = np.radians([20.0, -30.0, 40.0]) + np.zeros((100, 1))
    angles[:, "XYZ".index(order[1])] = np.radians(step * np.arange(100))
    np.testing.assert_allclose(euler.from_quat(euler.to_quat(angles, order), order), angles, atol=1e-6)


def test_wrap_keeps_a_half_turn_positive():
    np.testing.assert_allclose(euler.wrap(np.pi * np.array([1, -1, 2.5, -0.5])), np.pi * np.array([1, 1, 0.5, -0.5]))


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.01, 2, 300), (-1, -2, -3)])
def test_matrices_give_back_their_rotation_whatever_their_scale(scale):
    quats = np.concatenate([random_quats(2, 3, 5).reshape(-1, 4), np.eye(4)])
    assert_same_rotation(quat.from_matrix(quat.to_matrix(quats) * scale), quats)


def test_rotation_vectors_take_the_short_way_and_survive_zero():
    vectors = np.array([[0, 0, 0], [1e-14, 0, 0], [0, 3, 0], [0, 0, 1.5 * np.pi]])
    expected = [[0, 0, 0], [1e-14, 0, 0], [0, 3, 0], [0, 0, -0.5 * np.pi]]
    for sign in (1, -1):
        np.testing.assert_allclose(quat.to_rotvec(sign * quat.from_rotvec(vectors)), expected, rtol=1e-9)


def test_between_handles_equal_opposite_and_zero_vectors():
    start = np.random.default_rng(0).normal(size=(50, 3))
    for end in (np.roll(start, 1, axis=0), 3 * start, -0.3 * start, -start + 1e-6 * X):
        turned = quat.mul_vec(quat.between(start, end), start)
        np.testing.assert_allclose(*(v / np.linalg.norm(v, axis=1, keepdims=True) for v in (turned, end)), atol=1e-6)
    np.testing.assert_array_equal(quat.between(np.zeros(3), X), quat.IDENTITY)


def test_unroll_removes_flips_and_leaves_its_input_alone():
    smooth = quat.about(Z, np.linspace(0, 15, 40))
    flipped = smooth * np.random.default_rng(0).choice([-1, 1], (40, 1))
    given = flipped.copy()
    np.testing.assert_array_equal(quat.unroll(given), smooth)
    np.testing.assert_array_equal(given, flipped)


def test_average_takes_the_short_way_and_extrapolates():
    assert_same_rotation(
        quat.average(quat.about(Y, np.radians([170, -170])), np.array([0.5, 0.5])), quat.about(Y, np.pi)
    )
    assert_same_rotation(quat.average(quat.about(Y, [0, 1]), np.array([-0.5, 1.5])), quat.about(Y, 1.5))


@pytest.mark.parametrize("weights", [(0.4, 0.5, 0.1), (1 / 3,) * 3, (-0.2, 0.6, 0.6)])
def test_average_ignores_order_and_signs(weights):
    quats, weights = random_quats(3, 500), np.array(weights)
    signs = np.random.default_rng(1).choice([-1, 1], (3, 500, 1))
    for order in map(list, itertools.permutations(range(3))):
        assert_same_rotation(quat.average((signs * quats)[order], weights[order]), quat.average(quats, weights))
