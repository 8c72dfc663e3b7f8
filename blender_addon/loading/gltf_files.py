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
from ...core.formats.gltf_nodes import Document, add_skin
from ..adapter.scratch import editing_bones
from .naming import clean_take


@contextmanager
def prepared(path: Path, bones: Collection[str], unwanted: Collection[str]) -> Iterator[Path]:
    """Yield `path`, or a copy with a skin of all its `bones` (see `add_skin`) and little of its `unwanted` takes."""
    try:
        document, binary = glb.split(path.read_bytes())
        if changed := add_skin(document, bones) | _cut_down(document, unwanted):
            for resource in (*document.get("buffers", ()), *document.get("images", ())):
                if not resource.get("uri", "data:").startswith("data:"):
                    resource["uri"] = f"{quote(path.absolute().parent.as_posix())}/{resource['uri']}"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, "it is cut off, damaged or no glTF file") from error
    if not changed:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"{path.stem}.glb")
        copy.write_bytes(glb.join(document, binary))
        yield copy


def _cut_down(document: Document, takes: Collection[str]) -> bool:
    """Leave each of `takes` one channel on each skin, which shows whose it is. Return whether there were any."""
    skins = {joint: row for row, skin in enumerate(document.get("skins", ())) for joint in skin["joints"]}
    # The first one stays whole, since the importer leaves props in its pose.
    clips = [clip for clip in document.get("animations", ())[1:] if clean_take(clip.get("name") or "") in takes]
    for clip in clips:
        on_skins, others = {}, []
        for channel in clip["channels"]:
            if (node := channel["target"].get("node")) in skins and channel["target"]["path"] != "weights":
                on_skins[skins[node]] = channel
            else:
                others.append(channel)
        kept = [*on_skins.values(), *others]
        clip["samplers"] = [clip["samplers"][channel["sampler"]] for channel in kept]
        clip["channels"] = [channel | {"sampler": row} for row, channel in enumerate(kept)]
    return bool(clips)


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
