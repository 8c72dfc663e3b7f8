"""Blanking the text in a PNG or a JPEG, where Blender and paint programs note the paths of their own files."""

from __future__ import annotations

import struct
import zlib

from . import glb

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_PNG_TEXT = {b"tEXt", b"zTXt", b"iTXt", b"eXIf"}
_PNG_BLANK = b"blNk"  # By its letter case, a chunk that is private and that readers skip.
_JPEG_TEXT = {0xE1, 0xED, 0xFE}  # Exif and XMP, Photoshop's resources, and comments.
_JPEG_COMMENT, _JPEG_PIXELS = 0xFE, 0xDA


def without_text(image: bytes) -> bytes:
    """Return the same pixels in the same number of bytes. Other formats are returned as they are."""
    blanked = bytearray(image)
    if image.startswith(_PNG):
        start = len(_PNG)
        while start + 12 <= len(image):
            size, kind = struct.unpack_from(">I4s", image, start)
            end = start + 12 + size
            if kind in _PNG_TEXT and end <= len(image):
                chunk = _PNG_BLANK + bytes(size)
                blanked[start + 4 : end] = chunk + struct.pack(">I", zlib.crc32(chunk))
            start = end
    elif image.startswith(_JPEG):
        start = len(_JPEG)
        while start + 4 <= len(image) and image[start] == 0xFF and image[start + 1] != _JPEG_PIXELS:
            end = start + 2 + int.from_bytes(image[start + 2 : start + 4], "big")
            if image[start + 1] in _JPEG_TEXT and start + 4 <= end <= len(image):
                blanked[start + 1], blanked[start + 4 : end] = _JPEG_COMMENT, b" " * (end - start - 4)
            start = end
    return bytes(blanked)


def without_image_text(file: bytes) -> bytes:
    """Return a .glb whose images are `without_text`."""
    document, chunk = glb.split(file)
    binary = bytearray(chunk)
    for view in (
        document["bufferViews"][one["bufferView"]] for one in document.get("images", ()) if "bufferView" in one
    ):
        start = 8 + view.get("byteOffset", 0)
        image = slice(start, start + view["byteLength"])
        binary[image] = without_text(chunk[image])
    return glb.join(document, binary)
