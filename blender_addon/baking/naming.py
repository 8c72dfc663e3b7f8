"""Naming baked actions, and knowing which ones are ours to replace."""

from __future__ import annotations

import itertools
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.analysis import trajectory
from ...core.analysis.axes import Axis, as_steady_arc, short
from ...core.base.stored_json import read_stored
from ..adapter import action_checksums, shape_keys
from ..cache import fingerprints
from ..properties import settings

_MARK = "blend_spaces_bake"
_ADDITIVE = "blend_spaces_additive"
_MARK_VERSION = 2  # Version 1 has no checksum of the settings.
_EDITED = "was edited after it was baked"
_ANOTHER = "is the name of another action"
_LONGEST = 58  # Bytes. Blender 4 cuts names at 63, and a clash adds ".001".
_ABBREVIATIONS = {
    "turn_rate": "turn",
    "travel_angle": "dir",
    "turn_angle": "angle",
    "distance": "dist",
    "velocity_forward": "fwd",
    "velocity_left": "left",
}


def default_name(space: str, axes: Sequence[Axis], point: Mapping[str, float], cycles: int, in_place: bool) -> str:
    """Return a name such as "Locomotion_speed2.5_turn-20"."""
    if any(axis.is_trajectory for axis in axes):  # Twelve numbers make no name, but the nearest steady arc does.
        point = as_steady_arc(point)
        axes = [*map(Axis, trajectory.ARC), *(axis for axis in axes if axis.is_manual)]
    words = [_ABBREVIATIONS.get(a.name, a.label if a.is_manual else a.name) + short(point[a.name]) for a in axes]
    ending = "".join(f"_{word}" for word in [*words, *[f"x{cycles}"] * (cycles > 1), *["in_place"] * in_place])
    return _cut(space, max(12, _LONGEST - len(ending.encode()))) + ending


def is_baked(action: Action) -> bool:
    return action.get(_MARK) is not None


def mark_of(action: Action) -> dict[str, Any]:
    """Return what a bake notes of itself. It is empty for any other action, and where it is damaged."""
    text = action.get(_MARK)
    return (isinstance(text, str) and read_stored(text, dict)) or {}


def baked_for(mark: Mapping[str, Any]) -> str:
    """Return the name that the rig had, which the bake's slot has too."""
    return str(mark.get("rig") or (mark["origin"].get("rig") if isinstance(mark.get("origin"), dict) else ""))


def amend_mark(action: Action, **changes: Any) -> None:
    action[_MARK] = json.dumps(mark_of(action) | changes)


def disown(action: Action) -> None:
    """Make a bake the user's own, which is never replaced and may be chosen as an example."""
    del action[_MARK]


def is_additive(action: Action) -> bool:
    return bool(action.get(_ADDITIVE))


def mark_additive(action: Action) -> None:
    action[_ADDITIVE] = True


@dataclass(frozen=True)
class Bake:
    """A new action that has all its keys and settings, but not yet its name."""

    action: Action
    owner: Object
    origin: Mapping[str, Any]
    keys: int  # `fingerprints.of_keys`
    settings: int  # `action_checksums.of_settings`
    recipe: Mapping[str, Any] | None = None  # how to make it again: see `outputs`


def keep(action: Action, owner: Object, name: str, origin: Mapping[str, Any]) -> list[str]:
    """Claim a name for one new action and install it. Return a warning if it cannot have `name`."""
    bake = Bake(action, owner, origin, fingerprints.of_keys(action), action_checksums.of_settings(action, owner))
    claimed, warnings = claim(bake, name, ())
    install(bake, claimed)
    return warnings


def claim(bake: Bake, name: str, spoken_for: Collection[str]) -> tuple[str, list[str]]:
    """Return the name that `bake` gets, and a warning if it cannot have `name`.

    A name that is in use is taken over only from an untouched bake of the same origin.
    """
    base, warning = _cut(name, _LONGEST), ""
    for number in itertools.count():
        candidate = f"{base}.{number:03}" if number else base
        holder = bpy.data.actions.get((candidate, None))
        reason = "is baked twice" if candidate in spoken_for else _why_kept(holder, bake) if holder else ""
        if not reason:
            break
        warning = warning or f'"{candidate}" {reason}'
    return candidate, [f'{warning}, so this bake is called "{candidate}".'] if warning else []


def install(bake: Bake, name: str) -> None:
    """Give a new bake its claimed name. Whatever used the bake that it replaces now uses this one."""
    action, old = bake.action, bpy.data.actions.get((name, None))
    if old:
        shape_keys.hand_over(old, action)
        old.user_remap(action)
        bpy.data.actions.remove(old)
    action.name, action.use_fake_user = name, True
    for key, companion in shape_keys.companions(action).items():
        companion.name = f"{name}_{key}"
    mark = {"version": _MARK_VERSION, "name": name, "origin": bake.origin, "keys": bake.keys, "settings": bake.settings}
    action[_MARK] = json.dumps({**mark, "markers": action_checksums.of_markers(action), "recipe": bake.recipe})


def _why_kept(action: Action, new: Bake) -> str:
    mark = mark_of(action)
    if mark.get("origin") != new.origin or mark.get("name") != action.name:
        return _ANOTHER
    return why_the_users(action, new.owner, new.settings)


def why_the_users(action: Action, owner: Object, likely_settings: int | None = None) -> str:
    """Return why a bake must not be replaced, or nothing if it is untouched."""
    mark = mark_of(action)
    if mark.get("version") != (_MARK_VERSION if "settings" in mark else 1) or action.override_library:
        return _ANOTHER
    if mark.get("name") != action.name:
        return "was renamed or copied"
    spaces = (space for obj in bpy.data.objects if obj.type == "ARMATURE" for space in settings(obj).spaces)
    if any(example.action == action for space in spaces for example in space.examples):
        return "is an example of a space"
    if (
        not action.use_fake_user
        or action_checksums.is_asset(action)
        or mark.get("keys") != fingerprints.of_keys(action)
    ):
        return _EDITED
    if mark.get("markers", 0) != action_checksums.of_markers(action):
        return _EDITED
    # A bake that did not record its settings is known to be untouched only if it has those of the new one.
    if action_checksums.of_settings(action, owner, baked_for(mark)) != mark.get("settings", likely_settings):
        return _EDITED if "settings" in mark else "may have been edited after it was baked"
    return "" if action_checksums.has_plain_keys(action) else _EDITED


def _cut(text: str, most: int) -> str:
    return text.encode()[:most].decode(errors="ignore")
