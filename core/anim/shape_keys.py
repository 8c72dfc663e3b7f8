"""Shape keys as channels. They belong to a mesh and not to the rig, so their paths start at Blender's `bpy.data`."""

from __future__ import annotations

import re

from .clip import Channel

_NAME = r'\["((?:[^"\\]|\\.)*)"\]'
_PATH = re.compile(rf"shape_keys{_NAME}\.key_blocks{_NAME}\.value")


def shape_channel(owner: str, name: str) -> Channel:
    """Return the channel of the shape key `name` in the Key data-block `owner`."""
    owner, name = (text.replace("\\", "\\\\").replace('"', '\\"') for text in (owner, name))
    return f'shape_keys["{owner}"].key_blocks["{name}"].value', 0


def shape_key_of(path: str) -> tuple[str, str] | None:
    """The inverse of `shape_channel`, or None for any other path."""
    found = _PATH.fullmatch(path)
    return (unescaped(found[1]), unescaped(found[2])) if found else None


def unescaped(text: str) -> str:
    """Return the name that stands in quotes in a data path."""
    return re.sub(r"\\(.)", r"\1", text)
