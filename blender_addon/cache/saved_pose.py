"""Keeping what the preview overwrites, and giving it back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bpy.types import Object

from ...core.anim.clip import Channel
from ...core.base.stored_json import fits, read_stored
from ..adapter import value_curves
from ..adapter.rig import scene_of
from ..properties import settings

_BY_KIND = (("location",), ("rotation_quaternion", "rotation_euler", "rotation_axis_angle"), ("scale",))
_TRANSFORMS = [name for names in _BY_KIND for name in names]
_SIZES = dict(zip(_TRANSFORMS, (3, 4, 3, 4, 3), strict=True))


def _is_transform(values: Any) -> bool:
    return isinstance(values, dict) and all(
        name in _SIZES and fits(numbers, (float,) * _SIZES[name]) for name, numbers in values.items()
    )


def _is_channel(key: str) -> bool:
    return fits(key, str) and bool(re.match("[0-9]{1,9}:", key))


def _is_value(value: Any) -> bool:
    return value is None or any(fits(value, kind) for kind in (bool, float, str))


_OBJECT_SHAPE = {"object": _is_transform, "extras": {_is_channel: _is_value}}
SHAPE = {**_OBJECT_SHAPE, "frame": float, "bones": {str: _is_transform}}  # Of a `snapshot`, for `read_stored`.


def remember(rig: Object, object_channels: Iterable[bool], channels: Iterable[Channel], bones: Iterable[str]) -> None:
    """Add to the rig's saved pose whatever is about to be overwritten for the first time."""
    stored = settings(rig)
    names = [name for names, set_ in zip(_BY_KIND, object_channels, strict=True) if set_ for name in names]
    now = snapshot(rig, names, channels)
    posed = {name: now["bones"][name] for name in bones if name in now["bones"]}
    # The other bones stay the user's to pose. They are listed all the same, as `apply` counts rows.
    before = read_stored(stored.saved_pose, SHAPE) or {**now, "bones": {name: {} for name in now["bones"]}}
    before["bones"] = {name: values or posed.get(name, {}) for name, values in before["bones"].items()}
    merged = {**before, **{part: now[part] | before[part] for part in ("object", "extras")}}
    text = json.dumps(merged)
    if text != stored.saved_pose:
        stored.saved_pose = text


def restore(rig: Object) -> None:
    """Give the rig its saved pose, and forget it."""
    stored = settings(rig)
    if not stored.saved_pose:
        return
    saved = read_stored(stored.saved_pose, SHAPE)
    stored.saved_pose = ""
    if saved is None:  # It is damaged, so the rig stays as it is.
        return
    apply(rig, saved)
    # On another frame, the rig's own action has moved on as well.
    rig.update_tag(refresh={"OBJECT", "DATA"} if saved["frame"] == _frame(rig) else {"OBJECT", "DATA", "TIME"})


@contextmanager
def as_the_user_left_it(rig: Object) -> Iterator[None]:
    """Put the object and its properties back for a while, so that reading does not take the preview for their rest."""
    saved = read_stored(settings(rig).saved_pose, _OBJECT_SHAPE)
    if saved is None:
        yield
        return
    saved["bones"] = {}
    previewed = {**snapshot(rig, saved["object"], map(_channel, saved["extras"])), "bones": {}}
    apply(rig, saved)
    try:
        yield
    finally:
        apply(rig, previewed)


def placement(rig: Object) -> list[Any]:
    """Return the object's location, rotation and scale as the user left them, to compare."""
    saved = (read_stored(settings(rig).saved_pose, _OBJECT_SHAPE) or {}).get("object", {})
    return [[list(saved.get(name, getattr(rig, name))) for name in names] for names in _BY_KIND]


def snapshot(
    rig: Object, object_names: Iterable[str] = _TRANSFORMS, channels: Iterable[Channel] = ()
) -> dict[str, Any]:
    """Return the rig's pose as plain data, for `apply`."""
    bones: Any = rig.pose.bones  # type: ignore[union-attr]
    return {
        "frame": _frame(rig),
        "bones": {bone.name: {name: getattr(bone, name)[:] for name in _TRANSFORMS} for bone in bones},
        "object": {name: getattr(rig, name)[:] for name in object_names},
        "extras": {f"{index}:{path}": value_curves.get_value(rig, (path, index)) for path, index in channels},
    }


def apply(rig: Object, saved: dict[str, Any]) -> None:
    bones: Any = rig.pose.bones  # type: ignore[union-attr]
    # A bone that has been renamed since is still in the same row.
    rows = dict(enumerate(bones)) if len(bones) == len(saved["bones"]) else {}
    found = ((bones.get(name) or rows.get(row), values) for row, (name, values) in enumerate(saved["bones"].items()))
    holders = [(bone, values) for bone, values in found if bone]
    for holder, values in [(rig, saved["object"]), *holders]:
        for name, value in values.items():
            setattr(holder, name, value)
    for key, value in saved["extras"].items():
        if value is not None:
            with suppress(ValueError, TypeError, OverflowError):  # The property may be of another type by now.
                value_curves.set_value(rig, _channel(key), value)


def _channel(key: str) -> Channel:
    index, _, path = key.partition(":")
    return path, int(index)


def _frame(rig: Object) -> float:
    return scene_of(rig).frame_current_final
