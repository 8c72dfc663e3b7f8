"""Giving a binary .fbx its textures, and taking out the paths of the machine that made it."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import dataclass

_HEADER = 27  # Bytes: the signature and the version.
_FOOTER_ID, _FOOTER_END = 20, 140  # Bytes before and after the padding that aligns the footer.
_RECORD = struct.Struct("<IIIB")  # Version 7400: where it ends, its number of values, their bytes, its name's bytes.
_FILE_NAMES = (b"FileName", b"Filename", b"RelativeFilename")


@dataclass
class FbxNode:
    name: bytes
    count: int
    values: bytes  # As they are encoded.
    children: list[FbxNode] | None  # None if it has no list, not even an empty one.

    def child(self, name: bytes) -> FbxNode:
        return next(one for one in self.children or () if one.name == name)

    def text(self, start: int = 0) -> bytes:
        """Return the string whose type code is at the byte `start`, without the class that follows a name."""
        (length,) = struct.unpack_from("<I", self.values, start + 1)
        return self.values[start + 5 : start + 5 + length].partition(b"\0\1")[0]


def self_contained(file: bytes, textures: Mapping[str, tuple[str, bytes]]) -> bytes:
    """Return `file` with no folder in it. `textures` has a file name and its content, by the name of each image."""
    top, end = read_tree(file)
    _set_property(top.child(b"FBXHeaderExtension").child(b"SceneInfo"), b"Original|ApplicationNativeFile", "")
    for node in top.child(b"Objects").children or ():
        if node.name not in (b"Video", b"Texture") or node.children is None:
            continue
        image = node.text(9) if node.name == b"Video" else node.child(b"Media").text()  # A video's id comes first.
        name, content = textures.get(image.decode(errors="replace"), ("", b""))
        for child in node.children:
            if child.name in _FILE_NAMES:
                child.values = encoded(b"S", name.encode())
        _set_property(node, b"Path", name)
        if node.name == b"Video" and content:
            node.children.append(FbxNode(b"Content", 1, encoded(b"R", content), None))
    return rewritten(file, top, end)


def read_tree(file: bytes) -> tuple[FbxNode, int]:
    """Return a node that holds all of a file's, and where they end."""
    children, end = _read_list(file, _HEADER)
    return FbxNode(b"", 0, b"", children), end


def rewritten(file: bytes, top: FbxNode, end: int) -> bytes:
    """Return `file` with other nodes in place of those that `read_tree` gave."""
    written = bytearray(file[:_HEADER])
    _write_list(written, top.children or [])
    written += file[end : end + _FOOTER_ID]
    return bytes(written + bytes(16 - len(written) % 16) + file[-_FOOTER_END:])


def _set_property(node: FbxNode, name: bytes, text: str) -> None:
    for entry in node.child(b"Properties70").children or ():
        if entry.text() == name:
            start = 0
            for _ in range(4):  # Its name, two types and flags come before its value.
                start += 5 + len(entry.text(start))
            entry.values = entry.values[:start] + encoded(b"S", text.encode())


def encoded(code: bytes, content: bytes) -> bytes:
    return code + struct.pack("<I", len(content)) + content


def _read_list(file: bytes, start: int) -> tuple[list[FbxNode], int]:
    """Return the nodes up to an empty record, and where that ends."""
    nodes: list[FbxNode] = []
    while True:
        end, count, size, name_size = _RECORD.unpack_from(file, start)
        start += _RECORD.size
        if not end:
            return nodes, start
        values, inside = start + name_size, start + name_size + size
        children = _read_list(file, inside)[0] if inside < end else None
        nodes.append(FbxNode(file[start:values], count, file[values:inside], children))
        start = end


def _write_list(written: bytearray, nodes: list[FbxNode]) -> None:
    for node in nodes:
        start = len(written)
        written += bytes(_RECORD.size) + node.name + node.values
        if node.children is not None:
            _write_list(written, node.children)
        _RECORD.pack_into(written, start, len(written), node.count, len(node.values), len(node.name))
    written += bytes(_RECORD.size)
