"""The frame rate that an engine needs. It mixes joints between two keys, which does not hold a planted foot."""

from __future__ import annotations

import numpy as np

from ..analysis.steady_motion import queries_for
from ..space.space import BlendSpace

LOW_RATE = 30.0  # Frames a second, up to which one may be doubled.
_SHORTEST_CONTACT = 5  # Frames. In fewer, half of a contact or more lies next to a key on which the foot is in the air.


def needs_more_keys(space: BlendSpace) -> bool:
    """Return whether a warp takes `space` to a speed at which its feet are down for too few frames."""
    if not space.warps or round(space.spec.fps) > LOW_RATE:
        return False
    ahead = np.array([[np.abs(space.ranges).max(), 0.0, 0.0, 0.0]])
    fastest = space.solve(queries_for(space.axes, ahead, space.ranges.mean(axis=1)))
    duty = fastest.weights[0] @ [clip.duties.mean() for clip in space.clips]
    return bool(fastest.warps["extent"][0] > 0 and duty * fastest.seconds[0] * space.spec.fps < _SHORTEST_CONTACT)
