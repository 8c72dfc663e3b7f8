"""The blend table: a space's examples, and its weights on a grid. docs/formats.md describes it."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..analysis.axes import finite, tidy, to_values
from ..base.errors import BlendSpaceError
from ..base.progress import Steps
from ..fitting.clips import GameClip
from ..fitting.fit_error import missed
from ..fitting.table_weights import BakedWeights
from ..solvers.engine_grid import look_up
from ..space.events import EventsAndCurves, events_and_curves, foot_labels, with_properties
from ..space.grid import Remembered, grid_points, grid_values
from ..space.mixing import WeightedClip, mix_curves
from ..space.plan import BlendPlan
from ..space.space import BlendSpace
from . import table_grid
from .native import timed
from .table_points import Outcomes

FORMAT, VERSION = "blendspace-table", 1
_DIRECTIONS = 17  # All round. Between fewer, a mix of bakes cuts the corner by more than 2% of its speed.


class Played(NamedTuple):
    """A clip that was exported with the table."""

    name: str
    clip: GameClip
    file: str = ""


def make_table(
    space: BlendSpace,
    counts: Sequence[int] | None = None,
    *,
    error: float | None = None,
    notes: Sequence[Mapping[str, Any]] = (),
    clips: Sequence[Played] = (),
    baked: BakedWeights | None = None,
) -> Steps[dict[str, Any]]:
    """Return the table as plain data in file units, with `counts` grid points on each axis or enough for `error`.

    `notes` has each example's "note" and "tags". With `clips`, one for each example, the table plays those instead of
    the source actions. With `baked`, they are its clips, and have its weights.
    """
    check_size(space, counts, error)
    axes, outcomes = space.axes, baked or Outcomes(space)
    judge = table_grid.Judge(space, Remembered(baked.pooled) if baked else outcomes.weights)
    by_solver = len(axes) > table_grid.MOST_GRID_AXES and not counts
    if not counts and not by_solver:
        error = table_grid.DEFAULT_ERROR if error is None else error
        counts = yield from judge.counts_for(error, *[_DIRECTIONS] * bool(baked))
    values = grid_values(axes, space.ranges, counts or [3 if len(axes) < 8 else 2], closed=True)
    gridded = not any(axis.is_trajectory for axis in axes)
    errors = judge.of_solver() if by_solver else (yield from judge.of_grid([len(along) for along in values]))
    grid = (yield from _grid(space, grid_points(values), outcomes)) if gridded else []
    found = table_grid.summary(errors, error)
    if baked and min(map(len, values)) > 1:
        queries = table_grid.into_ranges(space, judge.queries)
        found["motion"] = baked.report(queries, _read(grid, values, len(baked.clips), queries))
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": space.spec.name,
        "solver": space.spec.solver,
        "loop": space.spec.loop,
        "fps": tidy(space.spec.fps),
        "additive": space.spec.additive,
        "joints": list(space.spec.joints),
        "keeps_length": space.keeps_length and not baked,
        "feet": dict(zip(foot_labels(space.clip_set), (foot.name for foot in space.clip_set.feet), strict=True)),
        "error": found,
        "axes": [
            {
                "name": axis.name,
                "unit": axis.kind.unit,
                "min": tidy(along[0] / axis.kind.in_core),
                "max": tidy(along[-1] / axis.kind.in_core),
                "points": len(along) * gridded,
                "wraps": axis.wraps,
                "locked": axis.locked,
            }
            for axis, along in zip(axes, values, strict=True)
        ],
        "examples": [
            {**_example(space, index, played, bool(baked)), **(notes[index] if notes and index >= 0 else {})}
            for index, played in [(one.clip.example, one) for one in clips] or enumerate([None] * len(space.clips))
        ],
        **({"solver_data": table_grid.solver_data(space)} if by_solver else {}),
        "grid": grid,
    }


def check_size(space: BlendSpace, counts: Sequence[int] | None, error: float | None) -> None:
    """Refuse a grid or an error that the table cannot have."""
    if counts and error is not None:
        raise BlendSpaceError("Give the grid's size or the error that it may have, not both.")
    if counts and any(axis.is_trajectory for axis in space.axes):
        raise BlendSpaceError("A trajectory space's table holds its solver instead of a grid. Leave out the grid.")
    if counts:
        grid_values(space.axes, space.ranges, counts, closed=True)
    if error is not None and len(space.axes) <= table_grid.MOST_GRID_AXES and not 0 < finite(error, "The error") < 1:
        raise BlendSpaceError(f"The error is a part of a clip's weight. Give one between 0 and 1, not {error:g}.")


def advice(table: Mapping[str, Any]) -> list[str]:
    """Return a warning if the table is further from the space than was asked for."""
    error = table["error"]
    if "motion" in error and error["requested"] in (None, table_grid.DEFAULT_ERROR):
        # Neighbouring bakes are much alike, so other weights may well give the same motion.
        fix = "Give a larger grid, or export spaces of two axes." if len(table["axes"]) > 2 else "Give a larger grid."
        return [f"A reader of the table misses {missed(error['motion'])}. {fix}"] if missed(error["motion"]) else []
    if error["worst"] <= (error["requested"] or (table_grid.DEFAULT_ERROR if "solver_data" in table else np.inf)):
        return []
    if "solver_data" not in table:
        cause = "Its weights jump or are steep somewhere: see the steepness in Check, or give a larger grid."
    elif any(axis["wraps"] for axis in table["axes"]):
        cause = "With this many axes, readers solve a direction only roughly. Use both velocity axes instead."
    else:
        cause = "Readers run the projected solver, without a limit on clips."
    found = f"up to {error['worst']:.2f}, and {error['mean']:.3f} on average"
    return [f"The table's weights differ from the space's by {found}. {cause}"]


def _example(space: BlendSpace, index: int, played: Played | None, in_step: bool) -> dict[str, Any]:
    """`index` is -1 for a bake that was added. Clips that are `in_step` have no need of sync."""
    source = index if index >= 0 or not played else int(played.clip.weights.argmax())
    example, analyzed, strides = space.spec.examples[source], space.clips[source], int(space.strides[source])
    duration, paced, position, sync = analyzed.duration, bool(space.paced[source]), space.positions[source], None
    if (events := space.sync.events(source)) and not in_step:
        phases, lead = events
        # A bake starts where blends do, and not where its action does.
        phases = phases - phases[0] + lead / strides if played else phases
        sync = {"lead": tidy(lead), "phases": [tidy(phase) for phase in phases]}
    if played:
        clip, frames = played.clip, played.clip.frames
        length, found = max(frames, 1) / space.spec.fps, with_properties(clip.found, clip.shapes)
        if in_step:
            duration, paced, strides = frames / space.spec.fps, clip.paced, clip.strides
            position = position if index >= 0 else clip.position
    else:
        length, frames, found = duration * example.playback_scale, len(analyzed.steps), _of_action(space, index)
    made = example.extrapolation if not in_step else None
    return {
        "name": played.name if played and index < 0 else example.name,
        "action": example.clip.name,
        "frames": [tidy(frame) for frame in example.frames],
        "playback_scale": tidy(example.playback_scale),
        "duration": tidy(duration),
        "mirror": example.mirror,
        "reverse": example.reverse,
        "close_loop": example.close_loop,
        "paced": paced,
        "strides": strides,
        "position": list(to_values(space.axes, position).values()),
        "clip": played.name if played else example.clip.name,
        **({"file": played.file} if played and played.file else {}),
        "length": tidy(length),
        "baked": bool(played),
        "added": index < 0,
        "sync": sync,
        "extrapolates": made and [[made.first, tidy(1 - made.weight)], [made.second, tidy(made.weight)]],
        **timed(found, frames, length),
        "note": "",
        "tags": [],
    }


def _of_action(space: BlendSpace, index: int) -> EventsAndCurves:
    """Return the events and curves of an example that plays from its action's first frame."""
    clip = space.clips[index].looped if space.clips[index].cyclic else space.clips[index]
    part = WeightedClip(clip, 1.0, np.arange(len(clip.pose), dtype=float))
    plan = BlendPlan.of([part], clip.steps, clip.cyclic, len(clip.steps) / clip.duration if clip.duration else 1.0)
    curves = {channel: curve.values for channel, curve in mix_curves([part], space.curves).items()}
    return with_properties(events_and_curves(plan, None, space.foot_curves), curves)


def _grid(space: BlendSpace, points: np.ndarray, outcomes: Outcomes | BakedWeights) -> Steps[list[dict[str, Any]]]:
    found: list[dict[str, Any]] = []
    in_core = [axis.kind.in_core for axis in space.axes]
    for first in range(0, len(points), table_grid.RUN):
        yield "Measuring the grid", first, len(points)
        run = points[first : first + table_grid.RUN]
        measured, seconds, weights = outcomes.at(run)
        columns = (_tidied(values) for values in (run / in_core, measured / in_core, seconds))
        rows = [{"requested": a, "measured": b, "duration": c, "weights": []} for a, b, c in zip(*columns, strict=True)]
        for (row, example), weight in zip(np.argwhere(weights).tolist(), _tidied(weights[weights != 0]), strict=True):
            rows[row]["weights"].append([example, weight])
        found += rows
    yield "Measuring the grid", len(points), len(points)
    return found


def _read(grid: list[dict[str, Any]], values: Sequence[np.ndarray], clips: int, queries: np.ndarray) -> np.ndarray:
    """Return the (count, clips) weights that a reader finds in a `grid` whose axes have those `values`."""
    weights = np.zeros((len(grid), clips))
    for row, point in zip(weights, grid, strict=True):
        for clip, weight in point["weights"]:
            row[clip] = weight
    return look_up(weights, [along[[0, -1]] for along in values], [len(along) for along in values], queries)


def _tidied(values: np.ndarray) -> Any:
    """As `tidy`, for a whole array."""
    return (values.round(6) + 0.0).tolist()


def to_json(table: dict[str, Any]) -> str:
    """Return JSON with one axis, example or grid point a line, so that it reads and diffs well."""

    def dumped(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def entry(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return dumped(value)
        return "[\n" + ",\n".join(f"    {dumped(item)}" for item in value) + "\n  ]"

    return "{\n" + ",\n".join(f"  {dumped(key)}: {entry(value)}" for key, value in table.items()) + "\n}\n"


def to_csv(table: dict[str, Any]) -> str:
    """Return the grid, a row a point. Users' names follow a prefix, so no spreadsheet takes one for a formula."""
    if not table["grid"]:
        raise BlendSpaceError('A trajectory space has no grid to write as CSV. Use the format "table".')
    axes = [axis["name"] for axis in table["axes"]]
    examples = [example["name"] for example in table["examples"]]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        [*axes, *(f"weight:{name}" for name in examples), "duration", *(f"measured:{a}" for a in axes), "version"]
    )
    for point in table["grid"]:
        weights = dict(point["weights"])
        dense = (weights.get(index, 0) for index in range(len(examples)))
        writer.writerow([*point["requested"], *dense, point["duration"], *point["measured"], table["version"]])
    return text.getvalue()
