"""What a press in the graph does, from the button going down to its release."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event

from ...core.base.errors import BlendSpaceError
from ...core.space.spec import MAX_EXTRAPOLATION
from ...core.view.canvas import Box
from ...core.view.display_values import from_shown, has_trajectory
from ...core.view.plot import Hit
from .. import cache, preview
from ..editing import annotation, request_keys, spaces
from ..properties.spaces import BlendSpaceSettings
from . import placement, state
from .editor import Editor

_PRECISION = 0.1  # With Shift, as in Blender's own transforms.
_CLICK = 3  # Pixels that the pointer may slip during a click.
_MENUS = {"heat": "BLENDSPACE_PT_heat_menu", "options": "BLENDSPACE_PT_view_menu"}
Hints = tuple[tuple[str, str], ...]  # icon, text
_PRECISE: Hints = (("EVENT_SHIFT", "Precision"), ("EVENT_CTRL", "Snap"))


class Drag:
    """Does nothing itself, and so swallows a click that would otherwise select what is behind the graph."""

    hints: Hints = ()
    notice = ""  # to tell the user afterwards

    def __init__(self, context: Context, editor: Editor, hit: Hit, pixel: np.ndarray, extend: bool) -> None:
        self.plot, self.hit, self.start, self.extend = editor.plot, hit, pixel, extend
        self.last, self.offset, self.moved = pixel, np.zeros(2), False
        self.begin(context, editor)

    def follow(self, context: Context, space: BlendSpaceSettings, pixel: np.ndarray, event: Event) -> None:
        self.offset = self.offset + (pixel - self.last) * (_PRECISION if event.shift else 1)
        self.last = pixel
        self.moved = self.moved or bool(np.linalg.norm(pixel - self.start) > _CLICK * self.plot.style.scale)
        if self.moved:
            self.move(context, space, event)

    def begin(self, context: Context, editor: Editor) -> None:
        pass

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        pass

    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        """Return the name of the undo step, if there is something to undo."""
        return ""

    def cancel(self, context: Context, space: BlendSpaceSettings) -> None:
        pass


class Button(Drag):
    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        name, box = next((name, box) for name, _, box in self.plot.frame.buttons if name == self.hit.part)
        if not box.holds(self.last):
            return ""
        if name in _MENUS:
            bpy.ops.wm.call_panel(name=_MENUS[name], keep_open=name != "heat")
        elif name == "feet":
            placement.graph_settings(context).show_footfalls ^= True
        elif name == "close":
            placement.graph_settings(context).show = False
        elif name == "EDIT" and space.members:
            self.notice = f'"{space.name}" is combined from other spaces. Edit the examples in its members.'
        else:
            placement.graph_settings(context).mode = name
        return ""


class Pencil(Drag):
    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        if not (self.plot.pencil and self.plot.pencil.holds(self.last)):
            return ""
        try:
            bpy.ops.blendspace.edit_example()  # type: ignore[attr-defined]
        except RuntimeError as error:  # How Blender passes on an operator's report.
            raise BlendSpaceError(str(error).removeprefix("Error: ").strip()) from None
        return "Edit Example" if space.timeline_edit else "Back to Blend"


class Place(Drag):
    """Moves the graph by its header, or resizes it by its grip."""

    hints = (("EVENT_SHIFT", "Precision"),)

    def begin(self, context: Context, editor: Editor) -> None:
        stored = placement.graph_settings(context)
        self.before = stored.corner[:], stored.size[:]
        self.box = np.array(placement.graph_box(context, self.plot.style.scale))

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        # A graph of one axis is drawn lower than its box, and its grip must stay under the pointer.
        stretch = (self.box[3] - self.box[1]) / self.plot.frame.box.height
        shift = np.append([0, 0], self.offset * (1, stretch)) if self.hit.part == "grip" else np.tile(self.offset, 2)
        placement.store_box(context, Box(*(self.box + shift)), self.plot.style.scale)

    def cancel(self, context: Context, space: BlendSpaceSettings) -> None:
        stored = placement.graph_settings(context)
        stored.corner, stored.size = self.before


class Scrub(Drag):
    """Moves the request. With auto-key on during playback, it records the whole drag."""

    hints = _PRECISE

    def begin(self, context: Context, editor: Editor) -> None:
        space, self.request = editor.space, editor.request
        self.before = [axis.value for axis in space.axes]
        self.recorded: dict[float, list[float]] = {}
        handle = self.plot.on_screen(editor.request)
        grabbed = self.hit.part == "request"
        self.anchor = handle if grabbed or self.extend else self.start
        self.hit, clicked = Hit("request"), self.hit
        if clicked.part == "example" and not self.extend:
            model, mark = self.plot.model, self.plot.model.marks[clicked.index]
            annotation.select(space, [mark.row], clicked.index if space.members else mark.row)
            exact = model.space.positions[clicked.index].round(7) + 0.0 if clicked.index < model.count else None
            self._ask(context, space, np.array(mark.position), exact)
        elif not grabbed and not self.extend:
            self._ask(context, space, self.plot.chart.position(self.start, self.request, inside=True))
        else:
            preview.hold(space, self.before)

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        self._ask(context, space, self.plot.chart.position(self.anchor + self.offset, self.request, event.ctrl, True))

    def finish(self, context: Any, space: BlendSpaceSettings) -> str:
        preview.let_go()
        values = [axis.value for axis in space.axes]
        model = self.plot.model
        shown = [i for i, axis in enumerate(model.space.axes) if axis.is_trajectory] or model.plane.indices
        moved = [index for index, value in enumerate(values) if index in shown or value != self.before[index]]
        axes = request_keys.auto_keyed(space, moved, context.scene)
        if axes:
            keys = {**self.recorded, context.scene.frame_current: values}
            self.notice = request_keys.key_request(space, {at: {i: row[i] for i in axes} for at, row in keys.items()})
        return "Scrub Blend Space"

    def cancel(self, context: Context, space: BlendSpaceSettings) -> None:
        preview.hold(space, self.before)
        preview.let_go()

    def _ask(
        self, context: Any, space: BlendSpaceSettings, position: np.ndarray, exact: np.ndarray | None = None
    ) -> None:
        """`position` is on the shown axes. `exact` is on the space's own, where a trajectory need not be an arc."""
        self.request, axes = position, self.plot.model.space.axes
        query = from_shown(axes, position) if exact is None else exact
        values = (query / [axis.kind.in_core for axis in axes]).tolist()
        preview.hold(space, values)
        if context.screen.is_animation_playing:
            self.recorded[context.scene.frame_current] = values


class MoveExamples(Drag):
    """Selects an example, and moves the selection. An axis becomes manual only if the drag changes it."""

    hints = (*_PRECISE, ("EVENT_X", "Across Only"), ("EVENT_Y", "Up Only"))

    def begin(self, context: Context, editor: Editor) -> None:
        self.mark, self.free = self.plot.model.marks[self.hit.index], self.plot.model.plane.indices
        self.before = annotation.selected_rows(editor.space), editor.space.active_example
        rows = self.before[0] if self.extend or self.mark.selected else []
        annotation.select(editor.space, {*rows, self.mark.row}, self.mark.row)
        self.marks = [mark for mark in self.plot.model.marks if mark.row in {*rows, self.mark.row}]
        self.marks = [mark for mark in self.marks if mark.kind != "extrapolated"]  # They follow their sources.

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        chart, start = self.plot.chart, np.array(self.mark.position)
        if event.type in ("X", "Y") and event.value == "PRESS":
            only = chart.plane.indices[-1:] if event.type == "Y" else chart.plane.indices[:1]
            self.free = chart.plane.indices if self.free == only else only
        origin = chart.pixels(start)
        target = chart.position(origin + self.offset, start, event.ctrl)
        shift = np.zeros(len(start))
        for index in self.free:
            alone = np.where(np.arange(len(start)) == index, target, start)
            slip = np.linalg.norm(chart.pixels(alone) - origin) / self.plot.style.scale
            shift[index] = (target - start)[index] * (slip > (0.01 if event.shift or event.ctrl else _CLICK))
        state.pointer.moved = {mark.row: tuple((mark.position + shift).tolist()) for mark in self.marks}

    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        if not self.moved:
            rows = set(self.before[0]) ^ {self.mark.row} if self.extend else {self.mark.row}
            annotation.select(space, rows)
            return "Select Example"
        self.store(space)
        cache.compiled(space)  # Now, so that the example is not seen to go back for a moment.
        return "Move Example"

    def store(self, space: BlendSpaceSettings) -> None:
        model = self.plot.model
        for mark in self.marks:
            rows = list(zip(model.axes, state.pointer.moved[mark.row], mark.position, strict=True))
            # A trajectory is placed as a whole.
            whole = has_trajectory(model.space.axes) and any(new != old for a, new, old in rows if not a.is_manual)
            moved = {a.name: new / a.kind.in_core for a, new, old in rows if new != old or (whole and not a.is_manual)}
            spaces.set_position(space, mark.row, moved)

    def cancel(self, context: Context, space: BlendSpaceSettings) -> None:
        annotation.select(space, *self.before)


class Extrapolate(MoveExamples):
    """Slides an extrapolated example along the line through its sources, which changes its Weight."""

    hints = _PRECISE

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        chart, stored = self.plot.chart, space.examples[self.mark.row].weight
        step = 0.1 if event.ctrl else 0.01
        weights = np.round(np.arange(round((stored - 3) / step), round((stored + 3) / step)) * step, 2)
        weights = weights[np.abs(weights) <= MAX_EXTRAPOLATION]
        line = self.plot.model.line_of(self.hit.index, weights)
        away = np.linalg.norm(chart.pixels(line) - chart.pixels(np.array(self.mark.position)) - self.offset, axis=1)
        # Where the line points out of the graph's plane, every weight is as near.
        best = int((away + 1e-3 * np.abs(weights - stored)).argmin())
        self.weight, state.pointer.moved = float(weights[best]), {self.mark.row: tuple(line[best].tolist())}

    def store(self, space: BlendSpaceSettings) -> None:
        space.examples[self.mark.row].weight = self.weight


class Restore(Drag):
    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        if self.moved:
            return ""
        annotation.restore_position(space, self.plot.model.marks[self.hit.index].row)
        return "Restore Measured Position"


class Select(Drag):
    """A drag selects a box of examples; a click selects the corners of a face or of a problem, or nothing."""

    hints = (("EVENT_SHIFT", "Add to Selection"),)

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        well = self.plot.frame.well
        corners = np.clip([self.start, self.last], well[:2], well[2:])
        state.pointer.lasso = Box(*corners.min(axis=0), *corners.max(axis=0))

    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        plot, model, lasso = self.plot, self.plot.model, state.pointer.lasso
        if lasso:
            chosen = tuple(index for index, point in enumerate(plot.points) if lasso.holds(point))
        elif self.hit.part == "problem":
            chosen = plot.problems[self.hit.index].examples
        else:
            chosen = model.face_at(plot.chart.position(self.start, plot.base))
        kept = annotation.selected_rows(space) if self.extend else []
        annotation.select(space, {*kept, *(model.marks[index].row for index in chosen)})
        return "Select Examples"


def drag_for(hit: Hit, editor: Editor) -> type[Drag]:
    if hit.part in ("header", "grip"):
        return Place
    if any(hit.part == name for name, _, _ in editor.plot.frame.buttons):
        return Button
    if hit.part == "panel" or not editor.is_current:
        return Drag
    if hit.part == "pencil":
        return Pencil
    if not editor.editing or hit.part == "request":
        return Scrub
    if hit.part == "example" and hit.index in editor.plot.model.sources:
        return Extrapolate
    return {"example": MoveExamples, "ghost": Restore}.get(hit.part, Select)
