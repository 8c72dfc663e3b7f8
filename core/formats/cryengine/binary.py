"""Reading CryXmlB, the binary XML that games ship under the same file endings."""

from __future__ import annotations

import struct

from ...base.errors import BlendSpaceError
from ..text import encoding_of
from .document import XmlNode
from .limits import MOST_BYTES, MOST_DEPTH, MOST_ELEMENTS, too_large

SIGNATURE = b"CryXmlB\0"
_HEADER, _NODE, _ATTRIBUTE, _CHILD = (struct.Struct(layout) for layout in ("<8s9I", "<IIHHIII4x", "<II", "<I"))


def parse(data: bytes) -> XmlNode:
    """Return the root element."""
    if len(data) < _HEADER.size:
        raise _damaged("it is cut short")
    _, _, *places, strings_at, strings_size = _HEADER.unpack_from(data)
    if places[1] > MOST_ELEMENTS:
        raise too_large()
    nodes, attributes, children = (
        list(layout.iter_unpack(_block(data, start, count * layout.size)))
        for layout, start, count in zip((_NODE, _ATTRIBUTE, _CHILD), places[::2], places[1::2], strict=True)
    )
    strings = _block(data, strings_at, strings_size)
    encoding = encoding_of(strings.replace(b"\0", b" "))
    visited: set[int] = set()
    budget = MOST_BYTES  # Strings and attributes can be shared, so a small file could otherwise unfold without end.

    def string(start: int) -> str:
        nonlocal budget
        end = strings.find(0, start)
        if end < 0:
            raise _damaged("a name lies outside it")
        budget -= end - start + 2
        if budget < 0:
            raise too_large()
        return strings[start:end].decode(encoding, "replace")

    def element(index: int, depth: int) -> XmlNode:
        if index >= len(nodes) or index in visited or depth > MOST_DEPTH:
            raise _damaged("its elements do not form a tree")
        visited.add(index)
        tag, text, attribute_count, child_count, _, first_attribute, first_child = nodes[index]
        pairs = attributes[first_attribute : first_attribute + attribute_count]
        below = children[first_child : first_child + child_count]
        if (len(pairs), len(below)) != (attribute_count, child_count):
            raise _damaged("an element points outside it")
        own = {string(key): string(value) for key, value in pairs}
        return XmlNode(string(tag), own, [element(child, depth + 1) for (child,) in below], text=string(text).strip())

    return element(0, 1)


def _block(data: bytes, start: int, size: int) -> bytes:
    if start + size > len(data):
        raise _damaged("it is cut short, or its counts are wrong")
    return data[start : start + size]


def _damaged(why: str) -> BlendSpaceError:
    return BlendSpaceError(f"The binary XML is damaged: {why}. Get the file again from its source.")
