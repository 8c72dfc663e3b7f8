"""Writing filled gaps into the curves that an action already has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from bpy.types import FCurve, Object

from ...core.anim.clip import Channel, Clip
from ...core.anim.pose import LOCATION, ROTATION, SCALE, Pose
from ...core.base.errors import quoted
from ...core.inbetween.easing import eased_values
from ...core.inbetween.filling import Gap
from ..adapter import curves
from ..adapter.rig import from_quats, owners, path_prefix, rotation_property
from .splicing import Patch, flatten, splice

_SAME = 1e-6
_JUST_BEFORE = 0.05  # Frames before a key at which a rotation changes to the way that the key spells it.


def patch_curves(
    rig: Object, found: Sequence[FCurve], clip: Clip, pose: Pose, gaps: Sequence[Gap], start: int, whole: np.ndarray
) -> list[str]:
    """Key the `gaps` of `pose` on the curves that `clip` was read from, and return warnings.

    The clip starts on the frame `start`, and `whole` holds all of the action's frames.
    """
    played = {(curve.data_path, curve.array_index): curve for curve in found if curves.plays(curve)}
    spans = [(start + first - 1, start + last + 1) for first, last in gaps]
    flattened: list[str] = []
    short_way: list[str] = []
    work = list(_transforms(rig, played, clip, pose, gaps, start, short_way))
    for channel, value_curve in clip.curves.items():
        values = eased_values(value_curve.values, gaps, value_curve.discrete)
        patches = [_patch(a, values[a - start : b + 1 - start], value_curve.discrete) for a, b in spans]
        work.append((channel[0], played[channel], patches, value_curve.discrete))
    for name, curve, patches, stepped in work:
        if _is_modified(curve, spans):
            flatten(curve, whole, stepped)
            flattened.append(name)
        if not all(_plays_already(curve, patch) for patch in patches):
            splice(curve, patches)
    warnings = []
    if flattened:
        names = quoted(dict.fromkeys(flattened))
        warnings.append(f"Curve modifiers on {names} would alter the gaps, so they are baked over the action's frames.")
    if short_way:
        names = quoted(dict.fromkeys(short_way))
        warnings.append(
            f"The keys of {names} are over half a turn apart, and it goes the short way. Add a key between."
        )
    return warnings


def _transforms(
    rig: Object,
    played: dict[Channel, FCurve],
    clip: Clip,
    pose: Pose,
    gaps: Sequence[Gap],
    start: int,
    short_way: list[str],
) -> Iterator[tuple[str, FCurve, list[Patch], bool]]:
    skeleton = clip.skeleton
    holders = owners(rig, skeleton)
    for node, kind in np.argwhere(clip.keyed).tolist():
        prefix, name = path_prefix(skeleton, node), skeleton.names[node] or rig.name
        keyed = played.get((prefix + "rotation_mode", 0))
        mode = (keyed and curves.keyed_rotation_mode(keyed, start)) or holders[node].rotation_mode
        prop = {LOCATION: "location", ROTATION: rotation_property(mode), SCALE: "scale"}[kind]
        block = (pose.location, pose.rotation, pose.scale)[kind][:, node]
        own = {index: played[prefix + prop, index] for index in range(4) if (prefix + prop, index) in played}
        patches: dict[int, list[Patch]] = {}
        for first, last in gaps:
            values, frames, jumps = block[first - 1 : last + 2], (start + first - 1, start + last + 1), False
            if kind == ROTATION:
                values = from_quats(values, mode)
                ends = values[[0, -1]]
                for index, curve in own.items():
                    ends[:, index % ends.shape[1]] = [curve.evaluate(frame) for frame in frames]
                values = _spelled_like(values, ends, mode)
                jumps = bool(np.abs(values[-1] - ends[1]).max() > 1e-3)
                if jumps and prop == "rotation_euler" and not any(_has_keys(c, *frames) for c in own.values()):
                    short_way.append(name)
            for index in own.keys() & range(values.shape[1]):
                patches.setdefault(index, []).append(_patch(frames[0], values[:, index], jumps=jumps))
        yield from ((name, own[index], made, False) for index, made in patches.items())


def _spelled_like(values: np.ndarray, ends: np.ndarray, mode: str) -> np.ndarray:
    """Return the same (frames, 3 or 4) rotations, starting at the first of the two `ends`' own numbers."""
    part = np.linspace(0, 1, len(values))
    if mode == "QUATERNION":
        lengths = np.interp(part, [0, 1], np.linalg.norm(ends, axis=1))[:, None]
        return values * np.copysign(lengths, values[0] @ ends[0])
    if mode == "AXIS_ANGLE":
        lengths = np.maximum(np.interp(part, [0, 1], np.linalg.norm(ends[:, 1:], axis=1)), 1e-3)
        values = np.column_stack([values[:, 0], values[:, 1:] * lengths[:, None]])
        options, wraps = [values, -values], np.array([1, 0, 0, 0])
    else:
        options, wraps = [values, np.pi + values * [-1 if axis == mode[1] else 1 for axis in "XYZ"]], np.ones(3)
    options = [option + 2 * np.pi * wraps * np.round((ends[0] - option[0]) / (2 * np.pi)) for option in options]
    return min(options, key=lambda option: np.abs(option[0] - ends[0]).sum())


def _patch(start: int, values: np.ndarray, stepped: bool = False, jumps: bool = False) -> Patch:
    """`values` include those of the frames that are kept on either side."""
    end, frames = start + len(values) - 1, start + np.arange(len(values), dtype=float)
    if jumps:  # Interpolating from one spelling of a rotation to another would spin it between two frames.
        frames[-1] -= _JUST_BEFORE
        return Patch(
            start, end, frames[1:], np.r_[values[1:-1], values[-1] + _JUST_BEFORE * (values[-2] - values[-1])], True
        )
    if stepped or np.ptp(values) < _SAME:
        return Patch(start, end, frames[:0], values[:0], stepped)
    return Patch(start, end, frames[1:-1], values[1:-1])


def _has_keys(curve: FCurve, start: int, end: int) -> bool:
    times = curves.points(curve, "co")[:, 0]
    return bool(((times > start) & (times < end)).any())


def _plays_already(curve: FCurve, patch: Patch) -> bool:
    if len(patch.frames) or _has_keys(curve, patch.start, patch.end):
        return False
    return bool(np.ptp(curves.ask_blender(curve, np.linspace(patch.start, patch.end, 6))) < _SAME)


def _is_modified(curve: FCurve, spans: Sequence[tuple[int, int]]) -> bool:
    """A Cycles modifier does nothing between the first and last keys, so it can stay, and repeat the filled cycle."""
    times = curves.points(curve, "co")[:, 0]
    inside = len(times) > 0 and times[0] <= spans[0][0] and spans[-1][1] <= times[-1]
    return not len(times) or any(not one.mute and not (one.type == "CYCLES" and inside) for one in curve.modifiers)
