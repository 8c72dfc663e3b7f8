"""Following renamed bones. Blender mends only its own settings, and the actions that a rig plays just then.

Our settings follow at once. The other actions are the user's, so they are listed until the user has them updated.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bpy.types import ID, Action, Armature, Object

from ...core.analysis.profile import UNCORRECTED
from ...core.graph.kinds import BONES
from .. import cache, properties
from ..adapter import slots
from ..properties import edited, file_rigs, renames, settings
from ..properties.reading import corrections_of, split_names
from .spaces import check_editable, keep_on_save


def update_actions(rig: Object) -> list[str]:
    """Give the channels of renamed bones their new names in the actions that the rig blends, and return those actions.

    One that is linked, or that a rig with other bones uses too, is left alone, and a copy takes its place.
    """
    check_editable(rig)
    stored = settings(rig)
    twins = [other for other in file_rigs() if other.data == rig.data and not (other.library or other.override_library)]
    others = [other for other in file_rigs() if other not in twins]
    for twin in twins:  # A script may not have updated the scene since it renamed them.
        _catch_up(twin)
    theirs = {action for other in others for action in (*slots.played_actions(other), *_blended(other))}
    updated = []
    for action in dict.fromkeys(entry.action for entry in stored.renamed_bones if entry.action):
        names = {entry.name: entry.to for entry in stored.renamed_bones if entry.action == action}
        own = action.copy() if action.library or action.override_library or action in theirs else action
        _rename_channels(own, names)
        for holder, name in (held for twin in twins for held in _holders(twin)):
            if getattr(holder, name) == action != own:
                setattr(holder, name, own)
        updated.append((action, own))
    for twin in twins:
        settings(twin).renamed_bones.clear()
        for space in settings(twin).spaces:
            cache.forget(space)
        edited(settings(twin))
    keep_on_save([action for action, _ in updated])
    return [own.name for _, own in updated]


def _holders(rig: Object) -> list[tuple[Any, str]]:
    examples = [(example, "action") for space in settings(rig).spaces for example in space.examples]
    return examples + [(node, "clip") for node in _own_nodes(rig) if hasattr(node, "clip")]


def _blended(rig: Object) -> list[Action]:
    return list(dict.fromkeys(filter(None, (getattr(*held) for held in _holders(rig)))))


def _own_nodes(rig: Object) -> list[Any]:
    """A graph that a rig with other bones uses too is as much that rig's."""
    graph = settings(rig).graph
    users = [other for other in file_rigs() if settings(other).graph == graph]
    is_own = graph and not graph.library and all(other.data == rig.data for other in users)
    return [node for node in graph.nodes if hasattr(node, "spec")] if is_own else []


def _rename_channels(action: Action, names: Mapping[str, str]) -> None:
    paths = {slots.bone_path(old): slots.bone_path(new) for old, new in names.items()}
    for bag in slots.bags(action):
        for curve in bag.fcurves:
            if (bone := slots.bone_of(curve.data_path)) in paths:
                curve.data_path = paths[bone] + curve.data_path[len(bone) :]
        for group, name in [(group, names[group.name]) for group in bag.groups if group.name in names]:
            group.name = name
    action.update_tag()


def _follow(rig: Object, names: Mapping[str, str]) -> None:
    def rename(holder: Any, setting: str, is_list: bool = False) -> None:
        old = split_names(getattr(holder, setting)) if is_list else (getattr(holder, setting),)
        if not names.keys().isdisjoint(old):
            setattr(holder, setting, ", ".join(names.get(name, name) for name in old))

    stored = settings(rig)
    rename(stored.corrections, "root")
    rename(stored.corrections, "hips")
    for foot in stored.corrections.feet:
        rename(foot, "bone")
    for row in (row for bone_map in stored.bone_maps for row in bone_map.rows):
        was_corrected = row.is_corrected
        rename(row, "bone")
        row.is_corrected = was_corrected
    for space in stored.spaces:
        rename(space, "root")
        rename(space, "feet", is_list=True)
        rename(space, "aim_bone")
        markers = (marker for example in space.examples for marker in example.markers)
        for named in (*space.joints, *space.bone_smoothing, *markers):
            rename(named, "name")
    for node in _own_nodes(rig):
        for option in (option for option in node.spec.options if option.names == "bone"):
            rename(node, option.name, is_list=option.type == BONES)

    for entry in stored.renamed_bones:
        entry.to = names.get(entry.to, entry.to)
    for action in (action for action in _blended(rig) if action not in slots.played_actions(rig)):
        keyed = {slots.bone_of(curve.data_path) for curve in slots.all_curves(action)}
        listed = {entry.name for entry in stored.renamed_bones if entry.action == action}
        for old in (old for old in names if old not in listed and slots.bone_path(old) in keyed):
            entry = stored.renamed_bones.add()
            entry.action, entry.name, entry.to = action, old, names[old]
    for row, entry in reversed(list(enumerate(stored.renamed_bones))):
        if entry.name == entry.to:
            stored.renamed_bones.remove(row)


def _catch_up(rig: Object) -> None:
    names = renames.renamed(rig)
    renames.note(rig)
    if names:
        with properties.quietly():  # The preview would read the clips, in the middle of an update.
            _follow(rig, names)


def _on_update(blocks: list[ID]) -> None:
    if not any(isinstance(block, Armature) for block in blocks):
        return
    for rig in file_rigs():
        stored = settings(rig)
        if (
            stored.spaces or stored.graph or stored.bone_maps or corrections_of(rig) != UNCORRECTED
        ) and not stored.is_newer:
            _catch_up(rig)


def _start_afresh(*_: Any) -> None:
    renames.forget()
    for rig in file_rigs():
        renames.meet(rig)


HANDLERS = {
    "scene_updated": _on_update,
    "rig_edited": renames.meet,
    **dict.fromkeys(("load_post", "undo_post", "redo_post"), _start_afresh),
}
unregister = renames.forget
