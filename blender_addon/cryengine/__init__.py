"""Spaces from and to CryEngine's `.bspace` and `.comb` files."""

from .importing import import_bspace, match_clips, missing_clips
from .linking import reload_bspace

__all__ = ["import_bspace", "match_clips", "missing_clips", "reload_bspace"]
