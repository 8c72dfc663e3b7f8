"""Foot lock: where planted toes should be, as offsets from where a blend put them."""

from __future__ import annotations

import numpy as np

from ..maths import ground
from ..maths.ground import YAW
from ..maths.smoothing import ease
from .contacts import runs

_RELEASE = 0.2  # Seconds over which a toe gets its own velocity back.
_FARTHEST = 0.15  # Body sizes. A contact that slides farther than this is meant to, and is only slowed.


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
        spot = np.average(during, axis=0, weights=strain[first : last + 1])
        # A one-shot begins and ends in its own pose, so that it joins whatever is played around it.
        spot = during[0] if pin_ends and first == 0 else during[-1] if pin_ends and last == end else spot
        slide = spot - during
        offsets[first : last + 1] = slide * min(1.0, farthest / max(np.abs(slide).max(), 1e-30))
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
