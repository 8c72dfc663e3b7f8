"""The requested and the resulting trajectory, on the ground at the character. World metres."""

from __future__ import annotations

import numpy as np

from ..analysis import trajectory
from ..maths import ground
from ..maths.ground import YAW
from ..space.space import Blend, BlendSpace
from .stage import DART, Shapes, chained
from .style import Style

# From the start and the three places to a smooth curve through them.
_CURVE = np.vander(np.linspace(0, 1, 25), 4) @ np.linalg.inv(np.vander(np.append(0, trajectory.TIMES), 4))
_OUTLINE = np.array([DART[0, 0], DART[0, 1], DART[0, 2], DART[1, 2], DART[0, 0]])


def trajectory_shapes(space: BlendSpace, blend: Blend, placement: np.ndarray, style: Style) -> Shapes:
    """Return both from the (4,) `placement`. The result's solid arrows fit inside the request's hollow ones."""
    parts, size = [axis.is_trajectory for axis in space.axes], space.skeleton.size
    asked, asked_curve = _on_ground(blend.requested[parts], placement, 0.003 * size)
    got, got_curve = _on_ground(blend.measured[parts], placement, 0.005 * size)
    hollow = ground.placed_at(asked[:, None], np.tile(0.09 * size * _OUTLINE, (3, 1, 1)))
    solid = ground.placed_at(got[:, None, None], np.tile(0.055 * size * DART, (3, 1, 1, 1)))
    lines = [(asked_curve, style.request), (hollow, style.request), (got_curve, style.measured)]
    return Shapes.of([(solid, style.measured)], [(chained(points), color) for points, color in lines])


def _on_ground(values: np.ndarray, placement: np.ndarray, lift: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a (12,) trajectory's (3, 4) placements, and (count, 3) points of the way through them."""
    places, turns = trajectory.split(values)
    places = np.append(0, places)
    points = ground.placed_at(placement, np.column_stack([places.real, places.imag, np.full(4, lift)]))
    return np.column_stack([points[1:], placement[YAW] + turns]), _CURVE @ points
