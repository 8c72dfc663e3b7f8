"""glTF files, whose importer makes an armature only for a skin."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from ...core.base.errors import damaged
from ...core.formats import glb
from ...core.formats.gltf_nodes import add_skin
from ..adapter.scratch import editing_bones


@contextmanager
def with_skeleton(path: Path, bones: Collection[str]) -> Iterator[Path]:
    """Yield `path`, or a copy in which nodes that are animated outside a skin are joints. See `add_skin`."""
    try:
        document, binary = glb.split(path.read_bytes())
        if added := add_skin(document, bones):
            for resource in (*document.get("buffers", ()), *document.get("images", ())):
                if not resource.get("uri", "data:").startswith("data:"):
                    resource["uri"] = f"{quote(path.absolute().parent.as_posix())}/{resource['uri']}"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, "it is cut off, damaged or no glTF file") from error
    if not added:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"{path.stem}.glb")
        copy.write_bytes(glb.join(document, binary))
        yield copy


def mend_lengths(rig: Any) -> None:
    """Undo the importer's division of bone lengths by the armature's scale.

    It makes a Mixamo character's bones 100 times too long, and misplaces every mesh that hangs from a bone.
    """
    if (scale := max(rig.scale)) > 0 and abs(scale - 1) > 1e-5:
        with editing_bones(rig) as bones:
            for bone in bones:
                bone.length *= scale


def has_false_rest(rig: Any, locations: np.ndarray) -> bool:
    """Return whether the rest pose that the importer guessed from the skin is no pose of this skeleton.

    Sketchfab's files, for one, bind the joints that move no skin anywhere. The (bones, 3) `locations` that put each
    joint back where the file has it are then longer than the skeleton itself.
    """
    slid = posed = 0.0
    for bone, location in zip(rig.pose.bones, locations, strict=True):
        if bone.parent:
            rest = np.array(bone.parent.bone.matrix_local.inverted() @ bone.bone.matrix_local)[:3]
            slid, posed = slid + np.linalg.norm(location), posed + np.linalg.norm(rest @ [*location, 1.0])
    return bool(slid > posed)
