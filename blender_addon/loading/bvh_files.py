"""A BVH file as an armature and an action, with the bones that Blender's own importer would give it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix

from ...core.anim.motion import Motion
from ...core.anim.pose import LOCATION, ROTATION
from ...core.anim.skeleton import Skeleton
from ...core.base.errors import BlendSpaceError
from ...core.formats import bvh
from ...core.formats.bvh_axes import has_z_up
from ...core.formats.text import decode
from ...core.maths import quat
from ..adapter.reading import MAX_FRAMES
from ..adapter.rig import read_skeleton
from ..adapter.scratch import editing_bones
from ..adapter.writing import Writer
from .paths import no_animation

_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_SCALES = (1e-4, 1e6)  # Past these, single precision loses bones.
_SHORTEST = 0.001  # Of a bone, in metres, and of a tail that means anything, in the file's units.


def import_bvh(path: Path, scene: Scene, scale: float, target: Skeleton | None) -> tuple[Object, Action, float]:
    """Return the rig, which is put in the current `scene`, its action, and the seconds between frames.

    `target` is the rig that the clip is for, if there is one yet.
    """
    if not _SCALES[0] <= scale <= _SCALES[1]:
        raise BlendSpaceError(f'"{path}" cannot be imported at a scale of {scale:g}. Give metres per unit of the file.')
    text = decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    capture = bvh.parse(text, str(path), MAX_FRAMES)
    if not len(capture.values):
        raise no_animation(path)
    root = capture.joints[0]
    if target and root.name in target.names and len(root.axes("position")) == 3:
        # Each take of a session has its own, though the channels replace it. With the rig's, none needs retargeting.
        root.offset = _Y_UP_TO_Z_UP.T @ target.offsets[target.index(root.name), :3, 3] / scale
    rig = bpy.data.objects.new(path.stem, bpy.data.armatures.new(path.stem))
    scene.collection.objects.link(rig)
    action = _keyed(rig, _add_bones(rig, capture, scale), capture, scale)
    if has_z_up(capture):
        rig.rotation_euler = -np.pi / 2, 0.0, 0.0
        rig.matrix_world = rig.matrix_basis
    return rig, action, capture.frame_time


def _add_bones(rig: Any, capture: bvh.Capture, scale: float) -> list[str]:
    """Return each joint's bone, whose name Blender may have cut or numbered."""
    heads, spans = scale * capture.heads, _spans(capture, scale)
    with editing_bones(rig) as edit_bones:
        bones = [edit_bones.new(joint.name) for joint in capture.joints]
        for bone, joint, head, span in zip(bones, capture.joints, heads, spans, strict=True):
            bone.head, bone.tail = head, head + span
            if joint.parent >= 0:
                bone.parent = bones[joint.parent]
                at_tip = np.allclose(spans[joint.parent], scale * joint.offset, atol=0)
                bone.use_connect = at_tip and not (joint.axes("position") or capture.joints[joint.parent].offset.any())
        names = [bone.name for bone in bones]
    rig.data.transform(Matrix(_Y_UP_TO_Z_UP.tolist()).to_4x4())
    for name, joint in zip(names, capture.joints, strict=True):
        rig.pose.bones[name].rotation_mode = joint.order
    return names


def _spans(capture: bvh.Capture, scale: float) -> np.ndarray:
    """Return (joints, 3) metres from each head to its tail, which lies at its End Site or amid its children."""
    joints = capture.joints
    children: list[list[np.ndarray]] = [[] for _ in range(len(joints) + 1)]  # The last is for those with no parent.
    for joint in joints:
        children[joint.parent].append(joint.offset)
    ends = (own if joint.end is None else [joint.end] for joint, own in zip(joints, children, strict=False))
    spans = np.array([np.mean(own or [np.zeros(3)], axis=0) for own in ends])
    spans[np.linalg.norm(spans, axis=1) <= _SHORTEST, 1] += 0.1
    spans *= scale
    lengths, stated = np.linalg.norm(spans, axis=1), spans.copy()
    for row in np.flatnonzero(lengths <= _SHORTEST):
        spans[row] += stated[joints[row].parent] if joints[row].parent >= 0 else (0.0, lengths.mean(), 0.0)
    return spans


def _keyed(rig: Object, names: list[str], capture: bvh.Capture, scale: float) -> Action:
    skeleton = read_skeleton(rig)
    if len(skeleton) <= len(names):
        raise BlendSpaceError(
            f'"{rig.name}" has joints too close together for Blender. Check its OFFSETs, and --scale.'
        )
    nodes = np.array([skeleton.index(name) for name in names])
    # From each bone's own axes to the file's, in which the channels are.
    axes = quat.from_matrix(_Y_UP_TO_Z_UP.T @ skeleton.rest_world[nodes, :3, :3])
    positions, rotations = capture.local()
    moves = np.array([bool(joint.axes("position")) for joint in capture.joints])
    shifts = scale * (positions - [joint.offset for joint in capture.joints])[:, moves]
    pose = skeleton.rest.repeated(len(positions))
    pose.location[:, nodes[moves]] = quat.mul_vec(quat.inverse(axes[moves]), shifts)
    in_bones = quat.mul(quat.inverse(axes[:, None]), quat.mul(np.eye(4), axes[:, None]))  # (joints, 4, 4), for rows
    pose.rotation[:, nodes] = (rotations.swapaxes(0, 1) @ in_bones).swapaxes(0, 1)
    keyed = np.zeros((len(skeleton), 3), bool)
    keyed[nodes, LOCATION] = moves
    keyed[nodes, ROTATION] = [bool(joint.axes("rotation")) for joint in capture.joints]
    # Blender's importer leaves the handles out too. They would be two thirds of a compressed file.
    writer = Writer(rig, skeleton, keyed, handles=False)
    return writer.write(rig.name, writer.keys(Motion(pose, {}), np.arange(len(positions)) + 1.0))
