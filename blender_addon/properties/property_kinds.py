"""What the declarations share: kinds of property, their callbacks, and library overrides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    StringProperty,
)
from bpy.types import Context

from ...core.analysis.profile import OBJECT_NAME
from ..adapter import events, redraws

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
EXTENDABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
FORWARD_ITEMS = [
    ("AUTO", "Detect", "Find it from the rig's legs and gaits", 0),
    *((name, name, f"The rig faces {name} in its rest pose", n) for n, name in enumerate(("-Y", "+Y", "+X", "-X"), 1)),
]


def edited(self: Any, context: Context | None = None) -> None:
    events.emit("rig_edited", self.id_data)


@contextmanager
def quietly() -> Iterator[None]:
    """Tell no listener of the edits that are made meanwhile."""
    listeners = events.LISTENERS["rig_edited"]
    silenced = listeners.copy()
    listeners.clear()
    try:
        yield
    finally:
        listeners[:] = silenced


def bone_names(self: Any, context: Context, text: str) -> list[str]:
    return list(self.id_data.data.bones.keys())


def root_names(self: Any, context: Context, text: str) -> list[str]:
    return [OBJECT_NAME, *bone_names(self, context, text)]


def blend_setting(kind: Any, name: str, description: str, **more: Any) -> Any:
    """Return a property that changes the blend, and cannot be keyed."""
    return kind(name=name, description=description, update=edited, **{"options": set(), **more})


def display_setting(kind: Any, name: str, description: str, **more: Any) -> Any:
    """Return a property that cannot be keyed, and that redraws the viewports."""
    return kind(name=name, description=description, options=set(), update=redraws.request, **more)


def display_switch(name: str, description: str, default: bool = True) -> Any:
    return display_setting(BoolProperty, name, description, default=default)


def overridable(definitions: Mapping[str, Any]) -> None:
    """Let a library override keep its own values of properties that are yet to be registered, and its own spaces."""
    for definition in definitions.values():
        if definition.function is CollectionProperty:
            # By row, as examples may share a name, and change it with their action.
            definition.keywords.setdefault("override", EXTENDABLE | {"NO_PROPERTY_NAME"})
        elif "get" not in definition.keywords:  # Blender compares overrides on threads that must not run a getter.
            definition.keywords.setdefault("override", OVERRIDABLE)


def root_setting() -> Any:
    """Return the Root that a rig and each of its spaces have."""
    return StringProperty(
        name="Root",
        description='The bone that carries the travel, or "object" for the armature itself. Empty detects it',
        update=edited,
        search=root_names,
    )


def forward_setting() -> Any:
    """Return the Forward that a rig and each of its spaces have."""
    return EnumProperty(name="Forward", description="Which way the rig faces", items=FORWARD_ITEMS, update=edited)
