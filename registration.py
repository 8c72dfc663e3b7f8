"""Adds every module's classes, handlers and `register` work to Blender, and takes them out in reverse."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import bpy

from . import operators, panels
from .blender_addon import cli, events, overlay, preferences, preview, profiles, properties
from .blender_addon.cache import revisions, spaces, timers
from .blender_addon.cryengine import linking
from .blender_addon.driving import keyed
from .blender_addon.nodes import kinds, tree, watching
from .blender_addon.spaces import renaming, views

_MODULES: tuple[ModuleType, ...] = (
    properties,
    views,
    timers,
    revisions,
    spaces,
    profiles,
    keyed,
    tree,
    kinds,
    watching,
    renaming,
    preview,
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
        handlers = events.LISTENERS[event] if event in events.LISTENERS else getattr(bpy.app.handlers, event)
        handlers.append(bpy.app.handlers.persistent(handler))
        _undo.append(partial(_remove, handlers, handler))
        if event == "load_pre":  # What is forgotten with the file is forgotten with the add-on too.
            _undo.append(handler)
    if hasattr(module, "register"):
        module.register()
    if hasattr(module, "unregister"):
        _undo.append(module.unregister)


def _remove(handlers: list[Any], handler: object) -> None:
    if handler in handlers:  # Other scripts clear these lists.
        handlers.remove(handler)
