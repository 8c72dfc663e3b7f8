"""The description from which our scripts for Unity and Unreal build their assets. docs/formats.md has its keys."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..analysis.axes import MANUAL, tidy
from ..fitting.clips import GameClip
from ..fitting.fit import Fitted
from ..fitting.nodes import Rows
from ..fitting.states import IDLE, MOVE, STRAFE, STRAFE_BACK, StateTransition, idle_of, transitions
from ..space.events import EventsAndCurves
from ..space.orientation_warp import HALF_ARC

FORMAT, VERSION = "blendspace-engine", 1
# Both engines are left-handed, so in them a turn or a step to the right is positive.
_TO_THE_RIGHT = {
    "turn_rate": "turn_rate_right",
    "turn_angle": "turn_angle_right",
    "travel_angle": "travel_angle_right",
    "velocity_left": "velocity_right",
}
_LENGTHS = ("m", "m/s")
_STAIRS, _STAIR = 5, 3.0
_PAST_SIDEWAYS = (HALF_ARC - np.pi / 2) / _STAIR  # At the end of a stair. At its start, all that a half reaches.


def engine_axes(fitted: Fitted, units_per_metre: float) -> tuple[list[str], list[str], np.ndarray]:
    """Return the names and units of a node's axes in Unity or Unreal, and its (points, axes) points on them."""
    names, units, factors = [], [], []
    for name, unit in zip(fitted.plane.axes, fitted.plane.units, strict=True):
        part = f"{'velocity' if unit == 'm/s' else 'distance'}_{name}" if name in ("right", "forward", "up") else name
        names.append(_TO_THE_RIGHT.get(name, part))
        units.append("c" * (unit in _LENGTHS and units_per_metre == 100) + unit)
        factors.append((units_per_metre if unit in _LENGTHS else 1) * (-1 if name in _TO_THE_RIGHT else 1))
    return names, units, fitted.node.points * factors


def describe(
    spaces: Mapping[str, Fitted],
    loops: Mapping[GameClip, bool],
    names: Mapping[GameClip, str],
    files: Mapping[GameClip, str],
    fps: float,
    units_per_metre: float,
) -> dict[str, Any]:
    """Return the part about motion: clips, `spaces` by the names of their states, and for several their transitions."""
    described = [_space(name, fitted, names, loops, units_per_metre) for name, fitted in spaces.items()]
    taken = [axis["parameter"] for space in described for axis in space["axes"]] + ["Moving", "Strafing", "Turning"]
    return {
        "fps": tidy(fps),
        "clips": [
            _clip(clip, name, files[clip], loops[clip], fps, units_per_metre, taken) for clip, name in names.items()
        ],
        "spaces": described,
        "idle": {"name": IDLE, "clip": names[idle_of(spaces[MOVE])]}
        if MOVE in spaces and len(spaces) > 1
        else {"name": "", "clip": ""},
        "transitions": [
            {
                "source": one.source,
                "target": one.target,
                "conditions": [
                    {"parameter": name.title(), "value": value}
                    for name, value in one.conditions.items()
                    if name != "backing"
                ],
                "limits": limits,
                "waits": one.exit is not None,
                **{key: tidy(getattr(one, key) or 0.0) for key in ("exit", "entry", "fade")},
            }
            for one in (transitions(spaces) if len(spaces) > 1 else ())
            for limits in _limits(one, spaces, units_per_metre)
        ],
    }


def _limits(one: StateTransition, spaces: Mapping[str, Fitted], units_per_metre: float) -> list[list[dict[str, Any]]]:
    """Return the limits on the velocity under which a transition is taken. Any one of the lists will do.

    Unity compares a parameter only with a number. So "a few degrees past sideways" is a staircase, of boxes that each
    hold a part of the speed of the last.
    """
    if "backing" not in one.conditions:
        return [[]]

    def limit(axis: str, above: bool, value: float) -> dict[str, Any]:
        return {"parameter": f"Velocity{axis}", "above": above, "threshold": tidy(value)}

    backing, top = one.conditions["backing"], np.abs(engine_axes(spaces[STRAFE], units_per_metre)[2]).max()
    speeds = top / _STAIR ** np.arange(_STAIRS)
    past = [limit("Forward", not backing, speed * np.sin(_PAST_SIDEWAYS) * (-1 if backing else 1)) for speed in speeds]
    if one.source not in (STRAFE, STRAFE_BACK):
        return [past[-1:]]
    sides = [[limit("Right", True, -speed), limit("Right", False, speed)] for speed in speeds]
    return [[own, *within] for own, within in zip(past, [[], *sides[1:]], strict=True)]


def events_of(clips: Mapping[str, GameClip], fps: float) -> dict[str, Any]:
    """Return the events and curves of clips that go out with no table."""
    listed = [
        {"name": name, **timed(clip.found, max(clip.frames, 1), max(clip.frames, 1) / fps)}
        for name, clip in clips.items()
    ]
    return {"format": "blendspace-events", "version": 1, "fps": tidy(fps), "clips": listed}


def timed(found: EventsAndCurves, frames: int, seconds: float) -> dict[str, Any]:
    """Return the events and curves of a clip of `frames` that lasts `seconds`, as a table has them."""
    return {
        "events": [{"name": name, "time": tidy(frame / frames * seconds)} for frame, name in found.events],
        "curves": {name: _compact(values) for name, values in found.curves.items()},
    }


def _space(
    name: str, fitted: Fitted, names: Mapping[GameClip, str], loops: Mapping[GameClip, bool], units_per_metre: float
) -> dict[str, Any]:
    axes, units, points = engine_axes(fitted, units_per_metre)
    return {
        "name": name,
        "loop": loops[fitted.clips[0]],
        "rows_along": fitted.node.outer if isinstance(fitted.node, Rows) else -1,
        "axes": [
            {"name": axis, "parameter": _parameter(axis), "unit": unit, "min": tidy(own.min()), "max": tidy(own.max())}
            for axis, unit, own in zip(axes, units, points.T, strict=True)
        ],
        "points": [
            {"clip": names[clip], "position": [*map(tidy, point)]}
            for clip, point in zip(fitted.at_points, points, strict=True)
        ],
        "error": fitted.error,
    }


def _clip(
    clip: GameClip, name: str, file: str, loop: bool, fps: float, units_per_metre: float, taken: Sequence[str]
) -> dict[str, Any]:
    frames = max(clip.frames, 1)
    return {
        "name": name,
        "file": file,
        "frames": frames,
        "loop": loop,
        "events": timed(clip.found, frames, frames / fps)["events"],
        "curves": [
            {
                "name": f"custom.{curve}" if curve in taken else curve,
                "values": _compact(values * (units_per_metre if curve in ("speed", "distance") else 1)),
            }
            for curve, values in clip.found.curves.items()
        ],
    }


def _compact(values: np.ndarray) -> list[float]:
    """Return a curve's values for a file: one, if they are all the same."""
    rounded = values.round(4) + 0.0
    return rounded[: None if np.ptp(rounded) else 1].tolist()


def _parameter(axis: str) -> str:
    """Return "TurnRate" for "turn_rate_right". A manual axis keeps its name."""
    if axis.startswith(MANUAL):
        return axis.removeprefix(MANUAL)
    return re.sub(r"(?<=rate)_right|(?<=angle)_right", "", axis).title().replace("_", "")
