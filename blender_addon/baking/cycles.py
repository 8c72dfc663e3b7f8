"""Evaluating a space, and baking it to ordinary actions."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ...core.analysis.axes import tidy, to_query, to_values
from ...core.anim.motion import Motion
from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress, Steps, finish
from ...core.formats import points as point_lists
from ...core.space.blend import Blend
from ...core.space.events import EventsAndCurves, events_and_curves
from ...core.space.fingerprint import fingerprint
from ...core.space.grid import arc_grid, grid_points, grid_values
from ...core.space.space import BlendSpace
from ...core.space.spec import BlendSpaceSpec
from .. import cache
from ..adapter import action_checksums, shape_keys
from ..adapter.writing import Writer
from ..cache import fingerprints
from ..properties import BlendSpaceSettings
from ..properties.reading import read_axes
from . import events, naming

MAX_BAKES = 5000
_SOLVED_AT_ONCE = 250  # Many cost little more than one, but progress has to move.
Point = Mapping[str, float]
_Baked = tuple[Blend, Motion, EventsAndCurves]


def describe(space: BlendSpaceSettings, progress: Progress | None = None) -> dict[str, Any]:
    """Return the space's axes with their ranges, its examples with their positions, and its warnings."""
    built = cache.compiled(space, verify=True, progress=progress)
    lowest, highest = (to_values(built.axes, end) for end in built.ranges.T)
    return {
        "name": space.name,
        "loop": built.spec.loop,
        "feet": [foot.name for foot in built.clip_set.feet],
        "axes": [
            {"name": a.name, "unit": a.kind.unit, "min": lowest[a.name], "max": highest[a.name]} for a in built.axes
        ],
        "examples": [
            {
                "name": clip.name,
                "duration": tidy(clip.duration),
                "motion": clip.travel.motion,
                "position": to_values(built.axes, position),
            }
            for clip, position in zip(built.clips, built.positions, strict=True)
        ],
        "warnings": list(cache.peek(space).warnings),
    }


def evaluate(space: BlendSpaceSettings, point: Point | None = None) -> dict[str, Any]:
    """Return what a bake of `point`, or of the sliders, would be, without making it."""
    built = _as_announced(space)
    return report_of(
        built, built.blend(cache.requested(space, built) if point is None else to_query(built.axes, point))
    )


def grid(space: BlendSpaceSettings, counts: Sequence[int] | None = None) -> list[dict[str, float]]:
    """Return the points of a grid over the axes' ranges, with `counts` on each axis or else the axes' own."""
    built = _as_announced(space)
    if any(axis.is_trajectory for axis in built.axes):
        counts = counts or [axis.grid_points for axis in space.axes if axis.kind == "trajectory"][:2]
        return [to_values(built.axes, point) for point in arc_grid(built.axes, built.positions, counts)]
    values = grid_values(built.axes, built.ranges, counts or [axis.grid_points for axis in space.axes], closed=False)
    return [to_values(built.axes, point) for point in grid_points(values)]


def read_points(space: BlendSpaceSettings, path: str | Path) -> tuple[list[dict[str, float]], list[str]]:
    """Return the points of a CSV file with a column for each axis, and their names, as `bake` takes them."""
    return point_lists.read_points(path, read_axes(space))


def _as_announced(space: BlendSpaceSettings) -> BlendSpace:
    """Blender announces a script's edits only when the scene is updated."""
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    return cache.compiled(space)


def bake(
    space: BlendSpaceSettings,
    points: Point | Sequence[Point] | None = None,
    *,
    cycles: int = 1,
    in_place: bool = False,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    key_curves: bool = False,
    warp: bool | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Bake one point, a list of them or the sliders, and return `{"actions": [...], "warnings": [...]}`.

    Either every action is made or none is. Nothing is assigned to the rig. `foot_lock`, `warp` and `root_motion`
    ("root", "hips" or "object") default to the space's own settings. With `key_curves`, contacts, speed and distance
    are keyed on custom properties, which the rig is given.
    """
    prepared = prepare(space, points, cycles, names, foot_lock, root_motion, progress, warp)
    return finish(bake_steps(space, prepared, cycles, in_place, names, key_curves), progress)


def bake_steps(
    space: BlendSpaceSettings,
    prepared: tuple[BlendSpace, np.ndarray, list[str]],
    cycles: int,
    in_place: bool,
    names: Sequence[str] | None,
    key_curves: bool = False,
    replaced: Sequence[Action] = (),
) -> Steps[dict[str, Any]]:
    """Bake what `prepare` returned, an action at a time. They take the places of the bakes `replaced`, if given."""
    built, queries, warnings = prepared
    rig: Any = space.id_data
    if key_curves := key_curves and not built.spec.additive:
        events.check_keyable(rig)
    written: list[Action] = []
    made: dict[str, naming.Bake] = {}
    alike: dict[Hashable, int] = {}  # Checksums of settings, which most of a batch share.
    reports, writer = [], Writer(rig, built.skeleton, built.keyed)
    baked, own = motions(built, queries, cycles, in_place), cache.compiled(space).spec
    options = {"cycles": cycles, "in_place": in_place, "key_curves": key_curves, **_options_of(built.spec, own)}
    recipe = {"verb": "bake", "options": options, "source": fingerprint(own)}
    try:
        for index in range(len(queries)):
            yield "Baking", index, len(queries)
            blend, motion, found = next(baked)
            report = report_of(built, blend)
            given = names[index].strip() if names else ""
            # A name that the user chose stands for that action, wherever it is baked from next time.
            at = None if given else [round(value, 4) for value in report["requested"].values()]
            origin = {"rig": rig.name, "space": space.name, "at": at}
            wanted = given or naming.default_name(space.name, built.axes, report["requested"], cycles, in_place)
            if replaced:
                wanted, origin = replaced[index].name, naming.mark_of(replaced[index])["origin"]
            keys = writer.keys(to_key(motion, found, key_curves))
            action = writer.write(f".Baking {index}", keys)
            written += [action, *shape_keys.companions(action).values()]
            events.add_to(action, found)
            if built.spec.additive:
                naming.mark_additive(action)
            action.frame_start, action.frame_end = 0, len(motion.pose) - 1
            action.use_frame_range, action.use_cyclic = bool(blend.frames), built.spec.loop
            if (kind := (keys.curves, action.use_frame_range, *keys.shapes)) not in alike:
                alike[kind] = action_checksums.of_settings(action, rig)
            asked = recipe | {"point": {a.name: float(v) for a, v in zip(built.axes, queries[index], strict=True)}}
            new = naming.Bake(action, rig, origin, fingerprints.of_written(keys, action), alike[kind], asked)
            name, clash = naming.claim(new, wanted, made)
            made[name] = new
            report["warnings"] += clash
            reports.append(
                {"name": name, **report, "cycles": cycles, "in_place": in_place, "events": events.report(found)}
            )
        yield "Baking", len(queries), len(queries)
    except BaseException:
        bpy.data.batch_remove(written)
        raise
    for name, new in made.items():
        naming.install(new, name)
    if key_curves:
        events.add_properties(rig, found)
    warnings += [warning for report in reports for warning in report["warnings"]]
    return {"actions": reports, "warnings": list(dict.fromkeys(warnings))}


def prepare(
    space: BlendSpaceSettings,
    points: Point | Sequence[Point] | None,
    cycles: int,
    names: Sequence[str] | None,
    foot_lock: bool | None,
    root_motion: str | None,
    progress: Progress | None,
    warp: bool | None = None,
) -> tuple[BlendSpace, np.ndarray, list[str]]:
    """Check a bake's arguments, and return the space that it bakes, its (count, axes) queries and its warnings."""
    own = cache.compiled(space, verify=True, progress=progress)
    built = with_options(own, foot_lock, root_motion, warp)
    listed = [points] if isinstance(points, Mapping) else points
    if listed is not None and not 0 < len(listed) <= MAX_BAKES:
        raise BlendSpaceError(f"That would bake {len(listed):,} actions. Ask for 1 to {MAX_BAKES:,} at a time.")
    queries = [cache.requested(space, built)] if listed is None else [to_query(built.axes, point) for point in listed]
    if names is not None and len(names) != len(queries):
        raise BlendSpaceError(f"There are {len(names)} names for {len(queries)} points. Give one name for each.")
    if cycles != 1 and not built.spec.loop:
        raise BlendSpaceError(f'"{space.name}" plays once, so it has no cycles to repeat. Bake 1, or turn Loop on.')
    return (
        built,
        np.array(queries),
        [*(w for w in cache.peek(space).warnings if w not in own.warnings), *built.warnings],
    )


def with_options(own: BlendSpace, foot_lock: bool | None, root_motion: str | None, warp: bool | None) -> BlendSpace:
    """Return the space with those of its settings replaced that are given."""
    changes: dict[str, Any] = {"foot_lock": foot_lock, "root_motion": root_motion}
    changes["warp"] = None if warp is None else replace(own.spec.warp, enabled=warp)
    changes = {name: value for name, value in changes.items() if value is not None}
    return BlendSpace(replace(own.spec, **changes), own) if changes else own


def _options_of(spec: BlendSpaceSpec, own: BlendSpaceSpec) -> dict[str, Any]:
    """Return what `with_options` was given, where that made a difference."""
    given, saved = (
        {"foot_lock": s.foot_lock, "root_motion": s.root_motion, "warp": s.warp.enabled} for s in (spec, own)
    )
    return {name: value for name, value in given.items() if value != saved[name]}


def to_key(motion: Motion, found: EventsAndCurves, key_curves: object) -> Motion:
    return replace(motion, curves={**motion.curves, **events.as_keys(found)}) if key_curves else motion


def motions(space: BlendSpace, queries: np.ndarray, cycles: int, in_place: bool) -> Iterator[_Baked]:
    runs = (queries[start : start + _SOLVED_AT_ONCE] for start in range(0, len(queries), _SOLVED_AT_ONCE))
    for blend, cycle in space.cycles(blend for run in runs for blend in space.blends(run)):
        found = events_and_curves(cycle.plan, cycle.targets, space.foot_curves)
        yield blend, space.motion(blend, cycles, in_place, cycle.motion), found.repeated(cycles, blend.frames)


def report_of(space: BlendSpace, blend: Blend) -> dict[str, Any]:
    trim = blend.trim
    return {
        "requested": to_values(space.axes, blend.requested),
        "measured": to_values(space.axes, blend.measured),
        "weights": {space.clips[index].name: tidy(blend.weights[index]) for index in np.flatnonzero(blend.weights)},
        "duration": tidy(blend.duration),
        "frames": blend.frames,
        "trim": {
            "stride": tidy(trim.stride - 1),
            **{name: tidy(math.degrees(getattr(trim, name))) for name in ("turn_rate", "direction", "slope")},
        },
        "warnings": list(blend.warnings),
    }
