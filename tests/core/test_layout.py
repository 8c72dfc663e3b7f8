import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.space.grid import grid_values
from blendspace.core.space.layout import make_layout
from blendspace.core.space.spec import Method
from pytest import approx

POLAR = (Axis("speed"), Axis("travel_angle"))


def polar(*examples, solver="projected"):
    positions = np.array(examples, float) * [1, np.radians(1)]
    return make_layout(POLAR, positions, positions[:, 0] > 0, solver, Method())


def solve(layout, speed, degrees):
    nearest, shares = layout.solve(np.array([[speed, np.radians(degrees)]]))
    return nearest[0] / [1, np.radians(1)], shares[0]


def test_an_idle_belongs_to_every_direction():
    layout = polar((0, 0), (2, 0), (2, 90), (2, 180), (2, -90))
    assert solve(layout, 0.5, 180)[1] == approx([0.75, 0, 0, 0.25, 0], abs=1e-3)


def test_a_diagonal_at_full_speed_is_inside_even_where_only_walks_go_that_way():
    layout = polar((1, 0), (1, 45), (1, 90), (1, 180), (1, -90), (4, 0), (4, 90), (4, 180), (4, -90))
    nearest, shares = solve(layout, 4, 45)
    assert nearest == approx([4, 45], abs=1e-3)
    assert shares[5:7] == approx([0.5, 0.5], abs=1e-3)


def test_opposite_clips_are_not_mixed_to_fake_a_direction():
    layout = polar((1, 0), (1, 90), (1, 180), (1, -90), (5, 0))
    nearest, shares = solve(layout, 3, 180)
    assert nearest[0] < 1.2
    assert shares[4] < 0.05


def test_half_a_circle_of_examples_does_not_reach_behind():
    layout = polar((1, -90), (1, 0), (1, 90))
    assert np.degrees(layout.ranges[1]) == approx([-90, 90])
    assert solve(layout, 1, 170)[0] == approx([1, 90])


def test_a_range_may_span_the_seam():
    layout = polar((1, 135), (1, 180), (1, -135))
    assert solve(layout, 1, -150)[0] == approx([1, 210], abs=1e-3)


def test_a_grid_bakes_the_backward_direction_once():
    (angles,) = grid_values(POLAR[1:], np.array([[-np.pi, np.pi]]), [4], closed=False)
    assert np.degrees(angles) == approx([-90, 0, 90, 180])


@pytest.mark.parametrize("solver", ["polar_band", "gradient_band"])
def test_bands_reach_slow_requests_in_any_direction_without_flicker(solver):
    layout = polar((0, 0), *((1, angle) for angle in range(-135, 181, 45)), solver=solver)
    for speed in (0.04, 0.15, 0.3):
        queries = np.column_stack([np.full(721, speed), np.radians(np.linspace(-90, 90, 721))])
        shares = layout.solve(queries)[1]
        assert 1 - shares[:, 0] == approx(speed, abs=0.005)
        going = shares[:, 1:] @ np.exp(1j * layout.positions[1:, 1])
        assert np.degrees(np.angle(going)) == approx(np.degrees(queries[:, 1]), abs=2)
        assert np.abs(np.diff(shares, axis=0)).max() < 0.05 * speed


def test_a_direction_is_described_within_one_turn():
    said = [POLAR[1].describe(np.radians(angle)) for angle in (210, -229, 401, 180, -180)]
    assert said == [f"travel angle {angle} deg" for angle in (-150, 131, 41, 180, -180)]
    assert Axis("turn_angle").describe(np.radians(270)) == "turn angle 270 deg"
