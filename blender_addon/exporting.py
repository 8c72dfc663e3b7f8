"""Writing a space to the files that games read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import unknown_name
from ..core.files import write_text
from ..core.formats import table
from ..core.progress import Progress
from .cryengine.exporting import export_bspace
from .spaces import cache
from .spaces.properties import BlendSpaceSettings

FORMATS = {"table": table.to_json, "csv": table.to_csv}
_POINTS_BY_AXES = {1: 33, 2: 17, 3: 9, 4: 5, 5: 3, 6: 3, 7: 3}  # Odd, so that the middle of a range is on the grid.


def default_grid(axes: int) -> list[int]:
    return [_POINTS_BY_AXES.get(axes, 2)] * axes


def export(
    space: BlendSpaceSettings,
    path: str | Path,
    format: str = "table",
    *,
    grid: Sequence[int] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write the blend table as JSON ("table") or "csv", with `grid` points on each axis, or CryEngine's "bspace"."""
    if format == "bspace":
        return export_bspace(space, path, grid, progress)
    if format not in FORMATS:
        raise unknown_name("export format", format, [*FORMATS, "bspace"])
    built = cache.compiled(space, verify=True, progress=progress)
    made = table.make_table(built, grid or default_grid(len(built.axes)), progress)
    write_text(path, FORMATS[format](made))
    return {
        "file": str(path),
        "format": format,
        "points": len(made["grid"]),
        "warnings": list(cache.peek(space).warnings),
    }
