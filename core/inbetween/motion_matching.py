"""Motion matching: filling a long gap with a stretch of the action that begins and ends as the gap does."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.profile import RigProfile
from ..anim.pose import Pose, added, difference
from ..anim.root_bones import carry, find_carriers
from ..anim.skeleton import Skeleton
from ..maths import ground
from . import easing

AHEAD = 0.15  # Seconds: a difference in velocity counts as the distance that it makes in this time.
_SHORTEST = 0.3  # Seconds. Easing does as well in a shorter gap.
_TEMPOS = np.geomspace(0.8, 1.25, 15)  # Of the stretch's length, over the gap's.
_ALIKE = 0.15  # The most that a stretch's ends may differ from the gap's, as a share of what most frames do.
_TRAVEL = 0.1  # The weight of the way covered, against the pose.
_FOOT = 0.5  # And that of each foot.


class GapMatcher:
    def __init__(self, profile: RigProfile, feet: list[int], pose: Pose, kept: np.ndarray, fps: float) -> None:
        """It searches the (frames,) `kept` frames of `pose`. The nodes of the `feet` count most in a match."""
        self._skeleton, self._kept, self._fps = profile.skeleton, kept, fps
        self._pose = pose.unrolled().copy()
        skeleton, world = self._skeleton, profile.skeleton.world(pose)
        self._stands = np.column_stack([world[:, profile.hips, :3, 3], profile.heading(world, profile.hips)])
        self._seen = pose_features(skeleton, world, self._stands, feet, _FOOT)
        line = [*skeleton.ancestors(profile.hips), profile.hips]
        travels = np.ptp(world[kept, :, :3, 3], axis=0).max(axis=-1) > 1e-3 * skeleton.size
        anchor = next((node for node in line if travels[node]), profile.hips)
        self._carriers = find_carriers(skeleton, anchor, [])

    def match(self, first: int, last: int) -> tuple[Pose, Pose] | None:
        """Return the frames from `first` to `last`, and the stretch that they came from with a frame on either side."""
        rows = self._stretch(first - 1, last + 1)
        if rows is None:
            return None
        move = ground.between(self._stands[round(rows[1])], self._stands[first - 1])
        source = carry(self._skeleton, self._pose.sample(rows), np.tile(move, (len(rows), 1, 1)), self._carriers)
        early = difference(self._pose[first - 2 : first], source[:2])
        late = difference(self._pose[last + 1 : last + 3], source[-2:])
        bend = easing.eased(early, late, last + 1 - first, self._fps)
        return added(source[2:-2], bend, np.ones(bend.location.shape[:2])), source[1:-1]

    def _stretch(self, start: int, end: int) -> np.ndarray | None:
        """Return the samples that best stand for the frames from `start` - 1 to `end` + 1, if any do."""
        steps, count = end - start, len(self._kept)
        has_velocities = start > 0 and end + 1 < count and self._kept[start - 1] and self._kept[end + 1]
        if steps <= _SHORTEST * self._fps or not has_velocities:
            return None
        lengths = np.unique(np.round(_TEMPOS * steps).astype(int))
        holes = ground.accumulated(~self._kept)
        starts = np.arange(2, count - 2)[:, None]
        ends = np.minimum(starts + lengths, count - 3)
        whole = (ends - starts == lengths) & (holes[ends + 3] == holes[starts - 2])
        if not whole.any():
            return None
        (leaving, usual), (arriving, _) = self._unlike(start, -1), self._unlike(end, 1)
        ways = ground.seen_from(self._stands[starts], self._stands[ends, :3])
        astray = np.square(ways - ground.seen_from(self._stands[start], self._stands[end, :3])).sum(axis=-1)
        cost = np.where(whole, (leaving[starts] + arriving[ends]) / 2 + _TRAVEL**2 * astray, np.inf)
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        if not cost[row, column] < _ALIKE * usual:
            return None
        return starts[row, 0] + np.arange(-1, steps + 2) * lengths[column] / steps

    def _unlike(self, frame: int, side: int) -> tuple[np.ndarray, float]:
        """Return how much each frame differs from `frame`, with its velocity on one `side`, and what is usual."""
        moves = (np.roll(self._seen, -side, axis=0) - self._seen) * AHEAD * self._fps
        unlike = np.square(self._seen - self._seen[frame]).sum(axis=1) + np.square(moves - moves[frame]).sum(axis=1)
        return unlike, float(np.median(unlike[self._kept]))


def pose_features(
    skeleton: Skeleton, world: np.ndarray, path: np.ndarray, feet: Sequence[int], weight: float
) -> np.ndarray:
    """Return (frames, features): the bones of (frames, nodes, 4, 4) `world` as seen from the (frames, 4) `path`.

    The whole body counts for 1, and each of the nodes of the `feet` for `weight`.
    """
    weights = np.zeros(len(skeleton))
    weights[skeleton.body], weights[list(feet)] = len(skeleton.body) ** -0.5, weight
    seen = ground.seen_from(path[:, None], world[..., :3, 3]) * weights[:, None]
    return seen[:, weights > 0].reshape(len(world), -1)
