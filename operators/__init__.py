"""Thin verbs: a poll, properties, undo and a report around one call of the API."""

from . import (
    actions,
    bake,
    cleanup,
    cryengine,
    drag,
    driving,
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
    driving,
    files,
    cryengine,
    engines,
    drag,
    keymap,
)
