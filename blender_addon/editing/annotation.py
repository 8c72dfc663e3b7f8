"""Notes, colours and tags on examples, their selection, and copies of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ...core.analysis.axes import finite
from ...core.base.errors import BlendSpaceError
from ...core.space.spec import check_playback_scale
from ...core.view.style import example_color
from ..properties import edited
from ..properties.examples import ExampleSettings
from ..properties.reading import example_names, read_axes, split_names
from ..properties.spaces import BlendSpaceSettings
from .spaces import editable_rig, example_row, new_example, set_position


def annotate(
    space: BlendSpaceSettings,
    example: str | int,
    *,
    note: str | None = None,
    color: Sequence[float] | None = None,
    tags: Iterable[str] | str | None = None,
) -> None:
    """Set what is given. `color` is sRGB from 0 to 1, and an empty one goes back to the automatic colour."""
    editable_rig(space)
    stored = space.examples[example_row(space, example)]
    if color is not None:
        parts = [finite(part, "A color") for part in color]
        if len(parts) not in (0, 3) or not all(0 <= part <= 1 for part in parts):
            raise BlendSpaceError("A color is red, green and blue, each from 0 to 1, such as (1, 0.5, 0).")
        stored.use_color, stored.color = bool(parts), parts or stored.color
    if note is not None:
        stored.note = note
    if tags is not None:
        stored.tags = tags if isinstance(tags, str) else ", ".join(tags)


def tags_of(example: ExampleSettings) -> list[str]:
    return list(split_names(example.tags))


def colors_of(space: BlendSpaceSettings) -> list[tuple[float, ...]]:
    """Return each example's colour. Unless they have their own, those of one action share a hue."""
    hues: dict[str, int] = {}
    automatic = [example_color(hues.setdefault(e.name, len(hues)), e.playback_scale) for e in space.examples]
    return [e.color[:] if e.use_color else color for e, color in zip(space.examples, automatic, strict=True)]


def selected_rows(space: BlendSpaceSettings) -> list[int]:
    return [row for row, example in enumerate(space.examples) if example.select]


def select(space: BlendSpaceSettings, rows: Collection[int], active: int | None = None) -> None:
    """Select just the examples in `rows`."""
    space.examples.foreach_set("select", [row in rows for row in range(len(space.examples))])
    if active is not None:
        space.active_example = active


def restore_position(space: BlendSpaceSettings, row: int) -> None:
    """Put an example back where it measures, on every axis that can be measured."""
    set_position(space, row, {axis.axis_name: None for axis in space.axes if axis.kind != "manual"})


def duplicate_example(space: BlendSpaceSettings, example: str | int, playback_scale: float) -> ExampleSettings:
    """Add a copy of an example that plays at `playback_scale`. It is in no face."""
    editable_rig(space)
    row, axes = example_row(space, example), read_axes(space)
    if space.examples[row].first:
        raise BlendSpaceError(
            f'"{example_names(space)[row]}" is extrapolated, and has no clip to copy. Choose another.'
        )
    check_playback_scale(example_names(space)[row], playback_scale)
    made = new_example(space)
    _copy(space.examples[row], made)
    for axis, position in zip(axes, made.positions, strict=False):
        if axis.kind.is_rate:  # Otherwise a copy that was placed by hand would sit on top of its original.
            position.value *= playback_scale / made.playback_scale
    made.uid, made.playback_scale = 0, playback_scale
    space.active_example = len(space.examples) - 1
    edited(space)
    return made


def _copy(source: Any, target: Any) -> None:
    for about in source.bl_rna.properties:
        name = about.identifier
        if about.type == "COLLECTION":
            for item in getattr(source, name):
                _copy(item, getattr(target, name).add())
        # Views of other properties are not saved.
        elif not about.is_readonly and not about.is_skip_save and source.is_property_set(name):
            setattr(target, name, getattr(source, name))
