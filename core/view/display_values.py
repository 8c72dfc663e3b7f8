"""Requests and blends as people see them. A trajectory's twelve values show as the three of the nearest steady arc."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import Axis
from ..anim.pose import interpolate
from ..space.blend import Blend
from ..space.space import BlendSpace
from .plot_area import Plane, Scale

_ARC = len(trajectory.ARC)
_STANDING = 0.02  # m/s, below which a direction is noise


def has_trajectory(axes: Sequence[Axis]) -> bool:
    return any(axis.is_trajectory for axis in axes)


def shown_axes(axes: Sequence[Axis]) -> tuple[Axis, ...]:
    arc = map(Axis, trajectory.ARC) if has_trajectory(axes) else ()
    return (*arc, *(axis for axis in axes if not axis.is_trajectory))


def to_shown(axes: Sequence[Axis], points: np.ndarray) -> np.ndarray:
    """Return (..., axes) points on the shown axes."""
    parts = np.array([axis.is_trajectory for axis in axes])
    if not parts.any():
        return points
    arcs = np.apply_along_axis(trajectory.to_arc, -1, points[..., parts])
    return np.concatenate([arcs, points[..., ~parts]], axis=-1)


def from_shown(axes: Sequence[Axis], shown: np.ndarray) -> np.ndarray:
    """Return the (..., axes) points that points on the shown axes stand for."""
    parts = np.array([axis.is_trajectory for axis in axes])
    if not parts.any():
        return shown
    points = np.zeros((*shown.shape[:-1], len(axes)))
    points[..., parts] = np.apply_along_axis(lambda arc: trajectory.of_arc(*arc), -1, shown[..., :_ARC])
    points[..., ~parts] = shown[..., _ARC:]
    return points


def shown_positions(axes: Sequence[Axis], positions: np.ndarray) -> np.ndarray:
    """As `to_shown`, for (examples, axes) positions. One that stands is put straight ahead."""
    shown = to_shown(axes, positions)
    if has_trajectory(axes):
        shown[:, 2] *= shown[:, 0] > _STANDING
    return shown


def shown_ranges(space: BlendSpace) -> np.ndarray:
    """Return the (shown axes, 2) lowest and highest values."""
    if not has_trajectory(space.axes):
        return space.ranges
    arcs = shown_positions(space.axes, space.positions)[:, :_ARC]
    ranges = np.column_stack([arcs.min(axis=0), arcs.max(axis=0)])
    if np.ptp(ranges[2]) > np.pi + 0.1:
        ranges[2] = -np.pi, np.pi
    return np.vstack([ranges, space.ranges[[not axis.is_trajectory for axis in space.axes]]])


def shown_plane(space: BlendSpace, scales: Sequence[Scale], across: str, up: str, polar: bool) -> Plane:
    """As `Plane.of`. Trajectories that differ more in direction than in turn start on that plane."""
    if has_trajectory(space.axes) and not (across or up):
        _, turn, direction = np.ptp(shown_ranges(space)[:_ARC], axis=1)
        across, up = "speed", "travel_angle" if direction > turn else "turn_rate"
    return Plane.of(scales, across, up, polar)


def at_phase(blend: Blend, phase: float) -> Blend:
    """Return `blend` with the weights that it has `phase` of the way through, which differ in a dynamic space."""
    by_frame = [part.by_frame for part in blend.parts if part.by_frame is not None]
    if not by_frame:
        return blend
    weights = np.zeros(len(blend.weights))
    weights[blend.weights != 0] = interpolate(np.transpose(by_frame), np.array([phase * blend.frames]))[0]
    return replace(blend, weights=weights, shares=weights)


def on_shown_axes(axes: Sequence[Axis], blend: Blend) -> Blend:
    if not has_trajectory(axes):
        return blend
    requested, nearest, measured = to_shown(axes, np.array([blend.requested, blend.nearest, blend.measured]))
    for point in (nearest, measured):
        point[2] = point[2] if point[0] > _STANDING else requested[2]
    return replace(blend, requested=requested, nearest=nearest, measured=measured)


def percent(weight: float) -> str:
    """With a true minus sign, which a hyphen in a clip's name cannot be taken for."""
    return f"{round(100 * weight)}%".replace("-", "\u2212")
