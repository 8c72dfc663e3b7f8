"""Knowing what is stale. It is all disposable: arrays and numbers, never Blender's data, which undo can free."""

from .spaces import State, blend_at, compiled, compiled_clip, forget, if_clean, peek, requested, unscripted

__all__ = ["State", "blend_at", "compiled", "compiled_clip", "forget", "if_clean", "peek", "requested", "unscripted"]
