"""The Python interface. These names, their arguments and their results stay stable; docs/python.md describes them.

Values are in file units: m/s, metres, degrees. Bad input raises `BlendSpaceError`, and changes nothing.
"""

from ..core.errors import BlendSpaceError
from .analysis import analyze
from .baking import bake, describe, evaluate, grid
from .demo.spaces import add_demo
from .exporting import export
from .loading import import_clips, load_inputs
from .preview import set_preview
from .spaces.editing import (
    add_axis,
    add_example,
    find_space,
    new_space,
    remove_axis,
    remove_example,
    remove_space,
    set_position,
    set_request,
)

__all__ = [
    "BlendSpaceError",
    "add_axis",
    "add_demo",
    "add_example",
    "analyze",
    "bake",
    "describe",
    "evaluate",
    "export",
    "find_space",
    "grid",
    "import_clips",
    "load_inputs",
    "new_space",
    "remove_axis",
    "remove_example",
    "remove_space",
    "set_position",
    "set_preview",
    "set_request",
]
