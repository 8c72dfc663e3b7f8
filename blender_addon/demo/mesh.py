"""The mannequin's skin: pale shells over dark ball joints, lofted from tables of cross-sections in metres."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object, World

from ...core.demo.body import HIP_JOINT, bones
from ...core.maths.smoothing import ease, hermite, monotone_slopes
from ...core.maths.vectors import stacked

SHELL, JOINT = range(2)
_COLOURS = {"Mannequin Shell": (0.8, 0.33, 0.09), "Mannequin Joints": (0.035, 0.045, 0.065)}
_AROUND = 20  # Vertices in a ring.
_BETWEEN = 3  # Rings from one cross-section to the next.

# A cross-section is: how far along, half its width, half its depth, and how far its middle lies behind the axis.
Sections = Sequence[tuple[float, float, float, float]]
# fmt: off
_UPRIGHT: list[tuple[int, tuple[str, ...], Sections]] = [  # along Z, from the ground
    (SHELL, ("hips",), [(0.845, 0, 0, 0.005), (0.855, 0.035, 0.05, 0.005), (0.9, 0.085, 0.09, 0.012),
        (0.96, 0.148, 0.105, 0.012), (1.01, 0.146, 0.098, 0.006), (1.05, 0.132, 0.088, 0.002), (1.06, 0, 0, 0)]),
    (JOINT, ("hips", "spine", "chest"), [(1.0, 0, 0, 0), (1.02, 0.12, 0.08, 0.002), (1.08, 0.118, 0.08, 0),
        (1.13, 0.118, 0.081, 0), (1.2, 0.125, 0.085, 0), (1.24, 0, 0, 0)]),
    (SHELL, ("spine", "chest"), [(1.135, 0, 0, 0), (1.145, 0.126, 0.089, 0), (1.2, 0.139, 0.1, -0.002),
        (1.28, 0.156, 0.115, -0.004), (1.35, 0.164, 0.114, -0.002), (1.42, 0.162, 0.09, 0.008),
        (1.465, 0.115, 0.064, 0.014), (1.49, 0.055, 0.048, 0.015), (1.492, 0, 0, 0.015)]),
    (JOINT, ("neck",), [(1.44, 0, 0, 0.015), (1.46, 0.046, 0.046, 0.015), (1.52, 0.041, 0.043, 0.008),
        (1.58, 0.042, 0.044, 0.002), (1.6, 0, 0, 0)]),
    (SHELL, ("head",), [(1.522, 0, 0, -0.045), (1.532, 0.033, 0.038, -0.04), (1.57, 0.061, 0.074, -0.02),
        (1.62, 0.074, 0.093, -0.008), (1.67, 0.078, 0.098, -0.004), (1.715, 0.064, 0.08, -0.002),
        (1.743, 0.032, 0.04, 0), (1.75, 0, 0, 0)]),
    (JOINT, ("head",), [(1.615, 0, 0, -0.045), (1.621, 0.058, 0.056, -0.045), (1.645, 0.071, 0.066, -0.044),
        (1.669, 0.063, 0.06, -0.044), (1.675, 0, 0, -0.044)]),  # the visor, which shows where the head looks
]
_LIMBS: dict[str, Sections] = {  # along the bone, from its head
    "upper_arm": [(0.015, 0, 0, 0), (0.028, 0.046, 0.048, 0), (0.08, 0.048, 0.052, 0), (0.17, 0.042, 0.047, 0),
        (0.265, 0.034, 0.036, 0), (0.275, 0, 0, 0)],
    "forearm": [(0.012, 0, 0, 0), (0.022, 0.034, 0.036, 0), (0.075, 0.039, 0.042, 0), (0.16, 0.029, 0.033, 0),
        (0.232, 0.022, 0.026, 0), (0.24, 0, 0, 0)],
    "hand": [(0.008, 0, 0, 0), (0.018, 0.018, 0.026, 0), (0.06, 0.02, 0.04, 0), (0.1, 0.018, 0.042, 0),
        (0.145, 0.014, 0.035, 0), (0.165, 0.009, 0.022, 0), (0.17, 0, 0, 0)],
    "thigh": [(0.015, 0, 0, 0), (0.035, 0.07, 0.076, 0), (0.11, 0.076, 0.085, 0), (0.23, 0.066, 0.074, -0.003),
        (0.34, 0.052, 0.057, 0), (0.395, 0.047, 0.05, 0), (0.405, 0, 0, 0)],
    "shin": [(0.018, 0, 0, 0), (0.03, 0.045, 0.047, 0), (0.12, 0.052, 0.059, 0.01), (0.22, 0.043, 0.048, 0.007),
        (0.33, 0.031, 0.034, 0.002), (0.398, 0.028, 0.031, 0), (0.406, 0, 0, 0)],
}
_THUMB: Sections = [(0, 0, 0, 0), (0.008, 0.012, 0.014, 0), (0.04, 0.011, 0.012, -0.022), (0.068, 0.009, 0.009, -0.033),
    (0.076, 0, 0, -0.035)]
# How far forward of the ankle, half the width, and the heights of the sole and the top. The sole stays inside what the
# motion rolls on: a corner at the heel and a round under the ball.
_FEET: dict[str, Sections] = {
    "foot": [(-0.058, 0, 0.03, 0.03), (-0.052, 0.024, 0.004, 0.056), (-0.025, 0.035, 0, 0.074),
        (0.025, 0.038, 0, 0.078), (0.08, 0.044, 0, 0.058), (0.125, 0.047, 0, 0.044), (0.137, 0.042, 0.003, 0.04),
        (0.14, 0, 0.022, 0.022)],
    "toe": [(0.13, 0, 0.021, 0.021), (0.134, 0.042, 0.002, 0.039), (0.15, 0.046, 0, 0.039), (0.18, 0.04, 0, 0.032),
        (0.197, 0.025, 0.004, 0.025), (0.202, 0, 0.014, 0.014)],
}
# fmt: on
_BALLS = {"upper_arm": 0.053, "forearm": 0.035, "hand": 0.023, "thigh": 0.072, "shin": 0.048, "foot": 0.033}


@dataclass(frozen=True, eq=False)
class _Part:
    rings: np.ndarray  # (rings, around, 3); the first and last close to a point
    material: int
    bones: tuple[str, ...]  # upwards, if there are several


def new_skin(rig: Object, units: float) -> Object:
    """Return a mesh object, not yet in any scene, that `rig` deforms. A metre is `units` long."""
    parts = list(_parts())
    points = [np.concatenate([p.rings[0, :1], p.rings[1:-1].reshape(-1, 3), p.rings[-1, :1]]) for p in parts]
    firsts = np.cumsum([0, *map(len, points)]).tolist()
    faces = [_faces(len(part.rings) - 2, first) for part, first in zip(parts, firsts, strict=False)]
    materials = [bpy.data.materials.get(name) or new_material(name, colour) for name, colour in _COLOURS.items()]
    slots = np.repeat([part.material for part in parts], [len(some) for some in faces])
    mesh = new_mesh(f"{rig.name} Body", np.concatenate(points) * units, chain(*faces), materials, slots)
    mesh.shade_smooth()

    skin = bpy.data.objects.new(mesh.name, mesh)
    groups = {name: skin.vertex_groups.new(name=name) for name in bones() if name != "root"}
    for part, places, first in zip(parts, points, firsts, strict=False):
        for name, weights in zip(part.bones, _weights(part.bones, places[:, 2]), strict=True):
            for weight in np.unique(weights[weights > 0]):
                groups[name].add((first + np.flatnonzero(weights == weight)).tolist(), float(weight), "REPLACE")
    skin.parent = rig
    modifier: Any = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object = rig
    return skin


def new_mesh(
    name: str, points: np.ndarray, faces: Iterable[Any], materials: Sequence[Material], slots: Any = None
) -> Mesh:
    """Return a mesh of (..., 3) `points`. `slots` gives each face's index among the `materials`."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.reshape(-1, 3).tolist(), [], list(faces))
    for material in materials:
        mesh.materials.append(material)
    if slots is not None:
        mesh.polygons.foreach_set("material_index", np.ravel(slots).astype(np.int32))
    return mesh


def new_material(name: str, colour: Sequence[float], roughness: float = 0.45) -> Material:
    """Return a plain material that looks alike in Solid view and in a render."""
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour, 1.0), roughness
    inputs = shader_inputs(material)
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = material.diffuse_color, roughness
    return material


def new_world(name: str, colour: Sequence[float]) -> World:
    world = bpy.data.worlds.new(name)
    world.color = shader_inputs(world)[0].default_value[:3] = colour
    return world


def shader_inputs(block: Any) -> Any:
    """Return the inputs of the shader that a new material or world comes with."""
    if bpy.app.version < (5, 0):
        block.use_nodes = True
    return next(node for node in block.node_tree.nodes if node.type in ("BSDF_PRINCIPLED", "BACKGROUND")).inputs


def _parts() -> Iterator[_Part]:
    for material, names, sections in _UPRIGHT:
        yield _Part(_loft(sections, 2.0 if names[0] in ("head", "neck") else 2.4), material, names)
    for part in _left_parts():
        yield replace(part, bones=(f"{part.bones[0]}.L",))
        yield _Part(part.rings[:, ::-1] * [-1, 1, 1], part.material, (f"{part.bones[0]}.R",))


def _left_parts() -> Iterator[_Part]:
    for name, sections in _LIMBS.items():
        yield _Part(_on_bone(name, _loft(sections)), SHELL, (name,))
    yield _Part(_on_bone("hand", _loft(_THUMB) + np.array([-0.006, -0.022, 0.03])), SHELL, ("hand",))
    for name, radius in _BALLS.items():
        arc = np.linspace(0, np.pi, 11)
        ball = _rings(stacked(-np.cos(arc), np.sin(arc), np.sin(arc), 0.0) * radius, 2.0)
        yield _Part(_on_bone(name, ball), JOINT, (name,))
    for name, sections in _FEET.items():
        along, width, sole, top = _smoothed(sections).T
        sole = np.maximum(sole, 0.0)
        rings = _rings(stacked(along, width, np.abs(top - sole) / 2, (top + sole) / 2), 3.0)
        rings = stacked(rings[..., 0] + HIP_JOINT[0], -rings[..., 2], rings[..., 1])
        yield _Part(rings, SHELL if name == "foot" else JOINT, (name,))


def _on_bone(name: str, rings: np.ndarray) -> np.ndarray:
    """Lay (..., 3) points made along Z down a left limb's bone, whose own Z points backwards."""
    matrix = bones()[f"{name}.L"].matrix
    return rings[:, ::-1][..., [0, 2, 1]] @ matrix[:3, :3].T + matrix[:3, 3]


def _loft(sections: Sections, squareness: float = 2.0) -> np.ndarray:
    return _rings(_smoothed(sections), squareness)


def _smoothed(sections: Sections) -> np.ndarray:
    """Return (rings, 4) cross-sections on a curve through `sections`, which never overshoots them."""
    table = np.array(sections, float)
    gaps = np.diff(table, axis=0)
    slopes = np.concatenate([gaps[:1] * [0, 1, 1, 0], monotone_slopes(gaps[:-1], gaps[1:]), gaps[-1:] * [0, 1, 1, 0]])
    curve = table[:-1] + hermite((np.arange(_BETWEEN) / _BETWEEN)[:, None, None], gaps, slopes[:-1], slopes[1:])
    return np.concatenate([curve.swapaxes(0, 1).reshape(-1, 4), table[-1:]])


def _rings(sections: np.ndarray, squareness: float) -> np.ndarray:
    """Return (rings, around, 3) outlines up the Z axis: ellipses at a `squareness` of 2, and boxier above."""
    angles = np.arange(_AROUND) * (2 * np.pi / _AROUND)
    x, y = np.cos(angles), np.sin(angles)
    radius = (np.abs(x) ** squareness + np.abs(y) ** squareness) ** (-1 / squareness)
    along, width, depth, behind = sections.T[..., None]
    return stacked(width * radius * x, depth * radius * y + behind, along)


def _faces(rings: int, first: int) -> list[list[int]]:
    """Return the faces over a point, `rings` rings and another point, whose vertices are numbered from `first`."""
    here = first + 1 + np.arange(rings * _AROUND).reshape(rings, _AROUND)
    beside = np.roll(here, -1, axis=1)
    quads = stacked(here[:-1], beside[:-1], beside[1:], here[1:]).reshape(-1, 4)
    caps = stacked(first, beside[0], here[0]), stacked(here[-1], beside[-1], here[-1, -1] + 1)
    return quads.tolist() + np.concatenate(caps).tolist()


def _weights(names: Sequence[str], heights: np.ndarray) -> np.ndarray:
    """Return (bones, points) weights that hand over smoothly at each joint up a chain."""
    above = [ease((heights - bones()[name].head[2]) / 0.14 + 0.5) for name in names[1:]]
    return -np.diff([np.ones_like(heights), *above, np.zeros_like(heights)], axis=0)
