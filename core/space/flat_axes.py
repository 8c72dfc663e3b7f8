"""Examples laid out on flat axes, for the solvers and engines that know no circle.

A direction is cut open and unrolled, so an example near the cut appears at both ends. One that goes nowhere appears
beside every direction and slope. Users never enter a clip twice.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.axes import Axis
from ..solvers.triangulation import triangulate

Face = tuple[int, ...]
_TURN = 2 * np.pi
_SLACK = 0.02  # Radians. Files put the ends of a circle at 3.14, 3.147 or 3.15.


@dataclass(frozen=True, eq=False)
class FlatAxes:
    positions: np.ndarray  # (points, axes) in core units
    examples: np.ndarray  # (points,) the example that each one is
    faces: tuple[Face, ...]  # indices of points


def unroll(
    axes: Sequence[Axis], ranges: np.ndarray, positions: np.ndarray, directed: np.ndarray, faces: Sequence[Face] = ()
) -> FlatAxes:
    """Return the chart that covers the (axes, 2) `ranges`, of (examples, axes) `positions` and their `faces`.

    (examples,) `directed` is false for those that go nowhere. Each face keeps the order of its corners, unless it has
    such a corner and is therefore split into simplices. The first points are the examples themselves.
    """
    names = [axis.name for axis in axes]
    angle = names.index("travel_angle") if "travel_angle" in names else None
    paced = bool({"speed", "distance"} & set(names))
    # Faces are drawn with the slope on a straight axis, where an idle has one place.
    free = [i for i, name in enumerate(names) if paced and (i == angle or (name == "slope" and not faces))]
    points = _Points(positions, np.maximum(np.ptp(ranges, axis=1), 1e-6), angle, ranges)
    standing = ~directed & directed.any() & bool(free)
    if faces:
        made = [part for face in faces for part in _unrolled_face(points, face, standing)]
        return FlatAxes(np.array(points.positions), np.array(points.examples), tuple(made))

    moving = np.flatnonzero(~standing).tolist()
    if angle is not None and np.ptp(ranges[angle]) > _TURN - 2 * _SLACK:
        for example in np.flatnonzero(directed | ~directed.any()).tolist():
            for lap in (-_TURN, _TURN):
                moved = points.positions[example] + lap * np.eye(len(axes))[angle]
                if abs(moved[angle] - ranges[angle].mean()) < 1.75 * np.pi:
                    moving.append(points.index(example, moved, share=True))
    for example in np.flatnonzero(standing).tolist():
        for beside in moving:
            points.beside(example, beside, free)
    return FlatAxes(np.array(points.positions), np.array(points.examples), ())


class _Points:
    def __init__(self, positions: np.ndarray, spans: np.ndarray, angle: int | None, ranges: np.ndarray) -> None:
        self.spans, self.angle, self.ranges = spans, angle, ranges
        own = positions.copy()
        if angle is not None:
            off = own[:, angle] - ranges[angle].mean()
            own[:, angle] -= _TURN * np.round(off / _TURN) * (np.abs(off) > np.pi + _SLACK)
        self.positions, self.examples = list(own), list(range(len(own)))

    def index(self, example: int, position: np.ndarray, share: bool = False) -> int:
        """Return the point of `example` at `position`, adding it if need be. With `share`, any example's will do."""
        apart = np.abs((np.array(self.positions) - position) / self.spans).max(axis=1)
        found = np.flatnonzero((apart < 0.005) & (share | (np.array(self.examples) == example)))
        if not len(found):
            self.positions.append(position)
            self.examples.append(example)
        return int(found[0]) if len(found) else len(self.examples) - 1

    def beside(self, example: int, point: int, columns: list[int]) -> int:
        """Return the point of `example` that has another `point`'s values in `columns`."""
        position = self.positions[example].copy()
        position[columns] = self.positions[point][columns]
        return self.index(example, position)


def _unrolled_face(points: _Points, face: Face, standing: np.ndarray) -> list[Face]:
    angle, moving = points.angle, [corner for corner in face if not standing[corner]]
    if angle is None or not moving:
        return [face]
    corners = np.array([points.positions[corner] for corner in moving])
    laps = [0.0]
    if np.ptp(corners[:, angle]) > np.pi + _SLACK:  # It crosses the cut, so a piece of it lies at each end.
        corners[:, angle] -= _TURN * np.round((corners[:, angle] - corners[0, angle]) / _TURN)
        low, high = points.ranges[angle]
        first, last = corners[:, angle].min(), corners[:, angle].max()
        laps = [lap for lap in (0.0, -_TURN, _TURN) if min(last + lap, high) - max(first + lap, low) > _SLACK] or laps
    made: list[Face] = []
    for lap in laps:
        shifted = corners + lap * np.eye(corners.shape[1])[angle]
        own = [points.index(*pair) for pair in zip(moving, shifted, strict=True)]
        if len(moving) == len(face):
            made.append(tuple(own))
            continue
        own += sorted({points.beside(corner, other, [angle]) for corner in face if standing[corner] for other in own})
        flat = np.array([points.positions[point] for point in own]) / points.spans
        made += [tuple(own[corner] for corner in simplex) for simplex in triangulate(flat).tolist()]
    return made
