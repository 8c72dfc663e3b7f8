"""Thin verbs: a poll, properties, undo and a report around one call of the API."""

from . import actions, bake, cleanup, cryengine, drag, examples, faces, files, keymap, lists, quality, spaces

MODULES = (actions, spaces, lists, examples, faces, cleanup, quality, bake, files, cryengine, drag, keymap)
