"""Spaces from and to CryEngine's `.bspace` and `.comb` files."""

from . import linking, properties
from .importing import import_bspace, match_clips, missing_clips
from .linking import reload_bspace

MODULES = (properties, linking)
__all__ = ["MODULES", "import_bspace", "match_clips", "missing_clips", "reload_bspace"]
