"""Filling gaps in an action, and making a transition from one action to another."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.anim.clip import Clip
from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.inbetween import model as models
from ...core.inbetween.filling import Filler, Gap, check_variation
from ...core.inbetween.transitions import connect, travelling
from ..adapter import curves, slots
from ..adapter.reading import MAX_FRAMES, Source, read_clips, source_range
from ..adapter.rig import frame_rate, scene_of
from ..adapter.writing import write_action
from ..cache import saved_pose
from ..editing.selection import play_action
from ..properties.reading import corrections_of
from .patching import patch_curves

Result = dict[str, Any]
_AROUND = 5.0  # Seconds that are read on either side of the gaps, to tell where the feet are.
_TRANSITION = 0.4  # Seconds.
_LONGEST_NAME = 50  # Bytes, which leaves room for an ending within Blender's 63.


def inbetween(
    rig: Object,
    action: Action | str,
    gaps: Iterable[Sequence[int]],
    *,
    model: str | Path | None = None,
    variation: float = 0.0,
    seed: int = 0,
    name: str = "",
    replace: bool = False,
    assign: bool = False,
    foot_lock: bool = True,
    feet: Sequence[str] = (),
    slot: str = "",
) -> Result:
    """Fill `gaps`, each the first and last frames to make, in a copy of `action`, or with `replace` in itself."""
    action = _action(action)
    check_variation(variation, seed)
    if assign:
        slots.check_assignable(rig)
    if replace and (action.library or action.override_library):
        raise BlendSpaceError(f'"{action.name}" is linked from another file. Fill a copy instead of replacing it.')
    if replace and name:
        raise BlendSpaceError(f'"{action.name}" keeps its name when it is replaced. Give a name or replace, not both.')
    chosen = slots.choose_slot(action, rig, slot)
    played = slots.frame_range(action, chosen)
    lowest, highest = math.floor(played[0] + 1e-3), math.ceil(played[1] - 1e-3)
    wanted = _checked(gaps, action, lowest, highest)
    fps = frame_rate(scene_of(rig))
    start, end = max(wanted[0][0] - round(_AROUND * fps), lowest), min(wanted[-1][1] + round(_AROUND * fps), highest)
    (clip,) = _read(rig, [Source(action, (start, end), slot)])
    rows = [(first - start, last - start) for first, last in wanted]
    corrections, known = corrections_of(rig, feet=feet), [_outside(clip, rows)]
    filler = Filler(known, fps, _model(model), foot_lock=foot_lock, corrections=corrections, free=clip.keyed)
    pose, warnings = filler.fill(clip.pose, rows, variation, seed)

    made: Any = action if replace else action.copy()
    own = chosen and made.slots[chosen.identifier]
    try:
        warnings += patch_curves(
            rig, slots.slot_curves(made, own), clip, pose, rows, start, np.arange(lowest, highest + 1)
        )
    except BaseException:
        if not replace:
            bpy.data.actions.remove(made)
        raise
    made.update_tag()
    if not replace:
        made.pop("blend_spaces_bake", None)  # It is the user's now, and no later bake may take its place.
        made.use_fake_user = True
        warnings += _named(made, name, f"{_short(action.name, _LONGEST_NAME)}_filled")
    about = {"source": action.name, "gaps": [list(gap) for gap in wanted], "first": lowest, "last": highest}
    return _finished(rig, made, own, assign, {**about, "model": model and str(model)}, [*clip.warnings, *warnings])


def transition(
    rig: Object,
    first: Action | str,
    second: Action | str,
    *,
    frames: int | None = None,
    exit: int | None = None,
    entry: int | None = None,
    loop: bool | None = None,
    in_place: bool = False,
    model: str | Path | None = None,
    variation: float = 0.0,
    seed: int = 0,
    name: str = "",
    assign: bool = False,
    foot_lock: bool = True,
    feet: Sequence[str] = (),
    root: str = "",
    slot: str = "",
) -> Result:
    """Make an action that plays `first` to its frame `exit`, fills `frames`, and plays `second` from its frame `entry`.

    By default it leaves on the last frame, takes 0.4 seconds, and enters where it fits best. If `second` is a `loop`,
    it goes round once. Gaits that step in place travel as their bakes do, unless they are to stay `in_place`.
    """
    sources = [Source(_action(action), slot=slot) for action in (first, second)]
    if assign:
        slots.check_assignable(rig)
    fps, clips = frame_rate(scene_of(rig)), _read(rig, sources)
    ranges = [source_range(source, rig) for source in sources]
    leaves = len(clips[0]) - 1 if exit is None else _sample("exit", exit, clips[0], ranges[0])
    enters = None if entry is None else _sample("entry", entry, clips[1], ranges[1])
    gap = max(round(_TRANSITION * fps), 1) if frames is None else _whole(frames)
    filler = Filler(clips, fps, _model(model), foot_lock=foot_lock, corrections=corrections_of(rig, root, feet=feet))
    loop = True if loop is None and sources[1].action.use_cyclic else loop
    clips = clips if in_place else travelling(filler.profile, clips)
    found = connect(filler, clips[0], clips[1], leaves, gap, enters, loop=loop, variation=variation, seed=seed)
    start = round(ranges[0][0])
    times = start + np.arange(len(found.pose))
    made = write_action(".Transition", rig, filler.skeleton, found.pose, found.keyed, found.curves, times)
    default = "_to_".join(_short(clip.name, _LONGEST_NAME // 2) for clip in clips)
    warnings = [*clips[0].warnings, *clips[1].warnings, *found.warnings, *_named(made, name, default)]
    about = {
        "sources": [clip.name for clip in clips],
        "gaps": [[start + leaves + 1, start + leaves + gap]],
        "exit": start + leaves,
        "entry": round(ranges[1][0]) + found.entry,
        "loop": found.loops,
        "first": start,
        "last": int(times[-1]),
        "model": model and str(model),
    }
    return _finished(rig, made, None, assign, about, warnings)


def selected_gaps(rig: Object, action: Action, editor: Any = None) -> list[Gap]:
    """Return the frames between each selected key of `action` and the next. Keys that are not selected do not count."""
    frames: set[int] = set()
    for curve in slots.slot_curves(action, slots.choose_slot(action, rig)):
        selected = curves.key_values([curve.keyframe_points], "select_control_point")[:, 0]
        if selected.any() and _is_listed(rig, curve, editor):
            frames.update(np.round(curves.points(curve, "co")[selected, 0]).astype(int).tolist())
    keys = sorted(frames)
    return [(key + 1, following - 1) for key, following in pairwise(keys) if following > key + 1]


def _is_listed(rig: Any, curve: FCurve, editor: Any) -> bool:
    """A Dope Sheet that shows only the selected bones cannot deselect the keys of the others."""
    only_selected = getattr(getattr(editor, "dopesheet", None), "show_only_selected", False)
    path = slots.bone_of(curve.data_path)
    if not only_selected or not path:
        return True
    try:
        bone = rig.path_resolve(path)
    except ValueError:
        return False
    return bone.select if hasattr(bone, "select") else bone.bone.select


def _action(action: Action | str) -> Action:
    if isinstance(action, Action):
        return action
    if not isinstance(action, str) or action not in bpy.data.actions:
        raise unknown_name("action", str(action), bpy.data.actions.keys())
    return bpy.data.actions[action]


def _model(path: str | Path | None) -> models.Model | None:
    return models.load(bpy.path.abspath(str(path))) if path else None


def _read(rig: Object, sources: Sequence[Source]) -> list[Clip]:
    with saved_pose.as_the_user_left_it(rig):
        return read_clips(rig, sources)


def _whole(value: object) -> int:
    if not isinstance(value, int | float | np.number) or not math.isfinite(value) or float(value) % 1:
        raise BlendSpaceError(f"{value!r} is not a whole number of frames. Round it.")
    return int(value)


def _checked(gaps: Iterable[Sequence[int]], action: Action, lowest: int, highest: int) -> list[Gap]:
    try:
        wanted = sorted((_whole(first), _whole(last)) for first, last in gaps)
    except BlendSpaceError:
        raise
    except (TypeError, ValueError):
        wanted = []
    if not wanted:
        raise BlendSpaceError("Give each gap as its first and last frames, as in [(11, 29)].")
    if highest - lowest > MAX_FRAMES:
        raise BlendSpaceError(f'"{action.name}" has over {MAX_FRAMES:,} frames. Give it a shorter frame range.')
    for index, (first, last) in enumerate(wanted):
        if first > last:
            raise BlendSpaceError(f"The gap {first}:{last} runs backwards. Give its first frame, and then its last.")
        if first <= lowest or last >= highest:
            raise BlendSpaceError(
                f'The gap {first}:{last} needs a frame to keep on each side, and "{action.name}" runs from {lowest} '
                f"to {highest}. Name only the frames to make."
            )
        if index and first <= wanted[index - 1][1] + 1:
            earlier = "{}:{}".format(*wanted[index - 1])
            raise BlendSpaceError(f"The gaps {earlier} and {first}:{last} have no frame between them. Join them.")
    return wanted


def _sample(what: str, frame: int, clip: Clip, played: tuple[float, float]) -> int:
    if not round(played[0]) <= _whole(frame) <= round(played[1]):
        raise BlendSpaceError(
            f'The {what} is frame {frame}, but "{clip.name}" runs from {played[0]:g} to {played[1]:g}. '
            "Choose one of those."
        )
    return min(int(frame) - round(played[0]), len(clip) - 1)


def _outside(clip: Clip, gaps: Sequence[Gap]) -> Clip:
    """Return the samples that are kept, so that what the gaps held cannot even decide which bones are feet."""
    kept = np.delete(np.arange(len(clip)), np.concatenate([np.arange(first, last + 1) for first, last in gaps]))
    return replace(clip, pose=clip.pose[kept], evaluated=None if clip.evaluated is None else clip.evaluated[kept])


def _short(name: str, most: int) -> str:
    return name.encode()[:most].decode(errors="ignore")


def _named(action: Action, name: str, default: str) -> list[str]:
    """Blender would take a name from the action that has it."""
    base = free = _short(name or default, 63 - len(".001"))
    for number in range(1, len(bpy.data.actions) + 1):
        if bpy.data.actions.get((free, None)) not in (None, action):
            free = f"{base}.{number:03}"
    action.name = free
    return [f'The name "{name}" is taken or too long, so this one is "{action.name}".'] * (
        name not in ("", action.name)
    )


def _finished(rig: Object, action: Action, slot: Any, assign: bool, about: Result, warnings: list[str]) -> Result:
    if assign:
        play_action(rig, action, slot)
        rig.update_tag(refresh={"OBJECT", "TIME"})
    return {"actions": [{"name": action.name, **about}], "warnings": list(dict.fromkeys(warnings))}
