"""What a blend's feet do, and planting them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..feet.contacts import depth, heights_over_ground, runs
from ..feet.ik import leg_spans, move_feet
from ..feet.lock import hold_offsets
from ..maths import ground
from ..pose import LOCATION, ROTATION, Pose
from .cast import Cast
from .mixing import Part
from .tracks import Track

# How much of a stride is left free at each end of a contact, by how much of it the foot is down. A run's contact
# and a brisk walk's have nothing to spare.
_DOWN, _ROLL = (0.25, 0.32, 0.42, 0.5), (0.0, 0.035, 0.0, 0.035)
_UNDER_WAY = 0.15  # Of a foot's top speed.
_MOST_BOB_GAIN = 2.5  # Where bobs cancel outright, what is left has no timing worth keeping.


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

    def planted(self, parts: Sequence[Part], steps: np.ndarray) -> np.ndarray:
        """Return (frames, feet) whether each foot is down. Mixing depths moves a contact's ends between the parts'."""
        depths = np.array([self._depths(part) for part in parts])
        # A foot that never leaves the floor, as in an idle, says nothing of when a slow walk lifts it.
        votes = np.where(np.isposinf(depths), 0.0, np.maximum(depths, -0.5))
        weights = np.abs([part.weight for part in parts])
        inside = np.tensordot(weights, votes, 1) / np.maximum(weights @ ~np.isposinf(depths[:, 0]), 1e-9)
        # At the very ends of a contact the foot still rolls, and the leg is at full stretch. Leave those free.
        down = inside > -1e-9
        landings = np.maximum((down[1:] & ~down[:-1]).sum(axis=0), 1)
        spare = np.interp(down.mean(axis=0), _DOWN, _ROLL) / landings
        planted = inside > spare * ~down.all(axis=0) * self._loop - 1e-9
        if self._loop and len(steps):
            # A shuffle's long contact, mixed with a stride's short one, would hold a foot that has already set off.
            world = ground.placed_at(ground.from_steps(steps, np.zeros(4))[:, None], self.intended(parts))
            speeds = np.linalg.norm(np.diff(world[..., :2], axis=0), axis=-1)
            under_way = np.vstack([speeds, speeds[:1]]) > _UNDER_WAY * speeds.max(axis=0)
            freed = planted & under_way & (depths < 0).any(axis=0) & (down.mean(axis=0) > _DOWN[-1])
            for foot, column in enumerate(freed.T):
                for first, last in runs(column).tolist():
                    if not planted[[first - 1, (last + 1) % len(planted)], foot].all():  # Only from a contact's ends.
                        planted[first : last + 1, foot] = False
            planted[[0, -1]] = planted[0] & planted[-1]
        return planted

    def floor(self, parts: Sequence[Part]) -> np.ndarray:
        return np.sum([part.weight * part.track.floor for part in parts], axis=0)

    def lock(self, parts: Sequence[Part], steps: np.ndarray, pose: Pose) -> Pose:
        """Return the blend's `pose` with planted toes held still and above the floor."""
        cast = self._cast
        if len(steps) < 2:
            return pose
        toes = self.toes(parts, pose)
        reach = np.sum([part.weight * part.track.reach for part in parts], axis=0)
        planted, size = self.planted(parts, steps), cast.skeleton.size
        strain = (np.maximum(reach - leg_spans(cast.feet, cast.skeleton, pose), 0.0) / size + 0.005) ** -2
        held = self.intended(parts)
        held[..., :2] += hold_offsets(held, planted, strain, steps, self._loop, self._fps, size)
        held[..., 2] += np.maximum(self.floor(parts) - heights_over_ground(held, steps.sum(axis=0)), 0.0)
        moves = ground.placed_at(cast.home, held) - ground.placed_at(cast.home, toes)
        lift = self._lost_bob(parts)
        return move_feet(cast.skeleton, cast.anatomy.hips, cast.feet, pose, moves, lift, reach, self._loop, self._fps)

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
        gain = min(sizes[beat] / max(abs(mixed[beat]), 1e-30), _MOST_BOB_GAIN)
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
        mixed = np.sum([part.weight * part.sample(of_track(part.track)) for part in parts], axis=0)
        for foot in parts[0].legs:
            mixed[:, foot] = sum(part.weight * part.leg(foot).sample(of_track(part.track)[:, foot]) for part in parts)
        return mixed

    def _holders(self, pose: Pose) -> np.ndarray:
        """Return (frames, feet, 4, 4) world matrices of the bones whose keys place the toes."""
        return self._cast.skeleton.world(pose, [foot.control or foot.node for foot in self._cast.feet])

    def _grip(self, track: Track) -> np.ndarray:
        """Return (frames, feet, 3) toes in their holders' frames: the part of their place that constraints decide."""
        if track not in self._grips:
            cast, holders = self._cast, self._holders(track.pose)
            away = ground.placed_at(cast.home, track.toes) - holders[..., :3, 3]
            grips = (np.linalg.pinv(holders[..., :3, :3]) @ away[..., None])[..., 0]
            for index, foot in enumerate(cast.feet):
                if foot.joints:
                    grips[:, index] = 0.0, cast.skeleton.lengths[foot.node] * foot.at_tail, 0.0
            self._grips[track] = grips
        return self._grips[track]

    def _bob(self, track: Track) -> np.ndarray:
        if track not in self._bobs:
            self._bobs[track] = self._cast.skeleton.world(track.pose, [self._cast.anatomy.hips])[:, 0, 2, 3]
        return self._bobs[track]
