"""Steady motion, as a speed, a turn rate, a direction and a slope, and the points on a space's axes that ask for it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths import ground
from . import trajectory
from .axes import Axis

MOTION = ("speed", "turn_rate", "travel_angle", "slope")
VELOCITY = frozenset({"velocity_forward", "velocity_left"})


def motion_at(axes: Sequence[Axis], points: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Return the (count, 4) `MOTION` that (count, axes) points ask for, with `otherwise` where they say nothing."""
    motion, values = otherwise.copy(), dict(zip((axis.name for axis in axes), points.T, strict=True))
    for column, name in enumerate(MOTION):
        motion[:, column] = values.get(name, otherwise[:, column])
    if values.keys() >= VELOCITY:
        velocity = values["velocity_forward"] + 1j * values["velocity_left"]
        motion[:, 0], motion[:, 2] = np.abs(velocity) / np.cos(motion[:, 3]), np.angle(velocity)
    if trajectory.NAMES[0] in values:
        arcs = [trajectory.to_arc(row) for row in np.column_stack([values[name] for name in trajectory.NAMES])]
        motion[:, :3] = arcs
    return motion


def velocity_of(motion: np.ndarray) -> np.ndarray:
    """Return the (...) velocity over the ground of (..., 4) `MOTION`: forward, plus i times left."""
    return motion[..., 0] * np.cos(motion[..., 3]) * np.exp(1j * motion[..., 2])


def queries_for(axes: Sequence[Axis], motion: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Return (count, axes) queries for (count, 4) `MOTION`. Axes that it says nothing of keep `otherwise`."""
    values, velocity = dict(zip(MOTION, motion.T, strict=True)), velocity_of(motion)
    values |= {"velocity_forward": velocity.real, "velocity_left": velocity.imag}
    if any(axis.is_trajectory for axis in axes):
        turns = motion[:, 1:2] * trajectory.TIMES
        places = velocity[:, None] * trajectory.TIMES * ground.chord_ratio(turns) * np.exp(0.5j * turns)
        values |= dict(zip(trajectory.NAMES, trajectory.join(places, turns).T, strict=True))
    queries = np.broadcast_to(otherwise, (len(motion), len(axes))).copy()
    for column, axis in enumerate(axes):
        queries[:, column] = values.get(axis.name, queries[:, column])
    return queries.round(9)  # Rounding noise would make every frame of a straight a new query.
