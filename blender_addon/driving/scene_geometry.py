"""Curves, ground and moving targets of the scene, as arrays in metres."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.base.errors import BlendSpaceError, unknown_name
from ..adapter.rig import metres_per_unit
from ..adapter.scratch import alone, evaluated, temporary, visible_copy

_RESOLUTION = 64
_UP = Vector((0.0, 0.0, 1.0))


def find_object(obj: Object | str, kind: str = "", what: str = "object") -> Object:
    """Return `obj`, or the object of that name, which must be of the type `kind` if one is given."""
    fitting = {other.name: other for other in bpy.data.objects if other.type == kind or not kind}
    name = obj if isinstance(obj, str) else obj.name
    if name in bpy.data.objects and name not in fitting:
        raise BlendSpaceError(f'"{name}" is not a {kind.lower()}, so it cannot be the {what}. Choose one that is.')
    if name not in fitting:
        raise unknown_name(kind.lower() or what, name, fitting)
    return fitting[name] if isinstance(obj, str) else obj


def driver_targets(obj: Any) -> list[Any]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return [target for curve in drivers for variable in curve.driver.variables for target in variable.targets]


def matrices(obj: Object, like: Scene, frames: Sequence[int]) -> np.ndarray:
    """Return an object's (frames, 4, 4) world matrices, with their places in metres."""
    moves = obj.animation_data or obj.parent or obj.constraints
    found = np.empty((len(frames), 4, 4))
    with alone(obj, like) as scene:
        found[:] = [np.array(evaluated(obj, scene, frame).matrix_world) for frame in (frames if moves else frames[:1])]
    found[:, :3, 3] *= metres_per_unit(like)
    return found


def curve_points(obj: Any, like: Scene) -> np.ndarray:
    """Return (count, 3) points along a curve object's one spline. A closed one ends where it starts."""
    if len(obj.data.splines) != 1:
        raise BlendSpaceError(f'"{obj.name}" has {len(obj.data.splines)} splines. Give the path exactly one.')
    with temporary(obj.data.copy()) as (data,), visible_copy(obj) as bare:
        bare.data = data
        data.bevel_mode, data.bevel_depth, data.extrude, data.offset = "ROUND", 0.0, 0.0, 0.0
        data.bevel_factor_start, data.bevel_factor_end = 0.0, 1.0
        data.splines[0].resolution_u = _RESOLUTION
        if data.dimensions == "2D":
            data.fill_mode = "NONE"
        for modifier in [modifier for modifier in bare.modifiers if modifier.type != "HOOK"]:
            bare.modifiers.remove(modifier)
        with alone(bare, like) as scene:
            points, _, _ = _mesh(evaluated(bare, scene, like.frame_current))
    closed = obj.data.splines[0].use_cyclic_u
    return np.vstack([points, points[: int(closed)]]) * metres_per_unit(like)


class SceneGround:
    """Meshes to stand on, as they are on the scene's current frame. It holds no reference to Blender's data."""

    def __init__(self, objects: Sequence[Object], like: Scene, step: float) -> None:
        """`step` is how far above a point, in metres, its ground may lie before it counts as a ceiling."""
        self._step, self.misses = step, 0
        corners: list[np.ndarray] = []
        faces: list[list[int]] = []
        self._materials: list[str] = []
        for obj in objects:
            with visible_copy(obj) as shown, alone(shown, like) as scene:  # Collision meshes are often hidden.
                points, triangles, slots = _mesh(evaluated(shown, scene, like.frame_current))
            if not len(triangles):
                raise BlendSpaceError(f'"{obj.name}" has no faces to stand on. Choose another ground.')
            names = [slot.material.name if slot.material else "" for slot in obj.material_slots] or [""]
            faces += (triangles + sum(map(len, corners))).tolist()
            corners.append(points * metres_per_unit(like))
            self._materials += np.array(names)[np.minimum(slots, len(names) - 1)].tolist()
        self._tree = BVHTree.FromPolygons(np.vstack(corners).tolist(), faces, all_triangles=True)

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Return the ground's (count,) heights at (count, 3) points. Off its edge, a point keeps its own."""
        found, before = points[:, 2].copy(), None
        for row, point in enumerate(map(Vector, points.tolist())):
            # Carrying on from the last point takes a flat curve up a ramp, even if the floor goes on beneath it.
            if before is not None and (point.xy - before.xy).length < self._step / 4:
                point.z = before.z
            before = self._hit(point)[0]
            self.misses += before is None
            found[row] = found[row] if before is None else before.z
        return found

    def material(self, point: np.ndarray) -> str:
        """Return the name of the material under a (3,) point, or "" where there is none."""
        face = self._hit(Vector(point.tolist()))[1]
        return "" if face is None else self._materials[face]

    def _hit(self, point: Vector) -> tuple[Any, int | None]:
        place, _, face, _ = self._tree.ray_cast(point + self._step * _UP, -_UP)
        if place is None:
            place, _, face, _ = self._tree.ray_cast(point, _UP)
        return place, face


def _mesh(obj: Object) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return an evaluated object's (count, 3) world vertices, its (faces, 3) triangles and their material slots."""
    mesh = obj.to_mesh()
    if mesh is None:
        return np.zeros((0, 3)), np.zeros((0, 3), int), np.zeros(0, int)
    try:
        points, count = np.empty((len(mesh.vertices), 3), np.float32), len(mesh.loop_triangles)
        triangles, slots = np.empty((count, 3), np.int32), np.empty(count, np.int32)
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        mesh.loop_triangles.foreach_get("material_index", slots)
    finally:
        obj.to_mesh_clear()
    world = np.array(obj.matrix_world)
    return points @ world[:3, :3].T + world[:3, 3], triangles, slots
