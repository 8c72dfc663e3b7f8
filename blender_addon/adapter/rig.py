"""An armature object as a `Skeleton`, and its channels' names and rotation modes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ...core.anim.pose import Pose
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.base.errors import BlendSpaceError
from ...core.base.limits import BONES
from ...core.maths import euler, quat
from .slots import bone_path

_PLACING_CONSTRAINTS = {"ARMATURE", "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS"}


def scene_of(rig: Object) -> Scene:
    """Return the scene whose frame rate and units apply to `rig`."""
    current = bpy.context.scene
    scenes = rig.users_scene
    return scenes[0] if scenes and current not in scenes else current  # type: ignore[return-value]


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def metres_per_unit(scene: Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units is None or units.system == "NONE" else units.scale_length


def read_skeleton(rig: Object) -> Skeleton:
    if rig.type != "ARMATURE":
        raise BlendSpaceError(f'"{rig.name}" is not an armature. Select the character\'s rig.')
    if rig.mode == "EDIT":
        raise BlendSpaceError(f'"{rig.name}" is in Edit Mode. Switch to Object or Pose Mode.')
    bones = list(rig.data.bones)  # type: ignore[union-attr]  # Blender lists parents first.
    if not bones:
        raise BlendSpaceError(f'"{rig.name}" has no bones. Choose the character\'s rig.')
    BONES.check(len(bones), f'"{rig.name}" has')
    place = {bone.name: index for index, bone in enumerate(bones)}
    rests = np.empty((len(bones), 4, 4), np.float32)
    rig.data.bones.foreach_get("matrix_local", rests.ravel())  # type: ignore[union-attr]  # Column by column.
    plain = Skeleton.from_rest(
        place,
        [place[bone.parent.name] if bone.parent else -1 for bone in bones],
        rests.swapaxes(1, 2).astype(float),
        np.array([bone.length for bone in bones]),
    )
    delta_turn = _delta_rotation(rig)
    delta = np.eye(4)
    delta[:3, :3], delta[:3, 3] = delta_turn, np.array(rig.delta_location)
    offsets, location_axes = plain.offsets.copy(), plain.location_axes.copy()
    offsets[OBJECT] = to_metres(scene_of(rig)) @ np.array(_parent_frame(rig)) @ delta
    location_axes[OBJECT] = delta_turn.T
    for node, bone in enumerate(bones, 1):
        if bone.use_connect and bone.parent:
            location_axes[node] = 0.0
        elif not bone.use_local_location:
            location_axes[node] = offsets[node, :3, :3].T
    turn = to_quats(np.array(getattr(rig, rotation_property(rig.rotation_mode))), rig.rotation_mode)
    skeleton = replace(
        plain,
        offsets=offsets,
        location_axes=location_axes,
        hinged=np.array([False, *(bool(bone.parent) and not bone.use_inherit_rotation for bone in bones)]),
        deforms=np.array([False, *(bone.use_deform for bone in bones)]),
        follows=np.array([_is_placed(owner) for owner in owners(rig, plain)]),
        object_rest=Pose(np.array(rig.location), turn, np.array(rig.scale)),
        delta_scale=np.array(rig.delta_scale),
    )
    if not abs(np.linalg.det(offsets[OBJECT]) * np.prod(skeleton.object_rest.scale * skeleton.delta_scale)) > 1e-18:
        raise BlendSpaceError(f'"{rig.name}" is scaled to nothing. Give the object a scale other than zero.')
    return skeleton


def to_metres(scene: Scene) -> np.ndarray:
    """Return the (4, 4) matrix from Blender's world to one in metres."""
    return np.diag([*[metres_per_unit(scene)] * 3, 1.0])


def owners(rig: Object, skeleton: Skeleton) -> list[Any]:
    """Return, for each node, the object or pose bone that holds its channels."""
    if rig.pose is None or len(rig.pose.bones) != len(skeleton) - 1:
        bpy.context.view_layer.update()  # type: ignore[union-attr]  # A new armature has no pose until it is evaluated.
    bones = rig.pose.bones  # type: ignore[union-attr]
    return [rig, *(bones[name] for name in skeleton.names[1:])]


def path_prefix(skeleton: Skeleton, node: int) -> str:
    return "" if node == OBJECT else bone_path(skeleton.names[node]) + "."


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def to_quats(values: np.ndarray, mode: str) -> np.ndarray:
    """Return (..., 4) unit rotations from the (..., 3 or 4) values of a rotation property."""
    if mode == "QUATERNION":
        return quat.normalize(values)
    if mode == "AXIS_ANGLE":
        length = np.linalg.norm(values[..., 1:], axis=-1, keepdims=True)
        return quat.about(values[..., 1:] / np.maximum(length, 1e-30), values[..., 0])
    return euler.to_quat(values, mode)


def from_quats(quats: np.ndarray, mode: str) -> np.ndarray:
    """Return the (frames, ..., 3 or 4) values of a rotation property, with no jump between frames."""
    if mode == "QUATERNION":
        return quat.unroll(quats)
    if mode != "AXIS_ANGLE":
        return euler.from_quat(quats, mode)
    quats = quat.unroll(quats)
    sine = np.linalg.norm(quats[..., 1:], axis=-1, keepdims=True)
    turned = sine > 1e-9
    axis = np.where(turned, quats[..., 1:] / np.maximum(sine, 1e-30), [0.0, 1.0, 0.0])
    # A frame at rest has no axis of its own, so it borrows that of the nearest turned frame before or after it.
    frames = np.arange(len(quats)).reshape(-1, *[1] * (quats.ndim - 1))
    donor = np.maximum(np.maximum.accumulate(np.where(turned, frames, 0), axis=0), turned.argmax(axis=0))
    axis = np.take_along_axis(axis, donor, axis=0)
    flips = np.concatenate([np.zeros_like(turned[:1]), quat.dot(axis[1:], axis[:-1]) < 0])
    sign = np.where(np.logical_xor.accumulate(flips, axis=0), -1.0, 1.0)
    return np.concatenate([2 * euler.unwrap(np.arctan2(sign * sine, quats[..., :1])), sign * axis], axis=-1)


def needs_blender(rig: Object) -> bool:
    """Return whether `rig` has anything that `Skeleton.world` leaves out."""
    if rig.constraints or (rig.animation_data and rig.animation_data.drivers):
        return True
    return any(
        bone.constraints or bone.bone.inherit_scale != "FULL" or not bone.bone.use_inherit_rotation
        for bone in rig.pose.bones  # type: ignore[union-attr]
    )


def _is_placed(owner: Object | PoseBone) -> bool:
    return any(c.type in _PLACING_CONSTRAINTS and c.enabled and c.influence > 0.5 for c in owner.constraints)


def _delta_rotation(rig: Object) -> np.ndarray:
    mode = rig.rotation_mode
    if mode == "AXIS_ANGLE":
        return np.eye(3)
    values = rig.delta_rotation_quaternion if mode == "QUATERNION" else rig.delta_rotation_euler
    return quat.to_matrix(to_quats(np.array(values), mode))


def _parent_frame(obj: Object) -> Matrix:
    """`matrix_world` is stale in a disabled collection and just after an edit, so work it out where we can."""
    parent = obj.parent
    if parent is None:
        return Matrix.Identity(4)
    if obj.parent_type != "OBJECT" or parent.constraints:
        bpy.context.view_layer.update()  # type: ignore[union-attr]
        if obj.parent_type == "OBJECT":
            return parent.matrix_world @ obj.matrix_parent_inverse
        return obj.matrix_world @ obj.matrix_basis.inverted_safe()
    return _parent_frame(parent) @ parent.matrix_basis @ obj.matrix_parent_inverse
