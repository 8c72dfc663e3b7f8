"""Foot lock: when a blend's toes are planted, and where they should be then."""

from __future__ import annotations

import cmath

import numpy as np

from ..maths import ground
from ..maths.ground import YAW
from ..maths.smoothing import ease, quantile_of_sorted
from .contacts import runs

# How much of a stride is left free at each end of a contact, by how much of it the foot is down. A sprint's contact
# and a brisk walk's have nothing to spare.
_DUTY, _ROLL = (0.25, 0.32, 0.42, 0.5), (0.0, 0.035, 0.0, 0.035)
# Likewise, the part of its top speed past which a foot has set off.
_LONG_DUTY, _UNDER_WAY = (0.5, 0.6), (0.2, 0.15)
_RELEASE = 0.15  # Seconds over which a toe gets its own velocity back.
_FARTHEST = 0.15  # Body sizes. A contact that slides farther than this is meant to, and is only slowed.
_OUTWARDS = np.array([[-1], [1]])


def firmly_down(inside: np.ndarray, disputed: np.ndarray, toes: np.ndarray) -> np.ndarray:
    """Return (feet, frames) where to hold a loop's `toes`, which are that far `inside` contacts, as parts of a cycle.

    `toes` are complex places on the ground. `disputed` is true where some clip of the blend has the foot up.
    """
    down = inside >= 0
    duty = np.add.reduce(down, axis=1, dtype=float, keepdims=True) / down.shape[1]
    # At the very ends of a contact the foot still rolls, and the leg is at full stretch. Leave those free.
    landings = np.maximum(np.add.reduce(down[:, 1:] > down[:, :-1], axis=1, dtype=float, keepdims=True), 1.0)
    held = inside >= np.interp(duty, _DUTY, _ROLL) / landings * (duty < 1)
    doubtful = held & disputed
    if np.count_nonzero(
        doubtful
    ):  # A long contact, mixed with a short one, would hold a foot that has already set off.
        speeds = np.abs(toes[:, 1:] - toes[:, :-1])
        ranked = np.sort(speeds)
        slow = quantile_of_sorted(ranked, _DUTY[1])
        fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * ranked[:, -1:], slow[:, None])
        _free_ends(held, doubtful & (speeds.take(np.arange(down.shape[1]), axis=1, mode="wrap") > fast))
    held[:, 0] = held[:, -1] = held[:, 0] & held[:, -1]
    return held


def firmly_down_along(
    inside: np.ndarray, duty: np.ndarray, disputed: np.ndarray, toes: np.ndarray, around: int
) -> np.ndarray:
    """As `firmly_down`, for a gait that changes, on (frames, feet) arrays and (frames, feet, 3) `toes`. `inside` is in
    strides, `duty` is the part of a stride that a foot is down, and a stride lasts `around` frames to each side."""
    held = inside >= np.interp(duty, _DUTY, _ROLL) * (duty > 0)
    speeds = np.pad(np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1), ((0, 1), (0, 0)), "edge")
    near = np.lib.stride_tricks.sliding_window_view(
        np.pad(speeds, ((around, around), (0, 0)), "reflect"), 2 * around + 1, 0
    )
    fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * near.max(axis=-1), np.quantile(near, _DUTY[1], axis=-1))
    _free_ends(held.T, (held & (speeds > fast) & disputed).T)
    beside = np.pad(held, ((1, 1), (0, 0)))
    return held & (beside[2:] | beside[:-2])  # One frame is no contact.


def _free_ends(held: np.ndarray, doubtful: np.ndarray) -> None:
    """Let go of those (feet, frames) `held` frames that are `doubtful`, but only from a contact's ends."""
    for own, flags in zip(held, doubtful, strict=True):
        for first, last in runs(flags).tolist() if np.count_nonzero(flags) else ():
            if not (own[first - 1] and own[(last + 1) % len(own)]):
                own[first : last + 1] = False


def strain(reach: np.ndarray, spans: np.ndarray, size: float) -> np.ndarray:
    """Return (frames, feet) how little room there is for legs with `spans` from hip to ankle to stretch to `reach`."""
    return np.square(size / (np.maximum(reach - spans, 0.0) + 0.005 * size))


def held_still(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, fps: float, size: float, pin_ends: bool = False
) -> np.ndarray:
    """Return (frames, feet, 1 or 2) world `toes` held still where they are (frames, feet) `planted`."""
    places = ground.as_complex(toes) if toes.shape[-1] == 2 else toes[..., 0]
    offsets = _held(places.T, planted.T, strain.T, _RELEASE * fps, 2 * _FARTHEST * size, pin_ends).T
    return toes + ground.as_vectors(offsets)


def hold_offsets(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, end: np.ndarray | None, fps: float, size: float
) -> np.ndarray:
    """Return the moves that hold `toes` still where they are `planted`. All are (feet, frames), and moves and toes are
    complex places on the ground. A loop starts at the origin, and gets to the (4,) placement `end`.

    A toe is held nearest to where it is in the frames of most `strain`, since a stretched leg has no more to give.
    """
    if end is None:
        return _held(toes, planted, strain, _RELEASE * fps, _FARTHEST * size, pin_ends=True)
    last, lap = toes.shape[1] - 1, end.tolist()
    if max(map(abs, lap)) > 1e-9:  # A foot cannot stay down and come along.
        planted = planted > np.logical_and.reduce(planted, axis=1, keepdims=True)
    # The middle one of three laps has no ends.
    shift, turn, once = complex(*lap[:2]), cmath.exp(1j * lap[YAW]), toes[:, :-1]
    laps = np.concatenate([(once - shift) / turn, once, toes * turn + shift], axis=1)
    frames = np.arange(3 * last + 1) % last
    offsets = _held(laps, planted.take(frames, 1), strain.take(frames, 1), _RELEASE * fps, _FARTHEST * size, False)
    return offsets[:, last : 2 * last + 1]


def _held(
    toes: np.ndarray, down: np.ndarray, strain: np.ndarray, release: float, farthest: float, pin_ends: bool
) -> np.ndarray:
    """Return offsets that cancel the slide of real or complex `toes`, and join up smoothly through each swing.

    All are (feet, frames). The feet are worked on as one long row, in which no contact runs from one to the next.
    """
    feet, frames = toes.shape
    stays = np.zeros(feet * frames + 1, bool)  # down on both this frame and the one before
    np.logical_and(down[:, 1:], down[:, :-1], out=stays[:-1].reshape(feet, frames)[:, 1:])
    held, lands = stays[1:] | stays[:-1], stays[1:] > stays[:-1]
    firsts = lands.nonzero()[0]
    if not len(firsts):
        return np.zeros_like(toes)
    places, pull, contact = toes.ravel(), strain.ravel() * held, lands.cumsum() - 1
    if pin_ends:  # A one-shot begins and ends in its own pose, so that it joins whatever is played around it.
        pull[::frames] *= 1e60
        pull[frames - 1 :: frames] *= 1e30
    spots = np.add.reduceat(places * pull, firsts) / np.add.reduceat(pull, firsts)
    offsets = (spots.take(contact) - places) * held
    if np.count_nonzero((slides := np.abs(offsets)) > farthest):
        offsets *= (farthest / np.maximum(np.maximum.reduceat(slides, firsts), farthest)).take(contact)
    if not pin_ends:  # With no contact to reach, there is no hurry to get back.
        for own, flags in zip(offsets.reshape(feet, frames), held.reshape(feet, frames), strict=True):
            own[0], own[-1] = own[flags.argmax()], own[-1 - flags[::-1].argmax()]
    known = held.copy()
    known[::frames] = known[frames - 1 :: frames] = True
    return _bridged(offsets, known, held, release).reshape(feet, frames)


def _bridged(offsets: np.ndarray, known: np.ndarray, held: np.ndarray, release: float) -> np.ndarray:
    """Return (count,) `offsets`, eased between the `known` ones. They leave and reach a `held` one at its velocity."""
    rows = np.arange(len(known))
    given = rows[known]
    sides = given.take([given.searchsorted(rows, "right") - 1, given.searchsorted(rows)])
    times = np.abs(sides - rows).astype(float)
    length, ends = np.maximum(times[0] + times[1], 1.0), offsets.take(sides)
    fading = np.square(np.maximum(1 - times / np.minimum(length, release), 0.0))
    carried = (ends - offsets.take(sides + _OUTWARDS, mode="clip")) * (fading * times * held.take(sides))
    return ends[0] + (ends[1] - ends[0]) * ease(times[0] / length) + carried[0] + carried[1]
