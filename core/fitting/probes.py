"""Requests from all over a space, at which an engine's blend is compared with Blender's."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from ..space.grid import grid_points
from ..space.space import Blend, BlendSpace
from .clips import GameClip
from .plane import NodePlane
from .playing import Miss, Playing

_COUNTS = {1: 49, 2: 21}  # on each axis, by the number of axes
_DIRECTIONS = 33
_CROWDING = 1.4  # Cadence changes fastest at low speeds, so there the probes are closer together.
_ON_THE_EDGE = 0.15


def requests(space: BlendSpace, plane: NodePlane) -> np.ndarray:
    """Return (count, axes) queries that cover the ranges."""
    count, values = _COUNTS[plane.free.sum()], []
    for axis, (low, high) in zip(space.axes, np.where(plane.free, space.ranges.T, plane.neutral).T, strict=True):
        parts = np.linspace(0, 1, _DIRECTIONS if axis.wraps and plane.free.sum() == 2 else count)
        values.append(np.unique(low + (high - low) * parts ** (_CROWDING if axis.name == "speed" else 1)))
    return grid_points(values)


def position_of(blend: Blend, playing: Playing) -> np.ndarray:
    """Return the (axes,) point that a blend stands for: what it measures, on the axes where that means something."""
    position = blend.nearest.copy()
    position[playing.columns] = blend.measured[playing.columns]
    return position


def stride_of(space: BlendSpace, blend: Blend) -> float:
    """Return the seconds of a stride, or 0 for an idle or a pose."""
    return blend.duration / space.sync.cycle_strides(blend.weights) * space.paced[blend.weights != 0].any()


class Probes:
    """Remembers each one's miss, since a new clip changes few of them."""

    def __init__(self, space: BlendSpace, blends: Sequence[Blend], plane: NodePlane, playing: Playing) -> None:
        goals = np.array([position_of(blend, playing) for blend in blends])
        firsts = np.sort(np.unique((plane.of(goals) / plane.spans).round(3) + 0.0, axis=0, return_index=True)[1])
        self.blends, self.goals, self._playing = [blends[row] for row in firsts], goals[firsts], playing
        self.points = plane.of(self.goals)
        self.strides = np.array([stride_of(space, blend) for blend in self.blends])
        # Requests past the space's reach crowd on to its edge, and so each stands for less of the space.
        beyond = np.array([np.abs(blend.nearest - blend.requested) / space.layout.spans for blend in self.blends])
        self.importance = np.where(beyond.max(axis=1) > 0.01, _ON_THE_EDGE, 1.0)
        self.mixes: list[tuple[GameClip, ...]] = [()] * len(firsts)
        self._weights = np.zeros((len(firsts), 4))
        amounts, over_limit = np.zeros((2, len(firsts), len(playing.figures)))
        self._miss = Miss(amounts, over_limit, self.goals)

    def miss(self, clips: Sequence[GameClip], weights: np.ndarray) -> Miss:
        """Return how far `clips` are from Blender when they have these (probes, clips) `weights`."""
        padded = np.pad(np.where(weights > 1e-6, weights, 0.0), ((0, 0), (0, 3)))
        corners = np.argsort(padded == 0, axis=1, kind="stable")[:, :4]
        own = np.take_along_axis(padded, corners, axis=1)
        mixes = [tuple(clips[index] for index in row) for row in np.where(own > 0, corners, corners[:, :1]).tolist()]
        changed = np.flatnonzero(
            (np.abs(own - self._weights).max(axis=1) > 1e-6) | [a != b for a, b in zip(mixes, self.mixes, strict=True)]
        )
        self.mixes, self._weights = mixes, own
        if len(changed):
            new = self._playing.miss(
                [mixes[row] for row in changed], own[changed], self.goals[changed], self.strides[changed]
            )
            self._miss = deepcopy(self._miss)
            for name, values in vars(new).items():
                getattr(self._miss, name)[changed] = values
        return self._miss
