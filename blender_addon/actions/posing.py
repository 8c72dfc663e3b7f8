"""Setting a rig's channels from a `Pose`, fast enough for every frame of playback."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.pose import Pose
from ...core.skeleton import OBJECT, Skeleton
from .rig import from_quats, owners, rotation_property

_ALL = (True, True, True)


class Poser:
    """Knows a rig's bone order and rotation modes. It holds no reference to Blender's data."""

    def __init__(self, rig: Object, skeleton: Skeleton, mask: np.ndarray | None = None) -> None:
        """With a (nodes,) `mask`, the other bones are left as they are."""
        self.modes = [owner.rotation_mode for owner in owners(rig, skeleton)]
        listed = {name: row for row, name in enumerate(rig.pose.bones.keys())}  # type: ignore[union-attr]
        self.bone_rows = np.array([listed[name] for name in skeleton.names[1:]])  # each bone's row in `pose.bones`
        self._nodes = np.argsort(self.bone_rows) + 1
        modes = np.array(self.modes)[self._nodes]
        posed = np.ones(len(modes), bool) if mask is None else mask[self._nodes]
        self._rows = np.flatnonzero(posed)
        self._rows_by_mode = {str(mode): np.flatnonzero(posed & (modes == mode)) for mode in set(modes[posed])}

    def apply(self, rig: Object, pose: Pose, object_channels: Any = _ALL) -> None:
        """Give `rig` the single `pose`. `object_channels` says which of the object's three transforms to set."""
        bones = rig.pose.bones  # type: ignore[union-attr]
        _set(bones, "location", self._rows, pose.location[self._nodes[self._rows]])
        _set(bones, "scale", self._rows, pose.scale[self._nodes[self._rows]])
        for mode, rows in self._rows_by_mode.items():
            _set(bones, rotation_property(mode), rows, from_quats(pose.rotation[None, self._nodes[rows]], mode)[0])
        located, turned, scaled = object_channels
        if located:
            rig.location = pose.location[OBJECT].tolist()
        if turned:
            mode = self.modes[OBJECT]
            setattr(rig, rotation_property(mode), from_quats(pose.rotation[None, OBJECT], mode)[0].tolist())
        if scaled:
            rig.scale = pose.scale[OBJECT].tolist()
        rig.update_tag()


def _set(bones: Any, name: str, rows: np.ndarray, new: np.ndarray) -> None:
    values = np.empty((len(bones), new.shape[1]), np.float32)
    if len(rows) < len(bones):
        bones.foreach_get(name, values.ravel())
    values[rows] = new
    bones.foreach_set(name, values.ravel())
