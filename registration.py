"""Adds what each module declares to Blender, and takes it out in reverse. A module may have:

- `CLASSES`, to register;
- `HANDLERS`, by the name of one of Blender's events or of ours;
- `DRAW_HANDLERS` for the viewport, by stage;
- `CACHES`, which are cleared before a file is loaded and when the add-on is disabled;
- `TIMERS` that it may start, which are stopped when the add-on is disabled;
- `register` and `unregister`, for anything else.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import bpy

from . import operators, panels
from .blender_addon import cli, overlay, preferences, preview, properties
from .blender_addon.adapter import events
from .blender_addon.cache import profiles, revisions, spaces, timers
from .blender_addon.cryengine import linking
from .blender_addon.driving import keyed
from .blender_addon.editing import display_properties, renaming
from .blender_addon.nodes import kinds, outcome_cache, tree
from .blender_addon.outputs import state_cache as outputs

_MODULES: tuple[ModuleType, ...] = (
    properties,
    display_properties,
    timers,
    revisions,
    spaces,
    profiles,
    keyed,
    tree,
    kinds,
    outcome_cache,
    renaming,
    preview,
    outputs,
    linking,
    cli,
    preferences,
    *overlay.MODULES,
    *operators.MODULES,
    *panels.MODULES,
)
_undo: list[Callable[[], object]] = []


def register() -> None:
    if _undo:
        return
    try:
        for module in _MODULES:
            _register_module(module)
    except BaseException:
        unregister()
        raise


def unregister() -> None:
    while _undo:
        _undo.pop()()


def _register_module(module: ModuleType) -> None:
    for cls in getattr(module, "CLASSES", ()):
        if issubclass(cls, bpy.types.PropertyGroup):
            cls.__annotations__ = inspect.get_annotations(cls, eval_str=True)
            properties.overridable(cls.__annotations__)
        bpy.utils.register_class(cls)
        _undo.append(partial(bpy.utils.unregister_class, cls))
    for event, handler in getattr(module, "HANDLERS", {}).items():
        _listen(event, handler)
    for held in getattr(module, "CACHES", ()):
        _listen("load_pre", lambda *_, held=held: held.clear())
        _undo.append(held.clear)
    for stage, draw in getattr(module, "DRAW_HANDLERS", {}).items():
        handle = bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage)
        _undo.append(partial(bpy.types.SpaceView3D.draw_handler_remove, handle, "WINDOW"))
    _undo.extend(partial(timers.stop, timer) for timer in getattr(module, "TIMERS", ()))
    if hasattr(module, "register"):
        module.register()
    if hasattr(module, "unregister"):
        _undo.append(module.unregister)


def _listen(event: str, handler: Any) -> None:
    handlers = events.LISTENERS[event] if event in events.LISTENERS else getattr(bpy.app.handlers, event)
    handlers.append(bpy.app.handlers.persistent(handler))
    _undo.append(lambda: handler in handlers and handlers.remove(handler))  # Other scripts clear these lists.
