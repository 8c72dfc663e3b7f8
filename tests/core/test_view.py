"""The editor's geometry that needs no space: charts, labels and shapes."""

import itertools

import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.view.canvas import Box, Canvas
from blendspace.core.view.labels import place_labels
from blendspace.core.view.plot_area import Plane, PlotArea, make_scales
from blendspace.core.view.reach_region import convex_band
from blendspace.core.view.style import Style
from pytest import approx

BOX = Box(100, 50, 400, 350)


def chart(ranges, polar=True, feet=False):
    limits = np.array(list(ranges.values()), float)
    scales = make_scales([Axis(name) for name in ranges], limits, limits.T, feet)
    return PlotArea(Plane.of(scales, "", "", polar), BOX)


@pytest.mark.parametrize("polar", [True, False])
@pytest.mark.parametrize("other", ["speed", "turn_rate"])
def test_a_pixel_and_a_position_lead_back_to_each_other(polar, other):
    shown = chart({other: (0.5, 4), "travel_angle": (-np.pi, np.pi), "manual:mood": (0, 1)}, polar)
    for position in np.random.default_rng(0).uniform((0.5, -3.1, 0), (4, 3.1, 1), (20, 3)):
        assert shown.position(shown.pixels(position), position * (0, 0, 1)) == approx(position)


def test_a_compass_has_forward_up_left_to_the_left_and_standing_at_its_centre():
    shown = chart({"speed": (1, 2), "travel_angle": (-np.pi, np.pi)})
    assert shown.pixels(np.array([[2, 0], [2, np.pi / 2], [0, 1]])) == approx(
        np.array([[250, 350], [100, 200], [250, 200]])
    )


def test_ticks_and_snapping_are_round_in_the_units_on_show():
    shown = chart({"speed": (0, 5.5), "turn_rate": np.radians([-59.99999, 59.99999])}, feet=True)
    across, up = shown.plane.scales
    assert [across.text(tick) for tick in across.ticks(4)] == ["0 ft/s", "5 ft/s", "10 ft/s", "15 ft/s"]
    assert [up.text(tick, False) for tick in up.ticks(4)] == ["-60", "-30", "0", "30", "60"]
    assert shown.position(shown.pixels(np.array([1.0, 0.5])), np.zeros(2), snap=True) == approx([0.9144, np.pi / 6])


def test_a_lone_value_still_gets_a_scale():
    shown = chart({"speed": (1.4, 1.4)})
    assert shown.pixels(np.array([1.4])) == approx(BOX.centre) and len(shown.plane.u.ticks(5)) > 2


@pytest.mark.parametrize("count", [4, 40, 200])
def test_labels_stay_inside_and_cover_neither_each_other_nor_a_point(count):
    points = np.random.default_rng(count).uniform(BOX[:2], BOX[2:], (count, 2))
    boxes = [box for box in place_labels(points, np.tile([44.0, 12.0], (count, 1)), BOX, 6, np.zeros((0, 4))) if box]
    assert len(boxes) >= {4: 4, 40: 30, 200: 3}[count]
    for box in boxes:
        assert BOX.holds(box[:2]) and BOX.holds(box[2:]) and not any(box.inset(-5).holds(point) for point in points)
    for a, b in itertools.combinations(boxes, 2):
        assert a.right <= b.left or b.right <= a.left or a.top <= b.bottom or b.top <= a.bottom


def test_a_long_name_keeps_its_end():
    style = Style()
    short = style.fit("stand_tac_walk_rifle_fwd_slow_01", 90)
    assert style.width(short) <= 90 and short.startswith("stand") and short.endswith("low_01")


def test_the_band_is_the_convex_hull():
    band = convex_band(np.array([(0, 0.5), (0.5, 0), (0.5, 1), (1, 0.5), (0.25, 0.5)]))
    assert band[:, :, 1] == approx(np.array([(0.5, 0.5), (0.25, 0.75), (0, 1), (0.5, 0.5)]))


def test_shapes_put_down_as_much_ink_as_their_area():
    for draw, area in (
        (lambda canvas: canvas.dots(np.zeros(2), 20, (1, 1, 1, 1), 64), np.pi * 400),
        (lambda canvas: canvas.lines(np.zeros(2), np.array([30.0, 40.0]), 3, (1, 1, 1, 1)), 150),
        (lambda canvas: canvas.box(BOX, (1, 1, 1, 0.5)), 45000),
    ):
        canvas = Canvas()
        draw(canvas)
        points, colors, triangles = canvas.arrays()
        areas = np.abs(np.linalg.det(points[triangles[:, 1:]] - points[triangles[:, :1]])) / 2
        assert areas @ colors[triangles, 3].mean(axis=1) == approx(area, rel=0.01)
