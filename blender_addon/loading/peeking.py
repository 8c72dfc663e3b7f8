"""What Blender's importers do not check or do not tell, read from the files themselves."""

from __future__ import annotations

import re
import struct
from pathlib import Path

import numpy as np

from ...core.errors import BlendSpaceError
from .paths import damaged, kind_of

_BVH_MOTION = re.compile(r"^\s*MOTION\s+Frames:\s*(\d+)\s+Frame\s+Time:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
_BVH_CHANNELS = re.compile(r"^\s*CHANNELS\s+\d+(.*)", re.IGNORECASE | re.MULTILINE)
# A binary FBX string is "S", a four-byte length and the text; an object's name ends in 0, 1 and its class.
_FBX_UNIT = re.compile(rb"S\x0f\0\0\0UnitScaleFactorS.{12,48}?(?<=[\0A+U])D(.{8})", re.DOTALL)
_FBX_TAKE = re.compile(rb"S..\0\0([^\0]*)\0\x01AnimStack", re.DOTALL)


def check_bvh(path: Path) -> float:
    """Return the file's frames a second. Blender's importer would take a cut-off or misaligned file as it comes."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if text.lstrip()[:9].upper() != "HIERARCHY":
        raise damaged(path, "it is not a BVH file, which starts with HIERARCHY")
    motion = _BVH_MOTION.search(text)
    if not motion:
        raise damaged(path, 'it has no MOTION section with "Frames:" and "Frame Time:", so it may be cut off')
    if re.search(r"^\s*OFFSET\s.*(nan|inf)", text[: motion.start()], re.IGNORECASE | re.MULTILINE):
        raise damaged(path, "an OFFSET is not a number")
    joints = [line.lower().split() for line in _BVH_CHANNELS.findall(text, 0, motion.start())]
    if any(sum(name.endswith("rotation") for name in channels) not in (0, 3) for channels in joints):
        raise damaged(path, "a joint has only one or two rotation channels, and Blender needs all three")
    rows = [row for row in map(str.split, text[motion.end() :].splitlines()) if row]
    if len(rows) < int(motion[1]):
        raise damaged(path, f"it is cut off after {len(rows)} of its {motion[1]} frames")
    if not rows:
        raise no_animation(path)
    width = sum(map(len, joints))
    uneven = np.flatnonzero(np.fromiter(map(len, rows), int) != width)
    if len(uneven):
        raise damaged(path, f"frame {uneven[0] + 1} has {len(rows[uneven[0]])} values for {width} channels")
    try:
        step, finite = float(motion[2]), np.isfinite(np.array(rows, float)).all(axis=1)
    except ValueError as error:
        raise damaged(path, "its motion holds text that is not a number") from error
    if not finite.all():
        raise damaged(path, f"frame {finite.argmin() + 1} holds a value that is not a number")
    if not 1e-4 <= step <= 60:
        raise damaged(path, f"its Frame Time is {motion[2]} seconds")
    return 1 / step


def check_fbx(path: Path) -> tuple[float, list[str]]:
    """Return the metres per unit that the file states, and the names of its takes."""
    data = path.read_bytes()
    if not data.startswith(b"Kaydara FBX Binary"):
        if b"FBXHeaderExtension" in data[:4096]:
            raise BlendSpaceError(f'"{path}" is an ASCII FBX file, which cannot be loaded. Export it as binary FBX.')
        raise damaged(path, "it is not an FBX file")
    stated = _FBX_UNIT.search(data)
    centimetres = struct.unpack("<d", stated[1])[0] if stated else 1.0
    if not 0 < centimetres < np.inf:
        raise damaged(path, f"its unit is {centimetres:g} centimetres")
    return centimetres / 100, [name.decode(errors="replace") for name in _FBX_TAKE.findall(data)]


def has_skin(path: Path) -> bool:
    """Return whether an FBX or glTF file seems to hold a skinned mesh, without importing it."""
    marker = {"FBX": b"\0\x01Deformer", "glTF": b'"JOINTS_0"'}.get(kind_of(path))
    return marker is not None and marker in path.read_bytes()


def no_animation(path: Path) -> BlendSpaceError:
    return BlendSpaceError(f'"{path}" has no animation on its armature. Give a file that holds clips.')
