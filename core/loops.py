"""Making a run of frames end as it starts."""

from __future__ import annotations

import numpy as np

from .maths import quat
from .pose import Pose


def close_pose(pose: Pose, amount: float = 1.0) -> Pose:
    """Return the (frames, nodes) `pose` with `amount` of the gap between its ends spread over its length."""
    gap = quat.to_rotvec(quat.mul(quat.inverse(pose.rotation[-1]), pose.rotation[0]))
    rotation = quat.mul(pose.rotation, quat.from_rotvec(_spread(len(pose), amount * gap)))
    return Pose(close_values(pose.location, amount), rotation, close_values(pose.scale, amount))


def close_values(values: np.ndarray, amount: float = 1.0) -> np.ndarray:
    """Return (frames, ...) `values` with `amount` of the gap between their ends spread over their length."""
    return values + _spread(len(values), amount * (values[0] - values[-1]))


def _spread(frames: int, gap: np.ndarray) -> np.ndarray:
    """Return (frames, ...) offsets that rise evenly by `gap`. Each end takes half, which changes the motion least."""
    return gap * np.linspace(-0.5, 0.5, frames).reshape(-1, *[1] * gap.ndim)
