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

    def __init__(self, rig: Object, skeleton: Skeleton) -> None:
        self.modes = [owner.rotation_mode for owner in owners(rig, skeleton)]
        listed = {name: row for row, name in enumerate(rig.pose.bones.keys())}  # type: ignore[union-attr]
        self.bone_rows = np.array([listed[name] for name in skeleton.names[1:]])  # each bone's row in `pose.bones`
        self._nodes = np.argsort(self.bone_rows) + 1
        modes = np.array(self.modes)[self._nodes]
        self._rows_by_mode = {str(mode): np.flatnonzero(modes == mode) for mode in set(modes)}

    def apply(self, rig: Object, pose: Pose, object_channels: Any = _ALL) -> None:
        """Give `rig` the single `pose`. `object_channels` says which of the object's three transforms to set."""
        bones = rig.pose.bones  # type: ignore[union-attr]
        bones.foreach_set("location", pose.location[self._nodes].astype(np.float32).ravel())
        bones.foreach_set("scale", pose.scale[self._nodes].astype(np.float32).ravel())
        for mode, rows in self._rows_by_mode.items():
            turns = from_quats(pose.rotation[None, self._nodes[rows]], mode)[0]
            values = np.empty((len(bones), turns.shape[1]), np.float32)
            if len(rows) < len(bones):
                bones.foreach_get(rotation_property(mode), values.ravel())
            values[rows] = turns
            bones.foreach_set(rotation_property(mode), values.ravel())
        located, turned, scaled = object_channels
        if located:
            rig.location = pose.location[OBJECT].tolist()
        if turned:
            mode = self.modes[OBJECT]
            setattr(rig, rotation_property(mode), from_quats(pose.rotation[None, OBJECT], mode)[0].tolist())
        if scaled:
            rig.scale = pose.scale[OBJECT].tolist()
        rig.update_tag()
