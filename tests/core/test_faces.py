"""Triangulation, winding and the survey of faces."""

import itertools

import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.solvers.face_shapes import is_twisted, shape_of, volumes, wound
from blendspace.core.solvers.triangulation import triangulate
from blendspace.core.space.face_mesh import Mesh
from blendspace.core.space.face_problems import survey
from pytest import approx

spatial = pytest.importorskip("scipy.spatial")
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
SOLIDS = {
    "quad": (SQUARE, 1.0),
    "triangle": (SQUARE[:3], 0.5),
    "tetrahedron": ([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], 1 / 6),
    "pyramid": ([*((x, y, 0) for x, y in SQUARE), (0.3, 0.6, 1)], 1 / 3),
    "prism": ([(x, y, z) for z in (0, 1) for x, y in SQUARE[:3]], 0.5),
}


def mesh_of(points, axes=None):
    points = np.array(points, float)
    axes = [Axis(name) for name in axes or [f"manual:{n}" for n in range(points.shape[1])]]
    ranges = np.array([(-np.pi, np.pi) if a.wraps else (min(c), max(c)) for a, c in zip(axes, points.T, strict=True)])
    return Mesh(axes, ranges, points, [f"E{index}" for index in range(len(points))])


def kinds(mesh, faces):
    return sorted(problem.kind for problem in survey(mesh, faces))


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_triangulation_is_qhulls_but_for_flat_simplices(dims, seed):
    points = np.random.default_rng(seed).integers(0, 1001, (30, dims)) / 1000
    points[:2] = [[0] * dims, [1] * dims]
    ours = triangulate(points)
    theirs = {frozenset(simplex) for simplex in spatial.Delaunay(points).simplices.tolist()}
    assert {frozenset(simplex) for simplex in ours.tolist()} <= theirs
    assert volumes(points[ours]).min() > 0
    assert volumes(points[ours]).sum() == approx(spatial.ConvexHull(points).volume, rel=0.02)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("noise", [0, 1e-6])
def test_a_grid_whose_points_all_tie_is_filled_exactly_once(dims, noise):
    points = np.array(list(itertools.product([0, 0.5, 1], repeat=dims)))
    points += noise * np.random.default_rng(1).normal(size=points.shape)
    simplices = triangulate(points)
    assert volumes(points[simplices]).sum() == approx(1, abs=1e-4)
    assert kinds(mesh_of(points), [tuple(simplex) for simplex in simplices.tolist()]) == []


def test_coincident_points_count_once_and_collinear_ones_give_a_message():
    assert triangulate(np.array([*SQUARE, SQUARE[0]], float)).max() == 3
    with pytest.raises(BlendSpaceError, match="off to the side"):
        mesh_of([(0, 0), (1, 1), (2, 2)]).generate([0, 1, 2])


@pytest.mark.parametrize("name", SOLIDS)
def test_corners_in_any_order_are_wound_into_the_whole_face(name):
    corners, volume = SOLIDS[name]
    for seed in range(12):
        points = np.random.default_rng(seed).permutation(np.array(corners, float))
        points = points[wound(points)]
        parts = volumes(points[np.array(shape_of(points).simplices)])
        assert shape_of(points).name == name and not is_twisted(points)
        assert parts.min() > 0 and parts.sum() == approx(volume)


@pytest.mark.parametrize(
    ("examples", "words"),
    [([0, 1], "3 for a triangle or 4 for a quad"), ([0, 2, 4], "one line"), ([0, 1, 3, 5], "dented")],
)
def test_a_face_that_cannot_be_says_why(examples, words):
    with pytest.raises(BlendSpaceError, match=words):
        mesh_of([*SQUARE, (0.5, 0.5), (0.2, 0.2)]).face(examples)


def test_the_survey_finds_each_problem_at_its_place():
    mesh = mesh_of([*SQUARE, (2, 0.5), (0.5, 0.01)])
    assert kinds(mesh, []) == []
    assert kinds(mesh, mesh.generate(range(5))) == ["unused"]
    (hole,) = [problem for problem in survey(mesh, [(0, 1, 2, 3)]) if problem.kind == "hole"]
    assert hole.places[:, 0].min() > 1 and set(hole.examples) == {1, 2, 4}
    (overlap,) = [problem for problem in survey(mesh, [(0, 1, 2), (0, 1, 3)]) if problem.kind == "overlap"]
    assert overlap.places.mean(axis=0) == approx([0.5, 1 / 6], abs=0.03)
    assert "twisted" in kinds(mesh, [(0, 2, 1, 3)])
    assert "sliver" in kinds(mesh, [(0, 1, 5)])
    assert kinds(mesh, [(0, 1)]) == ["misfit"]


def test_faces_of_a_compass_go_round_the_idle_and_across_the_seam():
    mesh = mesh_of([(0, 0), *((1, angle) for angle in np.radians([-135, -45, 45, 135]))], ["speed", "travel_angle"])
    faces = mesh.generate(range(5))
    assert len(faces) == 4 and kinds(mesh, faces) == []
    assert set(faces[mesh.face_at(faces, np.array([0.4, np.pi]))]) == {0, 1, 4}

    ring = mesh_of(np.radians([[-135], [-45], [45], [135]]), ["travel_angle"])
    faces = ring.generate(range(4))
    assert set(faces[ring.face_at(faces, np.radians([-170]))]) == {0, 3}
    assert kinds(ring, faces) == [] and kinds(ring, faces[:-1]) == ["hole"]
