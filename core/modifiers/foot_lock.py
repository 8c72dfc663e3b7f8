"""The foot lock. `held` holds foot targets still over a whole plan, and `lock_feet` takes any poses to them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.profile import RigProfile
from ..anim.motion import Motion
from ..maths import ground, quat
from ..maths.ground import YAW
from ..maths.segments import Segments
from . import toe_hold
from .leg_ik import Legs, move_feet, pelvis_rise, rise_on_stiff_legs
from .lock_intervals import frames_within
from .posture import Posture

_MOST_SWIVEL = np.radians(30)  # Past this the hip would wind up, so the foot pivots.
_BY_CONTACT = ("intervals", "footprints", "farthest", "segments")


@dataclass(frozen=True, eq=False)
class FootTargets:
    """Where the toes belong. They need no poses, so they are quick to make for a whole plan. Lengths are metres."""

    root: np.ndarray  # (frames, 4) the path that the feet walk
    toes: np.ndarray  # (frames, feet, 3) forward, left and up from the root; until `on_ground`, up from the ground
    intervals: np.ndarray  # (contacts, 2) in which they are locked: see `modifiers/lock_intervals.py`
    footprints: np.ndarray  # (contacts, 2) in the world, on which they are locked
    farthest: np.ndarray  # (contacts,) that a toe is moved to stay on its footprint
    slip: np.ndarray  # (frames, feet, 2) the part of a lock's moves that is left undone, to keep a cycle's look
    floor: np.ndarray  # (frames, feet) the least height of a toe over the ground
    changing: np.ndarray  # (frames,) from 0 where the blend and the ground are steady, to 1
    grips: np.ndarray  # (frames, feet, 3) each toe in the frame of the bone whose keys place it
    reach: np.ndarray  # (frames, feet) from hip to ankle at the most; 0 without a knee
    lift: np.ndarray  # (frames,) of the hips
    segments: Segments  # one for each plan
    posture: Posture | None = None  # that goes with them, if they are warped
    slack: np.ndarray | None = None  # (frames, feet) 1 for one that may fall short, so that the hips need not sink

    @property
    def world(self) -> np.ndarray:
        return ground.placed_at(self.root[:, None], self.toes)

    @property
    def unsteady(self) -> np.ndarray:
        """(contacts,) whether each has frames that are `changing`."""
        start, end = self.intervals.T.astype(int) % len(self.changing)
        so_far = ground.accumulated(self.changing > 0)
        return so_far[end + 1] > so_far[start]

    @property
    def down(self) -> np.ndarray:
        """(frames, feet) whether each is locked."""
        return frames_within(self.intervals, *self.floor.shape)

    def split(self) -> Iterator[FootTargets]:
        """Yield those of each segment."""
        feet, starts = np.divmod(self.intervals[:, :1], len(self.root))
        for own in self.segments.slices:
            length, (contacts,) = own.stop - own.start, ((starts >= own.start) & (starts < own.stop))[:, 0].nonzero()
            by_frame = {
                name: part[own] for name, part in vars(self).items() if name not in _BY_CONTACT and part is not None
            }
            yield FootTargets(
                intervals=self.intervals[contacts] - (feet[contacts] * (len(self.root) - length) + own.start),
                footprints=self.footprints[contacts],
                farthest=self.farthest[contacts],
                segments=Segments([length]),
                **by_frame,
            )


def held(targets: FootTargets, *, fps: float, pin_ends: bool = False) -> FootTargets:
    """Return `targets` with each toe on its footprints, and its swings joining those up."""
    offsets = toe_hold.hold_offsets(
        targets.world[..., :2], targets.intervals, targets.footprints, fps, targets.farthest, pin_ends, targets.segments
    )
    toes = targets.toes.copy()
    toes[..., :2] += ground.rotated(offsets, -targets.root[:, None, YAW]) - targets.slip
    posture = targets.posture
    if posture and targets.changing.any():  # As a turn tightens, a planted foot would swivel.
        yaws = (posture.foot_yaws + targets.root[:, YAW, None])[..., None]
        spots = toe_hold.footprints(yaws, targets.intervals, np.ones(targets.floor.shape))
        swivel = toe_hold.hold_offsets(yaws, targets.intervals, spots, fps, _MOST_SWIVEL, pin_ends)[..., 0]
        swivel *= targets.changing[:, None]
        posture = replace(posture, foot_yaws=posture.foot_yaws + swivel, knee_yaws=posture.knee_yaws + swivel / 2)
    return replace(targets, toes=toes, posture=posture)


def lock_feet(
    motion: Motion,
    *,
    profile: RigProfile,
    home: np.ndarray,
    targets: FootTargets,
    frames: np.ndarray,
    fps: float,
    loop: bool = False,
    segments: Segments | None = None,
) -> Motion:
    """Take the toes of `motion`, which stands at `home`, to some `frames` of `targets`. The hips sink if they must.

    The motion may be of several plans, in `segments`.
    """
    feet, reach = profile.feet, targets.reach[frames]
    legs = Legs.of(profile.skeleton, feet, motion.pose, profile.hips)
    moves = ground.placed_at(home, targets.toes[frames]) - legs.toes(targets.grips[frames])
    ankles = legs.hip_to_ankle + moves
    if targets.slack is not None:
        ankles *= 1 - targets.slack[frames, :, None] * np.maximum(
            1 - reach[..., None] / (quat.length(ankles) + 1e-30), 0
        )
    rise = pelvis_rise(profile, feet, ankles, reach, lift=targets.lift[frames], fps=fps, loop=loop, segments=segments)
    if targets.posture and not any(foot.joints or foot.control is not None for foot in feet):
        rise = rise_on_stiff_legs(profile, moves, fps=fps, loop=loop, segments=segments)
    return replace(motion, pose=move_feet(profile, feet, motion.pose, moves, reach, rise=rise, legs=legs))
