"""A space's saved settings as plain, comparable values, from which it is compiled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...core.clip import Clip
from ...core.errors import BlendSpaceError
from ...core.space.axes import Axis, finite, short
from ...core.space.spec import BlendSpaceSpec, Example, Marker
from ..actions.reading import Source
from ..actions.rig import frame_rate, metres_per_unit, scene_of
from .properties import FORMAT_VERSION, AxisSettings, BlendSpaceSettings, ExampleSettings, settings


@dataclass(frozen=True)
class ClipKey:
    """Names what to read without holding on to Blender's data, which undo can free."""

    action: int  # its `session_uid`
    name: str
    frames: tuple[float, float] | None
    whole_range: tuple[float, float]  # the action's own, if it is set by hand
    slot: str
    scene: tuple[float, float]  # its frame rate and unit scale


@dataclass(frozen=True)
class Entry:
    row: int  # in the space's list of examples
    name: str
    clip: ClipKey
    options: dict[str, Any]  # the `Example`'s other fields


@dataclass(frozen=True)
class Recipe:
    name: str
    axes: tuple[Axis, ...]
    entries: tuple[Entry, ...]
    options: dict[str, Any]  # the `BlendSpaceSpec`'s other fields
    warnings: tuple[str, ...]

    def sources(self, space: BlendSpaceSettings) -> dict[ClipKey, Source]:
        return {e.clip: Source(space.examples[e.row].action, e.clip.frames, e.clip.slot) for e in self.entries}

    def spec(self, clips: Sequence[Clip], ranges: Sequence[tuple[float, float]]) -> BlendSpaceSpec:
        """Return the spec, given each entry's clip and the frames that it was read from."""
        examples = tuple(
            Example(entry.name, clip, frames=frames, **entry.options)
            for entry, clip, frames in zip(self.entries, clips, ranges, strict=True)
        )
        return BlendSpaceSpec(self.name, self.axes, examples, **self.options)


def check_version(rig: Object) -> None:
    version = settings(rig).version
    if version > FORMAT_VERSION:
        raise BlendSpaceError(
            f'The spaces of "{rig.name}" were saved by a newer Blend Spaces (format {version}). Update the add-on.'
        )


def read_recipe(space: BlendSpaceSettings) -> Recipe:
    rig: Object = space.id_data  # type: ignore[assignment]
    check_version(rig)
    axes, scene = read_axes(space), scene_of(rig)
    entries, warnings = [], []
    for row, (example, name) in enumerate(zip(space.examples, example_names(space), strict=True)):
        if example.mute:
            continue
        if example.action is None:
            warnings.append(f'The action of "{name}" is missing, so it is left out. Choose another, or remove it.')
            continue
        entries.append(Entry(row, name, _clip_key(example, scene), _example_options(example, name, axes)))
    if warnings and not entries:
        raise BlendSpaceError(f'Every action of "{space.name}" is missing or muted. Choose actions for its examples.')
    options = {
        "fps": frame_rate(scene),
        **{name: getattr(space, name) for name in ("loop", "solver", "root", "foot_lock")},
        **{name: getattr(space, name).removeprefix("AUTO") for name in ("forward", "root_motion")},
        "feet": split_names(space.feet),
    }
    return Recipe(space.name, axes, tuple(entries), options, tuple(warnings))


def split_names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def read_axes(space: BlendSpaceSettings) -> tuple[Axis, ...]:
    return tuple(_axis(axis) for axis in space.axes)


def example_names(space: BlendSpaceSettings) -> list[str]:
    """Return a distinct name for each example: its action's, and what sets it apart from others of that action."""
    bases = [example.action.name if example.action else example.name or "No Action" for example in space.examples]
    ranges = Counter(
        base for base, *_ in {(b, e.frame_start, e.frame_end) for b, e in zip(bases, space.examples, strict=True)}
    )
    names: dict[str, None] = {}
    for example, base in zip(space.examples, bases, strict=True):
        name = base
        if example.use_frame_range and ranges[base] > 1:
            name += f" {short(example.frame_start)}-{short(example.frame_end)}"
        if example.mirror:
            name += " mirrored"
        if example.playback_scale != 1:
            name += f" x{short(example.playback_scale)}"
        candidates = (f"{name} ({number})" if number > 1 else name for number in range(1, len(bases) + 2))
        names[next(candidate for candidate in candidates if candidate not in names)] = None
    return list(names)


def _axis(stored: AxisSettings) -> Axis:
    if stored.kind == "manual" and not stored.label.strip():
        raise BlendSpaceError("A manual axis has no name. Give it one.")
    in_core = Axis(stored.axis_name).kind.in_core
    limits = (stored.minimum * in_core, stored.maximum * in_core) if stored.use_range else None
    return Axis(stored.axis_name, limits, (round(stored.window[0], 6), round(stored.window[1], 6)))


def _example_options(example: ExampleSettings, name: str, axes: Sequence[Axis]) -> dict[str, Any]:
    manual = {
        axis.name: finite(position.value, f'The position of "{name}"') * axis.kind.in_core
        for axis, position in zip(axes, example.positions, strict=False)
        if position.use_manual or axis.is_manual
    }
    markers = [Marker(marker.name, marker.frame, marker.frame_end) for marker in example.markers]
    named = {marker.name for marker in markers}
    markers += [Marker(m.name, m.frame, m.frame) for m in example.action.pose_markers if m.name not in named]
    copied = ("playback_scale", "mirror", "close_loop", "travel_from_feet", "own_contacts")
    return {"manual": manual, "markers": tuple(markers), **{name: getattr(example, name) for name in copied}}


def _clip_key(example: ExampleSettings, scene: Scene) -> ClipKey:
    action = example.action
    frames = (example.frame_start, example.frame_end) if example.use_frame_range else None
    whole = (action.frame_start, action.frame_end) if action.use_frame_range else (0.0, 0.0)
    return ClipKey(
        action.session_uid, action.name, frames, whole, example.slot, (frame_rate(scene), metres_per_unit(scene))
    )
