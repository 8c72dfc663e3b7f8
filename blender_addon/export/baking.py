"""Baking points of a space straight to a .glb or .fbx file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.base.outputs import Claim, Force
from ...core.base.progress import Progress, Steps, finish
from ...core.formats import positions
from .. import cache
from ..baking.cycles import Point, prepare, report_of
from ..baking.naming import default_name
from ..properties.spaces import BlendSpaceSettings
from . import records
from .clips import blend_clips, preset_for
from .origins import origin_of


def bake_to_file(
    space: BlendSpaceSettings,
    path: str | Path,
    points: Point | Sequence[Point] | None = None,
    *,
    engine: str = "",
    cycles: int = 1,
    in_place: bool = False,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    warp: bool | None = None,
    add_root: bool = False,
    force: Force = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """As `bake`, but the clips go into a file with the skinned mesh, and no action is made.

    With `engine`, "unity" or "unreal", their positions are written beside it. With `add_root`, a rig that travels on
    its hips gets a root bone in the file. With `force`, any file in the way is replaced.
    """
    steps = bake_to_file_steps(
        space,
        Path(path),
        points,
        engine=engine,
        cycles=cycles,
        in_place=in_place,
        names=names,
        foot_lock=foot_lock,
        root_motion=root_motion,
        warp=warp,
        add_root=add_root,
        force=force,
        progress=progress,
    )
    return finish(steps, progress)


def bake_to_file_steps(
    space: Any,
    path: Path,
    points: Point | Sequence[Point] | None,
    *,
    engine: str,
    cycles: int,
    in_place: bool,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    warp: bool | None = None,
    add_root: bool = False,
    force: Force = False,
    progress: Progress | None,
) -> Steps[dict[str, Any]]:
    """As `bake_to_file`, a step at a time once the clips are read."""
    preset, beside = preset_for(path, engine), path.with_suffix(".positions.csv")
    claim = Claim([path, *[beside] * preset.single_root], origin_of(space.id_data, "bakes", space.name, engine), force)
    if root_motion == "root" and (add_root or engine) and not cache.compiled(space, progress=progress).profile.roots:
        root_motion = None  # The file's new root bone takes it.
    built, queries, warnings = prepare(space, points, cycles, names, foot_lock, root_motion, progress, warp)
    blends = built.blends(queries, in_step=True)
    reports = [report_of(built, blend) for blend in blends]
    wanted = [
        given.strip() or default_name(space.name, built.axes, report["requested"], cycles, in_place)
        for given, report in zip(names or [""] * len(reports), reports, strict=True)
    ]
    options: dict[str, Any] = {"engine": engine, "cycles": cycles, "in_place": in_place, "root": add_root}
    clips = yield from blend_clips(space.id_data, built, blends, wanted, path.suffix.lower(), **options)
    files: dict[Path, str | bytes] = {path: clips.content}
    if preset.single_root:
        measured = [report["measured"] for report in reports]
        in_centimetres = preset.units_per_metre == 100
        files[beside] = positions.to_csv(built.axes, clips.names, measured, clips.seconds, in_centimetres)
    claim.write(files)
    asked = {"points": [report["requested"] for report in reports], "names": wanted, "engine": engine, "cycles": cycles}
    asked |= {"foot_lock": foot_lock, "root_motion": root_motion, "warp": warp, "add_root": add_root}
    records.remember(space, path, "bake_to_file", {**asked, "in_place": in_place}, {"files": files})
    warnings += [*(warning for report in reports for warning in report["warnings"]), *clips.warnings]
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
