"""What an output is of, so that one character's files never replace another's."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.base.outputs import Origin
from ..adapter.character import meshes_of
from ..adapter.textures import images_of
from ..properties import file_rigs

_PROCESS = uuid.uuid4().hex


def origin_of(rig: Object, *kind: str, files: Sequence[str | Path] = ()) -> Origin:
    """Return the origin of a `kind` of output of `rig`, which came from `files`, or else from the open .blend.

    Rigs' names tell little, as most are "Armature". A character is the same if it comes from the same place, however
    it was edited, or if it has the same bones and meshes, wherever it was saved.
    """
    paths = [Path(file) for file in files or filter(None, [bpy.data.filepath])]
    place: list[Any] = [rig.name, *paths] if paths else [_PROCESS, str(rig.session_uid)]
    twin = rig.name if len(file_rigs()) > 1 else ""  # Copies of a rig in one file have only their names.
    return Origin(kind, [place, [twin, shape_of(rig)]])


def shape_of(rig: Any) -> str:
    meshes: list[Any] = meshes_of(rig)
    materials = [slot.material for obj in meshes for slot in obj.material_slots if slot.material]
    names = [block.name for block in (*rig.data.bones, *meshes, *materials, *images_of(meshes))]
    digest = hashlib.sha256(repr(names).encode())
    surfaces = [(obj.data.vertices, "co") for obj in meshes if obj.type == "MESH"]
    for points, name in [(rig.data.bones, "head_local"), *surfaces]:
        values = np.empty(3 * len(points), np.float32)
        points.foreach_get(name, values)
        digest.update(values.tobytes())
    return digest.hexdigest()
