"""Where and when feet come down in a gap that is too long for one step."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ..anim.pose import interpolate
from ..maths.ground import accumulated

# In body sizes.
REACH = 0.22  # Over the ground, from the hips to a planted toe.
_AHEAD = 0.04  # By which a toe leads the hips when they are over its foot.
_STRIDE = 0.45  # At a crawl. It grows by the way that is covered in `_LENGTHENING`.
_STANCE = 0.3  # Strides, at most, that a foot stays down on either side of the hips.
_BRISKEST = 25.0  # A toe's acceleration, each second squared.
# In seconds.
QUICKEST = 0.22  # Of swings.
_ONE_STEP, _LENGTHENING = 0.6, 0.3

Stance = tuple[float, float, np.ndarray]  # Its first and last frames, and its (3,) place.


def takes_strides(hips: np.ndarray, size: float, fps: float) -> bool:
    """Return whether (frames, 3) `hips` go too far, for too long, for one step."""
    return bool(np.linalg.norm((hips[-1] - hips[0])[:2]) > _STRIDE * size and len(hips) - 1 > _ONE_STEP * fps)


def strides(
    hips: np.ndarray,
    places: np.ndarray,
    down: np.ndarray,
    aloft: np.ndarray,
    floors: list[float],
    leader: int,
    size: float,
    fps: float,
) -> list[list[Stance]]:
    """Return the stances of each of a pair of feet that keep up with (frames, 3) `hips`.

    Their (2, feet, 3) `places` at the two ends, and whether they are (2, feet) `down` there, give their phases. One
    that is not stays (2, feet) frames `aloft` at least. From side by side, the `leader` goes first.
    """
    time, track = np.arange(len(hips), dtype=float), hips[:, 0] + 1j * hips[:, 1]
    moves = np.abs(np.diff(track)) + 1e-9
    heading = np.gradient(track) + 0.2 * (track[-1] - track[0]) / len(hips)
    heading /= np.maximum(np.abs(heading), 1e-12)
    # The way is measured in strides, which are longer where the hips go faster.
    lengths = _STRIDE * size + _LENGTHENING * moves * fps
    along, reaches = accumulated(moves / lengths), np.minimum(REACH * size / lengths, _STANCE)
    reach = reaches[[0, -1], None]
    offsets = (places[..., 0] + 1j * places[..., 1] - track[[0, -1], None]) / heading[[0, -1], None]
    ahead = (offsets.real - _AHEAD * size) / lengths[[0, -1], None]
    swung = np.clip(0.5 + ahead / (2.4 * reach), 0, 1)
    # How far along their way the hips are when they pass over each foot's first and last footfalls.
    early = np.where(down[0], ahead[0], reach[0] + (1 - swung[0]) * (1 - 2 * reach[0]))
    late = along[-1] + np.where(down[1], ahead[1], -reach[1] - swung[1] * (1 - 2 * reach[1]))
    # A runner's foot trails for a while after it has left, so its place alone does not tell how long ago that was.
    early = np.where(down[0], early, np.maximum(early, np.interp(aloft[0], time, along) + reach[0]))
    late = np.where(down[1], late, np.minimum(late, np.interp(time[-1] - aloft[1], time, along) - reach[1]))
    early, late, counts = _in_turn(early, late, down, leader)

    found = []
    for foot, (starts_down, ends_down) in enumerate(down.T.tolist()):
        count = max(int(counts[foot]), starts_down + ends_down - 1)
        first, last = early[foot], late[foot]
        only = first if starts_down else last if ends_down else (first + last) / 2
        marks = np.linspace(first, last, count + 1) if count else [only]  # -1 leaves a foot in the air throughout.
        most = _STANCE * abs(last - first) / count if count > 0 else _STANCE
        stances = [(0.0, 0.0, places[0, foot]), (time[-1], time[-1], places[1, foot])]
        for index, mark in enumerate(marks):
            near = min(float(np.interp(mark, along[:-1], reaches)), most)
            lands, over, lifts = np.interp(mark + np.array([-near, 0, near]), along, time).tolist()
            lands, lifts = (min(max(frame, 1.0), time[-1] - 1) for frame in (lands, lifts))
            if index == 0 and starts_down:
                stances[0] = (0.0, min(lifts, time[-1] - 2), places[0, foot])
            elif index == len(marks) - 1 and ends_down:
                stances[-1] = (max(lands, stances[-2][1] + 1), time[-1], places[1, foot])
            elif lands > stances[-2][1] and lifts > lands:
                part = over / time[-1]
                aside = heading[round(over)] * complex(_AHEAD * size, np.interp(part, [0, 1], offsets[:, foot].imag))
                spot = interpolate(track, np.array([over]))[0] + aside
                place = np.array([spot.real, spot.imag, np.interp(part, [0, 1], floors)])
                stances.insert(-1, (lands, min(lifts, time[-1] - 1 - ends_down), place))
        found.append(_unhurried(stances, (starts_down, ends_down), QUICKEST * fps))
    return found


def least_aloft(heights: np.ndarray, speeds: np.ndarray, size: float, fps: float) -> np.ndarray:
    """Return the fewest frames between the floor and toes at (...) `heights`, with `speeds` a frame."""
    briskest = _BRISKEST * size / fps**2
    return np.minimum(np.hypot(speeds / briskest, np.sqrt(4 * np.maximum(heights, 0.0) / briskest)), QUICKEST * fps)


def in_reach_of_ends(stances: list[Stance], velocities: list[np.ndarray], quickest: float) -> list[Stance]:
    """Return `stances` such that a foot in mid-swing at either end need not leap to or from the footfall beside it.

    That footfall is cut short, and then brought nearer. `velocities` are (3,) a frame, and zero where it is down.
    """
    stances = list(stances)
    for end, beside, velocity in ((0, 1, velocities[0]), (-1, -2, velocities[1])):
        speed = float(np.linalg.norm(velocity[:2]))
        if len(stances) < 3 or not speed:
            continue
        (frame, _, key), (lands, lifts, place) = stances[end], stances[beside]
        far = float(np.linalg.norm((place - key)[:2]))
        wanted, spare = min(2 * far / speed, quickest), (lifts - lands) / 2
        if end == 0:
            lands += np.clip(wanted - lands, 0, spare)
        else:
            lifts -= np.clip(wanted - (frame - lifts), 0, spare)
        frames = lands if end == 0 else frame - lifts
        if frames < quickest - 1e-6 and far > speed * frames:
            place = np.r_[(key + (place - key) * speed * frames / far)[:2], place[2]]
        stances[beside] = (lands, lifts, place)
    return stances


def _in_turn(
    early: np.ndarray, late: np.ndarray, down: np.ndarray, leader: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each foot's first and last marks, and the strides between them, such that the two never hop together.

    Of feet that stand side by side, one is taken to be half a stride out, which makes its step there a short one.
    """
    if len(early) != 2:
        return early, late, np.round(late - early)
    together = down.all(axis=1) & (np.abs([early[0] - early[1], late[0] - late[1]]) < 0.25)
    halves = np.eye(2)[[leader, 1 - leader]] / 2
    choices = []
    for first in early.mean() - halves[:1] if together[0] else [early]:
        for last in late.mean() + halves if together[1] else [late]:
            spans = last - first
            more = np.array([0, np.round(spans[1] - spans[0])])
            counts = np.round((spans - more).mean()) + more
            choices.append((np.abs(spans - counts).sum(), first, last, counts))
    return min(choices, key=lambda choice: choice[0])[1:]


def _unhurried(stances: list[Stance], down: tuple[bool, bool], quickest: float) -> list[Stance]:
    """Return `stances` cut short wherever a whole swing between them would take less than `quickest` frames."""
    times = np.array([stance[:2] for stance in stances])
    spare = 0.4 * np.diff(times, axis=1)[:, 0]
    spare[[0, -1]] *= 2
    for index, (this, following) in enumerate(pairwise(stances)):
        if (index or down[0]) and (index + 2 < len(stances) or down[1]):
            share = np.clip((quickest - following[0] + this[1]) / max(spare[index : index + 2].sum(), 1e-9), 0, 1)
            times[index, 1] -= share * spare[index]
            times[index + 1, 0] += share * spare[index + 1]
    return [(lands, lifts, stance[2]) for (lands, lifts), stance in zip(times.tolist(), stances, strict=True)]
