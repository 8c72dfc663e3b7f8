"""Where the toes go in a gap that has no model: a planted foot stays, and one that changes place lifts and steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.ground import accumulated
from ..maths.smoothing import ease
from ..pose import interpolate

# In body sizes.
_SAME_SPOT = (0.015, 0.04)  # Within which a foot has surely stayed put, and beyond which it has stepped.
_RESTING = (0.15, 0.4)  # Likewise for its speed, a second.
_STROLLING = 0.35  # The hips' speed, a second.
_NEAR_FLOOR, _ON_FLOOR = 0.04, 0.015
_REACH = 0.22  # Over the ground, from the hips to a planted toe.
_LIFT = 0.045
_AHEAD = 0.04  # By which a toe leads the hips when they are over its foot.
_STRIDE = 0.45  # At a crawl. It grows by the way that is covered in `_LENGTHENING`.
# In seconds.
_QUICKEST, _SWING, _ONE_STEP = 0.22, 0.4, 0.6
_LENGTHENING = 0.3

Stance = tuple[float, float, np.ndarray]  # Its first and last frames, and its (3,) place.


@dataclass(frozen=True, eq=False)
class End:
    """The toes on the frame before a gap, or after it."""

    places: np.ndarray  # (feet, 3)
    velocities: np.ndarray | None  # (feet, 3) metres a frame, unless it is a key pose alone


def toe_goals(toes: np.ndarray, hips: np.ndarray, start: End, end: End, size: float, fps: float) -> np.ndarray:
    """Return where the (frames, feet, 3) `toes` should be. They and the (frames, 3) `hips` include both ends."""
    frames, moves = len(toes) - 1, end.places - start.places
    floors = [side.places[:, 2].min() for side in (start, end)]
    floors = [min(floors)] * 2 if abs(floors[1] - floors[0]) < _NEAR_FLOOR * size else floors
    heights = [(side.places[:, 2] - floor) / size for side, floor in zip((start, end), floors, strict=True)]
    still = [
        np.ones(len(moves))
        if side.velocities is None
        else _fading(_length(side.velocities[:, :2]) * fps / size, _RESTING)
        for side in (start, end)
    ]
    hold = _fading(_length(moves) / size, _SAME_SPOT) * np.minimum(*still) * (heights[0] < _NEAR_FLOOR)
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
    if frames < _QUICKEST * fps:
        return goals

    down = [
        (slow > 0.5) & (height < (_ON_FLOOR if side.velocities is None else _NEAR_FLOOR))
        for side, slow, height in zip((start, end), still, heights, strict=True)
    ]
    # On a treadmill no foot stays and the body goes nowhere, so a foot that slides is meant to.
    travel, far = (hips[-1] - hips[0])[:2], _length(moves[:, :2])
    stepping = (far > _SAME_SPOT[1] * size) & ((moves[:, :2] @ travel > 0.1 * far**2) | (hold > 0.5).any())
    striding = takes_strides(hips, size, fps)
    stepping &= down[0] | down[1] | striding
    if (down[0] | down[1]).any():
        goals[..., 2] = np.maximum(goals[..., 2], min(floors))
    in_turn = [
        foot for foot in np.argsort(start.places[:, :2] @ travel).tolist() if (stepping & down[0] & down[1])[foot]
    ]
    for foot in np.flatnonzero(stepping).tolist():
        first, last = start.places[foot], end.places[foot]
        velocities = [
            np.zeros(3) if flags[foot] else moves[foot] / frames if side.velocities is None else side.velocities[foot]
            for side, flags in zip((start, end), down, strict=True)
        ]
        swing = min(fps * np.clip(far[foot] / (1.6 * size), _QUICKEST, _SWING), frames)
        swing = min(swing, max(2 * far[foot] / max(*map(_length, velocities), 1e-12), 2))
        off, on = (frames - swing if down[0][foot] else 0.0), (swing if down[1][foot] else frames)
        if foot in in_turn:
            turns = 2 if len(in_turn) > 1 and frames > 2 * _QUICKEST * fps else 1
            off, on = (in_turn.index(foot) % turns + np.array([0.0, 1.0])) * frames / turns
        off, on = min(off, _within_reach(hips, first, size)), max(on, frames - _within_reach(hips[::-1], last, size))
        stances = [(0.0, off, first), (on, float(frames), last)]
        if striding:
            stances = _strides(hips, stances, (down[0][foot], down[1][foot]), floors, size, fps)
        goals[:, foot] = _walked(stances, velocities, min(floors), size)
    return goals


def takes_strides(hips: np.ndarray, size: float, fps: float) -> bool:
    """Return whether (frames, 3) `hips` go too far, for too long, for one step."""
    return bool(_length((hips[-1] - hips[0])[:2]) > _STRIDE * size and len(hips) - 1 > _ONE_STEP * fps)


def stays_over_feet(hips: np.ndarray, toes: np.ndarray, size: float, fps: float) -> bool:
    """Return whether (frames, 3) `hips` would bend down to (frames, feet, 3) `toes`. A walker rolls onto them."""
    slow = _length((hips[-1] - hips[0])[:2]) * fps < _STROLLING * size * (len(hips) - 1)
    return bool(slow or _length(toes[-1] - toes[0]).min() < _SAME_SPOT[0] * size)


def _within_reach(hips: np.ndarray, place: np.ndarray, size: float) -> float:
    """Return for how many frames a foot can stay at `place`."""
    away = _length((hips - place)[:, :2])
    beyond = away > max(_REACH * size, away[0] + 1e-9)
    return float(beyond.argmax() - 1 if beyond.any() else len(hips) - 1)


def _strides(
    hips: np.ndarray, ends: list[Stance], down: tuple[bool, bool], floors: list[float], size: float, fps: float
) -> list[Stance]:
    """Return the stances of a foot that keeps up with the hips. Its places at the `ends` give its phase."""
    first, last, time = ends[0][2], ends[1][2], np.arange(len(hips), dtype=float)
    along = accumulated(_length(np.diff(hips[:, :2], axis=0)) + 1e-9)
    heading = np.gradient(hips[:, 0] + 1j * hips[:, 1]) + 0.2 * complex(*(hips[-1] - hips[0])[:2]) / len(hips)
    heading /= np.maximum(np.abs(heading), 1e-12)
    stride = _STRIDE * size + _LENGTHENING * along[-1] / time[-1] * fps
    reach = min(_REACH * size, 0.3 * stride)
    offsets = np.array([complex(*(place - hips[at])[:2]) / heading[at] for place, at in ((first, 0), (last, -1))])
    ahead = offsets.real - _AHEAD * size
    swung = np.clip(0.5 + ahead / (2.4 * reach), 0, 1)
    # How far along their way the hips are when they pass over the first and the last of the footfalls.
    early = ahead[0] if down[0] else reach + (1 - swung[0]) * (stride - 2 * reach)
    late = along[-1] + (ahead[1] if down[1] else -reach - swung[1] * (stride - 2 * reach))
    count = max(round((late - early) / stride), 1 if all(down) else 0 if any(down) else -1)
    marks = (
        np.linspace(early, late, count + 1)
        if count
        else [early if down[0] else late if down[1] else (early + late) / 2]
    )
    reach = min(reach, 0.3 * abs(late - early) / count) if count > 0 else reach
    stances = [(0.0, 0.0, first), (time[-1], time[-1], last)]
    for index, mark in enumerate(marks):
        lands, over, lifts = np.interp(mark + np.array([-reach, 0, reach]), along, time).tolist()
        lands, lifts = (min(max(frame, 1.0), time[-1] - 1) for frame in (lands, lifts))
        if index == 0 and down[0]:
            stances[0] = (0.0, min(lifts, time[-1] - 2), first)
        elif index == len(marks) - 1 and down[1]:
            stances[-1] = (max(lands, stances[-2][1] + 1), time[-1], last)
        elif lands > stances[-2][1] and lifts > lands:
            part = over / time[-1]
            aside = heading[round(over)] * complex(_AHEAD * size, np.interp(part, [0, 1], offsets.imag))
            place = [
                *(interpolate(hips, np.array([over]))[0, :2] + (aside.real, aside.imag)),
                np.interp(part, [0, 1], floors),
            ]
            stances.insert(-1, (lands, min(lifts, time[-1] - 1 - down[1]), np.array(place)))
    return stances


def _walked(stances: list[Stance], velocities: list[np.ndarray], floor: float, size: float) -> np.ndarray:
    """Return the (frames, 3) places of a toe that swings from each stance to the next."""
    time = np.arange(round(stances[-1][1]) + 1.0)[:, None]
    places = np.tile(stances[0][2], (len(time), 1))
    for index in range(len(stances) - 1):
        (_, off, first), (on, _, last) = stances[index : index + 2]
        part, far = np.clip((time - off) / (on - off), 0, 1), _length(last - first)
        # A fast foot at either end would otherwise fly far past where it is going.
        leaving, arriving = (
            velocity * used * min(on - off, 3 * far / max(_length(velocity), 1e-12))
            for velocity, used in zip(velocities, (index == 0, index == len(stances) - 2), strict=True)
        )
        places += ease(part) * (last - first) + part * (1 - part) * ((1 - part) * leaving - part * arriving)
        clearance = min(abs(last[2] - first[2]), max(first[2], last[2]) - floor) / 2
        places[:, 2:] += max(min(_LIFT * size, 0.25 * far) - clearance, 0.0) * (4 * part * (1 - part)) ** 1.5
    places[:, 2] = np.maximum(places[:, 2], floor)
    return places


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def _fading(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return ease((limits[1] - values) / (limits[1] - limits[0]))
