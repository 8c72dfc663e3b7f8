"""Actions to `Clip`s that equal Blender's own evaluation. Nothing of the user's is changed."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.analysis import name_hints
from ...core.anim.clip import Channel, Clip, ValueCurve
from ...core.anim.pose import LOCATION, ROTATION, SCALE, Pose
from ...core.anim.shape_keys import shape_key_of
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.limits import BONE_FRAMES
from ...core.base.progress import Progress, tracked
from ...core.maths import quat
from . import curves, shape_keys, slots, value_curves
from .curve_arrays import CurveArrays, CurveReader, curve_reader
from .evaluation_rig import evaluation_rig
from .rig import frame_rate, needs_blender, owners, path_prefix, read_skeleton, rotation_property, scene_of, to_quats
from .skin import read_skin

MAX_FRAMES = 200_000
_GAITS, _GAIT_SECONDS = 2, 4.0  # Enough for a few strides, and little to read.
_ROTATIONS = {"rotation_quaternion": (1, 0, 0, 0), "rotation_euler": (0, 0, 0), "rotation_axis_angle": (0, 0, 1, 0)}
_BONE_TRANSFORM = re.compile(r'pose\.bones\["(.*)"\]\.(location|rotation_\w+|scale)')
_PROPERTIES = ("location", "scale", "rotation_mode", *_ROTATIONS)
_WIDTHS = np.array([3, 3, 1, *map(len, _ROTATIONS.values())])
_OWN_SETTINGS = "blend_spaces."


@dataclass(frozen=True)
class Source:
    """What to read: an action, or a range of one."""

    action: Action
    frames: tuple[float, float] | None = None  # default: the action's own range
    slot: str = ""


def read_clips(
    rig: Object,
    sources: Sequence[Source],
    progress: Progress | None = None,
    read_curves: CurveReader | None = None,
    skeleton: Skeleton | None = None,
) -> list[Clip]:
    """Return a clip for each source, about one sample a frame. They share one `Skeleton`.

    `read_curves` and `skeleton` are for a caller that has just read them. If none is named as a gait, each comes with a
    few of the rig's actions that are, so that the rig has the same profile wherever it is read.
    """
    clips = sample_clips(rig, sources, progress, read_curves, skeleton)
    gaits = []
    for source in gait_sources(rig, sources):
        with suppress(BlendSpaceError):  # It is not what was asked for.
            gaits.append(replace(sample_clips(rig, [source], None, None, skeleton)[0], skeleton=clips[0].skeleton))
    return [replace(clip, gaits=tuple(gaits)) for clip in clips] if gaits else clips


def gait_sources(rig: Object, sources: Collection[Source]) -> list[Source]:
    """Return the starts of the rig's own gaits that `read_clips` reads along with `sources`."""
    if not sources or any(name_hints.is_gait(source.action.name) for source in sources):
        return []
    named = sorted(
        (a for a in bpy.data.actions if name_hints.goes_ahead(a.name) > 0), key=lambda a: (len(a.name), a.name)
    )
    own = (action for action in named if slots.keys_bones(slots.all_curves(action), rig))
    gaits = []
    for action in itertools.islice(own, _GAITS):
        with suppress(BlendSpaceError):  # It has several slots, and none is the rig's.
            first, last = source_range(Source(action), rig)
            gaits.append(Source(action, (first, min(last, first + _GAIT_SECONDS * frame_rate(scene_of(rig))))))
    return gaits


def sample_clips(
    rig: Object,
    sources: Sequence[Source],
    progress: Progress | None = None,
    read_curves: CurveReader | None = None,
    skeleton: Skeleton | None = None,
) -> list[Clip]:
    """As `read_clips`, for these sources alone."""
    skeleton, read_curves = skeleton or read_skeleton(rig), read_curves or curve_reader()
    channels = _Channels(rig, replace(skeleton, skin=read_skin(rig, skeleton)))
    chosen = [slots.choose_slot(source.action, rig, source.slot) for source in sources]
    played = [read_curves(source.action, slot) for source, slot in zip(sources, chosen, strict=True)]
    times = [_sample_frames(source, slot) for source, slot in zip(sources, chosen, strict=True)]
    names = quoted((source.action.name for source in sources), 3)
    BONE_FRAMES.check(sum(map(len, times)) * (len(skeleton) - 1), f"Reading {names} would take")
    skeleton = channels.settle_object(played, times)
    fps = frame_rate(scene_of(rig))
    clips = [
        channels.read(sources[index].action, played[index], times[index], fps)
        for index in tracked(range(len(sources)), progress, "Reading actions")
    ]
    if needs_blender(rig) or any(path.startswith("delta_") for clip in clips for path, _ in clip.curves):
        rests = {c: curve.rest for clip in clips for c, curve in clip.curves.items() if not shape_key_of(c[0])}
        with evaluation_rig(rig, skeleton) as copy:
            for index in tracked(range(len(sources)), progress, "Evaluating constraints"):
                evaluated = copy.play(sources[index].action, chosen[index], times[index], rests)
                clips[index] = replace(clips[index], evaluated=evaluated)
    return clips


def source_range(source: Source, rig: Object) -> tuple[float, float]:
    """Return the first and last frames that `source` stands for."""
    return source.frames or slots.frame_range(source.action, slots.choose_slot(source.action, rig, source.slot))


def _sample_frames(source: Source, slot: Any) -> np.ndarray:
    first, last = source.frames or slots.frame_range(source.action, slot)
    if not 0 <= last - first <= MAX_FRAMES:
        raise BlendSpaceError(
            f'"{source.action.name}" has the frame range {first:g} to {last:g}. '
            f"Give it one that runs forwards, over at most {MAX_FRAMES:,} frames."
        )
    return curves.frames_between(first, last)


class _Channels:
    """Sorts curves into a rig's transforms and extras."""

    def __init__(self, rig: Object, skeleton: Skeleton) -> None:
        self._rig, self._skeleton = rig, skeleton
        self._modes = [owner.rotation_mode for owner in owners(rig, skeleton)]
        self._turning = np.array([_PROPERTIES.index(rotation_property(mode)) for mode in self._modes])
        prefixes = [path_prefix(skeleton, node) for node in range(len(skeleton))]
        paths = (prefix + name for prefix in prefixes for name in _PROPERTIES)
        self._codes = {path: code for code, path in enumerate(paths)}
        self._object_values = {name: np.array(getattr(rig, name)) for name in ("location", "scale", *_ROTATIONS)}
        self._targets = cache(self._find_targets)

    def settle_object(self, played: Sequence[CurveArrays], times: Sequence[np.ndarray]) -> Skeleton:
        """Take the rest of a keyed object channel from the first clip to key it, not from the current frame."""
        for keys, frames in reversed(list(zip(played, times, strict=True))):
            for row in np.flatnonzero(self._targets(keys)[0] == OBJECT):
                values = self._object_values.get(keys.paths[row])
                if values is not None and keys.indices[row] < len(values):
                    values[keys.indices[row]] = np.nan_to_num(keys.curves[row].evaluate(frames[0]))
        mode, settled = self._modes[OBJECT], self._object_values
        rest = Pose(settled["location"], to_quats(settled[rotation_property(mode)], mode), settled["scale"])
        self._skeleton = replace(self._skeleton, object_rest=rest)
        return self._skeleton

    def read(self, action: Action, keys: CurveArrays, frames: np.ndarray, fps: float) -> Clip:
        name, (nodes, props) = action.name, self._targets(keys)
        modes = self._keyed_modes(keys, frames[0])
        found, strangers = self._others(keys, frames)
        found |= shape_keys.read(action, self._rig, frames)
        turning = self._turning.copy()
        for node, mode in modes.items():
            turning[node] = _PROPERTIES.index(rotation_property(mode))
        own_props = {
            LOCATION: _PROPERTIES.index("location"),
            ROTATION: turning[nodes],
            SCALE: _PROPERTIES.index("scale"),
        }
        fits = (nodes >= 0) & (keys.indices < _WIDTHS[props])
        rows = {kind: np.flatnonzero(fits & (props == own)) for kind, own in own_props.items()}
        wanted = np.sort(np.concatenate(list(rows.values())))
        if not len(wanted) and not found:
            raise BlendSpaceError(f'"{name}" does not animate "{self._rig.name}". Choose an action made for this rig.')

        sampled = keys.sample(frames)
        _refuse_non_finite(name, keys.paths, wanted[~np.isfinite(sampled).all(axis=1)[wanted]])
        broken = np.flatnonzero([not np.isfinite(curve.values).all() for curve in found.values()])
        _refuse_non_finite(name, [path for path, _ in found], broken)
        pose = self._skeleton.rest.repeated(len(frames))
        keyed = np.zeros((len(self._skeleton), 3), bool)
        for kind, own in rows.items():
            keyed[nodes[own], kind] = True
        for values, own in ((pose.location, rows[LOCATION]), (pose.scale, rows[SCALE])):
            values[:, nodes[own], keys.indices[own]] = sampled[own].T
        by_mode: dict[str, list[int]] = {}
        for node in np.flatnonzero(keyed[:, ROTATION]).tolist():
            by_mode.setdefault(modes.get(node, self._modes[node]), []).append(node)
        for mode, turned in by_mode.items():
            prop, own = rotation_property(mode), rows[ROTATION][np.isin(nodes[rows[ROTATION]], turned)]
            values = np.full((len(frames), len(turned), len(_ROTATIONS[prop])), _ROTATIONS[prop], float)
            if turned[0] == OBJECT:
                values[:, 0] = self._object_values[prop]
            values[:, np.searchsorted(turned, nodes[own]), keys.indices[own]] = sampled[own].T
            pose.rotation[:, turned] = quat.unroll(to_quats(values, mode))
        other_mode = nodes[(nodes >= 0) & (props > _PROPERTIES.index("rotation_mode")) & ~keyed[nodes, ROTATION]]
        ignored = [self._skeleton.names[node] or self._rig.name for node in sorted(set(other_mode.tolist()))]
        warnings = []
        if ignored:
            warnings.append(
                f'"{name}" keys the rotation of {quoted(ignored)} in another rotation mode than the rig uses, '
                "so Blender ignores those keys. Set the rotation mode to match them."
            )
        if strangers:  # Without the action's name, so that it is said once for all of them.
            warnings.append(
                f"Actions animate {quoted(sorted(strangers))}, which the rig does not have. Were bones renamed?"
            )
        duration = float(frames[-1] - frames[0]) / fps
        return Clip(name, self._skeleton, duration, pose, keyed, found, warnings=tuple(warnings))

    def _find_targets(self, keys: CurveArrays) -> tuple[np.ndarray, np.ndarray]:
        """Return each curve's node, or -1 if it plays no transform, and its place in `_PROPERTIES`."""
        codes = np.array([self._codes.get(path, -1) for path in keys.paths], int)
        return np.divmod(np.where(keys.plays, codes, -1), len(_PROPERTIES))

    def _others(self, keys: CurveArrays, frames: np.ndarray) -> tuple[dict[Channel, ValueCurve], set[str]]:
        """Return the curves that are no transforms, and the bones that are animated but that the rig lacks."""
        found, strangers = {}, set()
        for row in np.flatnonzero(keys.plays & (self._targets(keys)[0] < 0)):
            curve, path = keys.curves[row], keys.paths[row]
            value_curve = None if path.startswith(_OWN_SETTINGS) else value_curves.read_extra(self._rig, curve, frames)
            if value_curve is not None:
                found[path, curve.array_index] = value_curve
            elif (bone := _BONE_TRANSFORM.fullmatch(path)) and _varies(curve, frames):
                strangers.add(bpy.utils.unescape_identifier(bone[1]))
        return found, strangers

    def _keyed_modes(self, keys: CurveArrays, frame: float) -> dict[int, str]:
        """Return, by node, the rotation modes that keys set."""
        nodes, props = self._targets(keys)
        rows = np.flatnonzero((nodes >= 0) & (props == _PROPERTIES.index("rotation_mode")))
        return {int(nodes[row]): mode for row in rows if (mode := curves.keyed_rotation_mode(keys.curves[row], frame))}


def _varies(curve: FCurve, frames: np.ndarray) -> bool:
    return bool(np.ptp(curves.ask_blender(curve, frames[:: 1 + len(frames) // 8])) > 1e-4)


def _refuse_non_finite(name: str, paths: Sequence[str], faulty: np.ndarray) -> None:
    if len(faulty):
        raise BlendSpaceError(
            f'"{name}" has a key that is not a number on {paths[faulty[0]]}. Fix or delete it in the Graph Editor.'
        )
