"""Turning a space's examples into clean loops: cycles, contacts, and fewer of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.analysis.axes import SIDED, finite
from ...core.analysis.finding import find_profile
from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.limits import EXAMPLES
from ...core.base.progress import Progress
from ...core.quality.coverage import best_few
from .. import cache
from ..adapter.markers import marker_frames, move_markers
from ..adapter.reading import Source, read_clips
from ..cache import saved_pose
from ..cache.snapshot import read_snapshot
from ..measuring.strides import refuse_if_empty, stride_ranges
from ..properties import BlendSpaceSettings, edited
from ..properties.reading import example_names, parent_rows
from .annotation import duplicate_example
from .spaces import add_example, check_not_combined, compiled_example, editable_rig, example_row


def find_cycles(space: BlendSpaceSettings, progress: Progress | None = None) -> dict[str, Any]:
    """Replace each example that is a raw take with its best strides. One that has none is muted.

    Return the number of `strides` found, and `warnings`. The actions are not changed.
    """
    rig = editable_rig(space)
    check_not_combined(space)
    snapshot = read_snapshot(space)
    entries = [e for e in snapshot.entries if not e.options["close_loop"] and "extrapolation" not in e.options]
    if not entries:
        return {"strides": 0, "warnings": []}
    sources = [Source(space.examples[entry.row].action, entry.clip.frames, entry.clip.slot) for entry in entries]
    with saved_pose.as_the_user_left_it(rig):
        clips = read_clips(rig, sources, progress)
    profile = find_profile(clips, snapshot.options["corrections"])
    found, warnings = stride_ranges(rig, sources, clips, profile, [axis.name for axis in snapshot.axes], progress)
    refuse_if_empty(found, [clip.name for clip in clips])
    added = sum(len(ranges) - 1 for ranges in found if ranges)
    EXAMPLES.check(len(space.examples) + added, f'With its strides, "{space.name}" would have')
    for entry, source, ranges in zip(entries, sources, found, strict=True):
        if ranges is None:
            continue
        example = space.examples[entry.row]
        example.mute = not ranges
        if ranges:
            example.frame_start, example.frame_end = ranges[0]
            example.use_frame_range = example.close_loop = True
        kept = {name: entry.options[name] for name in ("playback_scale", "mirror", "reverse")}
        placed = zip(snapshot.axes, example.positions, strict=False)
        position = {axis.name: stored.value for axis, stored in placed if axis.is_manual}
        for frames in ranges[1:]:
            made = add_example(
                space, source.action, frames=frames, slot=source.slot, position=position, close_loop=True, **kept
            )
            made.travel_from_feet = space.examples[entry.row].travel_from_feet
    space.loop = True
    cut = {entry.row for entry, ranges in zip(entries, found, strict=True) if ranges is not None}
    warnings = [*warnings, *_of_pseudo_examples(space, cut)]
    return {"strides": sum(len(ranges or ()) for ranges in found), "warnings": warnings}


def _of_pseudo_examples(space: BlendSpaceSettings, cut: set[int]) -> Iterator[str]:
    """Name the extrapolated examples that are made from any of the rows that were `cut` or muted."""
    names, moved, lost = example_names(space), list[str](), list[str]()
    for row, pair in parent_rows(space).items():
        if cut & {*pair} and not space.examples[row].mute:
            plays = all(parent is not None and not space.examples[parent].mute for parent in pair)
            (moved if plays else lost).append(names[row])
    if moved:
        yield f"{quoted(moved)} moved, being extrapolated from a take that is now cut to a stride. Check the Weight."
    if lost:
        yield f"{quoted(lost)} dropped out, being extrapolated from a take that is now muted. Extrapolate another."


def add_mirror(space: BlendSpaceSettings, example: str | int) -> None:
    """Add a copy of an example with left and right swapped."""
    row = example_row(space, example)
    copy = duplicate_example(space, row, space.examples[row].playback_scale)
    copy.mirror = not copy.mirror
    for axis, position in zip(space.axes, copy.positions, strict=False):
        position.value *= -1 if axis.axis_name in SIDED else 1


def suggest_examples(space: BlendSpaceSettings, count: int, *, mute_others: bool = False) -> list[str]:
    """Return the names of the `count` examples that cover the space's range best.

    Extrapolated ones are not counted: they stay for as long as both their sources do.
    """
    check_not_combined(space)
    if count < 1:
        raise BlendSpaceError(f"Cannot keep {count} examples. Keep at least 1.")
    built = cache.compiled(space)
    rows, best = cache.peek(space).rows, best_few(built, count)
    if mute_others:
        editable_rig(space)
        for index, row in enumerate(rows):
            space.examples[row].mute = index not in best and not space.examples[row].first
    return [built.clips[index].name for index in best]


def contacts(space: BlendSpaceSettings, example: str | int) -> dict[str, list[tuple[float, float]]]:
    """Return, by foot, the frames of the example's action at which it lands and leaves, before any mirroring."""
    built, index = compiled_example(space, real_row(space, example), "contacts")
    return built.contacts(index)


def set_contacts(
    space: BlendSpaceSettings, example: str | int, spans: Mapping[str, Sequence[tuple[float, float]]] | None
) -> None:
    """Keep these contacts, in the form that `contacts` gives, for the named feet. `None` detects them all again."""
    editable_rig(space)
    present = contacts(space, example)
    for foot, pairs in (spans or {}).items():
        if foot not in present:
            raise BlendSpaceError(f'"{foot}" is not one of this space\'s feet: {", ".join(present) or "it has none"}.')
        if any(finite(up, "A frame") < finite(down, "A frame") for down, up in pairs):
            raise BlendSpaceError(
                f'A contact of "{foot}" ends before it starts. In a loop, count on past the last frame.'
            )
    stored = space.examples[example_row(space, example)]
    for index in reversed(range(len(stored.markers))):
        if stored.markers[index].name in present:
            stored.markers.remove(index)
    store_contacts(stored, {} if spans is None else {**present, **spans})
    stored.own_contacts = spans is not None


def store_contacts(example: Any, spans: Mapping[str, Sequence[tuple[float, float]]]) -> None:
    for foot, pairs in spans.items():
        for down, up in pairs:
            marker = example.markers.add()
            marker.name, marker.frame, marker.frame_end = foot, down, up
    example.own_contacts = True


def add_marker(space: BlendSpaceSettings, example: str | int, name: str, frame: float) -> None:
    """Mark a moment to keep in step. It counts once every example has a marker of that name."""
    editable_rig(space)
    stored, at = space.examples[real_row(space, example)], finite(frame, "A marker's frame")
    marker = stored.markers.add()
    marker.name, marker.frame, marker.frame_end = name, at, at
    stored.active_marker = len(stored.markers) - 1


def move_marker(space: BlendSpaceSettings, example: str | int, number: int, frame: float, is_event: bool) -> None:
    """Move one of an example's sync markers or, if it `is_event`, one of its action's pose markers."""
    editable_rig(space)
    stored = space.examples[real_row(space, example)]
    if not is_event:
        stored.markers[number].frame = stored.markers[number].frame_end = frame
        return
    if stored.action.library or stored.action.override_library:
        raise BlendSpaceError(f'"{stored.action.name}" is linked from another file. Move its markers there.')
    frames = marker_frames(stored.action)
    frames[number] = frame
    move_markers(stored.action, frames)
    edited(space)


def remove_marker(space: BlendSpaceSettings, example: str | int) -> None:
    """Remove the example's active marker."""
    editable_rig(space)
    stored = space.examples[example_row(space, example)]
    stored.markers.remove(stored.active_marker)
    stored.active_marker = max(0, min(stored.active_marker, len(stored.markers) - 1))
    edited(space)


def real_row(space: BlendSpaceSettings, example: str | int) -> int:
    row = example_row(space, example)
    if space.examples[row].first:
        name = example_names(space)[row]
        raise BlendSpaceError(f'"{name}" is extrapolated, and follows its two sources. Edit one of those instead.')
    return row
