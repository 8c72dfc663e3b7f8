"""Noticing that bones were renamed, which Blender does not announce."""

from __future__ import annotations

from bpy.types import Object

# By the rig's `session_uid`. A renamed pose bone keeps its row and its address, which is only ever compared.
_bones: dict[int, list[tuple[int, str]]] = {}


def meet(rig: Object) -> None:
    if rig.session_uid not in _bones:
        note(rig)


def note(rig: Object) -> None:
    _bones[rig.session_uid] = _listed(rig)


def renamed(rig: Object) -> dict[str, str]:
    """Return the new name, by the old, of each bone that was renamed since `rig` was last noted."""
    before = _bones.get(rig.session_uid, [])
    names = rig.pose.bones.keys() if rig.pose else []
    if len(before) != len(names) or rig.library or rig.override_library or names == [name for _, name in before]:
        return {}
    return {old: new for (was, old), (at, new) in zip(before, _listed(rig), strict=True) if was == at and old != new}


def forget() -> None:
    _bones.clear()


def _listed(rig: Object) -> list[tuple[int, str]]:
    return [(bone.as_pointer(), bone.name) for bone in rig.pose.bones] if rig.pose else []
