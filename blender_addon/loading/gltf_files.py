"""glTF files, whose importer makes an armature only for a skin."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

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
