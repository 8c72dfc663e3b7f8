"""The export formats that hold a space's examples: a bare .glb or .fbx, and folders for Unity and Unreal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import BlendSpaceError, quoted
from ...core.files import check_writable, write_all
from ...core.formats import positions, table
from ...core.progress import Progress, Steps
from ...core.space.axes import to_values
from ...core.space.space import BlendSpace
from ..spaces import cache
from ..tables import table_steps
from . import recipes
from .clips import Clips, example_clips
from .presets import PRESETS

Result = dict[str, Any]
Files = dict[Path, str | bytes]


def export_file(
    suffix: str, space: Any, path: Path, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[Result]:
    """Write the examples to `path`, and the table that plays them beside it."""
    if path.suffix.lower() != suffix:
        raise BlendSpaceError(f'Cannot write "{path}" in the format {suffix[1:]}. End the name in {suffix}.')
    _, files, result = yield from _with_table(space, path, "", grid, error, progress)
    write_all(files)
    return {"files": list(map(str, files)), **result}


def export_folder(
    engine: str, space: Any, folder: Path, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[Result]:
    """Write the examples as `engine` wants them, with their positions, the table and a recipe."""
    if folder.is_file() or folder.suffix.lower() == ".fbx":
        raise BlendSpaceError(f'The format {engine} writes several files, but "{folder}" names one. Give a folder.')
    stem = re.sub(r"[^\w-]+", "_", space.name).strip("_-") or "BlendSpace"
    clips, files, result = yield from _with_table(space, folder / f"{stem}.fbx", engine, grid, error, progress)
    built = cache.compiled(space)
    places = [to_values(built.axes, position) for position in built.positions]
    in_centimetres = PRESETS[engine].units_per_metre == 100
    listed = positions.to_csv(built.axes, clips.names, places, clips.seconds, in_centimetres)
    files |= {folder / f"{stem}.positions.csv": listed, _readme(folder): recipes.recipe(engine)}
    write_all(files)
    warnings = [*result["warnings"], *_advice(built, engine.title())]
    return {"files": list(map(str, files)), **result, "warnings": warnings}


def _with_table(
    space: Any, path: Path, engine: str, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[tuple[Clips, Files, Result]]:
    beside = path.with_suffix(".table.json")
    for file in (path, beside):
        check_writable(file)
    clips = yield from example_clips(space, path.suffix.lower(), engine=engine, progress=progress)
    made = yield from table_steps(space, grid, error, progress, list(zip(clips.names, clips.seconds, strict=True)))
    result = {
        "clips": clips.names,
        "root": clips.root,
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [*clips.warnings, *table.advice(made)],
    }
    return clips, {path: clips.content, beside: table.to_json(made)}, result


def _readme(folder: Path) -> Path:
    """The folder may be a project's own, with a README that is not ours to replace."""
    path = folder / "README.md"
    is_free = not path.exists() or (path.is_file() and path.read_bytes().startswith(recipes.TITLE.encode()))
    return path if is_free else folder / "README.blendspace.md"


def _advice(built: BlendSpace, engine: str) -> list[str]:
    warnings = []
    if len(built.axes) > 2:
        warnings.append(f"{engine} blends on two axes at most, and this space has {len(built.axes)}. Use the table.")
    strides = built.strides[built.paced]
    if len(set(strides.tolist())) > 1:
        longer = [track.name for track, count in zip(built.tracks, built.strides, strict=True) if count > strides.min()]
        warnings.append(
            f"{engine} stretches clips to one length, but {quoted(longer)} hold more strides than the others, so the "
            "feet will not keep step. Shorten their frame ranges, or use the table."
        )
    return warnings
