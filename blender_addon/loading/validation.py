"""What Blender's importers do not check or do not tell, read from the files themselves."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from pathlib import Path

from ...core.base.errors import BlendSpaceError, damaged
from ...core.base.folders import kind_of
from ...core.base.limits import CLIP_MEGABYTES
from ...core.formats import glb
from ...core.formats.gltf_nodes import skins_only_a_part

_CHARACTER_SIGNS = {  # A skinned mesh, then a skeleton that is declared one, then meshes in a file with clips.
    "FBX": [re.compile(rb"\0\x01Deformer")],
    "glTF": [
        re.compile(rb'"JOINTS_0"\s*+:'),
        re.compile(rb'"joints"\s*+:'),
        re.compile(rb'\A(?=.*?"POSITION"\s*+:).*?"animations"\s*+:', re.DOTALL),
    ],
}
_UNSOUND = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)  # Importing it will say so.
_OLDEST_FBX = 7100
_AS_FBX = "Export it as binary FBX, of 2011 or later, or as glTF."
# A binary FBX string is "S", a four-byte length and the text; an object's name ends in 0, 1 and its class.
_FBX_UNIT = re.compile(rb"S\x0f\0\0\0UnitScaleFactorS.{12,48}?(?<=[\0A+U])D(.{8})", re.DOTALL)
_FBX_TAKE = re.compile(rb"S..\0\0([^\0]*)\0\x01AnimStack", re.DOTALL)


def check_fbx(path: Path) -> tuple[float, list[str]]:
    """Return the metres per unit that the file states, and the names of its takes."""
    data = path.read_bytes()
    if not data.startswith(b"Kaydara FBX Binary"):
        if re.search(rb"; FBX [0-9]|FBXHeaderExtension", data[:4096]):
            raise BlendSpaceError(f'"{path}" is an ASCII FBX file, which Blender\'s importer cannot read. {_AS_FBX}')
        raise damaged(path, "it is not an FBX file")
    if 1000 <= (version := int.from_bytes(data[23:27], "little")) < _OLDEST_FBX:
        old = f"FBX {version // 1000}.{version % 1000 // 100}"
        raise BlendSpaceError(f'"{path}" is an {old} file, which is too old for Blender\'s importer. {_AS_FBX}')
    stated = _FBX_UNIT.search(data)
    centimetres = struct.unpack("<d", stated[1])[0] if stated else 1.0
    if not 1e-9 < centimetres < 1e9:
        raise damaged(path, f"its unit is {centimetres:g} centimetres")
    return centimetres / 100, _fbx_takes(data)


def check_uncompressed(path: Path) -> None:
    """Say so if a glTF file has compressed meshes, which only some builds of Blender unpack."""
    needed = glb.split(path.read_bytes())[0].get("extensionsRequired", ())
    if any(name.endswith(("_draco_mesh_compression", "_meshopt_compression")) for name in map(str, needed)):
        raise BlendSpaceError(
            f'"{path}" has compressed meshes, which this Blender cannot unpack. Export it without compression.'
        )


def _fbx_takes(data: bytes) -> list[str]:
    return [name.decode(errors="replace") for name in _FBX_TAKE.findall(data)]


def take_names(path: Path) -> list[str]:
    """Return the names of the takes in an FBX or glTF file, and none for any other."""
    with suppress(*_UNSOUND):
        if kind_of(path) in ("FBX", "glTF") and path.stat().st_size <= CLIP_MEGABYTES.most * 1e6:
            data = path.read_bytes()
            if kind_of(path) == "FBX":
                return _fbx_takes(data)
            return [str(clip.get("name", "")) for clip in glb.split(data)[0].get("animations", ())]
    return []


def likeness_to_character(path: Path) -> list[bool]:
    """Return which signs of a character an FBX or glTF file shows, the surest first, without importing it."""
    signs = _CHARACTER_SIGNS.get(kind_of(path), [])
    data = path.read_bytes() if signs else b""
    found = [bool(sign.search(data)) for sign in signs] + [False] * (3 - len(signs))
    if not found[0]:
        return [False, found[1], found[2] and not found[1]]
    # Among skinned files the lesser signs say nothing: a file of clips would win over the character's own.
    with suppress(*_UNSOUND):
        return [True, kind_of(path) != "glTF" or not skins_only_a_part(glb.split(data)[0])]
    return [True, True]
