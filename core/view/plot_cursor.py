"""The parts of the plot that follow the request and the pointer."""

from __future__ import annotations

import textwrap

import numpy as np

from ..maths.vectors import on_circle, stacked
from ..space.blend import Blend
from .canvas import Box, Canvas, Color, Text, faded
from .display_values import percent
from .plot import Hit, Plot
from .style import OUTLINE, Style

_TIPS = {
    "SCRUB": "Drag anywhere to move the request. Click an example to see it alone.",
    "EDIT": "Select and move examples, and make faces. Tab switches mode, and a right click lists the rest.",
    "feet": "Show or hide the footfall chart, in which contacts and events are dragged.",
    "heat": "Color the plot by weight, error or quality.",
    "options": "Choose the axes, and what the plot and the stage show.",
    "close": "Hide the plot. The sidebar's Viewport panel brings it back.",
}
_KINDS = {"real": "", "scaled": "Playback-scaled", "extrapolated": "Extrapolated"}


def draw_weights(canvas: Canvas, plot: Plot, blend: Blend) -> None:
    """Light the face that holds the request, and give each example a halo with the area of its weight."""
    model, style = plot.model, plot.style
    if face := model.face_at(blend.nearest):
        plot.fill_face(canvas, face, faded(style.face, 0.2), style.face, 1.3 * style.scale)
    if "weights" not in model.shows:
        return
    amounts = model.amounts(blend)
    used = np.flatnonzero(np.abs(amounts) > 0.005)
    weights, colors, negative = np.minimum(np.abs(amounts[used]), 2), model.colors[used], amounts[used] < 0
    radii = np.hypot(style.marker + style.scale, 19 * style.scale * np.sqrt(weights))
    spokes = colors * np.column_stack([np.ones((len(used), 3)), 0.2 + 0.7 * np.sqrt(weights)])
    canvas.lines(plot.points[used], plot.on_screen(blend.nearest), 1.2 * style.scale, spokes)
    centres = plot.points[used]
    canvas.dots(centres[~negative], radii[~negative], colors[~negative] * (1, 1, 1, 0.3), 32)
    canvas.rings(centres[~negative], radii[~negative], style.scale, colors[~negative] * (1, 1, 1, 0.6), 32)
    # A negative weight takes motion away: its halo is hollow and broken, with a minus sign.
    for centre, radius, color in zip(
        centres[negative], radii[negative] + 2 * style.scale, colors[negative], strict=True
    ):
        rim = centre + radius * on_circle(np.linspace(0, 2 * np.pi, 24, endpoint=False))
        canvas.lines(rim[::2], rim[1::2], 1.6 * style.scale, color)
        canvas.path(centre - 0.8 * radius + style.scale * stacked([-9, -1], -5), 2 * style.scale, color)


def draw_request(canvas: Canvas, plot: Plot, request: np.ndarray, blend: Blend, lit: bool) -> None:
    """Draw the requested point as a ring and the measured one as a dot, joined when they differ."""
    style, unit = plot.style, plot.style.scale
    asked, measured = plot.on_screen(request), plot.on_screen(blend.measured)
    color, radius = _measured_color(plot, blend), style.marker + (5.5 if lit else 4.5) * unit
    if np.linalg.norm(asked - measured) > 2 * unit:
        canvas.dashes(measured, asked, 1.4 * unit, color)
    arms = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    for width, tint in ((4.0, faded(style.well, 0.7)), (2.4 if lit else 1.7, style.request)):
        canvas.rings(asked, radius, width * unit, tint, 32)
        canvas.lines(asked + arms * radius, asked + arms * (radius + 4.5 * unit), width * unit, tint)
    canvas.dots(measured, 4.2 * unit, OUTLINE)
    canvas.dots(measured, 3 * unit, color)


def draw_footer(canvas: Canvas, plot: Plot, request: np.ndarray, blend: Blend) -> None:
    """Write the requested and measured values, over a bar of the weights."""
    style, unit, row = plot.style, plot.style.scale, plot.frame.readout
    scales, y, half = plot.model.scales, row.centre[1], row.width / 2 - 20 * unit
    values = [", ".join(s.text(point[s.index]) for s in scales) for point in (request, blend.measured)]
    titled = [f"Requested {values[0]}", f"Measured {values[1]}"]
    texts = titled if max(map(style.width, titled)) <= half else values
    canvas.rings(np.array([row.left + 8 * unit, y]), 4 * unit, 1.4 * unit, style.request)
    canvas.dots(np.array([row.centre[0] + 8 * unit, y]), 3 * unit, _measured_color(plot, blend))
    for text, x in zip(texts, (row.left, row.centre[0]), strict=True):
        canvas.texts.append(Text(style.fit(text, half), x + 17 * unit, y, style.text))

    bar, shares = plot.frame.bar, np.abs(blend.weights)
    edges = bar.left + bar.width * np.append(0, np.cumsum(shares)) / shares.sum()
    canvas.box(bar, style.well, 3 * unit)
    for index in np.flatnonzero(np.diff(edges) > 2 * unit):
        mark, box = plot.model.marks[index], bar._replace(left=edges[index], right=edges[index + 1] - unit)
        negative, share = blend.weights[index] < 0, percent(blend.weights[index])
        outline = faded(mark.color, 0.9) if negative else None
        canvas.box(box, faded(mark.color, 0.0 if negative else 0.38), min(3 * unit, box.width / 2), outline)
        name = style.fit(plot.model.captions[index], box.width - style.width(f" {share}") - 6 * unit)
        text = f"{name} {share}".lstrip()
        if style.width(text) < box.width - 2 * unit:
            canvas.texts.append(Text(text, box.centre[0] - style.width(text) / 2, box.centre[1], style.text))


def describe_hit(plot: Plot, hit: Hit, blend: Blend, editing: bool) -> list[str]:
    """Return the lines to show for what the pointer rests on."""
    model = plot.model
    if hit.part == "problem":
        return _wrapped(plot.problems[hit.index].message)
    if hit.part == "pencil":
        return ["Back to the blend" if model.is_open else f"Edit the keys of {model.marks[hit.index].name}"]
    if hit.part not in ("example", "ghost"):
        return _wrapped(_TIPS.get(hit.part, ""))
    mark = model.marks[hit.index]
    measured = "Measures " + ", ".join(scale.text(mark.extracted[scale.index]) for scale in model.scales)
    if hit.part == "ghost":
        return [mark.name, measured, *["Click to put it back here"] * editing]
    what = "Share" if hit.index in model.sources else "Weight"
    weight = f"{what} {percent(model.amounts(blend)[hit.index])}" if hit.index < model.count else "Muted"
    lines = [mark.name, ", ".join(scale.text(mark.position[scale.index]) for scale in model.scales)]
    lines += [measured] * (mark.extracted != mark.position)
    lines.append(", ".join(filter(None, [weight, _KINDS[mark.kind].lower()])))
    lines += ["Drag it along its line to change its Weight"] * (editing and hit.index in model.sources)
    return lines + _wrapped(mark.note) + _wrapped(" ".join(f"#{tag}" for tag in mark.tags))


def draw_card(canvas: Canvas, lines: list[str], beside: np.ndarray, bounds: Box, style: Style, titled: bool) -> None:
    """Draw `lines` on a card above and to the right of the pixel `beside`, within `bounds`."""
    pad = 7 * style.scale
    size = np.array([max(map(style.width, lines)), len(lines) * style.line]) + 2 * pad
    corner = np.where(beside + 2.5 * pad + size > bounds[2:], beside - 2.5 * pad - size, beside + 2.5 * pad)
    corner = np.round(np.maximum(corner, bounds[:2]))
    box = Box(*corner, *(corner + size))
    canvas.box(box, faded(style.well, 1.0), 4 * style.scale, faded(style.text, 0.25))
    for number, line in enumerate(lines):
        color = faded(style.text, 0.72) if number and titled else style.text
        canvas.texts.append(Text(line, box.left + pad, box.top - pad - (number + 0.5) * style.line, color))


def draw_notice(canvas: Canvas, text: str, box: Box, style: Style) -> None:
    """Stand in for a graph that cannot be drawn."""
    lines = _wrapped(text, 60)
    draw_card(canvas, lines, np.array(box[:2]) - 17.5 * style.scale, box._replace(right=np.inf), style, False)


def _measured_color(plot: Plot, blend: Blend) -> Color:
    pairs = zip(plot.model.axes, blend.measured, blend.requested, strict=True)
    missed = any(axis.miss(*pair) > 1 for axis, *pair in pairs)
    if plot.model.axes != plot.model.space.axes:  # A trajectory is judged by its own twelve values.
        missed = bool(blend.warnings)
    return plot.style.problem if missed else plot.style.measured


def _wrapped(text: str, width: int = 44) -> list[str]:
    return textwrap.wrap(text, width, max_lines=8, placeholder="\u2026")
