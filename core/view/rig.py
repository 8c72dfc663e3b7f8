"""A rig's profile, drawn on the character as it is posed. World metres."""

from __future__ import annotations

import numpy as np

from ..analysis.profile import RigProfile, foot_points
from ..maths import ground
from .canvas import faded
from .stage import DART, Shapes, chained
from .style import Style

_TURNS = np.linspace(0, 2 * np.pi, 33)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(len(_TURNS))])
_RINGS = np.array([_CIRCLE, _CIRCLE[:, [0, 2, 1]], _CIRCLE[:, [2, 0, 1]]])  # A ball, seen from any side.


def profile_shapes(profile: RigProfile, world: np.ndarray, style: Style) -> Shapes:
    """Return the spine and legs, a ball on each foot, and the floor with an arrow ahead, for (nodes, 4, 4) matrices."""
    joints, size = world[:, :3, 3], profile.size
    toes = foot_points(profile.feet, world[None])[0]
    lines: list[tuple[np.ndarray, object]] = [
        (chained(joints[profile.spine]), style.active),
        (chained(joints[profile.hips] + 0.035 * size * _RINGS), style.active),
    ]
    for foot, toe in zip(profile.feet, toes, strict=True):
        color = style.problem if foot.obstacle else style.measured
        lines += [
            (chained(np.vstack([joints[list(foot.leg)], toe])), color),
            (chained(toe + 0.02 * size * _RINGS), color),
        ]
    carrier = profile.roots[-1] if profile.roots else profile.hips
    stands = np.array([*joints[profile.hips, :2], profile.floor, profile.heading(world[None], carrier)[0]])
    radius = max(0.3 * size, 1.1 * np.linalg.norm(toes[:, :2] - stands[:2], axis=1).max(initial=0.0))
    lines.append((chained(ground.placed_at(stands, radius * _CIRCLE)), faded(style.hull, 0.8)))
    arrow = ground.placed_at(stands, 0.08 * size * DART + [radius + 0.08 * size, 0.0, 0.0])
    return Shapes.of([(arrow, style.hull)], lines)
