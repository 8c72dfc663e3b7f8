"""What every solver promises, then each one's own promises. The network's storage has a file of its own."""

import importlib.util
from itertools import product

import numpy as np
import pytest
from blendspace.core import BlendSpaceError, fit_solver
from blendspace.core.solvers.limit import limit_clips
from pytest import approx
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import nnls
from scipy.spatial import Delaunay

METHODS = {
    "projected": ("projected", {}),
    "distance_matrix": ("distance_matrix", {}),
    "distance_matrix on the hull": ("distance_matrix", {"project": True}),
    "network": ("network", {"steps": 20}),
    **{name: (name, {}) for name in ("delaunay", "gradient_band", "polar_band", "grid")},
}
every_solver = pytest.mark.parametrize(("method", "options"), METHODS.values(), ids=METHODS)


def lattice(*levels):
    return np.array(list(product(*levels)), float)


def ring(count, radius=1.0):
    angles = np.arange(count) * 2 * np.pi / count
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def layouts(method):
    """Small whole numbers, so that coincident, collinear and co-circular points abound; then some hard cases."""
    rng = np.random.default_rng(0)
    for _ in range(25):
        yield rng.integers(-2, 3, (rng.integers(1, 10), rng.integers(1, 4))).astype(float)
    yield from (rng.normal(size=(12, dims)) for dims in (1, 2, 3))
    yield rng.normal(size=(6, 1)) * [1, 2, -1] + 1
    yield rng.normal(size=(8, 2)) @ rng.normal(size=(2, 3))
    yield np.array([[0, 0], [-13.3, 0], [-6.5, -0.15], [-6.8, -0.15]]) / 4
    yield from (ring(8), lattice(*[[-1, 0, 1]] * 3))
    if method not in ("delaunay", "grid"):
        yield rng.normal(size=(15, 12))


def queries_for(points, count=40):
    return np.random.default_rng(1).normal(0, 1.5, (count, points.shape[1]))


def largest_jump(weights_at, start, end):
    """Close in on the steepest place of a path: a slope vanishes there, and a jump stays."""
    for _ in range(4):
        path = np.linspace(start, end, 201)
        changes = np.abs(np.diff(weights_at(path), axis=0)).sum(axis=1)
        start, end = path[changes.argmax()], path[changes.argmax() + 1]
    return changes.max()


def hull_points(points, queries):
    system = np.vstack([points.T, np.full(len(points), 1e5)])
    return np.array([nnls(system, np.append(query, 1e5))[0] @ points for query in queries])


@pytest.fixture
def scored(shared):
    spec = importlib.util.spec_from_file_location("score_solver", shared / "tools" / "score_solver.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)

    def score(name, method, **options):
        points = tool.load_points(name)
        return tool.score(fit_solver(points, method, **options).weights, points)

    return score


@every_solver
def test_weights_are_valid_anywhere_and_exact_at_examples(method, options):
    for points in layouts(method):
        solver, queries = fit_solver(points, method, **options), queries_for(points)
        weights = solver.weights([queries, queries * 1e3, queries * 1e30, queries * 0])
        assert weights.min() >= 0
        assert weights.sum(axis=-1) == approx(1)
        twins = (points[:, None] == points).all(axis=-1)
        assert solver.weights(points) == approx(twins / twins.sum(axis=1, keepdims=True), abs=1e-7)
        assert solver.weights(queries[:0]).shape == (0, len(points))


@every_solver
def test_weights_ignore_the_examples_order_and_unit(method, options):
    for points in layouts(method):
        order, queries = np.random.default_rng(2).permutation(len(points)), queries_for(points)
        expected = fit_solver(points, method, **options).weights(queries)[:, order]
        assert fit_solver(points[order] * 1024, method, **options).weights(queries * 1024) == approx(expected, abs=1e-6)


@every_solver
def test_weights_are_continuous(method, options):
    for points in list(layouts(method))[17:]:
        solver, (a, b) = fit_solver(points, method, **options), queries_for(points, 2)
        for start, end in ((a, b), (a, -1.1 * a)):  # The second goes through the origin.
            assert largest_jump(solver.weights, start, end) < 1e-5


@pytest.mark.parametrize("method", ["delaunay", "grid"])
def test_too_many_axes_are_refused_with_a_way_out(method):
    with pytest.raises(BlendSpaceError, match='Choose "projected"'):
        fit_solver(np.random.default_rng(0).normal(size=(20, 12)), method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"projct": True}, 'Did you mean "project"'),
        ({"projection": "taxi"}, "manhattan"),
        ({"plane": (0, 0)}, "two different columns"),
        ({"plane": (0, 2)}, "two different columns"),
        ({"periods": (360,)}, "one for each axis"),
        ({"steps": 0}, "training steps"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(BlendSpaceError, match=message):
        fit_solver(ring(3), **options)


@pytest.mark.parametrize(
    ("method", "name", "published"),
    [
        ("distance_matrix", "speed_turn", (0.0185, 0.234, 26.6)),
        ("distance_matrix", "trajectory", (0.276, 0.694, 3.06)),
        ("gradient_band", "speed_turn", (0.0237, 0.0021, 35.3)),
        ("gradient_band", "trajectory", (0.420, 0.024, 3.77)),
    ],
)
def test_scores_match_the_reference_implementations(scored, method, name, published):
    score = scored(name, method)
    assert (score["error"], score["far_excess"], score["slope"]) == approx(published, rel=0.05)


@pytest.mark.parametrize(("name", "error", "slope"), [("speed_turn", 0.00406, 29.4), ("trajectory", 0.218, 3.23)])
def test_projected_beats_the_trained_networks(scored, name, error, slope):
    score = scored(name, "projected")
    assert score["error"] <= error / 3
    assert score["slope"] <= 1.2 * slope
    assert score["far_excess"] < 0.001
    assert max(score["at_examples"], score["invalid"]) < 1e-9


def test_delaunay_has_no_error(scored):
    score = scored("speed_turn", "delaunay")
    assert max(score["error"], score["far_excess"], score["at_examples"], score["invalid"]) < 1e-8


def test_a_short_training_beats_the_articles_network(scored):
    score = scored("speed_turn", "network", steps=1500)
    assert score["error"] < 0.004
    assert max(score["at_examples"], score["invalid"]) < 1e-9


def test_projecting_keeps_the_distance_matrix_from_slowing_down_beyond_the_fastest():
    points = np.vstack([ring(6), [0, 0]])
    assert fit_solver(points, "distance_matrix").weights([9, 0]) @ points[:, 0] < 0.7
    assert fit_solver(points, "distance_matrix", project=True).weights([9, 0]) == approx(np.eye(7)[0])


@pytest.mark.parametrize("dims", [2, 3])
def test_delaunay_agrees_with_qhull(dims):
    rng = np.random.default_rng(3)
    points = rng.uniform(size=(200, dims))
    queries = rng.dirichlet(np.full(200, 0.02), 300) @ points
    mesh, weights = Delaunay(points), fit_solver(points, "delaunay").weights(queries)
    assert np.take_along_axis(weights, mesh.simplices[mesh.find_simplex(queries)], 1).sum(axis=1) == approx(1)
    assert weights @ points == approx(queries)


def test_delaunay_gives_the_hulls_nearest_point_even_in_flat_layouts():
    flat = np.random.default_rng(4).normal(size=(9, 2)) @ np.random.default_rng(5).normal(size=(2, 12))
    for points in (*layouts("delaunay"), flat):
        queries = queries_for(points)
        assert fit_solver(points, "delaunay").weights(queries) @ points == approx(
            hull_points(points, queries), abs=1e-6
        )


def test_delaunay_keeps_the_examples_on_a_border_that_rounding_has_dented():
    points = np.array([[0, 0], [1, 1e-7], [2, 0], [1, 1]])
    assert fit_solver(points, "delaunay").weights([1, -0.5]) == approx([0, 1, 0, 0], abs=1e-6)


def test_polar_bands_follow_angle_and_length():
    solver = fit_solver(np.vstack([ring(4), ring(4, 3), [0, 0]]), "polar_band")
    assert solver.weights(ring(12)[1]) == approx([2 / 3, 1 / 3, 0, 0, 0, 0, 0, 0, 0], abs=0.06)
    assert solver.weights([0.25, 0]) == approx([0.25, 0, 0, 0, 0, 0, 0, 0, 0.75])
    assert fit_solver(ring(4), "polar_band").weights(ring(12)[1]) == approx([2 / 3, 1 / 3, 0, 0])


def test_polar_bands_match_the_plain_formula_among_neighbours():
    angles, lengths = np.array([-0.6, 0.1, 0.7, 0.0]), np.array([1.0, 1.2, 0.9, 2.5])
    for angle, length in np.random.default_rng(6).uniform([-0.6, 0.8], [0.7, 2.5], (20, 2)):
        influence = np.ones(4)
        for i, j in np.argwhere(~np.eye(4, dtype=bool)):
            scale = np.array([2 / (lengths[i] + lengths[j]), 2])
            band = scale * [lengths[j] - lengths[i], angles[j] - angles[i]]
            here = scale * [length - lengths[i], angle - angles[i]]
            influence[i] = np.clip(1 - here @ band / (band @ band), 0, influence[i])
        solver = fit_solver(np.column_stack([lengths * np.cos(angles), lengths * np.sin(angles)]), "polar_band")
        assert solver.weights([length * np.cos(angle), length * np.sin(angle)]) == approx(influence / influence.sum())


def test_polar_bands_do_not_jump_behind_a_forward_only_layout_and_use_the_given_plane():
    points = np.array([[1, 0, 0.5], [1, 0, -0.5], [2, 1, 0]])
    solver = fit_solver(points, "polar_band", plane=(0, 2))
    assert largest_jump(solver.weights, [-1, 0, -3], [-1, 0, 3]) < 1e-6
    queries = queries_for(points)
    assert fit_solver(points[:, [1, 0, 2]], "polar_band").weights(queries[:, [1, 0, 2]]) == approx(
        solver.weights(queries)
    )


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_grid_is_multilinear_on_a_true_lattice(dims):
    levels = [[0, 0.1, 1, 5], [-90, 0, 45], [0.2, 0.3]][:dims]
    points = lattice(*levels)
    queries = points.min(axis=0) + np.ptp(points, axis=0) * np.random.default_rng(7).uniform(-0.2, 1.2, (200, dims))
    expected = RegularGridInterpolator(levels, np.eye(len(points)).reshape(*map(len, levels), -1))
    assert fit_solver(points, "grid").weights(queries) == approx(expected(queries.clip(points[0], points[-1])))


def test_grid_keeps_to_one_cell_of_a_rough_lattice_and_meets_the_query():
    rng = np.random.default_rng(8)
    nodes = lattice(range(4), range(5))
    points, queries = nodes + rng.uniform(-0.15, 0.15, nodes.shape), rng.uniform(0.2, [2.8, 3.8], (200, 2))
    weights = fit_solver(points, "grid").weights(queries)
    assert max(np.ptp(nodes[row > 0], axis=0).max() for row in weights) == 1
    assert weights @ points == approx(queries, abs=1e-3)


def test_grid_fills_a_missing_node_from_its_neighbours():
    points = np.delete(lattice(range(3), range(3)), 4, axis=0)
    queries = np.random.default_rng(9).uniform(0, 2, (50, 2))
    assert fit_solver(points, "grid").weights(queries) @ points == approx(queries)


@pytest.mark.parametrize("most", [1, 2, 3, 5])
def test_a_limit_keeps_few_weights_that_sum_to_one(most):
    weights = np.random.default_rng(10).normal(0.2, 0.5, (3, 100, 8))
    weights[0] = np.round(weights[0])  # Ties.
    weights[..., 0] += 1 - weights.sum(axis=-1)
    limited = limit_clips(np.concatenate([weights, np.full((1, 100, 8), 1 / 8)]), most)
    assert np.count_nonzero(limited, axis=-1).max() == most
    assert limited.sum(axis=-1) == approx(1)
    assert (limited[:3] * weights).min() >= 0
    assert np.array_equal(limit_clips(limited, most), limited)


@pytest.mark.parametrize("most", [2, 3, 4])
def test_a_limit_is_continuous_as_clips_swap_places(most):
    ends = np.random.default_rng(11).normal(0.1, 0.3, (30, 2, 7))
    ends += (1 - ends.sum(axis=-1, keepdims=True)) / 7
    for start, end in ends:
        assert largest_jump(lambda weights: limit_clips(weights, most), start, end) < 1e-5
