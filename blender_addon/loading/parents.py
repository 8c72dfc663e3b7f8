"""Motion that a file keys on objects above the rig, as many do with the travel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.maths import quat
from ..adapter import curves, slots
from ..adapter.rig import from_quats, rotation_property, to_quats

_STILL = 1e-5


def above(obj: Object) -> list[Object]:
    """Return the objects that `obj` hangs from, the topmost first. It stops at a bone, which is another rig's."""
    return [*above(obj.parent), obj.parent] if obj.parent and obj.parent_type == "OBJECT" else []


def key_on_rig(rig: Any, action: Action, slot: Any, played: Mapping[Object, Sequence[FCurve]]) -> None:
    """Add to the rig's own keys in `action` the motion of the curves that are `played` on its parents."""
    moving = [curve for found in played.values() for curve in found if len(curve.keyframe_points)]
    if not moving:
        return
    own = slots.slot_curves(action, slot)
    ranges = np.array([curve.range() for curve in (*own, *moving)])
    frames = curves.frames_between(ranges.min(), ranges.max())
    still, moved = np.eye(4), np.eye(4)
    for obj in above(rig):
        still = still @ np.array(obj.matrix_parent_inverse) @ _basis(obj, (), frames[:1])
        moved = moved @ np.array(obj.matrix_parent_inverse) @ _basis(obj, played.get(obj, ()), frames)
    link = np.array(rig.matrix_parent_inverse)
    carried = np.linalg.pinv(still @ link) @ moved @ link
    if np.abs(carried - np.eye(4)).max() < _STILL:
        return
    basis = carried @ _basis(rig, own, frames)
    turns = quat.from_matrix(basis[:, :3, :3] * np.sign(rig.scale))
    keys = {"location": basis[:, :3, 3], rotation_property(rig.rotation_mode): from_quats(turns, rig.rotation_mode)}
    bag = next(bag for bag in slots.bags(action) if getattr(bag, "slot", None) == slot)
    for curve in [curve for curve in own if curve.data_path in keys]:
        bag.fcurves.remove(curve)
    for path, values in keys.items():
        for index, column in enumerate(values.T):
            curves.set_keys(bag.fcurves.new(path, index=index), frames, column)


def _basis(obj: Object, played: Sequence[FCurve], frames: np.ndarray) -> np.ndarray:
    """Return the (frames, 4, 4) matrices of the object's own channels."""
    turning = rotation_property(obj.rotation_mode)
    values = {name: np.tile(getattr(obj, name), (len(frames), 1)) for name in ("location", turning, "scale")}
    for curve in played:
        if curve.data_path in values:
            values[curve.data_path][:, curve.array_index] = curves.ask_blender(curve, frames)
    matrices = np.tile(np.eye(4), (len(frames), 1, 1))
    matrices[:, :3, :3] = quat.to_matrix(to_quats(values[turning], obj.rotation_mode)) * values["scale"][:, None]
    matrices[:, :3, 3] = values["location"]
    return matrices
