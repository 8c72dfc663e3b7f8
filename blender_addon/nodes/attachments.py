"""Objects that a bone carries. The preview and the bake set the same channels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...core.anim.pose import interpolate
from ...core.base.errors import BlendSpaceError
from ...core.graph.running import Carried
from ...core.maths import quat
from ...core.maths.smoothing import ease
from ..adapter import curves, slots
from ..adapter.rig import frame_rate, from_quats, metres_per_unit, rotation_property, scene_of, to_quats
from ..adapter.scratch import visible_copy
from ..baking.naming import is_baked
from ..driving import scene_geometry
from ..properties import settings
from .scene_queries import lineage

OWN = "blend_spaces_own"
_PICK_UP = 0.3  # Seconds over which an object comes to the bone.
_SAVED = {"location": 3, "rotation_euler": 3, "rotation_quaternion": 4, "rotation_axis_angle": 4}


@dataclass(frozen=True, eq=False)
class CarriedKeys:
    channels: dict[str, np.ndarray]  # (frames, 3 or 4), by property

    def apply(self, obj: Object, row: float) -> None:
        for name, values in self.channels.items():
            setattr(obj, name, interpolate(values, np.array([row]))[0].tolist())

    def write(self, obj: Object, rows: slice, frames: np.ndarray) -> Action:
        action = bpy.data.actions.new(".Baking")
        bag = slots.empty_bag(action, obj)
        group = bag.groups.new("Object Transforms")
        for name, values in self.channels.items():
            for index, column in enumerate(values[rows].T):
                curve = bag.fcurves.new(name, index=index)
                curve.group = group
                curves.set_keys(curve, frames, column, curves.LINEAR)
        return action


def check(obj: Object, rig: Object) -> None:
    if obj.library:
        raise BlendSpaceError(f'"{obj.name}" is linked from another file. Make it local to carry it.')
    if rig in lineage(obj) or obj in lineage(rig):
        raise BlendSpaceError(f'"{obj.name}" and "{rig.name}" move together already. Clear the parent to carry it.')
    if obj.parent and obj.parent_type != "OBJECT":
        raise BlendSpaceError(f'"{obj.name}" hangs from a bone or a vertex. Clear its parent to carry it.')


def keys_of(obj: Object, rig: Object, carried: Carried, frames: range) -> CarriedKeys:
    """Until it is first held, an object is where it would be anyway. It is taken smoothly, and stays where let go."""
    scene, rows, held = scene_of(rig), np.arange(len(frames)), carried.held.astype(bool)
    own = _own_matrices(obj, scene, frames)
    last_held = np.maximum.accumulate(np.where(held, rows, -1))
    world = np.where((last_held < 0)[:, None, None], own, carried.matrices[last_held])
    last_free = np.maximum.accumulate(np.where(held, -1, rows))
    share = np.where(last_free < 0, 1.0, ease(np.minimum((rows - last_free) / (_PICK_UP * frame_rate(scene)), 1.0)))
    before = world[np.maximum(last_free, 0)]

    frame = np.eye(4)[None]
    if obj.parent:
        inverse = np.array(obj.matrix_parent_inverse)
        inverse[:3, 3] *= metres_per_unit(scene)
        frame = np.linalg.pinv(scene_geometry.matrices(obj.parent, scene, frames) @ inverse)
    (place, turn), (start, start_turn) = _split(frame @ world, obj), _split(frame @ before, obj)
    place = (start + share[:, None] * (place - start)) / metres_per_unit(scene)
    swing = quat.to_rotvec(quat.mul(turn, quat.inverse(start_turn)))
    turn = quat.mul(quat.from_rotvec(share[:, None] * swing), start_turn)

    name = rotation_property(obj.rotation_mode)
    plain = to_quats(np.array(getattr(obj, name)), obj.rotation_mode)
    delta = quat.mul(_split(np.array(obj.matrix_basis)[None], obj)[1], quat.inverse(plain))
    turns = from_quats(quat.mul(quat.inverse(delta), turn), obj.rotation_mode)
    return CarriedKeys({"location": place - np.array(obj.delta_location), name: turns})


def own_animation(obj: Any) -> dict[str, Any] | None:
    """Return the "action", "slot" and unkeyed "rest" of `obj` when it is not carried. A bake keeps them in `OWN`."""
    action = obj.animation_data and obj.animation_data.action
    if action and not is_baked(action):
        rest = {name: getattr(obj, name)[:] for name in _SAVED}
        return {"action": action, "slot": getattr(obj.animation_data, "action_slot_handle", 0), "rest": rest}
    return action[OWN].to_dict() if action and OWN in action and action[OWN].get("action") else None


def _own_matrices(obj: Object, scene: Scene, frames: range) -> np.ndarray:
    """Return the (frames, 4, 4) world matrices that `obj` would have if it had never been carried."""
    if not (obj.animation_data and obj.animation_data.action and is_baked(obj.animation_data.action)):
        return scene_geometry.matrices(obj, scene, frames)
    if not (own := own_animation(obj)):  # An earlier bake starts at the object's own place.
        return np.repeat(scene_geometry.matrices(obj, scene, frames[:1]), len(frames), axis=0)
    with visible_copy(obj) as copy:
        for name, values in own.get("rest", {}).items():
            setattr(copy, name, values)
        slots.assign(copy, own["action"], slots.by_handle(own["action"], own.get("slot")))
        return scene_geometry.matrices(copy, scene, frames)


def remember(rig: Object, obj: Object) -> None:
    saved = settings(rig).graph_carried
    if all(entry.object != obj for entry in saved):
        entry = saved.add()
        entry.object, entry.channels = obj, [value for name in _SAVED for value in getattr(obj, name)]


def give_back(rig: Object) -> None:
    saved = settings(rig).graph_carried
    for entry in [entry for entry in saved if entry.object]:
        for name, values in zip(_SAVED, np.split(entry.channels[:], np.cumsum([*_SAVED.values()])), strict=False):
            setattr(entry.object, name, values.tolist())
        entry.object.update_tag(refresh={"OBJECT", "TIME"})
    if saved:
        saved.clear()


def _split(matrices: np.ndarray, obj: Object) -> tuple[np.ndarray, np.ndarray]:
    """Return the (frames, 3) places and (frames, 4) rotations of (frames, 4, 4) matrices, whatever their scale."""
    axes = matrices[:, :3, :3]
    mirrored = np.linalg.det(axes)[:, None, None] < 0
    axes = axes * np.where(mirrored, np.sign(np.array(obj.scale)), 1.0)
    left, _, right = np.linalg.svd(axes)
    return matrices[:, :3, 3], quat.from_matrix(left @ right)
