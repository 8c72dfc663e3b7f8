"""Making a run of frames end as it starts."""

from __future__ import annotations

import numpy as np

from ..maths import quat
from .pose import Pose

_SEAM = 0.2  # Of the loop, on either side of the seam, over which a kink is eased out.


def close_pose(pose: Pose, smoothly: bool = False) -> Pose:
    """Return the (frames, nodes) `pose` bent just enough to loop; `smoothly`, in velocity as well."""
    closed, nodes = pose.copy(), pose.varying()
    moving = pose[:, nodes]
    rotation = close_rotations(moving.rotation, smoothly)
    closed[:, nodes] = Pose(close_values(moving.location, smoothly), rotation, close_values(moving.scale, smoothly))
    return closed


def close_rotations(turns: np.ndarray, smoothly: bool = False) -> np.ndarray:
    """As `close_values`, for (frames, ..., 4) rotations."""
    gap, leaving, arriving = quat.to_rotvec(quat.mul(quat.inverse(turns[[-1, 0, -2]]), turns[[0, 1, -1]]))
    return quat.mul(turns, quat.from_rotvec(_correction(len(turns), gap, leaving - arriving if smoothly else None)))


def close_values(values: np.ndarray, smoothly: bool = False) -> np.ndarray:
    """Return (frames, ...) `values` bent just enough to loop; `smoothly`, in velocity as well."""
    kink = (values[1] - values[0]) - (values[-1] - values[-2]) if smoothly else None
    return values + _correction(len(values), values[0] - values[-1], kink)


def _correction(frames: int, gap: np.ndarray, kink: np.ndarray | None) -> np.ndarray:
    """Return (frames, ...) offsets that rise by `gap`, and end `kink` a frame steeper than they start.

    The gap is spread over the whole loop, half to each end, which changes the motion least. The kink is eased out near
    the seam, since a difference of velocity that was spread far would carry the pose a long way.
    """
    index, last = np.arange(frames), frames - 1
    from_seam = np.minimum(index, last - index)
    bump = from_seam / 2 * np.maximum(1 - from_seam / max(_SEAM * last, 1.0), 0.0) ** 2
    offsets = np.multiply.outer(index / last - 0.5, gap)
    return offsets if kink is None else offsets - np.multiply.outer(bump, kink)
