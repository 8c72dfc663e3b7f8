"""Sampling F-curves on whole arrays, with the values that `FCurve.evaluate` gives."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np
from bpy.types import FCurve

from ...core.maths import bezier
from .slots import SLOTTED

CONSTANT, LINEAR, BEZIER = range(3)  # `Keyframe.interpolation`, as `foreach_get` gives it.
_ON_KEY = 1e-4  # Frames. Blender takes a key's own value this close to it.
_GROUPS_MUTE = not SLOTTED  # Blender plays the curves of a muted group in a slotted action.
_FEW_SAMPLES = 80  # Below this, asking Blender for each one is faster than setting up arrays.


def plays(curve: FCurve) -> bool:
    """Return whether Blender would apply `curve`."""
    muted = curve.mute or (_GROUPS_MUTE and curve.group is not None and curve.group.mute)
    return not muted and not curve.is_empty


def frames_between(first: float, last: float) -> np.ndarray:
    """Return where a range is sampled: at both ends, and about once a frame."""
    return np.linspace(first, last, max(round(last - first), last > first) + 1)


def sample(curves: Sequence[FCurve], frames: np.ndarray) -> np.ndarray:
    """Return the (curves, frames) values of float curves at ascending `frames`."""
    if len(frames) < _FEW_SAMPLES:
        return ask_all(curves, frames)
    values = np.empty((len(curves), len(frames)))
    # Bézier segments of all curves are solved together: where they go in `values`, and their control points.
    rows, columns, segments = [], [], []
    for row, curve in enumerate(curves):
        if len(curve.modifiers) or not len(curve.keyframe_points):
            values[row] = ask_blender(curve, frames)
            continue
        keys = points(curve, "co")
        times = keys[:, 0]
        beyond = frames[0] < times[0] or frames[-1] > times[-1]
        if (beyond and curve.extrapolation != "CONSTANT") or (times[1:] - times[:-1] < 2 * _ON_KEY).any():
            values[row] = ask_blender(curve, frames)
            continue
        before = np.maximum(times.searchsorted(frames + _ON_KEY) - 1, 0)
        values[row] = keys[before, 1]
        between = np.flatnonzero((frames - times[before] > _ON_KEY) & (before < len(keys) - 1))
        if not len(between):
            continue
        modes = np.empty(len(keys), np.int32)
        curve.keyframe_points.foreach_get("interpolation", modes)
        mode = modes[before[between]]
        straight, curved, eased = between[mode == LINEAR], between[mode == BEZIER], between[mode > BEZIER]
        values[row, straight] = np.interp(frames[straight], times, keys[:, 1])
        values[row, eased] = ask_blender(curve, frames[eased])
        if len(curved):
            key = before[curved]
            right, left = points(curve, "handle_right"), points(curve, "handle_left")
            segments.append(np.stack([keys[key], right[key], left[key + 1], keys[key + 1]], axis=1))
            rows.append(np.full(len(curved), row))
            columns.append(curved)
    if segments:
        column = np.concatenate(columns)
        values[np.concatenate(rows), column] = bezier.evaluate(np.concatenate(segments), frames[column])
    return values


def ask_blender(curve: FCurve, frames: np.ndarray) -> np.ndarray:
    """Return (frames,) values the sure way, which covers modifiers, easing and whole-number properties."""
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def ask_all(curves: Sequence[FCurve], frames: np.ndarray) -> np.ndarray:
    """As `ask_blender`, for (curves, frames) values."""
    listed = frames.tolist()
    values = chain.from_iterable(map(curve.evaluate, listed) for curve in curves)
    return np.fromiter(values, float, len(curves) * len(listed)).reshape(len(curves), len(listed))


def set_keys(curve: FCurve, frames: np.ndarray, values: np.ndarray, interpolation: int = LINEAR) -> None:
    """Give an empty curve a key for each of the ascending (count,) `frames` and `values`."""
    keys = np.empty((len(frames), 2), np.float32)
    keys[:, 0], keys[:, 1] = frames, values
    add_keys(curve, keys, np.full(len(keys), interpolation, np.int32))


def add_keys(curve: FCurve, keys: np.ndarray, interpolations: np.ndarray) -> None:
    """As `set_keys`, from (count, 2) float32 frames and values and (count,) int32 interpolations."""
    held = curve.keyframe_points
    held.add(len(keys))
    held.foreach_set("co", keys.ravel())
    held.foreach_set("interpolation", interpolations)
    curve.update()


def points(curve: FCurve, attribute: str) -> np.ndarray:
    """Return the (keys, 2) frames and values of "co", "handle_left" or "handle_right"."""
    flat = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get(attribute, flat)
    return flat.reshape(-1, 2).astype(float)
