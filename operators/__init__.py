"""Thin verbs: a poll, properties, undo and a report around one call of the API."""

from . import actions, bake, files, lists, spaces

MODULES = (actions, spaces, lists, bake, files)
