"""Shapes in the scene: the path ahead, trajectories, and a rig's profile on the posed character. World metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..analysis import trajectory
from ..analysis.profile import RigProfile, foot_points
from ..maths import ground
from ..maths.ground import YAW
from ..maths.vectors import on_circle
from ..space.blend import Blend
from ..space.space import BlendSpace
from .canvas import faded
from .style import Style

Groups = list[tuple[np.ndarray, ArrayLike]]  # Shapes, with one colour or one for each.
_DART = np.array([[[1, 0, 0], [-0.7, 0.7, 0], [-0.25, 0, 0]], [[1, 0, 0], [-0.25, 0, 0], [-0.7, -0.7, 0]]])
_OUTLINE = np.array([_DART[0, 0], _DART[0, 1], _DART[0, 2], _DART[1, 2], _DART[0, 0]])
_CIRCLE = on_circle(np.linspace(0, 2 * np.pi, 33), 0.0)
_RINGS = np.array([_CIRCLE, _CIRCLE[:, [0, 2, 1]], _CIRCLE[:, [2, 0, 1]]])  # A ball, seen from any side.
# From the start and the three places to a smooth curve through them.
_CURVE = np.vander(np.linspace(0, 1, 25), 4) @ np.linalg.inv(np.vander(np.append(0, trajectory.TIMES), 4))


@dataclass(frozen=True, eq=False)
class Shapes:
    triangles: np.ndarray  # (count, 3, 3)
    triangle_colors: np.ndarray  # (count, 4)
    lines: np.ndarray  # (count, 2, 3)
    line_colors: np.ndarray  # (count, 4)

    @classmethod
    def of(cls, triangles: Groups, lines: Groups) -> Shapes:
        joined = []
        for groups, corners in ((triangles, 3), (lines, 2)):
            shaped = [(points.reshape(-1, corners, 3), np.asarray(tint).reshape(-1, 4)) for points, tint in groups]
            joined.append(np.concatenate([np.zeros((0, corners, 3)), *(points for points, _ in shaped)]))
            joined.append(np.vstack([np.zeros((0, 4)), *(np.broadcast_to(t, (len(p), 4)) for p, t in shaped)]))
        return cls(*joined)


def chained(points: np.ndarray) -> np.ndarray:
    """Return (..., count - 1, 2, 3) segments along (..., count, 3) points."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2)


def path_shapes(path: np.ndarray, fps: float, size: float, style: Style) -> Shapes:
    """Return a (frames, 4) path as a fading line, with an arrow that shows the facing every half second."""
    if len(path) < 2 or np.ptp(path, axis=0).max() < 1e-3 * size:
        return Shapes.of([], [])
    lifted = path + np.array([0, 0, 0.004 * size, 0])
    colors = np.column_stack([np.tile(style.measured[:3], (len(path), 1)), np.linspace(1, 0.25, len(path))])
    marked = np.unique(np.append(np.arange(0, len(path), max(round(fps / 2), 1))[1:], len(path) - 1))
    dart = 0.05 * size * _DART
    arrows = ground.placed_at(lifted[marked, None, None], np.broadcast_to(dart, (len(marked), 2, 3, 3)))
    return Shapes.of([(arrows, np.repeat(colors[marked], 2, axis=0))], [(chained(lifted[:, :3]), colors[1:])])


def trajectory_shapes(space: BlendSpace, blend: Blend, placement: np.ndarray, style: Style) -> Shapes:
    """Return both from the (4,) `placement`. The result's solid arrows fit inside the request's hollow ones."""
    parts, size = [axis.is_trajectory for axis in space.axes], space.skeleton.size
    asked, asked_curve = _on_ground(blend.requested[parts], placement, 0.003 * size)
    got, got_curve = _on_ground(blend.measured[parts], placement, 0.005 * size)
    hollow = ground.placed_at(asked[:, None], np.tile(0.09 * size * _OUTLINE, (3, 1, 1)))
    solid = ground.placed_at(got[:, None, None], np.tile(0.055 * size * _DART, (3, 1, 1, 1)))
    lines = [(asked_curve, style.request), (hollow, style.request), (got_curve, style.measured)]
    return Shapes.of([(solid, style.measured)], [(chained(points), color) for points, color in lines])


def _on_ground(values: np.ndarray, placement: np.ndarray, lift: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a (12,) trajectory's (3, 4) placements, and (count, 3) points of the way through them."""
    places, turns = trajectory.split(values)
    places = np.append(0, places)
    points = ground.placed_at(placement, np.column_stack([places.real, places.imag, np.full(4, lift)]))
    return np.column_stack([points[1:], placement[YAW] + turns]), _CURVE @ points


def profile_shapes(profile: RigProfile, world: np.ndarray, style: Style) -> Shapes:
    """Return the spine and legs, a ball on each foot, and the floor with an arrow ahead, for (nodes, 4, 4) matrices."""
    joints, size = world[:, :3, 3], profile.size
    toes = foot_points(profile.feet, world[None])[0]
    lines: Groups = [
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
    arrow = ground.placed_at(stands, 0.08 * size * _DART + [radius + 0.08 * size, 0.0, 0.0])
    return Shapes.of([(arrow, style.hull)], lines)
