"""Requests from all over a space, at which an engine's blend is compared with Blender's."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..analysis.steady_motion import MOTION, motion_at, queries_for
from ..maths.euler import wrap
from ..space.orientation_warp import HALF_ARC, HALVES
from ..space.space import BlendSpace
from .node_axes import NodePlane

_INSIDE, _ALONG = 1200, 49  # Requests over a plane, and along each of its edges and zeros.
_EVENLY = 1 / 1.324718 ** np.array([1, 2])  # Steps by powers of the plastic number fill a square evenly, in no grid.
_CROWDING = 1.5  # Cadence changes fastest at low speeds, so there the probes are closer together.
_BEYOND, _IN_THE_PLANE = 0.01, 0.04  # Of the ranges.
_ON_THE_EDGE = 0.15


def requests(space: BlendSpace, plane: NodePlane, offset: float = 0.0) -> np.ndarray:
    """Return (count, axes) queries that cover the ranges. Another `offset` gives other ones."""
    low, high = space.ranges[plane.free].T
    parts = np.linspace(0, 1, _ALONG * (4 if len(low) == 1 else 1))[:, None]
    if len(low) == 2:
        lines = [(column, part) for column in (0, 1) for part in (0, 1, -low[column] / (high - low + 1e-30)[column])]
        edges = [np.insert(parts, column, np.clip(part, 0, 1), axis=1) for column, part in lines]
        parts = np.vstack([*edges, (offset + np.outer(np.arange(_INSIDE), _EVENLY)) % 1])
    crowding = np.where([axis.name == "speed" for axis in space.axes], _CROWDING, 1.0)[plane.free]
    queries = np.tile(plane.neutral, (len(parts), 1))
    queries[:, plane.free] = low + (high - low) * parts**crowding
    if half := space.spec.warp.half:
        motion = motion_at(space.axes, queries, np.zeros((len(queries), len(MOTION))))
        motion[:, 2] = HALVES[half] + HALF_ARC * (2 * (motion[:, 2] - motion[:, 2].min()) / np.ptp(motion[:, 2]) - 1)
        queries = queries_for(space.axes, motion, queries)
    return queries


def examples_in(space: BlendSpace, plane: NodePlane) -> np.ndarray:
    """Return the indices of those that lie in the plane, and in the space's half of the directions."""
    off = np.abs(space.positions - plane.neutral) / space.layout.spans
    inside = (off[:, ~plane.free] < _IN_THE_PLANE).all(axis=1)
    if half := space.spec.warp.half:
        directions = motion_at(space.axes, space.positions, np.zeros((len(inside), len(MOTION))))[:, 2]
        inside &= ~space.paced | (np.abs(wrap(directions - HALVES[half])) < HALF_ARC)
    return np.flatnonzero(inside)


class Probes:
    """What Blender makes of some queries. Those that come to one point count once."""

    def __init__(self, space: BlendSpace, plane: NodePlane, queries: np.ndarray) -> None:
        asked, solution, self._plane = queries, space.solve(queries), plane
        for _ in range(0 if space.warps else 2):  # A trim goes further for a far request than for one of that point.
            solution = space.solve(asked := solution.nearest)
        steps = (solution.weights[:, space.paced] != 0).any(axis=1)
        # No trim can make an idle or a pose travel.
        reached = (
            solution.nearest if space.warps else np.where(steps[:, None], solution.nearest, space.reached(queries))
        )
        rows = np.sort(np.unique((plane.of(reached) / plane.spans).round(4) + 0.0, axis=0, return_index=True)[1])
        self.asked, self.reached = asked[rows], reached[rows]  # (count, axes) in core units
        frames = space.cycle_frames(solution.weights, solution.seconds) / space.sync.cycle_strides(solution.weights)
        self.stride_frames = (frames * steps)[rows]  # 0 for an idle or a pose
        self.warped = (solution.warps["extent"] > 0)[rows]
        # Requests past the space's reach crowd on to its edge, and so each stands for less of the space.
        beyond = np.abs(plane.of(reached) - plane.of(queries)) / plane.spans > _BEYOND
        self.importance = np.where(beyond.any(axis=1), _ON_THE_EDGE, 1.0)[rows]

    @cached_property
    def points(self) -> np.ndarray:
        """(count, dims) on the plane, once that has been flattened."""
        return self._plane.of(self.reached).round(9) + 0.0
