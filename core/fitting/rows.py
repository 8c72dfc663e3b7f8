"""The samples of Unity's tree of trees. A row is those with one value, its level, on the outer tree's axis."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .clips import extrapolated
from .growing import AIM, MOST_CLIPS, Growing
from .judge import Errors, FitJudge
from .nodes import along
from .probes import Probes
from .samples import BlendSample, stacked

_MOST_FIRST_ROWS, _MOST_EXAMPLES_ON_A_ROW = 9, 5
_ROW_TO_BLAME = 0.7  # Of a probe's error. With this much on a row beside it, that row gets the clip.
_MIDDLE = 0.35  # Of a new row's length: how far from its middle it copies its neighbour's thresholds.


class GrowingRows(Growing):
    def first(self) -> list[BlendSample]:
        """Return a row at each straight example, and at both ends."""
        outer, near = self._engine.outer, self._near
        places = np.array([self._places[index] for index in self._seeds()]).reshape(-1, 2)
        straight = sorted(places[np.abs(places[:, 1 - outer]) < 5 * near[1 - outer], outer], key=abs)
        ends = self._judge.probes.points[:, outer].min(), self._judge.probes.points[:, outer].max()
        levels: list[float] = []
        for level, least in [*((level, 15) for level in straight[: _MOST_FIRST_ROWS - 2]), *((end, 1) for end in ends)]:
            if all(abs(level - other) > least * near[outer] for other in levels):
                levels.append(level)
        rows = [self._new_row([], level, [0.0], MOST_CLIPS) for level in levels]
        return self._with_idles_ringed([sample for row in rows for sample in row])

    def mended(self, samples: list[BlendSample], errors: Errors, probe: int, room: int) -> list[BlendSample]:
        """Lengthen a row beside the probe, or add a clip to it if it is much of the cause, or else add a row."""
        outer, inner, point = self._engine.outer, 1 - self._engine.outer, self._judge.probes.points[probe]
        rows, weights = self._rows(samples), along(np.array([*self._rows(samples)]), point[outer])
        beside = {[*rows][row]: weight for row, weight in zip(*weights, strict=True) if weight > 0.02}
        for level, weight in beside.items():
            lacking = point[inner] - np.clip(point[inner], rows[level][0].place[inner], rows[level][-1].place[inner])
            if abs(lacking) * weight > self._near[inner] / 2:
                return self._with_idles_ringed(self._lengthened(samples, level, int(np.sign(lacking))))
        error, place = self._worst_of(samples, [self._place(level, point[inner]) for level in beside])
        if error < _ROW_TO_BLAME * errors.worst[probe] and np.abs([*rows] - point[outer]).min() > 4 * self._near[outer]:
            like = [sample.place[inner] for sample in min((rows[level] for level in beside), key=len)]
            if row := self._new_row(samples, point[outer], like, room):
                return self._with_idles_ringed(samples + row)
        return self._with_idles_ringed(samples + self._baked(samples, [place])) if error > AIM / 2 else samples

    def _new_row(self, samples: list[BlendSample], level: float, like: list[float], room: int) -> list[BlendSample]:
        """Return one with its examples, a clip at each end of what the space reaches there, and the thresholds that
        it is `like` between them. If there is no `room` for that, return none."""
        outer, inner, near, points = self._engine.outer, 1 - self._engine.outer, self._near, self._judge.probes.points
        on_it = {at[inner]: index for index, at in self._places.items() if abs(at[outer] - level) < near[outer] / 2}
        row = [
            replace(self._baker.example(index), place=self._place(level, at))
            for at, index in [*on_it.items()][:_MOST_EXAMPLES_ON_A_ROW]
        ]
        gaps = np.abs(points[:, outer] - level)
        reached = points[gaps <= gaps.min() + 5 * near[outer] * self._engine.space.warps + near[outer], inner]
        low, high, taken = reached.min(), reached.max(), [sample.place[inner] for sample in row]
        for at in (low, high, *(at for at in like if abs(at - (low + high) / 2) < _MIDDLE * (high - low))):
            taken += [at] * all(abs(at - other) > 4 * near[inner] for other in taken)
        places = [self._place(level, at) for at in taken[len(row) :]]
        return row + self._baked(samples, places) if len(taken) <= room else []

    def _lengthened(self, samples: list[BlendSample], level: float, side: int) -> list[BlendSample]:
        """A tree stops at its last threshold, which pulls the mix of two rows off the request. So a row that is too
        short is carried on: by a warp, or else as its longer neighbour goes on."""
        outer, inner, points = self._engine.outer, 1 - self._engine.outer, self._judge.probes.points
        rows, last = self._rows(samples), -1 if side > 0 else 0
        number, end = [*rows].index(level), rows[level][last]
        around = [*rows][max(number - 1, 0) : number + 2]
        longer = max((rows[one] for one in around), key=lambda row: side * row[last].place[inner])
        if self._engine.space.warps or abs(longer[last].place[inner] - end.place[inner]) < self._near[inner]:
            needed = points[(around[0] <= points[:, outer]) & (points[:, outer] <= around[-1]), inner]
            place = self._place(level, needed.max() if side > 0 else needed.min())
            stays = end.is_fixed or end.beside_idle or abs(end.place[inner]) < 1e-6
            if not self._is_free(samples, place, self._near / 4):
                return samples
            return [*(sample for sample in samples if stays or sample is not end), *self._baked(samples, [place])]
        place = self._place(level, longer[last].place[inner])
        corners, weights = along(np.array([one.place[inner] for one in longer]), np.array([end.place, place])[:, inner])
        gaits = [sample for sample in samples if sample.clip.paced] or [end]
        start = min(gaits, key=lambda sample: np.abs((sample.place - end.place) / self._near).max())
        clips = [sample.clip for sample in (start, *(longer[index] for index in corners.ravel()))]
        clip = extrapolated(clips, np.append(1.0, weights * [-1, 1]))
        return [
            *samples,
            BlendSample(place, place, clip.frames, replace(clip, position=self._plane.queries(place[None])[0])),
        ]

    def _baked(self, samples: list[BlendSample], places: list[np.ndarray]) -> list[BlendSample]:
        points = np.reshape(places, (-1, 2))
        frames = self._judge.frames_near(points)
        if samples and places:
            mix = self._judge.errors(samples).node.mix(points)
            frames = self._frames(mix.mean(stacked(samples, "frames")), frames)
        return [replace(one, place=place) for one, place in zip(self._baker.at(points, frames), points, strict=True)]

    def _worst_of(self, samples: list[BlendSample], places: list[np.ndarray]) -> tuple[float, np.ndarray]:
        """Return the largest error at those `places` that are free, where 1 is at its limit, and its place."""
        options = [(0.0, places[0])]
        for place in (place for place in places if self._is_free(samples, place, 2 * self._near)):
            probes = Probes(self._engine.space, self._plane, self._plane.queries(place[None]))
            options.append((FitJudge(self._engine, probes).errors(samples).worst[0], place))
        return max(options, key=lambda option: option[0])

    def _rows(self, samples: list[BlendSample]) -> dict[float, list[BlendSample]]:
        """Return them by rising level, each in order, but for those that only keep an idle apart."""
        outer = self._engine.outer
        ordered = sorted(samples, key=lambda sample: sample.place[1 - outer])
        levels = sorted({sample.place[outer] for sample in samples if not sample.beside_idle})
        return {level: [sample for sample in ordered if sample.place[outer] == level] for level in levels}

    def _place(self, level: float, at: float) -> np.ndarray:
        return np.array([level, at] if self._engine.outer == 0 else [at, level], float)
