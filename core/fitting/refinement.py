"""Which samples a node begins with, and where it gets the next one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.progress import Steps
from .fit_error import Errors, FitJudge
from .samples import APART, Baker, BlendSample, stacked

MOST_CLIPS = 64  # Godot's limit on points, and as many as anyone wants to import.
AIM = 0.85  # Of the limits, since the error between probes can be larger than at them.
LABEL = "Fitting clips"
_MOST_EXAMPLES = 24  # More would leave too few clips to put where they are needed.
_BESIDE_IDLE = {"m/s": 0.03, "deg/s": 1.0}
_BORROWING = 1 / 3  # Of that, for a row. It borrows the clips of the idle's, which are then that far off.
_OFF_CADENCE = 0.06  # The most that a new clip's length starts from Blender's, towards its neighbours'.


class Growing:
    """Adds samples to triangles, or to a line."""

    def __init__(self, judge: FitJudge, baker: Baker, examples: np.ndarray) -> None:
        """`examples` are the indices of those that the node may play."""
        self._judge, self._baker, self._engine, self._plane = judge, baker, judge.engine, judge.engine.plane
        self._places = dict(zip(examples.tolist(), self._plane.of(baker.example_positions[examples]), strict=True))
        self._near, self._tried = APART * self._plane.spans, np.zeros(len(judge.probes.points), bool)

    def first(self) -> list[BlendSample]:
        samples: list[BlendSample] = []
        for index in self._seeds():
            if self._is_free(samples, self._places[index], self._near / 1000):
                samples.append(self._baker.example(index))
        return self._with_idles_ringed(samples or self._baker.at(self._judge.probes.points[:1], np.zeros(1)))

    def grown(self, samples: list[BlendSample], most: int, room: int = 0) -> Steps[list[BlendSample]]:
        """Add samples until the error is within `AIM`, or there are `most`. A new row may go on to `room`."""
        room = max(room, most)
        for _ in range(2 * (most - len(samples))):
            errors = self._judge.errors(samples)
            if len(samples) >= most or (probe := self._worst(errors)) is None:
                break
            more = self.mended(samples, errors, probe, room - len(samples))
            self._tried[probe] = more is samples or len(more) > room
            samples = samples if self._tried[probe] else more
            yield LABEL, min(len(samples), MOST_CLIPS), MOST_CLIPS
        return samples

    def mended(self, samples: list[BlendSample], errors: Errors, probe: int, room: int) -> list[BlendSample]:
        """Return `samples` with more for the sake of one `probe`, or as they are if none would help."""
        point = self._judge.probes.points[probe]
        if not self._is_free(samples, point, self._near):
            return samples
        frames = self._frames(errors.played.frames, self._judge.frames)
        (new,) = self._baker.at(point[None], frames[[probe]], self._judge.probes.asked[[probe]])
        return self._with_idles_ringed([*samples, new]) if self._is_free(samples, new.place, self._near) else samples

    def _worst(self, errors: Errors) -> int | None:
        """Return the probe to mend next: the worst one of the triangle, or other cell, that costs most in all."""
        rows = np.flatnonzero((errors.worst > AIM) & ~self._tried)
        if not len(rows):
            return None
        cells = np.unique(np.sort(errors.mix.corners[:, rows], axis=0), axis=1, return_inverse=True)[1].ravel()
        rows = rows[cells == np.bincount(cells, errors.costs[rows]).argmax()]
        return int(rows[errors.costs[rows].argmax()])

    def _seeds(self) -> list[int]:
        """Return the examples to begin with: all of them, or else a few that are far apart."""
        indices, engine = list(self._places), self._engine
        if len(indices) <= _MOST_EXAMPLES or not engine.columns or engine.blending.by_table:
            return indices
        places = np.array([*self._places.values()]) / self._plane.spans
        chosen = [int(np.linalg.norm(places, axis=1).argmin())]
        while len(chosen) < _MOST_EXAMPLES // 3:
            chosen.append(int(np.linalg.norm(places[:, None] - places[chosen], axis=2).min(axis=1).argmax()))
        return [indices[row] for row in sorted(chosen)]

    def _frames(self, engines: np.ndarray, blenders: np.ndarray) -> np.ndarray:
        """Return the (count,) lengths for new clips, from those of the two cycles at their places."""
        near = np.clip(engines, blenders * (1 - _OFF_CADENCE), blenders * (1 + _OFF_CADENCE))
        return np.where(blenders > 0, near, engines) * (not self._engine.blending.by_table)

    def _with_idles_ringed(self, samples: list[BlendSample]) -> list[BlendSample]:
        """An engine would stretch a slow walk towards the idle's length, so slow walks closely ring each idle."""
        engine, points = self._engine, self._judge.probes.points
        if engine.blending.by_table or not self._judge.frames.any():
            return samples
        sizes = self._judge.sized(_BESIDE_IDLE, 0.0)
        sizes[engine.outer] *= _BORROWING if engine.in_rows else 1
        for idle in [sample.place for sample in samples if not sample.clip.paced]:
            steps = [
                step
                for step in np.vstack([np.diag(sizes), -np.diag(sizes)])
                if ((points - idle) @ step > 2 * step @ step).any()
            ]
            if places := [idle + step for step in steps if self._is_free(samples, idle + step, sizes / 2 + 1e-9)]:
                ring = self._baker.baked(np.array(places), self._judge.frames_near(idle[None]).repeat(len(places)))
                # A side on which the space has no gait takes the clip of another.
                gaits = [sample for sample in ring if sample.clip.paced]
                samples = samples + [
                    replace(sample if sample in gaits else gaits[0], place=place, beside_idle=True)
                    for sample, place in zip(ring, places, strict=True)
                    if gaits
                ]
        return samples

    @staticmethod
    def _is_free(samples: list[BlendSample], place: np.ndarray, least: np.ndarray) -> bool:
        return not samples or bool((np.abs(stacked(samples, "place") - place) > least).any(axis=1).all())
