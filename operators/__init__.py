"""Thin verbs: a poll, properties, undo and a report around one call of the API."""

from . import (
    actions,
    bake,
    cleanup,
    cryengine,
    drag,
    engines,
    examples,
    faces,
    files,
    keymap,
    lists,
    model,
    network,
    quality,
    spaces,
)

MODULES = (
    actions,
    spaces,
    lists,
    examples,
    faces,
    model,
    network,
    cleanup,
    quality,
    bake,
    files,
    cryengine,
    engines,
    drag,
    keymap,
)
