"""Opening an example to edit its keys: the rig plays that clip alone, and is given back as it was."""

from __future__ import annotations

import json
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.base.errors import BlendSpaceError
from ...core.base.stored_json import fits, read_stored
from .. import cache
from ..adapter import shape_keys, slots
from ..cache import saved_pose
from ..properties import BlendSpaceSettings, settings
from ..properties.reading import example_names
from .cleanup import real_row
from .spaces import editable_rig, keep_on_save

_EDIT = {
    "row": int,
    "action": str,
    "range": (float, float),
    "preview": bool,
    "assigned": str,
    "view": (bool, int, int, int),
    "pose": saved_pose.SHAPE,
}
_ALONE = {"use_nla": False, "action_influence": 1.0, "action_blend_type": "REPLACE"}
_MIXING = (bool, float, lambda kind: kind in ("REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY"))
_SHAPE_KEYS = {str: (str, int)}  # By a mesh's shape keys: the action and the slot's handle that they had.


def stored_edit(space: BlendSpaceSettings) -> dict[str, Any] | None:
    """Return what `open_example` has noted, unless there is nothing or it is damaged."""
    return read_stored(space.timeline_edit, _EDIT)


def editing_space(rig: Object) -> BlendSpaceSettings | None:
    return next((space for space in settings(rig).spaces if space.timeline_edit), None)


def open_row(space: Any) -> int | None:
    """Return the row of the example that is open, for as long as the rig plays its action."""
    animation = space.id_data.animation_data
    if not (space.timeline_edit and animation and animation.action):
        return None
    rows = [row for row, example in enumerate(space.examples) if example.action == animation.action]
    noted = space.open_example
    return noted if noted in rows else next(iter(rows), None)


def open_example(space: Any, example: str | int, scene: Scene) -> None:
    """Let the rig play an example's action alone, over its range. One that is open is closed first."""
    rig: Any = editable_rig(space)
    row = real_row(space, example)
    stored, name = space.examples[row], example_names(space)[row]
    if (action := stored.action) is None:
        raise BlendSpaceError(f'"{name}" has no action to edit. Choose one under Active Example.')
    slots.check_assignable(rig)
    slot, built = slots.choose_slot(action, rig, stored.slot), cache.peek(space).space
    own_range = stored.frame_start, stored.frame_end
    first, last = own_range if stored.use_frame_range else slots.frame_range(action, slot)
    if earlier := editing_space(rig):
        close_example(earlier, scene)
    previewed, settings(rig).preview = settings(rig).preview, False
    animation = rig.animation_data or rig.animation_data_create()
    own_slot, shapes = getattr(animation, "action_slot", None), _shape_key_actions()
    keyed = [(curve.data_path, curve.array_index) for curve in slots.slot_curves(action, slot)]
    extras = [*(built.curve_channels if built else ()), *(one for one in keyed if one[0].endswith("]"))]
    before = {
        "row": row,
        "action": action.name,
        "range": [first, last],
        "preview": previewed,
        "assigned": animation.action.name if animation.action else "",
        "slot": own_slot and own_slot.handle,
        "view": [scene.use_preview_range, scene.frame_preview_start, scene.frame_preview_end, scene.frame_current],
        "mixing": [getattr(animation, name) for name in _ALONE],
        "pose": saved_pose.snapshot(rig, channels=extras),
    }
    space.assigned_before, space.open_example = animation.action, row
    slots.assign(rig, action, slot)
    keep_on_save(shape_keys.assign(rig, action))
    before["shape_keys"] = {
        name: had for (name, had), now in zip(shapes.items(), _shape_key_actions().values(), strict=True) if had != now
    }
    space.timeline_edit = json.dumps({**before, "contacts": False})
    for setting, value in _ALONE.items():
        setattr(animation, setting, value)
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    _view(scene, True, round(first), round(last), round(first))


def note(space: Any, **notes: Any) -> None:
    """Keep `notes` with the open example until it is closed."""
    space.timeline_edit = json.dumps({**json.loads(space.timeline_edit), **notes})


def close_example(space: Any, scene: Scene) -> None:
    """Give the rig back its action, its pose and its preview, and the scene its range."""
    rig, before = space.id_data, stored_edit(space)
    if before is not None:
        settings(rig).preview = False
        assigned = space.assigned_before or bpy.data.actions.get(before["assigned"])
        slots.assign(rig, assigned, slots.by_handle(assigned, before.get("slot")))
    space.timeline_edit, space.assigned_before = "", None
    if before is None:
        return
    for setting, value in zip(_ALONE, before["mixing"], strict=True) if fits(before.get("mixing"), _MIXING) else ():
        setattr(rig.animation_data, setting, value)
    for name, (action, handle) in before["shape_keys"].items() if fits(before.get("shape_keys"), _SHAPE_KEYS) else ():
        if animation := getattr(bpy.data.shape_keys.get(name), "animation_data", None):
            animation.action = bpy.data.actions.get(action)
            if slot := slots.by_handle(animation.action, handle):
                animation.action_slot = slot
    _view(scene, *before["view"])
    saved_pose.apply(rig, before["pose"])
    settings(rig).preview = before["preview"]


def _shape_key_actions() -> dict[str, tuple[str, int]]:
    held: dict[str, Any] = {key.name: key.animation_data for key in bpy.data.shape_keys if not key.library}
    return {
        name: (one.action.name, getattr(one, "action_slot_handle", 0)) if one and one.action else ("", 0)
        for name, one in held.items()
    }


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
