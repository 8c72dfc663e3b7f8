"""The kinds of axis, their units, and requests as people write them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import BlendSpaceError, unknown_name
from ..maths.euler import wrap
from . import trajectory
from .measures import WHOLE

MANUAL, TRAJECTORY = "manual:", "trajectory"
MAX_CELLS = 255
_DEGREE = math.radians(1)


@dataclass(frozen=True)
class AxisKind:
    """`unit` is that of files and the command line; `in_core` is one of it in metres, seconds and radians."""

    label: str
    description: str
    unit: str
    in_core: float = 1.0
    tolerance: float = 0.01  # in `unit`: a smaller miss is not worth a warning
    is_rate: bool = False


KINDS = {
    "speed": AxisKind("Speed", "How fast the character travels along its path", "m/s", is_rate=True),
    "turn_rate": AxisKind("Turn Rate", "How fast it turns; left is positive", "deg/s", _DEGREE, 0.5, is_rate=True),
    "travel_angle": AxisKind("Travel Angle", "Where it goes: 0 is forward, 90 left, 180 back", "deg", _DEGREE, 0.5),
    "slope": AxisKind("Slope", "How steeply it climbs; uphill is positive", "deg", _DEGREE, 0.5),
    "turn_angle": AxisKind("Turn Angle", "How far it turns in all; left is positive", "deg", _DEGREE, 0.5),
    "distance": AxisKind("Distance", "How far it ends from where it starts", "m"),
    "velocity_forward": AxisKind("Forward Velocity", "Its speed ahead; backwards is negative", "m/s", is_rate=True),
    "velocity_left": AxisKind("Left Velocity", "Its speed to the left; right is negative", "m/s", is_rate=True),
}
TRAJECTORY_KIND = AxisKind("Trajectory", "Where it is and which way it faces at three moments of the next second", "")
TRAJECTORY_KINDS = {  # A trajectory is these twelve axes together.
    name: AxisKind(
        f"{part.replace('_', ' ').title()} {number}",
        f"{TRAJECTORY_KIND.description}: one of its twelve values",
        "" if "facing" in part else "m",
        tolerance=0.02,
        is_rate=part != "facing_forward",
    )
    for name in trajectory.NAMES
    for number, _, part in [name.partition(":")[2].partition("_")]
}
DIRECTIONS = frozenset({"travel_angle", "velocity_forward", "velocity_left", *trajectory.NAMES})
TURNS = frozenset({"turn_rate", "turn_angle", *trajectory.NAMES})
# Mirroring changes their sign.
SIDED = ("turn_rate", "turn_angle", "travel_angle", "velocity_left", *trajectory.NAMES[1::2])
MANUAL_KIND = AxisKind("Manual", "A value of your own, such as aim or tiredness, that you give each example", "")


@dataclass(frozen=True)
class Axis:
    name: str  # a key of `KINDS`, or "manual:NAME"
    limits: tuple[float, float] | None = None  # in core units; None fits the examples
    window: tuple[float, float] = WHOLE  # the part of each clip that is measured, from 0 to 1
    locked: bool = False  # a new request waits for the end of the cycle
    cells: int = 9  # points of the virtual example grid
    scale: float = 1.0  # in a combined space: members are asked for this many times the request
    chooses: bool = False  # in a combined space: only the member whose range holds the request plays

    def __post_init__(self) -> None:
        if self.name not in KINDS and not self.is_trajectory and not (self.is_manual and self.label):
            raise unknown_name("axis", self.name, [*KINDS, TRAJECTORY, MANUAL + "NAME"])
        if not 1e-6 < abs(self.scale) < 1e6:
            raise BlendSpaceError(f"The scale of {self.label} is {self.scale:g}. Set it to a number such as 1 or 2.")
        if not 0 <= self.window[0] < self.window[1] <= 1:
            raise BlendSpaceError(f"The window of {self.label} must start before it ends, between 0 and 1.")
        if self.limits and not -math.inf < self.limits[0] <= self.limits[1] < math.inf:
            raise BlendSpaceError(f"The range of {self.label} must run from a lower number to a higher one.")

    @property
    def is_manual(self) -> bool:
        return self.name.startswith(MANUAL)

    @property
    def is_trajectory(self) -> bool:
        return self.name in TRAJECTORY_KINDS

    @property
    def wraps(self) -> bool:
        return self.name == "travel_angle"

    @property
    def kind(self) -> AxisKind:
        return KINDS.get(self.name) or TRAJECTORY_KINDS.get(self.name, MANUAL_KIND)

    @property
    def label(self) -> str:
        return self.name.removeprefix(MANUAL) if self.is_manual else self.kind.label

    def describe(self, value: float) -> str:
        """Return a value in core units as words: "speed 1.4 m/s"."""
        name = self.label if self.is_manual else self.label.lower()
        if self.wraps and abs(value) > np.pi + 1e-4:  # Either end stays as it was asked for.
            value = float(wrap(np.array(value)))
        return f"{name} {short(value / self.kind.in_core)} {self.kind.unit}".rstrip()

    def differs(self, value: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self.miss(value, wanted) > 1

    def miss(self, value: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Return how far `value` is from `wanted`, both in core units. Above 1, it is enough to tell the user."""
        gap = np.abs(wrap(value - wanted) if self.wraps else value - wanted)
        relative = 0.01 * np.abs(wanted) if self.kind.in_core == 1 else 0.0
        return gap / np.maximum(self.kind.tolerance * self.kind.in_core, relative)


def short(value: float, places: int = 2) -> str:
    """Return `value` without needless digits, and never as "-0"."""
    return f"{round(value, places) + 0.0:g}"


def axis_name(text: str) -> str:
    """Return the name of the axis that `text` means, forgiving letter case, spaces and hyphens."""
    text = text.strip()
    if text.casefold().startswith(MANUAL):
        return Axis(MANUAL + text[len(MANUAL) :].strip()).name
    if _folded(text) == TRAJECTORY:
        return TRAJECTORY
    return Axis(_folded(text) if _folded(text) in KINDS else text).name


def parts_of(name: str) -> tuple[str, ...]:
    """Return the names of the axes that `name` stands for: twelve for a trajectory, else itself."""
    return trajectory.NAMES if name == TRAJECTORY else (name,)


def spelt_out(axes: Sequence[Axis], values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return `values` with a trajectory as its twelve axes. It may be twelve numbers, or those of a steady arc."""
    if not any(axis.is_trajectory for axis in axes):
        return values
    arc = {name: value for name, value in values.items() if _folded(name) in trajectory.ARC}
    whole = {name: value for name, value in values.items() if _folded(name) == TRAJECTORY}
    others = {name: value for name, value in values.items() if name not in arc and name not in whole}
    if len(whole) + bool(arc) > 1:
        raise BlendSpaceError("The trajectory is given twice. Give its twelve values, or a speed and turn, not both.")
    if arc:
        in_core = {_folded(name): finite(value, name) * KINDS[_folded(name)].in_core for name, value in arc.items()}
        return dict(zip(trajectory.NAMES, trajectory.of_arc(**in_core).tolist(), strict=True)) | others
    for value in whole.values():
        numbers = np.array(value, object).ravel()
        if len(numbers) != len(trajectory.NAMES):
            raise BlendSpaceError(
                f"A trajectory has 12 values, not {len(numbers)}: forward, left, facing forward and facing left, "
                "at 1/3, 2/3 and 1 second. Or give speed, turn_rate and travel_angle."
            )
        return dict(zip(trajectory.NAMES, numbers, strict=True)) | others
    return values


def find_axis(axes: Sequence[Axis], text: str) -> int:
    """Return the index of the axis that `text` means. A manual axis also answers to its bare name."""
    index = axis_index(axes, text)
    if index is None:
        raise unknown_name("axis in this space", text, [axis.name for axis in axes])
    return index


def axis_index(axes: Sequence[Axis], text: str) -> int | None:
    spellings = ([axis.name for axis in axes], [_folded(axis.name) for axis in axes], [_folded(a.label) for a in axes])
    for names, wanted in zip(spellings, (text, _folded(text), _folded(text)), strict=True):
        if wanted in names:
            return names.index(wanted)
    return None


def to_query(axes: Sequence[Axis], values: Mapping[str, float]) -> np.ndarray:
    """Return the (axes,) query, in core units, for `values` by axis name in file units. An axis left out is 0."""
    query = np.array([float(axis.name in trajectory.NAMES[2::4]) for axis in axes])  # No turn is facing forward.
    given = set()
    for name, value in spelt_out(axes, values).items():
        index = find_axis(axes, name)
        if index in given:
            raise BlendSpaceError(f"{axes[index].name} is given twice. Give each axis one value.")
        given.add(index)
        query[index] = finite(value, name) * axes[index].kind.in_core
    return query


def to_values(axes: Sequence[Axis], query: np.ndarray) -> dict[str, float]:
    """Return an (axes,) point in core units as values by axis name, in file units."""
    return {axis.name: tidy(value / axis.kind.in_core) for axis, value in zip(axes, query, strict=True)}


def on_nearest_lap(axes: Sequence[Axis], points: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Return (count, axes) `points` with their directions moved by whole turns, to be closest to `near`."""
    return points + 2 * np.pi * np.round((near - points) / (2 * np.pi)) * [axis.wraps for axis in axes]


def as_steady_arc(point: Mapping[str, float]) -> Mapping[str, float]:
    """Return values by axis name with a trajectory's twelve replaced by the three of the nearest steady arc."""
    if trajectory.NAMES[0] not in point:
        return point
    arc = trajectory.to_arc(np.array([point[name] for name in trajectory.NAMES]))
    steady = {name: value / KINDS[name].in_core for name, value in zip(trajectory.ARC, arc, strict=True)}
    return steady | {name: value for name, value in point.items() if name not in trajectory.NAMES}


def tidy(value: float) -> float:
    """Return `value` without rounding noise, for output."""
    return round(float(value), 6) + 0.0


def finite(value: object, name: str) -> float:
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        number = math.nan
    if not abs(number) < 1e30:
        raise BlendSpaceError(f'{name} must be a finite number, not "{value}".')
    return number


def _folded(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").replace(": ", ":").split())
