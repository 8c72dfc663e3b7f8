"""The CryEngine document that a space keeps of its file."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from ...core.formats.cryengine import Document, from_json, to_json
from ..properties.spaces import BlendSpaceSettings


def imported(space: BlendSpaceSettings) -> Document | None:
    """Return the document that `space` was imported from."""
    return _parsed(space.cryengine.document) if space.cryengine.document else None


def as_stored(document: Document) -> str:
    return to_json(replace(document, grid=()))


@lru_cache(maxsize=16)
def _parsed(text: str) -> Document:
    return from_json(text, [])
