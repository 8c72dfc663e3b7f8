"""Putting foot targets on the ground."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..maths import ground
from ..maths.ground import UP
from ..maths.smoothing import ease, envelope
from . import toe_hold
from .foot_lock import FootTargets
from .lock_intervals import as_frames, as_rows, frames_within

Heights = Callable[[np.ndarray], np.ndarray]  # The (count,) heights of the ground at (count, 3) points near it.
_CLEARANCE, _BRISK = 0.01, 0.3  # Body sizes by which a low toe is lifted, once it is well past that many a second.
_CLEARING = 0.1  # Seconds after leaving and before landing over which a foot starts and ends clearing the ground.
_RAISED = 0.02  # Body sizes over the lowest of its contact at which a toe is rolling off the ground, and not on it.


def on_ground(
    targets: FootTargets, *, incline: np.ndarray, heights: Heights | None, fps: float, size: float
) -> FootTargets:
    """Return `targets`, whose heights are over the ground, with heights from the root.

    The ground has `heights`, or else is a plane through the root that rises by the (frames, 2) `incline` for each
    metre forward and left.
    """
    toes, root = targets.toes.copy(), targets.root[:, UP, None]
    toes[..., UP] = np.einsum("ftd,fd->ft", toes[..., :2], incline)
    under = toes[..., UP] + root
    if heights:
        world, down = ground.placed_at(targets.root[:, None], toes), targets.down
        under = heights(world.reshape(-1, 3)).reshape(down.shape)
        for foot in range(down.shape[1]):
            under[:, foot] = _cleared(world[:, foot, :2], under[:, foot], down[:, foot], fps)
    lowest, over = under + targets.floor, np.maximum(targets.toes[..., UP] - targets.floor, 0.0)
    toes[..., UP] = (_settled(targets, lowest, over, fps, size) if targets.changing.any() else lowest + over) - root
    return replace(targets, toes=toes)


def _settled(targets: FootTargets, lowest: np.ndarray, over: np.ndarray, fps: float, size: float) -> np.ndarray:
    """Return the world heights of toes that are (frames, feet) `over` the `lowest` that they may be.

    As the ground or the blend changes, a planted toe would rise or sink with it, and a swinging one could drag. A
    steady blend keeps its clips' heights: they hold the roll of the foot, and the legs have no room for lower ones.
    """
    flat = frames_within(targets.intervals[targets.unsteady], *over.shape)
    flat &= over < _least_of_runs(over, flat) + _RAISED * size
    level = toe_hold.held_still((lowest + over)[..., None], flat, np.ones(flat.shape), fps, size, pin_ends=True)[..., 0]
    speeds = np.linalg.norm(np.gradient(targets.world[..., :2], axis=0), axis=-1) * fps
    # Clips may stand at different heights, and a toe that leaves the lower floor must not leap to the higher one.
    raised = targets.floor - targets.floor.min(axis=0)
    under = np.clip(lowest - level, 0.0, raised)
    swinging, clearance = np.maximum(level - lowest, 0.0), _CLEARANCE * size
    swinging += clearance * np.sqrt(speeds / (speeds + _BRISK * size)) * np.exp(-swinging / clearance) * ~targets.down
    near = np.transpose([envelope(own * 1.0, max(round(_CLEARING * fps), 1), False) for own in flat.T])
    return np.where(
        flat, level, lowest + over + np.maximum(targets.changing[:, None], near) * (swinging - under - over)
    )


def _least_of_runs(values: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Return, on each frame, the least of the (frames, feet) `values` over its run of equal `flags`."""
    starts = np.flatnonzero(as_rows(np.diff(flags, axis=0, prepend=~flags[:1])))
    return as_frames(
        np.minimum.reduceat(as_rows(values), starts).repeat(np.diff(starts, append=flags.size)), len(flags)
    )


def _cleared(toe: np.ndarray, under: np.ndarray, planted: np.ndarray, fps: float) -> np.ndarray:
    """Return the (frames,) height that the (frames, 2) `toe` swings over: straight from one contact to the next, and
    up in good time for whatever of the ground `under` it is in the way."""
    rows = np.arange(len(toe))
    down = np.union1d(np.flatnonzero(planted), rows[[0, -1]])
    gone = ground.accumulated(np.linalg.norm(np.diff(toe, axis=0), axis=1) + 1e-9)
    straight = np.interp(gone, gone[down], under[down])
    free = np.minimum(rows - down[np.searchsorted(down, rows, "right") - 1], down[np.searchsorted(down, rows)] - rows)
    over = envelope(np.maximum(under - straight, 0.0), max(round(_CLEARING * fps / 2), 1), False)
    return np.maximum(straight + over * ease(free / (_CLEARING * fps)), under)
