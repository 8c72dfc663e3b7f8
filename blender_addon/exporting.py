"""Writing a space to the files that games read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import unknown_name
from ..core.files import check_writable, write_text
from ..core.formats import table
from ..core.progress import Progress, Steps, finish
from .cryengine.exporting import export_bspace
from .engines.examples import export_file, export_folder
from .engines.godot import export_godot
from .engines.web import export_web
from .spaces import cache
from .spaces.properties import BlendSpaceSettings
from .tables import table_steps

Result = dict[str, Any]
_ENDINGS = {
    ".json": "table",
    ".csv": "csv",
    ".glb": "glb",
    ".fbx": "fbx",
    ".bspace": "bspace",
    ".comb": "bspace",
    ".html": "web",
    ".tres": "godot",
    ".tscn": "godot",
}


def export(
    space: BlendSpaceSettings,
    path: str | Path,
    format: str = "table",
    *,
    grid: Sequence[int] | None = None,
    error: float | None = None,
    progress: Progress | None = None,
) -> Result:
    """Write the space in one of `FORMATS`. Its table has `grid` points on each axis, or enough for `error`."""
    return finish(export_steps(space, path, format, grid, error, progress), progress)


def export_steps(
    space: BlendSpaceSettings,
    path: str | Path,
    format: str,
    grid: Sequence[int] | None,
    error: float | None,
    progress: Progress | None,
) -> Steps[Result]:
    """As `export`, a step at a time once the clips are read. Nothing is written before the last."""
    if format not in FORMATS:
        raise unknown_name("export format", format, FORMATS)
    if format != "bspace":  # The others make their table last, after the slow part.
        table.check_size(cache.compiled(space, verify=True, progress=progress), grid, error)
    written = yield from FORMATS[format](space, Path(path), grid, error, progress)
    meant = _ENDINGS.get(Path(path).suffix.lower(), format)
    if meant != format and format in ("table", "csv"):  # These take any name. The others check their own.
        misnamed = f'"{Path(path).name}" holds the format {format}. Rename it, or use the format {meant}.'
        written["warnings"] = [*written["warnings"], misnamed]
    return {"file": str(path), "format": format, **written}


def _table(
    as_text: Callable[[Result], str],
    space: BlendSpaceSettings,
    path: Path,
    grid: Sequence[int] | None,
    error: float | None,
    progress: Progress | None,
) -> Steps[Result]:
    check_writable(path)
    made = yield from table_steps(space, grid, error, progress)
    write_text(path, as_text(made))
    warnings = [*cache.peek(space).warnings, *table.advice(made)]
    return {"points": len(made["grid"]), "error": made["error"], "warnings": warnings}


def _bspace(
    space: BlendSpaceSettings, path: Path, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[Result]:
    yield from ()  # It is one step.
    written = export_bspace(space, path, grid, progress)
    if error is not None:
        written["warnings"].append("The error sets only a table's grid, so it was not used. Give CryEngine's a size.")
    return written


# Each takes the space, the path, the grid, the error and a progress callback, and its steps return at least "warnings".
FORMATS: dict[str, Callable[..., Steps[Result]]] = {
    "table": partial(_table, table.to_json),
    "csv": partial(_table, table.to_csv),
    "bspace": _bspace,
    "godot": export_godot,
    "glb": partial(export_file, ".glb"),
    "fbx": partial(export_file, ".fbx"),
    "unity": partial(export_folder, "unity"),
    "unreal": partial(export_folder, "unreal"),
    "web": export_web,
}
