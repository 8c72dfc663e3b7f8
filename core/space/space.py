"""The compiled space. Preview, bake and export all evaluate this one object, so what is seen is what is baked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..analysis.carriers import carry, hinges_under
from ..analysis.measures import STILL, measure
from ..clip import Channel, Extra
from ..errors import BlendSpaceError
from ..maths import ground
from ..pose import LOCATION, ROTATION, Pose
from . import problems
from .cast import Cast, cast_key
from .footwork import Footwork
from .layout import Layout
from .mixing import Part, mix_extras, mix_poses, mix_steps
from .spec import BlendSpaceSpec
from .timing import Timing
from .trim import Trim, trim_steps, within_reach

MAX_BAKED_FRAMES = 200_000


@dataclass(frozen=True, eq=False)
class Blend:
    """What a query comes to, short of the poses. Points are (axes,) in core units."""

    requested: np.ndarray
    nearest: np.ndarray  # the request, or the closest that the examples reach
    measured: np.ndarray
    weights: np.ndarray  # (examples,)
    duration: float  # seconds, in whole frames
    steps: np.ndarray  # (frames, 4) over the ground
    start: np.ndarray  # (4,) placement
    trim: Trim
    parts: tuple[Part, ...]
    warnings: tuple[str, ...]

    @property
    def frames(self) -> int:
        """The number of frames from the first key to the last."""
        return len(self.steps)


@dataclass(frozen=True, eq=False)
class Motion:
    """Channels to key or show, one sample a frame."""

    pose: Pose  # (frames, nodes)
    extras: Mapping[Channel, Extra]

    def __getitem__(self, frames: np.ndarray) -> Motion:
        extras = {channel: Extra(e.values[frames], e.rest, e.discrete) for channel, e in self.extras.items()}
        return Motion(self.pose[frames], extras)


class BlendSpace:
    """Read-only once built."""

    def __init__(self, spec: BlendSpaceSpec, earlier: BlendSpace | None = None) -> None:
        """What an `earlier` compilation learnt from the clips is reused, if they are the same."""
        self.spec, self.axes = spec, spec.axes
        self.cast: Cast = earlier.cast if earlier and earlier.cast.key == cast_key(spec) else Cast(spec)
        self.skeleton, self.anatomy, self.tracks = self.cast.skeleton, self.cast.anatomy, self.cast.tracks
        self.anchor = self.cast.anchor_for(spec.root_motion)
        self._carriers = self.cast.carriers(self.anchor)
        self.footwork = Footwork(self.cast, spec.loop, spec.fps)
        self.locks = spec.foot_lock and self.footwork.can_lock

        self.keyed = np.any([track.keyed for track in self.tracks], axis=0)  # (nodes, 3): what a bake keys
        if not all(track.travel.stands for track in self.tracks):
            self.keyed[np.ix_(self._carriers, [LOCATION, ROTATION])] = True
            self.keyed[hinges_under(self.skeleton, self._carriers), ROTATION] = True
        for track in self.tracks:  # Taking the travel off may have moved a bone that no clip keys.
            self.keyed[:, LOCATION] |= np.abs(track.pose.location - self.skeleton.rest.location).max(axis=(0, 2)) > 1e-5
        if self.locks and any(track.duration for track in self.tracks):
            self.keyed |= self.footwork.keyed()
        self._extras = {channel: extra for track in self.tracks for channel, extra in track.extras.items()}

        measures = [self._measure(track.steps, track.duration) for track in self.tracks]
        # (examples, axes): what the clips do, and where they sit once manual positions have had their say.
        self.extracted = np.array([[values.get(axis.name, 0.0) for axis in self.axes] for values in measures])
        self.positions = np.array(
            [
                [example.manual.get(axis.name, value) for axis, value in zip(self.axes, row, strict=True)]
                for example, row in zip(spec.examples, self.extracted, strict=True)
            ],
            float,
        )
        directed = [
            self._goes_somewhere(track.steps) or not example.manual.keys().isdisjoint({"travel_angle", "slope"})
            for example, track in zip(spec.examples, self.tracks, strict=True)
        ]
        self.layout = Layout(self.axes, self.positions, np.array(directed), spec.solver)
        self._timing = Timing(self.layout, self.tracks, spec.loop)
        self.warnings = problems.of_space(spec, self.cast, self.layout, self._timing.sync.left_out)

    @property
    def ranges(self) -> np.ndarray:
        """(axes, 2) lowest and highest values, in core units."""
        return self.layout.ranges

    @property
    def paced(self) -> np.ndarray:
        """(examples,) whether each is stretched to the blend's cycle. Idles and single poses are not."""
        return self._timing.paced

    @property
    def extra_channels(self) -> list[Channel]:
        return list(self._extras)

    @property
    def strides(self) -> np.ndarray:
        """(examples,) how many strides each holds."""
        return self._timing.sync.strides

    def weights(self, queries: np.ndarray) -> np.ndarray:
        """Return (..., examples) blend weights for (..., axes) queries."""
        shares = self.layout.solve(np.reshape(queries, (-1, len(self.axes))))[1]
        return self._timing.weigh(shares)[0].reshape(*np.shape(queries)[:-1], len(self.tracks))

    def blend(self, query: np.ndarray) -> Blend:
        """Return the blend for one (axes,) query."""
        return self.blends(np.array([query], float))[0]

    def blends(self, queries: np.ndarray) -> list[Blend]:
        """Return the blends for (count, axes) queries."""
        if not np.isfinite(queries).all():
            raise BlendSpaceError("The request holds a value that is not a number. Give each axis a finite value.")
        edge, shares = self.layout.solve(queries)
        nearest = within_reach([axis.name for axis in self.axes], edge, self.layout.clamped(queries))
        weights, durations = self._timing.weigh(shares)
        mixed = self.layout.position_of(shares, nearest)
        return [self._blend(*row) for row in zip(queries, nearest, mixed, weights, durations, strict=True)]

    def contacts(self, index: int) -> dict[str, list[tuple[float, float]]]:
        """Return, by foot, the frames of an example's action at which it lands and leaves, before any mirroring."""
        track, (first, last) = self.cast.unmirrored(index), self.cast.examples[index].frames
        scale = (last - first) / max(len(track.pose) - 1, 1)
        return {
            foot.name: [(first + down * scale, first + up * scale) for down, up in spans]
            for foot, spans in zip(self.cast.feet, track.contacts, strict=True)
        }

    def cycle(self, blend: Blend) -> Motion:
        """Return one cycle of `blend`, both ends included, standing at home."""
        pose = mix_poses(blend.parts, self.skeleton.rest, self.keyed.any(axis=1), self.footwork.legs)
        if self.locks:
            pose = self.footwork.lock(blend.parts, blend.steps, pose)
        return Motion(pose, mix_extras(blend.parts, self._extras))

    def placed(self, motion: Motion, path: np.ndarray) -> Motion:
        """Return `motion`, which stands at home, carried along the (frames, 4) `path`."""
        moves = ground.between(self.cast.home, path)
        return Motion(carry(self.skeleton, motion.pose, moves, self._carriers), motion.extras)

    def motion(self, blend: Blend, cycles: int = 1, in_place: bool = False) -> Motion:
        """Return what a bake of `blend` keys."""
        total = cycles * blend.frames
        if cycles < 1 or total > MAX_BAKED_FRAMES:
            raise BlendSpaceError(
                f"Cannot bake {cycles} cycles. Ask for at least 1, and under {MAX_BAKED_FRAMES:,} frames."
            )
        frames = np.append(np.tile(np.arange(blend.frames), cycles), blend.frames)
        steps = np.zeros((total, 4)) if in_place else np.tile(blend.steps, (cycles, 1))
        return self.placed(self.cycle(blend)[frames], ground.from_steps(steps, blend.start))

    def _blend(
        self, requested: np.ndarray, nearest: np.ndarray, mixed: np.ndarray, weights: np.ndarray, seconds: float
    ) -> Blend:
        frames = max(round(self._timing.sync.cycle_strides(weights) * seconds * self.spec.fps), int(seconds > 0))
        if frames > MAX_BAKED_FRAMES:
            raise BlendSpaceError(f"This blend would last {frames:,} frames. Raise its examples' playback scales.")
        duration = frames / self.spec.fps
        parts = self._timing.parts(weights, frames, duration, tidy=self.locks)
        # On velocity axes a diagonal is asked for as a vector, and is the plain mean of its neighbours.
        keep_length = not any(axis.name.startswith("velocity_") for axis in self.axes)
        goal = {axis.name: value for axis, value in zip(self.axes, nearest.tolist(), strict=True) if not axis.is_manual}
        steps, trim, values = trim_steps(
            mix_steps(parts, keep_length), duration, self.spec.loop, goal, lambda steps: self._measure(steps, duration)
        )
        if not self._goes_somewhere(steps):  # Standing still suits any direction and any slope.
            values = {name: value for name, value in values.items() if name not in ("travel_angle", "slope")}
        measured = np.array([values.get(axis.name, value) for axis, value in zip(self.axes, mixed, strict=True)])
        for index, axis in enumerate(self.axes):
            if axis.wraps:  # A request for -180 is not answered with +180.
                measured[index] += 2 * np.pi * np.round((requested[index] - measured[index]) / (2 * np.pi))
        start = weights @ np.array([track.start for track in self.tracks])
        warnings = problems.of_blend(self.axes, requested, nearest, measured, travels=bool(steps.any()))
        return Blend(requested, nearest, measured, weights, duration, steps, start, trim, tuple(parts), warnings)

    def _measure(self, steps: np.ndarray, duration: float) -> dict[str, float]:
        """Return the value on each axis that can be measured, over that axis's window."""
        measurable = [axis for axis in self.axes if not axis.is_manual]
        by_window = {w: measure(steps, duration, self.skeleton.size, w) for w in {axis.window for axis in measurable}}
        return {axis.name: by_window[axis.window][axis.name] for axis in measurable}

    def _goes_somewhere(self, steps: np.ndarray) -> bool:
        return bool(np.linalg.norm(steps[:, :3].sum(axis=0)) > STILL * self.skeleton.size)
