"""Frame rates, and moving keys from one to another."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Scene

from ..adapter import curves, slots
from ..adapter.markers import marker_frames, move_markers

_ON_FRAME = 0.01  # Files round their times, and Blender keeps frames in single precision.
_MAX_KEY_RATE = 240
_USUAL_RATES = (24, 25, 30, 48, 50, 60, 90, 100, 120, 240)


def snap_rate(rate: float) -> float:
    """Return the usual rate that a file with rounded times means: 120 for 120.0005, 29.97 for 29.9697."""
    whole = max(round(rate), 1)
    if whole in (24, 30, 48, 60, 120) and abs(rate * 1.001 / whole - 1) < 1e-4:
        return whole / 1.001
    return float(whole) if abs(rate / whole - 1) < 5e-3 else rate


def rate_of_frame_time(seconds: float) -> float:
    """As `snap_rate`, for a time that may have been cut to three decimals: 30 for 0.033."""
    rate = snap_rate(1 / seconds)
    if rate != round(rate) and seconds == round(seconds, 3):
        return next((float(usual) for usual in _USUAL_RATES if abs(1 / usual - seconds) < 1e-3), rate)
    return rate


def set_rate(scene: Scene, rate: float) -> None:
    scene.render.fps = max(round(rate), 1)
    scene.render.fps_base = scene.render.fps / rate


def key_rate(action: Action, rate: float, stated: float) -> float | None:
    """Return the frames a second at which the keys of `action`, now timed for `rate`, lie on whole frames.

    That is `stated` if it fits. None means that the keys are irregular.
    """
    densest = max(slots.all_curves(action), key=lambda curve: len(curve.keyframe_points))
    frames = curves.points(densest, "co")[:, 0]
    if len(frames) < 2 or frames[-1] <= frames[0]:
        return stated
    seconds = (frames - frames[0]) / rate
    steps = np.diff(seconds)
    typical = float(1 / np.median(steps[steps > 0]))
    for candidate in (stated, snap_rate(typical), typical):
        # The last key may only mark the end of the take.
        counts = seconds[: max(len(seconds) - 1, 2)] * candidate
        if candidate <= _MAX_KEY_RATE and np.abs(counts - np.round(counts)).max() < _ON_FRAME:
            return candidate
    return None


def working_rate(action: Action, rate: float, stated: float) -> float:
    """As `key_rate`, but a rate that people work at, and `stated` if the keys are irregular."""
    keys = key_rate(action, rate, stated) or stated
    if keys == stated or any(abs(usual / keys - 1.0005) < 1e-3 for usual in _USUAL_RATES):  # Or its television twin.
        return keys
    above = next(usual for usual in _USUAL_RATES if usual > keys)
    # Unreal spreads N keys over the time of N frames, which is one step more than they span.
    first, last = action.frame_range[:]
    is_one_short = abs((above - keys) * (last - first) / rate - 1) < 0.05
    return keys if keys == round(keys) and not is_one_short else float(above)


def retime(action: Action, old_rate: float, new_rate: float) -> Callable[[Any], np.ndarray]:
    """Make `action` last as many seconds at `new_rate` as it did at `old_rate`, starting on a whole frame.

    Return the function from its old frames to its new ones.
    """
    ratio = new_rate / old_rate
    first, last = action.frame_range[:]
    if abs(ratio - 1) < 1e-6:
        return np.asarray

    def moved(frames: Any) -> np.ndarray:
        exact = round(first) + (np.asarray(frames) - first) * ratio
        return np.where(np.abs(exact - np.round(exact)) < _ON_FRAME * min(ratio, 1), np.round(exact), exact)

    for curve in (curve for curve in slots.all_curves(action) if not curve.is_empty):
        if len(curve.sampled_points):
            curve.convert_to_keyframes(math.floor(first), math.ceil(last) + 1)
        if any(modifier.type != "CYCLES" or modifier.use_restricted_range for modifier in curve.modifiers):
            _bake(curve, np.linspace(first, last, round((last - first) * max(ratio, 1)) + 1))
        keys = curve.keyframe_points
        for attribute in ("co", "handle_left", "handle_right"):
            points = curves.points(curve, attribute)
            points[:, 0] = moved(points[:, 0])
            keys.foreach_set(attribute, points.astype(np.float32).ravel())
        periods = np.empty(len(keys), np.float32)  # Of elastic easing.
        keys.foreach_get("period", periods)
        keys.foreach_set("period", periods * np.float32(ratio))
    move_markers(action, moved(marker_frames(action)).tolist())
    if action.use_frame_range:
        action.frame_range = moved([first, last]).tolist()
    action.update_tag()
    return moved


def _bake(curve: FCurve, frames: np.ndarray) -> None:
    """Replace modifiers, whose settings are in frames, with keys."""
    values = curves.ask_blender(curve, frames)
    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.keyframe_points.clear()
    curves.set_keys(curve, frames, values)
