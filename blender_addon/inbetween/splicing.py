"""Putting new keys into stretches of an F-curve, so that the rest of it plays as it did and stays editable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve

from ..adapter.curves import AUTO_CLAMPED, BEZIER, CONSTANT, EASING, FREE, HANDLES, LINEAR, ask_blender, key_values

_KEY = np.dtype(
    [
        *((name, np.float32, 2) for name in ("co", *HANDLES)),
        *((name, np.int32) for name in ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")),
        *((name, np.float32) for name in EASING),
        *((name, bool) for name in ("select_control_point", "select_left_handle", "select_right_handle")),
    ]
)
_BREAKDOWN = 2  # `Keyframe.type`, as `foreach_get` gives it.
_SAME_FRAME = 0.011  # Blender merges keys that are nearer.


@dataclass(frozen=True, eq=False)
class Patch:
    """The keys that replace all those between two frames."""

    start: int
    end: int
    frames: np.ndarray  # (keys,) which may be none, to hold the value at `start`
    values: np.ndarray
    jumps: bool = False  # the last of them holds until `end`


def splice(curve: FCurve, patches: Sequence[Patch]) -> None:
    keys = _read(curve)
    ends = keys["co"][[0, 0, -1, -1], 0] + np.array([-1.0, 0.0, 0.0, 1.0])
    slopes = np.diff(ask_blender(curve, ends))[::2]
    for frame in sorted({frame for patch in patches for frame in (patch.start, patch.end)}):
        keys = _with_key_at(curve, keys, frame)
    for patch in patches:
        times = keys["co"][:, 0]
        before, after = keys[times < patch.start + _SAME_FRAME], keys[times > patch.end - _SAME_FRAME]
        keys = np.concatenate([before, _linear(patch.frames, patch.values), after])
        keys["interpolation"][len(before) - 1] = LINEAR
        if patch.jumps:
            keys["interpolation"][len(before) - 1 + len(patch.frames)] = CONSTANT
    if curve.extrapolation != "CONSTANT":
        _keep_slopes(keys, slopes)
    _write(curve, keys)


def flatten(curve: FCurve, frames: np.ndarray, stepped: bool) -> None:
    """Replace the curve's keys and modifiers with what they give on `frames`."""
    keys = _linear(frames, ask_blender(curve, frames))
    keys["interpolation"] = CONSTANT if stepped else LINEAR
    if len(curve.sampled_points):
        curve.convert_to_keyframes(int(frames[0]), int(frames[-1]))
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    _write(curve, keys)


def _keep_slopes(keys: np.ndarray, slopes: np.ndarray) -> None:
    """Give the curve handles to extrapolate along, since the keys that it took its (2,) `slopes` from may be gone."""
    if keys["interpolation"][0] == LINEAR:
        third = (keys["co"][1] - keys["co"][0]) / 3
        keys["handle_right"][0], keys["handle_left"][1] = keys["co"][0] + third, keys["co"][1] - third
        keys["interpolation"][0] = BEZIER
    keys["interpolation"][-1] = BEZIER
    keys["handle_left"][0] = keys["co"][0] - np.array([1.0, slopes[0]])
    keys["handle_right"][-1] = keys["co"][-1] + np.array([1.0, slopes[1]])
    keys["handle_left_type"][[0, -1]] = keys["handle_right_type"][[0, -1]] = FREE


def _read(curve: FCurve) -> np.ndarray:
    keys = np.zeros(len(curve.keyframe_points), _KEY)
    for name in _KEY.names or ():
        keys[name] = key_values([curve.keyframe_points], name).reshape(keys[name].shape)
    return keys


def _write(curve: FCurve, keys: np.ndarray) -> None:
    """Automatic handles follow their neighbours, so those that would move, and bend the curve, are set free."""
    points, curved = curve.keyframe_points, keys["interpolation"] == BEZIER
    matters = {"handle_right": curved, "handle_left": np.r_[curved[0], curved[:-1]]}
    points.clear()
    points.add(len(keys))
    for attempt in range(4):
        for name in _KEY.names or ():
            points.foreach_set(name, keys[name].flatten())
        curve.update()
        moved = np.zeros(len(keys), bool)
        for name, used in matters.items():
            moved |= used & (~np.isclose(key_values([points], name), keys[name], rtol=1e-7, atol=1e-7)).any(axis=1)
        if not moved.any():
            return
        freed = moved if attempt < 2 else matters["handle_right"] | matters["handle_left"]
        keys["handle_left_type"][freed] = keys["handle_right_type"][freed] = FREE


def _linear(frames: np.ndarray, values: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(frames), _KEY)
    keys["co"] = keys["handle_left"] = keys["handle_right"] = np.column_stack([frames, values])
    keys["interpolation"], keys["type"] = LINEAR, _BREAKDOWN
    keys["handle_left_type"] = keys["handle_right_type"] = AUTO_CLAMPED
    return keys


def _with_key_at(curve: FCurve, keys: np.ndarray, frame: int) -> np.ndarray:
    """Return `keys` with one on `frame`, and the shape that `curve` has."""
    times = keys["co"][:, 0]
    if np.abs(times - frame).min() < _SAME_FRAME:
        return keys
    index, new = int(times.searchsorted(frame)), _linear(np.array([frame]), np.array([curve.evaluate(frame)]))
    if index == len(keys):
        keys["interpolation"][-1] = LINEAR
    elif index and keys["interpolation"][index - 1] == BEZIER:
        _split(keys[index - 1 : index + 1], new)
    elif index and keys["interpolation"][index - 1] == CONSTANT:
        new["interpolation"] = CONSTANT
    elif index and keys["interpolation"][index - 1] != LINEAR:  # A bounce and the like cannot be cut in two.
        frames = np.arange(np.floor(times[index - 1] + _SAME_FRAME) + 1, times[index] - _SAME_FRAME)
        new, keys["interpolation"][index - 1] = _linear(frames, ask_blender(curve, frames)), LINEAR
    return np.concatenate([keys[:index], new, keys[index:]])


def _split(pair: np.ndarray, new: np.ndarray) -> None:
    """Cut the Bézier segment between a `pair` of keys at the `new` one, by setting the handles of all three."""
    start, end = pair["co"].astype(float)
    handles = np.array([pair["handle_right"][0] - start, pair["handle_left"][1] - end])
    # Blender shortens a handle that reaches past the other key.
    handles *= np.minimum(1, (end[0] - start[0]) / np.maximum(np.abs(handles[:, :1]), 1e-12))
    points = np.array([start, start + handles[0], end + handles[1], end])
    low, high = 0.0, 1.0
    a, b, c, d = points[:, 0].tolist()
    for _ in range(40):  # Bisection, to well within single precision.
        t = (low + high) / 2
        early = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d < float(new["co"][0, 0])
        low, high = (t, high) if early else (low, t)
    once = points[:-1] + low * np.diff(points, axis=0)
    twice = once[:-1] + low * np.diff(once, axis=0)
    pair["handle_right"][0], pair["handle_left"][1] = once[0], once[2]
    new["handle_left"], new["handle_right"], new["interpolation"] = twice[0], twice[1], BEZIER
