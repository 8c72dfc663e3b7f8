"""What each figure on the stage looks like: the character's own surface, or spindles for a rig that has none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.profile import RigProfile
from ..maths.vectors import unit

INFLUENCES = 4  # Bones on a vertex, as in most games.
_SHORTEST_LIMB = 0.025  # Of the body's size: fingers and faces are too small to see.
_GREY = 0.4
# A limb is a spindle: its two ends, then two rings of four corners.
_SPINDLE = np.array(
    [
        triangle
        for a, b in ((2, 3), (3, 4), (4, 5), (5, 2))
        for triangle in ((0, b, a), (a, b, b + 4), (a, b + 4, a + 4), (1, a + 4, b + 4))
    ]
)


class FigureMesh(NamedTuple):
    points: np.ndarray  # (vertices, 3) at rest, in world metres
    normals: np.ndarray  # (vertices, 3)
    colors: np.ndarray  # (vertices, 3) linear
    nodes: np.ndarray  # (vertices, INFLUENCES)
    weights: np.ndarray  # (vertices, INFLUENCES) which sum to one
    triangles: np.ndarray  # (count, 3)


def joined_meshes(meshes: Sequence[FigureMesh]) -> FigureMesh:
    firsts = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    shifted = (mesh._replace(triangles=mesh.triangles + first) for mesh, first in zip(meshes, firsts, strict=True))
    return FigureMesh(*map(np.concatenate, zip(*shifted, strict=True)))


def clustered(
    points: np.ndarray, triangles: np.ndarray, materials: np.ndarray, cell: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge the (vertices, 3) `points` that share a `cell` of space, and split those between two materials.

    `materials` are those of the (count, 3) `triangles`. Return the vertices that remain, the material of each, and
    the triangles over them.
    """
    cells = np.floor((points - points.min(axis=0)) / cell).astype(int)
    _, first, cell_of = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), True, True)
    corners, kinds = cell_of[triangles], materials.max() + 1
    has_area = (corners != np.roll(corners, 1, axis=1)).all(axis=1)
    used, rows = np.unique((corners * kinds + materials[:, None])[has_area].ravel(), return_inverse=True)
    return first[used // kinds], used % kinds, rows.reshape(-1, 3)


def vertex_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = points[triangles.T]
    normals = np.zeros(points.shape)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return unit(normals)


def limb_mesh(profile: RigProfile) -> FigureMesh:
    """Return a spindle from each joint of the body to the next."""
    skeleton, body = profile.skeleton, profile.skeleton.body
    above = {node: next((n for n in skeleton.ancestors(node)[::-1] if n in body), None) for node in body.tolist()}
    # Joints are joined, since importers invent tails; only a last bone needs its own. Tails follow heads in `ends`.
    pairs = [(parent, node) for node, parent in above.items() if parent and parent not in profile.roots]
    pairs += [(node, node + len(skeleton)) for node in above if node not in above.values()]
    ends = np.array(pairs).reshape(-1, 2)
    rest = np.vstack([skeleton.rest_world[:, :3, 3], skeleton.tails(skeleton.rest_world)])
    lengths = np.linalg.norm(rest[ends[:, 1]] - rest[ends[:, 0]], axis=1) / skeleton.size
    visible = (lengths > _SHORTEST_LIMB) & ((lengths < 0.25) | (ends[:, 1] < len(skeleton)))
    ends = ends[visible] if visible.any() else ends
    trunk = skeleton.lineage[profile.head, ends[:, 1] % len(skeleton)]
    points = spindles(rest[ends], skeleton.size * np.where(trunk, 0.06, 0.032)).reshape(-1, 3)

    # Only the far end follows the next joint, so that the limb reaches it wherever it is keyed.
    nodes = (ends % len(skeleton))[:, (_SPINDLE == 1).astype(int)].reshape(-1, 1).repeat(INFLUENCES, axis=1)
    triangles = np.arange(len(points)).reshape(-1, 3)
    colors, weights = np.full(points.shape, _GREY), np.full(nodes.shape, 1 / INFLUENCES)
    return FigureMesh(points, vertex_normals(points, triangles), colors, nodes, weights, triangles)


def spindles(limbs: np.ndarray, radii: np.ndarray | float, tip: float = 0.1) -> np.ndarray:
    """Return (count, 16, 3, 3) triangles round (count, 2, 3) limbs."""
    along = limbs[:, 1:] - limbs[:, :1]
    side = unit(np.cross(along, (0.83, 0.54, 0.14)))
    front = unit(np.cross(along, side))
    ring = np.concatenate([side, front, -side, -front], axis=1) * np.reshape(radii, (-1, 1, 1))
    rings = limbs[:, :1] + tip * along + ring, limbs[:, 1:] - tip * along + 0.8 * ring
    return np.concatenate([limbs, *rings], axis=1)[:, _SPINDLE]
