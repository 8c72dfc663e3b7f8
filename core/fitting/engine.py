"""A model of an engine's blend node: what it plays for some samples.

Joints mix along straight lines and feet do not, so what is lost between two clips is a parabola in their weights. That
is measured once for each pair, half way. It is then cheap to try other places and lengths for the samples.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..space.space import BlendSpace
from .clips import GameClip
from .engine_playback import Pair, Playing, Toes, measured_columns
from .node_axes import NodePlane
from .nodes import EngineNode, Mix, Rows, Triangles
from .samples import BlendSample, stacked


@dataclass(frozen=True)
class Blending:
    """How an engine blends."""

    in_rows: bool = False  # 1D trees of 1D trees, and not triangles
    scales_axes: bool = True  # see `Triangles`
    from_rest: bool = False  # see `Playing`
    by_table: bool = False  # a reader's: it has the space's own weights, corrects them for lengths, and lacks the warp


class Delivered(NamedTuple):
    """What each of some mixes does."""

    motion: np.ndarray  # (count, dims) on the plane
    frames: np.ndarray  # (count,) of a cycle
    own_slide: np.ndarray  # (count,) m/s: the mean of its clips'
    more_slide: np.ndarray  # (pairs, count) what each of `pairs_of` adds to that


def pairs_of(mix: Mix) -> tuple[Mix, Mix]:
    """Return the first and the second of every two corners, as (pairs, count) arrays."""
    first, second = np.transpose([*combinations(range(len(mix.corners)), 2)])
    return Mix(mix.corners[first], mix.weights[first]), Mix(mix.corners[second], mix.weights[second])


class Engine:
    def __init__(self, space: BlendSpace, plane: NodePlane, blending: Blending, toes: Toes, strides: int) -> None:
        self.space, self.plane, self.blending, self.strides = space, plane, blending, strides
        self.columns = measured_columns(space)
        self.in_rows = blending.in_rows and bool(self.columns) and len(plane.axes) == 2
        sideways = [name in ("right", "velocity_left") for name in plane.axes]
        # The axis of the outer tree. Rows run straight ahead, or else each has one speed, and so about one cadence.
        self.outer = int(np.argmax(sideways if any(sideways) else [name == "speed" for name in plane.axes]))
        self._playing = Playing(space, toes, strides, blending.from_rest)
        self._alone, self._midway = cache(self._measure_alone), dict[Pair, np.ndarray]()

    def node(self, samples: Sequence[BlendSample]) -> EngineNode:
        places = stacked(samples, "place")
        if not self.in_rows:
            return Triangles(places, self.plane.spans, self.blending.scales_axes)
        # A row beside an idle's has only the clip that takes the idle's place, and borrows the others.
        levels, beside, clips = places[:, self.outer], stacked(samples, "beside_idle"), np.arange(len(samples))
        paced = np.array([sample.clip.paced for sample in samples])
        # Those beside the idle go the wrong way there, but only a warp can give the row's own a length that suits.
        lent = paced & ~(beside & self.space.warps)
        for level in sorted(set(levels[beside]) - set(levels[~beside])):
            lender = levels[~paced][np.abs(levels[~paced] - level).argmin()]
            borrowed = np.flatnonzero(lent & (levels == lender))
            copies = np.where(np.arange(2) == self.outer, level, places[borrowed])
            places, clips = np.vstack([places, copies]), np.append(clips, borrowed)
        return Rows(places, self.outer, clips)

    def rows_of(self, samples: Sequence[BlendSample]) -> np.ndarray:
        """Return the (samples,) numbers of their rows. Among triangles, each is on its own."""
        levels = stacked(samples, "place")[:, self.outer]
        return np.unique(levels, return_inverse=True)[1] if self.in_rows else np.arange(len(samples))

    def play(self, samples: Sequence[BlendSample], mix: Mix) -> Delivered:
        motions, frames = stacked(samples, "motion"), stacked(samples, "frames")
        baked, travels, slides = self._of_clips([sample.clip for sample in samples])
        if self.blending.by_table:  # An idle has no say in a reader's pace.
            paced = np.array([sample.clip.paced for sample in samples], float)
            pulls, cycle = self._pulls(0 * frames + 1, travels), mix.mean(paced) / (mix.mean(paced / frames) + 1e-30)
        else:
            pulls, cycle = self._pulls(frames, travels), mix.mean(frames)
        lost = self._lost(samples, mix, motions, baked)
        motion = mix.mean(pulls * motions) / mix.mean(pulls) + lost[..., :-1].sum(axis=0)
        return Delivered(motion, cycle, mix.mean(slides), lost[..., -1])

    def _pulls(self, frames: np.ndarray, travels: np.ndarray) -> np.ndarray:
        """Return how much (count, dims) clips count on each axis: long ones for a rate, far ones for a direction."""
        is_direction = [name in ("travel_angle", "slope") for name in self.plane.axes]
        return np.where(self.plane.is_rate, frames[:, None], np.where(is_direction, travels[:, None] + 1e-9, 1.0))

    def _lost(self, samples: Sequence[BlendSample], mix: Mix, motions: np.ndarray, baked: np.ndarray) -> np.ndarray:
        """Return (pairs, count, dims + 1): what each pair of corners adds to the motion, and to the slide."""
        first, second = pairs_of(mix)
        cells = np.minimum(first.corners, second.corners) * len(samples) + np.maximum(first.corners, second.corners)
        used = np.flatnonzero(np.bincount(cells.ravel()))
        starts, ends = np.divmod(used, len(samples))
        pairs = [(samples[a].clip, samples[b].clip) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        if new := [pair for pair in pairs if pair not in self._midway]:
            self._midway.update(zip(new, self._measure_midway(new), strict=True))
        # A sample that has moved still has its old clip. What is lost goes with the square of the distance.
        now, then = (np.square((own[starts] - own[ends]) / self.plane.spans).sum(axis=1) for own in (motions, baked))
        table = np.zeros((len(samples) ** 2, motions.shape[1] + 1))
        table[used] = np.array([self._midway[pair] for pair in pairs]) * ((now + 1e-9) / (then + 1e-9))[:, None]
        return (4 * first.weights * second.weights)[..., None] * table.take(cells, axis=0)

    def _of_clips(self, clips: Sequence[GameClip]) -> list[np.ndarray]:
        return [np.array(own) for own in zip(*map(self._alone, clips), strict=True)]

    def _measure_alone(self, clip: GameClip) -> tuple[np.ndarray, float, float]:
        """Return its point on the plane, the metres that it travels, and its slide."""
        travel = float(np.linalg.norm(clip.walked[:, :3].sum(axis=0)))
        return self.plane.of(clip.position[None])[0], travel, self._playing.slides([(clip, clip)])[0]

    def _measure_midway(self, pairs: Sequence[Pair]) -> np.ndarray:
        clips = [clip for pair in pairs for clip in pair]
        even = Mix(np.arange(len(clips)).reshape(-1, 2).T, np.full((2, len(pairs)), 0.5))
        motions, travels, slides = self._of_clips(clips)
        pulls = self._pulls(np.array([max(clip.frames, 1) for clip in clips]), travels)
        expected = even.mean(pulls * motions) / even.mean(pulls)
        found = self.plane.of(self._playing.measured(pairs, self.plane.queries(expected)))
        return np.column_stack([found - expected, np.maximum(self._playing.slides(pairs) - even.mean(slides), 0.0)])
