"""The character's own meshes, at rest and thinned out, as a figure for the stage."""

from __future__ import annotations

import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....core.anim.skeleton import OBJECT, Skeleton
from ....core.view.figure_mesh import INFLUENCES, FigureMesh, clustered, joined_meshes, vertex_normals
from ...adapter.character import carrier_of, is_skinned, meshes_of
from ...adapter.rig import scene_of, to_metres
from ...adapter.scratch import Additions
from ...export.meshes import copies_at_rest

_DETAIL = 128  # Cells in the body's size. It leaves a person some 15,000 vertices, however dense the mesh.
_UNSEEN = {"SUBSURF", "MULTIRES", "CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM"}  # Slow, and lost at a figure's size.
_NO_MATERIAL = (0.6, 0.6, 0.6)


def fingerprint(rig: Object) -> int:
    """Return a checksum of what `read_surface` depends on, short of the weights."""
    parts: list[object] = []
    for obj in meshes_of(rig):
        mesh: Any = obj.data if obj.type == "MESH" else None
        shape = mesh and zlib.crc32(_array(mesh.vertices, "co", np.float32).data)
        parts.append((obj.name, shape, _colors(obj), [(one.type, one.show_viewport) for one in obj.modifiers]))
    return hash(repr(parts))


def read_surface(rig: Any, skeleton: Skeleton) -> FigureMesh | None:
    """Return what a render shows of the character, if it has a mesh."""
    sources = meshes_of(rig)
    if not sources:
        return None
    added, nodes = Additions(), {name: node for node, name in enumerate(skeleton.names) if skeleton.deforms[node]}
    try:
        scene = bpy.data.scenes.new(".Blend Spaces")
        copies = copies_at_rest(rig, skeleton, sources, scene)
        for copy in copies.values():
            for modifier in copy.modifiers:
                modifier.show_viewport &= modifier.type not in _UNSEEN
        layer: Any = scene.view_layers[0]
        layer.update()
        source_of, parts = {copies[source]: source for source in sources}, []
        for shown in layer.depsgraph.object_instances:
            source = source_of.get((shown.parent if shown.is_instance else shown.object).original)
            if source and shown.object.type == "MESH" and len(shown.object.data.polygons):
                groups = source.vertex_groups.keys() if is_skinned(source, rig) else ()
                by_group = {group: nodes[name] for group, name in enumerate(groups) if name in nodes}
                carrier = skeleton.index(bone) if (bone := carrier_of(source, rig)) else OBJECT
                to_world = to_metres(scene_of(rig)) @ np.array(shown.matrix_world)
                parts.append(_part(shown.object, to_world, by_group, carrier, skeleton.size / _DETAIL))
    finally:
        added.remove()
    parts = [part for part in parts if len(part.triangles)]
    return joined_meshes(parts) if parts else None


def _part(obj: Any, to_world: np.ndarray, by_group: dict[int, int], carrier: int, cell: float) -> FigureMesh:
    """`by_group` gives the node of each vertex group that deforms. A vertex in none goes with the `carrier`."""
    mesh, colors = obj.data, np.array(_colors(obj))
    points = _array(mesh.vertices, "co", np.float32) @ to_world[:3, :3].T + to_world[:3, 3]
    triangles = _array(mesh.loop_triangles, "vertices", np.int32)
    slots = np.minimum(_array(mesh.loop_triangles, "material_index", np.int32, 1)[:, 0], len(colors) - 1)
    kept, slots, triangles = clustered(points, triangles, slots, max(cell, np.ptp(points, axis=0).max() / 1e5))
    nodes, weights, vertices = (
        np.full((len(kept), INFLUENCES), carrier),
        np.zeros((len(kept), INFLUENCES)),
        mesh.vertices,
    )
    for row, vertex in enumerate(kept.tolist() if by_group else ()):  # Blender gives weights one vertex at a time.
        held = [(one.weight, by_group[one.group]) for one in vertices[vertex].groups if one.group in by_group]
        for column, (weight, node) in enumerate(sorted(held, reverse=True)[:INFLUENCES]):
            if weight:
                weights[row, column], nodes[row, column] = weight, node
    weights[~weights.any(axis=1), 0] = 1.0
    weights /= weights.sum(axis=1, keepdims=True)
    return FigureMesh(points[kept], vertex_normals(points[kept], triangles), colors[slots], nodes, weights, triangles)


def _colors(obj: Any) -> list[tuple[float, ...]]:
    """Return each material's colour, as Solid shading shows it."""
    materials = [slot.material for slot in obj.material_slots] or [None]
    return [material.diffuse_color[:3] if material else _NO_MATERIAL for material in materials]


def _array(items: Any, name: str, kind: type, width: int = 3) -> np.ndarray:
    values: np.ndarray = np.empty((len(items), width), kind)
    items.foreach_get(name, values.ravel())
    return values
