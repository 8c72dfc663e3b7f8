"""Spaces as they are saved in a .blend, and how they compile to `core`."""
