"""The last small correction that makes a blend measure what was asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..analysis import trajectory
from ..maths import ground
from ..maths.euler import wrap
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
Values = Mapping[str, np.ndarray]  # (blends,) on each axis


class Trim(NamedTuple):
    stride: float = 1.0  # factor
    turn_rate: float = 0.0  # radians a second, added
    direction: float = 0.0  # radians, added
    slope: float = 0.0  # radians, added


NO_TRIM, LIMITS = np.array(Trim()), np.array([MAX_STRIDE, MAX_TURN_RATE, MAX_DIRECTION, MAX_SLOPE])


def trimmed_steps(steps: np.ndarray, stride: Amount, turn: Amount, direction: Amount, slope: Amount) -> np.ndarray:
    """Return (..., 4) `steps`, longer by the factor `stride` and with radians added. Each may be (...)."""
    trimmed, flat = np.empty(steps.shape), ground.as_complex(steps) * (stride * np.exp(1j * direction))
    trimmed[..., FORWARD], trimmed[..., LEFT] = flat.real, flat.imag
    trimmed[..., UP], trimmed[..., YAW] = steps[..., UP] * stride + np.tan(slope) * np.abs(flat), steps[..., YAW] + turn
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
    steps: np.ndarray, duration: float, loop: bool, goal: Values, measure: Callable[[np.ndarray], Values]
) -> tuple[np.ndarray, np.ndarray, Values]:
    """Return (count, blends, 4) `steps` trimmed towards `goal`, their (blends, 4) `Trim`s, and what `measure` finds."""
    trims, trimmed, measured = NO_TRIM + np.zeros(steps.shape[1:]), steps, measure(steps)
    moves = steps.any(axis=(0, 2))
    # A loop turns evenly. A one-shot turns while it moves, and not as it stands at either end.
    activity = np.ones((len(steps), 1)) if loop else np.linalg.norm(steps, axis=-1)
    seconds = activity * (duration / (activity.sum(axis=0) + 1e-30))
    for _ in range(_ROUNDS if len(steps) else 0):
        better = _improved(trims, goal, measured, duration)
        if not np.count_nonzero(lacking := moves & (np.abs(better - trims).max(axis=1) >= _EXACT)):
            break
        trims = np.where(lacking[:, None], better, trims)
        stride, turn_rate, direction, slope = trims.T
        trimmed = trimmed_steps(steps, stride, turn_rate * seconds, direction, slope)
        measured = measure(trimmed)
    return trimmed, trims, measured


def _improved(trims: np.ndarray, goal: Values, measured: Values, duration: float) -> np.ndarray:
    def lacking(name: str) -> Amount:
        return goal[name] - measured[name] if name in goal else 0.0

    wanted, present = (
        own.get("velocity_forward", 0.0) + 1j * own.get("velocity_left", 0.0) for own in (goal, measured)
    )
    pace = next((name for name in ("speed", "distance") if name in goal), None)
    ratio = _ratio(goal[pace], measured[pace]) if pace else _ratio(np.abs(wanted), np.abs(present))
    direction = wrap(np.asarray(lacking("travel_angle")))
    if {"velocity_forward", "velocity_left"} <= goal.keys():
        both_go = np.minimum(np.abs(wanted), np.abs(present)) > _EXACT
        direction = np.where(both_go, np.angle(wanted * np.conj(present)), direction)
    turn_rate = lacking("turn_rate") if "turn_rate" in goal else lacking("turn_angle") / duration
    if trajectory.NAMES[0] in goal:
        have, want = (np.column_stack([values[name] for name in trajectory.NAMES]) for values in (measured, goal))
        ratio, direction, turn_rate = np.transpose([*map(trajectory.correction, have, want)])
    better = trims.copy()
    better[:, 0] *= ratio
    for column, added in enumerate((turn_rate, direction, lacking("slope")), 1):
        better[:, column] += added
    return np.minimum(np.maximum(better, NO_TRIM - LIMITS), NO_TRIM + LIMITS)


def _ratio(wanted: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Travel too small to see is not worth trimming."""
    return np.where((present > 1e-6) & (np.maximum(wanted, present) > UNSEEN), wanted / (present + 1e-300), 1.0)
