"""What the blends at a table's grid points measure, and how long they last."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..analysis.axes import on_nearest_lap
from ..analysis.measures import WHOLE, measure
from ..analysis.steady_motion import MOTION, motion_at
from ..maths import ground
from ..maths.euler import wrap
from ..space import trim
from ..space.blend import Solution
from ..space.grid import Remembered
from ..space.mixing import MOST_STRETCH
from ..space.space import BlendSpace

_SURE = 0.7  # Of each trim's limit. The rest allows for what an estimate leaves out: sway, and the clips' timing.
_EVEN = 0.2  # Of a blend's travel: the most sway with which it goes nearly as its clips' whole strides say.


class Outcomes:
    """Most blends are trimmed to just what was solved for. Only the others have to be made and measured."""

    def __init__(self, space: BlendSpace) -> None:
        if space.spec.method.dynamic:  # A table has one set of weights for a request.
            space = BlendSpace(replace(space.spec, method=replace(space.spec.method, dynamic=False)), space)
        self._space, self._nearest_shares = space, Remembered(lambda queries: np.hstack(space.nearest_shares(queries)))
        size = space.skeleton.size
        # What each example does in a stride: its `MOTION`, had that lasted a second.
        found = [measure(clip.steps, strides, size) for clip, strides in zip(space.clips, space.strides, strict=True)]
        self._strides = np.array([[values[name] for name in MOTION] for values in found])
        flat = [ground.as_complex(clip.steps) for clip in space.clips]
        self._sway = np.array([np.abs(own - own.sum() / max(len(own), 1)).sum() for own in flat]) / space.strides
        steady = all(axis.name in MOTION and axis.window == WHOLE for axis in space.axes)
        self._can_estimate = steady and space.spec.loop and not space.warps and not space.spec.members

    def weights(self, queries: np.ndarray) -> np.ndarray:
        return self._solve(queries).weights

    def at(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (count, axes) measures, (count,) seconds and (count, examples) weights for (count, axes) queries."""
        space = self._space
        solution = self._solve(queries)
        seconds = space.cycle_frames(solution.weights, solution.seconds) / space.spec.fps
        measured = on_nearest_lap(space.axes, solution.nearest, queries)
        rows = np.flatnonzero(~self._are_trimmed(solution, seconds))
        # Requests beyond one point of the border all come to one blend.
        alike = np.hstack([measured, solution.shares])[rows].round(9) + 0.0
        _, firsts, which = np.unique(alike, axis=0, return_index=True, return_inverse=True)
        blends = space.blends_of(queries[rows[firsts]], solution.of(rows[firsts]))
        for row, index in zip(rows, which.ravel(), strict=True):
            measured[row], seconds[row] = blends[index].measured, blends[index].duration
        return measured, seconds, solution.weights

    def _solve(self, queries: np.ndarray) -> Solution:
        if self._space.warps:
            return self._space.solve(queries)
        return self._space.solution_of(*np.hsplit(self._nearest_shares(queries), [queries.shape[1]]))

    def _are_trimmed(self, solution: Solution, seconds: np.ndarray) -> np.ndarray:
        """Return (count,) whether each blend is so near its goal that the trim is sure to take it there."""
        space, weights = self._space, solution.weights
        if not self._can_estimate:
            return np.zeros(len(weights), bool)
        length, turn, direction, slope = self._strides.T
        rate = space.sync.cycle_strides(weights) / np.maximum(seconds, 1e-9)
        covered, way = np.maximum(weights @ length, 1e-9), weights @ (length * np.exp(1j * direction))
        speed = np.minimum(covered, MOST_STRETCH * np.abs(way)) * rate
        own = np.column_stack([speed, weights @ turn * rate, np.angle(way), weights @ (length * slope) / covered])
        goal = motion_at(space.axes, solution.nearest, own)
        lacking = goal - own
        lacking[:, 0], lacking[:, 2] = goal[:, 0] / np.maximum(own[:, 0], 1e-9) - 1, wrap(lacking[:, 2])
        goes_evenly = np.abs(weights) @ self._sway + trim.UNSEEN < _EVEN * np.abs(way)
        return goes_evenly & (np.abs(lacking) < _SURE * trim.LIMITS).all(axis=1)
