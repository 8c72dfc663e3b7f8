"""The weights of engines' blend nodes, as a fit finds them."""

import numpy as np
import pytest
from blendspace.core.fitting.nodes import Rows, Triangles
from pytest import approx
from scipy.spatial import Delaunay

GRID = np.array([(x, y) for x in (0, 1, 2.5, 4) for y in (-60, 0, 60)], float)


@pytest.mark.parametrize("seed", range(5))
def test_triangles_are_delaunay_on_the_extents_of_the_points(seed):
    points = np.random.default_rng(seed).random((40, 2)) * [3, 200]
    found = {tuple(sorted(one)) for one in Triangles(points, np.array([8.0, 240])).triangles.tolist()}
    expected = {tuple(sorted(one)) for one in Delaunay(points / np.ptp(points, axis=0)).simplices.tolist()}
    assert found <= expected and len(expected - found) <= 1  # A sliver may be left out.


def test_a_grid_is_covered_once_although_its_diagonals_tie():
    assert len(Triangles(GRID, np.ptp(GRID, axis=0)).triangles) == 12


@pytest.mark.parametrize("node", [Triangles(GRID, np.ptp(GRID, axis=0)), Rows(GRID, 0, np.arange(len(GRID)))])
def test_a_node_mixes_to_the_request_or_to_its_nearest_edge(node):
    goals = np.random.default_rng(0).uniform([-1, -90], [5, 90], (200, 2))
    weights = node.weights(goals)
    assert weights.min() >= 0 and weights.sum(axis=1) == approx(1)
    assert weights @ GRID == approx(goals.clip([0, -60], [4, 60]), abs=1e-6)
