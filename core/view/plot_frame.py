"""The graph's window: where its parts go, its header, and the axes with their ticks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.vectors import stacked
from .canvas import Box, Canvas, Text, faded
from .heat_map import HEAT_MAPS
from .plot_area import Plane, PlotArea, Scale
from .style import Style, ramp

SMALLEST = (300.0, 260.0)  # pixels at an interface scale of 1
_FLAT = 0.68  # A graph of one axis needs only this much of the height.
_MENUS = ("heat", "options")


@dataclass(frozen=True)
class Frame:
    box: Box
    header: Box
    well: Box  # the dark ground of the chart
    legend: Box
    readout: Box
    bar: Box  # of weights
    grip: Box  # for resizing
    buttons: tuple[tuple[str, str, Box], ...]  # name, text, place
    chart: PlotArea


def lay_out(box: Box, plane: Plane, heat_map: str, style: Style) -> Frame:
    if not (plane.v or plane.polar):
        box = box._replace(top=box.bottom + round(box.height * _FLAT))
    pad, row = round(6 * style.scale), round(style.line + 4 * style.scale)
    header = Box(box.left, box.top - row - 1.5 * pad, box.right, box.top)
    bar = Box(box.left + pad, box.bottom + pad, box.right - pad, box.bottom + pad + row)
    readout = bar._replace(bottom=bar.top + pad / 3, top=bar.top + pad / 3 + row)
    legend = bar._replace(bottom=readout.top, top=readout.top + row * (heat_map not in ("NONE", "DOMINANT")))
    well = Box(bar.left, legend.top + pad / 2, bar.right, round(header.bottom))
    if plane.polar:
        radius = min(well.width / 2 - 3 * style.font, well.height / 2 - 2.2 * style.line)
        plot = Box(*(well.centre - radius), *(well.centre + radius))
    else:
        ticks = max(style.width(plane.v.text(tick, False)) for tick in plane.v.ticks(8)) if plane.v else 0.0
        gutter = style.line + ticks + pad if plane.v else 0.0
        well = well._replace(left=round(well.left + gutter), bottom=round(well.bottom + 2 * style.line))
        plot = well.inset(style.marker + style.line + 3 * style.scale)

    heat = HEAT_MAPS[heat_map].label if heat_map != "NONE" else "Heat Map"
    texts = {
        "close": "\u00d7",
        "options": "View",
        "heat": style.fit(heat, box.width / 4.5),
        "feet": "Feet",
        "EDIT": "Edit",
        "SCRUB": "Scrub",
    }
    buttons, right = [], box.right - 3 * pad
    for name, text in texts.items():
        left = round(right - style.width(text) - (3.6 if name in _MENUS else 2) * pad)
        buttons.append((name, text, Box(left, header.bottom + 0.75 * pad, right, header.top - 0.75 * pad)))
        right = left - (style.scale if name == "EDIT" else 0.7 * pad)
    grip = Box(box.right - 3 * pad, header.bottom, box.right, box.top)
    return Frame(box, header, well, legend, readout, bar, grip, tuple(buttons), PlotArea(plane, plot))


def draw_window(canvas: Canvas, frame: Frame, style: Style) -> None:
    canvas.box(frame.box, style.panel, 6 * style.scale, faded(style.text, 0.14))
    canvas.box(frame.well, style.well, 3 * style.scale)


def draw_header(
    canvas: Canvas, frame: Frame, style: Style, titles: Sequence[str], on: Collection[str], hovered: str
) -> None:
    """The first of the `titles` that fits is shown."""
    unit, middle = style.scale, frame.header.centre[1]
    left = frame.box.left + 10 * unit
    room = frame.buttons[-1][2].left - left - 4 * unit
    title = next((title for title in titles if style.width(title) <= room), titles[-1])
    canvas.texts.append(Text(style.fit(title, room), left, middle, style.text))
    for name, text, box in frame.buttons:
        if name != "close":
            canvas.box(box, style.pressed if name in on else style.well if name in _MENUS else style.button, 3 * unit)
        if name == hovered:
            canvas.box(box, faded(style.text, 0.14), 3 * unit)
        if name in _MENUS:
            chevron = np.array([[-3, 1.5], [0, -1.5], [3, 1.5]]) * unit + (box.right - 8 * unit, middle)
            canvas.path(chevron, 1.2 * unit, style.dim)
        canvas.texts.append(Text(text, box.left + 6 * unit, middle, style.text))
    corner, reach = np.array(frame.box[2:]) - 4 * unit, np.array([[4.0], [8.0]]) * unit
    color = style.text if hovered == "grip" else faded(style.text, 0.4)
    canvas.lines(corner - reach * (1, 0), corner - reach * (0, 1), unit, color)


def draw_legend(canvas: Canvas, frame: Frame, style: Style, heat_map: str, subject: str) -> None:
    """`subject` is the example whose weight is mapped."""
    if not frame.legend.height:
        return
    kind, box, gap = HEAT_MAPS[heat_map], frame.legend, 5 * style.scale
    middle, unit = box.centre[1], " " * kind.unit[:1].isalpha() + kind.unit
    top = f"{kind.top:g}{unit}"
    right = box.right - style.width(top) - 2 * gap
    left = right - 0.3 * box.width
    steps = np.linspace(0, 1, 17)
    strip = stacked((left + steps * (right - left))[:, None], [middle - gap, middle + gap])
    canvas.sheets(strip[None], np.column_stack([ramp(steps), np.ones(len(steps))])[:, None])
    title = f"Weight of {subject}" if heat_map == "WEIGHT" else kind.label
    if kind.limit is not None:
        x = left + (right - left) * kind.limit / kind.top
        canvas.path(stacked(x, [middle - 1.4 * gap, middle + 1.4 * gap]), 1.5 * style.scale, style.text)
        title += f", limit {kind.limit:g}{unit}"
    canvas.texts += [
        Text(style.fit(title, left - box.left - 5 * gap), box.left + gap, middle, style.dim),
        Text("0", left - gap - style.width("0"), middle, style.dim),
        Text(top, right + gap, middle, style.dim),
    ]


def draw_axes(canvas: Canvas, frame: Frame, style: Style) -> None:
    plane, well = frame.chart.plane, frame.well
    if plane.polar:
        _draw_compass(canvas, frame, style)
        return
    below, plot = well.bottom - 0.6 * style.line, frame.chart.box
    values = plane.u.ticks(plot.width / (4.2 * style.font))
    for value, x in zip(values, np.floor(plot.left + plane.u.fraction(values) * plot.width) + 0.5, strict=True):
        canvas.path(stacked(x, [well.bottom, well.top]), style.scale, _grid_color(style, value))
        _centred(canvas, style, plane.u.text(value, False), x, below)
    _centred(canvas, style, plane.u.title, well.centre[0], below - style.line)
    if plane.v is None:
        canvas.path(stacked([well.left, well.right], plot.centre[1]), style.scale, _grid_color(style, 0))
        return
    values = plane.v.ticks(plot.height / (2.6 * style.font))
    for value, y in zip(values, np.floor(plot.bottom + plane.v.fraction(values) * plot.height) + 0.5, strict=True):
        canvas.path(stacked([well.left, well.right], y), style.scale, _grid_color(style, value))
        text = plane.v.text(value, False)
        canvas.texts.append(Text(text, well.left - style.width(text) - 4 * style.scale, y, style.dim))
    title = style.fit(plane.v.title, well.height)
    start = well.centre[1] - style.width(title) / 2
    canvas.texts.append(Text(title, frame.bar.left + 0.45 * style.line, start, style.dim, upright=True))


def _draw_compass(canvas: Canvas, frame: Frame, style: Style) -> None:
    chart, plane, well = frame.chart, frame.chart.plane, frame.well
    centre, radius = chart.box.centre, chart.box.width / 2
    spokes = np.arange(1, 9) / 8
    inner, outer = (chart.at(stacked(spokes, end)) for end in (0.0, 1.0))
    canvas.lines(inner, outer, style.scale, _grid_color(style, 1))
    canvas.rings(centre, radius, style.scale, _grid_color(style, 0), 96)
    for fraction, end in zip(spokes, outer, strict=True):
        text = plane.u.text(float(plane.u.value(fraction)))
        away = (end - centre) / radius
        x, y = end + away * (
            style.width(text) / 2 + style.marker + 9 * style.scale,
            0.5 * style.line + 1.6 * style.marker,
        )
        _centred(canvas, style, text, x, y)
    corner = well.inset(0.8 * style.line)
    canvas.texts.append(Text(plane.u.axis.label, corner.left - 4 * style.scale, corner.top, style.dim))
    if plane.v:
        _draw_rings(canvas, chart, plane.v, style)
        title = f"Radius: {plane.v.title}"
        canvas.texts.append(Text(title, corner.left - 4 * style.scale, corner.bottom, style.dim))


def _draw_rings(canvas: Canvas, chart: PlotArea, scale: Scale, style: Style) -> None:
    values = scale.ticks((1 - chart.plane.hub) * chart.box.width / (4.5 * style.font))
    # Between two spokes, where examples seldom are.
    places = chart.at(stacked(1 / 16, scale.fraction(values)))
    radii = np.linalg.norm(places - chart.box.centre, axis=1)
    canvas.rings(chart.box.centre, radii, style.scale, _grid_color(style, 1), 96)
    for value, place in zip(values[radii > 1], places[radii > 1], strict=True):
        _centred(canvas, style, scale.text(value, False), *place)


def _grid_color(style: Style, value: float) -> tuple[float, ...]:
    return faded(style.text, 0.08 if value else 0.22)


def _centred(canvas: Canvas, style: Style, text: str, x: float, y: float) -> None:
    canvas.texts.append(Text(text, x - style.width(text) / 2, y, style.dim))
