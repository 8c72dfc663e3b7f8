"""A request that keeps changing, and what any reader must fire meanwhile."""

import numpy as np


def sweep():
    """Return a speed for each sixtieth of a second: slow swings, then quick ones, then jumps."""
    times = np.arange(1200) / 60
    jumps = np.random.default_rng(0).uniform(0.3, 4, 60).repeat(10)
    return [*(2.15 + 1.85 * np.sin(times + times**2 / 8)).tolist(), *jumps.tolist()]


def check_steps(frames):
    """`frames` has each one's phase, its value of the curve contact_l, and the names that fired."""
    fired = [(name, phase) for phase, _, names in frames for name in names]
    for name in ("foot_l_down", "foot_r_down", "foot_l_up", "foot_r_up"):
        strides = np.diff([phase for own, phase in fired if own == name])
        assert len(strides) >= int(frames[-1][0]) - 2 > 20 and np.abs(strides - 1).max() < 0.45, (name, strides)
    downs = [row for row, (_, _, names) in enumerate(frames[:-4]) if "foot_l_down" in names and row > 8]
    assert np.mean([frames[row + 3][1] for row in downs]) > 0.8 > 0.2 > np.mean([frames[row - 8][1] for row in downs])
