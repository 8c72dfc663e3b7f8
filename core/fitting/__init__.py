"""Choosing the clips with which an engine's own blend node plays a space as Blender does."""
