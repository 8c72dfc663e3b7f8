"""The images of a character's materials."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object

from ...core.base.errors import quoted
from ...core.formats.images import without_text


def images_of(meshes: Iterable[Object]) -> list[Image]:
    """Return the images that are connected to something in the materials of `meshes`."""
    slots = (slot for obj in meshes for slot in obj.material_slots)
    trees: list[Any] = list(dict.fromkeys(filter(None, (slot.material and slot.material.node_tree for slot in slots))))
    images: dict[Image, None] = {}
    for tree in trees:
        for node in dict.fromkeys(link.from_node for link in tree.links):
            if node.type == "TEX_IMAGE" and node.image:
                images[node.image] = None
            elif node.type == "GROUP" and node.node_tree and node.node_tree not in trees:
                trees.append(node.node_tree)
    return list(images)


def missing_images(images: Iterable[Image]) -> list[str]:
    """Return a warning if some cannot be exported because their files are not there."""
    lost = [_file_name(image) for image in images if not _is_in_memory(image) and _stored(image) is None]
    fix = "Use File > External Data > Find Missing Files, and export again."
    return [f"Cannot find the texture {quoted(lost)}, so the character is exported without it. {fix}"] * bool(lost)


def image_files(images: Iterable[Image], scratch: Path) -> dict[str, tuple[str, bytes]]:
    """Return a distinct file name and its content, by the name of each image. One that is missing has no content."""
    files: dict[str, tuple[str, bytes]] = {}
    for image in images:
        name, content = PurePath(_file_name(image)), _stored(image) or b""
        if _is_in_memory(image):
            name, content = name.with_suffix(".png"), _painted(image, scratch)
        taken = {other.casefold() for other, _ in files.values()}
        options = (f"{name.stem}{f'_{number}' * (number > 1)}{name.suffix}" for number in itertools.count(1))
        files[image.name] = next(one for one in options if one.casefold() not in taken), without_text(content)
    return files


def _is_in_memory(image: Image) -> bool:
    return image.source == "GENERATED" or image.is_dirty


def _file_name(image: Image) -> str:
    name = PureWindowsPath(image.filepath.removeprefix("//") or image.name).name  # It takes either slash.
    return re.sub(r'[<>:"|?*]', "_", name).strip(". ") or "texture"


def _stored(image: Image) -> bytes | None:
    if image.packed_file:
        return image.packed_file.data
    path = bpy.path.abspath(image.filepath, library=image.library)
    try:
        return Path(path.replace("<UDIM>", str(image.tiles[0].number)) if image.tiles else path).read_bytes()
    except OSError:
        return None


def _painted(image: Any, scratch: Path) -> bytes:
    """Return a PNG of pixels that have no file. A copy is saved, or Blender would take the user's work for saved."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    copy: Any = bpy.data.images.new(".Exporting", *image.size, alpha=True, float_buffer=image.is_float)
    try:
        copy.colorspace_settings.name = image.colorspace_settings.name
        copy.pixels.foreach_set(pixels)
        copy.save(filepath=str(scratch / "painted.png"))
    finally:
        bpy.data.images.remove(copy)
    return (scratch / "painted.png").read_bytes()
