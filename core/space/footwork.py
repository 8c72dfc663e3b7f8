"""What a blend's feet do, and planting them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..feet.contacts import depth, heights_over_ground
from ..feet.ik import joint_matrices, leg_spans, move_feet
from ..feet.lock import firmly_down, hold_offsets, mix_depths, strain
from ..maths import ground, quat
from ..maths.matrices import inverted
from ..pose import LOCATION, ROTATION, Pose
from .cast import Cast
from .mixing import Part, weights_of
from .tracks import Track

MOST_BOB_GAIN = 2.5  # Where bobs cancel outright, what is left has no timing worth keeping.


class Footwork:
    def __init__(self, cast: Cast, loop: bool, fps: float) -> None:
        self._cast, self._loop, self._fps = cast, loop, fps
        self.can_lock = any(not foot.obstacle for foot in cast.feet)
        tops = [foot.joints[0] if foot.joints else foot.control or foot.node for foot in cast.feet]
        self.legs = list(cast.skeleton.lineage[:, tops].T)  # for each foot, a (nodes,) mask of its leg
        self._grips: dict[Track, np.ndarray] = {}
        self._bobs: dict[Track, np.ndarray] = {}

    def keyed(self) -> np.ndarray:
        """Return the (nodes, 3) mask of what `lock` may change."""
        keyed = np.zeros((len(self._cast.skeleton), 3), bool)
        for foot in self._cast.feet:
            if foot.joints:
                keyed[list(foot.joints), ROTATION] = keyed[self._cast.anatomy.hips, LOCATION] = True
            elif foot.control is not None:
                keyed[foot.control, LOCATION] = True
        return keyed

    def toes(self, parts: Sequence[Part], pose: Pose) -> np.ndarray:
        """Return the blend's (frames, feet, 3) toes: forward, left and up from its path."""
        grips = self._mix(parts, self._grip)
        holders = self._holders(pose)
        return ground.seen_from(
            self._cast.home, (holders[..., :3, :3] @ grips[..., None])[..., 0] + holders[..., :3, 3]
        )

    def intended(self, parts: Sequence[Part]) -> np.ndarray:
        """Return the (frames, feet, 3) mean of the parts' toes. Mixed joint angles miss it: a leg swings in an arc, so
        between a stride and a stand the toe dips through the floor."""
        return self._mix(parts, lambda track: track.toes)

    def planted(self, parts: Sequence[Part], steps: np.ndarray, toes: np.ndarray | None = None) -> np.ndarray:
        """Return (frames, feet) whether each foot is down. `toes` are the `intended` ones, if they are at hand."""
        # An idle's feet say nothing of when a slow walk lifts them.
        stepping = [part for part in parts if not part.track.travel.stands] or parts
        depths = np.array([self._depths(part) for part in stepping])
        inside = mix_depths(depths, np.abs(weights_of(stepping)))
        if not self._loop or not len(steps):
            return inside >= 0
        toes = self.intended(parts) if toes is None else toes
        world = ground.placed_at(ground.from_steps(steps, np.zeros(4))[:, None], toes)
        return firmly_down(inside, depths.min(axis=0) < 0, world)

    def floor(self, parts: Sequence[Part]) -> np.ndarray:
        return _pull(parts) @ np.array([part.track.floor for part in parts])

    def lock(self, parts: Sequence[Part], steps: np.ndarray, pose: Pose) -> Pose:
        """Return the blend's `pose` with planted toes held still and above the floor."""
        cast = self._cast
        if len(steps) < 2:
            return pose
        toes, held = self.toes(parts, pose), self.intended(parts)
        reach = _pull(parts) @ np.array([part.track.reach for part in parts])
        planted, size = self.planted(parts, steps, held), cast.skeleton.size
        placed = joint_matrices(cast.feet, cast.skeleton, pose)
        strained = strain(reach, leg_spans(cast.feet, cast.skeleton, pose, placed), size)
        held[..., :2] += hold_offsets(held, planted, strained, steps, self._loop, self._fps, size)
        held[..., 2] += np.maximum(self.floor(parts) - heights_over_ground(held, steps.sum(axis=0)), 0.0)
        moves = ground.placed_at(cast.home, held) - ground.placed_at(cast.home, toes)
        lift = self._lost_bob(parts)
        return move_feet(
            cast.skeleton, cast.anatomy.hips, cast.feet, pose, moves, lift, reach, self._loop, self._fps, placed
        )

    def _lost_bob(self, parts: Sequence[Part]) -> np.ndarray:
        """Return the (frames,) lift that gives the hips back their bob.

        A walk is highest over the standing foot, where a run is lowest, so their bobs cancel. Like root steps, they
        are mixed with size apart from timing.
        """
        count = len(parts[0].frames) - 1
        if not self._loop or len(parts) < 2:
            return np.zeros(count + 1)
        weights = np.array([part.weight for part in parts])
        waves = np.fft.rfft([part.sample(self._bob(part.track))[:-1] for part in parts])[:, 1:]
        sizes, mixed = weights @ np.abs(waves), weights @ waves
        beat = int(sizes.argmax())
        gain = np.clip(sizes[beat] / max(abs(mixed[beat]), 1e-30), 1.0, MOST_BOB_GAIN)
        turns = np.exp(2j * np.pi * (beat + 1) * np.arange(count + 1) / count)
        lift = 2 / count * ((gain - 1) * mixed[beat] * turns).real
        return lift - lift.max()  # A straight leg has no room to rise, so deepen the dips instead.

    def _depths(self, part: Part) -> np.ndarray:
        """Return (frames, feet) how far inside a contact each foot is, as a part of the blend's length."""
        track, columns = part.track, []
        last, covered = len(track.pose) - 1, max(part.frames[-1] - part.frames[0], 1.0)
        for foot, spans in enumerate(track.contacts):
            frames = part.leg(foot).frames
            columns.append(
                depth(spans, frames % last if self._loop and last and not track.cyclic else frames, last, track.cyclic)
            )
        return np.column_stack(columns) / covered

    def _mix(self, parts: Sequence[Part], of_track: Callable[[Track], np.ndarray]) -> np.ndarray:
        """Return the blend's (frames, feet, 3) values from each track's."""
        weights = weights_of(parts)
        mixed = quat.weighted(weights, np.array([part.sample(of_track(part.track)) for part in parts]))
        for foot in {foot for part in parts for foot in part.legs}:
            own = [part.leg(foot).sample(of_track(part.track)[:, foot]) for part in parts]
            mixed[:, foot] = quat.weighted(weights, np.array(own))
        return mixed

    def _holders(self, pose: Pose) -> np.ndarray:
        """Return (frames, feet, 4, 4) world matrices of the bones whose keys place the toes."""
        return self._cast.skeleton.world(pose, [foot.control or foot.node for foot in self._cast.feet])

    def _grip(self, track: Track) -> np.ndarray:
        """Return (frames, feet, 3) toes in their holders' frames: the part of their place that constraints decide."""
        if track not in self._grips:
            cast, holders = self._cast, self._holders(track.pose)
            away = ground.placed_at(cast.home, track.toes) - holders[..., :3, 3]
            grips = (inverted(holders[..., :3, :3]) @ away[..., None])[..., 0]
            for index, foot in enumerate(cast.feet):
                if foot.joints:
                    grips[:, index] = 0.0, cast.skeleton.lengths[foot.node] * foot.at_tail, 0.0
            self._grips[track] = grips
        return self._grips[track]

    def _bob(self, track: Track) -> np.ndarray:
        if track not in self._bobs:
            self._bobs[track] = self._cast.skeleton.world(track.pose, [self._cast.anatomy.hips])[:, 0, 2, 3]
        return self._bobs[track]


def _pull(parts: Sequence[Part]) -> np.ndarray:
    """Return weights for what must not be extrapolated, such as the floor and a leg's length."""
    pull = np.maximum([part.weight for part in parts], 0.0)
    return pull / pull.sum()
