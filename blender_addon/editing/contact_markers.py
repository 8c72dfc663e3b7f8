"""Editing an example's contacts as markers on the timeline, while the rig shows that example's own frames."""

from __future__ import annotations

import json
import re
from typing import Any

from bpy.types import Scene

from ...core.base.errors import BlendSpaceError
from ..properties import BlendSpaceSettings
from . import example_editing
from .cleanup import contacts, set_contacts
from .spaces import editable_rig

_DOWN, _UP = "\u25bc", "\u25b2"
_MARKER = re.compile(f"([{_DOWN}{_UP}]) (.+)")


def is_editing(space: BlendSpaceSettings) -> bool:
    """Return whether contacts are on the timeline. A record that is damaged counts, so that it can be discarded."""
    return bool(space.timeline_edit and (example_editing.stored_edit(space) or {}).get("contacts", True))


def check_none_on_timeline(rig: Any) -> None:
    if (space := example_editing.editing_space(rig)) and is_editing(space):
        raise BlendSpaceError(f'Contacts of "{space.name}" are on the timeline. Keep or discard them first.')


def begin(space: BlendSpaceSettings, row: int, scene: Scene) -> None:
    """Open the example, and put a marker on the timeline wherever a foot lands or leaves."""
    rig, spans = editable_rig(space), contacts(space, row)
    if not spans:
        raise BlendSpaceError("No feet were found, so there are no contacts. Pick the toe bones in the Rig panel.")
    check_none_on_timeline(rig)
    example_editing.open_example(space, row, scene)
    example_editing.note(space, contacts=True)
    first, last = json.loads(space.timeline_edit)["range"]
    for _, stray in _markers(scene):
        scene.timeline_markers.remove(stray)
    for foot, pairs in spans.items():
        for down, up in pairs:
            scene.timeline_markers.new(f"{_DOWN} {foot}", frame=round(down))
            scene.timeline_markers.new(f"{_UP} {foot}", frame=round(up - (last - first) * (up > last)))


def finish(space: BlendSpaceSettings, scene: Scene, keep: bool) -> None:
    """Take the markers off the timeline, with `keep` into the example, and put the scene back."""
    rig: Any = space.id_data
    before = example_editing.stored_edit(space)
    found = _markers(scene)
    if keep:
        if before is None:
            raise BlendSpaceError("What was stored about these contacts is damaged. Discard them.")
        row = before["row"]
        action = space.examples[row].action if 0 <= row < len(space.examples) else None
        if action is None or (action.name != before["action"] and action != rig.animation_data.action):
            raise BlendSpaceError("The example of these contacts has been removed or changed. Discard them.")
        first, last = before["range"]
        spans = {}
        for foot in contacts(space, row):
            downs, ups = ([m.frame for match, m in found if match.groups() == (sign, foot)] for sign in (_DOWN, _UP))
            if len(downs) != len(ups):
                raise BlendSpaceError(f'"{foot}" has {len(downs)} {_DOWN} and {len(ups)} {_UP} markers. Pair them up.')
            # A contact ends at the next lift-off, which may come after the loop has gone round.
            ends = [*ups, *(up + last - first for up in ups)]
            spans[foot] = [(down, min((up for up in ends if up > down), default=last)) for down in downs]
        set_contacts(space, row, spans)
    for _, marker in found:
        scene.timeline_markers.remove(marker)
    example_editing.close_example(space, scene)


def _markers(scene: Scene) -> list[tuple[re.Match[str], Any]]:
    return [(match, marker) for marker in scene.timeline_markers if (match := _MARKER.fullmatch(marker.name))]
