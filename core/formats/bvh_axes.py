"""Which way is up in a BVH file, which does not say. Nearly all have Y up, so Z needs evidence."""

from __future__ import annotations

import numpy as np

from .bvh import Capture

_SAMPLES = 40
# As shares of the body's longest extent. The lowest joint is a toe or an ankle, and a run leaves the ground.
_NEAR_FLOOR = 0.15
_ON_FLOOR = 0.05
_LEAST_HEIGHT = 0.3  # A long, low animal is this high. A person who stands still is less deep.
_UPRIGHT = 1.5  # A person is this many times as tall as a stride is long.
_FLAT = 3.0  # And at rest, this many times as tall as deep.


def has_z_up(capture: Capture) -> bool:
    posed = capture.posed(slice(None, None, 1 + len(capture.values) // _SAMPLES))
    extents = np.median(np.ptp(posed, axis=1), axis=0)
    size, (_, along_y, along_z) = extents.max(), extents
    _, floor_y, floor_z = np.quantile(np.abs(posed.min(axis=1)), 0.75, axis=0)
    _, travel_y, travel_z = np.ptp(posed.mean(axis=1), axis=0)
    if along_z <= _UPRIGHT * along_y:  # Either a body with Y up, or an animal that stands on Z.
        return bool(floor_z < _ON_FLOOR * size < _NEAR_FLOOR * size < floor_y and along_z > _LEAST_HEIGHT * size)
    # Either a person with Z up, or an animal or a lying person with Y up.
    if travel_y > max(size / 2, 2 * travel_z):
        return True
    _, rest_y, rest_z = np.ptp(capture.heads, axis=0)
    if floor_y > _NEAR_FLOOR * size:
        return bool(floor_z < _NEAR_FLOOR * size or rest_z > _FLAT * rest_y)
    return bool(floor_z < _NEAR_FLOOR * size and rest_z > _UPRIGHT * rest_y)
