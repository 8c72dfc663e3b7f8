"""A space's saved settings as plain, comparable values, from which it is compiled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from bpy.types import Object

from ...core.clip import Clip
from ...core.errors import BlendSpaceError
from ...core.space.axes import Axis, finite, short
from ...core.space.spec import BlendSpaceSpec, Example
from ..actions.reading import Source
from ..actions.rig import frame_rate, scene_of
from .properties import FORMAT_VERSION, AxisSettings, BlendSpaceSettings, ExampleSettings, settings


@dataclass(frozen=True)
class ClipKey:
    """Names what to read without holding on to Blender's data, which undo can free."""

    action: int  # its `session_uid`
    name: str
    frames: tuple[float, float] | None
    whole_range: tuple[float, float]  # the action's own, if it is set by hand
    slot: str


@dataclass(frozen=True)
class Entry:
    row: int  # in the space's list of examples
    name: str
    clip: ClipKey
    playback_scale: float
    manual: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Recipe:
    name: str
    axes: tuple[Axis, ...]
    entries: tuple[Entry, ...]
    fps: float
    loop: bool
    solver: str
    root: str
    forward: str
    warnings: tuple[str, ...]

    def sources(self, space: BlendSpaceSettings) -> dict[ClipKey, Source]:
        return {e.clip: Source(space.examples[e.row].action, e.clip.frames, e.clip.slot) for e in self.entries}

    def spec(self, clips: Sequence[Clip], ranges: Sequence[tuple[float, float]]) -> BlendSpaceSpec:
        """Return the spec, given each entry's clip and the frames that it was read from."""
        examples = tuple(
            Example(entry.name, clip, entry.playback_scale, dict(entry.manual), frames)
            for entry, clip, frames in zip(self.entries, clips, ranges, strict=True)
        )
        return BlendSpaceSpec(self.name, self.axes, examples, self.fps, self.loop, self.solver, self.root, self.forward)


def check_version(rig: Object) -> None:
    version = settings(rig).version
    if version > FORMAT_VERSION:
        raise BlendSpaceError(
            f'The spaces of "{rig.name}" were saved by a newer Blend Spaces (format {version}). Update the add-on.'
        )


def read_recipe(space: BlendSpaceSettings) -> Recipe:
    rig: Object = space.id_data  # type: ignore[assignment]
    check_version(rig)
    axes = read_axes(space)
    entries, warnings = [], []
    for row, (example, name) in enumerate(zip(space.examples, example_names(space), strict=True)):
        if example.mute:
            continue
        if example.action is None:
            warnings.append(f'The action of "{name}" is missing, so it is left out. Choose another, or remove it.')
            continue
        manual = tuple(
            (axis.name, finite(position.value, f'The position of "{name}"') * axis.kind.in_core)
            for axis, position in zip(axes, example.positions, strict=False)
            if position.use_manual or axis.is_manual
        )
        entries.append(Entry(row, name, _clip_key(example), example.playback_scale, manual))
    if warnings and not entries:
        raise BlendSpaceError(f'Every action of "{space.name}" is missing or muted. Choose actions for its examples.')
    forward = "" if space.forward == "AUTO" else space.forward
    fps = frame_rate(scene_of(rig))
    return Recipe(space.name, axes, tuple(entries), fps, space.loop, space.solver, space.root, forward, tuple(warnings))


def read_axes(space: BlendSpaceSettings) -> tuple[Axis, ...]:
    return tuple(_axis(axis) for axis in space.axes)


def example_names(space: BlendSpaceSettings) -> list[str]:
    """Return a distinct name for each example: its action's, and what sets it apart from others of that action."""
    bases = [example.action.name if example.action else example.name or "No Action" for example in space.examples]
    names: dict[str, None] = {}
    for example, base in zip(space.examples, bases, strict=True):
        name = base
        if example.use_frame_range and bases.count(base) > 1:
            name += f" {short(example.frame_start)}-{short(example.frame_end)}"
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


def _clip_key(example: ExampleSettings) -> ClipKey:
    action = example.action
    frames = (example.frame_start, example.frame_end) if example.use_frame_range else None
    whole = (action.frame_start, action.frame_end) if action.use_frame_range else (0.0, 0.0)
    return ClipKey(action.session_uid, action.name, frames, whole, example.slot)
