"""Making a run of frames end as it starts."""

from __future__ import annotations

import numpy as np

from .maths import quat
from .pose import Pose


def close_pose(pose: Pose, smoothly: bool = False) -> Pose:
    """Return the (frames, nodes) `pose` bent just enough to loop; `smoothly`, in velocity as well."""
    turns = pose.rotation
    gap, leaving, arriving = quat.to_rotvec(quat.mul(quat.inverse(turns[[-1, 0, -2]]), turns[[0, 1, -1]]))
    rotation = quat.mul(turns, quat.from_rotvec(_correction(len(pose), gap, smoothly * (leaving - arriving))))
    return Pose(close_values(pose.location, smoothly), rotation, close_values(pose.scale, smoothly))


def close_values(values: np.ndarray, smoothly: bool = False) -> np.ndarray:
    """Return (frames, ...) `values` bent just enough to loop; `smoothly`, in velocity as well."""
    kink = (values[1] - values[0]) - (values[-1] - values[-2])
    return values + _correction(len(values), values[0] - values[-1], smoothly * kink)


def _correction(frames: int, gap: np.ndarray, kink: np.ndarray) -> np.ndarray:
    """Return (frames, ...) offsets that rise by `gap`, and end `kink` a frame steeper than they start.

    The gap is spread over the whole loop, half to each end, which changes the motion least. The kink is eased out near
    the seam, since a difference of velocity that was spread far would carry the pose a long way.
    """
    index = np.arange(frames).reshape(-1, *[1] * gap.ndim)
    last = frames - 1
    from_seam = np.minimum(index, last - index)
    bump = from_seam * np.maximum(1 - from_seam / max(last / 5, 1.0), 0.0) ** 2
    return gap * (index / last - 0.5) - kink / 2 * bump
