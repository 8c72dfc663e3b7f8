import numpy as np
import pytest
from blendspace.core import BlendSpaceError, fit_solver
from blendspace.core.maths.hull import onto_hull
from blendspace.core.solvers import projected
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy.optimize import minimize, nnls

# Small whole numbers, so that coincident and collinear points turn up often.
layouts = st.tuples(st.integers(1, 9), st.integers(1, 4)).flatmap(
    lambda shape: arrays(int, shape, elements=st.integers(-2, 2))
)


def queries_for(points, count=20):
    return np.random.default_rng(0).normal(0, 2, (count, points.shape[1]))


@given(layouts)
def test_weights_are_valid_and_ignore_order_and_scale(points):
    queries = queries_for(points)
    weights = fit_solver(points).weights(queries)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == approx(1)
    assert fit_solver(points[::-1] * 1e4 + 7).weights(queries * 1e4 + 7)[:, ::-1] == approx(weights, abs=1e-6)


@given(layouts)
def test_an_example_gets_its_own_point_shared_only_with_its_twins(points):
    twins = (points[:, None] == points).all(axis=-1)
    assert fit_solver(points).weights(points) == approx(twins / twins.sum(axis=1, keepdims=True), abs=1e-8)


@given(layouts)
def test_weights_are_continuous(points):
    solver, queries = fit_solver(points), queries_for(points)
    assert np.abs(solver.weights(queries + 1e-6) - solver.weights(queries)).max() < 1e-4


def test_weights_solve_the_stated_problem():
    points = np.random.default_rng(1).normal(size=(8, 3))
    stiffness = 6.5 / np.sqrt(np.square(points - points.mean(axis=0)).sum(axis=1).mean())
    for query in queries_for(points, 5) / 2:
        prior = np.linalg.solve(
            np.linalg.norm(points[:, None] - points, axis=-1), np.linalg.norm(points - query, axis=1)
        )
        best = minimize(
            lambda w, prior=prior, query=query: (
                np.square(w - prior).sum() + stiffness**2 * np.square(w @ points - query).sum()
            ),
            np.full(8, 1 / 8),
            bounds=[(0, 1)] * 8,
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-12,
        )
        assert fit_solver(points).weights(query) == approx(best.x, abs=1e-4)


def test_any_batch_shape_and_any_distance():
    solver = fit_solver([[0, 0], [1, 0], [0, 1]])
    assert solver.weights(np.zeros((4, 0, 2))).shape == (4, 0, 3)
    assert solver.weights([1e20, 0]) == approx([0, 1, 0])


@pytest.mark.parametrize(
    ("points", "query"),
    [([], [0]), ([[np.nan]], [0]), ([[0], [1, 2]], [0]), ([[0], [1]], [np.inf]), ([[0], [1]], [0, 1])],
)
def test_bad_numbers_are_refused(points, query):
    with pytest.raises(BlendSpaceError):
        fit_solver(points).weights(query)


@given(layouts)
def test_the_hulls_nearest_point_agrees_with_scipy(points):
    for query in queries_for(points, 4):
        expected = nnls(np.vstack([points.T, np.full(len(points), 1e5)]), np.append(query, 1e5))[0] @ points
        assert onto_hull(points, query[None])[0] == approx(expected, abs=1e-6)


@given(layouts)
def test_many_hulls_at_once_give_what_each_gives_alone(points):
    queries = np.vstack([queries_for(points, 8), points])
    alone = [onto_hull(points, query[None])[0] for query in queries]
    assert onto_hull(points.astype(float), queries) == approx(np.array(alone), abs=1e-6)


@pytest.mark.parametrize("dims", [1, 2, 12])
def test_the_slow_search_gives_the_same_weights(dims, monkeypatch):
    random = np.random.default_rng(dims)
    points = random.normal(size=(30, dims))
    solver, queries = fit_solver(points), queries_for(points, 200)
    weights = solver.weights(queries)
    monkeypatch.setattr(projected, "_MAX_GUESSES", 1)
    assert solver.weights(queries) == approx(weights, abs=1e-8)


def test_a_hull_with_points_all_but_on_its_edge_keeps_what_is_inside():
    lattice = np.array([[x, y] for x in (0.0, 1.0) for y in np.linspace(0, 1, 5)])
    goals = np.array([[x, y] for x in np.linspace(0, 1, 13) for y in np.linspace(0, 1, 13)])
    for seed in range(10):
        points = lattice + np.random.default_rng(seed).normal(0, 5e-8, lattice.shape) * [1, 0]
        assert np.abs(onto_hull(points, goals) - goals).max() < 1e-6
