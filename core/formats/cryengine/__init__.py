"""CryEngine's `.bspace` and `.comb` files. Values here are the engine's: metres, seconds and radians."""

from .document import CryExample, CryMember, Dimension, Document, Face, GridPoint, Pseudo
from .files import convert, read, write
from .json_form import from_json, to_json
from .vgrid import with_grid

__all__ = [
    "CryExample",
    "CryMember",
    "Dimension",
    "Document",
    "Face",
    "GridPoint",
    "Pseudo",
    "convert",
    "from_json",
    "read",
    "to_json",
    "with_grid",
    "write",
]
