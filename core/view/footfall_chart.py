"""The footfall chart on the screen: a row for the blend and one for each example, and what lies under the pointer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..analysis.axes import short
from ..maths.vectors import stacked
from ..space.events import foot_labels
from .canvas import Box, Canvas, Text, faded
from .display_values import percent
from .footfalls import BLEND, Footfalls, Track, TrackItem
from .plot import Hit
from .plot_model import ShownSpace
from .style import OUTLINE, Style, foot_color

PARTS = ("footfalls", "track", "track name", "start", "middle", "end")  # Of its hits.
_FEWEST_ROWS = 4  # With room for fewer above the plot, it goes beside it.
_NAMES = 0.27  # Of its width.


class FootfallChart:
    def __init__(self, model: ShownSpace, footfalls: Footfalls, plot: Box, free: Box, style: Style) -> None:
        """It stands on the `plot`'s window, or else beside it, within `free`."""
        self.model, self.footfalls, self.style = model, footfalls, style
        self.labels = foot_labels(model.space.clip_set)
        self._order = sorted(self.labels, key=lambda label: (int(label[1:] or 0), label))  # From the front.
        self._lane = round((7 if len(self.labels) <= 2 else 5 if len(self.labels) <= 4 else 4) * style.scale)
        self._pad = pad = round(6 * style.scale)
        self._row = max(self._lane * len(self.labels) + pad, round(style.line + 3 * style.scale))
        trim = style.line + 3.5 * pad
        above = free.top - plot.top - pad >= trim + _FEWEST_ROWS * self._row
        left, bottom = (plot.left, plot.top + pad) if above else (plot.right + pad, plot.bottom)
        if not above and left + plot.width > free.right and plot.left - pad - plot.width >= free.left:
            left = plot.left - pad - plot.width
        real = [index for index in range(model.count) if index not in model.sources]
        room = max(int(((free.top if above else plot.top) - bottom - trim) // self._row) - 1, 1)
        weights = footfalls.blend.weights
        listed = sorted(sorted(real, key=lambda index: (index != model.active, -abs(weights[index])))[:room])
        self._left_out = len(real) - len(listed)
        self.tracks = [footfalls.of_blend(), *map(footfalls.of_example, listed)]
        self.box = Box(left, bottom, left + plot.width, round(bottom + trim + self._row * len(self.tracks)))
        top = bottom + pad + self._row * len(self.tracks)
        self.well = Box(round(left + _NAMES * plot.width), bottom + pad, self.box.right - pad, top)
        self.canvas = Canvas()
        self._draw()

    def x_of(self, phase: float) -> float:
        return self.well.left + min(max(phase, 0.0), 1.0) * self.well.width

    def phase_at(self, x: float) -> float:
        return (x - self.well.left) / self.well.width

    def row_box(self, row: int) -> Box:
        return self.well._replace(bottom=self.well.top - (row + 1) * self._row, top=self.well.top - row * self._row)

    def item_boxes(self, row: int, item: TrackItem) -> Iterator[tuple[Box, float, float]]:
        """Yield where an item is drawn, and the phases of its start and its end there."""
        box = self.row_box(row)
        lane = self._order.index(self.labels[item.lane]) if item.kind == "contact" else 0
        top = box.centre[1] + self._lane * (len(self.labels) / 2 - lane)
        for start, end in self.tracks[row].places(item.start, item.end):
            left, right = sorted(map(self.x_of, (start, end)))
            if item.kind == "contact":
                yield Box(left, top - self._lane + 1, right, top), start, end
            else:
                yield Box(left, box.centre[1], left, box.centre[1]).inset(-4.5 * self.style.scale), start, end

    def hit(self, pixel: np.ndarray) -> Hit | None:
        if not self.box.holds(pixel):
            return None
        row = int((self.well.top - pixel[1]) // self._row)
        if not 0 <= row < len(self.tracks):
            return Hit("footfalls")
        reach = 4 * self.style.scale
        if pixel[0] < self.well.left - reach:
            return Hit("track name", row)
        for number, item in reversed(list(enumerate(self.tracks[row].items if row else ()))):
            for box, start, end in self.item_boxes(row, item):
                if box.inset(-0.5)._replace(left=box.left - reach, right=box.right + reach).holds(pixel):
                    # A short contact keeps a middle to hold.
                    ends = {"start": start, "end": end} if item.kind == "contact" else {}
                    near = {grip: abs(self.x_of(at) - pixel[0]) for grip, at in ends.items() if 0 <= at <= 1}
                    grip = min(near, key=near.__getitem__, default="")
                    is_held = grip and (near[grip] <= min(reach, box.width / 4) or not box.left < pixel[0] < box.right)
                    return Hit(grip if is_held else "middle", row, number)
        return Hit("track", row)

    def describe(self, hit: Hit, moved: TrackItem | None = None) -> list[str]:
        """Return the lines to show for what the pointer rests on, or drags."""
        if hit.part == "footfalls":
            return []
        track = self.tracks[hit.index]
        if hit.item < 0:
            hint = "Click to select it" if hit.part == "track name" and hit.index else "Drag to move the playhead"
            return [self._name(track), hint]
        item = moved or track.items[hit.item]
        title = f"{self._name(track)}: {item.name}"
        if item.kind == "contact":
            return [title, f"Down on frame {short(item.start, 1)}, up on {short(item.end, 1)}"]
        return [title, f"{'Event' if item.kind == 'event' else 'Sync marker'} on frame {short(item.start, 1)}"]

    def draw_live(self, canvas: Canvas, phase: float, hit: Hit | None, moved: TrackItem | None) -> None:
        """Draw the playhead, and outline the item under the pointer where it has been `moved` to."""
        style, x = self.style, self.x_of(phase)
        if hit and hit.item >= 0:
            for box, _, _ in self.item_boxes(hit.index, moved or self.tracks[hit.index].items[hit.item]):
                canvas.box(box.inset(-1), faded(style.text, 0.35 if moved else 0.1), 0, style.text)
        for width, color in ((3.5, faded(OUTLINE, 0.6)), (1.5, style.request)):
            canvas.path(stacked(x, [self.well.bottom, self.well.top + 3 * style.scale]), width * style.scale, color)

    def _name(self, track: Track) -> str:
        return "Blend" if track.example == BLEND else self.model.captions[track.example]

    def _draw(self) -> None:
        canvas, style, pad = self.canvas, self.style, self._pad
        canvas.box(self.box, style.panel, pad, faded(style.text, 0.14))
        canvas.box(self.well, style.well, pad / 2)
        canvas.box(self.row_box(0), faded(style.text, 0.1), pad / 2)
        quarters = 4 * self.footfalls.strides
        for tick in range(1, quarters):
            line = stacked(round(self.x_of(tick / quarters)) + 0.5, [self.well.bottom, self.well.top])
            canvas.path(line, style.scale, faded(style.text, 0.08 if tick % 4 else 0.3))
        self._draw_header()
        for row, track in enumerate(self.tracks):
            weight = self.footfalls.blend.weights[track.example] if row else 1.0
            self._draw_name(row, track, weight)
            for item in track.items:
                for box, _, _ in self.item_boxes(row, item):
                    self._draw_item(item, box, 1.0 if abs(weight) >= 0.005 else 0.5)

    def _draw_header(self) -> None:
        canvas, style, pad = self.canvas, self.style, self._pad
        middle, right = (self.well.top + self.box.top) / 2, self.box.right - 1.5 * pad
        for label in reversed(self._order):
            right -= style.width(label.upper())
            canvas.texts.append(Text(label.upper(), right, middle, style.dim))
            canvas.box(Box(right - 2 * pad, middle - pad / 2, right - pad / 2, middle + pad / 2), foot_color(label))
            right -= 3 * pad
        title = "Footfalls" + f" ({self._left_out} more do not fit)" * bool(self._left_out)
        title = title if self.labels else "Footfalls: no feet were found"
        canvas.texts.append(
            Text(style.fit(title, right - self.box.left), self.box.left + 1.6 * pad, middle, style.text)
        )

    def _draw_name(self, row: int, track: Track, weight: float) -> None:
        style, middle, used = self.style, self.row_box(row).centre[1], abs(weight) >= 0.005
        left, share = self.box.left + 1.6 * self._pad, percent(weight) if row and used else ""
        right = self.well.left - self._pad - style.width(share)
        if row:
            self.canvas.dots(
                np.array([left + 2 * style.scale, middle]), 3 * style.scale, self.model.colors[track.example]
            )
            left += 1.6 * self._pad
        color = style.active if track.example == self.model.active else style.text if used else style.dim
        self.canvas.texts.append(Text(style.fit(self._name(track), right - left - 2), left, middle, color))
        self.canvas.texts.append(Text(share, right, middle, style.dim))

    def _draw_item(self, item: TrackItem, box: Box, strength: float) -> None:
        if item.kind == "contact":
            self.canvas.box(box, faded(foot_color(self.labels[item.lane]), strength))
            return
        sides, color = (4, self.style.text) if item.kind == "event" else (3, self.style.measured)
        self.canvas.dots(box.centre, box.width / 2 + 2 * self.style.scale, OUTLINE, sides)
        self.canvas.dots(box.centre, box.width / 2, color, sides)
