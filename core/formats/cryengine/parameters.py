"""Our axes as the engine's motion parameters. Both count left and uphill as positive, in metres and radians."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from ...analysis.axes import MANUAL, Axis
from ...base.errors import BlendSpaceError
from .document import BLEND_WEIGHTS, EXTRACTED, PARAMETERS

AXES = dict(zip(EXTRACTED, ("speed", "turn_rate", "travel_angle", "slope", "turn_angle", "distance"), strict=True))
NAMES = {axis: parameter for parameter, axis in AXES.items()}
_POLAR = {"velocity_forward": "MoveSpeed", "velocity_left": "TravelAngle"}
# The engine moves the character only by what is named, and naming both of a pair would move it twice.
_TRAVEL = (("MoveSpeed", "TravelDist"), ("TurnSpeed", "TurnAngle"), ("TravelAngle",), ("TravelSlope",))


def axis_of(parameter: str) -> str:
    return AXES.get(parameter, MANUAL + parameter)


def parameters_of(axes: Sequence[Axis]) -> dict[str, str]:
    """Return each axis's parameter. Two velocities become a speed and a direction, and the rest take BlendWeights."""
    names = [axis.name for axis in axes]
    if any(axis.is_trajectory for axis in axes):
        raise BlendSpaceError("CryEngine has no trajectory parameters. Export a table, or use axes such as speed.")
    known = {axis_of(parameter): parameter for parameter in PARAMETERS}
    if _POLAR.keys() <= set(names) and not {"speed", "travel_angle"} & set(names):
        known |= _POLAR
    spare = [weight for weight in BLEND_WEIGHTS if axis_of(weight) not in names]
    if sum(name not in known for name in names) > len(spare):
        raise BlendSpaceError(f"CryEngine has only {len(BLEND_WEIGHTS)} parameters for manual axes. Remove some.")
    return {name: known.get(name) or spare.pop(0) for name in names}


def all_travel(parameters: Collection[str]) -> list[str]:
    """Return what must be extracted besides `parameters` for the character to move as its clips do."""
    return [group[0] for group in _TRAVEL if not set(group) & set(parameters)]


class Conversion:
    """Points on a space's axes as the engine's parameters, and back."""

    def __init__(self, axes: Sequence[Axis], parameters: Sequence[str]) -> None:
        self.axes = [Axis(axis_of(parameter)) for parameter in parameters]
        pairs = [(axis.name, parameter) for axis, parameter in zip(axes, parameters, strict=True)]
        self._polar = [pairs.index(pair) for pair in _POLAR.items() if pair in pairs]
        if len(self._polar) == 1:
            raise BlendSpaceError("A member has one of the two velocity axes. Give it both, or use speed.")
        self.keeps_shapes = not self._polar

    def to_engine(self, points: np.ndarray) -> np.ndarray:
        converted = points.copy()
        if self._polar:
            forward, left = points[:, self._polar].T
            converted[:, self._polar] = np.column_stack([np.hypot(forward, left), np.arctan2(left, forward)])
        return converted

    def from_engine(self, points: np.ndarray) -> np.ndarray:
        converted = points.copy()
        if self._polar:
            speed, angle = points[:, self._polar].T
            converted[:, self._polar] = np.column_stack([speed * np.cos(angle), speed * np.sin(angle)])
        return converted

    def ranges(self, ranges: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return the parameters' (dims, 2) ranges, given those of the axes and the examples' positions on them."""
        converted = ranges.astype(float)
        if self._polar:
            converted[self._polar] = (0, np.hypot(*positions[:, self._polar].T).max()), (-np.pi, np.pi)
        for row, axis in enumerate(self.axes):
            if axis.wraps and np.abs(converted[row]).max() > np.pi + 0.02:  # Games ask only for -pi to pi.
                converted[row] = -np.pi, np.pi
        converted[:, 1] = np.maximum(converted[:, 1], converted[:, 0] + 0.01)
        return converted
