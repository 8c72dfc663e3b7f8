"""The blend table: a space's examples, and its weights on a grid. docs/formats.md describes it."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..progress import Progress, tracked
from ..space.axes import tidy, to_values
from ..space.grid import grid_points, grid_values
from ..space.space import BlendSpace

FORMAT, VERSION = "blendspace-table", 1
_BATCH = 64


def make_table(space: BlendSpace, counts: Sequence[int], progress: Progress | None = None) -> dict[str, Any]:
    """Return the table as plain data in file units, with `counts` grid points on each axis."""
    axes = space.axes
    values = grid_values(axes, space.ranges, counts, closed=True)
    points = grid_points(values)
    grid = [
        {
            "requested": list(to_values(axes, blend.requested).values()),
            "measured": list(to_values(axes, blend.measured).values()),
            "duration": tidy(blend.duration),
            "weights": [[index, tidy(blend.weights[index])] for index in np.flatnonzero(blend.weights).tolist()],
        }
        for first in tracked(range(0, len(points), _BATCH), progress, "Solving the grid")
        for blend in space.blends(points[first : first + _BATCH])
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": space.spec.name,
        "solver": space.spec.solver,
        "loop": space.spec.loop,
        "fps": tidy(space.spec.fps),
        "axes": [
            {
                "name": axis.name,
                "unit": axis.kind.unit,
                "min": tidy(along[0] / axis.kind.in_core),
                "max": tidy(along[-1] / axis.kind.in_core),
                "points": len(along),
                "wraps": axis.wraps,
            }
            for axis, along in zip(axes, values, strict=True)
        ],
        "examples": [
            {
                "name": example.name,
                "action": example.clip.name,
                "frames": [tidy(frame) for frame in example.frames],
                "playback_scale": tidy(example.playback_scale),
                "duration": tidy(track.duration),
                "mirror": example.mirror,
                "close_loop": example.close_loop,
                "paced": bool(paced),
                "strides": int(strides),
                "position": list(to_values(axes, position).values()),
            }
            for example, track, paced, strides, position in zip(
                space.spec.examples, space.tracks, space.paced, space.strides, space.positions, strict=True
            )
        ],
        "grid": grid,
    }


def to_json(table: dict[str, Any]) -> str:
    """Return JSON with one axis, example or grid point a line, so that it reads and diffs well."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def entry(value: Any) -> str:
        if not isinstance(value, list):
            return compact(value)
        return "[\n" + ",\n".join(f"    {compact(item)}" for item in value) + "\n  ]"

    return "{\n" + ",\n".join(f"  {compact(key)}: {entry(value)}" for key, value in table.items()) + "\n}\n"


def to_csv(table: dict[str, Any]) -> str:
    """Return the grid, a row a point. Users' names follow a prefix, so no spreadsheet takes one for a formula."""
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
