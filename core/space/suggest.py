"""Good first choices for a new space, from the rows that `describe_clips` gives."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .axes import MANUAL

Row = Mapping[str, Any]
IDLE = re.compile(r"idle|stand", re.IGNORECASE)
GAIT = re.compile(r"walk|run|jog|sprint|strafe|turn|trot|gallop", re.IGNORECASE)
SCRATCH = re.compile(r"noexp|(?<![a-z])(wip|old|test|temp|backup)(?![a-z])", re.IGNORECASE)
PLAIN_IDLE = re.compile(r"idle|stand(ing)?|loop|cycle|[\W\d_]", re.IGNORECASE)
_ONE_SHOT_AXES = {"distance", "turn_angle"}


def suggest_examples(rows: Sequence[Row]) -> list[str]:
    """Return the names of the clips that look like level locomotion cycles, each place once, with one idle."""
    rows = [row for row in rows if not SCRATCH.search(row["name"])] or rows
    moving = [row for row in rows if row["speed"] or row["turn_rate"]]
    gaits = [row for row in moving if GAIT.search(row["name"])] or moving
    cycles = [row for row in gaits if row["loops"]]
    if 4 * len(cycles) < len(gaits):  # A take's mean motion says little of its strides, so let Find Cycles choose.
        return [row["name"] for row in gaits]
    ahead = [row for row in cycles if abs(row["travel_angle"]) < 20 and abs(row["slope"]) < 5]
    # Strafes make a space of their own, unless there are no turns to make one of.
    chosen = ahead if any(abs(row["turn_rate"]) > 10 for row in ahead) else cycles
    places: dict[tuple[float, ...], str] = {}
    for row in sorted(chosen, key=lambda row: (len(row["name"]), row["name"])):
        place = (
            round(row["speed"], 1),
            round(row["turn_rate"] / 5),
            round(row["travel_angle"] / 10),
            round(row["slope"]),
        )
        places.setdefault(place, row["name"])
    idles = [row for row in rows if row not in moving and row["duration"] and IDLE.search(row["name"])]
    idles.sort(key=lambda row: (len(PLAIN_IDLE.sub("", row["name"])), -row["duration"]))
    names = {*places.values(), *(row["name"] for row in idles[:1])}
    return [row["name"] for row in rows if row["name"] in names]


def are_raw_takes(rows: Sequence[Row]) -> bool:
    """Return whether most clips go on for a while without looping, which neither cycles nor dodges do."""
    return 2 * sum(not row["loops"] and row["duration"] > 1 and row["speed"] > 0 for row in rows) > len(rows)


def suggest_axes(rows: Sequence[Row]) -> list[str]:
    """Return the axes on which the clips differ, or one manual axis if there is none."""

    def spread(name: str, among: Sequence[Row] = rows) -> float:
        return float(np.ptp([row[name] for row in among])) if among else 0.0

    going = [row for row in rows if row["speed"] > 0.1 * max(row["speed"] for row in rows)]
    directions = np.exp(1j * np.radians([row["travel_angle"] for row in going]))
    differs = {
        "speed": spread("speed") > max(0.05, 0.1 * max((row["speed"] for row in rows), default=0.0)),
        "turn_rate": spread("turn_rate") > 15,
        "travel_angle": bool(going) and np.abs(np.angle(directions[:, None] / directions)).max() > np.radians(40),
        "slope": spread("slope", going) > 8,
    }
    return [name for name, wanted in differs.items() if wanted] or [MANUAL + "Blend"]


def suggest_loop(rows: Sequence[Row], axes: Sequence[str]) -> bool:
    return _ONE_SHOT_AXES.isdisjoint(axes) and 2 * sum(row["loops"] for row in rows) >= len(rows)
