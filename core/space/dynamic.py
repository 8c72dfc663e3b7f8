"""Dynamic spaces: each example sits at what it does on its current frame, and the solver is fitted for every frame.

A clip that slows down in its middle then gives way to a faster one for just that time.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import DIRECTIONS, TURNS
from ..analysis.measures import WHOLE
from ..base.errors import BlendSpaceError
from ..maths.euler import unwrap
from ..maths.ground import FORWARD, LEFT, UP, YAW
from .analyzed_clip import AnalyzedClip
from .layout import Layout, make_layout
from .mixing import WeightedClip, WeightedClips
from .spec import BlendSpaceSpec
from .timing import Timing

_SMOOTHING = 0.1  # Seconds to each side. Without it, weights would follow the noise of every frame.
_TRACE = 1e-9


class Dynamic:
    def __init__(self, spec: BlendSpaceSpec, clips: Sequence[AnalyzedClip], layout: Layout, timing: Timing) -> None:
        if spec.solver == "network" or spec.members or spec.method.virtual_grid:
            raise BlendSpaceError(
                "A dynamic space fits its solver on every frame, which a network, a virtual example grid and a "
                "combined space cannot do. Turn Dynamic off, or use another solver without the grid."
            )
        self._spec, self._layout, self._timing = spec, layout, timing
        ranges = layout.ranges.tolist()
        self._axes = [replace(axis, limits=tuple(ends)) for axis, ends in zip(spec.axes, ranges, strict=True)]
        self._values = [self._by_frame(index, clip) for index, clip in enumerate(clips)]

    def parts(
        self, query: np.ndarray, steady: np.ndarray, frames: int, real_shares: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, list[WeightedClip]]:
        """Return the (examples,) mean weights for `query`, and its parts.

        `steady` and `frames` are the weights and the length that the blend would have if the space were not dynamic.
        """
        spec, timing = self._spec, self._timing
        everyone = np.where(steady == 0, _TRACE, steady)  # Any example may come in, so all are kept in step.
        strides = timing.sync.cycle_strides(everyone)
        count = max(round(frames * strides / timing.sync.cycle_strides(steady)), 2)
        phase = np.linspace(0.0, 1.0, count + 1)
        trial = timing.cycles(everyone[None], phase, count / spec.fps)[0]
        positions = WeightedClips(trial).sample(self._values).swapaxes(0, 1).copy()
        for index, example in enumerate(spec.examples):
            if example.extrapolation:
                first, second, weight = example.extrapolation
                positions[:, index] = (1 - weight) * positions[:, first] + weight * positions[:, second]
        layouts = (make_layout(self._axes, at, self._layout.directed, spec.solver, spec.method) for at in positions)
        shares = np.concatenate([layout.solve(query[None])[1] for layout in layouts])
        weights, seconds = timing.weigh(real_shares(_smoothed(shares, _SMOOTHING * spec.fps, spec.loop)))

        # The pace follows the weights, so frames are not evenly spread over the phase.
        seconds = np.maximum(seconds, 1 / spec.fps) * strides
        times = np.append(0.0, np.cumsum((seconds[1:] + seconds[:-1]) / (2 * count)))
        length = max(round(times[-1] * spec.fps), 1)
        at = np.interp(np.linspace(0.0, times[-1], length + 1), times, phase)
        by_frame = np.array([np.interp(at, phase, column) for column in weights.T])
        mean = by_frame.mean(axis=1)
        parts = timing.cycles(everyone[None], at, length / spec.fps)[0]
        return mean, [replace(parts[i], weight=mean[i], by_frame=by_frame[i]) for i in np.flatnonzero(mean).tolist()]

    def without_drift(self, parts: WeightedClips, steps: np.ndarray) -> np.ndarray:
        """Return a loop's (frames, 4) `steps`, with the mean weights' turn, veer and climb where no axis sets those.

        A clip's sway cancels over its cycle, but no longer does once its weight comes and goes with that sway.
        """
        if not self._spec.loop or not len(steps):
            return steps
        names = {axis.name for axis in self._axes}
        free = [column for column, own in ((YAW, TURNS), (LEFT, DIRECTIONS), (UP, {"slope"})) if not names & own]
        steady = np.array([part.weight for part in parts]) @ parts.steps().mean(axis=1)
        return steps + np.isin(np.arange(4), free) * (steady - steps.mean(axis=0))

    def _by_frame(self, index: int, clip: AnalyzedClip) -> np.ndarray:
        """Return an example's (frames, axes) position. Totals, windows and positions given by hand do not change."""
        spec, steady = self._spec, self._layout.positions[index]
        positions = np.tile(steady, (len(clip.pose), 1))
        if clip.travel.stands or not clip.duration:
            return positions
        steps, rate = clip.steps, len(clip.steps) / clip.duration
        ends = steps[[-1, 0]] if spec.loop else steps[[0, -1]]
        padded = np.vstack([ends[0], steps, ends[1]])
        velocity = _smoothed((padded[1:] + padded[:-1]) / 2 * rate, _SMOOTHING * rate, spec.loop)
        flat = np.hypot(velocity[:, FORWARD], velocity[:, LEFT])
        values = {
            "speed": np.hypot(flat, velocity[:, UP]),
            "turn_rate": velocity[:, YAW],
            "travel_angle": unwrap(np.arctan2(velocity[:, LEFT], velocity[:, FORWARD])),
            "slope": np.arctan2(velocity[:, UP], flat),
            "velocity_forward": velocity[:, FORWARD],
            "velocity_left": velocity[:, LEFT],
            **dict(zip(trajectory.NAMES, trajectory.by_frame(steps, clip.duration, spec.loop).T, strict=True)),
        }
        for column, axis in enumerate(spec.axes):
            if axis.name in values and axis.window == WHOLE and axis.name not in spec.examples[index].manual:
                positions[:, column] = values[axis.name]
        return positions


def _smoothed(values: np.ndarray, frames: float, loop: bool) -> np.ndarray:
    """Return (count, columns) `values` averaged over `frames` to each side. A loop's last row repeats its first."""
    reach = max(round(frames), 1)
    if loop:
        padded = np.pad(values[:-1], ((reach, reach + 1), (0, 0)), "wrap")
    else:
        padded = np.pad(values, ((reach, reach), (0, 0)), "edge")
    kernel = np.hanning(2 * reach + 3)[1:-1]
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0) @ (kernel / kernel.sum())
