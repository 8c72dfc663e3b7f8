"""The path under one stride of a raw take."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.clip import Clip
from ...maths import ground
from ...maths.ground import FORWARD, LEFT, UP, YAW
from ..profile import RigProfile
from ..root_motion import RootMotion, centred_arc, track

_DRIFT_SLOPE, _DRIFT_DIRECTION, _DRIFT_TURN = np.radians([3, 25, 12])


def as_cycle(profile: RigProfile, clip: Clip, travel: RootMotion, keep_slope: bool, keep_direction: bool) -> RootMotion:
    """Return `travel` for a clip that is to be closed into a loop. The pose takes up whatever the path leaves out."""
    path = travel.path.copy()
    if travel.motion == "hips":
        path = centred_arc(track(profile, clip, travel.anchor))
        path[:, UP] += travel.path[0, UP] - path[0, UP]
    total = ground.to_steps(path).sum(axis=0)
    flat = np.hypot(total[FORWARD], total[LEFT])
    if flat < 0.04 * clip.skeleton.size and abs(total[YAW]) < _DRIFT_TURN:  # Someone standing only shifts about.
        still = np.tile(path.mean(axis=0), (len(path), 1))
        still[:, UP] = path[0, UP]
        return replace(travel, motion="in_place", path=still, closes=True)
    if not keep_slope or np.arctan2(abs(total[UP]), flat) < _DRIFT_SLOPE:
        path[:, UP] -= np.linspace(0, total[UP], len(path))
    # Markers are never quite square on an actor's hips, and a game wants a straight run to go straight ahead.
    direction = np.arctan2(total[LEFT], total[FORWARD])
    if travel.motion == "hips" and not keep_direction and abs(direction) < _DRIFT_DIRECTION:
        path[:, YAW] += direction * min(1.0, flat / (0.3 * clip.skeleton.size))
    return replace(travel, path=path, closes=True)
