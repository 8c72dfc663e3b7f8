"""Where the toes go in a gap that has no model: a planted foot stays, and one that changes place lifts and steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.smoothing import ease, hermite
from ..maths.vectors import length
from .footsteps import QUICKEST, REACH, Stance, in_reach_of_ends, least_aloft, strides, takes_strides

# In body sizes.
_SAME_SPOT = (0.015, 0.04)  # Within which a foot has surely stayed put, and beyond which it has stepped.
_RESTING = (0.15, 0.4)  # Likewise for its speed, a second.
_STROLLING = 0.35  # The hips' speed, a second.
# A toe below the first is down if it is seen at rest; in a lone key pose, the second.
_NEAR_FLOOR, _ON_FLOOR = 0.04, 0.015
_LIFT, _LEAP = 0.045, 0.1  # How high a step swings, and the height of all toes from which it is a jump.
_SWING = 0.4  # Seconds.
_TURN = np.radians(30)  # Of the hips, beyond which feet step round.


@dataclass(frozen=True, eq=False)
class End:
    """The toes on the frame before a gap, or after it."""

    places: np.ndarray  # (feet, 3)
    velocities: np.ndarray | None  # (feet, 3) metres a frame, unless it is a key pose alone
    floor: float  # which is no higher than this, unless a foot is seen to rest on it


def toe_goals(
    toes: np.ndarray, hips: np.ndarray, turn: float, start: End, end: End, size: float, fps: float
) -> tuple[np.ndarray, bool]:
    """Return where the (frames, feet, 3) `toes` should be, and whether that takes strides.

    They and the (frames, 3) `hips` include both ends. The hips `turn` by that many radians on the way.
    """
    frames, moves = len(toes) - 1, end.places - start.places
    still = [
        np.ones(len(moves))
        if side.velocities is None
        else _fading(length(side.velocities[:, :2]) * fps / size, _RESTING)
        for side in (start, end)
    ]
    floors = [_floor(side, size, fps) for side in (start, end)]
    floors = [min(floors)] * 2 if abs(floors[1] - floors[0]) < _NEAR_FLOOR * size else floors
    heights = [(side.places[:, 2] - floor) / size for side, floor in zip((start, end), floors, strict=True)]
    hold = _fading(length(moves) / size, _SAME_SPOT) * np.minimum(*still) * (heights[0] < _NEAR_FLOOR)
    part = np.linspace(0, 1, len(toes))[:, None, None]
    goals = toes.copy()
    # A foot that rests at one end leaves or reaches that spot gently, whatever its leg's joints would do.
    for side, other, slow, height, away in zip(
        (start, end), (end, start), still, heights, (part**2, (1 - part) ** 2), strict=True
    ):
        if side.velocities is not None:
            gentle = side.places + away * (other.places - side.places)
            goals[..., :2] += (slow * (height < _NEAR_FLOOR))[:, None] * (1 - away) * (gentle - goals)[..., :2]
    goals += hold[:, None] * (start.places + part * moves - goals)
    if frames < QUICKEST * fps:
        return goals, False

    down = [
        (slow > 0.5) & (height < (_ON_FLOOR if side.velocities is None else _NEAR_FLOOR))
        for side, slow, height in zip((start, end), still, heights, strict=True)
    ]
    # On a treadmill no foot stays and the body goes nowhere, so a foot that slides is meant to.
    travel, far = (hips[-1] - hips[0])[:2], length(moves[:, :2])
    at_rest = start.velocities is not None and end.velocities is not None and bool((down[0] & down[1]).all())
    grounded = at_rest or abs(turn) > _TURN or (hold > 0.5).any()
    stepping = (far > _SAME_SPOT[1] * size) & ((moves[:, :2] @ travel > 0.1 * far**2) | grounded)
    striding = takes_strides(hips, size, fps) and all(height.min() < _LEAP for height in heights)
    stepping &= down[0] | down[1] | striding
    if (down[0] | down[1]).any():
        goals[..., 2] = np.maximum(goals[..., 2], min(floors))
    in_turn = [
        foot for foot in np.argsort(start.places[:, :2] @ travel).tolist() if (stepping & down[0] & down[1])[foot]
    ]
    if len(in_turn) == len(moves) == 4:  # Diagonal feet go together.
        in_turn = [0, 1, 3, 2]
    places, above, walks = np.array([start.places, end.places]), [], []
    speeds = [np.zeros(len(moves)) if side.velocities is None else length(side.velocities) for side in (start, end)]
    aloft = least_aloft(np.array(heights) * size, np.array(speeds), size, fps)
    for first_foot in range(0, len(moves), 2):
        # Forefeet keep up with the shoulders, which are over the middle of the pair.
        pair = slice(first_foot, first_foot + 2)
        offsets = (places[:, pair].mean(axis=1) - hips[[0, -1]]) * (len(moves) > 2)
        above.append(hips + offsets[0] + part[:, 0] * (offsets[1] - offsets[0]))
        if striding:
            walks += strides(
                above[-1], places[:, pair], np.array(down)[:, pair], aloft[:, pair], floors, len(above) % 2, size, fps
            )
    for foot in np.flatnonzero(stepping).tolist():
        first, last = start.places[foot], end.places[foot]
        velocities = [
            np.zeros(3) if flags[foot] else moves[foot] / frames if side.velocities is None else side.velocities[foot]
            for side, flags in zip((start, end), down, strict=True)
        ]
        swing = min(fps * np.clip(far[foot] / (1.6 * size), QUICKEST, _SWING), frames)
        swing = min(swing, max(2 * far[foot] / max(*map(length, velocities), 1e-12), 2))
        off, on = (frames - swing if down[0][foot] else 0.0), (swing if down[1][foot] else frames)
        if foot in in_turn:
            turns = 2 if len(in_turn) > 1 and frames > 2 * QUICKEST * fps else 1
            off, on = (in_turn.index(foot) % turns + np.array([0.0, 1.0])) * frames / turns
        body = above[foot // 2]
        off, on = min(off, _within_reach(body, first, size)), max(on, frames - _within_reach(body[::-1], last, size))
        stances = [(0.0, off, first), (on, float(frames), last)]
        if striding:
            stances = in_reach_of_ends(walks[foot], velocities, QUICKEST * fps)
        goals[:, foot] = _walked(stances, velocities, min(floors), size)
    return goals, striding


def held_in_place(points: np.ndarray, size: float) -> np.ndarray:
    """Return (frames, limbs, 3) `points`, of which those that end where they began do not move between."""
    hold = _fading(length(points[-1] - points[0]) / size, _SAME_SPOT)
    hold *= points[0, :, 2] < points[0, :, 2].min() + _NEAR_FLOOR * size
    return points + hold[:, None] * (np.linspace(points[0], points[-1], len(points)) - points)


def _floor(side: End, size: float, fps: float) -> float:
    lowest = float(side.places[:, 2].min())
    rests = side.velocities is not None and length(side.velocities).min() * fps < _RESTING[0] * size
    return lowest if rests or lowest < side.floor + _NEAR_FLOOR * size else side.floor


def stays_over_feet(hips: np.ndarray, toes: np.ndarray, size: float, fps: float) -> bool:
    """Return whether (frames, 3) `hips` would bend down to (frames, feet, 3) `toes`. A walker rolls onto them."""
    slow = length((hips[-1] - hips[0])[:2]) * fps < _STROLLING * size * (len(hips) - 1)
    return bool(slow or length(toes[-1] - toes[0]).min() < _SAME_SPOT[0] * size)


def _within_reach(hips: np.ndarray, place: np.ndarray, size: float) -> float:
    """Return for how many frames a foot can stay at `place`."""
    away = length((hips - place)[:, :2])
    beyond = away > max(REACH * size, away[0] + 1e-9)
    return float(beyond.argmax() - 1 if beyond.any() else len(hips) - 1)


def _walked(stances: list[Stance], velocities: list[np.ndarray], floor: float, size: float) -> np.ndarray:
    """Return the (frames, 3) places of a toe that swings from each stance to the next."""
    time = np.arange(round(stances[-1][1]) + 1.0)[:, None]
    places = np.tile(stances[0][2], (len(time), 1))
    for index in range(len(stances) - 1):
        (_, off, first), (on, _, last) = stances[index : index + 2]
        part, far = np.clip((time - off) / (on - off), 0, 1), length(last - first)
        # A fast foot at either end would otherwise fly far past where it is going.
        leaving, arriving = (
            velocity * used * min(on - off, 3 * far / max(length(velocity), 1e-12))
            for velocity, used in zip(velocities, (index == 0, index == len(stances) - 2), strict=True)
        )
        places += hermite(part, last - first, leaving, arriving)
        clearance = min(abs(last[2] - first[2]), max(first[2], last[2]) - floor) / 2
        places[:, 2:] += max(min(_LIFT * size, 0.25 * far) - clearance, 0.0) * (4 * part * (1 - part)) ** 1.5
    places[:, 2] = np.maximum(places[:, 2], floor)
    return places


def _fading(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return ease((limits[1] - values) / (limits[1] - limits[0]))
