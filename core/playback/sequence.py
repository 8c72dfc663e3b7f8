"""A sequence: playbacks made into one plan, and carried along its path.

Poses are made a block of frames at a time, and depend on no other block, so a frame is the same whichever were asked
for before it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion, joined_motions
from ..anim.pose import Pose
from ..base.errors import BlendSpaceError
from ..base.progress import Progress, tracked
from ..maths import ground, quat
from ..maths.ground import UP, YAW
from ..modifiers.terrain import Heights
from ..modifiers.tilt import keyed_by_tilt
from ..space.evaluator import Channels, Evaluator
from ..space.mixing import WeightedClips
from ..space.plan import BlendPlan, LayerPlan
from ..space.space import MAX_BAKED_FRAMES
from ..space.warping import stride_scale
from .bone_smoothing import smoothed_bones
from .player import Playback, steps_of
from .shot_warp import shot_warp

_BLOCK = 64
_MARGIN = 0.25  # Seconds beside a block over which the hips ease down for the legs.
_KEPT_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class Layer:
    """A playback's difference from a `reference` pose, added at the playback's level. Its travel is left out."""

    playback: Playback
    reference: Pose  # (nodes,) standing at home, as `BlendSpace.cycle` gives poses
    mask: np.ndarray | None = None  # (nodes,)
    keeps_feet: bool = False  # it is added before the feet are planted, so it cannot move them


@dataclass(frozen=True, eq=False)
class Route:
    """Where the character must be on each frame."""

    path: np.ndarray  # (frames, 4)
    tangents: np.ndarray  # (frames, 3) the way that the curve runs there, in the world
    heights: Heights | None = None

    def incline(self) -> np.ndarray:
        """Return (frames, 2) how it rises for each metre forward and left."""
        flat = self.tangents[:, :2]
        rising = self.tangents[:, UP:] / np.maximum(np.square(flat).sum(axis=1, keepdims=True), 0.25)
        return ground.rotated(flat * rising, -self.path[:, YAW])

    def raised(self, height: float) -> Route:
        """Return the route of a root that is `height` over the ground."""
        heights, up = self.heights, np.array([0.0, 0.0, height, 0.0])
        over = (lambda points: heights(points - up[:3]) + height) if heights else None
        return Route(self.path + up, self.tangents, over)


def check_length(frames: float) -> None:
    if not frames <= MAX_BAKED_FRAMES:
        raise BlendSpaceError(f"That would last over {MAX_BAKED_FRAMES:,} frames. Shorten it, or raise the speed.")


class BlendSequence:
    def __init__(
        self,
        playbacks: Sequence[Playback],
        *,
        layers: Sequence[Layer] = (),
        route: Route | None = None,
        start: np.ndarray | None = None,
        foot_lock: bool = True,
        planted: np.ndarray | None = None,
    ) -> None:
        """The playbacks' levels sum to one on every frame. The first one's space says what carries the travel.

        Without a `route`, their own steps lead on from the (4,) placement `start`, or from where a bake starts.
        `planted` is for `BlendPlan`.
        """
        self.space = lead = playbacks[0].space
        self.frames = max(playback.first + len(playback) for playback in playbacks)
        check_length(self.frames)
        self.playbacks = tuple(playbacks)
        self._blocks: dict[int, Motion] = {}
        self._curves = {channel: e for playback in playbacks for channel, e in playback.space.curves.items()}
        self.mask = np.any([s.space.mask for s in (*playbacks, *(layer.playback for layer in layers))], axis=0)
        self.keyed = np.any([playback.space.keyed for playback in playbacks], axis=0)
        for layer in layers:
            self.keyed |= layer.playback.space.keyed & (True if layer.mask is None else layer.mask[:, None])

        moves = route or any(s.solved.pace.any() for s in playbacks) or any(layer.keeps_feet for layer in layers)
        foot_lock = bool(foot_lock and lead.locks and moves and self.frames > 2)
        for playback in playbacks if foot_lock else ():
            if [foot.name for foot in playback.space.clip_set.feet] != [foot.name for foot in lead.clip_set.feet]:
                names = f'"{playback.space.spec.name}" and "{lead.spec.name}"'
                raise BlendSpaceError(f"{names} have different feet. Pick the same ones in both, under Options.")
        self.keyed |= lead.foot_curves.keyed() & foot_lock

        if start is None:
            start = playbacks[0].solved.weights[0] @ np.array([clip.start for clip in lead.clips])
        self.start = route.path[0] if route else start
        # The plan has a stride more at each end, so that the first and last contacts are whole, as a cycle's are.
        paces = [pace for s in playbacks if s.space.spec.loop for pace in s.solved.pace[[0, -1]] if pace]
        self.lead_in = math.ceil(lead.spec.fps / min(paces)) if paces and foot_lock and not route else 0
        plan, shown = self._plan(layers, route, planted, foot_lock)
        self.path = route.path if route else ground.from_steps(shown, start)
        if route or shown.any() or not np.array_equal(start, lead.clip_set.home):
            self.keyed |= lead.carried
        channels = Channels(lead.skeleton.rest, self.keyed.any(axis=1), self.keyed, self._curves)
        self.evaluator = Evaluator([plan], lead.foot_curves, channels, foot_lock)
        if self.evaluator.tilts is not None:
            self.keyed = self.keyed | keyed_by_tilt(lead.profile)

    def motion(
        self, first: int = 0, last: int | None = None, in_place: bool = False, progress: Progress | None = None
    ) -> Motion:
        """Return frames `first` to `last`, both included."""
        last = self.frames - 1 if last is None else last
        numbers = range(first // _BLOCK, last // _BLOCK + 1)
        whole = joined_motions([self._block(number) for number in tracked(numbers, progress, "Posing")])
        frames = np.arange(first, last + 1)
        path = np.tile(self.start, (len(frames), 1)) if in_place else self.path[frames]
        placed = self.space.placed(whole[frames - numbers[0] * _BLOCK], path)
        return replace(placed, pose=replace(placed.pose, rotation=quat.unroll(placed.pose.rotation)))

    def _plan(
        self, layers: Sequence[Layer], route: Route | None, planted: np.ndarray | None, foot_lock: bool
    ) -> tuple[BlendPlan, np.ndarray]:
        """Return the plan, and the sequence's own (frames - 1, 4) steps as they are shown."""
        playbacks = [playback.extended(self.lead_in, self.frames) for playback in self.playbacks]
        parts, frames = {playback: playback.parts() for playback in playbacks}, self.frames + 2 * self.lead_in
        walked, shown = (ground.to_steps(route.path),) * 2 if route else steps_of(parts, frames)
        incline, scales = np.zeros((frames, 2)), np.ones((frames, 3))
        for playback in playbacks:
            incline[playback.span] += playback.level[:, None] * playback.incline()
            scale = stride_scale(playback.solved.warps) * (
                1.0 if playback.stride_scale is None else playback.stride_scale
            )
            scales[playback.span] += playback.level[:, None] * (scale - 1)
        plan = BlendPlan(
            WeightedClips(
                replace(part, by_frame=part.by_frame * s.level, first=s.first) for s in playbacks for part in parts[s]
            ),
            walked,
            "shot",
            self.space.spec.fps,
            start=ground.from_steps(-walked[: self.lead_in][::-1], self.start)[-1],
            incline=route.incline() if route else incline,
            heights=route.heights if route else None,
            on_route=route is not None,
            stride_scale=scales,
            warp=shot_warp(playbacks, walked if route else None, frames, foot_lock),
            planted=None if planted is None else np.pad(planted, self.lead_in, "edge"),
            layers=[self._layer(layer, frames) for layer in layers],
            smoothed=smoothed_bones(parts, by_level=True),
        )
        return plan, shown[self.lead_in :][: self.frames - 1]

    def _layer(self, layer: Layer, frames: int) -> LayerPlan:
        playback, level = layer.playback.extended(self.lead_in, self.frames), np.zeros(frames)
        level[playback.span] = playback.level
        mask = playback.space.keyed.any(axis=1) & (True if layer.mask is None else layer.mask)
        parts = playback.parts()
        return LayerPlan(
            WeightedClips(replace(part, first=playback.first) for part in parts),
            layer.reference,
            level,
            mask,
            layer.keeps_feet,
            playback.space.mesh_space_aim,
            smoothed_bones({playback: parts}, by_level=False),
        )

    def _block(self, number: int) -> Motion:
        if number not in self._blocks:
            if len(self._blocks) >= _KEPT_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            margin, first = round(_MARGIN * self.space.spec.fps) + 2, self.lead_in + number * _BLOCK
            frames = np.arange(max(first - margin, 0), min(first + _BLOCK + margin, len(self.evaluator.plan)))
            self._blocks[number] = self.evaluator.motion(frames)[first - frames[0] : first - frames[0] + _BLOCK]
        return self._blocks[number]


@dataclass(frozen=True, eq=False)
class Shot:
    """A sequence on the timeline, from frame `first`. Before and after it, it holds still."""

    sequence: BlendSequence
    first: int

    @property
    def last(self) -> int:
        return self.first + self.sequence.frames - 1

    def row(self, frame: float) -> float:
        """Return the sequence's own frame."""
        return min(max(frame, self.first), self.last) - self.first

    def motion(self, frame: float, in_place: bool) -> Motion:
        """Return the one-frame motion to show. Between frames it is what linear keys would give."""
        row, part = divmod(self.row(frame), 1)
        return self.sequence.motion(int(row), int(row) + (part > 0), in_place).sample(np.array([part]))
