"""Editing an example's contacts as markers on the timeline, while the rig shows that example's own frames."""

from __future__ import annotations

import json
import re
from typing import Any

import bpy
from bpy.types import Scene

from ...core.base.errors import BlendSpaceError
from ...core.base.stored_json import read_stored
from .. import cache
from ..adapter import slots
from ..cache import saved_pose
from ..properties import BlendSpaceSettings, settings
from .cleanup import contacts, set_contacts
from .spaces import check_no_timeline_edit, editable_rig, keep_on_save

_DOWN, _UP = "\u25bc", "\u25b2"
_MARKER = re.compile(f"([{_DOWN}{_UP}]) (.+)")
_EDIT = {
    "row": int,
    "action": str,
    "range": (float, float),
    "preview": bool,
    "assigned": str,
    "view": (bool, int, int, int),
    "pose": saved_pose.SHAPE,
}


def is_editing(space: BlendSpaceSettings) -> bool:
    return bool(space.timeline_edit)


def begin(space: BlendSpaceSettings, row: int, scene: Scene) -> None:
    """Put a marker on the timeline wherever a foot lands or leaves, and let the rig play the example's action."""
    rig: Any = editable_rig(space)
    spans, example = contacts(space, row), space.examples[row]
    if not spans:
        raise BlendSpaceError("No feet were found, so there are no contacts. Name the toe bones under Feet.")
    check_no_timeline_edit(rig)
    slots.check_assignable(rig)
    slot, extras = slots.choose_slot(example.action, rig, example.slot), cache.compiled(space).curve_channels
    first, last = (
        (example.frame_start, example.frame_end) if example.use_frame_range else slots.frame_range(example.action, slot)
    )
    previewed, settings(rig).preview = settings(rig).preview, False
    animation = rig.animation_data
    assigned, own_slot = animation and animation.action, getattr(animation, "action_slot", None)
    before = {
        "row": row,
        "action": example.action.name,
        "range": [first, last],
        "preview": previewed,
        "assigned": assigned.name if assigned else "",
        "slot": own_slot and own_slot.handle,
        "view": [scene.use_preview_range, scene.frame_preview_start, scene.frame_preview_end, scene.frame_current],
    }
    slots.assign(rig, example.action, slot)
    keep_on_save([assigned])
    space.timeline_edit = json.dumps({**before, "pose": saved_pose.snapshot(rig, channels=extras)})
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    for _, stray in _markers(scene):
        scene.timeline_markers.remove(stray)
    for foot, pairs in spans.items():
        for down, up in pairs:
            scene.timeline_markers.new(f"{_DOWN} {foot}", frame=round(down))
            scene.timeline_markers.new(f"{_UP} {foot}", frame=round(up - (last - first) * (up > last)))
    _view(scene, True, round(first), round(last), round(first))


def finish(space: BlendSpaceSettings, scene: Scene, keep: bool) -> None:
    """Take the markers off the timeline, with `keep` into the example, and put the scene back."""
    rig: Any = space.id_data
    before = read_stored(space.timeline_edit, _EDIT)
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
    if before is None:
        space.timeline_edit = ""
        return
    settings(rig).preview = False
    assigned = bpy.data.actions.get(before["assigned"])
    slots.assign(rig, assigned, slots.by_handle(assigned, before.get("slot")))
    space.timeline_edit = ""
    _view(scene, *before["view"])
    saved_pose.apply(rig, before["pose"])
    settings(rig).preview = before["preview"]


def _markers(scene: Scene) -> list[tuple[re.Match[str], Any]]:
    return [(match, marker) for marker in scene.timeline_markers if (match := _MARKER.fullmatch(marker.name))]


def _view(scene: Scene, use_range: bool, first: int, last: int, current: int) -> None:
    scene.use_preview_range = True
    scene.frame_preview_end, scene.frame_preview_start, scene.frame_preview_end = last, first, last
    scene.use_preview_range = use_range
    scene.frame_set(current)
    for area in bpy.context.screen.areas if bpy.context.screen and not bpy.app.background else ():
        if area.type == "DOPESHEET_EDITOR":  # A stride is a speck on a timeline that shows the whole scene.
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(area=area, region=region):  # type: ignore[attr-defined]
                bpy.ops.anim.scene_range_frame()
