"""Trajectories: where a character will be, and which way it will face, at three moments of the next second.

A trajectory is (..., 12): for each moment, metres forward and left, then the forward and left parts of the facing.
"""

from __future__ import annotations

import numpy as np

from ..anim.pose import interpolate
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import YAW

TIMES = np.array([1, 2, 3]) / 3  # Seconds ahead, as in Daniel Holden's "Animation Blend Spaces without Triangulation".
NAMES = tuple(
    f"trajectory:{number}_{part}"
    for number in (1, 2, 3)
    for part in ("forward", "left", "facing_forward", "facing_left")
)
ARC = ("speed", "turn_rate", "travel_angle")  # What `of_arc` takes.


def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (..., 3) places as complex forward + i left, and (..., 3) turns in radians."""
    moments = values.reshape(*values.shape[:-1], 3, 4)
    return moments[..., 0] + 1j * moments[..., 1], np.unwrap(np.arctan2(moments[..., 3], moments[..., 2]))


def join(places: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The inverse of `split`."""
    return np.stack([places.real, places.imag, np.cos(turns), np.sin(turns)], axis=-1).reshape(*turns.shape[:-1], 12)


def straightened(values: np.ndarray) -> np.ndarray:
    """Return (..., 12) coordinates in which trajectories mix as motion does: each arc laid straight, and its turn.

    The plain mean of a slow left turn and a fast right one drifts to the right, but their blend does not.
    """
    places, turns = split(values)
    straight = places / _bend(turns)
    return np.stack([straight.real, straight.imag, np.zeros_like(turns), turns], axis=-1).reshape(values.shape)


def bent(straight: np.ndarray) -> np.ndarray:
    """The inverse of `straightened`."""
    turns = straight[..., 3::4]
    return join((straight[..., ::4] + 1j * straight[..., 1::4]) * _bend(turns), turns)


def _bend(turns: np.ndarray) -> np.ndarray:
    """Return the complex chords of unit arcs. Near a full circle the chord no longer tells the arc's length."""
    return np.maximum(ground.chord_ratio(turns), 0.2) * np.exp(0.5j * turns)


def of_arc(speed: float = 0.0, turn_rate: float = 0.0, travel_angle: float = 0.0) -> np.ndarray:
    """Return the (12,) trajectory of steady motion, in metres, seconds and radians."""
    turns = turn_rate * TIMES
    return join(speed * TIMES * ground.chord_ratio(turns) * np.exp(1j * (travel_angle + turns / 2)), turns)


def to_arc(values: np.ndarray) -> tuple[float, float, float]:
    """Return the speed, turn rate and travel angle of the steady motion nearest a (12,) trajectory."""
    places, turns = split(values)
    turn_rate = float(turns @ TIMES / (TIMES @ TIMES))
    unit = split(of_arc(1.0, turn_rate))[0]
    velocity = np.vdot(unit, places) / np.vdot(unit, unit).real
    return float(abs(velocity)), turn_rate, float(np.angle(velocity)) if abs(velocity) > 1e-6 else 0.0


def by_frame(steps: np.ndarray, duration: float, loop: bool) -> np.ndarray:
    """Return the (count + 1, 12) trajectory from each frame of (count, 4) steps. A one-shot stops at its end."""
    count = len(steps)
    if not count or duration <= 0:
        return np.tile(of_arc(), (count + 1, 1))
    laps = 1 + int(np.ceil(TIMES[-1] / duration)) if loop else 1
    path = ground.from_steps(np.tile(steps, (laps, 1)), np.zeros(4))
    frames = np.arange(count + 1)[:, None] + TIMES * count / duration
    later, now = interpolate(path, frames.ravel()).reshape(count + 1, 3, 4), path[: count + 1, None]
    seen = ground.seen_from(now, later[..., :3])
    return join(seen[..., 0] + 1j * seen[..., 1], later[..., YAW] - now[..., YAW])


def of_steps(steps: np.ndarray, duration: float, loop: bool) -> np.ndarray:
    """Return a clip's (12,) trajectory: a loop's mean over its cycle, or a one-shot's from its start."""
    frames = by_frame(steps, duration, loop)
    return frames[:-1].mean(axis=0) if loop and len(steps) else frames[0]


def correction(have: np.ndarray, want: np.ndarray) -> tuple[float, float, float]:
    """Return the stride factor, and the direction and turn rate to add, that bring one trajectory nearest another."""
    (places, turns), (goals, goal_turns) = split(have), split(want)
    turn_rate = float(wrap(goal_turns - turns) @ TIMES / (TIMES @ TIMES))
    bent = places * np.exp(0.5j * turn_rate * TIMES)
    size = np.vdot(bent, bent).real
    change = np.vdot(bent, goals) / size if size > 1e-9 and np.abs(goals).max() > 1e-6 else 1.0
    return float(abs(change)), float(np.angle(change)), turn_rate
