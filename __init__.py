"""Blend Spaces: ask for a speed and a turn, and get an action that does exactly that.

Nothing is imported until `register()`, so that `blendspace.core` loads without Blender.
"""


def register() -> None:
    """Add the add-on's properties, operators, panels and handlers to Blender. Calling it twice is harmless."""
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
