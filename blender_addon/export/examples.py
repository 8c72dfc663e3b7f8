"""The export formats that hold a space's examples: a bare .glb or .fbx, and folders for Unity and Unreal."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...core.analysis.axes import to_values
from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.outputs import Origin
from ...core.base.progress import Steps
from ...core.formats import positions, table
from ...core.space.space import BlendSpace
from . import recipes
from .clips import Clips, example_clips
from .job import ExportJob
from .presets import PRESETS

Result = dict[str, Any]
Files = dict[Path, str | bytes]
_TABLE = ".table.json"


def export_file(suffix: str, job: ExportJob) -> Steps[Result]:
    """Write the examples to a file, and the table that plays them beside it."""
    path = job.path
    if path.suffix.lower() != suffix:
        raise BlendSpaceError(f'Cannot write "{path}" in the format {suffix[1:]}. End the name in {suffix}.')
    claim = job.claim("examples", [path, path.with_suffix(_TABLE)])
    job.compiled()
    _, files, result = yield from _with_table(job, path, "")
    claim.write(files)
    return {"files": list(map(str, files)), **result}


def export_folder(engine: str, job: ExportJob) -> Steps[Result]:
    """Write the examples as `engine` wants them, with their positions, the table and a recipe."""
    folder = job.path
    if folder.is_file() or folder.suffix.lower() == ".fbx":
        raise BlendSpaceError(f'The format {engine} writes several files, but "{folder}" names one. Give a folder.')
    stem = re.sub(r"[^\w-]+", "_", job.space.name).strip("_-") or "BlendSpace"
    model, csv = folder / f"{stem}.fbx", folder / f"{stem}.positions.csv"
    claim = job.claim(engine, [model, model.with_suffix(_TABLE), csv])
    built = job.compiled()
    clips, files, result = yield from _with_table(job, model, engine)
    places = [to_values(built.axes, position) for position in built.positions]
    in_centimetres = PRESETS[engine].units_per_metre == 100
    files[csv] = positions.to_csv(built.axes, clips.names, places, clips.seconds, in_centimetres)
    for readme in (folder / "README.md", folder / "README.blendspace.md"):  # The folder may be a project's own.
        if claim.add_spare(readme, Origin(("recipe", engine)), recipes.recipe(engine)):
            files[readme] = recipes.recipe(engine)
            break
    claim.write(files)
    warnings = [*result["warnings"], *_advice(built, engine.title())]
    return {"files": list(map(str, files)), **result, "warnings": warnings}


def _with_table(job: ExportJob, path: Path, engine: str) -> Steps[tuple[Clips, Files, Result]]:
    clips = yield from example_clips(job.space, path.suffix.lower(), engine=engine, progress=job.progress)
    made = yield from job.table(clips.names, clips.seconds)
    result = {
        "clips": clips.names,
        "root": clips.root,
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [*clips.warnings, *table.advice(made)],
    }
    return clips, {path: clips.content, path.with_suffix(_TABLE): table.to_json(made)}, result


def _advice(built: BlendSpace, engine: str) -> list[str]:
    warnings = []
    if len(built.axes) > 2:
        warnings.append(f"{engine} blends on two axes at most, and this space has {len(built.axes)}. Use the table.")
    strides = built.strides[built.paced]
    if len(set(strides.tolist())) > 1:
        longer = [clip.name for clip, count in zip(built.clips, built.strides, strict=True) if count > strides.min()]
        warnings.append(
            f"{engine} stretches clips to one length, but {quoted(longer)} hold more strides than the others, so the "
            "feet will not keep step. Shorten their frame ranges, or use the table."
        )
    return warnings
