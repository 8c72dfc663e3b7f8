"""Setting a rig's channels from a `Pose`, fast enough for every frame of playback."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.anim.skeleton import OBJECT, Skeleton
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
        self._given: dict[str, np.ndarray] = {}
        self._basis: object = None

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
        self._basis = rig.matrix_basis.copy()
        # The pose follows the object's transform. Tagging the data too would announce an edit of the armature.
        rig.update_tag(refresh={"OBJECT"})

    def is_shown(self, rig: Object) -> bool:
        """Return whether `rig` still has the pose that it was last given."""
        for name, given in self._given.items():
            values = np.empty_like(given)
            rig.pose.bones.foreach_get(name, values)  # type: ignore[union-attr]
            if not np.array_equal(values, given):
                return False
        return rig.matrix_basis == self._basis

    def _set(self, bones: Any, name: str, rows: np.ndarray, new: np.ndarray) -> None:
        values = new.astype(np.float32, order="C")
        if len(rows) < len(self.bone_rows):
            values = np.empty((len(self.bone_rows), new.shape[1]), np.float32)
            bones.foreach_get(name, values.ravel())
            values[rows] = new
        self._given[name] = values.ravel()
        bones.foreach_set(name, self._given[name])
