"""What a press in the footfall chart does."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from bpy.types import Context, Event

from ...core.view.plot import Hit
from .. import cache
from ..editing import annotation, cleanup
from ..properties.spaces import BlendSpaceSettings
from . import feet, state
from .drags import Drag
from .editor import Editor

_FINE = 0.1  # Frames that an item snaps to with Shift. Without, it goes to whole ones.


class _InChart(Drag):
    def begin(self, context: Context, editor: Editor) -> None:
        chart = feet.chart_in(context, editor)
        assert chart is not None, "it was hit"
        self.chart, self.track = chart, chart.tracks[self.hit.index]
        self.row = self.plot.model.marks[self.track.example].row


class MoveItem(_InChart):
    """Moves a contact or one of its ends, an event or a sync marker."""

    hints = (("EVENT_SHIFT", "Between Frames"),)

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        before, now = (self.track.frame_at(self.chart.phase_at(self.start[0] + by)) for by in (0, self.offset[0]))
        item = self.track.items[self.hit.item]
        start, end = self.track.moved(item, self.hit.part, now - before, _FINE if event.shift else 1.0)
        state.pointer.item = replace(item, start=start, end=end)

    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        if (item := state.pointer.item) is None:
            return ""
        if item.kind == "contact":
            spans = cleanup.contacts(space, self.row)[item.name]
            spans[item.number] = item.start, item.end
            cleanup.set_contacts(space, self.row, {item.name: spans})
        else:
            cleanup.move_marker(space, self.row, item.number, item.start, is_event=item.kind == "event")
        cache.compiled(space)  # Now, so that it is not seen to go back for a moment.
        return {"contact": "Move Contact", "event": "Move Event", "sync": "Move Sync Marker"}[item.kind]


class SelectTrack(_InChart):
    def finish(self, context: Context, space: BlendSpaceSettings) -> str:
        annotation.select(space, [self.row], self.row)
        return "Select Example"


class MovePlayhead(_InChart):
    """Goes to the frame of the scene that shows the phase under the pointer."""

    def begin(self, context: Any, editor: Editor) -> None:
        super().begin(context, editor)
        footfalls, opened = self.chart.footfalls, feet.open_index(editor.space)
        self.before, self.opened = context.scene.frame_current, None if opened is None else footfalls.of_example(opened)
        self.phase = feet.playhead_phase(editor.space, footfalls, self.before)
        self._go(context)

    def move(self, context: Context, space: BlendSpaceSettings, event: Event) -> None:
        self._go(context)

    def cancel(self, context: Any, space: BlendSpaceSettings) -> None:
        context.scene.frame_set(self.before)

    def _go(self, context: Any) -> None:
        phase, blend = min(max(self.chart.phase_at(self.start[0] + self.offset[0]), 0.0), 1.0), self.chart.tracks[0]
        if self.opened:
            frame = self.opened.within(self.opened.frame_at(phase))
        else:
            frame = self.before + blend.frame_at(phase) - blend.frame_at(self.phase)
            frame += blend.frame_at(1.0) * (frame < 0 and blend.loops)
        context.scene.frame_set(round(frame))


def drag_in_chart(hit: Hit, editor: Editor) -> type[Drag]:
    if hit.part == "footfalls" or not editor.is_current:
        return Drag
    is_own = hit.index > 0 and not editor.space.members  # A combined space's examples are edited in its members.
    if hit.part == "track name":
        return SelectTrack if is_own else Drag
    return MoveItem if hit.item >= 0 and is_own else MovePlayhead
