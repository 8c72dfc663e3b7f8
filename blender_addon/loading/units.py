"""Which files a scale is for, and whether a character's size can be right."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.analysis.rig_warnings import PERSON, PLAUSIBLE_SIZES
from ...core.base.errors import BlendSpaceError
from ..adapter.character import meshes_of
from ..adapter.rig import metres_per_unit, read_skeleton, scene_of

_IF_STATED = 4.0  # Times further from the plausible that a size may be, if the user gave the scale.
_MOST_SKIN = 5.0  # Times as large as its joints' extent. A mesh beyond that is scenery, or is not where it is skinned.
_COMMON_UNITS = (0.001, 0.01, 0.0254, 1.0, 100.0)


def check_scale(scale: float | None) -> None:
    if scale is not None and not 0 < scale < math.inf:
        raise BlendSpaceError(f"The scale is {scale:g}. Give the metres per unit of the file: 0.01 for centimetres.")


def scaled_kinds(kinds: Collection[str]) -> set[str]:
    """Return those of the inputs' `kinds` that a scale is for: the ones that say least about their unit."""
    return next((tier for tier in ({"BVH"}, {"FBX", "glTF"}) if tier & set(kinds)), {"blend"})


def set_unit(scene: Scene, metres: float) -> None:
    units: Any = scene.unit_settings
    if units.system == "NONE":
        units.system = "METRIC"
    units.scale_length = metres


def body_size(rig: Object) -> float:
    """Return the longest extent at rest, in metres, of the joints and the skin. Tails are guesses, and do not count."""
    skeleton = read_skeleton(rig)
    joints = float(np.ptp(skeleton.rest_world[skeleton.body, :3, 3], axis=0).max())
    corners = [corner for obj in meshes_of(rig) if obj.type == "MESH" for corner in _corners(obj)]
    skin = metres_per_unit(scene_of(rig)) * float(np.ptp(corners, axis=0).max()) if corners else 0.0
    return skin if joints < skin < _MOST_SKIN * joints or not joints else joints


def is_plausible(size: float, leeway: float = 1.0) -> bool:
    """A lone joint with no skin has no size to doubt."""
    return not size or PLAUSIBLE_SIZES[0] / leeway <= size <= PLAUSIBLE_SIZES[1] * leeway


def size_warnings(rig: Object, unit: float, is_stated: bool, takes_scale: bool) -> list[str]:
    """`unit` is the metres per unit at which the rig's file was read; `is_stated` says that the user gave it."""
    size = body_size(rig)
    if is_plausible(size, _IF_STATED if is_stated else 1.0):
        return []
    as_person = unit * PERSON / size
    scale = next((common for common in _COMMON_UNITS if 0.6 < common / as_person < 1.4), float(f"{as_person:.2g}"))
    fix = f"Give the metres per file unit: --scale {scale:g}"
    if not takes_scale:
        fix = f"In its .blend, set Scene > Units > Unit Scale to the metres per unit: {scale:g}"
    return [
        f'"{rig.name}" measures {size:.3g} m, so speeds and distances may be in the wrong unit. '
        f"{fix} would make it {size * scale / unit:.2g} m."
    ]


def _corners(obj: Any) -> np.ndarray:
    """Return (2, 3) world bounds of the undeformed mesh, or (0, 3) if it is empty."""
    points = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", points.ravel())
    placed = points @ np.array(obj.matrix_world)[:3, :3].T + obj.matrix_world.translation
    return np.array([placed.min(axis=0), placed.max(axis=0)]) if len(placed) else placed
