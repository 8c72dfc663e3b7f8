"""The slide that an animator left in a cycle. Where planting its feet would change its look, the look wins."""

from __future__ import annotations

import numpy as np

from ..feet import firmness, lock
from ..feet.ik import Legs, move_feet
from ..maths import ground
from ..maths.ground import YAW
from .cast import Cast
from .tracks import Track

_UNSEEN = 0.028  # Body sizes by which a joint can move without changing a pose that its animator would know.
_BULK = 1.5  # A body counts for up to this many times what its legs say, as short legs under it are less seen.
_TO_LAND = 2.0  # Times that, which it is worth for a foot to be still at all.
_SAFE = 0.2  # Of that: no knee moves five times as far as its foot.
# From all to nothing: the part of a foot's fastest slide up to which it is taken out, and the part of its slowest.
_LEVELS = np.array([*((0.75**power, 1.0) for power in range(11)), (0.0, 1.0), (0.0, 0.5), (0.0, 0.25), (0.0, 0.0)])


def authored_slip(
    cast: Cast, track: Track, places: np.ndarray, facing: np.ndarray, end: np.ndarray, edges: np.ndarray, rate: float
) -> np.ndarray:
    """Return the part of what would plant a cycle's toes that is too much to do, as (feet, frames) complex moves.

    The toes are at `places`, on a path that has the headings `facing` and gets to `end`, and they are down within
    `edges`. The lock leaves that part undone. So it takes out what blending adds, and the clip's own slide up to some
    speed: the highest at which no joint moves too far.
    """
    size, last, skeleton = cast.profile.size, len(track.steps), cast.skeleton
    limit = _UNSEEN * min(skeleton.size, _BULK * size)
    legs = Legs.of(skeleton, cast.feet, track.pose, cast.profile.hips)
    strain = firmness.repeated(lock.strain(track.reach, legs.spans, size).T)
    edges = edges[edges[:, 1] - edges[:, 0] < last]
    laps = firmness.five_laps(places, end)
    slides = np.diff(laps, axis=1)
    down = firmness.frames_within(edges, *strain.shape)
    speeds = np.abs(slides[:, 2 * last : 3 * last])
    during = (down[:, 1:] | down[:, :-1])[:, 2 * last : 3 * last]
    fastest = (speeds * during).max(axis=1, keepdims=True)
    # A foot that is never still has not landed, so the last to be given up are its slowest two frames in a row.
    costs = (
        speeds + fastest * np.where(during, 0.0, 9.0) + fastest * ~(down[:, 1:] & down[:, :-1])[:, 2 * last : 3 * last]
    )
    pairs = costs + np.roll(costs, -1, axis=1)
    stillest = (np.arange(slides.shape[1]) - pairs.argmin(axis=1)[:, None]) % last < 2

    def moves(levels: np.ndarray) -> np.ndarray:
        up_to, of_stillest = _LEVELS[levels].T[..., None]
        parts = np.minimum(up_to * fastest / (np.abs(slides) + 1e-30), 1.0)
        return held(ground.accumulated((slides * np.maximum(parts, stillest * of_stillest)).T).T)

    def held(slid: np.ndarray) -> np.ndarray:
        return lock.hold_offsets(slid, edges, strain, rate, size, pin_ends=False)[:, 2 * last : -2 * last]

    def are_unseen(flat: np.ndarray, most: np.ndarray | float) -> np.ndarray:
        shifts = np.pad(ground.as_vectors((flat / facing * np.exp(1j * cast.home[YAW])).T), ((0, 0), (0, 0), (0, 1)))
        pose = move_feet(
            skeleton, cast.profile.hips, cast.feet, track.pose, shifts, np.zeros(last + 1), track.reach, True, rate
        )
        bent = Legs.of(skeleton, cast.feet, pose).joints[..., :3, 3] - legs.joints[..., :3, 3]
        return np.maximum(np.linalg.norm(bent, axis=-1).max(axis=(0, 2)), np.abs(flat).max(axis=1)) <= most

    too_far, near = np.zeros(len(places), int), np.full(len(places), len(_LEVELS) - 1)
    whole = held(laps)
    if np.abs(whole).max() < _SAFE * limit or (fits := are_unseen(whole, limit)).all():
        return np.zeros_like(places)
    near[fits] = 0
    plantable = fits[:, None]
    while (near - too_far > 1).any():
        middle = (too_far + near + 1) // 2
        fits = are_unseen(moves(middle), limit * np.where(_LEVELS[middle, 0], 1.0, _TO_LAND)) | (middle == near)
        too_far, near = np.where(fits, too_far, middle), np.where(fits, middle, near)
    return np.where(plantable, 0.0, whole - moves(near))
