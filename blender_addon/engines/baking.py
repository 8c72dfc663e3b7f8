"""Baking points of a space straight to a .glb or .fbx file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import BlendSpaceError
from ...core.files import write_text
from ...core.formats import positions
from ...core.progress import Progress
from ...core.space.axes import to_query
from ...core.space.space import BlendSpace
from ..baked import default_name
from ..baking import MAX_BAKES, Point, _report
from ..spaces import cache
from .clips import preset_for, write_blends


def bake_to_file(
    space: Any,
    path: str | Path,
    points: Point | Sequence[Point] | None = None,
    *,
    engine: str = "",
    cycles: int = 1,
    in_place: bool = False,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    add_root: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """As `bake`, but the clips go into a file with the skinned mesh, and no action is made.

    With `engine`, "unity" or "unreal", their positions are written beside it. With `add_root`, a rig that travels on
    its hips gets a root bone in the file.
    """
    path, preset = Path(path), preset_for(path, engine)
    own = cache.compiled(space, verify=True, progress=progress)
    if root_motion == "root" and not own.anatomy.roots and (add_root or engine):
        root_motion = None  # The file's new root bone takes it.
    changes: dict[str, Any] = {"foot_lock": foot_lock, "root_motion": root_motion}
    changes = {name: value for name, value in changes.items() if value is not None}
    built = BlendSpace(replace(own.spec, **changes), own) if changes else own
    listed = [points] if isinstance(points, Mapping) else points
    queries = [cache.requested(space, built)] if listed is None else [to_query(built.axes, point) for point in listed]
    if not 0 < len(queries) <= MAX_BAKES:
        raise BlendSpaceError(f"That would bake {len(queries):,} clips. Ask for 1 to {MAX_BAKES:,} at a time.")
    if names is not None and len(names) != len(queries):
        raise BlendSpaceError(f"There are {len(names)} names for {len(queries)} points. Give one name for each.")
    if cycles != 1 and not built.spec.loop:
        raise BlendSpaceError(f'"{space.name}" plays once, so it has no cycles to repeat. Bake 1, or turn Loop on.')

    blends = built.blends(np.array(queries), in_step=True)
    reports = [_report(built, blend) for blend in blends]
    wanted = [
        given.strip() or default_name(space.name, built.axes, report["requested"], cycles, in_place)
        for given, report in zip(names or [""] * len(reports), reports, strict=True)
    ]
    options: dict[str, Any] = {"engine": engine, "cycles": cycles, "in_place": in_place, "root": add_root}
    clips = write_blends(space.id_data, built, blends, wanted, path, **options, progress=progress)
    files = [path]
    if preset.single_root:
        files.append(path.with_suffix(".positions.csv"))
        measured = [report["measured"] for report in reports]
        in_centimetres = preset.units_per_metre == 100
        write_text(files[1], positions.to_csv(built.axes, clips.names, measured, clips.seconds, in_centimetres))
    warnings = [
        *(warning for warning in cache.peek(space).warnings if warning not in own.warnings),
        *built.warnings,
        *(warning for report in reports for warning in report["warnings"]),
        *clips.warnings,
    ]
    return {
        "actions": [
            {"name": name, **report, "cycles": cycles, "in_place": in_place}
            for name, report in zip(clips.names, reports, strict=True)
        ],
        "file": str(path),
        "files": [str(file) for file in files],
        "root": clips.root,
        "warnings": list(dict.fromkeys(warnings)),
    }
