"""The warp of a shot: that of each playback, what a route asks for beyond those, and the lean into changes of speed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from ..maths import ground
from ..maths.ground import YAW
from ..maths.smoothing import envelope, smooth
from ..modifiers.warp import Warp
from ..space.warping import is_warped, planned
from .player import Playback

_SWAY = 0.2  # Seconds. A route's speed surges within each step, which is nothing to lean into.
_INERTIA = 0.12  # Seconds. A request may jump, but a body takes time to lean.
_UNSEEN = 1e-6


def shot_warp(playbacks: Sequence[Playback], routed: np.ndarray | None, frames: int, foot_lock: bool) -> Warp | None:
    """Return the warp of `playbacks`, or None if it is nothing. `routed` are the (frames - 1, 4) steps of a route.

    Without the `foot_lock`, the legs are left as the clips have them unless a request is out of their reach.
    """
    if frames < 3 or not any(playback.space.warper for playback in playbacks):
        return None
    fps, total = playbacks[0].space.spec.fps, {field.name: np.zeros(frames, complex) for field in fields(Warp)}
    warping = np.zeros(frames)
    for playback in playbacks:
        warping[playback.span] += playback.level * bool(playback.space.warper)
        own = planned(playback.solved.motion, playback.eased.warps, playback.space.spec.warp)
        for name, values in vars(own).items():
            total[name][playback.span] += playback.level * values
    warp = Warp(**{name: v if name in ("velocity", "acceleration", "rise") else v.real for name, v in total.items()})

    if routed is not None:
        moves = smooth(np.vstack([routed, routed[-1:]]) * fps, _SWAY * fps, 1)
        turn_rate = np.append(routed[:, YAW], routed[-1, YAW]) * fps
        warp = replace(warp, velocity=ground.as_complex(moves), turn_rate=(turn_rate - warp.own_turn_rate) * warping)
    acceleration = np.gradient(warp.velocity) * fps * warping
    unsteady = foot_lock and np.abs(acceleration).max() + np.abs(warp.turn_rate).max() > _UNSEEN
    if not unsteady and not any(is_warped(playback.solved.warps) for playback in playbacks):
        return None
    eased = smooth(np.column_stack([ground.as_vectors(acceleration), warp.turn_rate]), _INERTIA * fps, 0)
    return replace(
        warp,
        acceleration=ground.as_complex(eased),
        turn_rate=eased[:, 2],
        skew=envelope(warp.skew, round(_INERTIA * fps) + 1, False),
    )
