"""What a .blend stores about a space's CryEngine file. It is attached as `editor_properties` is, with the same promise.

None of it changes the blend. The file's whole document is kept, so that what we do not use is exported again.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.formats.cryengine import Document, from_json, to_json
from ..spaces.properties import BlendSpaceSettings, ExampleSettings, attach, detach


class CryEngineSettings(PropertyGroup):
    filepath: StringProperty(name="File", description="The .bspace or .comb that the space came from", options=set())
    link: BoolProperty(
        name="Reload on Change",
        description="Read the file again whenever it is saved. Its examples and faces replace those made here",
        options=set(),
    )
    stamp: StringProperty(options=set())  # Of the files when they were last read.
    error: StringProperty(options=set())  # Why the last reload failed.
    document: StringProperty(options=set())  # As JSON, without its grid.
    had_grid: BoolProperty(options=set())
    game_path: StringProperty(options=set())  # How the .comb that it is a member of names it.


CLASSES = (CryEngineSettings,)
_ATTACHED: dict[Any, dict[str, Any]] = {
    BlendSpaceSettings: {"cryengine": PointerProperty(type=CryEngineSettings)},
    # Which of the document's real and pseudo examples it is; -1 for one that was added here.
    ExampleSettings: {"cryengine_point": IntProperty(default=-1, options=set())},
}


def imported(space: Any) -> Document | None:
    """Return the document that `space` was imported from."""
    return _parsed(space.cryengine.document) if space.cryengine.document else None


def as_stored(document: Document) -> str:
    return to_json(replace(document, grid=()))


@lru_cache(maxsize=16)
def _parsed(text: str) -> Document:
    return from_json(text, [])


def register() -> None:
    attach(_ATTACHED)


def unregister() -> None:
    detach(_ATTACHED)
