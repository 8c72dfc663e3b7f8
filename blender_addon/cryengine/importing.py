"""Making a space, and its members, say what a file says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Object

from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.progress import Progress
from ...core.formats.cryengine import limits
from ...core.formats.cryengine.document import CryMember, Document
from ...core.formats.cryengine.files import find_member, path_parts, read
from ...core.formats.cryengine.parameters import AXES, axis_of
from ...core.formats.cryengine.vgrid import is_stale
from ...core.solvers.engine_faces import stored_order
from ...core.solvers.face_shapes import MAX_CORNERS
from .. import cache
from ..baking.naming import is_additive
from ..editing.extensions import add_member
from ..editing.spaces import (
    add_axis,
    add_empty_space,
    adding_spaces,
    check_editable,
    editable_rig,
    keep_on_save,
    remove_axis,
)
from ..properties import BlendSpaceSettings, edited, settings
from ..properties.reading import member_spaces
from . import mapping
from .mapping import as_stored, imported


@dataclass(frozen=True)
class Files:
    """A file and its members, all read before anything is changed."""

    path: Path
    document: Document
    members: tuple[Files | None, ...] = ()  # None where one is not found


def import_bspace(
    rig: Object,
    path: str | Path,
    link: bool = False,
    *,
    name: str = "",
    warnings: list[str] | None = None,
    progress: Progress | None = None,
) -> BlendSpaceSettings:
    """Add the space of a .bspace, or of a .comb and its members, and make it the active one.

    A clip without an action of its name stays as a placeholder. With `link`, the space follows the file as it changes.
    """
    check_editable(rig)
    notes = [] if warnings is None else warnings
    files = read_files(Path(path), notes)
    stored = settings(rig)
    with adding_spaces(rig):
        add_empty_space(rig, name or files.path.stem)
        row = len(stored.spaces) - 1
        fill(rig, row, files)
        space = stored.spaces[row]
        space.cryengine.link, space.cryengine.filepath = link, str(files.path)
        space.cryengine.stamp = stamp_of(files.path, files.document.members)
        notes += problems(space, progress)
    stored.active_space = row
    return space


def read_files(path: Path, warnings: list[str]) -> Files:
    document = read(path, warnings)
    if is_stale(document):
        warnings.append(f"{path.name}: CryEngine plays its VGrid, which differs from its faces. Here the faces count.")
    for example in document.examples:
        if (scale := mapping.example_values(example)["playback_scale"]) != example.playback_scale:
            warnings.append(f'{path.name}: "{example.clip}" plays at {scale:g} here, not {example.playback_scale:g}.')
    members: list[Files | None] = []
    for member in document.members:
        found = find_member(path, member.name)
        if found and read(found).kind != "bspace":
            raise BlendSpaceError(f'"{member.name}", a member of "{path.name}", is a .comb. List its members instead.')
        members.append(read_files(found, warnings) if found else None)
    limits.check_members([member.document for member in members if member])
    return Files(path.absolute(), document, tuple(members))


def stamp_of(path: Path, members: Sequence[CryMember]) -> str:
    """Return a text that changes when the file, or one of its `members`, is saved, found or lost."""
    stamps = []
    for file in (path, *(find_member(path, member.name) for member in members)):
        try:
            status = file and file.stat()
        except (OSError, ValueError):
            status = None
        stamps.append(f"{status.st_mtime_ns}:{status.st_size}" if status else "-")
    return " ".join(stamps)


def fill(rig: Object, row: int, files: Files) -> None:
    """Make the rig's space at `row` match `files`. What a file cannot say, such as notes and contacts, stays."""
    document, space = files.document, settings(rig).spaces[row]
    before, names = imported(space), {dimension.name for dimension in document.dimensions}
    if before is None:  # A file says none of these.
        space.solver, space.virtual_grid = "faces", document.kind == "bspace"
        space.loop = not document.idle_to_move and not names & {"TurnAngle", "TravelDist"}
    space.idle_to_move, space.use_extraction = document.idle_to_move, True
    space.extraction = {AXES[item.name] for item in document.extraction}
    mapping.assign(space, mapping.threshold_values(document))
    space.joints.clear()
    for joint in document.joints:
        space.joints.add().name = joint.name
    _fill_axes(space, document)
    _fill_examples(space, document, before)
    space.cryengine.document, space.cryengine.had_grid = as_stored(document), bool(document.grid)
    match_clips(space)
    _fill_members(rig, row, files)
    edited(settings(rig).spaces[row])


def match_clips(space: BlendSpaceSettings) -> list[str]:
    """Give each placeholder of the space or its members the action of its name, and return those still missing."""
    editable_rig(space)
    actions = {action.name: action for action in bpy.data.actions}
    for holder in with_members(space):
        for example in holder.examples:
            if not example.action and not example.first and (name := mapping.clip_named(example.name, actions)):
                example.action, example.additive = actions[name], is_additive(actions[name])
                if example.additive:
                    holder.layer = space.layer = "ADDITIVE"
    return missing_clips(space)


def missing_clips(space: BlendSpaceSettings) -> list[str]:
    """Return the names of the clips that the space or its members have no action for."""
    examples = (example for holder in with_members(space) for example in holder.examples)
    return list(dict.fromkeys(e.name for e in examples if not e.action and not e.first and not e.mute))


def missing_members(space: BlendSpaceSettings) -> list[str]:
    return [listed.name for listed, member in zip(space.members, member_spaces(space), strict=True) if not member]


def problems(space: BlendSpaceSettings, progress: Progress | None = None) -> list[str]:
    """Return what keeps a space that was just read from playing as its file says."""
    found = []
    if lost := missing_members(space):
        found.append(f"Cannot find {quoted(lost)}. Put each at that path from the game's folder, or beside the .comb.")
    if missing := missing_clips(space):
        found.append(
            f"{len(missing)} clip(s) have no action, and are kept as placeholders: {quoted(missing, 12)}. "
            "Import them, or choose an action for each."
        )
    try:
        cache.compiled(space, verify=True, progress=progress)
    except BlendSpaceError as error:
        return found or [str(error)]
    return found


def with_members(space: BlendSpaceSettings) -> list[BlendSpaceSettings]:
    return [space, *filter(None, member_spaces(space))]


def _fill_axes(space: BlendSpaceSettings, document: Document) -> None:
    names = [axis_of(dimension.name) for dimension in document.dimensions]
    if names != [axis.axis_name for axis in space.axes]:
        while space.axes:
            remove_axis(space, len(space.axes) - 1)
        for name, dimension in zip(names, document.dimensions, strict=True):
            # Start straight ahead, and at a modest pace.
            start = dimension.min + (dimension.max - dimension.min) / 4 if name == "speed" else 0.0
            add_axis(space, name).value = max(start, 0.0)
    for axis, dimension in zip(space.axes, document.dimensions, strict=True):
        mapping.assign(axis, mapping.axis_values(dimension, document.kind))
    space.active_axis = 0


def _fill_examples(space: BlendSpaceSettings, document: Document, before: Document | None) -> None:
    earlier = dict(enumerate(example.clip.casefold() for example in before.examples)) if before else {}
    clips = [earlier.get(example.cryengine_point) for example in space.examples]
    for row, source in enumerate(document.examples):
        if source.clip.casefold() not in clips[row:]:
            space.examples.add().name = source.clip
            clips.append(source.clip.casefold())
        found = clips.index(source.clip.casefold(), row)
        space.examples.move(found, row)
        clips.insert(row, clips.pop(found))
    dropped = [example.action for example in space.examples[len(document.examples) :]]
    while len(space.examples) > len(document.examples):
        space.examples.remove(len(space.examples) - 1)
    keep_on_save(dropped)
    for pseudo in document.pseudo:
        made = space.examples.add()
        made.name, made.first, made.second = "Pseudo", pseudo.p0 + 1, pseudo.p1 + 1
        mapping.assign(made, mapping.pseudo_values(pseudo))
    for point, example in enumerate(space.examples):
        example.cryengine_point, example.uid = point, point + 1
        while len(example.positions) < len(space.axes):
            example.positions.add()
    for example, source in zip(space.examples, document.examples, strict=False):
        mapping.assign(example, mapping.example_values(source))
        for position, value, dimension in zip(example.positions, source.position, document.dimensions, strict=False):
            mapping.assign(position, mapping.position_values(value, dimension.name))
    space.active_example = max(0, min(space.active_example, len(space.examples) - 1))
    space.faces.clear()
    for face in document.faces:
        if 0 < len(face.corners) <= MAX_CORNERS:
            uids = [point + 1 for point in stored_order(face.corners, len(document.dimensions))]
            space.faces.add().corners = uids + [0] * (MAX_CORNERS - len(uids))


def _fill_members(rig: Object, row: int, files: Files) -> None:
    spaces = settings(rig).spaces  # Adding to it may move them all, so they are held by row.
    known = {m.cryengine.game_path.casefold(): list(spaces).index(m) for m in member_spaces(spaces[row]) if m}
    spaces[row].members.clear()
    for listed, member in zip(files.document.members, files.members, strict=True):
        own = known.pop(listed.name.casefold(), None)
        if member is None and own is None:
            spaces[row].members.add().name = listed.name
            continue
        if own is None:
            add_empty_space(rig, Path(path_parts(listed.name)[-1]).stem)
            own = len(spaces) - 1
        if member:
            fill(rig, own, member)
            spaces[own].cryengine.filepath, spaces[own].cryengine.game_path = str(member.path), listed.name
        add_member(spaces[row], spaces[own])
        spaces[row].layer = spaces[own].layer
        asked = {axis.axis_name: axis.value for axis in spaces[own].axes}
        for axis in spaces[row].axes:
            axis.value = axis.value or asked.get(axis.axis_name, 0.0)
