"""A snapshot of a space: its saved settings as plain, comparable values, from which it is compiled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.types import ID, Action, Object, Scene

from ...core.analysis.axes import MANUAL, Axis, finite
from ...core.analysis.profile import Corrections
from ...core.anim.clip import Clip
from ...core.base.errors import BlendSpaceError, MissingActionWarning, MissingLibraryError
from ...core.base.limits import AXES, EXAMPLES
from ...core.space.spec import BlendSpaceSpec, Example, Extrapolation, Marker, Member, Method, WarpSettings
from ..adapter.markers import marker_frames
from ..adapter.reading import Source
from ..adapter.rig import frame_rate, metres_per_unit, scene_of
from ..properties import ExampleSettings, settings
from ..properties.reading import (
    check_version,
    compiled_faces,
    corrections_of,
    example_names,
    face_rows,
    member_spaces,
    parent_rows,
    read_axes,
    split_names,
    stale_corrections,
)
from ..properties.spaces import BlendSpaceSettings


@dataclass(frozen=True)
class ClipKey:
    """Names what to read without holding on to Blender's data, which undo can free."""

    action: int  # its `session_uid`
    name: str
    frames: tuple[float, float] | None
    whole_range: tuple[float, float]  # the action's own, if it is set by hand
    slot: str
    scene: tuple[float, float]  # its frame rate and unit scale

    @classmethod
    def of(cls, source: Source, scene: Scene) -> ClipKey:
        action, units = source.action, (frame_rate(scene), metres_per_unit(scene))
        whole = (action.frame_start, action.frame_end) if action.use_frame_range else (0.0, 0.0)
        return cls(action.session_uid, action.name, source.frames, whole, source.slot, units)


@dataclass(frozen=True)
class Entry:
    row: int  # in the space's list of examples; -1 in a combined space, which has none of its own
    name: str
    clip: ClipKey
    options: dict[str, Any]  # the `Example`'s other fields
    source: tuple[int, int]  # the rig's space and the row in it whose action is read


@dataclass(frozen=True)
class SpaceSnapshot:
    name: str
    axes: tuple[Axis, ...]
    entries: tuple[Entry, ...]
    options: dict[str, Any]  # the `BlendSpaceSpec`'s other fields
    warnings: tuple[str, ...]

    def sources(self) -> dict[ClipKey, Source]:
        actions = {action.session_uid: action for action in bpy.data.actions}
        return {e.clip: Source(actions[e.clip.action], e.clip.frames, e.clip.slot) for e in self.entries}

    def spec(self, clips: Sequence[Clip], ranges: Sequence[tuple[float, float]]) -> BlendSpaceSpec:
        """Return the spec, given each entry's clip and the frames that it was read from."""
        examples = tuple(
            Example(entry.name, clip, frames=frames, **entry.options)
            for entry, clip, frames in zip(self.entries, clips, ranges, strict=True)
        )
        return BlendSpaceSpec(self.name, self.axes, examples, **self.options)


def _check_present(block: ID | None) -> None:
    """Blender puts an empty stand-in in the place of linked data that it cannot find."""
    if block and block.is_missing and block.library:
        raise MissingLibraryError(
            f'"{block.name}" is linked from "{block.library.filepath}", and Blender cannot find it there. '
            "Restore that file, or relocate it in the Outliner."
        )


def read_snapshot(space: Any) -> SpaceSnapshot:
    rig: Object = space.id_data
    check_version(rig)
    _check_present(rig.data)
    AXES.check(len(space.axes), f'"{space.name}" has')
    holders = filter(None, member_spaces(space)) if space.members else [space]
    EXAMPLES.check(sum(len(holder.examples) for holder in holders), f'"{space.name}" has')
    axes, scene = read_axes(space), scene_of(rig)
    entries, members, warnings = _members(space, scene) if space.members else _entries(space, axes, scene)
    options = {
        "fps": frame_rate(scene),
        "loop": space.repeats,
        **{name: getattr(space, name) for name in ("solver", "foot_lock", "idle_to_move", "reference")},
        "root_motion": space.root_motion.removeprefix("AUTO"),
        "corrections": _corrections(space),
        "method": Method(max_clips=space.max_clips) if members else _method(space, axes, entries),
        "warp": WarpSettings(**{name: getattr(space.warp, name) for name in space.warp.__annotations__}),
        "members": tuple(members),
        "extraction": frozenset(space.extraction) if space.use_extraction else None,
        "joints": tuple(space.joints.keys()),
        "additive": space.layer == "ADDITIVE",
        "mesh_space": space.mesh_space,
        "aim_bone": space.aim_bone if space.aim_bone in rig.data.bones else "",  # type: ignore[union-attr]
        "bone_smoothing": tuple((bone.name, bone.seconds) for bone in space.bone_smoothing),
    }
    return SpaceSnapshot(space.name, axes, tuple(entries), options, (*stale_corrections(rig), *warnings))


def clip_snapshot(rig: Object, action: Action, loop: bool, additive: bool) -> SpaceSnapshot:
    """Return that of a space with `action` alone. What the user had to tell the first space about the rig holds."""
    scene, spaces, axis = scene_of(rig), settings(rig).spaces, Axis(MANUAL + "clip")
    example = {"manual": {axis.name: 0.0}, "additive": additive, "events": _pose_markers(action)}
    entry = Entry(-1, action.name, ClipKey.of(Source(action), scene), example, (-1, -1))
    corrections = _corrections(spaces[0]) if spaces else corrections_of(rig)
    options = {"fps": frame_rate(scene), "loop": loop, "corrections": corrections, "additive": additive}
    return SpaceSnapshot(action.name, (axis,), (entry,), options, ())


def _corrections(space: Any) -> Corrections:
    return corrections_of(space.id_data, space.root, space.forward.removeprefix("AUTO"), split_names(space.feet))


def _entries(
    space: BlendSpaceSettings, axes: Sequence[Axis], scene: Scene
) -> tuple[list[Entry], list[Member], list[str]]:
    number = int(space.path_from_id()[:-1].rpartition("[")[2])
    names, parents = example_names(space), parent_rows(space)
    warnings: list[str] = []
    real = {}
    for row, example in enumerate(space.examples):
        if example.mute or row in parents:
            continue
        if example.action is None:
            missing = f'The action of "{names[row]}" is missing, so it is left out. Choose another, or remove it.'
            warnings.append(MissingActionWarning(missing))
            continue
        _check_present(example.action)
        options = _example_options(example, names[row], axes) | {"sync_events": space.sync_pose_markers}
        frames = (example.frame_start, example.frame_end) if example.use_frame_range else None
        key = ClipKey.of(Source(example.action, frames, example.slot), scene)
        real[row] = Entry(row, names[row], key, options, (number, row))
    if warnings and not real:
        raise BlendSpaceError(f'Every action of "{space.name}" is missing or muted. Choose actions for its examples.')
    # Like a face, a pseudo example goes when either of its examples does.
    pseudo = {row: pair for row, pair in parents.items() if not space.examples[row].mute and set(pair) <= real.keys()}
    rows = sorted([*real, *pseudo])
    for row, (first, second) in pseudo.items():
        assert first is not None and second is not None
        made = Extrapolation(rows.index(first), rows.index(second), space.examples[row].weight)
        options = {**real[second].options, "manual": {}, "extrapolation": made}
        real[row] = replace(real[second], row=row, name=names[row], options=options)
    return [real[row] for row in rows], [], warnings


def _members(space: BlendSpaceSettings, scene: Scene) -> tuple[list[Entry], list[Member], list[str]]:
    entries: list[Entry] = []
    members, warnings = [], []
    for listed, member in zip(space.members, member_spaces(space), strict=True):
        if member is None:
            raise BlendSpaceError(f'"{listed.name}", a member of "{space.name}", is gone. Remove it from the members.')
        if member.layer != space.layer and any(other and other.layer != member.layer for other in member_spaces(space)):
            raise BlendSpaceError(f'"{space.name}" mixes additive and override spaces. Give its members one Layer.')
        axes = read_axes(member)
        own, _, missing = _entries(member, axes, scene)
        if not own or not axes:
            raise BlendSpaceError(f'"{member.name}", a member of "{space.name}", needs an axis and an example.')
        start, taken = len(entries), {entry.name for entry in entries}
        members.append(
            Member(member.name, axes, range(start, start + len(own)), member.solver, _method(member, axes, own))
        )
        warnings += [*missing, *_overruled(member, space)]
        for entry in own:
            options = dict(entry.options)
            if made := options.get("extrapolation"):
                options["extrapolation"] = made._replace(first=made.first + start, second=made.second + start)
            name = f"{entry.name} ({member.name})" if entry.name in taken else entry.name
            entries.append(replace(entry, row=-1, name=name, options=options))
    return entries, members, warnings


def _overruled(member: Any, space: BlendSpaceSettings) -> Iterator[str]:
    """Say where a member plays otherwise in the combined `space` than alone."""
    if member.dynamic:
        yield f'"{member.name}" is dynamic, which a combined space cannot be. In "{space.name}" its examples stay put.'
    if space.repeats and not member.repeats:
        yield f'"{member.name}" plays once, but "{space.name}" loops it. Turn Loop off, or remove it from the members.'
    if member.layer == "ADDITIVE" and space.layer != "ADDITIVE":
        yield f'The members of "{space.name}" are additive, but it bakes whole poses. Set its Layer to Additive.'


def _method(space: BlendSpaceSettings, axes: Sequence[Axis], entries: Sequence[Entry]) -> Method:
    faces = compiled_faces(face_rows(space), [entry.row for entry in entries]) if space.solver == "faces" else ()
    return Method(
        **{name: getattr(space, name) for name in ("project", "projection", "max_clips", "virtual_grid", "dynamic")},
        trained=space.trained if space.solver == "network" else "",
        faces=tuple(faces),
        threshold=space.threshold * axes[1].kind.in_core if space.threshold and len(axes) == 3 else None,
    )


def _example_options(example: ExampleSettings, name: str, axes: Sequence[Axis]) -> dict[str, Any]:
    manual = {
        axis.name: finite(position.value, f'The position of "{name}"') * axis.kind.in_core
        for axis, position in zip(axes, example.positions, strict=False)
        if position.use_manual or axis.is_manual
    }
    markers = [Marker(marker.name, marker.frame, marker.frame_end) for marker in example.markers]
    marked = {"markers": tuple(markers), "events": _pose_markers(example.action)}
    copied = ("playback_scale", "mirror", "reverse", "close_loop", "travel_from_feet", "own_contacts", "additive")
    return {"manual": manual, **marked, **{name: getattr(example, name) for name in copied}}


def _pose_markers(action: Action) -> tuple[Marker, ...]:
    return tuple(Marker(m.name, at, at) for m, at in zip(action.pose_markers, marker_frames(action), strict=True))
