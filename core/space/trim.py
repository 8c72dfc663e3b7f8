"""The last small correction that makes a blend measure what was asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis import trajectory
from ..maths import ground
from ..maths.ground import FORWARD, LEFT, UP, YAW
from ..maths.spring import Amount

# Past these a trim shows as skating, so the blend is delivered short instead.
MAX_STRIDE = 0.15
MAX_TURN_RATE = np.radians(10)
MAX_DIRECTION = np.radians(10)
MAX_SLOPE = np.radians(5)
_ROUNDS = 4  # The four trims disturb each other slightly.
_EXACT = 1e-7
UNSEEN = 0.005  # Metres, or metres a second.


@dataclass(frozen=True)
class Trim:
    stride: float = 1.0  # factor
    turn_rate: float = 0.0  # radians a second, added
    direction: float = 0.0  # radians, added
    slope: float = 0.0  # radians, added

    def apply(self, steps: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return trimmed_steps(steps, self.stride, self.turn_rate * seconds, self.direction, self.slope)


def trimmed_steps(steps: np.ndarray, stride: Amount, turn: Amount, direction: Amount, slope: Amount) -> np.ndarray:
    """Return (count, 4) `steps`, longer by the factor `stride` and with radians added. Each may be (count,)."""
    trimmed, flat = np.empty_like(steps), ground.as_complex(steps) * (stride * np.exp(1j * direction))
    trimmed[:, FORWARD], trimmed[:, LEFT] = flat.real, flat.imag
    trimmed[:, UP], trimmed[:, YAW] = steps[:, UP] * stride + np.tan(slope) * np.abs(flat), steps[:, YAW] + turn
    return trimmed


def within_reach(names: Sequence[str], edge: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return the (count, axes) points of the hull's `edge`, moved towards `queries` by up to half of a trim.

    Hulls are often thin: straight takes all turn a little, and a ring of dodges has one length in each direction.
    """
    angles = {
        "turn_rate": MAX_TURN_RATE,
        "turn_angle": MAX_TURN_RATE,
        "travel_angle": MAX_DIRECTION,
        "slope": MAX_SLOPE,
    }
    lengths = [name in ("speed", "distance", "velocity_forward", "velocity_left") for name in names]
    margin = (np.array([angles.get(name, 0.0) for name in names]) + MAX_STRIDE * np.abs(edge) * lengths) / 2
    if trajectory.NAMES[0] in names:
        columns = [names.index(name) for name in trajectory.NAMES]
        travelled = np.abs(trajectory.split(edge[:, columns])[0])
        leeway = np.stack(np.broadcast_arrays(MAX_STRIDE * travelled, MAX_TURN_RATE * trajectory.TIMES), axis=-1)
        margin[:, columns] = np.repeat(leeway.reshape(len(edge), -1), 2, axis=1) / 2
    return edge + np.clip(queries - edge, -margin, margin)


def trim_steps(
    steps: np.ndarray,
    duration: float,
    loop: bool,
    goal: Mapping[str, float],
    measure: Callable[[np.ndarray], dict[str, float]],
) -> tuple[np.ndarray, Trim, dict[str, float]]:
    """Return (count, 4) `steps` trimmed towards `goal`, the trim, and what `measure` finds in them."""
    trim, trimmed, measured = Trim(), steps, measure(steps)
    if not np.count_nonzero(steps):
        return trimmed, trim, measured
    # A loop turns evenly. A one-shot turns while it moves, and not as it stands at either end.
    activity = np.ones(len(steps)) if loop else np.linalg.norm(steps, axis=1)
    seconds = activity * (duration / activity.sum())
    for _ in range(_ROUNDS):
        better = _improved(trim, goal, measured, duration)
        if max(abs(a - b) for a, b in zip(vars(better).values(), vars(trim).values(), strict=True)) < _EXACT:
            break
        trim, trimmed = better, better.apply(steps, seconds)
        measured = measure(trimmed)
    return trimmed, trim, measured


def _improved(trim: Trim, goal: Mapping[str, float], measured: Mapping[str, float], duration: float) -> Trim:
    def lacking(name: str) -> float:
        return goal[name] - measured[name] if name in goal else 0.0

    wanted, present = (
        complex(values.get("velocity_forward", 0.0), values.get("velocity_left", 0.0)) for values in (goal, measured)
    )
    pace = next((name for name in ("speed", "distance") if name in goal), None)
    ratio = _ratio(goal[pace], measured[pace]) if pace else _ratio(abs(wanted), abs(present))
    direction = math.remainder(lacking("travel_angle"), math.tau)
    if {"velocity_forward", "velocity_left"} <= goal.keys() and min(abs(wanted), abs(present)) > _EXACT:
        direction = float(np.angle(wanted / present))
    turn_rate = lacking("turn_rate") if "turn_rate" in goal else lacking("turn_angle") / duration
    if trajectory.NAMES[0] in goal:
        have, want = (np.array([values[name] for name in trajectory.NAMES]) for values in (measured, goal))
        ratio, direction, turn_rate = trajectory.correction(have, want)
    return Trim(
        stride=1 + _limited(trim.stride * ratio - 1, MAX_STRIDE),
        turn_rate=_limited(trim.turn_rate + turn_rate, MAX_TURN_RATE),
        direction=_limited(trim.direction + direction, MAX_DIRECTION),
        slope=_limited(trim.slope + lacking("slope"), MAX_SLOPE),
    )


def _ratio(wanted: float, present: float) -> float:
    """Travel too small to see is not worth trimming."""
    return wanted / present if present > 1e-6 and max(wanted, present) > UNSEEN else 1.0


def _limited(value: float, limit: float) -> float:
    return float(min(max(value, -limit), limit))
