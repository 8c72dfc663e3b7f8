"""How a two-legged cycle is walked: whether it limps, how near its legs come, and whether it leans to balance."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from ..analysis.profile import RigProfile, foot_points
from ..maths import ground
from ..modifiers.leg_ik import Legs
from ..modifiers.warp import GRAVITY
from ..space.analyzed_clip import AnalyzedClip
from ..space.blend import Blend
from ..space.space import BlendSpace

CLEARANCE = 0.06  # Of a leg's length. The shins and feet of real walks and runs keep this far apart, at the least.
_STRAIGHT = np.radians(20)  # Of direction, and of turn a second. Past it, one foot rightly takes the longer steps.
_CREEPING = 0.1  # Body sizes a second. Slower steps have no length to compare.
_ALONG_A_BONE = np.linspace(0, 1, 6)[:, None]
_clearances: WeakKeyDictionary[AnalyzedClip, float] = WeakKeyDictionary()


def gait_figures(space: BlendSpace, blend: Blend, posed: Legs, toes: np.ndarray, down: np.ndarray) -> dict[str, float]:
    """Return the figures of `posed` legs, with (frames, 2, 3) `toes` seen from the root and when they are `down`.

    A limp or a brush of the legs that the examples have is the animator's, so only what goes beyond those counts.
    """
    gaits = [part.clip for part in blend.parts if not part.clip.travel.stands]
    forward, left, _, turn_rate = blend.walked.sum(axis=0) / blend.duration
    velocity, profile = complex(forward, left), space.profile
    if len(profile.feet) != 2 or not space.spec.loop or not gaits or abs(velocity) < _CREEPING * profile.size:
        return {}
    figures, way = {}, velocity / abs(velocity)
    if max(abs(turn_rate), abs(np.arcsin(way.imag))) < _STRAIGHT:
        figures["limp"] = 100 * max(_limp(toes, way) - max(_limp(clip.toes, way) for clip in gaits), 0.0)
    if all(foot.joints for foot in profile.feet):
        legs = posed.joints[..., :3, 3]
        allowed = min(CLEARANCE, *(_own_clearance(profile, clip) for clip in gaits))
        figures["crossing"] = 100 * max(allowed - _clearance(legs, ground.placed_at(space.clip_set.home, toes)), 0.0)
        if down.any(axis=0).all():
            over = ground.seen_from(space.clip_set.home, legs[:, :, 0].mean(axis=1))[:, None] - toes
            over = np.mean([over[down[:, foot], foot].mean(axis=0) for foot in (0, 1)], axis=0)
            lean = np.arctan2((ground.as_complex(over) / way).imag, over[2])
            balance = np.arctan(abs(velocity) * turn_rate / GRAVITY)
            figures["lean"] = np.degrees(abs(lean - balance)) * (abs(turn_rate) > _STRAIGHT)
    return figures


def _limp(toes: np.ndarray, way: complex) -> float:
    """Return the difference between the left step and the right, as a part of their mean."""
    ahead = (ground.as_complex(toes[:, 0] - toes[:, 1]) / way).real
    return float(abs(ahead.max() + ahead.min()) / (np.ptp(ahead) / 2 + 1e-9))


def _clearance(legs: np.ndarray, toes: np.ndarray) -> float:
    """Return the least distance between the lower (frames, 2, 3, 3) `legs`, in leg lengths."""
    joints = np.concatenate([legs[:, :, 1:], toes[:, :, None]], axis=2)[:, :, :, None]
    points = (joints[:, :, :-1] + _ALONG_A_BONE * np.diff(joints, axis=2)).reshape(len(legs), 2, -1, 3)
    gaps = points[:, 0, :, None] - points[:, 1, None]
    length = np.linalg.norm(np.diff(legs[0], axis=1), axis=-1).sum(axis=1).mean()
    return float(np.sqrt(np.einsum("...i,...i", gaps, gaps).min()) / length)


def _own_clearance(profile: RigProfile, clip: AnalyzedClip) -> float:
    if clip not in _clearances:
        legs = Legs.of(profile.skeleton, profile.feet, clip.pose).joints[..., :3, 3]
        _clearances[clip] = _clearance(legs, foot_points(profile.feet, profile.skeleton.world(clip.pose)))
    return _clearances[clip]
