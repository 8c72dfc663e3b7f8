"""The library paths in the bytes of a .blend file.

Blender discards an override's bone settings as it reads a file whose library is missing, and relocating the library
does not bring them back. So a path has to be put right before Blender reads it.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator

_PATH_BYTES = 1024  # The size of every path field.
_LIBRARY_PATH = re.compile(rb"(?:[A-Za-z]:)?[\\/][^\0]*\.blend(?=\0)", re.IGNORECASE)
_OWN_PATH_AT = 80  # In the GLOB block.
# By how a file starts: the size of its header, and the layout of each block's code and length. Blender 5 changed both.
_LAYOUTS = {b"BLENDER-v": (12, struct.Struct("<4si16x")), b"BLENDER17-01v": (17, struct.Struct("<4s12xq8x"))}


def relinked(file: bytes, own_path: str, locate: Callable[[str], str]) -> bytes:
    """Return the uncompressed `file` with each library's path replaced by what `locate` gives for it.

    Opened as a recovered file, the result takes `own_path` as its place, so other relative paths hold.
    """
    result = bytearray(file)
    for code, start, end in _blocks(file):
        if code == b"GLOB":
            _put(result, start + _OWN_PATH_AT, end, own_path)
        elif code == b"LI\0\0" and (found := _LIBRARY_PATH.search(file, start, end)):
            _put(result, found.start(), end, locate(found[0].decode(errors="surrogateescape")))
    return bytes(result)


def _blocks(file: bytes) -> Iterator[tuple[bytes, int, int]]:
    for magic, (start, head) in _LAYOUTS.items():
        while file.startswith(magic) and start + head.size <= len(file):
            code, size = head.unpack_from(file, start)
            start += head.size
            if not 0 <= size <= len(file) - start:
                return
            yield code, start, start + size
            start += size


def _put(file: bytearray, start: int, end: int, path: str) -> None:
    text = path.encode(errors="surrogateescape") + b"\0"
    if len(text) <= min(_PATH_BYTES, end - start):
        file[start : start + len(text)] = text
