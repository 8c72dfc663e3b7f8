"""A space's blend table, with the notes and tags of its examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.base.progress import Progress, Steps
from ...core.formats.table import make_table
from .. import cache
from ..cache.snapshot import read_snapshot
from ..editing.annotation import tags_of
from ..properties import settings


def table_steps(
    space: Any, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[dict[str, Any]]:
    """Make the table that plays the space's own actions. Without bakes it has no warp."""
    built = cache.compiled(space, verify=True, progress=progress).unwarped
    return make_table(built, grid, error=error, notes=notes_of(space))


def notes_of(space: Any) -> list[dict[str, Any]]:
    spaces = settings(space.id_data).spaces
    stored = [
        space.examples[entry.row] if entry.row >= 0 else spaces[entry.source[0]].examples[entry.source[1]]
        for entry in read_snapshot(space).entries
    ]
    return [{"note": example.note, "tags": tags_of(example)} for example in stored]
