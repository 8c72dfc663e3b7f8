"""The add-on's own events. A module lists its listeners in `HANDLERS`, beside those for Blender's events."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

LISTENERS: dict[str, list[Callable[[Any], None]]] = {
    "rig_edited": [],  # given the rig, when one of its saved properties has changed
    "graph_edited": [],  # given the node tree
    "scene_updated": [],  # given the data-blocks that Blender has updated, once the cache has noted them
}


def emit(event: str, subject: Any) -> None:
    for listener in LISTENERS[event]:
        listener(subject)
