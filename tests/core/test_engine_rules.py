"""CryEngine's weights, against values worked by hand from its source."""

import numpy as np
import pytest
from blendspace.core import BlendSpaceError
from blendspace.core.solvers.engine_faces import engine_order, stored_order, weigh
from blendspace.core.solvers.engine_grid import grid_points, look_up, narrowed
from blendspace.core.solvers.face_shapes import SHAPES, volumes
from blendspace.core.solvers.faces import Faces
from blendspace.core.solvers.options import Options
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
TRAPEZIUM = np.array([(0, 0), (3, 0), (2, 1), (1.2, 1.4)])
PRISM = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 0, 1), (0.5, 1, 1)])
PYRAMID = np.array([(0, 0, 0), (2, 0, 0), (1.5, 1, 0), (0, 1, 0), (0.5, 0.5, 1)])


def engine(points, faces, query):
    return weigh(np.array(points, float).reshape(len(points), -1), faces, np.array([query], float).reshape(1, -1))[0]


def solver(points, *faces):
    return Faces(points, Options(faces=faces))


@pytest.mark.parametrize(
    ("points", "face", "query", "weights"),
    [
        (SQUARE, (0, 1, 2, 3), (0.3, 0.2), (0.6, 0.2, 0.1, 0.1)),
        (SQUARE, (0, 1, 2, 3), (0.25 + 1e-9, 0.25), (0.625, 0.125, 0.125, 0.125)),
        (SQUARE, (0, 3, 2, 1), (0.3, 0.2), (0.4, 0.4, -0.1, 0.3)),
        (PRISM, (0, 1, 2, 3, 4, 5), (0.4, 0.3, 0.2), (0.45, 0.25, 0.05, 0.05, 0, 0.2)),
    ],
)
def test_worked_weights_hold_for_the_engine_and_the_solver(points, face, query, weights):
    assert engine(points, [face], query) == approx(weights, abs=1e-8)
    assert solver(points, face).weights(query) == approx(weights, abs=1e-8)


def test_only_the_engine_jumps_on_a_diagonal():
    assert engine(SQUARE, [(0, 1, 2, 3)], (0.25, 0.25)) == approx((2 / 3, 1 / 12, 1 / 6, 1 / 12))
    assert solver(SQUARE, (0, 1, 2, 3)).weights((0.25, 0.25)) == approx((0.625, 0.125, 0.125, 0.125))


@pytest.mark.parametrize("points", [TRAPEZIUM, PYRAMID, PRISM])
def test_the_solver_is_continuous_and_exact_inside_a_face(points):
    face, rng = tuple(range(len(points))), np.random.default_rng(0)
    for start, end in rng.dirichlet(np.full(len(points), 0.5), (10, 2)) @ points:
        path = np.linspace(start, end, 1000)
        weights = solver(points, face).weights(path)
        assert weights.min() > -1e-9
        assert weights @ points == approx(path)
        assert np.abs(np.diff(weights, axis=0)).max() < 0.003
        assert weigh(points, [face], path) @ points == approx(path)
    assert solver(points, face).weights(points) == approx(np.eye(len(points)), abs=1e-9)


def test_segments_extend_the_one_that_overshoots_least_in_its_own_length():
    assert engine([0, 1, 3, 13], [(0, 1), (2, 3)], 1.5) == approx((0, 0, 1.15, -0.15))
    assert engine([0, 1, 3], [(1, 0), (1, 2)], 0.5) == approx((0, 1.25, -0.25))


def test_the_first_face_at_the_lowest_tolerance_wins_and_the_last_is_left_far_away():
    faces = [(0, 1, 2), (0, 2, 3)]
    assert engine(SQUARE, faces, (0.49, 0.5)) == approx((0.5, 0, 0.49, 0.01))
    assert engine(SQUARE, faces, (1.01, 1.02)) == approx((-0.01, -0.01, 1.02, 0))
    assert engine(SQUARE, faces, (9, 0)) == approx((1, 0, 9, -9))


def test_the_engine_skips_a_volume_that_lies_in_the_floor():
    assert not engine(PYRAMID * (1, 1, 0.005), [(0, 1, 2, 3, 4)], (0.5, 0.5, 0.001)).any()


def test_corner_orders_are_inverses_that_keep_the_winding():
    stored = stored_order(range(6), 3)
    assert engine_order(stored, 3) == tuple(range(6))
    assert (volumes(PRISM[list(stored)][np.array(SHAPES[3, 6].simplices)]) > 0).all()
    assert stored_order((3, 1, 2, 0), 2) == engine_order((3, 1, 2, 0), 2) == (3, 1, 2, 0)


@given(
    st.tuples(st.integers(4, 9), st.integers(1, 3)).flatmap(lambda s: arrays(int, s, elements=st.integers(-2, 2))),
    st.booleans(),
)
def test_degenerate_layouts_give_finite_weights_that_sum_to_one(points, annotated):
    faces = [(0, 1), (0, 1, 2, 3), tuple(range(len(points)))[:6]] if annotated else []
    weights = solver(points, *faces).weights(np.random.default_rng(0).normal(0, 2, (20, points.shape[1])))
    assert weights.sum(axis=1) == approx(1)


def test_without_faces_the_points_are_triangulated():
    points = np.random.default_rng(1).random((12, 2))
    inside = np.random.default_rng(2).dirichlet(np.ones(12), 50) @ points
    weights = solver(points).weights(inside)
    assert weights @ points == approx(inside)
    assert weights.min() > -1e-8
    assert (weights > 1e-9).sum(axis=1).max() == 3


def test_a_face_with_an_unknown_corner_is_refused():
    with pytest.raises(BlendSpaceError, match="Remove the face"):
        solver(SQUARE, (0, 1, 7))


def test_the_grid_runs_x_fastest_and_stops_short_of_its_end():
    ranges, cells = [(0, 2), (-1, 1)], (3, 4)
    assert grid_points(ranges, cells)[[1, 3]] == approx(np.array([(1, -1), (0, -1 / 3)]))
    assert look_up(np.eye(12), ranges, cells, (0.5, -9))[:2] == approx((0.5, 0.5))
    assert look_up(np.eye(12), ranges, cells, (5, -1))[1:3] == approx((0.001, 0.999))
    assert look_up(np.zeros((12, 2)), ranges, cells, [(1, 0)])[0] == approx((1, 0))


def test_the_threshold_fades_the_third_value_out():
    assert narrowed([(9, 1, 0.4), (0, -3, 0.4)], [(0, 2), (-3, 3), (-1, 1)], 2).ravel() == approx((2, 1, 0.2, 0, -3, 0))
