"""A take: streams mixed over a shot, carried along, with planted feet and additive layers.

Its path and footing are worked out once. Poses are made a block of frames at a time, and depend on no other block, so
a frame is the same whichever were asked for before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..clip import Extra
from ..errors import BlendSpaceError
from ..feet.ik import move_feet
from ..maths import ground, quat
from ..maths.ground import UP
from ..pose import Pose, added, difference, joined
from ..progress import Progress, tracked
from ..space.mixing import Part, mix_extras, mix_poses
from ..space.space import MAX_BAKED_FRAMES, Motion
from .leg_timing import retimed
from .planting import Feet, Footing, Heights
from .player import Stream
from .tilting import crouch, keyed_by_tilt, tilted, tilts, under_feet

_BLOCK = 64
_MARGIN = 0.25  # Seconds beside a block over which the hips ease down for the legs.
_KEPT_BLOCKS = 16
_LEVEL = 1e-3  # Metres a metre. Ground that is this close to the clips' own needs no tilt.


@dataclass(frozen=True, eq=False)
class Layer:
    """A stream's difference from a `reference` pose, added at the stream's level. Its travel is left out."""

    stream: Stream
    reference: Pose  # (nodes,) standing at home, as `BlendSpace.cycle` gives poses
    mask: np.ndarray | None = None  # (nodes,)
    keeps_feet: bool = False  # it is added before the feet are planted, so it cannot move them


@dataclass(frozen=True, eq=False)
class Route:
    """Where the character must be on each frame."""

    path: np.ndarray  # (frames, 4)
    tangents: np.ndarray  # (frames, 3) the way that the curve runs there, in the world
    heights: Heights | None = None

    def raised(self, height: float) -> Route:
        """Return the route of a root that is `height` over the ground."""
        heights, up = self.heights, np.array([0.0, 0.0, height, 0.0])
        over = (lambda points: heights(points - up[:3]) + height) if heights else None
        return Route(self.path + up, self.tangents, over)


def check_length(frames: float) -> None:
    if not frames <= MAX_BAKED_FRAMES:
        raise BlendSpaceError(f"That would last over {MAX_BAKED_FRAMES:,} frames. Shorten it, or raise the speed.")


class Take:
    def __init__(
        self,
        streams: Sequence[Stream],
        *,
        layers: Sequence[Layer] = (),
        route: Route | None = None,
        start: np.ndarray | None = None,
        foot_lock: bool = True,
    ) -> None:
        """The streams' levels sum to one on every frame. The first one's space says what carries the travel.

        Without a `route`, the streams' own steps lead on from the (4,) placement `start`, or from where a bake starts.
        """
        self.space = lead = streams[0].space
        self.frames = max(stream.first + len(stream) for stream in streams)
        check_length(self.frames)
        self._parts = {stream: stream.parts() for stream in (*streams, *(layer.stream for layer in layers))}
        self.streams, self._layers = tuple(streams), tuple(layers)
        self._blocks: dict[int, Motion] = {}
        self._extras = {channel: e for stream in streams for channel, e in stream.space.extras.items()}
        self.mask = np.any([stream.space.mask for stream in self._parts], axis=0)
        self.keyed = np.any([stream.space.keyed for stream in streams], axis=0)
        for layer in layers:
            self.keyed |= layer.stream.space.keyed & (True if layer.mask is None else layer.mask[:, None])

        walked, shown = np.zeros((2, self.frames - 1, 4))
        incline = np.zeros((self.frames, 2))
        for stream in streams:
            steps = stream.steps(self._parts[stream]) * (stream.level[1:] + stream.level[:-1])[:, None] / 2
            walked[stream.first :][: len(steps)] += steps
            shown[stream.first :][: len(steps)] += stream.space.shown(steps)
            _, _, direction, slope = stream.solved.motion.T
            rising = np.tan(np.clip(slope, -1, 1)) * stream.level
            incline[stream.first :][: len(stream)] += ground.rotated(np.outer(rising, [1, 0]), direction)
        if start is None:
            start = streams[0].solved.weights[0] @ np.array([track.start for track in lead.tracks])
        self.start = route.path[0] if route else start
        self.path = route.path if route else ground.from_steps(shown, start)
        self._walked = route.path if route else ground.from_steps(walked, start)
        if route:
            flat = route.tangents[:, :2]
            rising = route.tangents[:, UP:] / np.maximum(np.square(flat).sum(axis=1, keepdims=True), 0.25)
            incline = ground.rotated(flat * rising, -route.path[:, ground.YAW])
        if route or shown.any() or not np.array_equal(start, lead.cast.home):
            self.keyed |= lead.carried

        self.footing: Footing | None = None
        self._tilts: np.ndarray | None = None  # (frames, 1 + feet, 4) of the body and of each foot
        moves = route or any(s.solved.pace.any() for s in streams) or any(layer.keeps_feet for layer in layers)
        if foot_lock and lead.locks and moves and self.frames > 2:
            for stream in streams:
                if [foot.name for foot in stream.space.cast.feet] != [foot.name for foot in lead.cast.feet]:
                    names = f'"{stream.space.spec.name}" and "{lead.spec.name}"'
                    raise BlendSpaceError(f"{names} have different feet. Name the same ones in both, under Feet.")
            feet = Feet(lead.cast, self.frames)
            self._parts |= retimed({s: self._parts[s] for s in streams}, self.frames, len(lead.cast.feet))
            for stream in streams:
                feet.add(self._parts[stream], stream)
            self.footing = feet.footing(self._walked, incline, route.heights if route else None, lead.spec.fps)
            self.keyed |= lead.footwork.keyed()
            if route:
                self._tilt(route, incline, self.footing)

    def motion(
        self, first: int = 0, last: int | None = None, in_place: bool = False, progress: Progress | None = None
    ) -> Motion:
        """Return frames `first` to `last`, both included."""
        last = self.frames - 1 if last is None else last
        numbers = range(first // _BLOCK, last // _BLOCK + 1)
        blocks = [self._block(number) for number in tracked(numbers, progress, "Posing")]
        extras = {
            channel: Extra(np.concatenate([block.extras[channel].values for block in blocks]), e.rest, e.discrete)
            for channel, e in self._extras.items()
        }
        whole = blocks[0] if len(blocks) == 1 else Motion(joined([block.pose for block in blocks]), extras)
        frames = np.arange(first, last + 1)
        path = np.tile(self.start, (len(frames), 1)) if in_place else self.path[frames]
        placed = self.space.placed(whole[frames - numbers[0] * _BLOCK], path)
        return replace(placed, pose=replace(placed.pose, rotation=quat.unroll(placed.pose.rotation)))

    def _tilt(self, route: Route, incline: np.ndarray, footing: Footing) -> None:
        cast = self.space.cast
        rises = incline[:, None].repeat(1 + len(cast.feet), axis=1)
        if route.heights:
            rises[:, 1:] = under_feet(footing.toes, footing.planted, route.path, route.heights, cast.skeleton.size)
        if np.abs(rises - footing.slope[:, None]).max() > _LEVEL:
            self._tilts = tilts(footing.slope[:, None], rises, cast.home[ground.YAW])
            self.keyed |= keyed_by_tilt(cast)
            footing.lift[:] -= crouch(cast, incline - footing.slope)

    def _block(self, number: int) -> Motion:
        if number not in self._blocks:
            if len(self._blocks) >= _KEPT_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            margin, first = round(_MARGIN * self.space.spec.fps) + 2, number * _BLOCK
            frames = np.arange(max(first - margin, 0), min(first + _BLOCK + margin, self.frames))
            self._blocks[number] = self._posed(frames)[np.flatnonzero(frames // _BLOCK == number)]
        return self._blocks[number]

    def _posed(self, frames: np.ndarray) -> Motion:
        """Return consecutive `frames`, standing at home."""
        space, cast = self.space, self.space.cast
        playing = [stream for stream in self.streams if _overlaps(stream, frames)]
        parts = [part for stream in playing for part in self._cut(stream, frames, _level(stream, frames))]
        pose = self._layered(self._mixed(parts), frames, keeps_feet=True)
        if self._tilts is not None:
            pose = tilted(cast, pose, self.keyed, self._tilts[frames, 0], self._tilts[frames, 1:])
        if self.footing:
            held = ground.seen_from(self._walked[frames, None], self.footing.toes[frames])
            moves = ground.placed_at(cast.home, held) - ground.placed_at(cast.home, space.footwork.toes(parts, pose))
            lift, reach = self.footing.lift[frames], self.footing.reach[frames].T
            pose = move_feet(
                cast.skeleton, cast.profile.hips, cast.feet, pose, moves, lift, reach, False, space.spec.fps
            )
        return Motion(self._layered(pose, frames, keeps_feet=False), mix_extras(parts, self._extras))

    def _layered(self, pose: Pose, frames: np.ndarray, keeps_feet: bool) -> Pose:
        for layer in self._layers:
            playing = layer.keeps_feet == keeps_feet and _overlaps(layer.stream, frames)
            if playing and (level := _level(layer.stream, frames)).any():
                own = self._mixed(self._cut(layer.stream, frames, np.ones(len(frames))))
                mask = layer.stream.space.keyed.any(axis=1) & (True if layer.mask is None else layer.mask)
                pose = added(pose, difference(own, layer.reference), np.outer(level, mask))
        return pose

    def _mixed(self, parts: Sequence[Part]) -> Pose:
        return mix_poses(parts, self.space.skeleton.rest, self.keyed.any(axis=1), self.space.footwork.legs)

    def _cut(self, stream: Stream, frames: np.ndarray, level: np.ndarray) -> list[Part]:
        """Return those of a stream's parts that have weight in `frames`, at (frames,) `level`."""
        own, parts = np.clip(frames - stream.first, 0, len(stream) - 1), []
        for part in self._parts[stream] if level.any() else ():
            assert part.by_frame is not None
            weights = part.by_frame[own] * level
            if weights.any():
                apart = {foot: leg for foot, leg in part.legs.items() if (leg.frames[own] != part.frames[own]).any()}
                legs = {foot: replace(leg, frames=leg.frames[own]) for foot, leg in apart.items()}
                parts.append(replace(part, weight=weights.mean(), frames=part.frames[own], by_frame=weights, legs=legs))
        return parts


@dataclass(frozen=True, eq=False)
class Shot:
    """A take on the timeline, from frame `first`. Before and after it, it holds still."""

    take: Take
    first: int

    @property
    def last(self) -> int:
        return self.first + self.take.frames - 1

    def row(self, frame: float) -> float:
        """Return the take's own frame."""
        return min(max(frame, self.first), self.last) - self.first

    def motion(self, frame: float, in_place: bool) -> Motion:
        """Return the one-frame motion to show. Between frames it is what linear keys would give."""
        row, part = divmod(self.row(frame), 1)
        return self.take.motion(int(row), int(row) + (part > 0), in_place).sample(np.array([part]))


def _overlaps(stream: Stream, frames: np.ndarray) -> bool:
    return bool(stream.first <= frames[-1] and frames[0] < stream.first + len(stream))


def _level(stream: Stream, frames: np.ndarray) -> np.ndarray:
    own = frames - stream.first
    return np.where((own >= 0) & (own < len(stream)), stream.level[np.clip(own, 0, len(stream) - 1)], 0.0)
