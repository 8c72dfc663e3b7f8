"""The parts of the graph that stay still while the request moves, and what lies under the pointer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.vectors import stacked
from ..solvers.face_shapes import shape_of
from ..space.grid import grid_points, grid_values
from . import plot_frame as framing
from .canvas import Box, Canvas, Color, Text, faded
from .heat_map import colored
from .labels import leader, place_labels
from .plot_model import MARKERS, ShownSpace
from .style import OUTLINE, Style

_LABELS_A_KIND = 2  # of problem: one shows what the hatching means, and more would hide the names
_CROWD = 12  # names, beyond which they no longer fit in a graph of the usual size
_MOST_GRID_POINTS = 65  # along one axis: more would be a solid fill


@dataclass(frozen=True)
class Hit:
    # A button's name; "grip", "header", "request", "example", "pencil", "ghost", "problem", "plot" or "panel"; or one
    # of the footfall chart's.
    part: str
    index: int = -1  # of the mark, the problem or the chart's row
    item: int = -1  # in that row


class Plot:
    """`back` goes under the weights, and `front` over them."""

    def __init__(
        self,
        model: ShownSpace,
        box: Box,
        style: Style,
        base: np.ndarray,
        band: np.ndarray | None = None,
        heat: np.ndarray | None = None,
        curves: np.ndarray | None = None,
        warped: np.ndarray | None = None,
    ) -> None:
        """The (axes,) `base` chooses the slice. `heat` and `curves` are from `heat.sampled`. `band` is the examples'
        own `reach`, and `warped` that of their warps."""
        self.model, self.style, self.base = model, style, base
        self.frame = framing.lay_out(box, model.plane, model.heat_map, style)
        self.chart = self.frame.chart
        self.back, self.front = Canvas(), Canvas()
        self.points = self.on_screen(model.positions)
        self.nearness = model.nearness(model.positions, base)
        self.ghosts = self.on_screen(np.array([mark.extracted for mark in model.marks]))
        self.has_ghost = np.linalg.norm(self.ghosts - self.points, axis=1) > 1
        self.problems = model.problems if "problems" in model.shows else []
        self.problem_points = np.array([self._middle(problem.places) for problem in self.problems]).reshape(-1, 2)
        self.labels: dict[Hit, Box] = {}
        self.pencil = self._pencil_box()
        self.has_heat = heat is not None

        framing.draw_window(self.back, self.frame, style)
        if heat is not None:
            self._draw_heat(heat)
        if warped is not None:
            self._draw_band(warped, faded(style.warped, 0.6))
        if band is not None:
            self._draw_band(band, style.hull)
        framing.draw_axes(self.back, self.frame, style)
        subject = "the active example" if model.active is None else model.marks[model.active].name
        framing.draw_legend(self.back, self.frame, style, model.heat_map, subject)
        if curves is not None:
            self._draw_curves(curves[:, 0])
        if model.grid:
            self._draw_grid()
        self._draw_faces()
        self._draw_problems()
        self._draw_tethers()
        self._draw_marks()
        self._draw_labels()
        self._draw_pencil()

    def on_screen(self, positions: np.ndarray) -> np.ndarray:
        """Return (..., 2) pixels for (..., axes) positions, kept within the chart's ground."""
        bounds = self.frame.well.inset(self.style.marker)
        return np.clip(self.chart.pixels(positions), bounds[:2], bounds[2:])

    def hit(self, pixel: np.ndarray, request: np.ndarray) -> Hit | None:
        """Return what is at `pixel` while the request is at the (axes,) `request`."""
        frame, reach = self.frame, self.style.marker + 4 * self.style.scale
        if not frame.box.holds(pixel):
            return None
        places = [*((name, box) for name, _, box in frame.buttons), ("grip", frame.grip), ("header", frame.header)]
        if part := next((name for name, box in places if box.holds(pixel)), ""):
            return Hit(part)
        if self.pencil and self.pencil.holds(pixel):
            return Hit("pencil", self.model.active or 0)
        if not frame.well.holds(pixel):
            return Hit("panel")
        # Of examples on top of each other, that in the slice wins.
        away = np.linalg.norm(self.points - pixel, axis=1)
        if away.min() <= reach:
            return Hit("example", int(np.where(away <= reach, away - reach * self.nearness, np.inf).argmin()))
        away = np.where(self.has_ghost, np.linalg.norm(self.ghosts - pixel, axis=1), np.inf)
        if away.min() <= reach:
            return Hit("ghost", int(away.argmin()))
        if np.linalg.norm(self.on_screen(request) - pixel) <= reach + 6 * self.style.scale:
            return Hit("request")
        return next((hit for hit, box in self.labels.items() if box.holds(pixel)), Hit("plot"))

    def fill_face(self, canvas: Canvas, face: tuple[int, ...], fill: Color, edge: Color, width: float) -> None:
        shape, corners = shape_of(self.model.mesh.corners(face)), self.points[list(face)]
        if shape.name == "segment":
            canvas.path(self._segment(face), 3 * width, faded(edge, 0.7 * edge[3]))
            return
        for side in shape.sides if fill[3] else ():
            canvas.polygon(corners[list(side)], faded(fill, fill[3] / (1 if len(shape.sides) == 1 else 2)))
        starts, ends = corners[np.array(shape.edges).T]
        canvas.lines(starts, ends, width, edge)

    def _pencil_box(self) -> Box | None:
        """Return the place of the button that opens the active example, on its side with the most room."""
        index, style = self.model.active, self.style
        if index is None or index in self.model.sources or self.model.space.spec.members:
            return None
        if not self.model.marks[index].selected:
            return None
        half, bounds = 8 * style.scale, self.frame.box.inset(10 * style.scale)
        corners = np.array([[1, -1], [-1, -1], [1, 1], [-1, 1]]) * (style.marker + 6 * style.scale + half)
        centres = [centre for centre in self.points[index] + corners if bounds.holds(centre)] or [self.points[index]]
        others = np.delete(self.points, index, axis=0)
        centre = max(centres, key=lambda at: np.linalg.norm(others - at, axis=1).min(initial=3 * half))
        return Box(*np.round([*centre, *centre])).inset(-half)

    def _draw_pencil(self) -> None:
        if self.pencil:
            canvas, style, centre = self.front, self.style, self.pencil.centre
            color = style.pressed if self.model.is_open else faded(style.panel, 1.0)
            canvas.box(self.pencil, color, 3 * style.scale, faded(style.text, 0.5))
            canvas.path(centre + style.scale * np.array([[-1.5, -1.5], [4, 4]]), 3.2 * style.scale, style.text)
            canvas.polygon(centre + style.scale * np.array([[-5, -5], [-1, -3.8], [-3.8, -1]]), style.text)

    def _segment(self, face: tuple[int, ...]) -> np.ndarray:
        """Return the pixels along a face of one axis, which on a compass is an arc."""
        mesh = self.model.mesh
        start, end = mesh.corners(face)
        return self.on_screen(mesh.to_positions(np.linspace(start, end, 17 if self.chart.plane.polar else 2)))

    def _middle(self, places: np.ndarray) -> np.ndarray:
        pixels = self.on_screen(places)
        return pixels[np.linalg.norm(pixels - pixels.mean(axis=0), axis=1).argmin()]

    def _thickened(self, fractions: np.ndarray, pixels: float) -> np.ndarray:
        """Give a (columns, 2, 2) strip along a lone axis a thickness."""
        plane, box = self.chart.plane, self.chart.box
        half = pixels * (2 / (1 - plane.hub) if plane.polar else 1) / box.height
        heights = (1.0 if plane.polar else 0.5) + np.array([-half, half])
        return stacked(fractions[..., 0], heights)

    def _draw_heat(self, heat: np.ndarray) -> None:
        model = self.model
        active = model.active if model.active is not None and model.active < model.count else None
        fractions, colors = colored(model.heat_map, heat, model.colors[: model.count], active)
        fractions = fractions if model.plane.v else self._thickened(fractions, 9 * self.style.scale)
        self.back.sheets(self.chart.at(fractions)[None], colors)

    def _draw_band(self, band: np.ndarray, color: Color) -> None:
        style, plane = self.style, self.chart.plane
        reached = np.flatnonzero(np.isfinite(band).all(axis=(1, 2)))
        band = band if plane.v else self._thickened(band, 9 * style.scale)
        for run in np.split(reached, np.flatnonzero(np.diff(reached) > 1) + 1) if len(reached) else ():
            pixels = self.chart.at(band[run])
            if not self.has_heat:
                self.back.sheets(pixels[None], faded(color, 0.13))
            lower, upper = pixels[:, 0], pixels[:, 1]
            closes = plane.polar and len(run) == len(band)
            for outline in (lower, upper) if closes else (np.vstack([lower, upper[::-1], lower[:1]]),):
                self.back.path(outline, 1.2 * style.scale, faded(color, 0.75))

    def _draw_curves(self, weights: np.ndarray) -> None:
        """Draw (columns, examples) weights above a lone straight axis."""
        floor, top = self.chart.box.centre[1] + 10 * self.style.scale, self.frame.well.top - 5 * self.style.scale
        # An extrapolated blend has weights below 0 and above 1.
        lowest, highest = min(weights.min(), 0), max(weights.max(), 1)
        unit = (top - floor) / (highest - lowest)
        floor -= lowest * unit
        across = np.linspace(self.chart.box.left, self.chart.box.right, len(weights))
        if lowest < -0.005:
            self.back.path(stacked(across[[0, -1]], floor), self.style.scale, faded(self.style.text, 0.3))
        for weight, color in zip(weights.T, self.model.colors, strict=False):
            curve = np.column_stack([across, floor + weight * unit])
            self.back.sheets(np.stack([curve * (1, 0) + (0, floor), curve], axis=1)[None], faded(color, 0.13))
            lifted = np.maximum(abs(weight[:-1]), abs(weight[1:])) > 0.005
            self.back.lines(curve[:-1][lifted], curve[1:][lifted], self.style.scale, faded(color, 0.6))

    def _draw_grid(self) -> None:
        space, shown = self.model.space, self.chart.plane.indices
        counts = [min(count, _MOST_GRID_POINTS) if i in shown else 1 for i, count in enumerate(self.model.grid)]
        points = self.on_screen(grid_points(grid_values(space.axes, space.ranges, counts, self.model.grid_is_closed)))
        self.back.dots(points, 2 * self.style.scale, faded(self.style.text, 0.55), 4)

    def _draw_faces(self) -> None:
        model, style = self.model, self.style
        chosen = [face for face in model.shown_faces if all(model.marks[index].selected for index in face)]
        for face in model.shown_faces:
            near = 1.0 if model.mesh.dims < 3 else 0.15 + 0.5 * self.nearness[list(face)].min()
            fill = faded(style.face, 0.05 * (model.mesh.dims < 3 and not self.has_heat))
            self.fill_face(self.back, face, fill, faded(style.face, 0.3 * near), style.scale)
        for face in chosen:
            self.fill_face(self.back, face, faded(style.selected, 0.2), faded(style.selected, 0.9), style.scale)

    def _draw_problems(self) -> None:
        style, color = self.style, self.style.problem
        for problem in self.problems:
            if problem.kind in ("hole", "overlap"):
                near = self.model.nearness(problem.places, self.base)
                points = self.on_screen(problem.places[near >= min(0.9, near.max())])
                for slant in ((1, 1), (1, -1))[: 1 + (problem.kind == "overlap")]:
                    arm = 2 * style.scale * np.array(slant)
                    self.back.lines(points - arm, points + arm, style.scale, faded(color, 0.6))
            elif problem.kind in ("sliver", "twisted"):
                # Solids lie behind one another, and many of them at full strength would hide the graph.
                fill, edge = (0.25, 0.9) if self.model.mesh.dims < 3 else (0.0, 0.4)
                self.fill_face(self.back, problem.examples, faded(color, fill), faded(color, edge), style.scale)
            else:
                radius = style.marker + 4 * style.scale
                self.front.rings(self.points[list(problem.examples)], radius, 1.4 * style.scale, color)

    def _draw_tethers(self) -> None:
        for index in self.model.sources:
            color = faded(self.model.marks[index].color, 0.25 + 0.65 * self.nearness[index])
            points = self.on_screen(self.model.tether(index))
            short = np.abs(points[1::2] - points[::2])[:, 0] < self.chart.box.width / 2  # not across a direction's seam
            self.back.lines(points[::2][short], points[1::2][short], 1.4 * self.style.scale, color)

    def _draw_marks(self) -> None:
        canvas, style, model = self.front, self.style, self.model
        for index in np.argsort(self.nearness, kind="stable").tolist():
            mark, point, near = model.marks[index], self.points[index], self.nearness[index]
            sides, color = MARKERS[mark.kind], faded(mark.color, 0.45 + 0.55 * near)
            radius = style.marker * (0.7 + 0.3 * near) * (1 if sides > 4 else 1.3)
            if self.has_ghost[index]:
                canvas.dashes(point, self.ghosts[index], style.scale, faded(color, 0.6 * color[3]))
                canvas.rings(self.ghosts[index], radius, style.scale, faded(color, 0.7 * color[3]), sides)
            if mark.selected:
                outline = style.active if index == model.active else style.selected
                canvas.dots(point, radius + 3.5 * style.scale, outline, sides)
            canvas.dots(point, radius + 1.5 * style.scale, faded(OUTLINE, color[3]), sides)
            if index < model.count:
                canvas.dots(point, radius, color, sides)
            else:
                canvas.rings(point, radius - style.scale / 2, style.scale, style.dim, sides)

    def _label_texts(self) -> list[tuple[Hit, str, np.ndarray, Color]]:
        """Return what to write beside which point, the most important first."""
        model, style = self.model, self.style
        kinds = [problem.kind for problem in self.problems]
        entries: list[tuple[Hit, str, np.ndarray, Color]] = [
            (Hit("problem", index), problem.kind, self.problem_points[index], style.problem)
            for index, problem in enumerate(self.problems)
            if kinds[:index].count(problem.kind) < _LABELS_A_KIND
        ]
        named = np.flatnonzero(self.nearness > min(0.3, self.nearness.max() - 0.2)).tolist()
        named.sort(key=lambda i: (i >= model.count, -round(self.nearness[i], 1), model.marks[i].kind != "real"))
        if model.space.spec.members:  # Members share clips, and one name is enough for each.
            named = list({model.marks[index].position: index for index in named[::-1]}.values())[::-1]
        names = {model.marks[index].name for index in named}
        for index in named if "names" in model.shows else ():
            mark = model.marks[index]
            # In a crowd, a copy is known by its original's colour, and needs only its playback scale.
            original, _, scale = mark.name.rpartition(" x")
            brief = len(named) > _CROWD and mark.kind == "scaled" and original in names
            text = f"\u00d7{scale}" if brief else style.fit(model.captions[index], self.frame.well.width / 3)
            if index in model.sources and not mark.selected:  # Its line names its sources.
                text = f"at {mark.name.rpartition(' at ')[2]}"
            color = style.text if index < model.count and self.nearness[index] > 0.9 and not brief else style.dim
            color = style.active if mark.selected else color
            entries.append((Hit("example", index), text + " *" * bool(mark.note), self.points[index], color))
        return entries

    def _draw_labels(self) -> None:
        style, canvas, entries = self.style, self.front, self._label_texts()
        if not entries:
            return
        radius, bounds = style.marker + 2.5 * style.scale, self.frame.well.inset(2 * style.scale)
        others = np.vstack([self.points, self.ghosts[self.has_ghost]])
        half = style.font / 2
        written = [(t.x, t.y - half, t.x + style.width(t.string), t.y + half) for t in self.back.texts if not t.upright]
        obstacles = np.vstack([np.hstack([others - radius, others + radius]), *written, *filter(None, [self.pencil])])
        straight = self.chart.plane.v is None and not self.chart.plane.polar
        if straight:  # The curves of the weights are above the axis.
            bounds = bounds._replace(top=self.chart.box.centre[1] - 10 * style.scale)
        sizes = np.array([(style.width(text), 1.15 * style.font) for _, text, _, _ in entries])
        points = np.array([point for _, _, point, _ in entries])
        boxes = place_labels(points, sizes, bounds, radius, obstacles, 5 if straight else 2)
        for (hit, text, point, color), box in zip(entries, boxes, strict=True):
            if box is None:
                continue
            self.labels[hit] = box
            canvas.texts.append(Text(text, box.left, box.centre[1], color))
            end = leader(np.array(box), point)
            if (length := np.linalg.norm(end - point)) > 2 * radius:
                canvas.lines(point + (end - point) * radius / length, end, style.scale, faded(color, 0.45))
