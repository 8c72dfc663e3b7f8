"""Making and changing spaces. Blender may move a list's items when it grows or shrinks, so look them up again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.analysis.axes import MANUAL, TRAJECTORY, Axis, axis_name, find_axis, finite, parts_of, spelt_out
from ...core.analysis.profile import Corrections, direction_name
from ...core.authoring.suggest import Suggestion, suggest_axes, suggest_examples, suggest_loop
from ...core.base import limits as most
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.progress import Progress
from ...core.solvers import SOLVERS
from ...core.space.space import BlendSpace
from ...core.space.spec import check_playback_scale
from .. import cache
from ..baking.naming import is_additive
from ..cache.profiles import save_corrections
from ..measuring.clips import read_library
from ..measuring.strides import refuse_if_empty, stride_ranges
from ..properties import (
    FORMAT_VERSION,
    AxisSettings,
    BlendSpaceSettings,
    ExampleSettings,
    edited,
    file_rigs,
    is_the_librarys,
    quietly,
    settings,
)
from ..properties.reading import check_version, corrections_of, example_names, parent_rows, read_axes
from .request_keys import forget_keys


def new_space(
    rig: Object,
    actions: Sequence[Action],
    axes: Sequence[str] | None = None,
    *,
    name: str = "Locomotion",
    loop: bool | None = None,
    solver: str = "projected",
    root: str = "",
    forward: str = "",
    slot: str = "",
    feet: Sequence[str] = (),
    cycles: bool = False,
    pick: bool = False,
    warnings: list[str] | None = None,
    progress: Progress | None = None,
) -> BlendSpaceSettings:
    """Add a space of `actions` to `rig` and make it the active one. Without `axes` or `loop`, the clips decide.

    With `pick`, only the idle and the gaits among them are taken. With `cycles`, each raw take gives its best strides
    instead. What is left out is added to `warnings`.
    """
    check_editable(rig)
    if not actions:
        raise BlendSpaceError("A space needs at least one action. Choose the actions to blend.")
    most.SPACES.check(len(settings(rig).spaces) + 1, f'"{rig.name}" would have')
    most.EXAMPLES.check(len(actions), f'"{name}" would have')
    if solver not in SOLVERS:
        raise unknown_name("solver", solver, SOLVERS)
    names = None if axes is None else [axis_name(axis) for axis in axes]
    most.AXES.check(sum(len(parts_of(axis)) for axis in names or ()), f'"{name}" would have')
    strides: list[Any] = [None] * len(actions)
    notes: list[str] = []
    if pick or cycles or names is None or loop is None:
        corrections = corrections_of(rig, root, forward, feet)
        sources, library, notes = read_library(rig, actions, corrections, slot, pick, progress)
        suggested = suggest_examples(library, names) if pick else Suggestion(library.all)
        picks, notes = suggested.picks, [*notes, *suggested.warnings]
        actions = [sources[one.clip].action for one in picks]
        if cycles or (suggested.are_raw_takes and loop is not False and library.feet):
            names, loop = ["speed", "turn_rate"] if names is None else names, loop is not False
            raw = [one for one in picks if library.travels[one.clip].closes or not library.is_cycle(one)]
        else:
            names, decides = suggest_axes(picks) if names is None else names, loop is None
            loop = suggest_loop(library, picks, names) if loop is None else loop
            raw = [one for one in picks if loop and decides and library.is_take(one)]
        takes = [sources[one.clip] for one in raw], [library.clips[one.clip] for one in raw]
        ranges, left_out = stride_ranges(rig, *takes, library.profile, names, progress) if raw else ([], [])
        by_pick = dict(zip(raw, ranges, strict=True))
        strides, notes = [by_pick.get(one) for one in picks], [*notes, *left_out]
        refuse_if_empty(strides, [one.name for one in picks])
    if warnings is not None:
        warnings += notes

    stored = settings(rig)
    with adding_spaces(rig):
        space: Any = add_empty_space(rig, name)
        space.layer = "ADDITIVE" if all(map(is_additive, actions)) else "OVERRIDE"
        space.loop, space.solver, space.root, space.feet = loop, solver, root, ", ".join(feet)
        space.forward = direction_name(forward) if forward else "AUTO"
        for action, parts in zip(actions, strides, strict=True):
            for frames in [None] if parts is None else parts:
                add_example(space, action, frames=frames, slot=slot, close_loop=parts is not None)
        for axis in names:
            add_axis(space, axis)
        space.active_example = space.active_axis = 0
        built = cache.compiled(space, verify=True, progress=progress)
    go_to_plain_example(space, built)
    stored.active_space = len(stored.spaces) - 1
    return space


def correct_rig(rig: Object, *, feet: Sequence[str] = (), hips: str = "", root: str = "", forward: str = "") -> None:
    """Save with `rig` what it is, for everything that reads it. Whatever is left empty is found again."""
    check_editable(rig)
    save_corrections(rig, Corrections(root, forward and direction_name(forward), tuple(feet), hips))


@contextmanager
def adding_spaces(rig: Object) -> Iterator[None]:
    """If the block fails or is cancelled, remove the spaces that it added."""
    stored = settings(rig)
    count, before = len(stored.spaces), (stored.version, stored.active_space)
    try:
        yield
    except BaseException:
        for row in reversed(range(count, len(stored.spaces))):
            cache.forget(stored.spaces[row])
            stored.spaces.remove(row)
        stored.version, stored.active_space = before
        raise


def add_empty_space(rig: Object, name: str) -> BlendSpaceSettings:
    """Add a space with no axes or examples, called `name` or, if that is taken, the like."""
    check_editable(rig)
    stored = settings(rig)
    most.SPACES.check(len(stored.spaces) + 1, f'"{rig.name}" would have')
    stored.version = FORMAT_VERSION
    space = stored.spaces.add()
    space.sync_pose_markers = False
    space.name, space.warp.grows_ranges = name.strip() or "Space", True
    return space


def find_space(name: str = "", rig: Object | None = None) -> BlendSpaceSettings:
    """Return the space called `name`, or the only one; of `rig`, or of the whole file."""
    rigs = [rig] if rig else file_rigs()
    spaces = [space for holder in rigs for space in settings(holder).spaces]
    if not spaces:
        raise BlendSpaceError("There is no blend space here. Make one with `blendspace build`, or in the sidebar.")
    matches = [space for space in spaces if space.name == name or not name]
    if not matches:
        raise unknown_name("space", name, [space.name for space in spaces])
    if len(matches) == 1:
        return matches[0]
    if len({space.name for space in matches}) > 1:
        raise BlendSpaceError(
            f"There are several spaces: {quoted((s.name for s in matches), 12)}. Choose one with --space."
        )
    holders = quoted(space.id_data.name for space in matches)
    raise BlendSpaceError(f'{holders} each have a space "{matches[0].name}". Choose one with --armature, or rename it.')


def remove_space(space: BlendSpaceSettings) -> None:
    """Remove the space. Its actions, and those baked from it, stay."""
    rig = editable_rig(space)
    check_no_timeline_edit(rig)
    stored = settings(rig)
    actions = [example.action for example in space.examples]
    cache.forget(space)
    forget_keys(space)
    stored.spaces.remove(list(stored.spaces).index(space))
    keep_on_save(actions)
    stored.active_space = max(0, min(stored.active_space, len(stored.spaces) - 1))


def add_axis(
    space: BlendSpaceSettings,
    name: str,
    *,
    limits: tuple[float, float] | None = None,
    window: tuple[float, float] = (0.0, 1.0),
) -> AxisSettings:
    """Add an axis such as "speed" or "manual:aim". On a manual one, the examples start evenly spread from 0 to 1."""
    editable_rig(space)
    axes = [Axis(part, limits, window) for part in parts_of(axis_name(name))]
    if any(other.axis_name == axes[0].name for other in space.axes):
        raise BlendSpaceError(f'"{space.name}" already has the axis {axis_name(name)}. Choose another.')
    most.AXES.check(len(space.axes) + len(axes), f'"{space.name}" would have')
    for part, axis in enumerate(axes):
        stored = space.axes.add()
        stored.kind = "manual" if axis.is_manual else TRAJECTORY if axis.is_trajectory else axis.name
        stored.name, stored.window = axis.name, window
        if axis.is_trajectory:
            stored.part, stored.value = part, float(axis.name.endswith("facing_forward"))
        if axis.is_manual:
            stored.label = axis.name.removeprefix(MANUAL)
        if limits:
            (stored.minimum, stored.maximum), stored.use_range = limits, True
        for example, spread in zip(space.examples, np.linspace(0, 1, len(space.examples)), strict=True):
            example.positions.add().value = spread if axis.is_manual else 0.0
    space.active_axis = len(space.axes) - len(axes)
    edited(space)
    return space.axes[space.active_axis]


def axis_row(space: BlendSpaceSettings, axis: str | int) -> int:
    """Return the row of the axis with this name or row; for a whole trajectory, its first."""
    if isinstance(axis, str):
        axis = find_axis(read_axes(space), parts_of(TRAJECTORY)[0] if axis.strip().casefold() == TRAJECTORY else axis)
    return _checked(axis, space.axes, "axis")


def remove_axis(space: BlendSpaceSettings, axis: str | int) -> None:
    """Remove the axis with this name or row. A trajectory goes as a whole."""
    editable_rig(space)
    axis = axis_row(space, axis)
    whole = space.axes[axis].kind == TRAJECTORY
    for index in reversed(
        [i for i, other in enumerate(space.axes) if i == axis or (whole and other.kind == TRAJECTORY)]
    ):
        forget_keys(space.axes[index])
        space.axes.remove(index)
        for example in space.examples:
            example.positions.remove(index)
    space.active_axis = max(0, min(space.active_axis, len(space.axes) - 1))
    edited(space)


def add_example(
    space: BlendSpaceSettings,
    action: Action,
    *,
    frames: tuple[float, float] | None = None,
    playback_scale: float = 1.0,
    position: Mapping[str, float] | None = None,
    slot: str = "",
    mirror: bool = False,
    reverse: bool = False,
    close_loop: bool = False,
) -> ExampleSettings:
    """Add `action`, or the `frames` of it. `position` holds values, by axis name, that replace the measured ones."""
    editable_rig(space)
    check_not_combined(space, "Add the action to one of its members.")
    check_playback_scale(action.name, playback_scale)
    manual = _by_index(space, position or {})
    first, last = (finite(frame, "A frame") for frame in frames or (0, 0))
    example = new_example(space)
    for _ in space.axes:
        example.positions.add()
    for index, value in manual.items():
        example.positions[index].value, example.positions[index].use_manual = value, True
    example.frame_start, example.frame_end, example.use_frame_range = first, last, frames is not None
    example.frame_start, example.frame_end = first, last  # Switching the range on fills in an empty one.
    example.mirror, example.close_loop, example.additive = mirror, close_loop, is_additive(action)
    example.reverse = reverse
    example.slot, example.playback_scale, example.action = slot, playback_scale, action
    space.active_example = len(space.examples) - 1
    return example


def new_example(space: BlendSpaceSettings) -> ExampleSettings:
    """Add an empty row to the list of examples, if there is room."""
    most.EXAMPLES.check(len(space.examples) + 1, f'"{space.name}" would have')
    return space.examples.add()


def remove_example(space: BlendSpaceSettings, example: str | int) -> None:
    """Remove the example with this name or row, and those extrapolated from it. Its action stays."""
    editable_rig(space)
    row = example_row(space, example)
    action = space.examples[row].action
    for gone in sorted({row, *(made for made, parents in parent_rows(space).items() if row in parents)}, reverse=True):
        space.examples.remove(gone)
    keep_on_save([action])
    space.active_example = max(0, min(space.active_example, len(space.examples) - 1))
    edited(space)


def set_position(space: BlendSpaceSettings, example: str | int, values: Mapping[str, float | None]) -> None:
    """Place an example by hand on the named axes. `None` goes back to the measured value."""
    editable_rig(space)
    row = example_row(space, example)
    if row in parent_rows(space):
        raise BlendSpaceError(f'"{example_names(space)[row]}" is extrapolated. Move it by changing its Weight.')
    positions = space.examples[row].positions
    manual = _by_index(space, {name: value for name, value in values.items() if value is not None})
    for index in [*manual, *(find_axis(read_axes(space), name) for name, value in values.items() if value is None)]:
        if index in manual:
            positions[index].value = manual[index]
        positions[index].use_manual = index in manual


def set_request(space: BlendSpaceSettings, values: Mapping[str, float]) -> None:
    """Move the sliders of the named axes."""
    check_version(space.id_data)  # type: ignore[arg-type]
    with quietly():  # Or the preview would blend once for each axis.
        for index, value in _by_index(space, values).items():
            space.axes[index].value = value
    edited(space)


def go_to_example(space: BlendSpaceSettings, example: str | int) -> None:
    """Move the sliders to an example's position."""
    built, index = compiled_example(space, example, "position")
    position = built.positions[index]
    position = np.where(np.abs(position) < 1e-6, 0.0, position)  # Rounding noise would show in the sliders.
    set_request(space, {axis.name: value / axis.kind.in_core for axis, value in zip(built.axes, position, strict=True)})


def go_to_plain_example(space: BlendSpaceSettings, built: BlendSpace) -> None:
    """Go to an example that moves straight ahead at a modest pace, so that the first preview shows something."""
    away = np.abs(built.positions) / np.maximum(np.ptp(built.ranges, axis=1), 1e-9)
    pace = [axis.name in ("speed", "distance", "trajectory:3_forward") for axis in built.axes]
    away[:, [axis.name.endswith("facing_forward") for axis in built.axes]] = 0.0
    away[:, pace] += (away[:, pace] < 0.02) - 0.3
    go_to_example(space, int(np.abs(away).sum(axis=1).argmin()))


def compiled_example(space: BlendSpaceSettings, example: str | int, wanted: str) -> tuple[BlendSpace, int]:
    """Return the compiled space and the example's index in it. `wanted` names what a left-out example lacks."""
    row = example_row(space, example)
    built, rows = cache.compiled(space), cache.peek(space).rows
    if row not in rows:
        raise BlendSpaceError(f'"{example_names(space)[row]}" is muted or has no action, so it has no {wanted}.')
    return built, rows.index(row)


def example_row(space: BlendSpaceSettings, example: str | int) -> int:
    check_not_combined(space, "Its examples belong to its members.")
    if not isinstance(example, str):
        return _checked(example, space.examples, "example")
    names = example_names(space)
    if example not in names:
        raise unknown_name("example", example, names)
    return names.index(example)


def example_uids(space: BlendSpaceSettings, rows: Iterable[int]) -> dict[int, int]:
    """Return, by row, the numbers by which faces and pseudo examples know examples, giving them one if need be."""
    examples = {row: space.examples[row] for row in rows}
    if lacking := [example for example in examples.values() if not example.uid]:
        # The number of a removed example may still be held, and must not pass to these.
        held = [uid for other in space.examples for uid in (other.uid, other.first, other.second)]
        highest = max([*held, *(uid for face in space.faces for uid in face.corners[:])])
        for uid, example in enumerate(lacking, highest + 1):
            example.uid = uid
    return {row: int(example.uid) for row, example in examples.items()}


def check_editable(rig: Object) -> None:
    check_version(rig)
    if rig.library:
        raise BlendSpaceError(
            f'"{rig.name}" is linked from another file. Edit its spaces there, or make a library override of it.'
        )


def check_not_combined(space: BlendSpaceSettings, fix: str = "Do this in its members instead.") -> None:
    if space.members:
        raise BlendSpaceError(f'"{space.name}" is combined from other spaces. {fix}')


def check_no_timeline_edit(rig: Object) -> None:
    for space in settings(rig).spaces:
        if space.timeline_edit:
            raise BlendSpaceError(
                f'An example of "{space.name}" is open. Keep or discard its contacts, or go Back to Blend.'
            )


def keep_on_save(actions: Sequence[Action | None]) -> None:
    """Blender drops an action that nothing uses when it saves, and we may have been the last to use these."""
    for action in actions:
        if action is not None and not action.users:
            action.use_fake_user = True


def editable_rig(space: BlendSpaceSettings) -> Object:
    rig: Any = space.id_data
    check_editable(rig)
    if is_the_librarys(space):
        raise BlendSpaceError(
            f'"{space.name}" is linked from another file. Edit its spaces there, or add a new one here.'
        )
    return rig


def _by_index(space: BlendSpaceSettings, values: Mapping[str, float]) -> dict[int, float]:
    axes = read_axes(space)
    return {find_axis(axes, name): finite(value, name) for name, value in spelt_out(axes, values).items()}


def _checked(row: int, items: Sized, kind: str) -> int:
    if not len(items):
        raise BlendSpaceError(f"The space has no {kind}. Add one first.")
    if not 0 <= row < len(items):
        raise BlendSpaceError(f"There is no {kind} number {row}: the space has {len(items)}.")
    return row
