"""Poses to ordinary actions, one linear key a sample."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.anim.clip import Channel, ValueCurve
from ...core.anim.motion import Motion
from ...core.anim.pose import ROTATION, Pose, difference
from ...core.anim.shape_keys import shape_key_of
from ...core.anim.skeleton import Skeleton
from ...core.maths import quat
from . import curves, shape_keys, slots
from .rig import from_quats, owners, path_prefix, rotation_property, to_quats

_FIRST_COLUMNS = (0, 3, 7)  # Of a node's location, rotation and scale, among its ten values.
_MOST_SPARE = 3  # Taking more keys than this off each curve of a copy is no faster than making the curves anew.


class _Curve(NamedTuple):
    group: str
    channel: Channel
    interpolation: int = curves.LINEAR


class Keys(NamedTuple):
    """All the keys of an action."""

    curves: tuple[_Curve, ...]
    points: np.ndarray  # (curves, keys, 2) frames and values, in single precision as Blender keeps them
    frames: np.ndarray  # (keys,)
    shapes: Mapping[Channel, np.ndarray]  # (keys,) values of shape keys, which are not keyed on the rig


def write_motion(
    name: str, rig: Object, skeleton: Skeleton, motion: Motion, keyed: np.ndarray, frames: np.ndarray | None = None
) -> Action:
    """As `write_action`. With a reference, an NLA strip set to Combine turns that reference into the motion."""
    writer = Writer(rig, skeleton, keyed)
    return writer.write(name, writer.keys(motion, frames))


def write_action(
    name: str,
    rig: Object,
    skeleton: Skeleton,
    pose: Pose,
    keyed: np.ndarray,
    curves: Mapping[Channel, ValueCurve] | None = None,
    frames: np.ndarray | None = None,
) -> Action:
    """Return a new action for `rig` that is kept on save.

    `pose` is (frames, nodes, ...), and the (nodes, 3) mask `keyed` says which locations, rotations and scales get
    curves. `frames` gives each sample's frame: 0, 1, 2 and so on by default.
    """
    return write_motion(name, rig, skeleton, Motion(pose, curves or {}), keyed, frames)


class Writer:
    """Writes a batch of actions for one rig. Their keys must be left alone until the last one is written.

    Blender copies an action many times faster than it takes keys, and most curves of a batch are alike. So each action
    starts as a copy of an earlier one that is as long or a little longer, and only the curves that differ are set.
    """

    def __init__(self, rig: Object, skeleton: Skeleton, keyed: np.ndarray, handles: bool = True) -> None:
        """Without `handles`, which linear keys do not use, Blender works them out when a curve is first edited."""
        self._rig, self._handles = rig, handles
        self._modes = np.array([owner.rotation_mode for owner in owners(rig, skeleton)])
        self._nodes = np.flatnonzero(keyed.any(axis=1))
        turned, modes = keyed[self._nodes, ROTATION], self._modes[self._nodes]
        self._turned = {mode: turned & (modes == mode) for mode in set(modes[turned].tolist())}
        self._curves: list[_Curve] = []
        columns = []
        for row, kind in np.argwhere(keyed[self._nodes]).tolist():
            node = self._nodes[row]
            prop = ("location", rotation_property(self._modes[node]), "scale")[kind]
            group, path = skeleton.names[node] or "Object Transforms", path_prefix(skeleton, node) + prop
            for index in range(4 if prop in ("rotation_quaternion", "rotation_axis_angle") else 3):
                self._curves.append(_Curve(group, (path, index)))
                columns.append(10 * row + _FIRST_COLUMNS[kind] + index)
        self._columns = np.array(columns, int)
        self._last: dict[int, tuple[Action, Keys]] = {}  # by number of keys

    def keys(self, motion: Motion, frames: np.ndarray | None = None) -> Keys:
        """Return the keys of `motion`, at (count,) `frames` or else at 0, 1, 2 and so on."""
        motion = _as_difference(motion, self._modes) if motion.reference else motion
        shapes = {channel: curve.values for channel, curve in motion.curves.items() if shape_key_of(channel[0])}
        value_curves = {channel: curve for channel, curve in motion.curves.items() if channel not in shapes}
        pose = motion.pose[:, self._nodes]
        frames = np.arange(len(pose)) if frames is None else frames
        table = np.concatenate([pose.location, pose.rotation, pose.scale], axis=-1, dtype=np.float32)
        for mode, nodes in self._turned.items():
            turns = from_quats(pose.rotation[:, nodes], mode)
            table[:, nodes, 3 : 3 + turns.shape[-1]] = turns
        points = np.empty((len(self._curves) + len(value_curves), len(pose), 2), np.float32)
        points[..., 0] = frames
        points[: len(self._curves), :, 1] = table.reshape(len(pose), -1).T[self._columns]
        listed = list(self._curves)
        for channel, curve in value_curves.items():
            points[len(listed), :, 1] = curve.values
            listed.append(_Curve("Properties", channel, curves.CONSTANT if curve.discrete else curves.LINEAR))
        return Keys(tuple(listed), points, frames, shapes)

    def write(self, name: str, keys: Keys) -> Action:
        """Return a new action that is kept on save."""
        count = keys.points.shape[1]
        longer = (self._last[length] for length in range(count, count + _MOST_SPARE + 1) if length in self._last)
        model, before = next((pair for pair in longer if pair[1].curves == keys.curves), (None, keys))
        action = model.copy() if model else bpy.data.actions.new(name)
        try:
            if model:
                action.name = name
                _amend(slots.bags(action)[0].fcurves.values(), before, keys)
            else:
                self._fill(action, keys)
            if keys.shapes or before.shapes:
                shape_keys.write(action, keys.frames, keys.shapes)
        except BaseException:
            bpy.data.actions.remove(action)
            raise
        action.use_fake_user = True
        self._last[count] = action, keys
        return action

    def _fill(self, action: Action, keys: Keys) -> None:
        bag = slots.empty_bag(action, self._rig)
        groups = {group: bag.groups.new(group) for group in dict.fromkeys(curve.group for curve in keys.curves)}
        for (group, (path, index), mode), points in zip(keys.curves, keys.points, strict=True):
            curve = bag.fcurves.new(path, index=index)
            curve.group = groups[group]
            curves.add_keys(curve, points, mode)
            if self._handles:
                curve.update()


def _amend(held: list[FCurve], before: Keys, keys: Keys) -> None:
    """Give curves that hold the keys `before` the new `keys`, of which there are no more."""
    count = keys.points.shape[1]
    # Bits are compared, as a checksum of the keys tells -0.0 from 0.0.
    differs = (keys.points.view(np.int32) != before.points[:, :count].view(np.int32)).any(axis=(1, 2))
    if spare := before.points.shape[1] - count:
        differs |= before.points[:, count - 1, 1] != before.points[:, count, 1]  # The last key's handle would be stale.
        for points in [curve.keyframe_points for curve in held] * spare:
            points.remove(points[-1], fast=True)
    flat = keys.points.reshape(len(held), 2 * count)
    for row in np.flatnonzero(differs).tolist():
        held[row].keyframe_points.foreach_set("co", flat[row])
        held[row].update()


def _as_difference(motion: Motion, modes: np.ndarray) -> Motion:
    """Return what an NLA strip set to Combine must add to the motion's reference, given (nodes,) rotation `modes`."""
    assert motion.reference is not None
    pose, base = motion.pose, motion.reference.pose
    added = difference(pose, base)
    added.rotation[:] = quat.unroll(added.rotation)
    for mode in set(modes) - {"QUATERNION", "AXIS_ANGLE"}:  # Combine multiplies quaternions, but adds Euler angles.
        angles = from_quats(np.concatenate([base.rotation, pose.rotation])[:, modes == mode], mode)
        added.rotation[:, modes == mode] = to_quats(angles[1:] - angles[0], mode)
    curves = {
        channel: ValueCurve(curve.values - motion.reference.curves[channel].values, 0.0)
        for channel, curve in motion.curves.items()
        if not curve.discrete and np.abs(curve.values - motion.reference.curves[channel].values).max() > 1e-6
    }
    return Motion(added, curves)
