"""A request may jump, but a body takes time to leave its idle's stance, or to go from forward steps to backward."""

from __future__ import annotations

import numpy as np

from ..maths.smoothing import envelope, smooth
from ..space.warper import Warper

_TURNING_ROUND = 0.17  # Seconds: the spread of the change, which takes about four times that in all.
_SQUARING_UP = 0.22  # Seconds: half of the time that it takes.


def with_inertia(
    warper: Warper, warps: np.ndarray, weights: np.ndarray, backward: np.ndarray, turn_rate: np.ndarray, fps: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (frames,) `warps` that change no faster than a body can, the (frames, examples) `backward` parts of the
    `weights` for those, and a (frames,) factor on the root's stride. With that, the root still goes as it did."""
    eased, names = warps.copy(), ("leg_yaw", "hip_yaw", "turned_away", "amplitude", "back")
    for name in names if warper.goes_one_way else names[:-1]:
        if np.ptp(warps[name]):
            eased[name] = smooth(warps[name][:, None], _TURNING_ROUND * fps, 0)[:, 0].round(9)
    if warper.goes_one_way and np.ptp(warps["back"]):
        eased["ahead"] = np.where(warps["back"] < 1, warps["ahead"], warps["behind"] + np.pi)
        eased["behind"], backward = eased["ahead"] - np.pi, eased["back"][:, None].repeat(weights.shape[1], axis=1)
        # Played the other way round, a clip turns the other way.
        eased["turn_rate"] += 2 * np.abs(eased["back"] - warps["back"]) * (turn_rate - warps["turn_rate"])

    idle = weights @ warper.idles
    if np.ptp(seen := idle * (1 - warps["settled"])) and warper.has_speed:
        seen = np.minimum(seen, 1 - envelope(np.clip(1 - seen, 0.0, 1.0), max(round(_SQUARING_UP * fps), 1), False))
        eased["settled"] = np.where(idle > 0, 1 - seen / np.maximum(idle, 1e-30), 0.0).round(9)
    return eased, backward, warps["amplitude"] / eased["amplitude"]
