"""The playable page: one HTML file that holds the player, the table, the character and three.js."""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import Axis, tidy
from ..analysis.measures import WHOLE
from ..fitting.clips import GameClip
from ..maths import ground
from ..space import trim
from ..space.space import BlendSpace

RUNTIME = Path(__file__).resolve().parents[2] / "runtime"
_LEAST_TURN, _LEAST_SIDEWAYS = np.radians(5), np.radians(20)  # A trajectory space with less is not steered by it.


def page_data(
    space: BlendSpace, table: Mapping[str, Any], clips: Sequence[GameClip], request: np.ndarray
) -> dict[str, Any]:
    """Return what the page plays, for its table's `clips`, in place. It opens at the (axes,) `request`."""
    places = [space.positions[clip.example] if clip.example >= 0 else clip.position for clip in clips]
    alone = np.abs(np.diag(space.weights(space.positions)) - 1) < 1e-3
    axes, points, ranges = _steered(space, np.vstack([request, *places]))
    units = np.array([axis.kind.in_core for axis in axes])
    points, ranges = points / units, ranges / units[:, None]
    skeleton = space.skeleton
    lengths = np.linalg.norm(skeleton.tails(skeleton.rest_world) - skeleton.rest_world[:, :3, 3], axis=1)
    return {
        "table": table,
        "axes": [
            {
                "name": axis.name,
                "label": axis.label,
                "unit": axis.kind.unit,
                "min": tidy(low),
                "max": tidy(high),
                "value": tidy(np.clip(value, low, high)),
                "wraps": axis.wraps,
                "locked": axis.locked,
                "whole": axis.window == WHOLE and not axis.is_manual,
            }
            for axis, (low, high), value in zip(axes, ranges, points[0], strict=True)
        ],
        "positions": [{axis.name: tidy(value) for axis, value in zip(axes, row, strict=True)} for row in points[1:]],
        "alone": [clip.example >= 0 and bool(alone[clip.example]) for clip in clips],
        "travel": [_travel(space, clip) for clip in clips],
        "trim": {
            "stride": trim.MAX_STRIDE,
            "turn_rate": float(trim.MAX_TURN_RATE),
            "direction": float(trim.MAX_DIRECTION),
            "slope": float(trim.MAX_SLOPE),
        },
        "size": float(skeleton.size),
        "has_feet": bool(space.clip_set.feet),
        "hips": skeleton.names[space.profile.hips],
        "ends": [[skeleton.names[n], tidy(lengths[n])] for n in range(1, len(skeleton)) if not skeleton.children(n)],
    }


def _steered(space: BlendSpace, points: np.ndarray) -> tuple[list[Axis], np.ndarray, np.ndarray]:
    """Return the axes, (count, axes) `points` and (axes, 2) ranges, with a trajectory as a steady arc."""
    names = [axis.name for axis in space.axes]
    plain = [index for index, axis in enumerate(space.axes) if not axis.is_trajectory]
    if len(plain) == len(names):
        return list(space.axes), points, space.ranges
    arcs = np.array([trajectory.to_arc(row) for row in points[:, [names.index(name) for name in trajectory.NAMES]]])
    speed, turn, direction = arcs[1:].T
    sideways = (np.abs(direction[speed > 0.2 * speed.max()]) > _LEAST_SIDEWAYS).any()
    limits = np.array([[speed.min(), speed.max()], [turn.min(), turn.max()], [-np.pi, np.pi]])
    wanted = zip(trajectory.ARC, (True, np.ptp(turn) > _LEAST_TURN, sideways), strict=True)
    kept = [index for index, (name, varies) in enumerate(wanted) if varies and name not in names]
    return (
        [*(Axis(trajectory.ARC[index]) for index in kept), *(space.axes[index] for index in plain)],
        np.hstack([arcs[:, kept], points[:, plain]]),
        np.vstack([limits[kept], space.ranges[plain]]),
    )


def _travel(space: BlendSpace, clip: GameClip) -> dict[str, Any]:
    """Return where the character stands in a clip, and the steps that it has covered at each frame."""
    # The feet take their steps whatever is extracted. A mask may leave them standing.
    steps = clip.walked if space.mask[1:].all() else clip.steps
    start = clip.start - [*space.clip_set.home[:3], 0.0]
    return {"start": start.round(6).tolist(), "covered": ground.accumulated(steps).round(6).tolist()}


def sources() -> dict[str, str]:
    """Return the page's own modules, by the names under which they import each other."""
    paths = [RUNTIME / "blendspace.js", *sorted(set(RUNTIME.glob("web/*.js")) - {RUNTIME / "web" / "boot.js"})]
    return {f"blendspace/{path.relative_to(RUNTIME).as_posix()}": path.read_text(encoding="utf-8") for path in paths}


def to_html(data: Mapping[str, Any], character: bytes, modules: Mapping[str, str]) -> str:
    """Return the page. If three.js is not among the `modules`, `data` needs an import map for it, as "three"."""

    def own(name: str) -> str:
        return (RUNTIME / "web" / name).read_text(encoding="utf-8")

    parts = {
        "title": html.escape(data["table"]["name"]),
        "style": own("page.css"),
        "boot": own("boot.js"),
        "space": _embedded(data),
        "modules": _embedded(modules),
        "character": base64.b64encode(character).decode(),
    }
    # In one pass, so that braces in a name are never taken for a slot.
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], own("page.html"))


def _embedded(value: Any) -> str:
    """Return JSON that cannot end the script element that holds it."""
    return json.dumps(value, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
