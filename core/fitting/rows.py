"""The samples of Unity's tree of trees. A row is those with one value, its level, on the outer tree's axis.

A tree stops at its last threshold, which pulls the mix of two rows off the request. So where the edge of the space
slants, the shorter row is carried on past it: by a warp, or else by a corner that goes on as the longer row does.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from .clips import GameClip, extrapolated
from .fit_error import Errors, FitJudge
from .nodes import along
from .probes import Probes
from .refinement import AIM, MOST_CLIPS, Growing
from .samples import Baker, BlendSample, stacked

_MOST_FIRST_ROWS, _MOST_EXAMPLES_ON_A_ROW = 9, 5
_ROW_TO_BLAME = 0.7  # Of a probe's error. With this much on a row beside it, that row gets the clip.
_MIDDLE = 0.35  # Of a new row's length: how far from its middle it copies its neighbour's thresholds.
_ACROSS = 161  # Requests with which a row's ends are found.
Row = list[BlendSample]


class GrowingRows(Growing):
    def __init__(self, judge: FitJudge, baker: Baker, examples: np.ndarray) -> None:
        super().__init__(judge, baker, examples)
        self._outer, self._inner, self._points = judge.engine.outer, 1 - judge.engine.outer, judge.probes.points
        self._corners: dict[Hashable, GameClip] = {}

    def first(self) -> list[BlendSample]:
        """Return a row at each straight example, and at both ends."""
        outer, inner, near = self._outer, self._inner, self._near
        places = np.array([self._places[index] for index in self._seeds()]).reshape(-1, 2)
        straight = sorted(places[np.abs(places[:, inner]) < 5 * near[inner], outer], key=abs)[: _MOST_FIRST_ROWS - 2]
        ends = self._points[:, outer].min(), self._points[:, outer].max()
        levels: list[float] = []
        for level, least in [*((level, 15) for level in straight), *((end, 1) for end in ends)]:
            levels += [level] * all(abs(level - other) > least * near[outer] for other in levels)
        return self._completed([one for level in levels for one in self._new_row([], level, [0.0], MOST_CLIPS)])

    def mended(self, samples: list[BlendSample], errors: Errors, probe: int, room: int) -> list[BlendSample]:
        """Lengthen a row beside the probe, or add a clip to it if it is much of the cause, or else add a row."""
        rows, (level, at) = self._rows(samples), self._points[probe, [self._outer, self._inner]]
        levels = np.array([*rows])
        beside = {levels[row]: weight for row, weight in zip(*along(levels, level), strict=True) if weight > 0.02}
        for own, weight in beside.items() if self._engine.space.warps else ():
            lacking = at - np.clip(at, *self._thresholds(rows[own])[[0, -1]])
            if abs(lacking) * weight > self._near[self._inner] / 2:
                return self._lengthened(samples, own, lacking > 0)
        error, place = self._worst_of(samples, [self._place(own, at) for own in beside])
        if error < _ROW_TO_BLAME * errors.worst[probe] and np.abs(levels - level).min() > 4 * self._near[self._outer]:
            like = self._thresholds(min((rows[own] for own in beside), key=len))
            if row := self._new_row(samples, level, [*like], room):
                return self._completed(samples + row)
        return self._completed(samples + self._baked(samples, [place])) if error > AIM / 2 else samples

    def _new_row(self, samples: list[BlendSample], level: float, like: list[float], room: int) -> Row:
        """Return one with its examples, a clip at each end of what the space reaches there, and the thresholds that
        it is `like` between them. If there is no `room` for that, return none."""
        outer, inner, near = self._outer, self._inner, self._near
        on_it = {at[inner]: index for index, at in self._places.items() if abs(at[outer] - level) < near[outer] / 2}
        taken, (low, high) = [*on_it][:_MOST_EXAMPLES_ON_A_ROW], self._reach(level)
        row = [replace(self._baker.example(on_it[at]), place=self._place(level, at)) for at in taken]
        for at in (low, high, *(at for at in like if abs(at - (low + high) / 2) < _MIDDLE * (high - low))):
            taken += [at] * all(abs(at - other) > 2 * near[inner] for other in taken)
        places = [self._place(level, at) for at in taken[len(row) :]]
        return row + self._baked(samples, places) if len(taken) <= room else []

    def _reach(self, level: float) -> tuple[float, float]:
        """Return the ends of what the space reaches along a row, or else the one place where it comes nearest."""
        across = self._points[:, self._inner]
        places = np.array([self._place(level, at) for at in np.linspace(across.min(), across.max(), _ACROSS)])
        reached = Probes(self._engine.space, self._plane, self._plane.queries(places)).points
        gaps = np.abs(reached[:, self._outer] - level)
        # A half's own edge is no limit to its warp, so that is where the probes near the row end.
        apart = np.abs(self._points[:, self._outer] - level)
        near = across[apart <= apart.min() + 10 * self._near[self._outer]]
        ends = reached[gaps <= gaps.min() + self._near[self._outer] / 4, self._inner]
        ends = ends.clip(near.min(), near.max()) if self._engine.space.spec.warp.half else ends
        return ends.min(), ends.max()

    def _lengthened(self, samples: list[BlendSample], level: float, upwards: bool) -> list[BlendSample]:
        """Return `samples` with one end of a row as far out as any probe that it plays at."""
        rows, levels = self._rows(samples), self._points[:, self._outer]
        around, end = self._around(rows, level), rows[level][-1 if upwards else 0]
        needed = self._points[(around[0] <= levels) & (levels <= around[-1]), self._inner]
        place = self._place(level, needed.max() if upwards else needed.min())
        if not self._is_free(samples, place, self._near / 4):
            return samples
        stays = end.is_fixed or end.beside_idle or abs(end.place[self._inner]) < 1e-6
        return self._completed([one for one in samples if stays or one is not end] + self._baked(samples, [place]))

    def _completed(self, samples: list[BlendSample]) -> list[BlendSample]:
        """Return them with their idles ringed and, where nothing warps, with the corners that their rows now need."""
        samples = self._with_idles_ringed([one for one in samples if one.clip not in self._corners.values()])
        # An idle is too long to take part. The slow walks beside it do.
        rows = {level: [one for one in row if one.clip.paced] for level, row in self._rows(samples).items()}
        rows = {level: row for level, row in rows.items() if row and not self._engine.space.warps}
        for level, row in rows.items():
            for last, side in ((0, -1), (-1, 1)):
                ends = {own: side * self._thresholds(rows[own])[last] for own in self._around(rows, level)}
                longest = max(ends, key=ends.__getitem__)
                if ends[longest] - ends[level] > self._near[self._inner]:
                    samples.append(self._corner(row[last], rows[longest], self._place(level, side * ends[longest])))
        return samples

    def _corner(self, end: BlendSample, longer: Row, place: np.ndarray) -> BlendSample:
        """Return the `end` of a row, plus what changes along a `longer` one from there to `place`."""
        corners, weights = along(self._thresholds(longer), np.array([end.place, place])[:, self._inner])
        clips = (end.clip, *(longer[index].clip for index in corners.ravel()))
        if clips not in self._corners:
            made = extrapolated(clips, np.append(1.0, weights * [-1, 1]))
            self._corners[clips] = replace(made, position=self._plane.queries(place[None])[0])
        clip = self._corners[clips]
        return BlendSample(place, self._plane.of(clip.position[None])[0], clip.frames, clip)

    def _baked(self, samples: list[BlendSample], places: list[np.ndarray]) -> Row:
        points = np.reshape(places, (-1, 2))
        frames = self._judge.frames_near(points)
        if samples and places:
            frames = self._frames(self._judge.errors(samples).node.mix(points).mean(stacked(samples, "frames")), frames)
        return [replace(one, place=place) for one, place in zip(self._baker.at(points, frames), points, strict=True)]

    def _worst_of(self, samples: list[BlendSample], places: list[np.ndarray]) -> tuple[float, np.ndarray]:
        """Return the largest error at those `places` that a clip can take, where 1 is at its limit, and its place."""
        options = [(0.0, places[0])]
        for place in (place for place in places if self._is_free(samples, place, 2 * self._near)):
            probes = Probes(self._engine.space, self._plane, self._plane.queries(place[None]))
            if self._engine.space.warps or (np.abs(probes.points - place) < self._near / 4).all():
                options.append((FitJudge(self._engine, probes).errors(samples).worst[0], place))
        return max(options, key=lambda option: option[0])

    def _rows(self, samples: list[BlendSample]) -> dict[float, Row]:
        """Return them by rising level, each in order, but for those that only keep an idle apart."""
        ordered = sorted(samples, key=lambda sample: sample.place[self._inner])
        levels = sorted({sample.place[self._outer] for sample in samples if not sample.beside_idle})
        return {level: [sample for sample in ordered if sample.place[self._outer] == level] for level in levels}

    def _thresholds(self, row: Row) -> np.ndarray:
        return stacked(row, "place")[:, self._inner]

    @staticmethod
    def _around(rows: dict[float, Row], level: float) -> list[float]:
        number = [*rows].index(level)
        return [*rows][max(number - 1, 0) : number + 2]

    def _place(self, level: float, at: float) -> np.ndarray:
        return np.array([level, at] if self._outer == 0 else [at, level], float)
