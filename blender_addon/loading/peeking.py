"""What Blender's importers do not check or do not tell, read from the files themselves."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import BlendSpaceError
from ...core.limits import BONE_FRAMES, BONES
from ..actions.reading import MAX_FRAMES
from .paths import damaged, kind_of

_Lines = Iterator[tuple[int, list[str]]]  # The number and the lower-case words of each line that has any.
_BVH_TIMING = re.compile(r"frames: ?([0-9]{1,18})\nframe time: (\S+)")
_NO_MOTION = 'it has no MOTION section with "Frames:" and "Frame Time:", so it may be cut off'
_FOLLOWS = {"root": "{", "joint": "{", "end": "{", "{": "offset", "offset": "channels"}
_ROTATIONS = ["xrotation", "yrotation", "zrotation"]
_CHARACTER_SIGNS = {  # A skinned mesh, then a skeleton that is declared one, then any mesh.
    "FBX": [re.compile(rb"\0\x01Deformer")],
    "glTF": [re.compile(rb'"%s"\s*+:' % key) for key in (b"JOINTS_0", b"joints", b"POSITION")],
}
# A binary FBX string is "S", a four-byte length and the text; an object's name ends in 0, 1 and its class.
_FBX_UNIT = re.compile(rb"S\x0f\0\0\0UnitScaleFactorS.{12,48}?(?<=[\0A+U])D(.{8})", re.DOTALL)
_FBX_TAKE = re.compile(rb"S..\0\0([^\0]*)\0\x01AnimStack", re.DOTALL)


def check_bvh(path: Path) -> float:
    """Return the file's frames a second. Blender's importer would take a cut-off or misaligned file as it comes."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, words) for number, line in enumerate(file, 1) if (words := line.lower().split()))
        if _next(lines)[:1] != ["hierarchy"]:
            raise damaged(path, "it is not a BVH file, which starts with HIERARCHY")
        joints, width = _hierarchy(path, lines)
        timing = _BVH_TIMING.fullmatch(f"{' '.join(_next(lines))}\n{' '.join(_next(lines))}")
        if not timing:
            raise damaged(path, _NO_MOTION)
        _check_length(path, int(timing[1]), joints)
        frames = 0
        for frames, (_, words) in enumerate(lines, 1):
            if len(words) != width:
                if frames < int(timing[1]) and not _next(lines):
                    break
                raise damaged(path, f"frame {frames} has {len(words)} values for {width} channels")
            if fault := _fault(words):
                raise damaged(path, f"frame {frames} holds {fault}")
            _check_length(path, frames, joints)
    if frames < int(timing[1]):
        raise damaged(path, f"it is cut off after {frames} of its {timing[1]} frames")
    if not frames:
        raise no_animation(path)
    if _fault([timing[2]]) or not 1e-4 <= float(timing[2]) <= 60:
        raise damaged(path, f"its Frame Time is {timing[2][:20]} seconds")
    return 1 / float(timing[2])


def _hierarchy(path: Path, lines: _Lines) -> tuple[int, int]:
    """Read up to MOTION, and return the numbers of joints and channels.

    The importer goes by lines, and a lost one would silently give a bone another's parent or channels.
    """
    joints = width = 0
    opened: list[str] = []
    expected = kind = ""
    for number, words in lines:
        word = words[0]
        if expected == "channels" and word in ("end", "}"):  # A last joint may have none.
            expected = ""
        if expected:
            fits = word == expected
        elif word in ("root", "joint", "end"):
            fits = len(words) > 1 and (word != "end" or words[1] == "site") and opened[-1:] != ["end"]
            fits &= word == "root" or bool(opened)
        else:
            fits = words == ["}"] and bool(opened) if word == "}" else word not in ("{", "offset", "channels")
        if not fits or (words == ["motion"] and (opened or not joints)):
            raise damaged(path, f"a line or a brace of its hierarchy is missing or out of place, near line {number}")
        if words == ["motion"]:
            return joints, width
        if word in ("root", "joint", "end"):
            kind, joints = word, joints + (word != "end")
            BONES.check(joints, f'"{path}" has at least')
            opened.append(word)
        elif word == "}":
            opened.pop()
        elif word == "offset" and (len(words) < 4 or _fault(words[1:4])):
            raise damaged(path, "an OFFSET is not a number")
        elif word == "channels":
            if sorted(name for name in words[2:] if name.endswith("rotation")) not in ([], _ROTATIONS):
                raise damaged(path, "a joint has only one or two rotation channels, and Blender needs all three")
            width += len(words[2:])
        expected = _FOLLOWS.get(word, "") if (word, kind) != ("offset", "end") else ""
    raise damaged(path, _NO_MOTION)


def _next(lines: _Lines) -> list[str]:
    return next(lines, (0, []))[1]


def _fault(words: list[str]) -> str:
    try:
        return "" if sum(map(abs, map(float, words))) < 1e20 else "a value that is not a number, or is far too large"
    except ValueError:
        return "text that is not a number"


def _check_length(path: Path, frames: int, joints: int) -> None:
    if frames > MAX_FRAMES:
        raise BlendSpaceError(f'"{path}" has over {MAX_FRAMES:,} frames. Split it into shorter takes.')
    BONE_FRAMES.check(frames * joints, f'"{path}" has')


def check_fbx(path: Path) -> tuple[float, list[str]]:
    """Return the metres per unit that the file states, and the names of its takes."""
    data = path.read_bytes()
    if not data.startswith(b"Kaydara FBX Binary"):
        if b"FBXHeaderExtension" in data[:4096]:
            raise BlendSpaceError(f'"{path}" is an ASCII FBX file, which cannot be loaded. Export it as binary FBX.')
        raise damaged(path, "it is not an FBX file")
    stated = _FBX_UNIT.search(data)
    centimetres = struct.unpack("<d", stated[1])[0] if stated else 1.0
    if not 1e-9 < centimetres < 1e9:
        raise damaged(path, f"its unit is {centimetres:g} centimetres")
    return centimetres / 100, [name.decode(errors="replace") for name in _FBX_TAKE.findall(data)]


def likeness_to_character(path: Path) -> list[bool]:
    """Return which signs of a character an FBX or glTF file shows, the surest first, without importing it."""
    signs = _CHARACTER_SIGNS.get(kind_of(path), [])
    data = path.read_bytes() if signs else b""
    return [bool(sign.search(data)) for sign in signs] + [False] * (3 - len(signs))


def no_animation(path: Path) -> BlendSpaceError:
    return BlendSpaceError(f'"{path}" has no animation on its armature. Give a file that holds clips.')
