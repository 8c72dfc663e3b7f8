"""Actions to `Clip`s that equal Blender's own evaluation. Nothing of the user's is changed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.clip import Channel, Clip, Extra
from ...core.errors import BlendSpaceError, quoted
from ...core.limits import BONE_FRAMES
from ...core.maths import quat
from ...core.pose import LOCATION, ROTATION, SCALE, Pose
from ...core.progress import Progress, tracked
from ...core.skeleton import OBJECT, Skeleton
from . import curves, extras, slots
from .rig import frame_rate, needs_blender, owners, path_prefix, read_skeleton, rotation_property, scene_of, to_quats
from .stand_in import stand_in

MAX_FRAMES = 200_000
_ROTATIONS = {"rotation_quaternion": (1, 0, 0, 0), "rotation_euler": (0, 0, 0), "rotation_axis_angle": (0, 0, 1, 0)}
_BONE_TRANSFORM = re.compile(r'pose\.bones\["(.*)"\]\.(location|rotation_\w+|scale)')
_OWN_SETTINGS = "blend_spaces."


@dataclass(frozen=True)
class Source:
    """What to read: an action, or a range of one."""

    action: Action
    frames: tuple[float, float] | None = None  # default: the action's own range
    slot: str = ""


def read_clips(rig: Object, sources: Sequence[Source], progress: Progress | None = None) -> list[Clip]:
    """Return a clip for each source, about one sample a frame. They share one `Skeleton`."""
    skeleton = read_skeleton(rig)
    channels = _Channels(rig, skeleton)
    chosen = [slots.choose_slot(source.action, rig, source.slot) for source in sources]
    pairs = [(source.action, slot) for source, slot in zip(sources, chosen, strict=True)]
    by_pair = {pair: list(filter(curves.plays, slots.slot_curves(*pair))) for pair in set(pairs)}
    played = [by_pair[pair] for pair in pairs]
    times = [_sample_frames(source, slot) for source, slot in zip(sources, chosen, strict=True)]
    names = quoted((source.action.name for source in sources), 3)
    BONE_FRAMES.check(sum(map(len, times)) * (len(skeleton) - 1), f"Reading {names} would take")
    skeleton = channels.settle_object(played, times)
    fps = frame_rate(scene_of(rig))
    clips = [
        channels.read(sources[index].action.name, played[index], times[index], fps)
        for index in tracked(range(len(sources)), progress, "Reading actions")
    ]
    if needs_blender(rig) or any(path.startswith("delta_") for clip in clips for path, _ in clip.extras):
        rests = {channel: extra.rest for clip in clips for channel, extra in clip.extras.items()}
        with stand_in(rig, skeleton) as double:
            for index in tracked(range(len(sources)), progress, "Evaluating constraints"):
                evaluated = double.play(sources[index].action, chosen[index], times[index], rests)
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
        names = ["location", "scale", "rotation_mode", *_ROTATIONS]
        prefixes = [path_prefix(skeleton, node) for node in range(len(skeleton))]
        self._targets = {prefix + name: (node, name) for node, prefix in enumerate(prefixes) for name in names}
        self._object_values = {name: np.array(getattr(rig, name)) for name in ("location", "scale", *_ROTATIONS)}

    def settle_object(self, played: Sequence[Sequence[FCurve]], times: Sequence[np.ndarray]) -> Skeleton:
        """Take the rest of a keyed object channel from the first clip to key it, not from the current frame."""
        for clip_curves, frames in reversed(list(zip(played, times, strict=True))):
            for curve in clip_curves:
                values = self._object_values.get(curve.data_path)
                if values is not None and curve.array_index < len(values):
                    values[curve.array_index] = np.nan_to_num(curve.evaluate(frames[0]))
        mode, settled = self._modes[OBJECT], self._object_values
        rest = Pose(settled["location"], to_quats(settled[rotation_property(mode)], mode), settled["scale"])
        self._skeleton = replace(self._skeleton, object_rest=rest)
        return self._skeleton

    def read(self, name: str, played: Sequence[FCurve], frames: np.ndarray, fps: float) -> Clip:
        modes = self._keyed_modes(played, frames[0])
        pose = self._skeleton.rest.repeated(len(frames))
        keyed = np.zeros((len(self._skeleton), 3), bool)
        turns: dict[int, np.ndarray] = {}
        found: dict[Channel, Extra] = {}
        wanted, columns, other_mode, strangers = [], [], set(), set()
        for curve in played:
            node, prop = self._targets.get(curve.data_path, (-1, ""))
            if node < 0:
                extra = (
                    None if curve.data_path.startswith(_OWN_SETTINGS) else extras.read_extra(self._rig, curve, frames)
                )
                if extra is not None:
                    found[curve.data_path, curve.array_index] = extra
                elif (bone := _BONE_TRANSFORM.fullmatch(curve.data_path)) and _varies(curve, frames):
                    strangers.add(bpy.utils.unescape_identifier(bone[1]))
                continue
            if prop == rotation_property(modes[node]):
                if node not in turns:
                    rest = self._object_values[prop] if node == OBJECT else _ROTATIONS[prop]
                    turns[node] = np.array([rest], float).repeat(len(frames), axis=0)
                kind, block = ROTATION, turns[node]
            elif prop in ("location", "scale"):
                kind, block = LOCATION if prop == "location" else SCALE, getattr(pose, prop)[:, node]
            else:
                other_mode |= {node} if prop in _ROTATIONS else set()
                continue
            if curve.array_index < block.shape[1]:
                keyed[node, kind] = True
                wanted.append(curve)
                columns.append(block[:, curve.array_index])
        if not wanted and not found:
            raise BlendSpaceError(f'"{name}" does not animate "{self._rig.name}". Choose an action made for this rig.')

        sampled = curves.sample(wanted, frames)
        _refuse_non_finite(name, [curve.data_path for curve in wanted], sampled)
        _refuse_non_finite(name, [path for path, _ in found], [extra.values for extra in found.values()])
        for column, values in zip(columns, sampled, strict=True):
            column[:] = values
        for mode in {modes[node] for node in turns}:
            nodes = [node for node in turns if modes[node] == mode]
            pose.rotation[:, nodes] = quat.unroll(to_quats(np.stack([turns[node] for node in nodes], axis=1), mode))
        ignored = [self._skeleton.names[node] or self._rig.name for node in sorted(other_mode - turns.keys())]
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

    def _keyed_modes(self, played: Sequence[FCurve], frame: float) -> list[str]:
        modes = list(self._modes)
        for curve in played:
            node, prop = self._targets.get(curve.data_path, (-1, ""))
            if prop == "rotation_mode":
                items: Any = bpy.types.PoseBone.bl_rna.properties[prop]
                value = round(curve.evaluate(frame))
                modes[node] = next((item.identifier for item in items.enum_items if item.value == value), modes[node])
        return modes


def _varies(curve: FCurve, frames: np.ndarray) -> bool:
    return bool(np.ptp(curves.ask_blender(curve, frames[:: 1 + len(frames) // 8])) > 1e-4)


def _refuse_non_finite(name: str, paths: Sequence[str], rows: Any) -> None:
    if len(paths) and not np.isfinite(rows).all():
        path = paths[int(np.isfinite(rows).all(axis=1).argmin())]
        raise BlendSpaceError(
            f'"{name}" has a key that is not a number on {path}. Fix or delete it in the Graph Editor.'
        )
