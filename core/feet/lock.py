"""Foot lock: when a blend's toes are planted, and where they should be then."""

from __future__ import annotations

import numpy as np

from ..maths import ground, quat
from ..maths.ground import YAW
from ..maths.smoothing import ease
from ..pose import interpolate
from .contacts import runs

# How much of a stride is left free at each end of a contact, by how much of it the foot is down. A sprint's contact
# and a brisk walk's have nothing to spare.
_DUTY, _ROLL = (0.25, 0.32, 0.42, 0.5), (0.0, 0.035, 0.0, 0.035)
# Likewise, the part of its top speed past which a foot has set off.
_LONG_DUTY, _UNDER_WAY = (0.5, 0.6), (0.2, 0.15)
_RELEASE = 0.15  # Seconds over which a toe gets its own velocity back.
_FARTHEST = 0.15  # Body sizes. A contact that slides farther than this is meant to, and is only slowed.


def mix_depths(depths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (frames, feet) mean of clips' (count, frames, feet) depths inside a contact, as parts of a cycle.

    Where it is zero lies between the clips' own touchdowns and lift-offs. A foot that never lifts has no say.
    """
    always = np.isposinf(depths)
    votes = np.where(always, 0.0, np.maximum(depths, -0.5))
    return quat.weighted(weights, votes) / np.maximum(quat.weighted(weights, ~always), 1e-9) + 1e-9


def firmly_down(inside: np.ndarray, disputed: np.ndarray, toes: np.ndarray) -> np.ndarray:
    """Return (frames, feet) where to hold the (frames, feet, 3) world `toes` of a loop, which are `inside` contacts.

    `disputed` is true where some clip of the blend has the foot up.
    """
    down = inside >= 0
    duty = down.mean(axis=0)
    # At the very ends of a contact the foot still rolls, and the leg is at full stretch. Leave those free.
    landings = np.maximum((down[1:] & ~down[:-1]).sum(axis=0), 1)
    held = inside >= np.interp(duty, _DUTY, _ROLL) / landings * (duty < 1)
    # A long contact, mixed with a short one, would hold a foot that has already set off.
    speeds = np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1)
    slow = interpolate(np.sort(speeds, axis=0), np.array([_DUTY[1] * (len(speeds) - 1)]))  # `np.quantile`, but quick.
    fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * speeds.max(axis=0), slow)
    under_way = np.vstack([speeds, speeds[:1]]) > fast
    _free_ends(held, under_way & disputed)
    held[[0, -1]] = held[0] & held[-1]
    return held


def firmly_down_along(
    inside: np.ndarray, duty: np.ndarray, disputed: np.ndarray, toes: np.ndarray, around: int
) -> np.ndarray:
    """As `firmly_down`, for a gait that changes. `inside` is in strides, `duty` is the (frames, feet) part of a stride
    that a foot is down, and a stride lasts about `around` frames to each side."""
    held = inside >= np.interp(duty, _DUTY, _ROLL) * (duty > 0)
    speeds = np.pad(np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1), ((0, 1), (0, 0)), "edge")
    near = np.lib.stride_tricks.sliding_window_view(
        np.pad(speeds, ((around, around), (0, 0)), "reflect"), 2 * around + 1, 0
    )
    fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * near.max(axis=-1), np.quantile(near, _DUTY[1], axis=-1))
    _free_ends(held, (speeds > fast) & disputed)
    beside = np.pad(held, ((1, 1), (0, 0)))
    return held & (beside[2:] | beside[:-2])  # One frame is no contact.


def _free_ends(held: np.ndarray, doubtful: np.ndarray) -> None:
    """Let go of the (frames, feet) `held` frames that are `doubtful`, but only from a contact's ends."""
    for foot, flags in enumerate((held & doubtful).T):
        for first, last in runs(flags).tolist():
            if not held[[first - 1, (last + 1) % len(held)], foot].all():
                held[first : last + 1, foot] = False


def strain(reach: np.ndarray, spans: np.ndarray, size: float) -> np.ndarray:
    """Return (frames, feet) how little room there is for legs with `spans` from hip to ankle to stretch to `reach`."""
    return (np.maximum(reach - spans, 0.0) / size + 0.005) ** -2


def held_still(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, fps: float, size: float, pin_ends: bool = False
) -> np.ndarray:
    """Return (frames, feet, dims) world `toes` held still where they are (frames, feet) `planted`."""
    feet = zip(toes.swapaxes(0, 1), planted.T, strain.T, strict=True)
    return toes + np.stack([_held(*foot, _RELEASE * fps, 2 * _FARTHEST * size, pin_ends) for foot in feet], axis=1)


def hold_offsets(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, steps: np.ndarray, loop: bool, fps: float, size: float
) -> np.ndarray:
    """Return (frames, feet, 2) moves that hold `toes` still where they are (frames, feet) `planted`.

    Toes and moves are forward and left from the path that the (frames - 1, 4) `steps` take. A toe is held nearest
    to where it is in the frames of most (frames, feet) `strain`, since a stretched leg has no more to give.
    """
    last = len(steps)
    laps = 3 if loop else 1  # The middle one of three laps has no ends.
    frames = np.append(np.tile(np.arange(last), laps), last)
    path = ground.from_steps(np.tile(steps, (laps, 1)), np.zeros(4))
    world = ground.placed_at(path[:, None], toes[frames])[..., :2]
    offsets = np.zeros_like(world)
    for foot in range(toes.shape[1]):
        down = planted[frames, foot]
        if not (loop and down.all() and np.abs(steps.sum(axis=0)).max() > 1e-9):  # It cannot stay down and come along.
            offsets[:, foot] = _held(
                world[:, foot], down, strain[frames, foot], _RELEASE * fps, _FARTHEST * size, pin_ends=not loop
            )
    kept = slice(last, 2 * last + 1) if loop else slice(None)
    return ground.rotated(offsets[kept], -path[kept, None, YAW])


def _held(
    toe: np.ndarray, down: np.ndarray, strain: np.ndarray, release: float, farthest: float, pin_ends: bool
) -> np.ndarray:
    """Return (frames, 2) offsets that cancel the (frames, 2) `toe`'s slide, and join up smoothly through each swing."""
    offsets = np.zeros_like(toe)
    contacts = [(first, last) for first, last in runs(down).tolist() if last > first]
    end = len(toe) - 1
    for first, last in contacts:
        during = toe[first : last + 1]
        spot = strain[first : last + 1] @ during / strain[first : last + 1].sum()
        # A one-shot begins and ends in its own pose, so that it joins whatever is played around it.
        spot = during[0] if pin_ends and first == 0 else during[-1] if pin_ends and last == end else spot
        slide = spot - during
        offsets[first : last + 1] = slide * min(1.0, farthest / max(np.abs(slide).max(), 1e-30))
    if contacts and not pin_ends:  # With no contact to reach, there is no hurry to get back.
        offsets[0], offsets[end] = offsets[contacts[0][0]], offsets[contacts[-1][1]]
    for leaves, lands in zip(
        [0, *(last for _, last in contacts)], [*(first for first, _ in contacts), end], strict=True
    ):
        length = lands - leaves
        if length < 2:
            continue
        since = np.arange(1, length)[:, None]
        span = min(release, length)
        leaving = offsets[leaves] - offsets[max(leaves - 1, 0)]
        arriving = offsets[lands] - offsets[min(lands + 1, end)]
        swing = offsets[leaves] + ease(since / length) * (offsets[lands] - offsets[leaves])
        for velocity, time in ((leaving, since), (arriving, length - since)):
            swing += velocity * time * np.maximum(1 - time / span, 0.0) ** 2
        offsets[leaves + 1 : lands] = swing
    return offsets
