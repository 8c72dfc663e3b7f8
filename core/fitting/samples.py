"""The samples of an engine's blend node, and baking their clips."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ..analysis.steady_motion import MOTION, motion_at, queries_for
from ..space.blend import Blend, Solution
from ..space.space import BlendSpace
from .clips import GameClip
from .engine_playback import measured_columns
from .frame_rate import LOW_RATE
from .node_axes import NodePlane

APART = 0.004  # Of the ranges: the least between two samples.
_MOST_STRETCH = 1.25  # Of the stride, past the space's reach.
Bake = Callable[[Sequence[Blend]], Iterable[GameClip]]


@dataclass(frozen=True, eq=False)
class BlendSample:
    """Points are (dims,) on the node's plane."""

    place: np.ndarray  # where the node has it
    motion: np.ndarray  # what its clip does, or is to do once it is baked again
    frames: float  # the same for the clip's length
    clip: GameClip
    beside_idle: bool = False
    is_stale: bool = False  # its clip is not yet that of its `motion` and `frames`

    @property
    def is_fixed(self) -> bool:
        """An example goes out as it is, and an idle has no cadence to change."""
        return self.clip.example >= 0 or not self.clip.paced


def stacked(samples: Sequence[BlendSample], field: str) -> np.ndarray:
    return np.array([getattr(sample, field) for sample in samples])


class Baker:
    def __init__(self, space: BlendSpace, plane: NodePlane, bake: Bake) -> None:
        self._space, self._plane, self._bake, self._columns = space, plane, bake, measured_columns(space)
        # Engines stretch whole clips to one length, so all need as many strides.
        self.strides = int(space.sync.cycle_strides(np.ones(len(space.clips))))
        self.example = cache(self._example)
        self._examples = [space.alone(index) for index in range(len(space.clips))]
        self.example_positions = np.array([self._position(blend) for blend in self._examples])  # (examples, axes)

    def at(self, points: np.ndarray, frames: np.ndarray, asked: np.ndarray | None = None) -> list[BlendSample]:
        """As `baked`, but an example that is at a point is taken as it is. A bake that is near enough is put there."""
        plane, near = self._plane, APART / 2 * self._plane.spans
        off_plane = np.abs(self.example_positions - plane.neutral) / self._space.layout.spans
        there = (np.abs(plane.of(self.example_positions) - points[:, None]) < near / 4).all(axis=2)
        there &= (off_plane[:, ~plane.free] < APART).all(axis=1)
        new = ~there.any(axis=1)
        baked = iter(self.baked(points[new], frames[new], None if asked is None else asked[new]))
        samples = [self.example(int(own.argmax())) if own.any() else next(baked) for own in there]
        return [
            replace(one, place=point) if not one.is_fixed and (np.abs(one.motion - point) < near).all() else one
            for one, point in zip(samples, points, strict=True)
        ]

    def baked(self, points: np.ndarray, frames: np.ndarray, asked: np.ndarray | None = None) -> list[BlendSample]:
        """Return samples for (count, dims) points. Their `frames` count only where a warp can give them, and not 0.

        `asked` are the (count, axes) queries that come to those points, which on an edge may be far from them.
        """
        if not len(points):
            return []
        space, queries = self._space, self._plane.queries(points)
        solution = space.solve(queries if asked is None else asked)
        if space.warps:
            solution = _rewarped(space, solution, queries, self.whole(frames) / self.strides)
        blends = space.blends_of(queries, solution, in_step=True)
        return [self._sample(blend, clip, -1) for blend, clip in zip(blends, self._bake(blends), strict=True)]

    def whole(self, frames: Any) -> Any:
        """Return the nearest lengths that clips can have. At a high frame rate, those are whole at half of it too."""
        unit = self.strides * (2 if self._space.spec.fps > LOW_RATE else 1)
        return np.rint(frames / unit) * unit

    def again(self, samples: list[BlendSample], drift: float = 0.0) -> list[BlendSample]:
        """Bake the stale samples whose motion has left their clip's by `drift` of the way to their neighbours."""
        places, spans = stacked(samples, "place"), self._plane.spans
        near = np.sort(np.linalg.norm((places[:, None] - places) / spans, axis=2), axis=1)[:, :4].mean(axis=1)
        gone = stacked(samples, "motion") - self._plane.of(np.array([sample.clip.position for sample in samples]))
        rows = np.flatnonzero(stacked(samples, "is_stale") & (np.linalg.norm(gone / spans, axis=1) >= drift * near))
        fresh = list(samples)
        baked = self.baked(stacked(samples, "motion")[rows], stacked(samples, "frames")[rows])
        for row, new in zip(rows, baked, strict=True):
            fresh[row] = replace(new, place=samples[row].place, beside_idle=samples[row].beside_idle)
        return fresh

    def _example(self, index: int) -> BlendSample:
        (clip,) = self._bake([self._examples[index]])
        return self._sample(self._examples[index], clip, index)

    def _sample(self, blend: Blend, clip: GameClip, example: int) -> BlendSample:
        clip = replace(clip, position=self._position(blend), example=example)
        clip = clip.with_strides(self.strides) if clip.paced and self._space.spec.loop else clip
        if not clip.frames and len(gaits := np.flatnonzero(self._space.paced)):
            # An engine would shorten the cycles that a pose is mixed with, so it lasts as long as the nearest.
            apart = np.linalg.norm((self.example_positions[gaits] - clip.position) / self._space.layout.spans, axis=1)
            clip = clip.held(self.example(int(gaits[apart.argmin()])).clip.frames, self.strides)
        point = self._plane.of(clip.position[None])[0]
        return BlendSample(point, point, max(clip.frames, 1), clip)

    def _position(self, blend: Blend) -> np.ndarray:
        """Return the (axes,) point that a blend stands for: what it measures, where that means something."""
        position = blend.nearest.copy()
        position[self._columns] = blend.measured[self._columns]
        return position


def _rewarped(space: BlendSpace, solution: Solution, queries: np.ndarray, stride_frames: np.ndarray) -> Solution:
    """Return `solution` at other cadences, and warped on to `queries` that are past the space's reach.

    A node needs such corners to cover an edge that curves.
    """
    unknown = np.zeros((len(queries), len(MOTION)))
    reached, wanted = (motion_at(space.axes, own, unknown) for own in (solution.nearest, queries))
    steps = (solution.weights[:, space.paced] != 0).any(axis=1)
    seconds = np.where(steps & (stride_frames > 0), stride_frames / space.spec.fps, solution.seconds)
    quicker = np.divide(solution.seconds, seconds, out=np.ones(len(seconds)), where=steps)
    faster = np.divide(wanted[:, 0], reached[:, 0], out=np.ones(len(seconds)), where=reached[:, 0] > 0)
    faster = np.clip(faster, 1.0, _MOST_STRETCH)
    warps = solution.warps.copy()
    warps["play_rate"] *= quicker
    warps["stride"] *= faster / quicker
    warps["turn_rate"] = (wanted[:, 1] - (reached[:, 1] - warps["turn_rate"]) * quicker) * steps
    reached[:, 0] *= faster
    reached[:, 1] = wanted[:, 1]
    nearest = queries_for(space.axes, reached, solution.nearest)
    return solution._replace(nearest=nearest, seconds=seconds, warps=warps)
