"""Writing a space to the files that games read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...core.base.errors import unknown_name
from ...core.base.outputs import Force
from ...core.base.progress import Progress, Steps, finish
from ...core.formats import table
from .. import cache
from ..properties import BlendSpaceSettings
from . import records
from .cryengine import export_bspace
from .examples import export_file
from .game_spaces import unwarped_advice
from .godot import export_godot
from .job import ExportJob
from .native import export_folder
from .options import FileOptions
from .table import table_steps
from .web import export_web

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
    notes: bool = False,
    warp: bool = True,
    in_place: bool = False,
    mesh: bool = True,
    file_per_clip: bool = False,
    keep_skeleton: bool = False,
    all_bones: bool = False,
    humanoid: bool = False,
    force: Force = False,
    progress: Progress | None = None,
) -> Result:
    """Write the space in one of `FORMATS`. Its table has `grid` points on each axis, or enough for `error`.

    With `notes`, the examples' notes go out with the character too. With `force`, any file in the way is replaced.
    """
    options = FileOptions(in_place, mesh, file_per_clip, keep_skeleton, all_bones, humanoid)
    job = ExportJob(space, Path(path), grid, error, notes, force, progress, options, warp)
    return finish(export_steps(job, format), progress)


def export_steps(job: ExportJob, format: str) -> Steps[Result]:
    """As `export`, a step at a time once the clips are read. Nothing is written before the last."""
    if format not in FORMATS:
        raise unknown_name("export format", format, FORMATS)
    path = job.path
    written = yield from FORMATS[format](job)
    meant = _ENDINGS.get(path.suffix.lower(), format)
    if meant != format and format in ("table", "csv"):  # These take any name. The others check their own.
        misnamed = f'"{path.name}" holds the format {format}. Rename it, or use the format {meant}.'
        written["warnings"] = [*written["warnings"], misnamed]
    asked = {name: value for name, value in vars(job).items() if name not in ("space", "path", "force", "progress")}
    records.remember(job.space, path, "export", {"format": format, **asked}, written)
    return {"file": str(path), "format": format, **written}


def _table(kind: str, as_text: Callable[[Result], str], job: ExportJob) -> Steps[Result]:
    job.options.refuse(f"the format {kind}, which has no clips")
    claim, built = job.claim(kind, [job.path]), job.compiled()
    made = yield from table_steps(job.space, job.grid, job.error, job.progress)
    claim.write({job.path: as_text(made)})
    warnings = [*cache.peek(job.space).warnings, *unwarped_advice(built), *table.advice(made)]
    return {"points": len(made["grid"]), "error": made["error"], "warnings": warnings}


def _bspace(job: ExportJob) -> Steps[Result]:
    yield from ()  # It is one step.
    job.options.refuse("the format bspace, which has no clips")
    written = export_bspace(job)
    if job.error is not None:
        written["warnings"].append("The error sets only a table's grid, so it was not used. Give CryEngine's a size.")
    return written


# The steps of each return at least "warnings".
FORMATS: dict[str, Callable[[ExportJob], Steps[Result]]] = {
    "table": partial(_table, "table", table.to_json),
    "csv": partial(_table, "csv", table.to_csv),
    "bspace": _bspace,
    "godot": export_godot,
    "glb": partial(export_file, ".glb"),
    "fbx": partial(export_file, ".fbx"),
    "unity": partial(export_folder, "unity"),
    "unreal": partial(export_folder, "unreal"),
    "web": export_web,
}
