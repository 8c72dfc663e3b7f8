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
        nodes = np.argsort(self.bone_rows) + 1
        modes = np.array(self.modes)[nodes]
        posed = np.ones(len(modes), bool) if mask is None else mask[nodes]
        self._posed = np.flatnonzero(posed), nodes[posed]  # rows, and their nodes
        chosen = {str(mode): posed & (modes == mode) for mode in set(modes[posed])}
        self._by_mode = {mode: (np.flatnonzero(own), nodes[own]) for mode, own in chosen.items()}

    def apply(self, rig: Object, pose: Pose, object_channels: Any = _ALL) -> None:
        """Give `rig` the single `pose`. `object_channels` says which of the object's three transforms to set."""
        bones, (rows, nodes) = rig.pose.bones, self._posed  # type: ignore[union-attr]
        self._set(bones, "location", rows, pose.location.take(nodes, axis=0))
        self._set(bones, "scale", rows, pose.scale.take(nodes, axis=0))
        for mode, (rows, nodes) in self._by_mode.items():
            turns = from_quats(pose.rotation.take(nodes, axis=0)[None], mode)[0]
            self._set(bones, rotation_property(mode), rows, turns)
        located, turned, scaled = object_channels
        if located:
            rig.location = pose.location[OBJECT].tolist()
        if turned:
            mode = self.modes[OBJECT]
            setattr(rig, rotation_property(mode), from_quats(pose.rotation[None, OBJECT], mode)[0].tolist())
        if scaled:
            rig.scale = pose.scale[OBJECT].tolist()
        rig.update_tag(refresh={"OBJECT", "DATA"})

    def _set(self, bones: Any, name: str, rows: np.ndarray, new: np.ndarray) -> None:
        values = new.astype(np.float32, order="C")
        if len(rows) < len(self.bone_rows):
            values = np.empty((len(self.bone_rows), new.shape[1]), np.float32)
            bones.foreach_get(name, values.ravel())
            values[rows] = new
        bones.foreach_set(name, values.ravel())
