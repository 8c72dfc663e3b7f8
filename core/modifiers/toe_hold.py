"""Holding toes still through their lock intervals, and joining those up through each swing."""

from __future__ import annotations

import numpy as np

from ..maths.segments import Segments
from ..maths.smoothing import ease
from .lock_intervals import as_frames, as_rows, intervals_of, means_within

FARTHEST = 0.3  # Body sizes, about a step. A contact that slides farther than this is meant to, and is only slowed.
_RELEASE = 0.18  # Seconds, about half of a walk's swing, over which a toe gets its own velocity back.
_FLAT, _MOST_LEVELLED = 0.005, 0.04  # Body sizes: a height that counts as none, and the most that a toe is lowered.
_OUTWARDS = np.array([-1.0, 1.0])  # From a contact, at its two edges.
_AT_THE_VERY_END = np.array([1e-60, 1e-30])  # Frames. Where a contact reaches both, its start wins.


def strain(reach: np.ndarray, spans: np.ndarray, size: float) -> np.ndarray:
    """Return (frames, feet) how little room there is for legs with `spans` from hip to ankle to stretch to `reach`."""
    return np.square(size / (np.maximum(reach - spans, 0.0) + 0.005 * size))


def footprints(toes: np.ndarray, intervals: np.ndarray, strain: np.ndarray) -> np.ndarray:
    """Return the (contacts, n) spots at which to hold (frames, feet, n) `toes`.

    Each is nearest to where the toe is in the frames of most `strain`, since a stretched leg has no more to give.
    """
    return means_within(intervals, as_rows(toes), as_rows(strain))


def held_still(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, fps: float, size: float, pin_ends: bool = False
) -> np.ndarray:
    """Return (frames, feet, n) world `toes` held still on the whole frames that are (frames, feet) `planted`."""
    intervals = intervals_of(planted - 1.0)
    return toes + hold_offsets(toes, intervals, footprints(toes, intervals, strain), fps, FARTHEST * size, pin_ends)


def levelling(heights: np.ndarray, intervals: np.ndarray, fps: float, size: float, segments: Segments) -> np.ndarray:
    """Return the moves that hold toes near the lowest of their (frames, feet) `heights` through each contact."""
    lowness, column = 1 / (np.abs(heights) + _FLAT * size) ** 2, heights[..., None]
    spots = footprints(column, intervals, lowness)
    moves = hold_offsets(column, intervals, spots, fps, _MOST_LEVELLED * size, segments=segments)
    return np.maximum(moves[..., 0], -np.maximum(heights, 0.0))


def hold_offsets(
    toes: np.ndarray,
    intervals: np.ndarray,
    spots: np.ndarray,
    fps: float,
    farthest: np.ndarray | float,
    pin_ends: bool = False,
    segments: Segments | None = None,
) -> np.ndarray:
    """Return the moves that hold (frames, feet, n) `toes` on their (contacts, n) `spots`, up to `farthest` metres.

    With `pin_ends` a toe begins and ends in its own place, so that a one-shot joins whatever is played around it.
    Each of the `segments` is held as if it were alone.
    """
    if not len(intervals):
        return np.zeros_like(toes)
    frames, places = len(toes), as_rows(toes)
    first, last = bounds = (segments or Segments([frames])).bounds(toes.shape[1])
    limits = bounds.take(intervals[:, 0].astype(int), axis=1).T
    rows, (at_edges, velocities) = np.arange(len(places)), _at_edges(places, intervals, limits)
    if pin_ends:  # The less time a toe has to get to its own place, the nearer to that it is held.
        time = np.abs(intervals - limits) + _AT_THE_VERY_END
        pull = np.maximum(_RELEASE * fps / time - 1, 0.0)[..., None]
        spots = (spots + (pull * at_edges).sum(axis=1)) / (1 + pull.sum(axis=1))
    edges_passed = intervals.ravel().searchsorted(rows, "right")
    contact, down = np.minimum(edges_passed // 2, len(intervals) - 1), edges_passed[:, None] % 2
    standing, ends = (spots.take(contact, axis=0) - places) * down, spots[:, None] - at_edges

    slides = np.sqrt((ends * ends).sum(axis=-1).max(axis=1))
    np.maximum.at(slides, contact, np.sqrt((standing * standing).sum(axis=-1)))
    if (slides > farthest).any():
        kept = np.minimum(farthest / (slides + 1e-30), 1.0)[:, None]
        standing, ends, velocities = standing * kept[contact], ends * kept[:, None], velocities * kept[:, None]

    # A swing runs from the last edge to the next. Where its foot has none, it runs to the first or the last frame.
    sides = np.array([edges_passed - 1, edges_passed])
    edges = np.append(intervals, (np.inf, -np.inf))[sides]
    bounded = np.minimum(np.maximum(edges, first), last)
    is_edge, time = (bounded == edges)[..., None], np.abs(bounded - rows)[..., None]
    ends, velocities = (
        values.reshape(intervals.size, -1).take(sides, axis=0, mode="clip") * is_edge for values in (ends, velocities)
    )
    left, landing = ends if pin_ends else np.where(is_edge, ends, ends[::-1])
    length = time[0] + time[1] + 1e-30
    carried = velocities * (time * np.square(np.maximum(1 - time / np.minimum(length, _RELEASE * fps), 0.0)))
    swinging = left + (landing - left) * ease(time[0] / length) + carried[0] + carried[1]
    return as_frames(np.where(down, standing, swinging), frames)


def _at_edges(places: np.ndarray, intervals: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (contacts, 2, n) places of a toe at each edge, and the velocity outwards that cancels its own there.

    Letting go between two frames is a mix of letting go on the one and on the other, so it jolts no more than either.
    `limits` are the (contacts, 2) first and last rows of the segment that each is in.
    """
    last_held = np.floor(intervals * _OUTWARDS) * _OUTWARDS
    around = np.array([last_held - _OUTWARDS, last_held, last_held + _OUTWARDS])
    inner, held, outer = places[np.minimum(np.maximum(around, limits[:, :1]), limits[:, 1:]).astype(int)]
    beyond, step = np.abs(intervals - last_held)[..., None], outer - held
    firm = np.minimum(intervals[:, 1] - intervals[:, 0], 1.0)[:, None, None]  # A contact fades out as it shortens.
    gain = (step + inner - held) * (1 - beyond)
    return held + (step - gain * firm) * beyond, (gain - step) * firm
