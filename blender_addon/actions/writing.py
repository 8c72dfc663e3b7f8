"""Poses to ordinary actions, one linear key a sample."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.clip import Channel, Extra
from ...core.maths import quat
from ...core.pose import LOCATION, ROTATION, SCALE, Pose, difference
from ...core.skeleton import Skeleton
from ...core.space.space import Motion
from . import curves, slots
from .rig import from_quats, owners, path_prefix, rotation_property, to_quats


def write_motion(
    name: str, rig: Object, skeleton: Skeleton, motion: Motion, keyed: np.ndarray, frames: np.ndarray | None = None
) -> Action:
    """As `write_action`. With a reference, an NLA strip set to Combine turns that reference into the motion."""
    if motion.reference is None:
        return write_action(name, rig, skeleton, motion.pose, keyed, motion.extras, frames)
    pose, base = motion.pose, motion.reference.pose
    added = difference(pose, base)
    added.rotation[:] = quat.unroll(added.rotation)
    modes = np.array([owner.rotation_mode for owner in owners(rig, skeleton)])
    for mode in set(modes) - {"QUATERNION", "AXIS_ANGLE"}:  # Combine multiplies quaternions, but adds Euler angles.
        angles = from_quats(np.concatenate([base.rotation, pose.rotation])[:, modes == mode], mode)
        added.rotation[:, modes == mode] = to_quats(angles[1:] - angles[0], mode)
    extras = {
        channel: Extra(extra.values - motion.reference.extras[channel].values, 0.0)
        for channel, extra in motion.extras.items()
        if not extra.discrete and np.abs(extra.values - motion.reference.extras[channel].values).max() > 1e-6
    }
    return write_action(name, rig, skeleton, added, keyed, extras, frames)


def write_action(
    name: str,
    rig: Object,
    skeleton: Skeleton,
    pose: Pose,
    keyed: np.ndarray,
    extras: Mapping[Channel, Extra] | None = None,
    frames: np.ndarray | None = None,
) -> Action:
    """Return a new action for `rig` that is kept on save.

    `pose` is (frames, nodes, ...), and the (nodes, 3) mask `keyed` says which locations, rotations and scales get
    curves. `frames` gives each sample's frame: 0, 1, 2 and so on by default.
    """
    action = bpy.data.actions.new(name)
    try:
        bag = slots.empty_bag(action, rig)
        times = np.arange(len(pose)) if frames is None else frames
        groups = {}
        for group, (path, index), values, discrete in _tracks(rig, skeleton, pose, keyed, extras or {}):
            if group not in groups:
                groups[group] = bag.groups.new(group)
            curve = bag.fcurves.new(path, index=index)
            curve.group = groups[group]
            curves.set_keys(curve, times, values, curves.CONSTANT if discrete else curves.LINEAR)
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    action.use_fake_user = True
    return action


def _tracks(
    rig: Object, skeleton: Skeleton, pose: Pose, keyed: np.ndarray, extras: Mapping[Channel, Extra]
) -> Iterator[tuple[str, Channel, np.ndarray, bool]]:
    """Yield each curve's group, channel, (frames,) values, and whether it is stepped."""
    modes = [owner.rotation_mode for owner in owners(rig, skeleton)]
    turned = np.flatnonzero(keyed[:, ROTATION]).tolist()
    turns: dict[int, np.ndarray] = {}
    for mode in {modes[node] for node in turned}:
        nodes = [node for node in turned if modes[node] == mode]
        turns.update(zip(nodes, from_quats(pose.rotation[:, nodes], mode).swapaxes(0, 1), strict=True))
    for node, kind in np.argwhere(keyed).tolist():
        if kind == LOCATION:
            prop, block = "location", pose.location[:, node]
        elif kind == SCALE:
            prop, block = "scale", pose.scale[:, node]
        else:
            prop, block = rotation_property(modes[node]), turns[node]
        path = path_prefix(skeleton, node) + prop
        for index, values in enumerate(block.T):
            yield skeleton.names[node] or "Object Transforms", (path, index), values, False
    for channel, extra in extras.items():
        yield "Properties", channel, extra.values, extra.discrete
